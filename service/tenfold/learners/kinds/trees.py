"""Decision trees and forests."""

from collections.abc import Hashable, Iterator, Sequence
from math import log2
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats
from tenfold.learners.learner import Answer, Learner, Query, Training, both, unbounded
from tenfold.learners.parameters import (
    ClassWeight,
    Count,
    Members,
    NonNegative,
    ParameterError,
    ProperShare,
    Seed,
    Shape,
    Share,
    by_task,
)
from tenfold.learners.shortcuts.growing import NO_LIMIT, Grower, builders_known, reseeded
from tenfold.learners.shortcuts.pruning import pruned_nodes
from tenfold.learners.threads import thread_count, threaded_map
from tenfold.schemas import Task

Leaves = Annotated[int, Field(ge=2, le=1_000_000)]


class GrownLearner(Learner):
    """The parameters of anything made of scikit-learn's trees."""

    single_precision = True

    max_depth: Count | None = None
    max_leaf_nodes: Leaves | None = None
    min_samples_split: Annotated[int, Field(ge=2, le=100_000_000)] | Share = 2
    """A count of rows, or a share of them."""
    min_samples_leaf: Count | ProperShare = 1
    """A count of rows, or a share of them."""
    min_weight_fraction_leaf: float = Field(default=0.0, ge=0, le=0.5)
    min_impurity_decrease: NonNegative = 0.0
    max_features: Count | Share | Literal["sqrt", "log2"] | None = by_task()
    """Columns tried at each split: a count or a share. Left out, `sqrt` for a forest of classes, otherwise all."""
    ccp_alpha: NonNegative = 0.0
    """Post-pruning: the cost of a leaf in minimal cost-complexity pruning."""
    random_state: Seed = None

    def complexity(self) -> tuple[float, ...]:
        limits = unbounded(self.max_leaf_nodes), unbounded(self.max_depth), -self.ccp_alpha
        return *limits, -self.min_samples_leaf, -self.min_samples_split, -self.min_impurity_decrease

    def seed(self, training: Training) -> int:
        return training.seed if self.random_state is None else self.random_state

    def tree_seconds(self, shape: Shape, columns: float) -> float:
        depth = min(unbounded(self.max_depth), 1.5 * log2(min(unbounded(self.max_leaf_nodes), shape.rows + 1)))
        return 1e-4 + 7e-9 * shape.rows * log2(shape.rows + 1) * columns * depth


class CriterionLearner(GrownLearner):
    only: ClassVar[dict[str, Task]] = {
        **{f"criterion={name}": "classification" for name in ("gini", "entropy", "log_loss")},
        **{f"criterion={name}": "regression" for name in ("squared_error", "absolute_error", "poisson")},
    }

    criterion: Literal["gini", "entropy", "log_loss", "squared_error", "absolute_error", "poisson"] = by_task()
    """Left out, `gini` or `squared_error`."""
    class_weight: ClassWeight = None

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if self.criterion == "poisson":
            shape.require_counts("criterion")

    @property
    def grows_directly(self) -> bool:
        """Whether the estimator neither weighs the rows nor checks the targets before it calls the tree builder."""
        return self.class_weight is None and self.criterion != "poisson" and builders_known()

    @property
    def takes_missing(self) -> bool:
        return True


