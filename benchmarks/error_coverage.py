"""How often the error study's intervals cover the truth, and its paired tests reject a true null.

python -m benchmarks.error_coverage [default] [metrics] [paired] [methods] [--scale 1.0] [--seed 10000] [--details]

The worst of many noisy rates is mostly noise: on 150 datasets, a coverage of 91% shows as under 88% one time in 12.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from pydantic import TypeAdapter
from scipy import stats
from scipy.signal import lfilter
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

from tenfold.arrays import generator
from tenfold.fitting import Engine
from tenfold.learners import LearnerSpec, expand
from tenfold.limits import Limits
from tenfold.metrics import METRICS, Scorer
from tenfold.resampling import Bootstrap, Holdout, KFold, LeaveOneOut, Split, Subsampling, TimeSeries
from tenfold.schemas import Request
from tenfold.studies.assessment import Assessment, ResamplingDesign, assess
from tenfold.studies.parts import Batch
from tenfold.tables.dataset import Dataset, Feature

DEFAULT = KFold(k=10, repeats=3)
FEATURES = tuple(Feature(name) for name in "abcd")
LEARNERS = TypeAdapter(list[LearnerSpec])
FRESH_ROWS = 2000
GROUP_SIZE = 5
DATASETS = {50: 500, 200: 400, 1000: 200}
REGRESSION = ("normal errors", "exponential errors", "grouped numbers")
CLASSIFICATION = ("balanced classes", "10% positives", "grouped classes")
METHODS = (Holdout(), KFold(k=5), LeaveOneOut(), Subsampling(), Bootstrap(rounds=50), TimeSeries())
OF_METHODS = ("exponential errors", "balanced classes")


def draw(problem, rows, rng, fresh=False):
    """Features a and b are equally useful, and c and d are noise. Fresh rows each come from a group of their own."""
    X, noise, groups = rng.normal(size=(rows, 4)), rng.normal(size=rows), None
    if problem.startswith("grouped"):
        groups = np.arange(rows) // (1 if fresh else GROUP_SIZE)
        X = (X + rng.normal(size=X.shape)[groups]) / np.sqrt(2)
        noise = (noise + rng.normal(size=rows)[groups]) / np.sqrt(2)
    elif problem == "exponential errors":
        noise = rng.exponential(size=rows) - 1
    elif problem == "autocorrelated errors":
        noise = lfilter([0.6], [1, -0.8], rng.normal(size=rows + 20))[20:]
    signal = X[:, 0] + X[:, 1]
    if problem.endswith(("errors", "numbers")):
        return Dataset(X, signal + np.abs(X[:, 0] * X[:, 1]) + noise, FEATURES, groups=groups)
    signal = 0 * signal if problem == "random labels" else signal
    y = (signal + 1.2 * noise > (1.2816 * np.sqrt(3.44) if problem == "10% positives" else 0)).astype(np.int64)
    return Dataset(X, y, FEATURES, (0, 1), 1, groups) if y.sum() >= 2 else draw(problem, rows, rng, fresh)


def learners(data):
    linear = "linear" if data.classes is None else "lda"
    neighbours = [{"type": "knn", "name": f"{k}-NN", "params": {"n_neighbors": k}} for k in (1, 10)]
    return [{"type": "baseline"}, {"type": linear}, *neighbours, {"type": "tree"}]


def metrics_of(data):
    return ["mse"] if data.classes is None else ["error_rate", "roc_auc"]


def other_metrics(data):
    if data.classes is None:
        return ["mae", "r2", "pearson", "spearman"]
    return ["balanced_accuracy", "recall", "precision", "f1", "mcc", "average_precision", "brier"]


def engines(problem, rows, seeds, specs=learners):
    for seed in seeds:
        data = draw(problem, rows, generator(seed, problem, rows))
        yield Engine(data, expand(LEARNERS.validate_python(specs(data)), data, Limits()), seed)


def true_figures(engine, problem, trainings, metrics):
    """Training sets by metrics by candidates, on fresh rows."""
    data, fresh = engine.data, draw(problem, FRESH_ROWS, generator(engine.seed, "fresh", len(engine.data)), True)
    both = replace(data, X=np.vstack([data.X, fresh.X]), y=np.concatenate([data.y, fresh.y]), groups=None, time=None)
    splits = [Split(train, np.arange(len(data), len(both)), key) for key, train in enumerate(trainings)]
    scorer = Scorer(both, replace(engine, data=both).predict(splits, scores=data.classes is not None).test)
    return np.stack([scorer.by_split(METRICS[name]) for name in metrics]).transpose(2, 0, 1)


def intervals(assessment):
    """Values, lower and upper bounds, each metrics by candidates."""
    rows = [[[each.value, each.lower, each.upper] for each in row.values()] for row in assessment.estimates()]
    return np.array(rows, dtype=float).T


def fold_intervals(assessment):
    """Mean ± 1.96·sd/√k over the folds of the first repeat, and Nadeau and Bengio's corrected t over all folds."""
    design, collected = assessment.design, assessment.collected
    scorer = Scorer(design.data, collected.predictions(range(collected.candidates)))
    folds = np.ma.masked_invalid([scorer.by_split(metric) for metric in design.metrics])

    def around(figures, multiple):
        mean, margin = figures.mean(axis=-1), multiple * figures.std(axis=-1, ddof=1)
        return np.array([mean, mean - margin, mean + margin])

    first, count = folds[..., : DEFAULT.k], folds.count(axis=-1)
    corrected = stats.t.ppf(0.975, count - 1) * np.sqrt(1 / count + 1 / (DEFAULT.k - 1))
    return around(first, 1.96 / np.sqrt(first.count(axis=-1))), around(folds, corrected)


