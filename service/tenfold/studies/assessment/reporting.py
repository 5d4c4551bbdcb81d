"""What an answer says of its resampling, and the predictions that it keeps."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tenfold.arrays import Ints
from tenfold.inference.calibration import Calibration
from tenfold.inference.curves import Curves, model_curves
from tenfold.metrics import Predictions, Scorer
from tenfold.metrics.sample import Sample
from tenfold.resampling import Folds, TimeSeries
from tenfold.schemas import Estimate, Label, Notice, Result, finite, omitted
from tenfold.studies.assessment.assessment import Assessment
from tenfold.studies.assessment.bootstrap import BootstrapFigures
from tenfold.studies.assessment.design import ResamplingDesign
from tenfold.studies.setup import Setup
from tenfold.tables import Labels
from tenfold.tables.carried import as_series

DOWNLOAD_CELLS = 1_000_000
"""Further rounds are kept for download while they fit in this many predictions."""
MOST_DETAILED = 10
"""The best this many candidates get a confusion matrix and curves."""
MOST_CELLS = 100_000
"""Fewer do where their matrices would have more cells than this."""
MOST_CLASSES_DRAWN = 20
CURVE_POINTS = 200
MOST_GROUPS_SHOWN = 100


class GroupFigures(Result):
    group: Label
    n: int
    """Its rows that were tested."""
    metrics: dict[str, float | None]


class Assessed(Result):
    """The figures of one learner, or of one way of choosing a learner."""

    metrics: dict[str, Estimate]
    training: dict[str, float | None]
    """Each metric on the rows that one of the models was fitted on: at least 1,000 of them where it has that many."""
    bootstrap: dict[str, BootstrapFigures] | None = omitted()
    confusion_matrix: list[list[int]] | list[list[float]] | None = omitted()
    """Of each row's first out-of-sample prediction; its rows are the truth. Given for the 10 best candidates."""
    curves: Curves | None = omitted()
    """Of the same predictions, pooled. With 3 to 20 classes: calibration of the best candidate's likeliest class."""
    class_curves: list[Curves] | None = omitted()
    """With 3 to 20 classes, the best candidate's curves of each class against the rest."""
    groups: list[GroupFigures] | None = omitted()
    """With up to 100 `groups`, each one's own figures, from the same predictions. Given for the 10 best candidates."""


class Estimand(Result):
    """What the figures estimate."""

    kind: str
    """`conditional`: the error of one fitted model. `expected`: the mean over training sets. `forward`: over time."""
    description: str
    splits: int
    train_rows: int
    """The training size that the figures hold for: the mean over the test rows, where the sizes differ."""
    train_rows_range: tuple[int, int] | None = omitted()
    """The smallest and the largest training set."""
    test_rows: int
    """The rows that were tested at least once."""


def estimand(design: ResamplingDesign, subject: str) -> Estimand:
    """`subject` names what is trained, as in "the learner"."""
    trained, tested = _sizes(design)
    rows, least, most = round(float(np.average(trained, weights=tested))), int(trained.min()), int(trained.max())
    new = "new rows" if design.data.groups is None else "rows of new groups"
    if design.is_holdout:
        kind, text = "conditional", f"the one model that {subject} gave on the {rows:,} training rows, on {new}"
    elif isinstance(design.resampling, TimeSeries):
        rows = round(float(trained.mean()))
        kind, text = "forward", f"{subject} on the period after its training rows, of which it had {rows:,} on average"
    else:
        sizes = f"about {rows:,}" if most - least <= max(1, rows / 20) else f"{least:,} to {most:,}"
        kind, text = "expected", f"{subject} on {new}, averaged over training sets of {sizes} rows"
    return Estimand(
        kind=kind,
        description=f"The performance of {text}.{_units_in_time(design)}",
        splits=len(design.splits),
        train_rows=rows,
        train_rows_range=(least, most),
        test_rows=len(design.blocks.tested),
    )


