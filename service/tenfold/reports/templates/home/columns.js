// The table's columns as the server reads them, and the part that each plays.

const TYPES = ["number", "category", "date", "text"].map((type) => [type, `read as ${type}`]);
const TASKS = [["classification", "classes"], ["regression", "amounts"]];
const ROLES = { target: "It is the target.", group: "It keeps rows together.", time: "It orders the rows." };
const MOST_CLASSES_SHOWN = 8;

function roleFields() {
  const { task, classes, positive, columns } = preview();
  const { groups, time } = form.choices;
  const cleared = { positive: undefined, models: undefined, labels: undefined, label_maps: undefined };
  const setTarget = (name) => choose({ target: name, task: undefined, ...cleared });
  const setTask = (chosen) => choose({ target: target(), task: chosen, ...cleared });
  const unset = (value) => value == null && "Choose…";
  const shown = classes?.slice(0, MOST_CLASSES_SHOWN).join(", ") + (classes?.length > MOST_CLASSES_SHOWN ? ", …" : "");
  const grouped = groups === undefined && columns.find(({ role }) => role === "group");
  const column = (name, value, blank) => select(value, columnNames(), (chosen) => choose({ [name]: chosen }), implied(name) || blank);
  const [shownTask, shownPositive] = [form.choices.task ?? task, form.choices.positive ?? positive];
  return fields(
    field(ofPredictions() ? "True values" : "Column to predict", select(target(), columnNames(), setTarget, unset(target()))),
    target() && field(LABELS.task, select(shownTask, TASKS, setTask, unset(shownTask)), classes && `${classes.length}: ${shown}`),
    (classes?.length === 2 || form.choices.positive !== undefined) &&
      field(
        LABELS.positive,
        select(shownPositive, classes ?? [], (label) => choose({ positive: label }), positive == null ? "Choose…" : "automatic"),
        "The one to find, such as the disease.",
      ),
    field(
      LABELS.groups,
      column("groups", groups, found(grouped?.name) || "nothing"),
      "Such as a patient with several visits.",
    ),
    field(
      LABELS.time,
      column("time", time, "nothing"),
      ofPredictions() ? "Intervals then allow for runs of errors." : "Models then train only on the past.",
    ),
  );
}

// While a refusal keeps a column's role from being known, it counts as used, so that it can be unticked.
function isUsed({ name, role, reason }) {
  const { exclude, features } = form.choices;
  if (role) return role === "feature" || (role === "series" && !reason);
  return !exclude?.includes(name) && (features?.includes(name) ?? true);
}

// A column that the server leaves out is used only if `features` names it, and that then has to name all the others.
function setUsed(name, used) {
  const { exclude = [], features } = form.choices;
  if (!features && (!used || exclude.includes(name))) return choose({ exclude: toggled(exclude, name, !used) });
  const stays = (column) => (column.name === name ? used : (features?.includes(column.name) ?? isUsed(column)));
  choose({ features: state.study.columns.filter(stays).map((column) => column.name), exclude: toggled(exclude, name, false) });
}

function columnRow(column) {
  const { name, type, missing } = column;
  const { by, groups, time, column_types: types } = form.choices;
  const fixed = [target(), groups, time].includes(name);
  const values = column.preview.map((value) => (typeof value === "number" && value % 1 ? +value.toPrecision(6) : (value ?? "—")));
  const setType = (chosen) => choose({ column_types: { ...types, [name]: chosen } });
  const use = () => checkbox(isUsed(column), (on) => setUsed(name, on), { ariaLabel: `Use ${name}`, disabled: fixed });
  const segment = () =>
    checkbox(name !== target() && by?.includes(name), (on) => choose({ by: toggled(by, name, on) }), {
      ariaLabel: `Break down by ${name}`,
      disabled: name === target(),
    });
  return h(
    "tr",
    {},
    !ofPredictions() && h("td", {}, use()),
    h("td", { className: "column" }, name, !ofPredictions() && !isUsed(column) && h("small", {}, whyUnused(column))),
    takes("by") && h("td", {}, segment()),
    h("td", {}, select(own(types, name), TYPES, setType, own(types, name) ? "automatic" : type, { ariaLabel: `Type of ${name}` })),
    h("td", {}, missing.toLocaleString("en")),
    h("td", { className: "values" }, values.join(", ")),
  );
}

function whyUnused({ name, role, reason }) {
  const { exclude, features } = form.choices;
  if (exclude?.includes(name) && role !== "target") return "You left it out.";
  return ROLES[role] ?? (features && !features.includes(name) ? "It is not ticked." : reason && inPageTerms(reason));
}

function columnsSection() {
  const { columns, warnings } = preview();
  const { by, weak_segments } = form.choices;
  const header = [!ofPredictions() && "Use", "Column", takes("by") && "Break down by", "Type", "Missing", "First values"];
  return h(
    "section",
    {},
    takes("by") && note("To see where a model fails, tick the columns to break its figures down by."),
    table("columns", header, columns.map(columnRow)),
    by?.length > 0 &&
      takes("weak_segments") &&
      tick("Also search those columns and their pairs for weak spots", weak_segments, (on) => choose({ weak_segments: on })),
    h("div", { id: "data-warnings" }, warnings.map(({ message }) => warning(inPageTerms(message)))),
  );
}
