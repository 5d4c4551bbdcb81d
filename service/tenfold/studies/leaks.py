"""Features that give the target away, alone or a few together. All of it runs on a sample of the rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tenfold.arrays import Bools, Floats, Ints, midpoints
from tenfold.errors import listing
from tenfold.learners import Candidate
from tenfold.schemas import Notice
from tenfold.tables.dataset import Dataset

LEAK_RATIO = {"classification": 0.02, "regression": 0.06}
"""How much of the target's usual change may be left between rows that are neighbours in a feature."""
FEWEST_CHANGES = 9
"""With fewer changes expected between neighbours than this, one of many features may show none by chance."""
GLANCE = 62
"""This many rows clear nearly every feature."""
UNEXPLAINED = 1e-4
"""The share of the target's variance that a formula may leave, as rounding does."""
FALSE_ALARMS = 1e-3
"""A bound on the chance that unrelated columns fit as well as a formula that is named."""
MOST_TERMS, MOST_STEPS, MOST_PAIRED = 5, 20, 20
FEWEST_OF_A_CLASS = 25


def used_features(data: Dataset, candidates: Sequence[Candidate]) -> Ints:
    """The places of the features that some candidate is given."""
    used = np.zeros(len(data.features), dtype=bool)
    options = (option for each in candidates if each.type != "baseline" for option in each.alternatives or (each,))
    for inputs in {option.inputs for option in options}:
        used[inputs.index] = True
    return np.flatnonzero(used)


def leaking_features(data: Dataset, columns: Floats, y: NDArray[Any], candidates: Sequence[Candidate]) -> Notice | None:
    """`columns` is features by sampled rows, and `y` is those rows' target."""
    used = used_features(data, candidates)
    alone = used[_give_away(data, columns[used], y)]
    rest = np.setdiff1d(used, alone)
    numbers = rest[np.array([data.features[place].levels is None for place in rest], dtype=bool)]
    together = numbers[_formula(data, columns[numbers], y)]
    if not len(together):
        together = rest[_lookup_pair(data, columns[rest], y)]
    findings = [
        text.format(listing(data.features[place].name for place in places))
        for places, text in (
            (alone, "The feature {} predicts the target almost perfectly by itself."),
            (together, "The features {} together give the target almost exactly."),
        )
        if len(places)
    ]
    advice = "If a feature is derived from the target, is part of it or is known only afterwards, name it in `exclude`."
    return Notice(code="leaking_feature", message=" ".join([*findings, advice])) if findings else None


def _give_away(data: Dataset, columns: Floats, y: NDArray[Any]) -> Ints:
    suspects = np.arange(len(columns))
    if len(y) > GLANCE:
        suspects = suspects[_steady(data, columns[:, :GLANCE], y[:GLANCE], 0.5, 0)]
    if not len(suspects):
        return suspects
    return suspects[_steady(data, columns[suspects], y, LEAK_RATIO[data.task], FEWEST_CHANGES)]


def _steady(data: Dataset, columns: Floats, y: NDArray[Any], ratio: float, fewest: int) -> Bools:
    """Whether the target hardly changes between rows that are neighbours in a feature, or equal in it."""
    _, levels, counts = np.unique(y, return_inverse=True, return_counts=True)
    order = np.argsort(columns, axis=1, kind="stable")
    ordered = np.take_along_axis(columns, order, axis=1)
    equal = (ordered[:, 1:] == ordered[:, :-1]) | np.isnan(ordered[:, :-1])
    mostly_equal = 2 * equal.sum(axis=1) > len(y)
    judged = equal | ~mostly_equal[:, None]
    unlike = 1 - counts @ counts / len(y) ** 2
    if data.classes is None:
        ranks = midpoints(counts)[levels]
        changes, usual, unavoidable = np.abs(np.diff(ranks[order])), unlike * len(y) / 3, float(np.ptp(ranks))
    else:
        changes, usual, unavoidable = np.diff(levels[order]) != 0, unlike, len(counts) - 1
    pairs = judged.sum(axis=1)
    excess = (changes * judged).sum(axis=1) - unavoidable * ~mostly_equal
    return np.asarray((excess <= ratio * usual * pairs) & (unlike * pairs >= fewest))


def _lookup_pair(data: Dataset, columns: Floats, y: NDArray[Any]) -> list[int]:
    """Two columns of few values whose every combination has one target, as with a price list or an exclusive or."""
    filled = np.nan_to_num(columns, nan=np.inf)
    ordered = np.sort(filled, axis=1)
    levels = 1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    few = np.flatnonzero((levels > 1) & (levels <= len(y) / 8))[:MOST_PAIRED]
    if len(few) < 2:
        return []
    codes = np.array([np.searchsorted(ordered[place], filled[place]) for place in few])
    first, second = np.triu_indices(len(few), 1)
    small = levels[few[first]] * levels[few[second]] <= len(y) / 4
    first, second = first[small], second[small]
    cells = codes[first] * len(y) + codes[second]
    found = np.flatnonzero(_steady(data, cells.astype(float), y, 0, 4 * FEWEST_CHANGES))
    return [few[first[found[0]]], few[second[found[0]]]] if len(found) else []


