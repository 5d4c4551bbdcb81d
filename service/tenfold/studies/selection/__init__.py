"""Picks a learner, and assesses the picking on rows that took no part in it."""

from dataclasses import replace

from tenfold.errors import InputError, listing
from tenfold.limits import Limits
from tenfold.resampling import FIVE_FOLDS_FROM, KFold, LeaveOneOut, default_resampling
from tenfold.studies.assessment import ResamplingDesign
from tenfold.studies.assessment.reporting import keeping_predictions
from tenfold.studies.parts import Batch, batches
from tenfold.studies.selection.parts import SelectionPlan
from tenfold.studies.selection.schemas import Pick, SelectionCandidate, SelectionRequest, SelectionResult
from tenfold.studies.selection.shared_folds import SharedFolds
from tenfold.studies.setup import Setup, set_up
from tenfold.studies.study import Study
from tenfold.tables import Table

__all__ = ["STUDY", "Pick", "SelectionCandidate", "SelectionRequest", "SelectionResult"]

OUTER_FOLDS = 5


def plan(request: SelectionRequest, table: Table | None, limits: Limits) -> SelectionPlan:
    # The simplest candidate within one standard error may be clearly behind the best, so that rule runs no race.
    racing = request.model_copy(update={"race": request.race and request.rule == "best"})
    setup = set_up(racing, table, limits, request.resampling)
    _refuse_unscorable(setup)
    engine, design = setup.engine, _design(setup, request)
    design.check_size(1, limits)
    try:  # The first split is the smallest of a time series. What fails there is refused now, not in the job.
        setup.tuning.split(setup.data.take(design.splits[0].train), request.seed)
    except InputError as error:
        raise InputError(f"{error.detail} That is in the training rows of an outer split.", error.pointer) from None
    count, shared = len(design.splits), None
    if request.inner is None:
        shared = SharedFolds.of(engine, setup.tuning.metric, design.splits, design.round_size, limits)
    if shared is None:
        inner = setup.tuning.split(setup.data.take(design.last.train), request.seed)
        typical, fits = inner[len(inner) // 2], len(inner) * engine.fits() + 1
        seconds = 1e-3 + len(inner) * engine.seconds(None, len(typical.train), len(typical.test))
    else:
        sizes = len(design.last.train), len(design.last.test)
        fits, seconds = 1, 1e-3 + max(engine.seconds(family, *sizes) for family in engine.families())
    runs = [*batches(seconds, count), slice(count, count + 1)]
    cut = [Batch((0,), run, fits * (run.stop - run.start)) for run in runs]
    before = [] if shared is None else [work.batch for work in shared.work]
    counts = [batch.fits for batch in (*before, *cut)]
    limits.check("max_fits", sum(counts), "model fits", "/resampling")
    checkpoints = [] if shared is None else [stop for stop in (shared.heat, len(before)) if stop]
    return SelectionPlan(setup, design, request.rule, shared, cut, counts, checkpoints)


def _design(setup: Setup, request: SelectionRequest) -> ResamplingDesign:
    """By default five folds, since the inner fits grow with the square of their number."""
    data, resampling, probe = setup.data, setup.resampling, None
    if request.resampling is None and isinstance(resampling, KFold):
        resampling = default_resampling(data, OUTER_FOLDS)
        if data.units is None and len(data) >= FIVE_FOLDS_FROM:
            resampling = KFold(k=OUTER_FOLDS)
            probe = KFold(k=OUTER_FOLDS, repeats=2).split(data, request.seed)[OUTER_FOLDS]
    design = replace(ResamplingDesign.of(setup.engine, resampling, setup.metrics, request), probe=probe)
    return keeping_predictions(design, 1, all(each.probabilistic for each in setup.candidates))


def _refuse_unscorable(setup: Setup) -> None:
    metric = setup.tuning.metric
    lacking = [candidate.name for candidate in setup.candidates if not candidate.gives(metric.needs)]
    if lacking:
        raise InputError(
            f"{listing(lacking)} gives no {metric.needs}, so it cannot be compared by {metric.name!r}. "
            "Set `select_by` to a metric that every learner has, such as balanced_accuracy.",
            "/select_by",
        )
    if not metric.pooled and isinstance(setup.tuning.inner, LeaveOneOut) and setup.data.groups is None:
        raise InputError(
            f"{metric.name!r} is averaged over folds, and a fold of one row has none. Use 'kfold' for `inner`, or "
            "change `select_by`.",
            "/inner",
        )


STUDY = Study(
    kind="selection",
    summary="Pick a learner by inner resampling, and assess the pick on rows that took no part in it",
    request=SelectionRequest,
    result=SelectionResult,
    plan=plan,
    takes_predictions=True,
    example={
        "dataset": "diabetes",
        "target": "target",
        "learners": [{"type": "ridge", "preprocess": [{"type": "standardize"}], "grid": {"alpha": [1, 30, 1000]}}],
        "resampling": {"method": "kfold", "k": 5},
        "rule": "one_se",
    },
)
