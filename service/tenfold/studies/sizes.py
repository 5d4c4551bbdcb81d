"""Training sizes, as the studies that sweep over them take them."""

from typing import Annotated

from pydantic import Field

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.studies.setup import Setup
from tenfold.synthetic import ProblemSpec
from tenfold.synthetic.problem import MOST_IN_A_SWEEP, Size, listed

OneSize = Size | Annotated[float, Field(gt=0, le=1)]
TrainSize = OneSize | Annotated[list[OneSize], Field(min_length=1, max_length=MOST_IN_A_SWEEP)]


def in_rows(sizes: TrainSize, rows: int) -> list[int]:
    """Each size as a count, where a fraction is a share of `rows`."""
    return [size if isinstance(size, int) else max(2, round(size * rows)) for size in listed(sizes)]


def sized_problem(problem: ProblemSpec | None, sizes: TrainSize | None) -> ProblemSpec | None:
    """On a problem, `train_size` stands for `n`."""
    if problem is None or sizes is None:
        return problem
    if isinstance(problem.n, list):
        raise InputError("`problem.n` is already a list of training sizes. Leave one of them out.", "/train_size")
    return problem.model_copy(update={"n": in_rows(sizes, problem.n)})


def check_sweep(setup: Setup, points: int, training_sets: int, limits: Limits) -> None:
    """Refuse a sweep that is too large, where each of its `points` fits every candidate on so many `training_sets`."""
    limits.check("max_candidates", points * len(setup.candidates), "candidates over the whole sweep", "/learners")
    limits.check("max_fits", points * training_sets * setup.engine.fits(), "model fits", "/rounds")
