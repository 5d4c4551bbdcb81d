"""Short labels for long names of models and classes, given once so that each means one thing throughout a report."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from tenfold.reports.wording import short

LONGEST_LABEL = 76
_SETTING = re.compile(r"[^(,]*[(,] ?|[^(,]+")
_WORD = re.compile(r"[\W_]*[^\W_]+[\W_]*|[\W_]+")
_KEY = re.compile(r"[\w.]+(?==)")

T = TypeVar("T")


def distinct(names: Iterable[str], most: int) -> list[str]:
    """A different label of about `most` characters for each name, keeping what tells it from its relatives."""
    names = list(names)
    families = defaultdict(list)
    for name in dict.fromkeys(names):
        stem = "".join(_pieces(name)[:1])
        families[stem if "=" in name else stem[:10]].append(name)
    stems = [stem for stem, family in families.items() if "=" in family[0] and stem != family[0]]
    brief = dict(zip(stems, distinct(stems, 2 * most // 5), strict=True)) if stems else {}
    labels: dict[str, str] = {}
    for family in families.values():
        labels |= zip(family, _shortened(family, most, brief), strict=True)
    found: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        label = labels[name]
        while label in found:
            label += f" #{position}"
        found[label] = None
    return list(found)


def _pieces(name: str) -> list[str]:
    """The stem and each setting of a candidate's name, or else its words. Each keeps the punctuation after it."""
    return (_SETTING if "=" in name else _WORD).findall(name)


def _shortened(family: Sequence[str], most: int, stems: Mapping[str, str]) -> list[str]:
    """Drops the pieces that all share, then shortens the stem, then the settings' names, and only then cuts."""
    texts, pieces = list(family), [_pieces(name) for name in family]
    counts = Counter(piece for own in pieces for piece in set(own[1:]))
    shared = [piece for piece in pieces[0][1:] if counts[piece] == len(family) > 1]
    dropped = set()
    while shared and max(map(len, texts)) > most:
        dropped.add(shared.pop(0))
        texts = [_without(own, dropped) for own in pieces]
    if max(map(len, texts)) > most and (stem := pieces[0][0]) in stems:
        texts = [stems[stem] + text.removeprefix(stem) for text in texts]
    if max(map(len, texts)) > most:
        texts = [_KEY.sub(lambda key: "_".join(word[:3] for word in re.split("[_.]", key[0])), text) for text in texts]
    if len({short(text, most) for text in texts}) < len(texts):
        start, end = _shared_start(texts), _shared_start([text[::-1] for text in texts])
        kept = most // 4
        texts = [
            short(text[:start], kept) + text[start : len(text) - end] + short(text[max(start, len(text) - end) :], kept)
            for text in texts
        ]
    return [short(text, most) for text in texts]


def _shared_start(texts: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False)))


def _without(pieces: Sequence[str], dropped: set[str]) -> str:
    """Each run of dropped pieces leaves an ellipsis and its last punctuation."""
    runs = [(gone, "".join(run)) for gone, run in groupby(pieces[1:], dropped.__contains__)]
    return pieces[0] + "".join(re.sub(r"(?s).*[^\W_]\]?", "…", text) if gone else text for gone, text in runs)


def short_labels(names: Sequence[str]) -> dict[str, str]:
    """The label of each name that is too long to show, and of the other candidates of its grid."""
    if all(len(name) <= LONGEST_LABEL for name in names):
        return {}
    labels = zip(names, distinct(names, LONGEST_LABEL), strict=True)
    return {name: label for name, label in labels if len(name) > LONGEST_LABEL or ("=" in name and label != name)}


def renamed(value: T, labels: Mapping[str, str]) -> T:
    """A copy of a result, or of a part of one, with these labels in place of the names."""
    found: Any = value
    if isinstance(value, str):
        found = labels.get(value, value)
    elif isinstance(value, list):
        found = [renamed(item, labels) for item in value]
    elif isinstance(value, dict):
        found = {renamed(key, labels): renamed(item, labels) for key, item in value.items()}
    elif isinstance(value, BaseModel):
        found = value.model_copy(update=renamed(dict(value), labels))
    return cast(T, found)
