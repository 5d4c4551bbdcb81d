// The requests that the state stands for.

const FILE_SETTINGS = ["sheet", "header_row", "delimiter", "encoding"];
const FORMAT_SETTINGS = [...FILE_SETTINGS, "decimal", "date_order"];
const READING_SETTINGS = ["decimal", "date_order", "na_values", "similar_labels", "column_types"];
const STUDY_SETTINGS = ["task", "positive", "groups", "time", "series", "missing", "resampling"];
const PREDICTION_SETTINGS = ["groups", "time", "missing", "weights", "folds", "row_id", "model"];
const CLASS_SETTINGS = ["positive", "labels", "threshold"];

const filled = (list) => (list?.length ? list : undefined);

function settingValues(names) {
  const given = names.filter((name) => form.choices[name] !== undefined && applies(name));
  const values = given.map((name) => [name, (SETTINGS[name]?.value ?? ((value) => value))(form.choices[name])]);
  return Object.fromEntries(values);
}

function endpoint() {
  if (form.mode === "study") return `studies/${form.question}`;
  return `metrics/${models().length > 1 || form.choices.model ? "comparison" : (state.layout?.task ?? "classification")}`;
}

const takes = (name) => ACCEPTED[endpoint()].includes(name);
const applies = (name) => SETTINGS[name]?.when?.() ?? true;
const tableRequest = () => ({ dataset: form.table.dataset, ...settingValues(READING_SETTINGS) });

function segments() {
  const by = filled(form.choices.by?.filter((name) => name !== target()));
  return by && takes("by") ? { by, weak_segments: form.choices.weak_segments && takes("weak_segments") || undefined } : {};
}

// The truth of predictions, or what a study predicts. A study falls back on the last column.
function target() {
  const { y_true, columns, prediction_columns } = state.layout;
  const last = () => (columns.findLast(({ name }) => !prediction_columns.includes(name)) ?? columns.at(-1)).name;
  return form.choices.target ?? y_true ?? (form.mode === "study" ? last() : undefined);
}

function layoutRequest() {
  if (form.mode === "study") return tableRequest();
  return { ...tableRequest(), y_true: form.choices.target, ...settingValues(["task", "positive", "labels"]) };
}

const models = () => form.choices.models ?? state.layout?.models ?? [];
const modelName = ({ y_pred, y_score }) => (typeof y_score === "string" ? y_score : (y_pred ?? Object.values(y_score)[0]));
const hasColumns = ({ y_pred, y_score }) => Boolean(y_pred || (y_score && state.layout.task !== "regression"));

function modelRequest({ y_pred, y_score, score_type }) {
  if (state.layout.task === "regression") return { y_pred };
  const label_map = own(form.choices.label_maps, y_pred);
  return { y_pred, y_score, label_map, score_type: y_pred && typeof y_score === "string" ? score_type : undefined };
}

function predictionsRequest() {
  const { task } = state.layout;
  const settings = settingValues([...PREDICTION_SETTINGS, ...(task === "classification" ? CLASS_SETTINGS : [])]);
  const request = { ...tableRequest(), y_true: target(), ...settings, ...segments() };
  if (takes("task")) request.task = task;
  if (models().length === 1) {
    // Left out, these would default to the columns of their names.
    const { y_pred = false, y_score = task === "classification" ? false : undefined, ...rest } = modelRequest(models()[0]);
    return [endpoint(), { ...request, y_pred, y_score, ...rest }];
  }
  const names = models().map(modelName);
  const unique = (name, place) => (names.indexOf(name) === place ? name : `${name} (${place + 1})`);
  const named = models().map((model, place) => [unique(names[place], place), modelRequest(model)]);
  return [endpoint(), { ...request, models: Object.fromEntries(named) }];
}

function studyData() {
  const { features, exclude, groups, time } = form.choices;
  const free = (names) => names?.filter((name) => ![target(), groups, time].includes(name));
  const data = { target: target(), features: free(features), exclude: filled(free(exclude)) };
  return { ...tableRequest(), ...data, ...settingValues(STUDY_SETTINGS) };
}

const offeredLearners = () => state.catalog.filter(({ installed, tasks }) => installed && tasks.includes(state.study?.task));
const chosenLearners = () => offeredLearners().filter(({ type }) => form.learners.includes(type));

function studyRequest() {
  const preprocess = form.standardize ? ["standardize"] : undefined;
  const learners = filled(chosenLearners().map(({ type, title }) => ({ type, name: title, preprocess })));
  return { ...studyData(), task: state.study.task ?? undefined, learners, ...segments() };
}

// Columns that a study would learn from although they look like some model's output.
function learnedPredictions() {
  const suspects = state.study.columns.filter(({ name }) => state.layout.prediction_columns.includes(name));
  return suspects.filter(isUsed).map(({ name }) => name);
}

// Why nothing can be sent yet, if anything.
function obstacle() {
  if (!preview()) return "Choose a table.";
  if (form.mode === "study") {
    return learnedPredictions().length && !form.choices.trainAnyway ? "Settle the warning about predictions first." : null;
  }
  if (!target()) return "Choose the column of true values.";
  if (!state.layout.task) return "Say whether the true values are classes or amounts.";
  return models().length && models().every(hasColumns) ? null : "Choose a column of predictions for each model.";
}
