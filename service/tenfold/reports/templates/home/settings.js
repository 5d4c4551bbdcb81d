// The settings that most tables do not need. One shows once it is set, or once a refusal names it.

const columnNames = () => state.layout?.columns.map(({ name }) => name) ?? [];
const ofPredictions = () => form.mode === "predictions";
const ofClasses = () => ofPredictions() && state.layout?.task !== "regression";
const ofFile = () => !SAMPLES.includes(form.table.dataset);
const found = (column) => column && `${column} (found automatically)`;
const implied = (name) => ofPredictions() && form.choices.row_id !== false && found(own(state.layout?.implied, name));

// A list is typed with commas between its items, and with quotes around any item that holds a comma.
const listed = (text) => filled([...text.matchAll(/"([^"]*,[^"]*)"|[^,\s][^,]*/g)].map(([item, quoted]) => quoted ?? item.trim()));
const typed = (items) => items.map((item) => (item.includes(",") ? `"${item}"` : item)).join(", ");

const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["utf-16-le", "UTF-16, little-endian"],
  ["utf-16-be", "UTF-16, big-endian"],
  ["cp1252", "Western European (Windows-1252)"],
  ["mac-roman", "Western European (Mac)"],
  ["cp850", "Western European (DOS)"],
  ["cp1250", "Central European (Windows-1250)"],
  ["cp1251", "Cyrillic (Windows-1251)"],
  ["koi8-r", "Cyrillic (KOI8-R)"],
  ["cp1253", "Greek (Windows-1253)"],
  ["cp1254", "Turkish (Windows-1254)"],
  ["cp1255", "Hebrew (Windows-1255)"],
  ["cp1256", "Arabic (Windows-1256)"],
  ["cp1257", "Baltic (Windows-1257)"],
  ["cp874", "Thai (Windows-874)"],
  ["cp932", "Japanese (Shift JIS)"],
  ["gb18030", "Simplified Chinese (GB18030)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["cp949", "Korean (EUC-KR)"],
];

// `options` makes a menu, whose `blank` entry leaves the field out; a setting without any is typed.
// `value` turns what was chosen into the request's field. `when` says where it applies.
const SETTINGS = {
  sheet: { label: "Sheet", options: () => filled(form.asked.sheet), when: ofFile },
  header_row: {
    label: "Line with the column names",
    hint: "Count from 1. Give 0 if there is none.",
    type: "number",
    value: Number,
    when: ofFile,
  },
  delimiter: {
    label: "Cells are separated by",
    options: () => [[",", "commas"], [";", "semicolons"], ["\t", "tabs"], ["|", "bars"], [" ", "spaces"]],
    when: ofFile,
  },
  encoding: { label: "Text encoding", options: () => ENCODINGS, when: ofFile },
  decimal: { label: "Decimal mark", options: () => [[".", "point: 1,234.5"], [",", "comma: 1.234,5"]] },
  date_order: {
    label: "Order of dates",
    options: () => [["dmy", "day, month, year"], ["mdy", "month, day, year"], ["ymd", "year, month, day"]],
  },
  na_values: {
    label: "Values that mean missing",
    hint: "With commas between. Among labels, only these then count, so list NA too if you have it.",
    value: (text) => (text === false ? [] : listed(text)),
    instead: "None do: NA is an ordinary label",
  },
  missing: { label: "Rows with a missing value", options: () => [["drop", "leave them out"]] },
  similar_labels: {
    label: "Labels that differ only by case or spaces",
    options: () => [["merge", "are one class"], ["keep", "are different classes"]],
  },
  labels: {
    label: "All the classes",
    hint: "With commas between. Any other prediction counts as an error.",
    value: listed,
    when: ofClasses,
  },
  threshold: {
    label: "Predict positive from a score of",
    hint: "For probabilities it is 0.5.",
    type: "number",
    value: Number,
    when: ofClasses,
  },
  weights: { label: "Each row's weight", options: columnNames, blank: "all the same", when: ofPredictions },
  model: {
    label: "Each line's model",
    hint: "For a table that stacks several models.",
    options: columnNames,
    blank: "all the same",
    when: () => ofPredictions() && models().length < 2,
  },
  row_id: {
    label: "Each line's row",
    hint: "For rows that were predicted more than once.",
    options: () => [[false, "all lines are different rows"], ...columnNames()],
    when: ofPredictions,
  },
  folds: { label: "Each row's cross-validation fold", options: columnNames, blank: "none", when: ofPredictions },
  series: {
    label: "Each row's series",
    hint: "Such as a shop. Each is tested on its own future.",
    options: columnNames,
    blank: "all the same",
    when: () => !ofPredictions() && form.choices.time !== undefined,
  },
  resampling: {
    label: "Test the models by",
    options: () => [["kfold", "cross-validation on shuffled rows"], ["holdout", "one held-out part"]],
    value: (method) => ({ method }),
    when: () => !ofPredictions() && takes("resampling"),
  },
};

