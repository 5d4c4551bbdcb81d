"""From a request to the data, candidates and engine that a study works with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field

from tenfold.arrays import generator
from tenfold.errors import InputError, listing
from tenfold.evaluation.classes import Costs, square
from tenfold.fitting import Engine, Tuning, missing_counts
from tenfold.learners import AnyLearnerSpec, Candidate, expand, named_features, task_hint
from tenfold.learners.external import ExternalSpec
from tenfold.learners.first_look import first_look
from tenfold.limits import Limits
from tenfold.metrics import METRICS, Metric, find_metric
from tenfold.resampling import Bootstrap, Resampling, TimeSeries, default_resampling
from tenfold.schemas import Notice, Result, Task, omitted
from tenfold.studies.drift import refuse_drift
from tenfold.studies.duplicates import refuse_counts
from tenfold.studies.study import JobRequest
from tenfold.synthetic import Problem, ProblemSpec
from tenfold.tables import DataReport, DataSpec, Prepared, Table, prepare
from tenfold.tables.dataset import Dataset
from tenfold.tables.distinct import Cells
from tenfold.tables.weights import WeightSpec

DEFAULT_METRICS: dict[Task, tuple[str, ...]] = {
    "regression": ("mse", "rmse", "mae", "r2"),
    "classification": ("error_rate", "accuracy", "balanced_accuracy", "roc_auc", "brier"),
}
_PUT_FIRST = {"costs": "expected_cost", "quantile": "pinball"}


class StudyRequest(DataSpec, JobRequest):
    """A study of learners, on the caller's data or on a problem."""

    problem: ProblemSpec | None = None
    """Synthetic data whose Bayes model is known, in place of a table."""
    learners: list[AnyLearnerSpec] | None = Field(default=None, min_length=1)
    """Each is a type's name, or an object with its settings. Left out: a baseline, a linear model and a booster."""
    metrics: list[str] | None = Field(default=None, min_length=1)
    """Names from `/v1/catalog/metrics`."""
    select_by: str | None = None
    """The metric behind every pick: the first of `metrics`, else the cost, `pinball`, `mse` or `brier`."""
    quantile: float | None = Field(default=None, gt=0, lt=1)
    """The quantile that the learners predict, which puts `pinball` first. By default, that of their own loss."""
    inner: Resampling | None = None
    """The resampling inside every pick. By default 5 folds, or in `selection` the other outer folds."""
    race: bool = True
    """Whether a slow pick stops fitting the candidates that are clearly beaten."""
    threshold: float | None = None
    """The probability from which the positive class is predicted."""


class WeightedStudyRequest(WeightSpec, StudyRequest):
    """Weights and costs count in every score and every pick. The learners are fitted without them."""

    costs: Costs | None = None
    """Puts `expected_cost` first. True classes by predicted classes, both in sorted order."""


class CandidateResult(Result):
    """One learner with one setting of its parameters."""

    name: str
    type: str
    params: dict[str, Any]
    pipeline: list[str]
    """The steps that ran, in order."""
    features: list[str] | None = omitted()
    """The columns that an external learner was given, or told to use."""
    failure: str | None = omitted()
    """Why its fits failed. Its figures are then null."""


class Choosing(Result):
    """How every pick was made."""

    select_by: str
    inner: dict[str, Any]


@dataclass(frozen=True)
class Setup:
    learners: Sequence[AnyLearnerSpec]
    engine: Engine
    tuning: Tuning
    resampling: Resampling
    metrics: tuple[str, ...]
    report: DataReport
    warnings: list[Notice]
    problems: list[Problem]
    """Each setting of the request's problem; the data is then one sample of the largest."""
    carried: Mapping[str, Cells]
    """The group, time, series and identifier columns as they were sent, with every source row."""
    is_first_look: bool
    """Whether the learners are the default ones, whose grids the caller did not choose."""

    @property
    def data(self) -> Dataset:
        return self.engine.data

    @property
    def candidates(self) -> list[Candidate]:
        return list(self.engine.candidates)

    def engine_on(self, data: Dataset, seed: int) -> Engine:
        return replace(self.engine, data=replace(data, metric_options=self.data.metric_options), seed=seed)

    def describe(self, index: int) -> dict[str, Any]:
        """The fields of a `CandidateResult`."""
        candidate = self.engine.candidates[index]
        fields = {name: getattr(candidate, name) for name in ("name", "type", "params", "pipeline")}
        return fields | {"features": candidate.external and candidate.external.columns}

    def choosing(self) -> Choosing:
        return Choosing(select_by=self.tuning.select_by, inner=self.tuning.resampling(self.data).describe())

    def choosing_if_tuned(self) -> Choosing | None:
        """For a study that makes no pick of its own."""
        return self.choosing() if any(each.alternatives for each in self.engine.candidates) else None


