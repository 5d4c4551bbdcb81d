"""Columns that name things and do not measure them: rows, units such as patients, and codes such as postcodes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import InputError
from tenfold.tables.column import Column
from tenfold.tables.features import Typed
from tenfold.tables.groups import code_groups
from tenfold.tables.numbers import read_numbers

MANY = 10
"""From this many values on, an identifier gives enough groups for the default folds."""
RARELY = 0.05
"""An identifier with a smaller share of repeats names rows, of which a few were entered twice."""

Naming = Literal["index", "identifier", "unit", "code", "place"]
"""What a name suggests. A `unit` such as `family`, or a `place` such as `school`, may also be a count."""

_WORDS = re.compile(r"IDs?(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.1|__index_level_\d+__")
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "identifier"}
_COUNTER_WORDS = {"index", "idx", "no", "nr", "num", "number", "key", "row", "obs", "serial"}
_INDIVIDUALS = "subject|subj|patient|participant|respondent|individual|person|customer|chick|rat|mouse"
_UNITS = "animal|child|client|cow|dog|donor|employee|family|household|litter|mother|plant|student|tree|user"
_PLACES = (
    "branch|center|centre|city|class|classroom|clinic|cluster|company|country|county|district|firm|herd|hospital|"
    "plot|region|school|shop|site|state|station|store|village"
)
_RECORDS = "account|case|invoice|item|member|order|passenger|product|pt|record|sample|session|transaction"
_KINDS = "category|type|status|source|level|reason|gender|sex|race"
_WORDS_IN_ID = r"(.*([aou]|ac|br|gr|lip|rap|sol|val|hum|cov)|b|k|m)id"
"""Ordinary words such as paid, thyroid and hybrid."""
_SERIAL = re.compile(r"([A-Za-z]+[-_]?)(?!(?:19|20)\d\d$)(\d{3,})")
"""P0042 or SUBJ-117, but not a year such as FY2019."""
_HASH = re.compile(r"[0-9a-f]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_NAMINGS: dict[Naming, re.Pattern[str]] = {
    "index": re.compile(r"index|idx|level0|row(id|index|names?|num|number|no)"),
    "code": re.compile(rf".*(zip|zipcode|postcode|postalcode|fips)5?|({_PLACES})code|.*({_KINDS})id"),
    "identifier": re.compile(
        rf"({_INDIVIDUALS})(code|name)?|({_UNITS})(code|name)|id(no|nr|num|number|code)|mrn|({_PLACES})id"
        rf"|({_INDIVIDUALS}|{_UNITS}|{_RECORDS})(id|no|nr|nbr|num|number|idx|key)"
    ),
    "unit": re.compile(rf"{_UNITS}|(?!{_WORDS_IN_ID}$).+id"),
    "place": re.compile(rf"({_PLACES})(no|nr|nbr|num|number)?"),
}


@dataclass(frozen=True)
class Identifier:
    name: str
    naming: Naming
    codes: Ints
    """Equal where the values are, and -1 where there is none."""
    values: Sequence[Any] = ()
    """What each code stands for."""

    @cached_property
    def sizes(self) -> Ints:
        """The rows of each value, from the most to the fewest."""
        sizes = np.bincount(self.codes[self.codes >= 0])
        return np.sort(sizes[sizes > 0])[::-1]

    @cached_property
    def repeated_share(self) -> float:
        """The share of its values that repeat an earlier one."""
        return 1 - len(self.sizes) / max(int(self.sizes.sum()), 1) if len(self.sizes) else 0.0

    @property
    def is_learnable(self) -> bool:
        """Whether it has two rows for each value, on average."""
        return self.repeated_share >= 0.5

    @property
    def is_category(self) -> bool:
        """A code, or an identifier with a few values, leaving aside the rare ones that share a tenth of the rows."""
        few = self.sizes[: MANY - 2].sum() >= 0.9 * self.sizes.sum() or len(self.sizes) < MANY
        return self.is_learnable and bool(few or self.naming in ("code", "place"))

    @property
    def names_units(self) -> bool:
        """Whether rows that share a value belong together."""
        return self.repeated_share > 0 and not self.is_category and self.naming not in ("code", "place")

    @cached_property
    def groups(self) -> Ints:
        """Its codes, with each row that has no value as a group of its own."""
        missing = self.codes < 0
        return np.where(missing, len(self.values) - 1 + np.cumsum(missing), self.codes)

    @property
    def group_names(self) -> list[Any]:
        return [*self.values, *(f"(none, row {row})" for row in np.flatnonzero(self.codes < 0).tolist())]

    def lies_within(self, other: Ints) -> bool:
        """Whether the rows of each of its values share one value of `other`."""
        of_group = np.zeros(self.groups.max() + 1, dtype=other.dtype)
        of_group[self.groups] = other
        return bool((of_group[self.groups] == other).all())


def naming(name: str) -> Naming | None:
    if _UNNAMED.fullmatch(name):
        return "index"
    words = name_words(name)
    found = next((kind for kind, pattern in _NAMINGS.items() if pattern.fullmatch("".join(words))), None)
    if found not in ("index", "code") and (words[0] in _ID_WORDS or words[-1] in _ID_WORDS):
        return "identifier"
    return None if found == "unit" and len(words) > 1 else found


def may_mix_text(name: str, column: Column) -> bool:
    """Whether text among its numbers is part of a name. Where they could be counts, only codes such as 136A are."""
    kind = naming(name)
    if kind in ("unit", "place"):
        return all(re.fullmatch(r"[A-Za-z]\d+|\d+[A-Za-z]", str(word)) for word in read_numbers(column).words)
    return kind is not None


def find_identifier(name: str, column: Column, typed: Typed) -> Identifier | None:
    """The column as an identifier, if its name suggests one and its values agree, or if they are serial numbers."""
    kind = naming(name) or ("unit" if _are_serials(typed.levels or ()) else None)
    if kind in (None, "unit", "place") and _counts_rows(name, typed):
        return Identifier(name, "index", np.arange(len(column)))
    is_measure = _has_fractions(typed) or (typed.type == "date" and kind != "index")
    if kind is None or (is_measure and not _UNNAMED.fullmatch(name)):
        return None
    try:
        found = Identifier(name, kind, *code_groups(column))
    except InputError:  # Whole numbers too long for floating point.
        found = Identifier(name, kind, column.distinct().codes, column.distinct().values)
    if name.lower() == "index" and found.repeated_share >= RARELY and not _counts_up(typed):
        return None  # A measure, such as a labelling index.
    if column.declared == "number" and kind not in ("index", "identifier"):
        return None
    return found if kind not in ("unit", "place") or _is_no_count(found, typed) else None


def _are_serials(levels: Sequence[str]) -> bool:
    """Whether many values are all UUIDs or hashes, or all one prefix before a number of one length."""
    if len(levels) < MANY:
        return False
    tried = levels[:: len(levels) // MANY]
    forms = {(match[1], len(match[2])) if (match := _SERIAL.fullmatch(level)) else None for level in tried}
    return all(map(_HASH.fullmatch, tried)) or (len(forms) == 1 and None not in forms)


def _is_no_count(found: Identifier, typed: Typed) -> bool:
    """Counts and amounts crowd around a usual value, while codes share the rows about evenly."""
    if not found.is_learnable and found.naming == "place":
        return False
    if typed.type != "number":
        return True
    effective = found.sizes.sum() ** 2 / max(found.sizes @ found.sizes, 1)  # The inverse Simpson index.
    runs = 1 + np.count_nonzero(np.diff(found.codes))
    even = found.is_learnable and effective >= max(MANY, 0.8 * len(found.sizes))
    return bool(even or (effective >= MANY and found.repeated_share > 0.25 and runs <= 2 * len(found.sizes)))


def _counts_up(typed: Typed) -> bool:
    """As the row labels of tables that were stacked, or whose rows were repeated, mostly do."""
    return bool(2 * np.isin(np.diff(typed.values), (0, 1)).sum() > len(typed.values))


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)] or ["no"]


def _has_fractions(typed: Typed) -> bool:
    return typed.type == "number" and bool((typed.values != np.floor(typed.values))[~np.isnan(typed.values)].any())


def _counts_rows(name: str, typed: Typed) -> bool:
    """`price_index` and `paid` are measures unless they count the rows. R calls its row names X on reading them."""
    words, values = name_words(name), typed.values
    if not (words[-1] in _COUNTER_WORDS or words[-1].endswith("id") or name == "X" or naming(name)):
        return False
    if typed.type != "number" or len(values) < 5 or values[0] % 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())
