"""Coverage, width and power of the default intervals on samples of real tables, beside the corrected t.

python -m benchmarks.real_coverage [--development] [--five-folds]

A setting is one table, size and metric, with one learner or one pair of them. The method was developed on other tables
than those reported. The first run fits and keeps the predictions (see `real_samples`), which takes 20 minutes.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_table
from benchmarks.real_samples import DEVELOPMENT, LEARNERS, REPORT, samples
from tenfold.inference.accumulator import Accumulator
from tenfold.inference.blocks import Blocks
from tenfold.inference.estimates import Inference
from tenfold.inference.resampled import Resampled
from tenfold.metrics import METRICS, Predictions, Scorer
from tenfold.metrics.sample import Rows
from tenfold.tables.dataset import Dataset

A, B = np.triu_indices(len(LEARNERS), 1)


def with_pairs(by_learner):
    """Along the second axis: the learners, then the differences between them."""
    return np.concatenate([by_learner, by_learner[:, A] - by_learner[:, B]], axis=1)


def intervals(y, folds, tested, trained):
    """Tenfold's and the corrected t's, each metrics by learners and pairs by value, lower and upper bound."""
    classes, k = y.dtype == bool, folds.max() + 1
    metrics = [METRICS[name] for name in (("brier", "error_rate", "roc_auc") if classes else ("mse",))]
    data = Dataset(np.empty((len(y), 0)), y.astype(int if classes else float), (), (0, 1) if classes else None, 1)
    orders = folds.argsort(axis=1, kind="stable")
    blocks = Blocks.of(data, orders, len(orders), k - 1)

    def scored(rows, bounds, predicted):
        own = predicted[:, rows].astype(float)
        return Scorer(
            data, Predictions(rows, bounds, *(((own > 0.5).astype(int), own[..., None]) if classes else (own,)))
        )

    sums, by_fold = Accumulator.blank(len(metrics), len(LEARNERS), len(blocks)), []
    if len(orders) == 1:  # As a study of a large table does.
        blocks = blocks.also_trained(rows := np.flatnonzero(folds[0] < k - 1))
        sums.add_trained(scored(rows, np.array([0, len(rows)]), trained), metrics, blocks)
    for repeat, order in enumerate(orders):
        scorer = scored(order, np.cumsum([0, *np.bincount(folds[repeat])]), tested[repeat])
        sums.merge(Accumulator.of_round(scorer, metrics, blocks, repeat), np.arange(len(LEARNERS)))
        by_fold.append([scorer.by_split(metric) for metric in metrics])
    models = Resampled(Rows(data.y, data.y, None, 2 * classes, 1), blocks, metrics, sums, Inference(0.95), 0.95)
    found = [[*models.estimates(metric), *models.gaps(metric, A, B)] for metric in metrics]
    ours = np.array([[(each.value, each.lower, each.upper) for each in row] for row in found], dtype=float)
    scores = np.ma.masked_invalid(with_pairs(np.concatenate(by_fold, axis=-1)))
    count, mean = scores.count(axis=-1), scores.mean(axis=-1)
    margin = stats.t.ppf(0.975, count - 1) * scores.std(axis=-1, ddof=1) * np.sqrt(1 / count + 1 / (k - 1))
    return ours, np.stack([mean, mean - margin, mean + margin], axis=-1)


def settings(table, n, k):
    """One line for each setting and method. The truth is the mean over the samples of a fit's figure on fresh rows."""
    kept, fields = samples(table, n), ("y", f"folds{k}", f"tested{k}", f"trained{k}")
    found = np.array([intervals(*each) for each in zip(*(kept[name] for name in fields), strict=True)])
    truth, at_n = (with_pairs(np.nanmean(kept[name], axis=0)) for name in (f"truth{k}", "truth"))
    names = ["mse"] if len(truth) == 1 else ["brier", "error_rate", "roc_auc"]
    for method, (value, lower, upper) in zip(("Tenfold", "Corrected t"), found.transpose(1, 4, 0, 2, 3), strict=True):
        deviation = np.nanstd(value, axis=0, ddof=1)
        columns = {
            "covers": ((lower <= truth) & (truth <= upper)).mean(axis=0),
            "covers_at_n": ((lower <= at_n) & (at_n <= upper)).mean(axis=0),
            "width": np.nanmean(upper - lower, axis=0) / (3.92 * deviation),
            "power": ((lower > 0) | (upper < 0)).mean(axis=0),
            "ideal": (np.abs(value) > 1.96 * deviation).mean(axis=0),
        }
        for row, column in np.ndindex(truth.shape):
            learner = LEARNERS[column] if column < len(LEARNERS) else None
            where = {"table": table, "n": n, "metric": names[row], "learner": learner, "method": method}
            yield where | {name: figures[row, column] for name, figures in columns.items()}


def summary(lines):
    """Coverage, its tenth percentile and the median width, of estimates and of differences; then the power."""
    single, pairs = lines[lines.learner.notna()], lines[lines.learner.isna()]
    open_gaps = pairs[pairs.ideal.between(0.2, 0.9)]
    cells = [
        cell
        for own in (single, pairs)
        for cell in (f"{own.covers.mean():.1%}", f"{own.covers.quantile(0.1):.1%}", f"{own.width.median():.2f}")
    ]
    return [*cells, f"{open_gaps.power.mean() / open_gaps.ideal.mean():.0%}", f"{single.covers_at_n.mean():.1%}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--development", action="store_true", help="the tables that the method was developed on")
    parser.add_argument(
        "--five-folds", action="store_true", help="as on large tables: twice at 500 rows, once at 2,000"
    )
    options = parser.parse_args()
    k, sizes = (5, (500, 2000)) if options.five_folds else (10, (100, 400, 2000))
    tables = DEVELOPMENT if options.development else REPORT
    lines = pd.DataFrame(line for table in tables for n in sizes for line in settings(table, n, k))
    figures = ("covers", "9 in 10", "width")
    header = ("", "Method", *figures, *(f"differences: {name}" for name in figures), "power", "covers at n")
    for by in (np.full(len(lines), "all"), "n", "metric", "table"):
        print_table(header, ((*map(str, key), *summary(own)) for key, own in lines.groupby([by, "method"])))


if __name__ == "__main__":
    with threadpool_limits(1), np.errstate(all="ignore"):
        main()