def set_up(
    request: StudyRequest,
    table: Table | None,
    limits: Limits,
    resampling: Resampling | None = None,
    *,
    sweep: bool = False,
) -> Setup:
    """`sweep` says whether the study takes several settings of a problem."""
    inner = request.inner and request.inner.at("/inner")
    if isinstance(inner, Bootstrap) and inner.indices:
        raise InputError("`inner` resamples each training set, so it takes `rounds`, not `indices`.", "/inner/indices")
    reserved = {
        pointer: rows for method in (resampling, inner) if method for pointer, rows in method.reserved().items()
    }
    named = request.learners or []
    hint = task_hint(named)
    problems = [] if request.problem is None else request.problem.sweep(request.task or hint, limits)
    if problems:
        _refuse_beside_problem(request, table, list(reserved), several=len(problems) > 1 and not sweep)
        prepared = _sample(max(problems, key=lambda problem: problem.n), request.seed)
    else:
        prepared = prepare(request, table, limits, hint, reserved, named_features(named), _needs_features(named))
    data = prepared.data
    refuse_counts(data)
    if data.time is None and isinstance(resampling, TimeSeries):
        data = replace(data, time=np.arange(len(data), dtype=float))  # Inner splits must keep the row order too.

    learners = named or first_look(data)
    candidates = expand(learners, data, limits)
    if (quantile := _choose_quantile(request, data, candidates)) is not None:
        data = replace(data, metric_options={**data.metric_options, "quantile": quantile})
    if isinstance(request, WeightedStudyRequest) and request.costs is not None:
        if data.classes is None:
            raise InputError("/costs is for classification. Leave it out, or change `task`.", "/costs")
        costs = square(request.costs, data.classes, "/costs")
        data = replace(data, metric_options={**data.metric_options, "costs": costs})
    metrics, select_by = _choose_metrics(request, data, candidates)
    tuning = Tuning(inner, select_by, request.race)
    if resampling is None and data.time is None and not problems:
        _check_drift(request, data, candidates)
    with _explaining_groups(request, prepared.report):
        if inner is not None or any(candidate.alternatives for candidate in candidates):
            tuning.split(data, request.seed)  # What fails on all rows would fail inside every fit.
        if resampling is not None and request.groups is None and data.groups is not None:
            resampling.split(data, request.seed)
    engine = Engine(data, candidates, request.seed, tuning, request.threshold)
    engine.check()
    resampling = resampling or default_resampling(data)
    warnings = [*prepared.warnings, *_unvouched(learners)]
    return Setup(
        learners,
        engine,
        tuning,
        resampling,
        metrics,
        prepared.report.model_copy(update=missing_counts(data, candidates)),
        warnings,
        problems,
        prepared.carried,
        not named,
    )


def _check_drift(request: StudyRequest, data: Dataset, candidates: list[Candidate]) -> None:
    """A study that takes no `resampling` lets a date pass where `features` names it."""
    if "resampling" in type(request).model_fields:
        later, now = "later rows", "fill in gaps"
        if data.groups is not None:
            later = "later rows of new groups; for known ones, also name their column in `series`, not `groups`"
            now = "meet new groups in the same period"
        remedy = (
            f"Set `time` to {{name}} to test on {later}. If the model is only to {now}, choose a "
            '`resampling`, such as {{"method": "kfold"}}.'
        )
        refuse_drift(data, candidates, remedy)
    elif request.features is None:
        remedy = (
            "To forecast, use the error study with `time`. To go on with this one, name {name} in `exclude`, or in "
            "`features` if the model is only to fill in gaps."
        )
        refuse_drift(data, candidates, remedy, "/exclude")


@contextmanager
def _explaining_groups(request: StudyRequest, report: DataReport) -> Iterator[None]:
    """A refusal that counts groups must say where they came from, if the request gave none."""
    try:
        yield
    except InputError as error:
        if request.groups is not None or report.groups is None:
            raise
        origin = f"The groups are the values of the identifier {report.groups[:60]!r}; name it in `exclude` for none."
        raise InputError(f"{error.detail} {origin}", error.pointer, **error.remedies) from None


