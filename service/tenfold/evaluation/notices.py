"""What a reviewer would point out about a classifier's figures."""

from collections.abc import Iterator, Mapping

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import listing
from tenfold.evaluation.classes import ClassInput
from tenfold.metrics.sample import Rows
from tenfold.metrics.score_metrics import EPSILON, true_scores
from tenfold.schemas import Estimate, Notice

_FEW = 10


def about_classes(data: ClassInput, sizes: Floats) -> Iterator[Notice]:
    """`sizes` counts the rows of each class."""
    sizes = sizes.tolist()
    if len(sizes) - data.off_list == 2 and data.positive is None:
        message = (
            f"Set `positive` to one of {listing(data.classes[:2])} to get sensitivity, precision, F1 and the like."
        )
        yield Notice(code="positive_unknown", message=message)
    if sum(size > 0 for size in sizes) == 1:
        yield Notice(code="one_class", message="The truth holds only one class, so many figures are undefined.")
        return
    if data.positive is not None and sizes[data.positive] < _FEW:
        message = f"Only {sizes[data.positive]:.0f} rows are positive, so figures that depend on them are uncertain."
        yield Notice(code="few_positives", message=message)
    rare = [data.classes[label] for label, size in enumerate(sizes) if 0 < size < _FEW and label != data.positive]
    if rare:
        message = f"These classes have fewer than {_FEW} rows, so their figures are uncertain: {listing(rare)}."
        yield Notice(code="rare_class", message=message)


def about_model(rows: Rows, estimates: Mapping[str, Estimate], name: str = "") -> Iterator[Notice]:
    prefix = f"{name[:60]}: " if name else ""
    auc = estimates.get("roc_auc")
    if auc and auc.value is not None and auc.value < 0.5:
        message = f"The AUC is {auc.value:.3g}, below chance. Check that higher scores mean the positive class."
        yield Notice(code="auc_below_half", message=prefix + message)
    if auc and auc.value == 1:
        message = "The scores separate the classes perfectly. Check for a leak; the AUC's interval rests on a model."
        yield Notice(code="perfect_separation", message=prefix + message)
    if rows.scores is not None and estimates.keys() & {"log_loss", "deviance", "calibration_slope"}:
        near_certain = rows.scores.min() < EPSILON or rows.scores.max() > 1 - EPSILON
        slope = " The calibration slope leaves those rows out." * ("calibration_slope" in estimates)
        yield from about_clipping(true_scores(rows), prefix, slope) if near_certain else ()


def about_clipping(true_probabilities: Floats, prefix: str = "", suffix: str = "") -> Iterator[Notice]:
    if clipped := np.count_nonzero(true_probabilities < EPSILON):
        message = (
            f"The true class has a probability below {EPSILON:.3g} in {clipped:,} of the predictions. It was clipped "
            "there, so the log loss reflects that bound and may really be infinite."
        )
        yield Notice(code="log_loss_clipped", message=prefix + message + suffix)
