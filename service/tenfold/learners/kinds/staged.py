"""Staged prediction: of ensembles that grow a member at a time, the largest holds every smaller one."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Self

from tenfold.learners.learner import Answer, Learner, Query, Training


class StagedLearner(Learner):
    varies = ("n_estimators",)

    @property
    def members(self) -> int:
        return int(getattr(self, self.varies[0]))

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        model = max(family, key=lambda learner: learner.members).fit(training)
        sizes = sorted({learner.members for learner in family})
        answers = dict(zip(sizes, self.stages(model, sizes, training, query), strict=True))
        return [answers[learner.members] for learner in family]

    def stages(self, model: Any, sizes: list[int], training: Training, query: Query) -> Iterable[Answer]:
        """The answers of the model's first members, for each of the rising `sizes`."""
        return (self.predict(first_members(model, size), training, query) for size in sizes)


def first_members(model: Any, size: int) -> Any:
    """A fitted scikit-learn ensemble cut short."""
    shorter = copy(model)
    shorter.n_estimators = size
    for name in ("estimators_", "estimator_weights_", "estimators_features_"):
        if hasattr(model, name):
            setattr(shorter, name, getattr(model, name)[:size])
    return shorter