@np.errstate(all="ignore")
def _formula(data: Dataset, columns: Floats, y: NDArray[Any]) -> list[int]:
    """A few columns whose weighted sum is the target or decides its two classes. In logarithms, their product."""
    if len(columns) < 2 or len(data.classes or ()) > 2:
        return []
    holds = _fits_exactly if data.classes is None else _separates
    forms = [(columns, y.astype(float))]
    if data.classes is not None:
        forms.append((np.log(columns), y.astype(float)))
    elif (positive := y > 0).mean() > 0.5:
        forms.append((np.log(columns[:, positive]), np.log(y[positive])))
    for terms, target in forms:
        chosen = _stepwise(terms, target)
        if len(chosen) < 2 or not holds(terms[chosen], target, len(columns)):
            continue
        for place in list(chosen):
            others = [other for other in chosen if other != place]
            chosen = others if others and holds(terms[others], target, len(columns)) else chosen
        if len(chosen) > 1:
            return sorted(chosen)
    return []


def _stepwise(columns: Floats, y: Floats) -> list[int]:
    """Forward selection, then backward elimination, which keeps two like columns whose difference is the target."""
    known = np.isfinite(columns)
    filled = np.where(known, columns, 0)
    X = np.where(known, filled - filled.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True), 0)
    X = np.nan_to_num(X / np.linalg.norm(X, axis=1, keepdims=True), posinf=0, neginf=0)
    y = np.nan_to_num((y - y.mean()) / np.linalg.norm(y - y.mean()), posinf=0, neginf=0)
    covariances, spare = X @ y, (X * X).sum(axis=1)
    factors, chosen = np.zeros((MOST_STEPS, len(X))), []
    for step in range(min(MOST_STEPS, len(X), len(y) // 3)):  # A Cholesky factorisation that pivots on the gain.
        gains = np.where(spare > 1e-10, covariances**2 / spare, 0)
        if gains[best := int(gains.argmax())] < 1e-12:
            break
        factors[step] = (X @ X[best] - factors[:, best] @ factors) / math.sqrt(spare[best])
        covariances = covariances - factors[step] * covariances[best] / math.sqrt(spare[best])
        spare = spare - factors[step] ** 2
        chosen.append(best)
    gram, products, kept = X[chosen] @ X[chosen].T, X[chosen] @ y, list(range(len(chosen)))
    while len(kept) > MOST_TERMS:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        kept.pop(int(np.argmin((inverse @ products[kept]) ** 2 / np.diag(inverse))))
    return [chosen[place] for place in kept]


def _complete(columns: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A standardised design matrix with an intercept, and the target, on the rows that miss nothing."""
    rows = np.isfinite(columns).all(axis=0)
    X = columns[:, rows].T
    X = X - X.sum(axis=0) / len(X)
    scaled = np.nan_to_num(X / np.sqrt((X * X).sum(axis=0) / len(X)), posinf=0, neginf=0)
    return np.column_stack([np.ones(len(X)), scaled]), y[rows]


def _fits_exactly(columns: Floats, y: Floats, offered: int) -> bool:
    """Least squares leaves next to nothing, and the F test agrees after Bonferroni's correction for the search."""
    X, y = _complete(columns, y)
    if (df := len(y) - X.shape[1]) < 3 or not 0 < (variance := y.var()) < math.inf:
        return False
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    if (left := (residuals**2).mean() / variance) > UNEXPLAINED:
        return False
    chance = special.betainc(df / 2, len(columns) / 2, left) * math.comb(offered, len(columns))
    # One huge row can be all of the variance, so the typical row must fit too.
    typical = np.median(np.abs(y - np.median(y))) + 1e-6 * math.sqrt(variance)
    return bool(chance < FALSE_ALARMS and np.median(np.abs(residuals)) <= 3 * math.sqrt(UNEXPLAINED) * typical)


def _separates(columns: Floats, y: Floats, offered: int) -> bool:
    """Whether a plane parts the classes, by Newton steps of logistic regression. Cover's theorem gives the chance."""
    X, y = _complete(columns, y)
    rarer = int(min(y.sum(), len(y) - y.sum()))
    planes = 2 * sum(math.comb(max(len(y) - 1, 0), terms) for terms in range(X.shape[1]))
    if rarer < FEWEST_OF_A_CLASS or planes * math.comb(offered, len(columns)) / math.comb(len(y), rarer) > FALSE_ALARMS:
        return False
    margins = np.zeros(len(y))
    for _ in range(25):
        p = special.expit(margins)
        step = X @ np.linalg.solve((X.T * (p * (1 - p))) @ X + 1e-9 * np.eye(X.shape[1]), X.T @ (y - p))
        margins += step
        if (separated := bool(((margins > 0) == (y > 0)).all())) or np.abs(step).max() < 0.1:
            break
    return separated
