"""One metric's estimates for all candidates, read from a tally."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics import Metric, Predictions, Scorer
from tenfold.metrics.ranking_metrics import RankMetric
from tenfold.resampling import Bootstrap
from tenfold.studies.assessment.accumulator import Statistic
from tenfold.studies.assessment.bootstrap import estimators
from tenfold.studies.assessment.design import ResamplingDesign
from tenfold.studies.assessment.intervals import Centres, Spread, inflation, interval

UNKNOWN_OVERFIT = 0.5
PICKING_OVERFIT = 0.5
"""A pick that changes from split to split follows its rows, even where each alternative is stable."""
RANK_STEP = 0.5
"""A misjudged row seldom outranks all of the other class, so it moves an area by less than it moves a rate."""
SMALL_SAMPLE_ROWS = 8
"""A test set this small needs its variance doubled, since it has seldom seen the largest errors."""
UNSEEN_ERROR = 0.5
"""Times the tail and the power of a metric: the loss of one more test row, in mean losses."""
SHARE_INFLATION = 1.0
"""The class shares of a training set shift its predictions, which a metric of one class feels and folds hide."""
SHARE_SWING = 0.4
"""A learner without skill predicts the larger class, so on even classes one more row may turn all its predictions."""


def constant_predictions(design: ResamplingDesign) -> Predictions:
    """The mean, or the class shares, for every tested row."""
    data, rows = design.data, design.blocks.tested
    bounds = np.array([0, len(rows)])
    if data.classes is None:
        with np.errstate(all="ignore"):
            return Predictions(rows, bounds, np.full((1, len(rows)), data.y.mean()))
    shares = np.bincount(data.y.astype(np.int64), minlength=len(data.classes)) / len(data)
    scores = np.broadcast_to(shares, (1, len(rows), len(shares))) if design.scores else None
    return Predictions(rows, bounds, np.full((1, len(rows)), shares.argmax()), scores)


@dataclass(frozen=True)
class MetricEstimate:
    """Arrays are by candidate, and NaN where the candidate failed or the metric is undefined."""

    design: ResamplingDesign
    metric: Metric
    figures: Floats
    """By `Figure`."""
    influence: Floats
    constant: Scorer
    """Of `constant_predictions`."""
    picking: Bools
    """Whether the candidate picks among alternatives in every fit."""

    @cached_property
    def tested(self) -> Floats:
        """The metric on the test rows."""
        values = self.figures[Statistic.TEST]
        values = values if self.metric.loss is None else self.constant.from_loss(self.metric, values)
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def training(self) -> Floats:
        return np.asarray(self.figures[Statistic.TRAIN])

    @cached_property
    def bootstrap(self) -> dict[str, Floats]:
        chance, optimism = self.figures[Statistic.NO_INFORMATION], self.figures[Statistic.OPTIMISM]
        return estimators(self.metric, self.training, self.tested, chance, optimism)

    @cached_property
    def values(self) -> Floats:
        resampling = self.design.resampling
        return self.bootstrap[resampling.estimator] if isinstance(resampling, Bootstrap) else self.tested

    @cached_property
    def ranked(self) -> Ints:
        """The candidates that have a value, the best first. A tie goes to the first."""
        order = np.argsort(self.metric.badness(self.values), kind="stable")
        return order[np.isfinite(self.values[order])]

    @cached_property
    def pulls(self) -> Floats:
        """Candidates by blocks: each block's part in the estimate's error."""
        blocks = self.design.blocks
        with np.errstate(all="ignore"):
            pulls = self.influence / blocks.weight
            return np.asarray(pulls - pulls.sum(axis=1, keepdims=True) * blocks.sizes)

    @cached_property
    def spread(self) -> Spread:
        step, df = self._resolution()
        metric, count = self.metric, len(self.tested)
        factor = np.ones(count) if self.design.is_holdout else inflation(metric.task, self._overfit())
        if metric.task == "regression":
            factor += SMALL_SAMPLE_ROWS / self.design.blocks.units
        elif metric.loss is None:
            if metric.needs == "predictions" and not self.design.is_holdout:
                rows = self.design.blocks.class_rows
                # With uneven classes, a metric of all classes is mostly one of the rarest.
                factor += SHARE_INFLATION * (1 if metric.needs_positive else 1 - rows.min() / rows.max())
                if metric.needs_positive and math.isfinite(metric.high):
                    step = np.maximum(step, SHARE_SWING * self._following_shares())
            factor *= 1 + 1 / df  # The influence values of a class are centred on their own mean.
        df = np.minimum(df, self.design.blocks.df)
        return Spread(self.unshrunk(self.pulls), factor, *(np.broadcast_to(each, count) for each in (df, step)))

    @cached_property
    def near_chance(self) -> Floats:
        """1 up to two plain standard errors better than the no-information value, falling to 0 at five."""
        with np.errstate(all="ignore"):
            skill = (self.tested - self.figures[Statistic.CHANCE]) * (1 if self.metric.higher_is_better else -1)
            errors = np.where(skill < 1e-12, 0, skill / np.linalg.norm(self.pulls, axis=1))
        return np.asarray(np.nan_to_num(np.clip((5 - errors) / 3, 0, 1)))

    def unshrunk(self, pulls: Floats) -> Floats:
        """A block draws the estimate towards itself, which makes its pull look smaller than it is."""
        return np.divide(pulls, np.sqrt(np.maximum(1 - self.design.blocks.sizes, 1e-12)))

    @property
    def span(self) -> tuple[float, float]:
        """The range of the metric on this data."""
        return self.metric.limits(len(self.design.data.classes or ()))

    def bounds(self, reach: float = math.nan) -> tuple[Floats, Floats, str]:
        """The interval of each candidate, stretched so that it also holds for an estimate of `reach`."""
        centres = self._centres()
        centres = replace(centres, least=np.fmin(centres.least, reach), greatest=np.fmax(centres.greatest, reach))
        lower, upper, method = interval(centres, self.spread, *self.span, self.design.confidence)
        if self.design.is_holdout:  # It has no inflation to cover the large errors that a few rows seldom show.
            stretch = self.metric.tail / math.sqrt(self.design.blocks.units)
            if self.metric.higher_is_better:
                lower = np.maximum(lower - stretch * (centres.least - lower), self.span[0])
            else:
                upper = upper + stretch * (upper - centres.greatest)
        return lower, upper, method

    def _centres(self) -> Centres:
        """Where the estimate has a known bias, the interval reaches to a figure that errs the other way."""
        design, metric, others = self.design, self.metric, [self.tested, self.values]
        if design.is_bootstrap:
            others.append(self.bootstrap["e632plus"])
        # Small folds bias every fold-averaged metric but the AUC, and folds of a few groups bias that too.
        if not (isinstance(metric, RankMetric) and metric.delong and design.data.groups is None):
            others.append(self.figures[Statistic.POOLED])
        if (
            metric.monotone and not design.is_holdout
        ):  # Taking rows out shifts the rest away from them, which can look worse than chance.
            chance = self.figures[Statistic.CHANCE]
            others.append(np.where(metric.badness(chance) < metric.badness(self.tested), chance, np.nan))
        if metric.name == "r2":  # The truth's variance is about its own mean, which the predictions did not know.
            others.append(self.tested + (1 - self.tested) * 2 / (design.blocks.units + 1))
        return Centres(self.tested, np.fmin.reduce(others), np.fmax.reduce(others))

    def _following_shares(self) -> Floats:
        """Near 1 for a stable learner without skill, where another sample could have another largest class."""
        rows = np.sort(np.append(self.design.blocks.class_rows, 0))
        lead = (rows[-1] - rows[-2]) / len(self.design.blocks.tested) * math.sqrt(self.design.blocks.units)
        return np.asarray(self.near_chance * (1 - self._overfit()) * np.clip(3 - lead, 0, 1))

    @np.errstate(all="ignore")
    def _overfit(self) -> Floats:
        metric = self.metric
        if not metric.monotone:
            return np.zeros(len(self.tested))
        ideal = metric.ideal
        kept = (self.training - ideal) / (self.tested - ideal)
        overfit = np.where(self.tested == ideal, 0, np.where(np.isnan(kept), UNKNOWN_OVERFIT, 1 - kept))
        return np.clip(overfit, PICKING_OVERFIT * self.picking, 1)

    def _resolution(self) -> tuple[Floats | float, Floats | float]:
        """The step of one more misjudged row, and the degrees of freedom that the rarer classes leave."""
        metric, blocks = self.metric, self.design.blocks
        if metric.task == "regression":
            scale = 1 / blocks.units if not metric.pooled else 0 if metric.power or metric.low == 0 else 1 - self.tested
            if self.design.is_holdout and metric.power:  # One more error from the tail, which its rows may lack.
                scale = UNSEEN_ERROR * metric.tail * metric.power * self.tested
            return scale / blocks.units, math.inf
        if metric.loss is not None:
            if math.isfinite(metric.high):
                return 1 / blocks.units, math.inf
            # With unrelated predictions a known share of the rows is misjudged, which tells what one of them costs.
            misjudged = 1 - np.square(blocks.class_rows / len(blocks.tested)).sum()
            return self.figures[Statistic.CHANCE] / max(misjudged * blocks.units, 1), math.inf
        if np.isfinite(shares := self.figures[Statistic.TRIALS]).any():
            rarest = blocks.class_rows.argmin()
            trials = shares * len(blocks.tested) * blocks.class_units[rarest] / blocks.class_rows[rarest]
            trials = np.clip(trials, 1, blocks.units)
            return 1 / trials, np.maximum(2 * trials, 3)
        inverse = 1 / blocks.class_units
        df = inverse.sum() ** 2 / (inverse**2 / np.maximum(blocks.class_units - 1, 1)).sum()
        step = inverse.max() / len(inverse) * (2 if metric.low == -1 else 1)
        return step * (RANK_STEP if isinstance(metric, RankMetric) else 1), max(df, 2)
