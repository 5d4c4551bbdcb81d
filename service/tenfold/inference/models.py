"""Several models' predictions of the same rows, to estimates, paired differences and a verdict on the baseline."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import listing
from tenfold.inference.distributions import holm
from tenfold.inference.estimates import Inference
from tenfold.metrics import METRICS
from tenfold.metrics.label_metrics import cost_matrix
from tenfold.metrics.metric import Metric
from tenfold.metrics.ranking_metrics import class_weights
from tenfold.metrics.sample import Sample, once
from tenfold.schemas import Difference, Estimate, Notice, finite

EVERY_PAIR_UP_TO = 10


class Models(ABC):
    """Models are named by their positions. `OneSplit` and `Resampled` are the two kinds."""

    inference: Inference
    metrics: Sequence[Metric]

    @abstractmethod
    def values(self, metric: Metric) -> Floats:
        """Each model's value; NaN where it has none."""

    @abstractmethod
    def estimates(self, metric: Metric) -> list[Estimate]:
        """Each model's value with its interval."""

    @abstractmethod
    def gaps(self, metric: Metric, a: Ints, b: Ints) -> list[Estimate]:
        """Models `a` less models `b`, pair by pair, with an interval and a p-value. All of them have a value."""

    @abstractmethod
    def tested_rows(self) -> Sample:
        """Each tested row once, with its truth and its weight."""

    @abstractmethod
    def baseline_gaps(self, metric: Metric, which: Ints, constant: Sample) -> list[Estimate]:
        """These models less the `constant_model`, with an interval even where the request asks for none."""

    def differences(
        self, metric: Metric, names: Sequence[str], why_undefined: Callable[[int], str] | None = None
    ) -> list[Difference]:
        """Every pair, or each of many against the best, with Holm's adjustment.

        The best was picked by looking at every pair, so every pair counts in the adjustment.
        """
        values, count = self.values(metric), len(names)
        defined, best = np.isfinite(values), int(metric.badness(values).argmin())
        a, b = np.triu_indices(count, 1) if count <= EVERY_PAIR_UP_TO else (np.delete(range(count), best), [best])
        a, b = np.broadcast_arrays(a, b)
        tested = defined[a] & defined[b]
        gaps = self.gaps(metric, a[tested], b[tested]) if tested.any() else []
        adjusted = holm([gap.p_value for gap in gaps], int(defined.sum() * (defined.sum() - 1) // 2))
        answers, found = zip(gaps, adjusted, strict=True), []
        for first, second, known in zip(a.tolist(), b.tolist(), tested.tolist(), strict=True):
            lacking = second if defined[first] else first
            cause = "" if known else why_undefined(lacking) if why_undefined else metric.undefined
            gap, p = next(answers) if known else (Estimate.undefined(f"{names[lacking]!r} has no value. {cause}"), None)
            found.append(Difference(**dict(gap), a=names[first], b=names[second], metric=metric.name, p_adjusted=p))
        return found

    @np.errstate(all="ignore")
    def baseline_warnings(
        self, metric: Metric, names: Mapping[int, str], estimates: Mapping[int, Estimate], cause: str = ""
    ) -> list[Notice]:
        """Names the models that neither their own intervals nor a paired one show to beat a constant prediction.

        `estimates` may have been corrected for a pick, which then moves the paired interval too. `cause` is
        said in place of the usual guess where no model beats it.
        """
        tested = self.tested_rows()
        baseline = finite(constant_value(tested, metric))
        if baseline is None and metric.low == -1:  # A constant has no correlation, and no skill is one of 0.
            baseline = 0.0
        if baseline is None or not metric.monotone or baseline == metric.ideal:
            return []
        unit = float(np.float64(self.inference.unit) ** metric.power)
        sign = 1 if metric.higher_is_better else -1

        def lead(estimate: Estimate, over: float) -> float:
            worst = estimate.lower if metric.higher_is_better else estimate.upper
            return np.nan if worst is None else sign * (worst - over)

        shown = {index: value for index in names if (value := estimates[index].value) is not None}
        doubtful = [index for index in shown if not lead(estimates[index], baseline * unit) > 0]
        gaps = self.baseline_gaps(metric, np.array(doubtful), constant_model(tested, metric)) if doubtful else []
        luck = self.values(metric) * unit if doubtful else np.empty(0)
        weak = [
            index for index, gap in zip(doubtful, gaps, strict=True) if not lead(gap, luck[index] - shown[index]) > 0
        ]
        if weak and metric.name in ("mse", "rmse"):
            # Extreme rows enlarge the errors of a model and of the mean alike, so their ratio can be sure alone.
            left = self._most_unexplained()
            weak = [index for index in weak if not left[index] ** (metric.power / 2) * shown[index] < luck[index]]
        if not weak:
            return []
        models = [names[index] for index in weak if names[index]] or None
        verdict = f"Not clearly better than that: {listing(models)}." if models else "The model is not clearly better."
        of_classes = "commonest class" if metric.needs == "predictions" else "class shares"
        usual = of_classes if tested.rows.classes else "mean of the tested rows"
        guess = {"pinball": "quantile", "expected_cost": "cheapest class"}.get(metric.name, usual)
        level = baseline * unit if metric.power else round(baseline, 12) + 0
        message = f"Always predicting the {guess} gives {metric.name} {level:.4g}. {verdict}"
        if len(weak) == len(shown) and (cause or metric.name != "expected_cost"):  # A poor threshold can be the cause.
            message += f" {cause or 'There may be little to predict, or too few rows to show it.'}"
        return [Notice(code="no_better_than_baseline", message=message, models=models, metric=metric.name)]

    def _most_unexplained(self) -> Floats:
        """Each model's upper bound of 1 − R², where R² is among the metrics."""
        if (r2 := METRICS["r2"]) not in self.metrics:
            return np.full(len(self.values(self.metrics[0])), np.nan)
        return 1 - np.array([each.lower for each in self.estimates(r2)], dtype=float)


def constant_model(sample: Sample, metric: Metric) -> Sample:
    """These rows, predicted by the mean or quantile, or by the commonest or cheapest class with the classes' shares."""
    rows = sample.rows
    if metric.name == "pinball":
        return _always(
            sample, np.quantile(rows.truth, rows.options.quantile, method="inverted_cdf", weights=sample.weights)
        )
    if metric.name == "expected_cost":
        return _always(sample, (class_weights(sample) @ cost_matrix(rows)).argmin())
    return _usual_guess(sample)


def constant_value(sample: Sample, metric: Metric) -> float:
    return float(metric.value(constant_model(_one_row_a_class(sample) if sample.rows.classes else sample, metric)))


@once
def _one_row_a_class(sample: Sample) -> Sample:
    truth = np.arange(sample.rows.classes)
    return Sample(replace(sample.rows, truth=truth, predicted=truth, scores=None), class_weights(sample))


@once
def _usual_guess(sample: Sample) -> Sample:
    return _always(sample, class_weights(sample).argmax() if sample.rows.classes else sample.mean(sample.rows.truth))


def _always(sample: Sample, guess: np.number) -> Sample:
    rows, scores = sample.rows, None
    if rows.classes:
        sizes = class_weights(sample)
        scores = np.broadcast_to(sizes / sizes.sum(), (len(rows), rows.classes))
    return Sample(replace(rows, predicted=np.full(len(rows), guess), scores=scores), sample.weights)
