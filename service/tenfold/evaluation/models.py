"""The rows of a request's models to the inference that their design calls for."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from tenfold.evaluation.rows import Kept
from tenfold.inference.accumulator import Accumulator
from tenfold.inference.blocks import Blocks
from tenfold.inference.estimates import Evaluation, Inference
from tenfold.inference.models import Models
from tenfold.inference.one_split import OneSplit
from tenfold.inference.resampled import Resampled
from tenfold.inference.runs import SeveralRuns, has_runs
from tenfold.metrics import METRICS, Metric, Predictions, Scorer
from tenfold.metrics.sample import Rows, Sample
from tenfold.schemas import Estimate, Notice
from tenfold.tables.dataset import Dataset

_AGAINST_BASELINE = ("expected_cost", "accuracy", "r2")


def about_baseline(
    models: Models, metrics: Sequence[Metric], names: Sequence[str], estimates: Sequence[Mapping[str, Estimate]]
) -> list[Notice]:
    """By cost where it is measured. Otherwise by accuracy or R², and by the metric that ranks several models."""
    shared = {metric.name: metric for metric in metrics if all(metric.name in own for own in estimates)}
    ranking = [name for name in list(shared)[:1] if len(names) > 1 and not (name == "mse" and "r2" in shared)]
    judges = ["expected_cost"] if "expected_cost" in shared else dict.fromkeys([*ranking, *_AGAINST_BASELINE])
    warnings, classes = [], models.tested_rows().rows.classes
    for name in filter(shared.__contains__, judges):
        own = {index: each[name] for index, each in enumerate(estimates)}
        cause = _cause(shared[name], estimates, classes)
        warnings += models.baseline_warnings(shared[name], dict(enumerate(names)), own, cause)
    return warnings


def _cause(metric: Metric, estimates: Sequence[Mapping[str, Estimate]], classes: int) -> str:
    """Why no model beats a constant, where their other figures show that it is not for want of signal."""
    if metric.needs == "predictions" and any(ranks_rows(own) for own in estimates):
        other = ", or choose another threshold" if classes == 2 else ""
        return f"Yet the scores rank the rows better than chance, so judge them by roc_auc{other}."
    if all((auc := own.get("roc_auc")) and auc.upper is not None and auc.upper < 0.5 for own in estimates):
        return "The scores rank the rows the wrong way round. Check which class is `positive`."
    if all((r2 := own.get("r2")) and (r2.upper or 0) < -1 for own in estimates):
        return "The errors are far larger than the truth's spread. Check that both have the same scale and row order."
    return ""


def ranks_rows(estimates: Mapping[str, Estimate]) -> bool:
    """Whether the AUC is clearly above chance."""
    return "roc_auc" in estimates and (estimates["roc_auc"].lower or 0) > 0.5


def about_own_baseline(evaluation: Evaluation, estimates: Mapping[str, Estimate], confidence: float) -> list[Notice]:
    """For one model on one split. Its own interval nearly always settles the matter, for less than a paired one."""
    metrics = [METRICS[name] for name in _AGAINST_BASELINE if name in estimates]
    if not evaluation.confidence:
        estimates = evaluation.with_intervals(confidence).estimates(metrics)
    alone = OneSplit([evaluation.sample.rows], evaluation.design, metrics, evaluation.inference, confidence)
    return about_baseline(alone, metrics, [""], [estimates])


def by_model(models: Models, metrics: Sequence[Metric]) -> list[dict[str, Estimate]]:
    columns = [models.estimates(metric) for metric in metrics]
    return [dict(zip((metric.name for metric in metrics), own, strict=True)) for own in zip(*columns, strict=True)]


def over_splits(
    rows: Rows, kept: Kept, metrics: Sequence[Metric], inference: Inference, confidence: float
) -> tuple[dict[str, Estimate], list[Notice]]:
    """One model's estimates from several splits, and any warning that it is no better than the baseline."""
    models = sent_models([rows], kept, metrics, inference, confidence)
    estimates = by_model(models, metrics)
    return estimates[0], about_baseline(models, metrics, [""], estimates)


def sent_models(
    models: Sequence[Rows],
    kept: Kept,
    metrics: Sequence[Metric],
    inference: Inference,
    confidence: float,
    usable: Mapping[Metric, Sequence[bool]] | None = None,
) -> Models:
    """`usable` marks the models that each metric applies to, where that is not all of them."""
    if kept.splits is None:
        shared = [metric for metric in metrics if usable is None or all(usable[metric])]
        kind = SeveralRuns if any(has_runs(Sample(rows)) for rows in models) else OneSplit
        return kind(models, kept.design, shared, inference, confidence, usable)
    splits, truth = kept.splits, kept.once(models[0])
    classes = tuple(range(truth.classes)) or None
    data = Dataset(
        np.empty((len(truth), 0)),
        truth.truth,
        (),
        classes,
        truth.positive,
        kept.groups,
        kept.time,
        metric_options=vars(truth.options),
    )
    spans, count = list(pairwise(splits.rounds.tolist())), len(splits.bounds) - 1
    blocks = Blocks.of(
        data,
        (splits.rows[splits.bounds[start] : splits.bounds[stop]] for start, stop in spans),
        len(spans),
        splits.trained * (len(data) * count / len(splits.rows) - 1),
        weights=kept.design.weights,
        frequency=kept.design.frequency,
    )
    if splits.trained and len(splits.rows) == len(data) * len(spans) and np.diff(splits.bounds).all():
        blocks = blocks.tested_in(count // len(spans))
    accumulator = Accumulator.blank(len(metrics), len(models), len(blocks))
    for index, rows in enumerate(models):
        places = [place for place, metric in enumerate(metrics) if usable is None or usable[metric][index]]
        scores = None if rows.scores is None else rows.scores[None]
        predictions = Predictions(splits.rows, splits.bounds, rows.predicted[None], scores)
        for repeat, span in enumerate(spans):
            scorer = Scorer(data, predictions.of_splits(*span))
            own = Accumulator.of_round(scorer, [metrics[place] for place in places], blocks, repeat)
            accumulator.merge(own, np.array([index]), places)
    return Resampled(truth, blocks, metrics, accumulator, inference, confidence)
