"""Coverage and width of the intervals of sent predictions, on samples of what fixed models predict for real tables.

python -m benchmarks.sent_coverage [--development]

Each model is fitted on 2,000 rows. Its predictions of up to 20,000 others are the population.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_table
from benchmarks.real_samples import DEVELOPMENT, LEARNERS, REPORT, population, predict
from tenfold.arrays import generator
from tenfold.inference.estimates import Evaluation, Inference
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics import METRICS
from tenfold.metrics.sample import Rows

TRAINED, TESTED, SAMPLES = 2000, 20_000, 500
SIZES = (50, 200, 2000)


def fixed_models(table):
    """The rows of the linear model and of the booster."""
    whole, rng = population(table), generator(0, table)
    drawn = rng.permutation(len(whole[2]))[: TRAINED + TESTED]
    X, binned, y = (each[drawn] for each in whole)
    predicted = predict(X, binned, y, KDTree(X[:TRAINED]).query(X, 5)[1], np.arange(len(y)) < TRAINED, rng)
    for learner in ("linear", "booster"):
        truth, own = y[TRAINED:], predicted[LEARNERS.index(learner), TRAINED:]
        if y.dtype == bool:
            yield learner, Rows(truth.astype(int), (own > 0.5).astype(int), own[:, None], 2, 1)
        else:
            yield learner, Rows(truth.astype(float), own, None, 0, None)


def figures(rows, metrics):
    found = Evaluation(rows, SamplingDesign(len(rows)), Inference(0.95)).estimates(metrics)
    return np.array([(each.value, each.lower, each.upper) for each in found.values()], dtype=float).T


def settings(table):
    """Coverage is among the samples that define the metric. A width of 1 is 3.92 standard deviations."""
    for learner, rows in fixed_models(table):
        names = ("roc_auc", "brier", "log_loss") if rows.classes else ("mse", "mae", "r2", "pearson")
        metrics = [METRICS[name] for name in names]
        truth = figures(rows, metrics)[0]
        for n in SIZES:
            drawn = generator(0, f"{table} {learner}", n).integers(len(rows), size=(SAMPLES, n))
            value, lower, upper = np.stack([figures(rows.take(each), metrics) for each in drawn], axis=1)
            covers = ((lower <= truth) & (truth <= upper)).sum(axis=0) / np.isfinite(value).sum(axis=0)
            widths = np.nanmean(upper - lower, axis=0) / (3.92 * np.nanstd(value, axis=0))
            for name, covered, width in zip(names, covers, widths, strict=True):
                yield {"table": table, "n": n, "metric": name, "covers": covered, "width": width}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--development", action="store_true", help="the tables that the methods were developed on")
    tables = DEVELOPMENT if parser.parse_args().development else REPORT
    lines = pd.DataFrame(line for table in tables for line in settings(table))
    for by in (np.full(len(lines), "all"), "n", "metric", "table"):
        print_table(
            ("", "Covers", "At worst", "Median width"),
            (
                (key, f"{own.covers.mean():.1%}", f"{own.covers.min():.1%}", f"{own.width.median():.2f}")
                for key, own in lines.groupby(by)
            ),
        )


if __name__ == "__main__":
    with threadpool_limits(1), np.errstate(all="ignore"):
        main()
