// The page's one state, and the only functions that change it. The page is drawn from it, and never read back.

const state = {
  // What the user chose. It is kept in the browser's history, so that going back finds the form as it was left.
  form: {
    mode: "predictions",
    table: null, // {name, dataset, columns}; `dataset` is null until the server has read the file.
    choices: {}, // Everything that was chosen about that table. Whatever is absent is left to the server.
    asked: {}, // The fields that refusals of that table have named, with their suggested values.
    question: "error",
    learners: [],
    standardize: true,
    allSettings: false,
    ...history.state,
  },
  file: null, // The chosen file's bytes, as they were when it was chosen.
  // What the server says.
  layout: null, // The table, read as predictions.
  study: null, // The table, read as a study's data.
  outdated: false, // Whether those two are yet to answer the latest choices.
  catalog: [],
  problem: null,
  report: null,
  jobs: { items: null, cursors: [], next: null, deleting: null, problem: null },
  // What is under way.
  reading: null, // {stop, done}
  running: false,
};
const { form } = state;
if (!form.table?.dataset) Object.assign(form, { table: null, choices: {}, asked: {} });

const TYPING_MS = 400;
const UPLOAD_SECONDS = 86400;

const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
const only = (object, keep) => Object.fromEntries(Object.entries(object).filter(([key]) => keep(key)));
const toggled = (list = [], item, on) => [...list.filter((each) => each !== item), ...(on ? [item] : [])];
const preview = () => (form.mode === "study" ? state.study : state.layout);
const remember = () => history.replaceState(form, "");

function update(changes, part = state) {
  Object.assign(part, changes);
  draw();
}

function setForm(changes) {
  update(changes, form);
  remember();
}

// For a change that bears on how the table is read. An answer on the page no longer holds after it.
function reread(changes, delay = 0) {
  state.reading?.stop.abort();
  const stop = new AbortController();
  Object.assign(form, changes);
  remember();
  const done = new Promise((resolve) => setTimeout(resolve, delay))
    .then(() => readTable(stop.signal))
    .catch((error) => stop.signal.aborted || refused(error))
    .then(() => stop.signal.aborted || update({ reading: null }));
  update({ reading: { stop, done }, outdated: true, problem: null, report: null });
}

function choose(changes, delay = 0) {
  const uploadAgain = FILE_SETTINGS.some((name) => name in changes);
  const table = uploadAgain ? { ...form.table, dataset: null } : form.table;
  reread({ table, choices: { ...form.choices, ...changes } }, delay);
}

// A corrected file keeps its choices, except those about how it was written. Any other table starts afresh.
function chooseTable(name, file = null) {
  const again = form.table?.name === name;
  Object.assign(state, { file: file?.arrayBuffer(), layout: null, study: null });
  reread({
    table: name ? { name, dataset: file ? null : name, columns: again ? form.table.columns : null } : null,
    choices: again ? only(form.choices, (key) => !FORMAT_SETTINGS.includes(key)) : {},
    asked: {},
  });
}

async function readTable(signal) {
  signal.throwIfAborted();
  if (!form.table) return;
  if (!form.table.dataset) await upload(signal);
  state.layout = await call("/v1/datasets/preview/predictions", posting(layoutRequest(), {}, signal));
  state.study = form.mode === "study" ? await call("/v1/datasets/preview", posting(studyData(), {}, signal)) : null;
  state.outdated = false;
  ask(preview().refusals);
}

async function upload(signal) {
  update({ layout: null, study: null });
  const body = new FormData();
  body.set("file", new Blob([await state.file]), form.table.name);
  body.set("spec", JSON.stringify({ expires_in: UPLOAD_SECONDS, ...settingValues(FILE_SETTINGS) }));
  const stored = await call("/v1/datasets", { method: "POST", body, signal });
  const [before, columns] = [form.table.columns, stored.columns.map(({ name }) => name)];
  const same = !before || JSON.stringify(before) === JSON.stringify(columns);
  setForm({
    table: { ...form.table, dataset: stored.id, columns },
    choices: same ? form.choices : only(form.choices, (key) => FORMAT_SETTINGS.includes(key)),
  });
}

// Brings out the control of every field that the causes name. Labels are translated column by column.
function ask(causes, request = {}) {
  const asked = { ...form.asked };
  for (const { pointer, remedies: { label_map, ...remedies } = {} } of causes) {
    const steps = pointer.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    Object.assign(asked, { [steps[0]]: own(asked, steps[0]) ?? [] }, remedies);
    if (label_map) asked.label_map = { ...asked.label_map, [steps.reduce(own, request)]: label_map };
  }
  setForm({ asked });
}

function refused(error, request) {
  if (error.status === 404 && error.causes[0]?.pointer === "/dataset") {
    Object.assign(state, { layout: null, study: null, problem: "The server no longer has this file. Choose it again." });
  } else {
    state.problem = error.message;
  }
  ask(error.causes ?? [], request);
  document.querySelector("#settings .problem")?.scrollIntoView({ block: "center" });
}

async function run() {
  update({ running: true });
  if (state.outdated && !state.reading) reread({});
  while (state.reading) await state.reading.done;
  if (!state.outdated && !obstacle()) await (form.mode === "study" ? startStudy() : scorePredictions());
  update({ running: false });
}

async function startStudy() {
  const request = studyRequest();
  try {
    const job = await call(`/v1/studies/${form.question}`, posting(request, AT_ONCE));
    location.assign(absolute(job.links.report));
  } catch (error) {
    refused(error, request);
  }
}

async function scorePredictions() {
  const { choices, table, mode } = form;
  const [endpoint, request] = predictionsRequest();
  const current = () => form.choices === choices && form.table === table && form.mode === mode;
  try {
    const response = await send(`${ROOT}/v1/${endpoint}`, posting(request, { Accept: "text/html" }));
    const report = await openReport(await response.blob());
    if (current()) update({ report, problem: null });
    document.getElementById("report")?.scrollIntoView();
  } catch (error) {
    if (current()) refused(error, request);
  }
}

// The server's own page, in which it has escaped every name and label.
async function openReport(file) {
  const page = new DOMParser().parseFromString(await file.text(), "text/html");
  const content = document.createElement("article");
  content.append(...page.querySelectorAll("main > :not(nav)"));
  return { content, address: URL.createObjectURL(file) };
}

// `cursors` lead to the page of jobs to show. `change` is done first.
async function loadJobs(cursors = state.jobs.cursors, change = async () => {}) {
  let problem = null;
  await change().catch((error) => (problem = error.message));
  try {
    const query = new URLSearchParams({ limit: 10, ...(cursors.length && { cursor: cursors.at(-1) }) });
    const { items, next_cursor: next } = await call(`/v1/jobs?${query}`);
    if (!items.length && cursors.length) return loadJobs(cursors.slice(0, -1));
    update({ items, next, cursors, problem, deleting: null }, state.jobs);
  } catch (error) {
    update({ problem: error.message }, state.jobs);
  }
}

const deleteJob = ({ links }) => loadJobs(undefined, () => send(links.self, { method: "DELETE" }));

function rerunJob({ links }) {
  return loadJobs(undefined, async () => {
    const response = await send(links.rerun, { method: "POST", headers: AT_ONCE });
    location.assign(absolute((await response.json()).links.report));
  });
}
