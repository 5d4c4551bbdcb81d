// Calls to the public API.

const { root: ROOT, samples: SAMPLES, accepted: ACCEPTED } = JSON.parse(document.getElementById("home").dataset.server);

// `causes` are the `errors` of the API's problem.
class Refusal extends Error {
  constructor(message, status, causes = []) {
    super(message);
    Object.assign(this, { status, causes });
  }
}

// An address that is relative to the page would inherit any key in it, which `fetch` refuses.
const absolute = (address) => location.origin + address;

async function send(address, options) {
  const response = await fetch(absolute(address), options).catch(() => Promise.reject(new Refusal("The server is not answering.")));
  if (response.ok) return response;
  const { detail, errors } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Refusal(detail, response.status, errors);
}

const call = async (path, options) => (await send(ROOT + path, options)).json();

function posting(request, headers = {}, signal = undefined) {
  return { method: "POST", headers: { "Content-Type": "application/json", ...headers }, body: JSON.stringify(request), signal };
}

const AT_ONCE = { Prefer: "respond-async" };
