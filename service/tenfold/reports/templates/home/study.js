// The question and the learners of a study.

const QUESTIONS = {
  error: ["How well can it be predicted?", "Each learner's error, and which is best."],
  selection: ["Which model should I deploy?", "The pick, and what you can honestly claim for it."],
  "bias-variance": ["Is the error bias or variance?", "And what would lower it."],
  "learning-curve": ["Would more rows help?", "The error against the size of the training set."],
  criteria: ["What do AIC, BIC and Cp say?", "Criteria that need no test set."],
};

function trainingGuard() {
  const names = learnedPredictions();
  return (
    names.length > 0 &&
    warning(
      h("b", {}, `This table seems to hold a model's predictions: ${names.join(", ")}. `),
      "A study would train new models on them, so its figures would not be those of your model.",
      h("div", {}, button("Score these predictions instead", () => reread({ mode: "predictions" }))),
      tick("Train new models on them anyway", form.choices.trainAnyway, (on) => choose({ trainAnyway: on })),
    )
  );
}

function questionSection() {
  const learner = ({ type, title, summary }) =>
    tick(title, form.learners.includes(type), (on) => setForm({ learners: toggled(form.learners, type, on) }), summary);
  const chosen = chosenLearners().map(({ title }) => title);
  const offered = offeredLearners().toSorted((a, b) => a.title.localeCompare(b.title));
  return h(
    "section",
    {},
    h("h2", {}, "4. Question"),
    h("div", { className: "questions" }, radios("question", form.question, QUESTIONS, (question) => reread({ question }))),
    h(
      "details",
      { id: "learners" },
      h("summary", {}, `Learners: ${chosen.join(", ") || "a baseline, a linear model and a booster"}`),
      note(state.study.task ? "Tick any to use in place of those three." : "They are listed once the target can be read."),
      h("div", { className: "ticks" }, offered.map(learner)),
      chosen.length > 0 && tick("Standardise the features inside each fit", form.standardize, (on) => setForm({ standardize: on })),
    ),
  );
}
