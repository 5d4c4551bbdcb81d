"""A column of whole numbers that names units, known by its layout and the target where its name says nothing."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from tenfold.arrays import Floats, Ints, midpoints
from tenfold.schemas import Notice
from tenfold.tables.features import Typed
from tenfold.tables.identifiers import MANY, Identifier, name_words, naming
from tenfold.tables.target import Target

FEWEST_UNITS = 2 * MANY
FALSE_ALARMS = 1e-3
SMALLEST_SHARE = 0.02
"""Of the target's variance. Smaller effects of units cannot flatter an error by more than that."""
_TIMES = frozenset(
    {"age", "date", "day", "doy", "hour", "hr", "minute", "month", "period", "quarter", "time", "week", "year", "yr"}
)
"""Paydays and holidays make a target jump between neighbouring times too."""


def unnamed_groups(columns: Mapping[str, Typed], target: Target) -> tuple[Identifier | None, list[Notice]]:
    """Of the columns that are laid out as units, the one whose numbers act most as names, if any does.

    It may yet be a measure that each unit has one value of, such as a district's income, so it stays a feature.
    """
    laid_out = {
        name: typed.values
        for name, typed in columns.items()
        if typed.type == "number" and _is_laid_out(typed.values) and not _has_telling_name(name)
    }
    if not laid_out:
        return None, []
    rows, response = _response(target)
    shares = {name: unit_share(values[rows], response) for name, values in laid_out.items()}
    if shares[name := max(shares, key=shares.__getitem__)] < SMALLEST_SHARE:
        return None, []
    values, codes = np.unique(laid_out[name], return_inverse=True)
    message = (
        f"{name[:60]!r} seems to number {len(values):,} units whose rows are alike, so the rows of each were kept "
        "together, and the figures hold for new ones. It is still a feature: if it only names them, give it as "
        "`groups`. To test on known ones, name it in `features`."
    )
    units = Identifier(name, "unit", codes, list(map(int, values)))
    return units, [Notice(code="grouped_by_identifier", message=message)]


def _has_telling_name(name: str) -> bool:
    return naming(name) is not None or any(word.removesuffix("s") in _TIMES for word in name_words(name))


def _is_laid_out(values: Floats) -> bool:
    """Many whole numbers with a few rows each, which stand together or are more even than chance would leave them."""
    if (values[:FEWEST_UNITS] % 1).any() or not np.ptp(values) >= FEWEST_UNITS - 1:
        return False
    numbers, sizes = np.unique(values, return_counts=True)
    if len(sizes) < FEWEST_UNITS or not 2 <= sizes.mean() < len(sizes) or (numbers % 1).any():
        return False
    return bool(np.count_nonzero(np.diff(values)) < len(sizes) or sizes.var() < (sizes.mean() - 1) / 4)


def _response(target: Target) -> tuple[Ints, Floats]:
    """The rows that have a target, and its ranks there, or whether it is the commonest class."""
    rows = np.flatnonzero(~target.missing)
    _, levels, counts = np.unique(target.values[rows], return_inverse=True, return_counts=True)
    if target.labels is None or not len(rows):
        return rows, midpoints(counts)[levels]
    return rows, (levels == counts.argmax()).astype(float)


def unit_share(numbers: Floats, response: Floats) -> float:
    """The share of variance that belongs to single numbers and not to their order, or 0 unless an F test shows it.

    The mean response changes little between neighbouring values of a measure. Between names it changes as much as
    between any two, so von Neumann's ratio of successive differences to the variance is near 2 and not near 0.
    """
    _, units, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_UNITS or (df := len(units) - len(sizes) - sizes.max() + 1) < MANY:
        return 0.0
    # Growth from each unit's first row to its last would hide the differences between units.
    waves = np.empty_like(units)
    waves[np.argsort(units, kind="stable")] = np.arange(len(units)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    within_units = response - (np.bincount(units, response) / sizes)[units]
    response = response - response.mean() - (np.bincount(waves, within_units) / np.bincount(waves))[waves]
    means = np.bincount(units, response) / sizes
    within = np.square(response - means[units]).sum() / df
    between = sizes @ means**2 / (len(sizes) - 1)
    successive = np.mean(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
    if successive <= max(between / 2, within):
        return 0.0
    # Successive differences overlap, which leaves them two thirds of their degrees of freedom.
    chance = special.fdtr(df, 2 * (len(sizes) - 1) / 3, within / successive)
    return float((successive - within) / sizes.mean() / response.var()) if chance < FALSE_ALARMS else 0.0
