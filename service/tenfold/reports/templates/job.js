const { job: link, cancel } = document.getElementById("running").dataset;
const [bar, state, notice, button, problem] = ["progress", "#state", "#notice", "#cancel", "#problem"].map((s) =>
  document.querySelector(s),
);
let pause = 100;

function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function describe({ status, progress: { done, total, eta_seconds } }) {
  if (status === "queued") return "Waiting for its turn.";
  if (!total) return "Preparing the data.";
  if (done >= total) return "All models are fitted. Working out the figures.";
  const left = eta_seconds === null ? "Working out the time left." : `About ${duration(eta_seconds)} left.`;
  return `${done.toLocaleString("en")} of ${total.toLocaleString("en")} models fitted. ${left}`;
}

function complain(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

function show(job) {
  complain("");
  Object.assign(notice, { textContent: job.notice, hidden: !job.notice });
  if (job.progress.total) Object.assign(bar, { max: job.progress.total, value: job.progress.done });
  state.textContent = describe(job);
}

// A browser has six connections to a site for all its tabs, so the page polls and holds no stream open.
async function follow() {
  try {
    const response = await fetch(link, { cache: "no-store" });
    const job = await response.json();
    if (response.status === 404 || (response.ok && job.finished_at)) {
      state.textContent = job.status === "succeeded" ? "Writing the report." : "The study has ended.";
      button.disabled = true;
      return location.reload();
    }
    if (response.ok) show(job);
    else complain(job.detail);
  } catch {
    complain("The server is not answering. Trying again.");
  }
  pause = Math.min(1.3 * pause, 1000);
  setTimeout(follow, pause);
}

button.onclick = async () => {
  try {
    const response = await fetch(cancel, { method: "POST" });
    if (!response.ok) complain((await response.json()).detail);
  } catch {
    complain("The server is not answering, so the study was not cancelled.");
  }
};

follow();