@dataclass
class Cell:
    """One problem, size, metric and learner."""

    problem: str
    rows: int
    metric: str
    learner: str
    figures: dict[str, float]


def coverage(found, truth):
    """Among the datasets that give an interval."""
    with np.errstate(all="ignore"):
        covered = (found[:, 1] <= truth + 1e-12) & (truth - 1e-12 <= found[:, 2])
        return covered.sum(axis=0) / np.isfinite(found[:, 1] + truth).sum(axis=0)


def width(found, truth):
    """Relative to 3.92 standard deviations of the estimate. The baseline's AUC never varies, and so has none."""
    spread = (found[:, 0] - truth).std(axis=0, ddof=1)
    return (found[:, 2] - found[:, 1]).mean(axis=0) / (3.92 * np.where(spread > 1e-9, spread, np.nan))


def cells(problem, engine, metrics, figures):
    names = [candidate.name for candidate in engine.candidates]
    return [
        Cell(problem, len(engine.data), metric, name, {key: table[row, column] for key, table in figures.items()})
        for row, metric in enumerate(metrics)
        for column, name in enumerate(names)
    ]


def default_interval(problem, rows, seeds):
    ours, usual, truths = [], [], []
    for engine in engines(problem, rows, seeds):
        metrics = metrics_of(engine.data)
        design = replace(
            ResamplingDesign.of(engine, DEFAULT, metrics, Request()), kept_splits=DEFAULT.k * DEFAULT.repeats
        )
        batch = Batch(tuple(range(len(engine.candidates))), design.runs()[0], 0)
        assessment = Assessment.of(design, [batch], [design.run(engine, batch)])
        ours.append(intervals(assessment))
        usual.append(fold_intervals(assessment))
        truths.append(true_figures(engine, problem, [np.arange(rows), design.last.train], metrics))
    ours, usual, (full, trained) = np.array(ours), np.array(usual), np.mean(truths, axis=0)
    figures = {
        "covers at n": coverage(ours, full),
        "covers at 0.9 n": coverage(ours, trained),
        "width": width(ours, full),
        "sd/√k covers": coverage(usual[:, 0], full),
        "sd/√k width": width(usual[:, 0], full),
        "corrected t covers": coverage(usual[:, 1], full),
        "corrected t width": width(usual[:, 1], full),
    }
    return cells(problem, engine, metrics, figures)


def other_interval(problem, rows, seeds, resampling, metrics_of=metrics_of):
    found, truths = [], []
    for engine in engines(problem, rows, seeds):
        if isinstance(resampling, TimeSeries):
            engine = replace(engine, data=replace(engine.data, time=np.arange(rows, dtype=float)))
        metrics = metrics_of(engine.data)
        assessment = assess(engine, resampling, metrics, Request())
        design = assessment.design
        splits = design.splits if isinstance(resampling, TimeSeries) else [design.last]
        trainings = [np.arange(rows)] if design.is_bootstrap else [split.train for split in splits]
        found.append(intervals(assessment))
        truths.append(true_figures(engine, problem, trainings, metrics).mean(axis=0))
    found, truth = (
        np.array(found),
        np.array(truths) if design.is_holdout else np.ma.masked_invalid(truths).mean(0).filled(np.nan),
    )
    figures = {"covers": coverage(found, truth), "width": width(found, truth)}
    return cells(resampling.method, engine, metrics, figures)


def twins(data):
    """Each learner on two sets of features that are equally good."""
    specs = [spec for spec in learners(data)[1:] if spec.get("name") != "10-NN"]
    return [
        spec | {"name": f"{spec.get('name', spec['type'])} {side}", "features": list(side)}
        for spec in specs
        for side in ("ac", "bd")
    ]


