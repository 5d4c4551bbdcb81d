"""Intervals for metrics of a confusion matrix, from its cells.

Under groups or sampling weights the matrix is first shrunk to the independent rows that it is worth for the metric.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.scales import Bounds, modified_wilson, moved, wilson
from tenfold.inference.sampling import SamplingDesign, bessel
from tenfold.metrics.counts import Counts, cell_of_row, counts, slopes, wrong
from tenfold.metrics.label_metrics import CountMetric, Formula
from tenfold.metrics.sample import Rows, Sample, bincount, dot

Squares = Callable[[Floats], Any]
"""Given a value for each cell: the sum over units of the square of each unit's weighted total of those values."""

_PSEUDO = 1 / 8
"""Times z²: the rows added to each cell of a two-class matrix, about a half at 95%."""


class Matrices:
    """Confusion matrices, along any leading axes."""

    def __init__(self, cells: Floats, positive: int | None, beta: float) -> None:
        self.cells, self.counts = cells, Counts.of(cells, positive, beta)
        self._nudged: Counts | None = None

    def like(self, cells: Floats) -> "Matrices":
        return Matrices(cells, self.counts.positive, self.counts.beta)

    def slopes(self, formula: Formula) -> Floats:
        """The derivative by each cell."""
        self._nudged = self._nudged or self.counts.nudged()
        table = slopes(formula(self._nudged))
        errors = table[..., 1, :, None] + table[..., 2, None, :]
        return np.where(np.eye(table.shape[-1], dtype=bool), table[..., 0, :, None], errors)

    def pseudo_rows(self, z: float) -> Floats:
        """About half a row for each cell of two classes. More classes get less each, so that the total pull holds."""
        classes = self.cells.shape[-1]
        present = (self.counts.actual > 0) | (classes == 2)
        known = present | (self.counts.predicted > 0)
        others = known[..., None, :] * (1 - np.eye(classes))
        others = others / np.maximum(others.sum(axis=-1, keepdims=True), 1)
        each = _PSEUDO * z * z * np.sqrt(2 / np.maximum(present.sum(axis=-1), 2))
        return np.where(present[..., None], np.eye(classes) + others, 0) * np.asarray(each)[..., None, None]


def _over_cells(values: Floats) -> Any:
    return values.sum(axis=(-2, -1))


