// Past jobs.

const STATUSES = { queued: "Waiting", running: "Running", succeeded: "Done", failed: "Failed", cancelled: "Cancelled" };

function jobRow(job) {
  const { id, kind, status, source, target, created_at, links } = job;
  const action = (text, onclick) => button(text, onclick, { className: "link" });
  const confirm = (deleting) => update({ deleting }, state.jobs);
  const actions =
    state.jobs.deleting === id
      ? [action("Keep", () => confirm(null)), action("Delete for good", () => deleteJob(job))]
      : [links.rerun && action("Run again", () => rerunJob(job)), action("Delete", () => confirm(id))];
  const when = new Date(created_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const about = [source ?? "Data sent in the request", target && `predicting ${target}`].filter(Boolean).join(", ");
  return h(
    "li",
    {},
    h("div", {}, h("a", { href: absolute(links.report) }, about), h("small", {}, `${QUESTIONS[kind]?.[0] ?? kind} · ${STATUSES[status]} · ${when}`)),
    h("div", { className: "actions" }, actions),
  );
}

function jobsSection() {
  const { items, cursors, next } = state.jobs;
  return h(
    "section",
    { id: "jobs", ariaBusy: String(!items && !state.jobs.problem) },
    h("h2", {}, "Past studies"),
    state.jobs.problem && problem(state.jobs.problem),
    items?.length === 0 && note("None yet."),
    h("ul", {}, items?.map(jobRow) ?? []),
    cursors.length > 0 && button("Newer", () => loadJobs(cursors.slice(0, -1))),
    next && button("Older", () => loadJobs([...cursors, next])),
  );
}
