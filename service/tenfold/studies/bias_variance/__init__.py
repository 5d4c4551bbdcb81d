"""Noise, squared bias and variance: from fresh samples of a problem, or from disjoint samples of a dataset."""

from tenfold.errors import InputError
from tenfold.inference.decomposition import LOSSES, Loss
from tenfold.limits import Limits
from tenfold.studies.bias_variance.on_dataset import DatasetPlan
from tenfold.studies.bias_variance.on_problem import ProblemPlan
from tenfold.studies.bias_variance.schemas import BiasVarianceRequest, BiasVarianceResult
from tenfold.studies.setup import Setup, set_up
from tenfold.studies.sizes import sized_problem
from tenfold.studies.study import Plan, Study
from tenfold.tables import Table


def plan(request: BiasVarianceRequest, table: Table | None, limits: Limits) -> Plan:
    _refuse_what_does_not_apply(request)
    changes: dict[str, object] = {"problem": sized_problem(request.problem, request.train_size)}
    if request.loss is not None and request.task is None:
        changes["task"] = LOSSES[request.loss].task
    setup = set_up(request.model_copy(update=changes), table, limits, sweep=True)
    return (ProblemPlan if setup.problems else DatasetPlan)(request, setup, _loss(request, setup), limits)


def _refuse_what_does_not_apply(request: BiasVarianceRequest) -> None:
    if request.time is not None:
        raise InputError(
            "Bias and variance are defined over independent training samples, and stretches of one time series are "
            "not that. Use the error or learning-curve study, which honour `time`. If the rows are independent, put "
            "the column in `exclude`; if whole periods are, give the period as `groups`.",
            "/time",
        )
    if request.problem is not None and request.noise is not None:
        raise InputError("A problem knows its own noise. Leave `noise` out, or set `problem.noise_sd`.", "/noise")
    if request.problem is None and request.test_points is not None:
        raise InputError("On a dataset every row is a test point. Leave `test_points` out.", "/test_points")


def _loss(request: BiasVarianceRequest, setup: Setup) -> Loss:
    task = setup.data.task
    loss = LOSSES[request.loss or ("squared" if task == "regression" else "zero_one")]
    if loss.task != task:
        suited = [name for name, other in LOSSES.items() if other.task == task]
        raise InputError(
            f"{loss.name!r} loss is for {loss.task}, and the task is {task}. Use one of {suited}.", "/loss"
        )
    for candidate in setup.candidates:
        if loss.needs_scores and not candidate.probabilistic:
            raise InputError(
                f"{loss.name!r} loss needs probabilities, which {candidate.name!r} does not give. "
                "Use 'zero_one' loss or another learner.",
                f"/learners/{candidate.source}",
            )
    return loss


STUDY = Study(
    kind="bias-variance",
    summary="Split each learner's error into noise, squared bias and variance",
    request=BiasVarianceRequest,
    result=BiasVarianceResult,
    plan=plan,
    takes_predictions=True,
    example={"dataset": "diabetes", "target": "target", "learners": ["linear", "knn", "tree"]},
)
