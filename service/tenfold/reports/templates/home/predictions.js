// The columns that hold each model's predictions.

const SCORE_TYPES = [["positive_class", "the positive class"], ["predicted_class", "the predicted class"]];

const shownModels = () => filled(models()) ?? [{}];

function modelFields(model, place) {
  const { task, classes, positive } = state.layout;
  const { y_pred, y_score, score_type } = model;
  const set = (changes) => choose({ models: shownModels().with(place, { ...model, ...changes }) });
  const others = columnNames().filter((name) => name !== target());
  const column = (label, value, change, hint) => field(label, select(value, others, change, "none"), hint);
  const predicted = column(task === "regression" ? "Predicted amount" : "Predicted class", y_pred, (name) => set({ y_pred: name }));
  if (!classes) return [predicted];
  if (y_score ? typeof y_score !== "string" : classes.length > 2) {
    const setScore = (label, name) => {
      const scores = Object.entries({ ...y_score, [label]: name }).filter(([, each]) => each);
      set({ y_score: scores.length ? Object.fromEntries(scores) : undefined });
    };
    const ofClass = (label) => column(`Score of ${label}`, own(y_score, label), (name) => setScore(label, name));
    return [predicted, ...classes.map(ofClass)];
  }
  const hint = `A probability, or any number that is higher for ${positive ?? "the positive class"}.`;
  return [
    predicted,
    column("Score", y_score, (name) => set({ y_score: name }), hint),
    y_pred && y_score && field(LABELS.score_type, select(score_type, SCORE_TYPES, (type) => set({ score_type: type }), "automatic")),
  ];
}

function modelsSection() {
  const all = shownModels();
  const card = (model, place) => {
    const remove = () => choose({ models: all.toSpliced(place, 1) });
    const removal = all.length > 1 && button(`Remove model ${place + 1}`, remove, { className: "link" });
    const legend = h("legend", {}, all.length > 1 ? `Model ${place + 1}` : "Your model");
    return h("fieldset", {}, legend, fields(modelFields(model, place)), removal);
  };
  return h(
    "section",
    { id: "models" },
    h("div", {}, all.map(card)),
    button("Add a model to compare", () => choose({ models: [...all, {}] }), { className: "link" }),
  );
}

function noPredictions() {
  const train = button("Train models on this table", () => reread({ mode: "study" }), { className: "link" });
  return note("No column looks like a model's predictions. Choose them below, or: ", train);
}

// Shows once the server has asked what this model's labels stand for.
function labelMap({ y_pred }) {
  const { label_maps } = form.choices;
  const map = own(label_maps, y_pred) ?? {};
  const labels = [...new Set([...(own(form.asked.label_map, y_pred) ?? []).map(String), ...Object.keys(map)])];
  const translation = (label) => {
    const set = (chosen) => choose({ label_maps: { ...label_maps, [y_pred]: { ...map, [label]: chosen } } });
    return field(`${label} stands for`, select(own(map, label), state.layout.classes, set, "itself"));
  };
  return labels.length > 0 && h("fieldset", {}, h("legend", {}, `The labels in ${y_pred}`), fields(labels.map(translation)));
}

function reportSection({ content, address }) {
  const download = `${form.table.name.replace(/\.\w+$/, "")}-report.html`;
  const save = h("a", { href: address, download }, "Save this report");
  return h("section", { id: "report" }, note(save, ". The server keeps no copy of it."), content);
}
