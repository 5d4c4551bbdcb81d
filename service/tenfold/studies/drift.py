"""A target that drifts with a date. Shuffled folds would then fill in gaps where the model is meant to forecast."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from tenfold.arrays import Floats, Ints, generator, midpoints
from tenfold.errors import InputError
from tenfold.learners import Candidate
from tenfold.studies.leaks import used_features
from tenfold.tables.dataset import Dataset

FALSE_ALARMS = 1e-3
"""The chance of refusing a table whose dates are unrelated to its target."""
SMALLEST_SHARE = 0.02
"""Of the target's variance. A drift that explains less passes, however many rows make it certain."""
SAMPLED_ROWS, LONG_PERIODS, MOST_CLASSES = 20_000, 6, 10
_CALENDAR = re.compile(r"year|yr|time|(.*[ _.])?(date|datetime|timestamp)", re.IGNORECASE)
_OF_BIRTH = re.compile(r"birth|born|built|(?<![a-z])dob(?![a-z])", re.IGNORECASE)


def refuse_drift(data: Dataset, candidates: Sequence[Candidate], remedy: str, pointer: str = "/time") -> None:
    """`remedy` says what the study at hand offers, with {name} for the column."""
    dates = [place for place in used_features(data, candidates) if _is_calendar(data, place)]
    for place in dates:
        if drift(data, data.X[:, place], FALSE_ALARMS / len(dates)) >= SMALLEST_SHARE:
            column = data.features[place].name
            name = repr(column[:60])
            raise InputError(
                f"The target drifts with {name}, so a model that is tested on shuffled rows has seen their neighbours "
                f"in time, and looks better than it would on later rows. {remedy.format(name=name)}",
                pointer,
                **({"time": [column], "resampling": []} if pointer == "/time" else {"exclude": [column]}),
            )


def _is_calendar(data: Dataset, place: int) -> bool:
    """A date, or numbers that serve as one: 20240131, seconds since 1970, or the years of a series or a panel."""
    feature, values = data.features[place], data.X[:, place]
    if feature.is_date:
        return not _OF_BIRTH.search(feature.name)  # Such a date stands for an age.
    if feature.levels is not None or not _CALENDAR.fullmatch(feature.name) or _OF_BIRTH.search(feature.name):
        return False
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if feature.name.lower() not in ("year", "yr", "time"):
        return bool(low > 1000)
    if not 1000 < low < high < 2200:
        return bool(low > 1e8)
    return len(np.unique(values)) >= LONG_PERIODS and (_runs_in_order(values) or _is_panel(data, values))


def _runs_in_order(years: Floats) -> bool:
    """In a series, or several that are stacked, the year mostly steps one way. A car's model year goes up and down."""
    steps = np.diff(years)
    fewer, more = sorted((np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))
    return bool(more > 3 * fewer)


def _is_panel(data: Dataset, years: Floats) -> bool:
    """Whether the years of the table, or of each unit in some column, are several and all different."""
    rows = np.flatnonzero(~np.isnan(years))[:SAMPLED_ROWS]
    year = np.unique(years[rows], return_inverse=True)[1]
    for column in (np.zeros(len(data)), *(() if data.groups is None else (data.groups,)), *data.X.T):
        unit = np.unique(column[rows], return_inverse=True)[1]
        if 3 * (unit.max() + 1) <= len(rows) == len(np.unique(unit * len(rows) + year)):
            return True
    return False


def drift(data: Dataset, dates: Floats, level: float) -> float:
    """The largest share of variance that periods explain, among Kruskal-Wallis tests that pass Bonferroni's bound.

    A few long periods show a trend, and many short ones show a target that wanders.
    """
    rows = generator(0, "drift").permutation(np.flatnonzero(~np.isnan(dates)))[:SAMPLED_ROWS]
    if len(rows) < 2 * LONG_PERIODS:
        return 0.0
    dates, tests = dates[rows], []
    for response, scale in _responses(data, rows):
        for times, values, variance in _independent(
            dates, response, None if data.groups is None else data.groups[rows]
        ):
            # The chi-squared approximation needs five rows in each period that differ from the commonest value.
            unusual = len(values) - np.unique(values, return_counts=True)[1].max()
            most = min(len(values) // 10, unusual // 5)
            for periods in {min(LONG_PERIODS, max(most, 2)), max(most, 2)} if unusual >= 5 else ():
                chance, explained = _analysis_of_variance(times, values, periods)
                tests.append((chance, explained / variance / scale))
    return max((share for chance, share in tests if chance * len(tests) < level), default=0.0)


def _responses(data: Dataset, rows: Ints) -> Iterator[tuple[Floats, float]]:
    """The target's ranks, or whether it is each class; and the factor by which a rare class shrinks shares."""
    _, levels, counts = np.unique(data.y[rows], return_inverse=True, return_counts=True)
    if data.classes is None:
        yield midpoints(counts)[levels], 1.0
        return
    for level in np.argsort(-counts)[: 1 if len(counts) == 2 else MOST_CLASSES]:
        share = counts[level] / len(rows)
        yield (levels == level).astype(float), 4 * share * (1 - share)


def _independent(dates: Floats, values: Floats, groups: Ints | None) -> Iterator[tuple[Floats, Floats, float]]:
    """Rows of a group are alike, so take one row of each, and then each row's departure from its group's mean."""
    if groups is None:
        yield dates, values, float(values.var())
        return
    _, first, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    yield dates[first], values[first], float(values.var())
    yield dates, values - (np.bincount(group, values) / sizes)[group], float(values.var())


def _analysis_of_variance(dates: Floats, values: Floats, periods: int) -> tuple[float, float]:
    """The p-value of equal means in periods of about equal size, and the variance between them beyond chance."""
    period = np.unique(np.searchsorted(np.sort(dates), dates) * periods // len(dates), return_inverse=True)[1]
    df, centred = int(period.max()), values - values.mean()
    if not df:
        return 1.0, 0.0
    between, variance = (np.bincount(period, centred) ** 2 / np.bincount(period)).sum(), values.var(ddof=1)
    return float(special.chdtrc(df, between / variance)), float((between - df * variance) / len(values))
