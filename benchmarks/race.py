"""Whether a race picks what the full search picks on real tables, and whether its estimate is honest on pure noise.

    python -m benchmarks.race [TRIALS]

Each trial draws 600 rows, runs the selection study with and without the race, and scores both picks on 5,000 others.
The learners are small, so the race is told to run however quick the study is.
"""

import sys
from typing import Any

import numpy as np

from benchmarks.harness import print_table
from benchmarks.real_samples import REPORT, population
from tenfold.fitting import engine
from tenfold.studies import run_study

ROWS, FRESH = 600, 5000
FOLDS = {"method": "kfold", "k": 5}


def learners(classes: bool) -> list[Any]:
    boosters = [{"max_iter": 15, "max_leaf_nodes": size, "learning_rate": 0.2} for size in (3, 12)]
    return [
        "baseline",
        "logistic" if classes else "ridge",
        *({"type": "knn", "name": f"knn {k}", "params": {"n_neighbors": k, "p": p}} for k, p in ((5, 2), (40, 1))),
        *({"type": "tree", "params": {"min_samples_leaf": size}} for size in (5, 40)),
        *({"type": "hist_gradient_boosting", "params": params} for params in boosters),
    ]


def trial(X: np.ndarray, y: np.ndarray, seed: int) -> tuple[bool, float, float]:
    """Whether the picks agree, the raced pick's excess error on fresh rows, and the share of candidates dropped."""
    rows, classes = np.random.default_rng(seed).permutation(len(y))[: ROWS + FRESH], y.dtype == bool
    common = {"learners": learners(classes), "metrics": ["brier" if classes else "mse"], "seed": seed}
    common |= {"task": "classification" if classes else "regression", "intervals": False}
    sample = common | {"X": X[rows[:ROWS]], "y": y[rows[:ROWS]], "resampling": FOLDS}
    raced, full = (run_study("selection", sample | {"race": race}).result for race in (True, False))
    dropped = float(np.mean([each.raced_out for each in raced.candidates]))
    if raced.chosen.name == full.chosen.name:
        return True, 0.0, dropped
    holdout = {"method": "holdout", "test": np.arange(len(rows)) >= ROWS}
    fresh = run_study("error", common | {"X": X[rows], "y": y[rows], "resampling": holdout}).result
    errors = {each.name: next(iter(each.metrics.values())).value for each in fresh.candidates}
    return False, errors[raced.chosen.name] / errors[full.chosen.name] - 1, dropped


def on_noise(seed: int) -> tuple[float, float]:
    """The honest and the naive error rate of the best of 30 one-feature trees on even classes of noise."""
    rng = np.random.default_rng(seed)
    stumps = {"type": "tree", "params": {"max_depth": 2}, "grid": {"features": [f"x{i}" for i in range(30)]}}
    request = {"X": rng.normal(size=(100, 30)), "y": rng.permutation(100) % 2, "metrics": ["error_rate"], "seed": seed}
    optimism = run_study("selection", request | {"learners": [stumps], "resampling": FOLDS}).result.optimism
    return optimism.honest, optimism.naive


def main() -> None:
    trials, engine._RACED_FROM_SECONDS = int(sys.argv[1]) if sys.argv[1:] else 10, 0
    found = {}
    for name in REPORT:
        X, _, y = population(name)
        found[name] = np.array([trial(X, y, seed) for seed in range(trials)])
    found["All"] = np.vstack(list(found.values()))
    print_table(
        ("Table", "Trials", "Same pick", "Within 1%", "Candidates dropped"),
        (
            (name, len(each), *(f"{share.mean():.0%}" for share in (each[:, 0], each[:, 1] <= 0.01, each[:, 2])))
            for name, each in found.items()
        ),
    )
    noise = np.array([on_noise(seed) for seed in range(10 * trials)])
    means, errors = noise.mean(axis=0), noise.std(axis=0, ddof=1) / np.sqrt(len(noise))
    print(f"On noise: honest {means[0]:.3f} ± {errors[0]:.3f}, naive {means[1]:.3f} ± {errors[1]:.3f}")


if __name__ == "__main__":
    main()