// The controls that always show.
const LABELS = {
  task: "It holds",
  positive: "Positive class",
  groups: "Rows belong together by",
  time: "Rows are ordered in time by",
  score_type: "The score is that of",
  column_types: "Type",
};
const TICKS = { features: "the ticked columns", exclude: "the unticked columns" };

// The server's messages name a request's fields. On the page, those go by the labels of their controls.
function inPageTerms(message) {
  return message.replace(/`\w+`|"\w+"(?=: )/g, (field) => {
    const name = field.slice(1, -1);
    const label = own(SETTINGS, name)?.label ?? own(LABELS, name);
    return label ? `“${label}”` : (own(TICKS, name) ?? field);
  });
}

function settingControl(name) {
  const { label, hint, options, blank = "automatic", type = "text", instead } = SETTINGS[name];
  const [value, menu, suggested] = [form.choices[name], options?.(), form.asked[name] ?? []];
  const set = (chosen, delay) => choose({ [name]: chosen }, delay);
  const lost = FILE_SETTINGS.includes(name) && !state.file;
  const help = lost ? "To change this, choose the file again." : hint;
  if (menu) {
    const [column] = suggested.length === 1 && menu.includes(suggested[0]) && value === undefined ? suggested : [];
    const offer = column && button(`Use ${column}`, () => set(column), { className: "link" });
    return h("div", {}, field(label, select(value, menu, set, implied(name) || blank, { disabled: lost }), help), offer);
  }
  const oninput = ({ target }) => set(target.value || undefined, TYPING_MS);
  const input = h("input", { type, step: "any", value: value || "", disabled: lost || value === false, oninput });
  const all = typed([...new Set([...(listed(value || "") ?? []), ...suggested.map(String)])]);
  const offered = type === "text" && suggested.length > 0 && all !== value;
  return h(
    "div",
    {},
    field(label, input, help),
    offered && button(`Use ${all}`, () => set(all), { className: "link" }),
    instead && tick(instead, value === false, (on) => set(on ? false : undefined)),
  );
}

function settingsSection() {
  const shown = (name) => form.allSettings || name in form.asked || form.choices[name] !== undefined;
  const refusals = state.problem ? [state.problem] : (preview()?.refusals.map(({ detail }) => detail) ?? []);
  const toggle = () => setForm({ allSettings: !form.allSettings });
  return h(
    "section",
    { id: "settings" },
    h("div", {}, [...new Set(refusals)].map((text) => problem(inPageTerms(text)))),
    h("div", {}, ofClasses() && state.layout?.classes && models().map(labelMap)),
    fields(Object.keys(SETTINGS).map((name) => applies(name) && shown(name) && settingControl(name))),
    button(form.allSettings ? "Fewer settings" : "More settings", toggle, { className: "link", ariaExpanded: String(form.allSettings) }),
  );
}
