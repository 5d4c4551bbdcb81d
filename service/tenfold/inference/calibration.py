"""A smooth calibration curve, the error that it shows, and a test that the probabilities are right."""

import math
from bisect import bisect

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tenfold.arrays import Floats, Ints, midpoints
from tenfold.inference.distributions import critical
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.calibration_metrics import OBSERVED_EXPECTED, SLOPE, two_class_sample
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.logistic import fit_logistic
from tenfold.metrics.risk_bins import BINS, risk_bins, row_weights
from tenfold.metrics.sample import Sample, dot, kept
from tenfold.metrics.score_metrics import EPSILON, likeliest
from tenfold.schemas import Estimate, Notice, Result, finite, omitted

WARNING_LEVEL = 0.01
"""Stricter than the usual 5%, because the test runs unasked on every model."""

_NEAR_IDEAL = 0.1
"""A warning quotes no slope or ratio this near 1, since that would not show the reader what is wrong."""
_POINTS = np.linspace(0.005, 0.995, 50)
_EVENTS_FOR_MORE_KNOTS = (30, 100, 1_000)
_KNOTS: tuple[list[float], ...] = ([], [0.1, 0.5, 0.9], [0.05, 0.35, 0.65, 0.95], [0.05, 0.275, 0.5, 0.725, 0.95])
"""Harrell's quantiles. With under 30 rows of the rarer class the curve is a straight line in the log odds."""
_GROUPS_A_KNOT = 10


class SmoothCalibration(Result):
    """Logistic regression of the truth on a restricted cubic spline in the predicted log odds."""

    predicted: list[float]
    observed: list[float]
    lower: list[float] | None = omitted()
    """With `upper`, a pointwise confidence band."""
    upper: list[float] | None = omitted()
    error: Estimate
    """The integrated calibration index: the mean gap, over the rows, between this curve and the diagonal."""
    error_if_calibrated: float
    """The gap that sampling noise alone would show on average."""
    p_value: float | None
    """Of the score test that the true curve is the diagonal."""


