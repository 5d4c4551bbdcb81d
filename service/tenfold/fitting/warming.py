"""Paying for imports and compiled kernels before the first job does."""

import numpy as np

from tenfold.fitting.engine import Engine
from tenfold.learners import LEARNERS, STEPS, expand, load
from tenfold.learners.spec import parse_learner
from tenfold.learners.threads import openmp_runtimes
from tenfold.limits import Limits
from tenfold.resampling import Split
from tenfold.tables.dataset import Dataset, Feature


def warm() -> None:
    """Import scikit-learn's estimators and load the kernels. It starts no thread pool, so a fork may follow."""
    paths = [path for learner in LEARNERS.values() for path in learner.estimators.values()]
    for path in [*paths, *(step.transformer for step in STEPS.values())]:
        if path.startswith(("sklearn", "tenfold")):
            load(path)
    openmp_runtimes()
    rows = np.arange(8)
    data = Dataset(np.sin(np.outer(rows, [1.0, 2.0, 3.0])), np.cos(rows), tuple(Feature(name) for name in "abc"))
    specs = [parse_learner("tree"), parse_learner({"type": "best_subset", "params": {"k": 2}})]
    Engine(data, expand(specs, data, Limits())).predict([Split(rows, rows)])