def _units_in_time(design: ResamplingDesign) -> str:
    """With time order, a sentence on whether the tested units were known, and on any that no split could test."""
    data = design.data
    if data.time is None or (units := data.series if data.groups is None else data.groups) is None:
        return ""
    tested, count = len(np.unique(units[design.blocks.tested])), int(units.max()) + 1
    share = f"All {count:,}" if tested == count else f"{tested:,} of the {count:,}"
    if data.groups is None:
        text = f" {share} series were tested, each on its own future."
    else:
        text = f" {share} groups were tested as unseen ones, new to the model; to forecast known ones, use `series`."
    if tested < count and design.is_holdout:
        return f"{text} One model cannot test the others, as `time_series` does."
    return text if tested == count else f"{text} The others end too early or too soon after they begin."


def _sizes(design: ResamplingDesign) -> tuple[Ints, Ints]:
    """The training and the test rows of each split. The bootstrap's estimators stand for all rows."""
    if design.is_bootstrap:
        return np.array([len(design.data)]), np.array([1])
    if isinstance(design.splits, Folds):
        return len(design.data) - np.diff(design.splits.bounds), np.diff(design.splits.bounds)
    trained, tested = np.array([(len(split.train), len(split.test)) for split in design.splits]).T
    return trained, tested


def keeping_predictions(design: ResamplingDesign, candidates: int, probabilistic: bool) -> ResamplingDesign:
    """The design, keeping as many whole rounds as a download should hold, with probabilities where they come cheap."""
    cells = candidates * len(design.last.test) * design.round_size * len(design.data.classes or [None])
    cheap = probabilistic and candidates <= MOST_DETAILED and cells <= 10 * DOWNLOAD_CELLS
    scores = design.scores or (cheap and design.data.classes is not None)
    if design.is_holdout:  # A total, such as the deviance, is that of the test rows, as it is for sent predictions.
        options = {**design.data.metric_options, "size": design.sampling(design.last.test).total}
        design = replace(design, data=replace(design.data, metric_options=options))
    return replace(design, scores=scores, kept_splits=max(1, DOWNLOAD_CELLS // cells) * design.round_size)


def assessed(assessment: Assessment, detailed: list[int]) -> list[dict[str, Any]]:
    """The fields of `Assessed` for each candidate. The `detailed` ones, best first, get a matrix and curves."""
    design = assessment.design
    columns = zip(assessment.estimates(), assessment.training(), assessment.bootstrap(), strict=True)
    fields: list[dict[str, Any]] = [{"metrics": m, "training": t, "bootstrap": b} for m, t, b in columns]
    if detailed and (groups := design.data.groups) is not None and groups.max() < MOST_GROUPS_SHOWN:
        best = detailed[:MOST_DETAILED]
        for index, own in zip(best, _by_group(design, groups, assessment.collected.predictions(best)), strict=True):
            fields[index]["groups"] = own
    if design.data.classes is None or not detailed:
        return fields
    classes = len(design.data.classes)
    most = min(MOST_DETAILED, max(1, MOST_CELLS // classes**2))
    detailed = detailed[:most]
    predictions = assessment.collected.predictions(detailed)
    scorer = Scorer(design.data, predictions.take(_first_of_each_row(predictions.rows)))
    for place, index in enumerate(detailed):
        fields[index]["confusion_matrix"] = scorer.confusion_matrix(place)
        if len(design.last.test) == 1 or not design.scores or not predictions.gives("scores")[place]:
            continue  # Pooled over folds of one row, the curves of a learner without skill lie below the diagonal.
        if classes == 2 or (place == 0 and classes <= MOST_CLASSES_DRAWN):
            calibration, confidence = (
                _calibration(design, scorer, place),
                design.confidence if design.intervals else None,
            )
            with np.errstate(all="ignore"):
                whole, of_classes = model_curves(scorer.sample(place), CURVE_POINTS, calibration, confidence)
            fields[index] |= {"curves": whole, "class_curves": of_classes or None}
    return fields


def _by_group(design: ResamplingDesign, groups: Ints, predictions: Predictions) -> list[list[GroupFigures]]:
    """For each candidate, from each row's first prediction."""
    first = _first_of_each_row(predictions.rows)
    codes, sizes = np.unique(own := groups[predictions.rows[first]], return_counts=True)
    scorer = Scorer(design.data, predictions.take(first[own.argsort(kind="stable")], np.cumsum([0, *sizes])))
    names, values = [each.name for each in design.metrics], np.stack([*map(scorer.by_split, design.metrics)], axis=-1)
    labels = [design.data.group_names[code] if design.data.group_names else code for code in codes.tolist()]
    return [
        [
            GroupFigures(group=label, n=size, metrics=dict(zip(names, map(finite, figures), strict=True)))
            for label, size, figures in zip(labels, sizes.tolist(), by_group, strict=True)
        ]
        for by_group in values.tolist()
    ]


def calibration_warnings(assessment: Assessment, index: int, name: str = "") -> list[Notice]:
    """For one candidate that has curves.

    Pooled, a learner that predicts its training rows' shares has a negative slope, since each split shifts them away
    from its test rows. So probabilities that never vary within a split are not tested.
    """
    design = assessment.design
    if design.data.classes is None or not design.scores or index in assessment.failures:
        return []
    predictions = assessment.collected.predictions([index])
    assert predictions.scores is not None
    if not np.diff(predictions.scores[0], axis=0)[np.diff(predictions.splits) == 0].any():
        return []
    calibration = _calibration(design, Scorer(design.data, predictions.take(_first_of_each_row(predictions.rows))), 0)
    return calibration.notices(name) if calibration else []


def _calibration(design: ResamplingDesign, scorer: Scorer, candidate: int) -> Calibration | None:
    """The pooled predictions are taken as those of one model. Groups, or stretches of time, are the units."""
    if not scorer.predictions.gives("probabilities")[candidate]:
        return None
    sampling = design.sampling(scorer.predictions.rows)
    return Calibration(Sample(scorer.sample(candidate).rows, sampling.weights), sampling)


def _first_of_each_row(rows: Ints) -> Ints:
    first = np.full(rows.max() + 1, len(rows))
    np.minimum.at(first, rows, np.arange(len(rows)))
    return first[first < len(rows)]


def download(design: ResamplingDesign, setup: Setup, found: Predictions, names: list[str], which: Ints) -> pl.DataFrame:
    """One line for each prediction, candidate after candidate. `which` is each line's place in `names`."""
    data, count = design.data, len(found.values)
    rows, splits = np.tile(found.rows, count), np.tile(found.splits, count)
    truth, values = data.y[rows], found.values.ravel()
    columns: dict[str, Any] = {
        "row": setup.data.source_rows[rows],
        "repeat": splits // design.round_size,
        "split": splits,
        "candidate": pl.Series(names).gather(which),
    }
    if data.groups is not None:
        groups = pl.Series(data.group_names or range(data.groups.max() + 1), strict=False)
        columns["group"] = groups.gather(data.groups[rows])
    if data.time is not None:
        columns["time"] = data.time[rows]
    if data.weights is not None:
        columns["frequency_weight" if data.frequency else "weight"] = data.weights[rows]
    columns |= {name: as_series(cells).gather(columns["row"]) for name, cells in setup.carried.items()}
    if data.classes is None:
        return pl.DataFrame(columns | {"y_true": truth, "y_pred": values})
    labels = pl.Series(data.classes, strict=False)
    columns |= {"y_true": labels.gather(truth), "y_pred": labels.gather(values)}
    if found.scores is not None:
        scores = np.where(found.gives("scores")[:, None, None], found.scores, np.nan).reshape(len(rows), -1)
        if len(data.classes) == 2 and data.positive is not None:
            columns["y_score"] = scores[:, data.positive]
        else:
            columns |= {f"score_{label}": scores[:, place] for place, label in enumerate(data.classes)}
    if data.positive not in (None, Labels(data.classes, []).positive(None)):
        columns["positive"] = labels.gather(np.full(len(rows), data.positive))
    return pl.DataFrame(columns)