class Calibration:
    """Of the positive class's probabilities; with many classes, of those of each row's likeliest class.

    It works on the cells of `RiskBins`. Both cells of a bin take the bin's mean probability.
    """

    @np.errstate(all="ignore")
    def __init__(self, sample: Sample, design: SamplingDesign) -> None:
        self.two_classes = sample.rows.classes == 2
        self.sample, self.design = sample if self.two_classes else _likeliest_class(sample), design
        bins = self._bins = risk_bins(self.sample)
        place = self._bin_of_cell = np.cumsum(np.diff(bins.cells >> 1, prepend=-1) > 0) - 1
        self.weights, self.truth = bins.weights, bins.cells & 1
        sums = np.bincount(place, self.weights * bins.probabilities.sum(axis=1) / 2)
        self.predicted = np.clip(sums / np.bincount(place, self.weights), EPSILON, 1 - EPSILON)[place]
        self._shares = self.weights / design.total
        variances = self.weights * self.predicted * (1 - self.predicted)
        # Half by rows and half by information, so that knots and points reach the few rows where events happen.
        self._reached = np.cumsum(self._shares + variances / variances.sum()) / 2
        self._logits = _with_finite_ends(special.logit(self.predicted), bins.cells >> 1)
        self._basis = self._spline()

    @kept
    def _squared_weights(self) -> Floats:
        """For each cell. A frequency weight stands for that many rows of weight 1."""
        if self.design.weights is None or self.design.frequency:
            return self.weights
        return risk_bins(Sample(self.sample.rows, self.design.weights**2)).weights

    @kept
    def _row_sizes(self) -> Floats:
        """For each class, the weight that one of its effective rows carries (Kish). Sampling may favour a class."""
        squares, weights = (np.bincount(self.truth, each, 2) for each in (self._squared_weights, self.weights))
        return np.where(weights > 0, squares / weights, squares.sum() / weights.sum())

    def _implied_meat(self, probabilities: Floats, weights: Floats) -> Floats:
        """What `_meat` would be on average if these were the true probabilities, and rows independent."""
        sizes = probabilities * self._row_sizes[0] + (1 - probabilities) * self._row_sizes[1]
        return self._products(weights * probabilities * (1 - probabilities) * sizes)

    def _at(self, shares: Floats | list[float]) -> Ints:
        """The cells at these quantiles, one for each probability."""
        cells = self._reached.searchsorted(shares)
        return cells[np.diff(self._logits[cells], prepend=-np.inf) > 0]

    def _spline(self) -> Floats:
        """Cells by columns. The curve is straight beyond its outer knots."""
        logits = self._logits
        if logits[0] == logits[-1]:
            return np.ones((len(logits), 1))
        events = np.min(np.bincount(self.truth, self.weights, 2) / self._row_sizes)
        more = bisect(_EVENTS_FOR_MORE_KNOTS, float(events))
        more = min(more, max(0, int(self.design.effective / _GROUPS_A_KNOT) - 2))
        centred = logits - dot(self._shares, logits)
        scaled = centred / np.sqrt(dot(self._shares, centred**2))
        columns = [np.ones(len(logits)), scaled]
        if len(knots := scaled[self._at(_KNOTS[more])]) > 2:
            cubes = np.maximum(scaled - knots[:, None], 0) ** 3
            bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
            columns.extend(bends[:-1] - bends[-1])
        return np.array(columns).T

    def quantile_bins(self, count: int) -> Floats:
        """For about equal shares of the rows, ties together: their weight, positives and summed probability."""
        sizes = np.bincount(self._bin_of_cell, self._shares)
        places = (midpoints(sizes) * count).astype(np.int64)[self._bin_of_cell]
        return np.column_stack([np.bincount(places, self.weights * each) for each in (1, self.truth, self.predicted)])

    def _products(self, weights: Floats) -> Floats:
        return np.einsum("ci,cj->ij", self._basis * weights[:, None], self._basis)

    def _meat(self, residuals: Floats) -> Floats:
        """The middle of the sandwich estimator: the sum over independent units of their scores' outer products."""
        design = self.design
        if design.groups is None:
            return self._products(residuals**2 * self._squared_weights)
        scores, sums = np.zeros((2 * BINS, self._basis.shape[1])), np.zeros((int(design.units), self._basis.shape[1]))
        scores[self._bins.cells] = self._basis * residuals[:, None]
        _sum_by_group(self._bins.cell_of_row, design.groups, row_weights(self.sample), scores, sums)
        columns = np.ascontiguousarray(sums.T)
        return dot(columns[:, None], columns)

    @kept
    @np.errstate(all="ignore")
    def p_value(self) -> float | None:
        """The larger from two score tests on the spline's columns.

        The variance that the probabilities imply misleads with groups, and when one very unlikely event happens. The
        sandwich variance, read as Hotelling's T², misleads when the few expected events do not.
        """
        residuals, count, units = self.truth - self.predicted, self._basis.shape[1], self.design.units
        if units <= count:
            return None
        score = dot(self._basis.T, self.weights * residuals)
        expected = self._implied_meat(self.predicted, self.weights)
        explained = min(score @ _inverse(self._meat(residuals)) @ score / units, 1.0)
        if self.design.groups is not None:  # A sample that missed the few groups rich in events also varies too little.
            shortfall = max(1.0, expected[0, 0] / dot(residuals**2, self._squared_weights))
            explained /= explained + (1 - explained) * shortfall
        implied = special.chdtrc(count, score @ _inverse(expected) @ score)
        return finite(max(implied, special.betaincc(count / 2, (units - count) / 2, explained)))

    @np.errstate(all="ignore")
    def notices(self, name: str = "") -> list[Notice]:
        if self.p_value is None or self.p_value >= WARNING_LEVEL:
            return []
        slope, ratio = (finite(float(metric.value(self.sample))) for metric in (SLOPE, OBSERVED_EXPECTED))
        named = {"The calibration slope": slope, "Observed over expected": ratio}
        if self.sample.rows.positive is None:
            del named["Observed over expected"]
        figures = "".join(
            f" {figure} is {value:.2f}, where 1 is ideal."
            for figure, value in named.items()
            if value is not None and abs(value - 1) > _NEAR_IDEAL
        )
        whose = "" if self.two_classes else " of the likeliest class"
        message = (
            f"The probabilities{whose} are off by more than chance explains.{self._clearest_gap()}{figures} "
            "Recalibrate them before reading them as risks, unless the gap is too small to matter."
        )
        return [Notice(code="miscalibrated", message=f"{name[:60]}: {message}" if name else message)]

    def _clearest_gap(self) -> str:
        """A sentence on the point where the diagonal lies furthest outside the curve's band."""
        if (curve := self.smooth(0.95)) is None:
            return ""
        said = np.array(curve.predicted)
        place = np.maximum(said - (curve.upper or curve.observed), (curve.lower or curve.observed) - said).argmax()
        predicted, observed = curve.predicted[place], curve.observed[place]
        digits = max(2, -math.floor(math.log10(max(abs(observed - predicted), 1e-6))))
        return f" Where they say {predicted:.{digits}f}, the observed share is about {observed:.{digits}f}."

    @np.errstate(all="ignore")
    def smooth(self, confidence: float | None) -> SmoothCalibration | None:
        """Half a row of each class is spread over the cells, which keeps the fit finite where the classes part."""
        prior = self._shares * self._row_sizes.min()
        totals = self.weights + prior
        coefficients = fit_logistic(self._basis, self._logits, self.weights * self.truth + prior / 2, totals)
        if np.isnan(coefficients).any():
            return None
        logits, shown = self._logits + dot(self._basis, coefficients), self._at(_POINTS)
        fitted = special.expit(logits)
        slopes, gaps = fitted * (1 - fitted), fitted - self.predicted
        # The last of these gradients is that of the mean gap.
        gradients = np.vstack([self._basis, dot(self._basis.T, self._shares * slopes * np.sign(gaps))])
        errors = self._standard_errors(gradients, fitted, totals)
        error, noise = dot(self._shares, np.abs(gaps)), errors[:-1] * slopes
        curve = SmoothCalibration(
            predicted=self.predicted[shown].tolist(),
            observed=fitted[shown].tolist(),
            error=Estimate.of(error),
            error_if_calibrated=dot(self._shares, _excess(0 * gaps, noise)),
            p_value=self.p_value,
        )
        if confidence and self.design.units >= 2:
            reach = errors * critical(confidence, math.inf if self.design.plain else max(self.design.effective - 1, 1))
            curve.lower, curve.upper = (special.expit(logits[shown] + side * reach[shown]).tolist() for side in (-1, 1))
            shown_off = self.p_value is not None and self.p_value < 1 - confidence
            least = max(error - dot(self._shares, _excess(gaps, noise)) - reach[-1], 0.0) * shown_off
            curve.error = Estimate.of(error, least, min(error + reach[-1], 1.0), "spline_delta")
        return curve

    def _standard_errors(self, gradients: Floats, fitted: Floats, totals: Floats) -> Floats:
        """From the variance that the fit implies, or with groups or sampling weights the sandwich if larger."""
        moved = np.einsum("gi,ij->gj", gradients, _inverse(self._products(totals * fitted * (1 - fitted))))
        meats = [self._implied_meat(fitted, totals)]
        if not self.design.plain:
            units = self.design.effective
            meats.append(self._meat(self.truth - fitted) * units / max(units - self._basis.shape[1], 1))
        squares = np.max([dot(np.einsum("gi,ij->gj", moved, meat), moved) for meat in meats], axis=0)
        return np.sqrt(np.maximum(squares, 0))