def paired_tests(problem, rows, seeds):
    rejected = defaultdict(list)
    baseline = [{"type": "baseline"}] * (problem == "random labels")  # There it is as good as any learner.
    for engine in engines(problem, rows, seeds, lambda data: baseline + twins(data)):
        names = [candidate.name for candidate in engine.candidates]
        for each in assess(engine, DEFAULT, metrics_of(engine.data), Request()).differences(names):
            if each.a in ("baseline", f"{each.b[:-3]} ac"):
                rejected[each.metric, f"{each.a.removesuffix(' ac')} and {each.b[:-3]}"].append(each.p_value < 0.05)
    return [Cell(problem, rows, *key, {"rejects": np.mean(each)}) for key, each in rejected.items()]


def neighbouring_lassos(rows, seeds):
    """Two penalties a tenth apart, a hard case for paired tests (Bayle, Janson and Mackey).

    The null is the true difference: with independent standard inputs, the error is known from the coefficients.
    """
    slopes, alphas = np.array([1, 1, 0, 0]), [0.95 / rows**0.5, 1.05 / rows**0.5]
    specs = LEARNERS.validate_python([{"type": "lasso", "grid": {"alpha": alphas}}])
    found, gaps = [], []
    for seed in seeds:
        rng = generator(seed, "lassos", rows)
        X = rng.normal(size=(11, rows, 4))
        y, size = X @ slopes + rng.normal(size=(11, rows)), rows * 9 // 10
        data = Dataset(X[0], y[0], FEATURES)
        (gap,) = assess(Engine(data, expand(specs, data, Limits()), seed), DEFAULT, ["mse"], Request()).differences(
            "ab"
        )
        found.append((gap.lower, gap.upper))
        for inputs, targets in zip(X[1:, :size], y[1:, :size], strict=True):
            fits = (Lasso(alpha).fit(inputs, targets) for alpha in alphas)
            gaps.append(np.subtract(*(np.square(fit.coef_ - slopes).sum() + fit.intercept_**2 for fit in fits)))
    rejects = np.mean([not lower <= np.mean(gaps) <= upper for lower, upper in found])
    return Cell("neighbouring lasso penalties", rows, "mse", "lasso", {"rejects": rejects})


def show(found, key, worst):
    """A Markdown table of the means, with the worst setting in brackets."""
    groups = defaultdict(list)
    for cell in found:
        groups[key(cell)].append(cell)
    columns = list(found[0].figures)
    print("", "| | settings | " + " | ".join(columns) + " |", "|---" * (len(columns) + 2) + "|", sep="\n")
    for name, members in [*groups.items(), ("all", found)]:
        shown = []
        for column in columns:
            values = [cell.figures[column] for cell in members if np.isfinite(cell.figures[column])] or [np.nan]
            mean = np.mean(values)
            shown.append(f"{mean:.2f}" if "width" in column else f"{mean:.1%} ({worst(values):.1%})")
        print(f"| {name} | {len(members)} | " + " | ".join(shown) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["default", "metrics", "paired", "methods"])
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of datasets")
    parser.add_argument("--seed", type=int, default=10_000, help="of the first dataset; lower ones were developed on")
    parser.add_argument("--details", action="store_true", help="also print every setting")
    options = parser.parse_args()

    def report(found, keys, worst=min):
        every = [lambda cell: f"{cell.problem}, {cell.rows}, {cell.metric}, {cell.learner}"] * options.details
        for key in [*keys, *every]:
            show(found, key, worst)

    def scaled(count):
        return range(options.seed, options.seed + max(2, round(count * options.scale)))

    if "default" in options.tables:
        settings = [(problem, rows) for rows in DATASETS for problem in REGRESSION + CLASSIFICATION]
        found = [cell for each in settings for cell in default_interval(*each, scaled(DATASETS[each[1]]))]
        report(found, [lambda cell: cell.problem, lambda cell: f"n = {cell.rows:,}", lambda cell: cell.learner])
    if "metrics" in options.tables:
        settings = [(problem, 50) for problem in ("exponential errors", "balanced classes", "10% positives")]
        settings.append(("10% positives", 200))
        found = [cell for each in settings for cell in other_interval(*each, scaled(400), DEFAULT, other_metrics)]
        report(found, [lambda cell: cell.metric])
    if "paired" in options.tables:
        settings = [("exponential errors", 50), ("normal errors", 200), ("grouped numbers", 200)]
        settings += [("balanced classes", 50), ("10% positives", 200), ("random labels", 100)]
        found = [cell for each in settings for cell in paired_tests(*each, scaled(800))]
        found += [neighbouring_lassos(rows, scaled(800)) for rows in (100, 1000)]
        report(found, [lambda cell: f"{cell.problem}, n = {cell.rows}"], max)
    if "methods" in options.tables:
        settings = [(problem, 60, scaled(600), method) for method in METHODS for problem in OF_METHODS]
        settings.append(("autocorrelated errors", 300, scaled(600), TimeSeries()))
        report([cell for each in settings for cell in other_interval(*each)], [lambda cell: cell.problem])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
