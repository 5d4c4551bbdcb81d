"""An external learner's table of predictions, read and checked against the fits that a study needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import InputError, listing
from tenfold.learners.learner import Answer
from tenfold.limits import Limits
from tenfold.metrics.metric import Needs
from tenfold.schemas import Spec
from tenfold.tables import Dataset, Fields, Table
from tenfold.tables.numbers import only_numbers

FitKey = tuple[str, int]
"""A split's id and a setting's position."""

_ROUNDING = 1e-3


class FitReport(Spec):
    """How one fit went."""

    split: str
    setting: int = 0
    failure: str | None = None
    """Why it failed."""
    converged: bool = True


def are_probabilities(scores: Floats) -> bool:
    return bool((scores >= -_ROUNDING).all() and (np.abs(scores.sum(axis=1) - 1) <= _ROUNDING * scores.shape[1]).all())


@dataclass(frozen=True)
class SentPredictions:
    """The lines are sorted by fit, and within a fit by row."""

    pointer: str
    spans: dict[FitKey, slice]
    rows: Ints
    lines: Answer
    output: Needs
    reports: dict[FitKey, FitReport]

    @classmethod
    def read(
        cls,
        table: Table | None,
        data: Dataset,
        settings: int,
        output: Needs | None,
        reports: Sequence[FitReport],
        limits: Limits,
        pointer: str,
    ) -> Self:
        """`table` is None where every fit failed."""
        by_fit = {(report.split, report.setting): report for report in reports}
        if table is None:
            return cls(pointer, {}, np.empty(0, np.int64), Answer(np.empty(0)), output or "probabilities", by_fit)
        reader = _Reader(table, Fields(table, limits), settings, pointer)
        lines, output = reader.answers(data, output)
        fits = reader.splits * settings + reader.settings
        order = np.lexsort((reader.rows, fits))
        found, starts = np.unique(fits[order], return_index=True)
        spans = {
            (str(reader.ids[fit // settings]), fit % settings): slice(start, stop)
            for fit, start, stop in zip(
                found.tolist(), starts.tolist(), [*starts[1:].tolist(), len(order)], strict=True
            )
        }
        lines = Answer(lines.values[order], None if lines.scores is None else lines.scores[order])
        return cls(pointer, spans, reader.rows[order], lines, output, by_fit)

    def answer(self, key: FitKey, rows: Ints) -> Answer:
        span = self.spans[key]
        places = span.start + np.searchsorted(self.rows[span], rows)
        return Answer(self.lines.values[places], None if self.lines.scores is None else self.lines.scores[places])

    def refuse_foreign(self, splits: Collection[str]) -> None:
        for split, _ in (*self.spans, *self.reports):
            if split not in splits:
                raise InputError(
                    f"{self.pointer}: The split {split[:60]!r} is not in this study's plan. Ask `/splits` again with "
                    "this very request: the same data, `seed`, `resampling` and other fields.",
                    self.pointer,
                )

    def require(self, key: FitKey, wanted: Ints) -> None:
        """Refuse unless the fit has exactly the `wanted` rows, which are sorted, or is reported as failed."""
        if key in self.reports and self.reports[key].failure:
            return
        fit = f"split {key[0]!r}" + (f", setting {key[1]}," if key[1] else "")
        if key not in self.spans:
            raise InputError(f"{self.pointer}: The {fit} is missing. Send every split that was listed.", self.pointer)
        sent = self.rows[self.spans[key]]
        if np.array_equal(sent, wanted):
            return
        faults = {
            "lacks row {}": np.setdiff1d(wanted, sent),
            "has row {}, which is not in its `predict`": np.setdiff1d(sent, wanted),
            "has row {} more than once": sent[1:][np.diff(sent) == 0],
        }
        fault = next(words.format(rows[0]) for words, rows in faults.items() if len(rows))
        raise InputError(
            f"{self.pointer}: The {fit} {fault}. Send one line for each row of `predict`, counting rows from 0.",
            self.pointer,
        )


class _Reader:
    def __init__(self, table: Table, fields: Fields, settings: int, pointer: str) -> None:
        self.table, self.fields, self.pointer = table, fields, pointer
        self.splits, self.ids = fields.levels("split", pointer)
        self.rows = self._positions("row", 2**53)
        several = settings > 1 or table.find("setting")
        self.settings = self._positions("setting", settings) if several else np.zeros_like(self.rows)
        if (self.splits < 0).any():
            raise InputError(f"{pointer}: Line {self.splits.argmin() + 1} has no `split`.", pointer)

    def answers(self, data: Dataset, output: Needs | None) -> tuple[Answer, Needs]:
        if data.classes is None:
            return Answer(self._numbers("y_pred")), "probabilities"
        scores = None if output == "predictions" else self._scores(data, output)
        if scores is None and (output not in (None, "predictions") or not self.table.find("y_pred")):
            wanted = listing(f"score_{label}" for label in data.classes)
            raise InputError(f"{self.pointer}: Give `y_pred`, `y_score`, or the columns {wanted}.", self.pointer)
        if scores is None:
            return Answer(self._classes(data)), "predictions"
        probabilities = are_probabilities(scores)
        if output == "probabilities" and not probabilities:
            raise InputError(f"{self.pointer}: The scores are not probabilities that sum to 1.", self.pointer)
        output = output or ("probabilities" if probabilities else "scores")
        values = self._classes(data) if self.table.find("y_pred") else scores.argmax(axis=1)
        return Answer(values, scores.clip(0, 1) if output == "probabilities" else scores), output

    def _scores(self, data: Dataset, output: Needs | None) -> Floats | None:
        names = [f"score_{label}" for label in data.classes or ()]
        if any(map(self.table.find, names)):
            return np.column_stack([self._numbers(name) for name in names])
        if not self.table.find("y_score"):
            return None
        if data.positive is None:
            raise InputError(
                f"{self.pointer}: `y_score` is the score of the positive one of two classes. Set `positive`, or give "
                f"the columns {listing(names)}.",
                self.pointer,
            )
        score = self._numbers("y_score")
        pair = np.column_stack([1 - score, score])
        if output == "scores" or not are_probabilities(pair):
            pair = np.column_stack([-score, score])
        return pair if data.positive else pair[:, ::-1]

    def _classes(self, data: Dataset) -> Ints:
        codes = self.fields.labels({self.pointer: "y_pred"}, data.classes).codes[0]
        self._refuse(codes < 0, "y_pred", "missing")
        return codes

    def _numbers(self, name: str) -> Floats:
        numbers = only_numbers(self.table.column(name, self.pointer))
        self._refuse(~np.isfinite(numbers), name, "NaN, missing or infinite")
        return numbers

    def _positions(self, name: str, count: int) -> Ints:
        numbers = only_numbers(self.table.column(name, self.pointer))
        if (unfit := ~((numbers >= 0) & (numbers < count) & (numbers == np.floor(numbers)))).any():
            line = int(unfit.argmax())
            detail = f"Line {line + 1} has the {name} {numbers[line]:g}, which `/splits` did not list."
            raise InputError(f"{self.pointer}: {detail}", self.pointer)
        return numbers.astype(np.int64)

    def _refuse(self, flagged: Bools, name: str, fault: str) -> None:
        if flagged.any():
            line = int(flagged.argmax())
            raise InputError(
                f"{self.pointer}: `{name}` is {fault} for row {self.rows[line]} of split "
                f"{str(self.ids[self.splits[line]])[:60]!r}. If that fit failed, say so in `diagnostics`.",
                self.pointer,
            )
