"""Which columns of a table seem to hold the truth and which its predictions, by their names and values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.schemas import Label, Result, omitted
from tenfold.tables import Table
from tenfold.tables.identifiers import name_words, naming
from tenfold.tables.numbers import read_numbers

_TRUTH = re.compile(
    r"y_true|(ground_)?truth|(true|actual|observed|gold)(_.+)?|.+_(true|actual)|y_test|label|target|outcome|obs|y"
)
_PREDICTION = re.compile(
    r"(.+_)?(pred(s|ict|icted|ictions?)?|y?hat|ypred|forecast|fitted|prob(s|as?|ability|abilities)?|logits?)(_.+)?"
    r"|(y_)?scores?|estimate|model(_([a-z]|v?_?\d+|new|old))"
)
_FILLERS = re.compile(r"y|p|pred.*|y?hat|prob.*|logits?|scores?|class|label")
_MOST_MODELS = 5
_SAMPLED_ROWS = 10_000


class ModelColumns(Result):
    y_pred: str | None = omitted()
    y_score: str | dict[str, str] | None = omitted()
    """A column, or one for each class."""


@dataclass(frozen=True)
class _Column:
    name: str
    key: str
    """The name's words, in lower case and joined by underscores."""
    values: Floats | None
    """Its first rows, where they are numbers."""

    @property
    def is_fractional(self) -> bool:
        return self.values is not None and bool((self.values % 1 > 0).any())

    @property
    def is_probability(self) -> bool:
        return self.values is not None and self.is_fractional and not ((self.values < 0) | (self.values > 1)).any()


class Layout:
    """Only a suggestion, for a person to confirm: no endpoint scores columns that it was not told to."""

    def __init__(self, table: Table) -> None:
        self._columns = [
            _Column(name, _key(name), _numbers(table, name))
            for name in table.names
            if naming(name) not in ("index", "identifier") or _TRUTH.fullmatch(_key(name))
        ]
        self._predictions = _predictions([each for each in self._columns if not _TRUTH.fullmatch(each.key)])
        self.prediction_columns = [each.name for each in self._predictions]

    def truth(self) -> str | None:
        """The column that is named so, or else the only one that holds no predictions."""
        others = [each for each in self._columns if each.name not in self.prediction_columns]
        named = [each for each in others if each.key == "y_true"] or [
            each for each in others if _TRUTH.fullmatch(each.key)
        ]
        return found[0].name if len(found := named or others) == 1 else None

    def models(self, truth: str, classes: Sequence[Label] | None) -> list[ModelColumns]:
        """Columns such as `pred_new` and `prob_new` are one model. Without `classes`, the truth holds amounts."""
        columns = [each for each in self._predictions if each.name != truth]
        if classes is None:
            return [ModelColumns(y_pred=each.name) for each in columns if each.values is not None]
        parts: list[tuple[str, str, str | dict[str, str]]] = []
        for key, scores in _scores_by_class(self._columns, classes):
            parts.append((key, "y_score", scores))
            columns = [each for each in columns if each.name not in scores.values()]
        for each in columns:
            if not each.is_fractional:
                parts.append((each.key, "y_pred", each.name))
            elif len(classes) == 2:
                parts.append((each.key, "y_score", each.name))
        models: dict[str, ModelColumns] = {}
        for key, field, value in parts:
            stem = "_".join(word for word in key.split("_") if word and not _FILLERS.fullmatch(word))
            taken = stem in models and getattr(models[stem], field) is not None
            setattr(models.setdefault(f"/{value}" if taken else stem, ModelColumns()), field, value)
        return list(models.values())


def _key(name: str) -> str:
    return "_".join(name_words(name))


def _numbers(table: Table, name: str) -> Floats | None:
    with suppress(InputError):
        if not (numbers := read_numbers(table.column(name, "/dataset"))).words:
            first = numbers.values[:_SAMPLED_ROWS]
            return np.where(np.isfinite(first), first, np.nan)
    return None


def _predictions(columns: list[_Column]) -> list[_Column]:
    """Those named so. Failing that, probabilities: all where the table holds little else, or those called risks."""
    named = [
        each for each in columns if _PREDICTION.fullmatch(each.key) or ("score" in each.key and each.is_probability)
    ]
    fractional = [each for each in columns if each.is_fractional]
    if named:
        return named
    if len(columns) / 3 <= len(fractional) <= _MOST_MODELS and all(each.is_probability for each in fractional):
        return fractional
    return [each for each in fractional if each.is_probability and "risk" in each.key.split("_")]


def _scores_by_class(columns: list[_Column], classes: Sequence[Label]) -> Iterator[tuple[str, dict[str, str]]]:
    """Sets of columns with one prefix and then each class, whose rows sum to 1: `model_0` and `model_1` are none."""
    numeric = {each.key: (each.name, each.values) for each in columns if each.values is not None}
    endings = [_key(str(label)) for label in classes]
    for prefix in (key.removesuffix(endings[0]) for key in numeric if key.endswith(endings[0])):
        own = [numeric[key] for ending in dict.fromkeys(endings) if (key := prefix + ending) in numeric]
        if len(own) == len(classes) and not (np.abs(np.sum([values for _, values in own], axis=0) - 1) > 0.1).any():
            yield prefix, {_spelt(label): name for label, (name, _) in zip(classes, own, strict=True)}


def _spelt(label: Label) -> str:
    """As JSON spells it."""
    return str(label).lower() if isinstance(label, bool) else str(label)
