"""The caller's own estimator, fitted on the caller's own frame."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import listing
from tenfold.fitting.guard import cause
from tenfold.fitting.predictors.predictor import Fit, Predictor, in_all_classes
from tenfold.learners import Answer, Candidate, load
from tenfold.learners.external import External, OwnEstimator, params_named
from tenfold.learners.sent import are_probabilities
from tenfold.learners.threads import openmp
from tenfold.tables import canonical

_WANTS_CODES = "Invalid classes inferred"
"""How XGBoost refuses any labels but 0, 1 and so on. A training set that lacks a class has such labels too."""


class EstimatorPredictor(Predictor):
    def predict(self, family: Sequence[Candidate]) -> Iterator[Fit]:
        """It is asked for each row once and in order, as `/splits` lists them, since rounding may depend on that."""
        query, places = np.unique(self.query, return_inverse=True)
        for candidate in family:
            assert candidate.external is not None
            self.caught.clear()
            try:
                values, scores, _ = self._answer(candidate.external, query)
                yield Fit(
                    Answer(values[places], None if scores is None else scores[places]), unconverged=bool(self.caught)
                )
            except Exception as error:
                yield Fit(failure=cause(error) + self._withheld(candidate.external, str(error)))

    def _withheld(self, external: External, message: str) -> str:
        """The remedy, where an error names a column that the estimator was not given."""
        names = (name for name in self.columns.data.raw_columns if name not in external.columns)
        name = next((name for name in names if repr(name) in message), None)
        return "" if name is None else f". It was not given the column {name!r}; list that in its `features`."

    def _answer(self, external: External, query: Ints) -> Answer:
        own, data = external.source, self.columns.data
        assert isinstance(own, OwnEstimator)
        with load("sklearn:config_context")(**own.config), openmp(len(self.train) * max(len(external.columns), 1)):
            model, y, positions = self._fitted(own, external)
            X = self._rows(own, external, query)
            predicted = _checked(model.predict(X), "predict", len(query), 1)[:, 0]
            if data.classes is None:
                return Answer(_finite(predicted, "predict"))
            if not self.scores or own.output == "predictions":
                return Answer(positions(predicted))
            seen = positions(np.asarray(model.classes_) if hasattr(model, "classes_") else np.unique(y))
            probabilities = own.output == "probabilities"
            method = "predict_proba" if probabilities else "decision_function"
            scores = np.asarray(getattr(model, method)(X))
        if scores.ndim == 1 and len(seen) == 2:
            scores = np.column_stack([probabilities - scores, scores])
        scores = _finite(_checked(scores, method, len(query), len(seen)), method)
        if probabilities and not are_probabilities(scores):
            raise ValueError("predict_proba gave rows that are not probabilities summing to 1.")
        return Answer(positions(predicted), in_all_classes(scores, seen, len(data.classes), probabilities))

    def _fitted(self, own: OwnEstimator, external: External) -> tuple[Any, Any, Callable[[Any], Ints]]:
        """The model, the target that it was given, and what turns such labels into positions among the classes."""
        data = self.columns.data
        y = truth = data.y[self.train]
        if data.classes is not None:
            y = _as_array([*map(own.frame.spelt, data.classes)])[truth]
        try:
            return self._fit(own, external, y), y, self._positions
        except ValueError as error:
            if _WANTS_CODES not in str(error):
                raise
        seen, codes = np.unique(truth.astype(np.int64), return_inverse=True)
        return self._fit(own, external, codes), codes, seen.take

    def _fit(self, own: OwnEstimator, external: External, y: Any) -> Any:
        model, data = own.build(external.choices, self.seed), self.columns.data
        groups = {} if data.groups is None else dict.fromkeys(_group_keywords(model), data.groups[self.train])
        y = y if data.source is None else own.frame.target(data.source[self.train], y)
        model.fit(self._rows(own, external, self.train), y, **groups)
        return model

    def _rows(self, own: OwnEstimator, external: External, rows: Ints) -> Any:
        data = self.columns.data
        if data.source is None:
            places = [place for place, feature in enumerate(data.features) if feature.name in external.columns]
            return data.X[rows[:, None], places]
        return own.frame.take(data.source[rows], external.columns)

    def _positions(self, labels: Any) -> Ints:
        """Each label's position among the dataset's classes."""
        classes = self.columns.data.classes or ()
        distinct, places = np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)
        found = [canonical(label) for label in distinct.tolist()]
        if strays := [label for label in found if label not in classes]:
            raise ValueError(
                f"It predicted {listing(strays, 3)}, and the classes are {listing(classes)}. "
                'If the target is a number, set `task` to "regression".'
            )
        return np.array([classes.index(label) for label in found], dtype=np.int64)[places]


def _group_keywords(model: Any) -> list[str]:
    """Those by which `fit` passes groups on to the model's own splitters, such as the GroupKFold of a search."""
    splitters = params_named(model, "cv").items()
    keys = [key for key, cv in splitters if "Group" in type(cv).__name__]
    routed = load("sklearn:get_config")()["enable_metadata_routing"]
    return ["groups" if routed else f"{key.removesuffix('cv')}groups" for key in keys]


def _as_array(classes: Sequence[Any]) -> Any:
    """Text is held as objects, as in a pandas column."""
    return np.array([*map(str, classes)], dtype=object) if str in map(type, classes) else np.array(classes)


def _checked(answer: Any, method: str, rows: int, columns: int) -> Any:
    values = np.asarray(answer)
    if values.size != rows * columns or values.shape[:1] != (rows,):
        raise ValueError(f"{method} gave the shape {values.shape}, not {columns} for each of {rows:,} rows.")
    return values.reshape(rows, columns)


def _finite(values: Any, method: str) -> Any:
    numbers = values.astype(np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{method} gave NaN or an infinite value.")
    return numbers
