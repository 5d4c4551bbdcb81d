"""Which class each column of scores belongs to, and whether the scores are probabilities."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError, listing
from tenfold.schemas import Label, Notice
from tenfold.tables import Labels, canonical, likeness

ScoreType = Literal["positive_class", "predicted_class"]
_ROUNDED = 0.005
"""How far a probability that was rounded to two decimals can be off."""
OVERSHOOT = 0.002
"""How far rounding may take probabilities beyond 0 or 1, as a share of their range."""
_LONGEST_AFFIX = 60
_SCORE_PREFIX = re.compile(r"^\.?(?:p|pred|prob|proba|probability|score)[_. ]", re.IGNORECASE)


def named_by_class(given: Any, labels: Labels, pointer: str, warnings: list[Notice]) -> Any:
    """Column names such as `low` or `prob_low` as an object from class to column. Any other `given` is unchanged."""
    if not isinstance(given, list) or len(given) < 2 or not all(isinstance(name, str) for name in given[:2]):
        return given
    if (named := _classes_in(given, labels)) is None:
        return given
    message = f"The columns of {pointer} were matched by name to the classes {listing(named)}."
    warnings.append(Notice(code="scores_matched_by_name", message=message))
    return dict(zip(named, given, strict=True))


def _key(name: Label) -> str:
    return re.sub("[_.]", "", likeness(canonical(name)))


def _shared_start(names: list[str]) -> str:
    pairs = zip(min(names)[:_LONGEST_AFFIX], max(names), strict=False)
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _classes_in(names: list[str], labels: Labels) -> list[Label] | None:
    """The class in each name, once a prefix and a suffix that all names share are cut off."""
    classes = {_key(label): label for label in labels.classes}
    may_add = not labels.declared and all(isinstance(label, str) for label in labels.classes)
    if len(classes) < len(labels.classes) or (len(names) != len(classes) and not may_add):
        return None
    prefix, suffix = _shared_start(names), _shared_start([name[::-1] for name in names])
    ends = [0, *(size for size, character in enumerate(suffix, 1) if not character.isalnum())]
    for start in range(len(prefix) + 1):
        for end in ends:
            cores = [name[start : len(name) - end] for name in names]
            keys = list(map(_key, cores))
            if len(set(keys)) == len(keys) and classes.keys() <= set(keys):
                return [classes.get(key, core) for key, core in zip(keys, cores, strict=True)]
    return None


def by_class(scores: Floats, given: Any, labels: Labels, positive: int | None, pointer: str) -> Floats:
    """Columns in the order of the classes, or the positive class's alone."""
    classes, columns = labels.classes, scores.shape[1]
    named = [labels.find(key, pointer) for key in given] if isinstance(given, dict) else None
    if columns == 1 and len(classes) == 2:
        if positive is None:
            detail = f"Which class does a high score point to? Set `positive` to one of {listing(classes)}."
            raise InputError(detail, "/positive")
        if named not in (None, [positive]):
            raise InputError(f"{pointer} has no column for the positive class {listing([classes[positive]])}.", pointer)
        _refuse_negative_column(given, classes[1 - positive], pointer)
        return scores
    if columns != len(classes) or (named and len(set(named)) < columns):
        raise InputError(
            f"{pointer} has scores for {len(set(named or range(columns)))} of the {len(classes)} classes "
            f"{listing(classes)}. Give one column for each class, and list every class in `labels`."
            + ' Send predicted classes as `y_pred`; for their scores, set `score_type` to "predicted_class".'
            * (columns == 1 and pointer.endswith("/y_score")),
            pointer,
            labels=classes,
            **({"score_type": ["predicted_class"]} if columns == 1 else {}),
        )
    if named is None and not labels.declared and not _classes_are_positions(given, classes):
        raise InputError(
            f"{pointer} has {columns} columns: give `labels` to say which class each is for. For scikit-learn's "
            "`predict_proba`, that is the model's `classes_`.",
            "/labels",
        )
    return scores if named is None or named == sorted(named) else scores[:, np.argsort(named)]


def _classes_are_positions(given: Any, classes: Sequence[Label]) -> bool:
    """Whether a bare matrix is for the classes 0, 1 and so on, or False and True. Named columns may be in any order."""
    return list(classes) == list(range(len(classes))) and not isinstance(given[0], str)


def _refuse_negative_column(given: Any, negative: Label, pointer: str) -> None:
    """A number or a letter in a column's name may count models, so only a word is taken for a class."""
    word = isinstance(negative, str) and len(negative) > 1
    if word and isinstance(given, str) and _key(_SCORE_PREFIX.sub("", given)) == _key(negative):
        raise InputError(
            f"{pointer} is the column {listing([given])}, but {listing([negative])} is not the positive class. Change "
            "`positive` or the column, or say whose it is with an object from class to column.",
            pointer,
            positive=[negative],
        )


def as_probabilities(scores: Floats, pointer: str, warnings: list[Notice]) -> Floats | None:
    """The scores if they are probabilities, clipped where rounding took them past 0 or 1. Never rescaled."""
    low, high = scores.min(), scores.max()
    beyond = max(-low, high - 1)
    if beyond > OVERSHOOT * min(high - low, 1):
        return None
    off = 0.0 if scores.shape[-1] == 1 else float(np.abs(np.einsum("...k->...", scores) - 1).max())
    if off > min(_ROUNDED * scores.shape[-1], 0.1) + 1e-9:
        return None
    if off > 1e-4:
        message = f"The probabilities in {pointer} miss a sum of 1 by up to {off:.2g}. They were not rescaled."
        warnings.append(Notice(code="probabilities_rounded", message=message))
    if beyond <= 0:
        return scores
    message = f"The probabilities in {pointer} pass 0 or 1 by up to {beyond:.2g}. They were clipped to that range."
    warnings.append(Notice(code="probabilities_clipped", message=message))
    return scores.clip(0, 1)


def about_hard_scores(scores: Floats, classes: Sequence[Label], pointer: str) -> list[Notice]:
    """Scores that are only 0 and 1, or only the codes of two classes, are predicted classes."""
    codes = sorted(label for label in classes if not isinstance(label, str)) if len(classes) == 2 else []
    for first, second in [(0, 1), *([codes] if len(codes) == 2 else [])]:
        if all(((part == first) | (part == second)).all() for part in (scores[:1], scores)):
            message = (
                f"The scores in {pointer} are only {first:d} and {second:d}: they are hard classes. So the AUC only "
                "restates balanced accuracy, and no figure shows how well the model ranks or how sure it is. Send "
                "its probabilities as `y_score`, or these classes as `y_pred`."
            )
            return [Notice(code="hard_scores", message=message)]
    return []


def at_least(scores: Floats, threshold: float) -> Ints:
    """1 where a score meets the threshold. In single precision 0.7 is 0.69999999, and still meets 0.7."""
    single, met = np.float32(threshold), scores >= threshold
    if float(single) < threshold == float(str(single)):
        met |= scores == float(single)
    return met.view(np.int8)
