"""What a reviewer would raise about a study's data before any fit. Each check takes time linear in the rows."""

from collections.abc import Sequence

import numpy as np

from tenfold.arrays import Floats, Ints, generator
from tenfold.errors import listing
from tenfold.learners import Candidate
from tenfold.resampling import Split
from tenfold.schemas import Notice
from tenfold.studies.duplicates import duplicate_rows
from tenfold.studies.leaks import leaking_features
from tenfold.studies.setup import Setup
from tenfold.tables.dataset import Dataset

SAMPLED_ROWS = 500
SCALE_RATIO = 10


def data_warnings(setup: Setup) -> list[Notice]:
    """The warnings from reading the data, then those on leaks, duplicates and scales. A problem's data has none."""
    if setup.problems:
        return list(setup.warnings)
    data, candidates = setup.data, setup.candidates
    rows = _sampled_rows(data)
    columns = np.ascontiguousarray(data.X[rows].T)
    found = (
        leaking_features(data, columns, data.y[rows], candidates),
        duplicate_rows(data, columns),
        _unscaled_features(data, columns, candidates),
    )
    return [*setup.warnings, *filter(None, found)]


def rare_classes(data: Dataset, split: Split) -> list[Notice]:
    """Classes with too few rows or groups for every split like this one to both train and test on them."""
    if data.classes is None:
        return []
    classes, count = data.y.astype(np.int64), len(data.classes)
    units, tested = len(data), len(split.test)
    if data.groups is not None:
        classes = np.unique(data.groups * count + classes) % count
        units, tested = int(data.groups.max()) + 1, len(np.unique(data.groups[split.test]))
    folds = 0 if tested == 1 else round(units / tested)
    sizes = np.bincount(classes, minlength=count)
    rare = np.flatnonzero(sizes < min(max(folds, 3), units))
    if not len(rare):
        return []
    noun = "rows" if data.groups is None else "groups"
    names, least, most = listing(data.classes[place] for place in rare), sizes[rare].min(), sizes[rare].max()
    subject = f"Class {names} occurs" if len(rare) == 1 else f"Each of the classes {names} occurs"
    message = (
        f"{subject} in only {least if least == most else f'{least} to {most}'} {noun}, so some splits lack it. "
        "Metrics such as roc_auc rest on the folds that hold it. "
        "Use fewer folds, merge rare classes, or get more of their rows."
    )
    return [Notice(code="rare_class", message=message)]


def _sampled_rows(data: Dataset) -> Ints:
    """Random rows in random order, with as many of each class as it has to give."""
    rng = generator(0, "checks")
    if data.classes is None or len(data) <= SAMPLED_ROWS:
        return rng.choice(len(data), min(len(data), SAMPLED_ROWS), replace=False)
    classes = data.y.astype(np.int64)
    chances = max(SAMPLED_ROWS / len(data.classes), 5) / np.bincount(classes)[classes]
    return rng.permutation(np.flatnonzero(rng.random(len(data)) < chances))


@np.errstate(all="ignore")
def _unscaled_features(data: Dataset, columns: Floats, candidates: Sequence[Candidate]) -> Notice | None:
    exposed = {each.inputs: each for each in candidates if each.distance_based and not each.scaled}
    if not exposed:
        return None
    spreads = np.ma.masked_invalid(columns).std(axis=1).filled(0)
    spreads[[feature.levels is not None for feature in data.features]] = 0.5  # That of an even one-hot column.
    for inputs, candidate in exposed.items():
        places = np.arange(len(spreads))[inputs.index]
        places = places[spreads[places] > 0]
        if len(places) and spreads[places].max() > SCALE_RATIO * spreads[places].min():
            wide, narrow = places[spreads[places].argmax()], places[spreads[places].argmin()]
            message = (
                f"{candidate.name!r} measures distances, and {data.features[wide].name!r} varies "
                f"{spreads[wide] / spreads[narrow]:,.0f} times as much as {data.features[narrow].name!r}, so it "
                'decides them. Add "preprocess": [{"type": "standardize"}] to the learner.'
            )
            return Notice(code="unscaled_features", message=message)
    return None