class TreeLearner(CriterionLearner):
    """A decision tree, grown in full unless it is limited or pruned."""

    type = "tree"
    estimators = both("sklearn.tree:DecisionTree")
    varies = ("max_leaf_nodes", "ccp_alpha", "max_depth")

    splitter: Literal["best", "random"] = "best"

    def seconds(self, shape: Shape, queries: int) -> float:
        return self.tree_seconds(shape, shape.columns)

    @property
    def shared(self) -> tuple[str, ...]:
        # A shallower tree breaks ties between columns differently, which matters where the caller fixed the seed.
        return self.varies if self.random_state is None and self.max_leaf_nodes is None else self.varies[:2]

    def family(self) -> Hashable:
        # Without a limit on its leaves a tree grows in another order, which breaks ties between columns differently.
        return super().family(), self.max_leaf_nodes is None

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        most = max(family, key=lambda member: unbounded(member.max_leaf_nodes)).max_leaf_nodes
        depth = max(family, key=lambda member: unbounded(member.max_depth)).max_depth
        if self.grows_directly:
            grower = Grower(vars(self) | {"max_depth": depth}, training)
            tree = grower.grow(self.seed(training), self._weights(training), most)
        else:
            model = self.build(training.task, training.seed, max_leaf_nodes=most, max_depth=depth, ccp_alpha=0.0)
            tree = model.fit(training.X, training.y).tree_
        leaves, values = tree.apply(query.X.astype(np.float32)), tree.value[:, 0]
        stops = pruned_nodes(tree, [(member.max_leaf_nodes, member.max_depth, member.ccp_alpha) for member in family])
        return [None if stop is None else _answer(values[stop[leaves]], training) for stop in stops]

    def _weights(self, training: Training) -> Floats | None:
        """Each repeated row once, weighted by its copies. Class counts are whole numbers, so the tree is the same."""
        counts_rows = (self.min_samples_leaf, self.min_samples_split) != (1, 2)
        if training.rows is None or training.classes is None or counts_rows or np.isnan(training.X).any():
            return None
        _, first, copies = np.unique(training.rows, return_index=True, return_counts=True)
        return np.asarray(np.bincount(first, copies, len(training.rows)), dtype=np.float64)


class ForestLearner(CriterionLearner):
    varies = ("n_estimators",)
    splitter: ClassVar[str]

    n_estimators: Members = 100
    class_weight: Literal["balanced_subsample"] | ClassWeight = None  # type: ignore[assignment]
    """An object from class to weight; or `balanced`, over all rows, or `balanced_subsample`, in each tree's sample."""
    bootstrap: bool = True
    max_samples: Count | Share | None = None
    """The size of each tree's bootstrap sample: a count of rows, or a share of them."""

    def complexity(self) -> tuple[float, ...]:
        return *super().complexity(), self.n_estimators

    def seconds(self, shape: Shape, queries: int) -> float:
        columns = shape.columns if shape.classes is None else shape.columns**0.5
        return self.n_estimators * (0.6 * self.tree_seconds(shape, columns) + 1e-7 * queries)

    def check(self, shape: Shape) -> None:
        super().check(shape)
        self.at_most("max_samples", shape.rows, "rows")
        if self.max_samples is not None and not self.bootstrap:
            raise ParameterError("max_samples", "max_samples needs bootstrap samples. Set bootstrap to true.")

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        X, sizes = query.X.astype(np.float32), {member.n_estimators for member in family}
        total, answers = np.zeros((len(X), training.classes or 1)), {}
        for count, votes in enumerate(self._votes(max(sizes), training, X), 1):
            total += votes
            if count in sizes:
                answers[count] = _answer(total / count, training)
        return [answers[member.n_estimators] for member in family]

    def _votes(self, count: int, training: Training, X: Any) -> Iterator[Floats]:
        """Each tree's predictions, from the forest's own seeds and samples. The trees need not all be held."""
        threads, rows = thread_count(training.X.size), len(training.y)
        if not self.grows_directly or self.ccp_alpha or self.max_samples is not None:
            model = self.build(training.task, training.seed, n_estimators=count, n_jobs=threads)
            return (member.tree_.predict(X) for member in model.fit(training.X, training.y).estimators_)
        tried = self.given().get("max_features", "sqrt" if training.classes else None)
        grower = Grower(vars(self) | {"splitter": self.splitter, "max_features": tried}, training)

        def vote(seed: int) -> Floats:
            weights = None
            if self.bootstrap:
                weights = np.bincount(reseeded(seed).randint(0, rows, rows), minlength=rows).astype(np.float64)
            return np.asarray(grower.grow(seed, weights, self.max_leaf_nodes).predict(X))

        return threaded_map(vote, reseeded(self.seed(training)).randint(NO_LIMIT, size=count).tolist(), threads)


class RandomForestLearner(ForestLearner):
    """Trees on bootstrap samples, each split chosen among random columns."""

    type = "random_forest"
    estimators = both("sklearn.ensemble:RandomForest")
    splitter = "best"


class ExtraTreesLearner(ForestLearner):
    """Trees whose thresholds are drawn at random."""

    type = "extra_trees"
    estimators = both("sklearn.ensemble:ExtraTrees")
    splitter = "random"

    bootstrap: bool = False


def _answer(values: Floats, training: Training) -> Answer:
    return Answer(values[:, 0]) if training.classes is None else Answer.likeliest(values)
