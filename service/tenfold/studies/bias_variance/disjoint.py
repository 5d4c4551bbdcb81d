"""The disjoint samples of a dataset, and the terms that one round of their models gives."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.inference.decomposition import Loss, RowTerms, Sums, Truth
from tenfold.resampling import Units
from tenfold.resampling.disjoint import DisjointSamples
from tenfold.studies.sizes import TrainSize, in_rows

FOLDS = 10
LOG_SAMPLES = 8
"""Pairs give no unbiased terms for log loss. A jackknife over this many samples leaves little bias."""


def round_terms(loss: Loss, predicted: NDArray[Any], y: NDArray[Any], classes: int) -> RowTerms:
    """The terms at each tested row from one round's models, given as models by candidates by rows."""
    truth, sums = loss.observed(y, classes), loss.sums(predicted, classes)
    if sums.count == 1:
        return {"error": loss.terms(sums + sums, truth)["error"]}
    terms = loss.terms(sums, truth)
    if loss.name != "log":
        return {"error": terms["error"], "variance": terms["variance"]}
    singles = [loss.sums(model[None], classes) for model in predicted]
    variance, half = _jackknifed(loss, singles, truth), len(singles) // 2
    of_halves = (_jackknifed(loss, singles[:half], truth) + _jackknifed(loss, singles[half:], truth)) / 2
    return {"error": terms["error"], "variance": variance, "remaining": variance - of_halves}


def _jackknifed(loss: Loss, singles: list[Sums], truth: Truth) -> Floats:
    """The variance term without its bias of order 1/R."""
    total, count = sum(singles[1:], singles[0]), len(singles)
    fewer = np.mean([loss.terms(total - single, truth)["variance"] for single in singles], axis=0)
    variance: Floats = (count - 1) * loss.terms(total, truth)["variance"] - (count - 2) * fewer
    return variance


def designs_for(units: Units, sizes: TrainSize | None, loss: Loss, seed: int) -> list[DisjointSamples]:
    """One design for each training size, all on the same folds."""
    samples, rows = LOG_SAMPLES if loss.name == "log" else 2, len(units.of_row)
    least = 1 if units.count < rows else 2
    sets = f"{samples} disjoint training sets" + (", which log loss needs," if loss.name == "log" else "")
    usual, most = (units.count - math.ceil(units.count / FOLDS)) // samples, (units.count - 1) // samples
    if usual < least:
        raise InputError(
            f"{sets} and a test set cannot be cut from {units.count} {units.noun}. Send more {units.noun}.",
            "/groups" if least == 1 else "/dataset",
        )
    counts = [usual] if sizes is None else [round(size * units.count / rows) for size in in_rows(sizes, rows)]
    for count in counts:
        if not least <= count <= most:
            raise InputError(
                f"A train_size of {round(count * rows / units.count):,} cannot work: {sets} and a test set must come "
                f"from {units.count:,} {units.noun}. Use {math.ceil(least * rows / units.count):,} to "
                f"{most * rows // units.count:,} rows; `projected` gives the terms at full size.",
                "/train_size",
            )
    folds = max(min(FOLDS, units.count), math.ceil(units.count / (units.count - samples * max(counts))))
    return [DisjointSamples(units, count, samples, folds, seed) for count in counts]
