"""Candidates against one another and against the baseline, on the same splits."""

import numpy as np

from tenfold.arrays import Bools, Floats, Ints, generator
from tenfold.inference.distributions import holm
from tenfold.metrics.sample import bincount
from tenfold.schemas import Difference, Estimate, finite
from tenfold.studies.assessment.assessment import ONE_BLOCK, Assessment
from tenfold.studies.assessment.estimate import MetricEstimate
from tenfold.studies.assessment.intervals import STABLE_INFLATION, Spread, paired

MOST_CANDIDATES_PAIRED = 10
CORRECTION_ROUNDS = 200
CLEARLY_BETTER = 0.7
"""The level of the margin by which a candidate must beat the baseline: about one standard error."""
PAIRED_INFLATION = 1.8
"""What separates two equally good learners is mostly what each makes of its training rows, however stable both are."""
AIMLESS_INFLATION = 2.0
"""Near chance, the training rows decide even which way a model ranks."""


def differences(assessment: Assessment, names: list[str], best: int | None) -> list[Difference]:
    """Every pair of candidates, or each of many against the best."""
    count = len(names)
    if count <= MOST_CANDIDATES_PAIRED:
        a, b = np.triu_indices(count, 1)
    elif best is None:
        return []
    else:
        a, b = np.delete(np.arange(count), best), np.full(count - 1, best)
    if not len(a):
        return []
    return [each for reading in assessment.readings.values() for each in _differences(assessment, reading, names, a, b)]


def _differences(
    assessment: Assessment, reading: MetricEstimate, names: list[str], a: Ints, b: Ints
) -> list[Difference]:
    with np.errstate(all="ignore"):
        values, tested = reading.values[a] - reading.values[b], reading.tested[a] - reading.tested[b]
        spread = _paired_spread(reading, reading.spread.pulls[a] - reading.spread.pulls[b], a, b)
        # The bootstrap's estimators flatter some learners more than others, so the out-of-bag rows must agree.
        least, greatest = np.minimum(values, tested), np.maximum(values, tested)
        margins, p_values = paired(np.clip(0, least, greatest), spread, reading.design.confidence)
        width = reading.span[1] - reading.span[0]
        bounds = np.clip([least - margins, greatest + margins], -width, width).T.tolist()
    testable = len(reading.design.blocks) > 1
    ps = [finite(p) if testable else None for p in p_values.tolist()]
    pairs = len(names) * (len(names) - 1) // 2
    # The best was chosen from the same rows, so the comparisons with it stand for all pairs.
    adjusted = holm(ps) if len(ps) == pairs else [p and min(p * pairs, 1.0) for p in ps]
    found = []
    for first, second, value, (lower, upper), p, p_adjusted in zip(
        a.tolist(), b.tolist(), values.tolist(), bounds, ps, adjusted, strict=True
    ):
        pair = {"a": names[first], "b": names[second], "metric": reading.metric.name}
        tests = {"p_value": p, "p_adjusted": p_adjusted}
        if finite(value) is None:
            lacking = second if finite(reading.values[first]) is not None else first
            reason = f"{names[lacking]!r} has no value. {assessment.why_undefined(reading, lacking)}"
            found.append(Difference.of(None, reason=reason, **pair))
        elif not testable:
            found.append(Difference.model_validate({"value": value, "reason": ONE_BLOCK} | pair))
        elif reading.design.intervals:
            found.append(Difference.of(value, lower, upper, "influence_t", **pair, **tests))
        else:
            found.append(Difference.of(value, **pair, **tests))
    return found


def _paired_spread(reading: MetricEstimate, pulls: Floats, a: Ints, b: Ints) -> Spread:
    spread, metric = reading.spread, reading.metric
    factor = np.maximum(spread.inflation[a], spread.inflation[b])
    # Only a count moves in steps. The losses of probabilities and numbers may differ by any small amount.
    counted = metric.task == "classification" and metric.needs != "probabilities"
    if not reading.design.is_holdout:
        aimless = np.minimum(reading.near_chance[a], reading.near_chance[b]) * (metric.needs != "probabilities")
        factor = np.maximum(factor, PAIRED_INFLATION + AIMLESS_INFLATION * aimless)
    return Spread(
        pulls,
        factor,
        np.minimum(spread.df[a], spread.df[b]),
        np.maximum(spread.step[a], spread.step[b]) * counted,
    )


@np.errstate(all="ignore")
def corrected_best(assessment: Assessment, reading: MetricEstimate) -> Estimate:
    """The best candidate's score less the luck of being picked: Tsamardinos' bootstrap, over the blocks.

    Each round picks on a sample of the blocks and scores the pick on the others.
    """
    ranked, sizes = reading.ranked, reading.design.blocks.sizes
    rng = generator(reading.design.seed, "best")
    copies = bincount(rng.integers(len(sizes), size=(CORRECTION_ROUNDS, len(sizes))), None, len(sizes))
    copies = copies[(copies == 0).any(axis=1)]
    if not len(copies):
        return Estimate.undefined("The correction needs two or more independent test rows, groups or times.")
    pulls, values = reading.pulls[ranked], reading.values[ranked]
    # Luck in the training rows counts too, as in the interval, but it cannot exceed the spread that the scores show.
    shown = values.var() / pulls.var(axis=0).sum()
    luck = np.fmin(reading.spread.inflation[ranked] / STABLE_INFLATION, shown)
    pulls = pulls * np.sqrt(np.maximum(luck, 1))[:, None]
    picks = reading.metric.badness(values + copies @ pulls.T / (copies @ sizes)[:, None]).argmin(axis=1)
    omitted = copies == 0
    # Measured from the best one's own figure on the omitted blocks, which averages to its score, for less noise.
    scored = values[picks] + (omitted * (pulls[picks] - pulls[0])).sum(axis=1) / (omitted @ sizes)
    either = np.array([np.clip(scored.mean(), *reading.span), values[0]])
    return assessment.of_candidate(reading, int(ranked[0]), either[reading.metric.badness(either).argmax()])


@np.errstate(all="ignore")
def beats_baseline(reading: MetricEstimate, which: Ints, values: Floats) -> tuple[float, Bools]:
    """The score of predicting a constant, and whether these candidates, at these values, are clearly better."""
    metric, blocks = reading.metric, reading.design.blocks
    baseline = float(reading.constant.pooled(metric)[0])
    if not metric.monotone or (np.isnan(baseline) and metric.low != -1) or len(blocks) < 2:
        return baseline, np.ones(len(which), dtype=bool)
    baseline = float(np.nan_to_num(baseline))  # A constant has no correlation, and no skill is a correlation of 0.
    influence = reading.constant.influence(metric, pooled=True) * blocks.shares[blocks.tested]
    pulls = reading.spread.pulls[which] - reading.unshrunk(np.nan_to_num(blocks.sums(blocks.tested, influence)))
    margins, _ = paired(values - baseline, _paired_spread(reading, pulls, which, which), CLEARLY_BETTER)
    return baseline, metric.badness(values) + margins < metric.badness(np.array([baseline]))