class CellIntervals:
    def __init__(
        self,
        matrices: Matrices,
        design: SamplingDesign,
        confidence: float,
        squares: Squares | None = None,
        classes: int = 2,
    ) -> None:
        """`classes` counts those of the model, of which the matrices may set one against the rest."""
        self.classes = classes
        self.matrices, self.design, self.confidence, self.squares = matrices, design, confidence, squares
        self.z = critical(confidence)
        self.pseudo = matrices.pseudo_rows(self.z)
        self.smoothed = matrices.like(matrices.cells + self.pseudo)

    def bounds(self, metric: CountMetric) -> Bounds:
        effect = 1.0 if self.squares is None else self._design_effect(metric, self.squares)
        suffix = "" if self.squares is None else "_effective"
        value = metric.formula(self.matrices.counts)
        if metric.trials is not None:
            lower, upper, method = self._wilson(value, metric.trials(self.matrices.counts) / effect)
            return Bounds(lower, upper, method + suffix)
        smoothed = self.smoothed
        if self.squares is not None:
            smoothed = self.matrices.like(self.matrices.cells / np.asarray(effect)[..., None, None] + self.pseudo)
        centre = metric.formula(smoothed.counts)
        sizes = smoothed.counts.actual[..., None]
        unbiased = 1.0 if sizes.shape[-2] == 2 else bessel(sizes)
        variance = _over_cells(unbiased * smoothed.cells * smoothed.slopes(metric.formula) ** 2)
        low, high = metric.low, metric.high
        if self.classes > 2 and math.isfinite(high):
            # The pseudo-rows of many classes would outweigh an accurate model's errors. So they only set the effective
            # number of trials, and the interval is Wilson's about the value itself.
            trials = (centre - low) * (high - centre) / variance
            *ends, method = self._wilson(np.clip((value - low) / (high - low), 0, 1), trials)
            (lower, upper), method = (low + (high - low) * end for end in ends), method + "_effective"
            if metric.shortfall is not None and sizes.shape[-2] > 2:
                upper = min(high, upper + metric.shortfall(self.matrices.counts))
        else:
            lower, upper = (moved(centre, side * self.z * np.sqrt(variance), low, high) for side in (-1, 1))
            method = "smoothed_delta" + suffix
        return Bounds(np.minimum(lower, value), np.maximum(upper, value), method)

    def _wilson(self, rate: Any, trials: Any) -> tuple[Any, Any, str]:
        """One class of many often has an error or two, where Wilson's interval needs its modification."""
        if self.classes > self.matrices.cells.shape[-1]:
            return *modified_wilson(rate, trials, self.confidence), "modified_wilson"
        return *wilson(rate, trials, self.z), "wilson"

    def _design_effect(self, metric: CountMetric, squares: Squares) -> Any:
        """How many rows are worth one independent row (Korn and Graubard).

        Few errors say little about how errors cluster, so the pseudo-rows count as if whole units erred together.
        """
        counted = self.matrices.slopes(metric.trials or (lambda c: c.total))
        rows = _over_cells(counted * self.matrices.cells)
        unit_size = squares(counted) / rows
        units = np.maximum(rows / unit_size, 1.5)
        slopes = self.matrices.slopes(metric.formula)
        unseen = self.pseudo * self.smoothed.slopes(metric.formula) ** 2 / 2
        independent = self.matrices.cells * slopes**2 + unseen
        seen = squares(slopes) * units / (units - 1)
        clustered = seen + _over_cells(unseen) * unit_size
        if metric.trials is None and independent.shape[-1] == 2:
            # At worst a unit's rows of a class all err together, and even a large unit has few of a rare class.
            worst = (independent.sum(axis=-1) * self._class_sizes(squares)).sum(axis=-1)
            clustered = np.fmin(clustered, np.maximum(worst, seen))
        effect = clustered / _over_cells(independent)
        floor = np.minimum(self.design.unequal_weights, unit_size)
        if self.design.groups is None:
            return np.maximum(effect, floor)
        df = np.maximum(units - 1, 1)
        return np.maximum(effect * (critical(self.confidence, df) / self.z) ** 2, floor)

    def _class_sizes(self, squares: Squares) -> Any:
        """For each of two true classes, its rows in the unit of a typical one of them."""
        sums = [squares(np.broadcast_to(own[:, None], self.matrices.cells.shape)) for own in np.eye(2)]
        return np.stack(sums, axis=-1) / self.matrices.counts.actual


def matrix_squares(rows: Rows, design: SamplingDesign) -> Squares:
    return lambda values: np.square(design.by_unit(values[rows.truth, rows.predicted])).sum()


def class_products(rows: Rows, design: SamplingDesign) -> Floats:
    """For each class against the rest: sums over units of products of their four cells (tn, fp, fn, tp)."""
    if design.groups is None:
        squares = counts(Sample(rows, design.sizes**2)).against_the_rest()
        return squares.reshape(-1, 4, 1) * np.eye(4)
    if rows.classes == 2:
        cells = bincount(cell_of_row(rows) * len(design.sizes) + design.groups, design.weights, 4 * len(design.sizes))
        second = dot(cells.reshape(4, 1, -1), cells.reshape(1, 4, -1))
        return np.stack([second[::-1, ::-1], second])
    errors = np.flatnonzero(wrong(rows))
    labels = np.concatenate([rows.truth, rows.predicted[errors]])
    kinds = np.concatenate([2 - wrong(rows), np.zeros(len(errors), dtype=np.int64)])
    weights = None if design.weights is None else np.concatenate([design.weights, design.weights[errors]])
    products = np.zeros((rows.classes, 4, 4))
    entries, groups, labels = design.entries(
        np.concatenate([design.groups, design.groups[errors]]), labels, rows.classes
    )
    cells = bincount(kinds * len(labels) + entries, weights, 3 * len(labels)).reshape(3, -1)
    sizes = design.sizes[groups]
    cells = np.vstack([sizes - cells.sum(axis=0), cells])
    for left, right in zip(*np.triu_indices(4), strict=True):
        products[:, left, right] = products[:, right, left] = bincount(labels, cells[left] * cells[right], rows.classes)
    # Groups that never meet a class are all true negatives for it.
    products[:, 0, 0] += np.maximum(np.square(design.sizes).sum() - bincount(labels, sizes**2, rows.classes), 0)
    return products


def class_squares(products: Floats) -> Squares:
    def squares(values: Floats) -> Any:
        flat = values.reshape(*values.shape[:-2], 4)
        return np.maximum(np.einsum("...i,...ij,...j->...", flat, products, flat), 0)

    return squares
