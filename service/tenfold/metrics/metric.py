"""What a metric declares about itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics.sample import Rows, Sample, once, wide
from tenfold.schemas import Task

Needs = Literal["predictions", "scores", "probabilities"]
Direction = Literal["lower", "higher", "zero", "one", "neither"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    name: str
    task: Task
    description: str
    direction: Direction
    """Which values are better; "zero" and "one" mean nearer to that number."""
    low: float = 0.0
    high: float = math.inf
    two_class_high: float = math.inf
    """A tighter limit that holds with two classes."""
    needs: Needs = "predictions"
    needs_positive: bool = False
    one_class: bool = False
    """Whether a metric of scores is of the positive class alone. The others average over many classes."""
    ordinal: bool = False
    """Whether it depends on the order of the classes."""
    pooled: bool = True
    """Whether a study pools the rows of its folds. Otherwise it averages the folds' values."""
    default: bool = True
    """Whether a request that names no metrics gets it."""
    power: int = 0
    """The power of the target's unit that it is measured in."""
    undefined: str = "It is undefined for this data."
    """Why it can have no value."""

    value: Callable[[Sample], Floats]
    """NaN or infinite where undefined."""
    influence: Callable[[Sample], Floats]
    """For each row: the value's sampling error is close to the weighted mean of these."""
    chance: Callable[[Sample], Floats]
    """The value if predictions were unrelated to the truth: its no-information rate."""
    loss: Callable[[Rows], Floats] | None = None
    """Each row's loss, where the value follows from their mean."""
    from_loss: Callable[[Floats, Sample], Floats] = lambda mean, sample: mean
    condensed: Callable[[Sample], Sample | None] = lambda sample: None
    """For one set of many rows: a few with frequency weights, whose influence values are distributed alike."""
    surprise: Callable[[Sample], float] | None = None
    """What one confident mistake adds to the sum over rows. A small sample may hold none, so intervals allow for it."""
    tail: float = 0.0
    """How much it hangs on rare large errors. On n units its interval's worse side is stretched by 1 + tail/√n."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    @property
    def higher_is_better(self) -> bool:
        return self.direction == "higher"

    @property
    def monotone(self) -> bool:
        """Whether the sign of a difference says which of two values is the better."""
        return self.direction in ("lower", "higher")

    @property
    def ideal(self) -> float:
        """The best value there can be; NaN where none is better than another."""
        return {"lower": self.low, "higher": self.high, "zero": 0.0, "one": 1.0, "neither": math.nan}[self.direction]

    def limits(self, classes: int) -> tuple[float, float]:
        return self.low, min(self.high, self.two_class_high) if classes == 2 else self.high

    def badness(self, values: Floats) -> Floats:
        """Values turned so that lower is better, with undefined ones last."""
        if self.monotone:
            turned = -values if self.higher_is_better else values
        else:
            turned = 0 * values if self.direction == "neither" else np.abs(values - self.ideal)
        return np.where(np.isnan(turned), np.inf, turned)


METRICS: dict[str, Metric] = {}


def _named(name: str) -> Metric:
    return METRICS[name]


M = TypeVar("M", bound=Metric)


def register(metric: M) -> M:
    METRICS[metric.name] = metric
    return metric


def register_mean(
    loss: Callable[[Rows], Floats],
    chance_loss: Callable[[Sample], Floats],
    from_loss: Callable[[Floats, Sample], Floats] = lambda mean, sample: mean,
    slope: Callable[[Floats, Sample], Any] | None = None,
    **facts: Any,
) -> Metric:
    """A metric that is a function of the mean of a per-row loss; `slope` is that function's derivative."""

    @once
    def mean(sample: Sample) -> Floats:
        return sample.mean(loss(sample.rows))

    def influence(sample: Sample) -> Floats:
        centred = loss(sample.rows) - wide(mean(sample))
        if slope is not None:
            centred *= wide(slope(mean(sample), sample))
        return centred

    derived: dict[str, Any] = {
        "direction": "lower",
        "value": lambda sample: from_loss(mean(sample), sample),
        "influence": influence,
        "chance": lambda sample: from_loss(chance_loss(sample), sample),
    }
    return register(Metric(loss=loss, from_loss=from_loss, **(derived | facts)))
