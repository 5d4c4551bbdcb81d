"""Support vector machines."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats
from tenfold.learners.learner import Answer, Learner, Query, Training
from tenfold.learners.parameters import ClassWeight, NonNegative, ParameterError, Positive, Seed, Shape, load
from tenfold.learners.shortcuts.kernels import radial_kernel, radial_margins
from tenfold.schemas import Task

MOST_ROWS = 100_000
"""One fit takes time between the square and the cube of the rows: hours, from about here."""
_MOST_KERNEL_CELLS = 40_000_000
"""320 MB of kernel, for training and test rows together."""


class SvmLearner(Learner):
    """A support vector machine."""

    type = "svm"
    estimators: ClassVar[dict[Task, str]] = {"regression": "sklearn.svm:SVR", "classification": "sklearn.svm:SVC"}
    only: ClassVar[dict[str, Task]] = {"epsilon": "regression", "probability=True": "classification"}
    # libsvm draws random numbers only for its own probabilities, which scikit-learn has deprecated.
    own = ("probability", "random_state")
    distance_based = True
    varies = ("C", "epsilon")

    C: Positive = 1.0
    """The inverse of the penalty."""
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf"
    gamma: NonNegative | Literal["scale", "auto"] = "scale"
    degree: int = Field(default=3, ge=0, le=100)
    coef0: float = Field(default=0.0, ge=-1e30, le=1e30)
    epsilon: NonNegative = 0.1
    """Regression: errors up to this cost nothing."""
    probability: bool = False
    """Classification: calibrate the margins into probabilities by five internal folds."""
    class_weight: ClassWeight = None
    shrinking: bool = True
    tol: Positive = 1e-3
    max_iter: int = Field(default=-1, ge=-1, le=2**31 - 1)
    random_state: Seed = None

    @property
    def probabilistic(self) -> bool:
        return self.probability

    @property
    def has_shortcut(self) -> bool:
        return self.kernel == "rbf" and not self.probability and self.max_iter == -1

    def splits_internally(self, rows: int) -> bool:
        return self.probability

    def complexity(self) -> tuple[float, ...]:
        return self.C, self.gamma if isinstance(self.gamma, float) else 0, self.degree, -self.epsilon

    def seconds(self, shape: Shape, queries: int) -> float:
        pairs = shape.rows * (shape.rows * (4 if self.probability else 1) + queries)
        return 1e-3 + pairs * (2e-8 + 3e-10 * shape.columns)

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if shape.rows > MOST_ROWS:
            raise ParameterError(
                "type",
                f"An SVM on {shape.rows:,} rows would take hours for each fit. Send at most {MOST_ROWS:,} rows, "
                "or use 'hist_gradient_boosting', 'logistic' or 'ridge'.",
            )

    def build(self, task: Task, seed: int, **changes: Any) -> Any:
        machine = super().build(task, seed, **changes)
        if not self.probability:
            return machine
        return load("sklearn.calibration:CalibratedClassifierCV")(machine, ensemble=False)

    def fit(self, training: Training) -> Any:
        estimator = self.build(training.task, training.seed)
        if self.probability and training.units is not None:
            folds = load("sklearn.model_selection:StratifiedGroupKFold")(5)
            estimator.set_params(cv=list(folds.split(training.X, training.y, training.units)))
        return estimator.fit(training.X, training.y)

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        kernels = self._kernels(training, query) if len(family) > 1 else None
        if kernels is None:
            return [member._alone(training, query) for member in family]
        tested, answers = Query(kernels[1], query.scores), {}
        unbounded: dict[float, Answer] = {}  # With no multiplier at its bound, a larger C has the same optimum (KKT).
        for place, member in sorted(enumerate(family), key=lambda each: each[1].C):
            if (answer := unbounded.get(member.epsilon)) is None:
                machine = member.build(training.task, training.seed, kernel="precomputed", gamma=1.0)
                answer = self.predict(machine.fit(kernels[0], training.y), training, tested)
                if self.class_weight is None and np.abs(machine.dual_coef_).max(initial=0) < member.C * (1 - 1e-9):
                    unbounded[member.epsilon] = answer
            answers[place] = answer
        return [answers[place] for place in range(len(family))]

    def _kernels(self, training: Training, query: Query) -> tuple[Floats, Floats] | None:
        """The precomputed kernel of the training rows and of the query's, where they fit in memory."""
        rows = len(training.X)
        if rows * (rows + len(query.X)) > _MOST_KERNEL_CELLS:
            return None
        kernel = radial_kernel(np.vstack([training.X, query.X]), training.X, self._gamma(training))
        return None if kernel is None else (kernel[:rows], kernel[rows:])

    def _alone(self, training: Training, query: Query) -> Answer:
        model = self.fit(training)
        margins = radial_margins(model, self._gamma(training), query.X) if (training.classes or 2) == 2 else None
        if margins is None or (training.classes and np.abs(margins).min() < 1e-9):
            return self.predict(model, training, query)
        return Answer(margins) if training.classes is None else Answer.by_sign(margins)

    def _gamma(self, training: Training) -> float:
        if isinstance(self.gamma, float):
            return self.gamma
        spread = training.X.shape[1] * (training.X.var() if self.gamma == "scale" else 1)
        return float(1 / spread) if spread else 1.0