def _needs_features(learners: Sequence[AnyLearnerSpec]) -> bool:
    """False where the caller's own models stand alone, or beside learners that read no feature."""
    catalogue = [each.params for each in learners if not isinstance(each, ExternalSpec)]
    return len(catalogue) == len(learners) or any(each.reads_features for each in catalogue)


def _unvouched(learners: Sequence[AnyLearnerSpec]) -> list[Notice]:
    if not (names := [each.name for each in learners if isinstance(each, ExternalSpec)]):
        return []
    message = (
        f"Tenfold chose the splits and scored the predictions of {listing(names)}, but cannot vouch for what happened "
        "inside those fits. The figures hold only if every step, preprocessing too, saw only the training rows."
    )
    return [Notice(code="external_fits", message=message)]


def _refuse_beside_problem(request: StudyRequest, table: Table | None, reserved: list[str], several: bool) -> None:
    clashes = [f"/{name}" for name in DataSpec.model_fields if name != "task" and _is_given(request, name)]
    clashes += ["/weights"] * (getattr(request, "weights", None) is not None)
    if clashes := clashes + reserved + ["/dataset"] * (table is not None):
        raise InputError(f"A `problem` makes its own data, so {clashes[0]} does not apply. Leave one out.", clashes[0])
    if several:
        raise InputError("This study takes one setting of a problem. Give single values in place of lists.", "/problem")


def _is_given(request: StudyRequest, name: str) -> bool:
    value, default = getattr(request, name), DataSpec.model_fields[name].get_default(call_default_factory=True)
    return value is not None and (default is None or value != default)


def _sample(problem: Problem, seed: int) -> Prepared:
    data = problem.sample(problem.n, generator(seed, "sample"))
    report = DataReport(
        rows=len(data),
        features=[feature.name for feature in data.features],
        task=data.task,
        classes=None if data.classes is None else list(data.classes),
        positive=data.positive,
    )
    return Prepared(data, report, [])


def _choose_quantile(request: StudyRequest, data: Dataset, candidates: list[Candidate]) -> float | None:
    if request.quantile is not None and data.classes is not None:
        raise InputError("/quantile is for regression. Leave it out, or change `task`.", "/quantile")
    learners = (option.learner for each in candidates for option in each.alternatives or (each,))
    quantiles = sorted({share for learner in learners if (share := learner.predicted_quantile) is not None})
    if request.quantile is not None or len(quantiles) < 2:
        return request.quantile or next(iter(quantiles), None)
    if (named := {*(request.metrics or ()), request.select_by} - {None}) and "pinball" not in named:
        return None
    raise InputError(
        f"The learners predict different quantiles, {listing(quantiles)}, so no one loss ranks them. Study each on "
        "its own, or set `quantile` to the one that matters.",
        "/quantile",
    )


def study_metric(name: str, data: Dataset, pointer: str) -> Metric:
    metric = find_metric(name, data.classes, data.positive, pointer)
    if name == "expected_cost" and "costs" not in data.metric_options:
        raise InputError(
            "'expected_cost' needs `costs`, which the error, selection and learning-curve studies take. Where every "
            "mistake costs the same, ask for 'error_rate'.",
            pointer,
        )
    return metric


def _choose_metrics(request: StudyRequest, data: Dataset, candidates: list[Candidate]) -> tuple[tuple[str, ...], str]:
    """The metrics to report, which include the one to select by, and that one."""
    if request.metrics is not None:
        names = [study_metric(name, data, f"/metrics/{place}").name for place, name in enumerate(request.metrics)]
        select_by, pointer = names[0], "/metrics/0"
    else:
        names = [name for name in DEFAULT_METRICS[data.task] if all(c.gives(METRICS[name].needs) for c in candidates)]
        names = [name for option, name in _PUT_FIRST.items() if option in data.metric_options] + names
        select_by, pointer = (
            next(name for name in (*_PUT_FIRST.values(), "mse", "brier", "balanced_accuracy") if name in names),
            "",
        )
    if request.select_by is not None:
        select_by, pointer = request.select_by, "/select_by"
    metric = study_metric(select_by, data, pointer)
    if metric.direction == "neither":
        raise InputError(
            f"No value of {select_by!r} is better than another. Set `select_by` to another metric.", pointer
        )
    needs = metric.needs
    if name := next((each.name for each in candidates if each.alternatives and not each.gives(needs)), None):
        raise InputError(
            f"{name!r} gives no {needs}, so it cannot be tuned by {select_by!r}. Set `select_by` to a metric that "
            "it has, such as balanced_accuracy.",
            pointer,
        )
    return tuple(dict.fromkeys([*names, select_by])), select_by
