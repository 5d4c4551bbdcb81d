"""The Python interface and the command line, beside scikit-learn in the same process."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn import metrics as sk
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_validate

from benchmarks.harness import Timing, compare, duration, print_table, print_timings
from tenfold import Tenfold
from tests.servers import ROOT, TENFOLD, environment, serve

SCRIPT = """
from sklearn.linear_model import LinearRegression
from tenfold import Tenfold
print(Tenfold().studies.error("diabetes", target="target", learners=[LinearRegression(), "ridge"]))
"""
SPEC = '{"y_true": "solubility", "y_pred": "prediction"}'


def own_estimator(work: str, tf: Tenfold, estimator: Any, rows: int, target: float | None) -> Timing:
    folds = np.arange(rows) % 5
    request = {"learners": [estimator], "metrics": ["mse"], "resampling": {"method": "predefined", "folds": folds}}
    settings = {"cv": PredefinedSplit(folds), "scoring": "neg_mean_squared_error", "n_jobs": -1}
    return compare(
        work,
        lambda data: tf.studies.error(X=data[0], y=data[1], **request).candidates[0].metrics["mse"].value,
        "cross_validate",
        lambda data: -cross_validate(estimator, *data, **settings)["test_score"].mean(),
        target=target,
        agree=lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=1e-9),
        data=lambda seed: make_friedman1(rows, noise=1, random_state=seed),
        repeats=3,
    )


def predictions(work: str, tf: Tenfold, rows: int) -> Timing:
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=rows)
    score = np.clip(rng.normal(0.35 + 0.3 * truth, 0.2), 0.001, 0.999)

    def plain() -> float:
        sk.classification_report(truth, score >= 0.5, output_dict=True)
        for figure in (sk.average_precision_score, sk.log_loss, sk.brier_score_loss, sk.roc_curve):
            figure(truth, score)
        return sk.roc_auc_score(truth, score)

    return compare(
        work,
        lambda: tf.metrics.classification(y_true=truth, y_score=score).metrics["roc_auc"].value,
        "scikit-learn, without intervals",
        plain,
        agree=np.testing.assert_allclose,
    )


def timings() -> Iterator[Timing]:
    forest = RandomForestRegressor(random_state=0)
    with Tenfold() as tf, serve() as server, Tenfold(server.url) as remote:
        yield own_estimator("Your own forest, 5 folds, 3,000 × 10", tf, forest, 3000, 0.95)
        yield own_estimator("The same against a server", remote, forest, 3000, None)
        yield own_estimator("Your own least squares, 5 folds, 500 × 10", tf, LinearRegression(), 500, None)
        yield predictions("A binary report from arrays, 1M rows", tf, 1_000_000)
        yield predictions("The same against a server", remote, 1_000_000)
        yield predictions("A binary report from arrays, 1,000 rows", tf, 1000)


def whole_process(command: Sequence[str]) -> str:
    """The median of three runs, after a first that fills the caches."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=environment(), cwd=ROOT)
        times.append(time.perf_counter() - start)
    return duration(statistics.median(times[1:]))


def main() -> None:
    print_timings(timings())
    commands = {
        "`import tenfold`": [sys.executable, "-c", "import tenfold"],
        "A script that studies its own estimator and prints the result": [sys.executable, "-c", SCRIPT],
        "`tenfold run` on 316 predictions": [
            *TENFOLD,
            *("run", "metrics/regression", "examples/solubility_test.csv", "--spec", SPEC),
        ],
    }
    print_table(("From start to exit", "Time"), ((name, whole_process(each)) for name, each in commands.items()))


if __name__ == "__main__":
    main()
