"""Models that Tenfold does not build: the caller's estimator in process, or one that is fitted elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self

from pydantic import ConfigDict, Field, PrivateAttr

from tenfold.learners.learner import Learner
from tenfold.learners.parameters import Shape, load
from tenfold.learners.sent import FitReport, SentPredictions
from tenfold.learners.unions import Searchable
from tenfold.metrics.metric import Needs
from tenfold.schemas import Label
from tenfold.tables import Table
from tenfold.tables.values import InlineTable


class Frame(Protocol):
    """The caller's table, in the caller's own containers."""

    def take(self, rows: Any, columns: Sequence[str]) -> Any: ...

    def spelt(self, label: Label) -> Label:
        """A class as the caller wrote it."""

    def target(self, rows: Any, values: Any) -> Any:
        """The `values` of these rows, in the container of the caller's target."""


@dataclass(frozen=True)
class OwnEstimator:
    """Only Python code in this process can make one. No request can."""

    estimator: Any
    frame: Frame
    values: Mapping[str, Sequence[Any]]
    """The objects behind each key of `grid` and `tune`, of which the spec holds only the descriptions."""
    output: Needs
    config: Mapping[str, Any]
    """The caller's scikit-learn settings."""

    def build(self, choices: Mapping[str, int], seed: int) -> Any:
        """An unfitted clone. Any `random_state` left at None gets the split's seed, as the catalogue's do."""
        clone = load("sklearn.base:clone")
        model = clone(self.estimator, safe=False)
        if settings := {key: clone(self.values[key][place], safe=False) for key, place in choices.items()}:
            model.set_params(**settings)
        changes: dict[str, Any] = {k: seed for k, value in params_named(model, "random_state").items() if value is None}
        if self.output == "scores":  # A one-vs-one SVM would give a margin for each pair of classes.
            changes |= dict.fromkeys(params_named(model, "decision_function_shape"), "ovr")
        if changes:
            model.set_params(**changes)
        return model


def params_named(model: Any, name: str) -> dict[str, Any]:
    """The parameters with this name at any depth, under their keys for `set_params`."""
    params = model.get_params() if hasattr(model, "get_params") else {}
    return {key: value for key, value in params.items() if key.rpartition("__")[2] == name}


class ExternalSpec(Searchable):
    """A model that you fit yourself. Ask the study's `/splits` for the fits, then send their `predictions` here."""

    model_config = ConfigDict(frozen=True)

    type: Literal["external"]
    name: str = Field(min_length=1, max_length=200)
    """What results call it."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Its settings, for results to show."""
    pipeline: list[str] = Field(default_factory=list, max_length=100)
    """Its steps, for results to show."""
    extra_features: list[str] = Field(default_factory=list)
    """Columns that it also gets while `features` is left out, such as an identifier or the `time` column."""
    used_features: list[str] | None = None
    """The columns that it reads, if it ignores some that it gets. The references of `bias-variance` keep to these."""
    predictions: InlineTable | None = None
    """A stored dataset's id or an object of columns: `split`, `row`, and `y_pred`, `y_score` or a `score_…` for each
    class. With `grid` or `tune`, `setting` is the position among the learner's `settings`."""
    output: Needs | None = None
    """What it gives for classes. Left out, scores are probabilities if they all look like them."""
    quantile: float | None = Field(default=None, gt=0, lt=1)
    """The quantile that it predicts, if it is not fitted to the centre. It is then ranked by `pinball`."""
    diagnostics: list[FitReport] = Field(default_factory=list)
    """The fits that failed, which need no predictions, or that did not converge."""
    _source: OwnEstimator | Table | None = PrivateAttr(default=None)

    @property
    def source(self) -> OwnEstimator | Table | None:
        return self._source

    def using(self, source: OwnEstimator | Table | None) -> Self:
        bound = self.model_copy()
        bound._source = source
        return bound


class ExternalLearner(Learner):
    """The tags of a model of which nothing is known."""

    type = "external"

    gives: Needs = "probabilities"
    quantile: float | None = None

    @property
    def predicted_quantile(self) -> float | None:
        return self.quantile

    @property
    def probabilistic(self) -> bool:
        return self.gives == "probabilities"

    @property
    def output(self) -> Needs:
        return self.gives

    def seconds(self, shape: Shape, queries: int) -> float:
        """Enough to make each fit a part of its own. Sent predictions are cut alike, so their sums are the same."""
        return 1.0


@dataclass(frozen=True)
class External:
    """One setting of an external learner."""

    learner: str
    setting: int
    """Its position among the combinations of `grid` and `tune`."""
    choices: Mapping[str, int]
    """For each of their keys, the position of its value."""
    columns: tuple[str, ...]
    """The table's columns that it may use."""
    source: OwnEstimator | SentPredictions | None
    """None while only the splits are asked for."""
