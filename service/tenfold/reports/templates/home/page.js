// The whole page, drawn from the state.

const MODES = {
  predictions: ["My model's predictions", "Score them, or compare several models. You need a table of true values and predictions."],
  study: ["A table to learn from", "Train new models on it, and see how well they would do."],
};

function fileSection() {
  // The input is emptied, so that choosing the same file again is a change too.
  const onchange = ({ target }) => {
    const [file] = target.files;
    if (file) chooseTable(file.name, file);
    target.value = "";
  };
  const { name, dataset } = form.table ?? {};
  const size = state.layout && `${count(state.layout.rows, "row")} and ${count(state.layout.columns.length, "column")}`;
  const sample = select(SAMPLES.includes(dataset) ? dataset : undefined, SAMPLES, (chosen) => chooseTable(chosen), "Choose…");
  return h(
    "section",
    {},
    h("h2", {}, "2. File"),
    fields(
      h(
        "div",
        {},
        h("label", { className: "file" }, h("input", { type: "file", onchange }), name ? "Choose another file" : "Choose a file"),
        h("small", {}, "CSV, TSV, xlsx, Parquet, Arrow or JSON. It is kept for a day."),
      ),
      !ofPredictions() && field("Or a sample", sample),
    ),
    h("p", { id: "table", role: "status" }, name && [h("b", {}, name), `: ${size ?? (state.reading ? "reading…" : "not read")}`]),
  );
}

function runSection() {
  const waiting = !state.reading && obstacle();
  const study = form.question === "error" && !chosenLearners().length ? "Take a first look" : "Run the study";
  const scoring = endpoint() === "metrics/comparison" ? "Compare the models" : "Score the predictions";
  const label = state.running ? "Working…" : ofPredictions() ? scoring : study;
  return h("section", {}, h("button", { className: "primary", disabled: state.running || Boolean(waiting) }, label), waiting && note(waiting));
}

function draw() {
  const onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const read = Boolean(preview());
  const steps = h(
    "form",
    { autocomplete: "off", noValidate: true, ariaBusy: String(Boolean(state.reading || state.running)), onsubmit },
    h("h2", {}, "1. What do you have?"),
    h("div", { className: "modes" }, radios("mode", form.mode, MODES, (mode) => reread({ mode }))),
    fileSection(),
    read && h("h2", {}, "3. Columns"),
    read && (ofPredictions() ? !state.layout.prediction_columns.length && !models().length && noPredictions() : trainingGuard()),
    read && roleFields(),
    read && ofPredictions() && state.layout.task && modelsSection(),
    form.table && settingsSection(),
    read && columnsSection(),
    read && !ofPredictions() && questionSection(),
    read && runSection(),
  );
  patch(document.getElementById("home"), [steps, state.report && reportSection(state.report), jobsSection()]);
}

// A link within the page makes a new entry in the history, which needs the form too.
addEventListener("hashchange", remember);
addEventListener("pageshow", () => loadJobs());
call("/v1/catalog/learners").then(
  (catalog) => update({ catalog }),
  (error) => update({ problem: error.message }, state.jobs),
);
reread({});