def _likeliest_class(sample: Sample) -> Sample:
    assert sample.rows.scores is not None
    classes = likeliest(sample.rows.scores)
    scores = sample.rows.scores[np.arange(len(classes)), classes]
    return two_class_sample(classes == sample.rows.truth, scores, sample.weights)


def _with_finite_ends(logits: Floats, bins: Ints) -> Floats:
    """Probabilities of 0 and 1, as trees give, are put at half and twice the nearest other odds."""
    inner = logits[(bins > 0) & (bins < BINS - 2)]
    low, high = (inner[0], inner[-1]) if len(inner) else (0.0, 0.0)
    return np.clip(logits, low - math.log(2), high + math.log(2))


def _inverse(matrix: Floats) -> Floats:
    """A slight ridge lets through a matrix that too few distinct rows have left singular."""
    return np.linalg.inv(matrix + np.diag(1e-12 * matrix.diagonal() + 1e-100))  # type: ignore[return-value]


def _excess(gaps: Floats, noise: Floats) -> Floats:
    """What normal noise adds to the size of each gap on average: the mean of a folded normal, less the gap."""
    sizes = np.abs(gaps)
    ratios = sizes / np.maximum(noise, 1e-150)
    return noise * math.sqrt(2 / math.pi) * np.exp(-(ratios**2) / 2) - 2 * sizes * special.ndtr(-ratios)


@kernel(
    reads(np.uint16),
    reads(np.int64, 1, "A"),
    reads(np.float64, 1, "A"),
    reads(np.float64, 2),
    writes(np.float64, 2),
    passes=2,
)
def _sum_by_group(cells: NDArray[np.uint16], groups: Ints, weights: Floats, scores: Floats, sums: Floats) -> None:
    for row in range(len(cells)):
        group, cell, weight = np.uint64(groups[row]), cells[row], weights[row]
        for column in range(scores.shape[1]):
            sums[group, column] += weight * scores[cell, column]
