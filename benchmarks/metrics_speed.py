"""`/v1/metrics` beside its peers. Tenfold's time is the whole HTTP round trip, except in the rows about kernels."""

import argparse
import io
import json
import shutil
import sys
import threading
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dcurves
import numpy as np
import orjson
import pandas as pd
import polars as pl
import polars_ds
import rapidstats
import scors
import statsmodels.api as sm
from scipy import special, stats
from sklearn import metrics as sk

from benchmarks.harness import Timing, compare, duration, print_table, print_timings
from benchmarks.load import hammer
from benchmarks.plain_api import evaluate
from tenfold.metrics import METRICS
from tenfold.metrics.sample import Rows, Sample
from tests.servers import Server, listen, serve

MILLION = 1_000_000
PATH = "/v1/metrics/classification"
JSON = {"Content-Type": "application/json"}
OFF = {"intervals": False}


def scored(rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(np.int64)
    return truth, special.expit(rng.normal(size=rows) + 1.5 * truth - 1.2)


def parquet(**columns: Any) -> bytes:
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def upload(server: Server, file: bytes, spec: dict[str, Any], path: str = PATH) -> Callable[[], Any]:
    sent = {"files": {"file": ("rows.parquet", file)}, "data": {"spec": json.dumps(spec)}}
    return lambda: server.client.post(path, **sent).raise_for_status().json()


def post(server: Server, path: str, body: dict[str, Any]) -> Callable[[], Any]:
    content = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
    return lambda: server.client.post(path, content=content, headers=JSON).raise_for_status().json()


def same_metrics(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    for name, value in theirs["metrics"].items():
        np.testing.assert_allclose(ours["metrics"][name]["value"], value, rtol=1e-8, err_msg=name)


beside = partial(compare, agree=same_metrics, repeats=3)


def large(server: Server, plain: Server) -> Iterator[Timing]:
    truth, scores = scored(MILLION)
    file, peer = parquet(y_true=truth, y_score=scores), partial(evaluate, truth, scores)
    yield beside("1M rows as Parquet", upload(server, file, OFF), "scikit-learn", peer, target=22, repeats=15)
    body = {"y_true": truth, "y_score": scores}
    ours, theirs = post(server, PATH, body | OFF), post(plain, "/classification", body)
    yield beside("1M rows as JSON", ours, "FastAPI and scikit-learn", theirs, target=10)
    yield beside("1M rows as Parquet, with intervals", upload(server, file, {}), "scikit-learn", peer, target=5)


def risks(server: Server, plain: Server) -> Iterator[Timing]:
    """Tenfold's time is that of its whole default answer, with intervals and bands."""
    truth, scores = scored(MILLION)
    ours, frame = upload(server, parquet(y_true=truth, y_score=scores), {}), pd.DataFrame({"y": truth, "p": scores})

    def same_benefit(answer: dict[str, Any], theirs: pd.DataFrame) -> None:
        for field, model in (("net_benefit", "p"), ("treat_all", "all")):
            expected = theirs.net_benefit[(theirs.model == model) & (theirs.threshold > 0)]
            np.testing.assert_allclose(answer["curves"]["decision"][field], expected, atol=1e-10)

    def with_statsmodels() -> dict[str, Any]:
        logits, fit = special.logit(scores), partial(sm.GLM, truth, family=sm.families.Binomial())
        slope, intercept = fit(sm.add_constant(logits)).fit(), fit(np.ones(MILLION), offset=logits).fit()
        return {"metrics": {"calibration_slope": slope.params[1], "calibration_intercept": intercept.params[0]}}

    peer = partial(dcurves.dca, frame, "y", ["p"])
    yield beside("Decision curve, 1M rows", ours, "dcurves", peer, agree=same_benefit, target=20)
    yield beside("Calibration slope and intercept, 1M rows", ours, "statsmodels", with_statsmodels)


def against_fastest(work: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]], target: float) -> Timing:
    agree = partial(np.testing.assert_allclose, rtol=1e-4)  # polars-ds approximates the average precision.
    timings = [compare(work, ours, name, peer, target=target, agree=agree) for name, peer in peers.items()]
    return min(timings, key=lambda timing: timing.peer_seconds)


def kernels(server: Server, plain: Server) -> Iterator[Timing]:
    truth, scores = scored(MILLION)
    frame, flags = pl.DataFrame({"y": truth, "s": scores}), truth.astype(bool)

    def values(names: list[str], *rows: Any) -> list[float]:
        sample = Sample(Rows(*rows))
        return [float(METRICS[name].value(sample)) for name in names]

    def with_polars_ds() -> list[float]:
        found = frame.select(polars_ds.query_binary_metrics("y", "s").alias("m")).item()
        return [found["roc_auc"], found["avg_precision"]]

    peers = {
        "scors": lambda: [scors.roc_auc(flags, scores), scors.average_precision(flags, scores)],
        "rapidstats": lambda: [
            rapidstats.metrics.roc_auc(flags, scores),
            rapidstats.metrics.average_precision(flags, scores),
        ],
        "polars-ds": with_polars_ds,
    }
    areas = partial(values, ["roc_auc", "average_precision"], truth, truth, scores[:, None], 2, 1)
    yield against_fastest("AUC and AP, 1M rows, the kernel", areas, peers, 4)
    other = scores + np.random.default_rng(1).normal(size=MILLION)
    pair = pl.DataFrame({"a": scores, "b": other})
    peers = {
        "Polars": lambda: [pair.select(pl.corr("a", "b", method="spearman")).item()],
        "SciPy": lambda: [stats.spearmanr(scores, other).statistic],
    }
    yield against_fastest("Spearman, 1M rows, the kernel", partial(values, ["spearman"], scores, other), peers, 2)


def bootstrap(server: Server, plain: Server) -> Iterator[Timing]:
    truth, scores = scored(100_000)

    def agree(ours: dict[str, Any], theirs: tuple[float, float, float]) -> None:
        auc = ours["metrics"]["roc_auc"]
        np.testing.assert_allclose([auc["lower"], auc["value"], auc["upper"]], theirs, atol=1e-3)

    ours = upload(server, parquet(y_true=truth, y_score=scores), {"metrics": ["roc_auc"], "bootstrap_rounds": 1000})
    theirs = partial(rapidstats.Bootstrap(1000, seed=0).roc_auc, truth.astype(bool), scores)
    yield compare("1,000 bootstrap AUCs, 100k rows", ours, "rapidstats", theirs, target=25, agree=agree, repeats=1)


def small(server: Server, plain: Server) -> Iterator[Timing]:
    if not shutil.which("wrk"):
        print("The rows about 100-row requests are left out: they need wrk.", file=sys.stderr)
        return
    truth, scores = scored(100)
    body = {"y_true": truth.tolist(), "y_score": scores.tolist()}
    same_metrics(post(server, PATH, body)(), post(plain, "/classification", body)())
    theirs = 1 / hammer(f"{plain.url}/classification", body, 8, 4).requests_a_second
    for work, spec, target in (("100 rows, 8 clients", OFF, 5), ("The same with intervals", {}, None)):
        ours = 1 / hammer(server.url + PATH, body | spec, 8, 4).requests_a_second
        yield Timing(work, "FastAPI and scikit-learn", ours, theirs, target)


def variants(server: Server, plain: Server) -> Iterator[Timing]:
    (truth, scores), rng = scored(MILLION), np.random.default_rng(2)
    weights, rounded = rng.lognormal(size=MILLION), scores.round(2).clip(0.01, 0.99)
    cases = {
        "text labels": ({"y_true": np.array(["no", "yes"])[truth]}, OFF, ()),
        "heavy ties": ({"y_score": rounded}, OFF, ()),
        "weights": ({"w": weights}, OFF | {"weights": "w"}, (weights,)),
        "weights, with intervals": ({"w": weights}, {"weights": "w"}, (weights,)),
        "100k groups, with intervals": ({"g": rng.integers(100_000, size=MILLION)}, {"groups": "g"}, ()),
    }
    for name, (changed, spec, more) in cases.items():
        columns = {"y_true": truth, "y_score": scores} | changed
        peer = partial(evaluate, truth, columns["y_score"], *more)
        yield beside(f"1M rows, {name}", upload(server, parquet(**columns), spec), "scikit-learn", peer)


def many_classes(server: Server, plain: Server) -> Iterator[Timing]:
    rng, labels = np.random.default_rng(3), list(range(100))
    truth = rng.integers(100, size=50_000)
    scores = special.softmax(rng.normal(size=(50_000, 100)) + 3 * np.eye(100)[truth], axis=1)

    def peer() -> dict[str, Any]:
        predicted = scores.argmax(axis=1)
        sk.classification_report(truth, predicted)
        figures = {
            "f1_macro": sk.f1_score(truth, predicted, average="macro"),
            "roc_auc": sk.roc_auc_score(truth, scores, multi_class="ovr"),
            "average_precision": sk.average_precision_score(truth, scores),
            "log_loss": sk.log_loss(truth, scores),
        }
        return {"metrics": figures}

    columns = {f"p{label}": scores[:, label] for label in labels}
    file, spec = parquet(y_true=truth, **columns), {"labels": labels, "y_score": list(columns)}
    alike = {"metrics": ["f1_macro", "roc_auc", "average_precision", "log_loss"], "curves": False}
    yield beside("100 classes, 50k rows", upload(server, file, spec | alike | OFF), "scikit-learn", peer)
    work = "The same with intervals, 300 curves and one-against-one AUC"
    yield beside(work, upload(server, file, spec), "scikit-learn, without those", peer)


def other_endpoints(server: Server, plain: Server) -> Iterator[Timing]:
    (truth, a), rng = scored(MILLION), np.random.default_rng(4)
    b = special.expit(special.logit(a) + rng.normal(size=MILLION))
    spec = {"models": {"a": {"y_score": "a"}, "b": {"y_score": "b"}}}
    yield compare(
        "Comparison of two models, 1M rows, with tests",
        upload(server, parquet(y_true=truth, a=a, b=b), spec, "/v1/metrics/comparison"),
        "scikit-learn",
        lambda: [evaluate(truth, scores) for scores in (a, b)],
        agree=lambda ours, theirs: list(map(same_metrics, ours["models"].values(), theirs)),
        repeats=3,
    )
    peers = {
        "mse": sk.mean_squared_error,
        "mae": sk.mean_absolute_error,
        "median_absolute_error": sk.median_absolute_error,
        "r2": sk.r2_score,
        "pearson": lambda *both: stats.pearsonr(*both).statistic,
        "spearman": lambda *both: stats.spearmanr(*both).statistic,
        "kendall": lambda *both: stats.kendalltau(*both).statistic,
    }
    for work, spec, target in (("Regression, 1M rows", OFF, 6), ("The same with intervals", {}, None)):
        ours = upload(server, parquet(y_true=a, y_pred=b), spec, "/v1/metrics/regression")
        yield beside(
            work,
            ours,
            "scikit-learn and SciPy",
            lambda: {"metrics": {k: f(a, b) for k, f in peers.items()}},
            target=target,
        )


def measured(server: Server, request: Callable[[], Any]) -> tuple[float, int]:
    """The median seconds of a request, and the server's peak resident bytes during an untimed one."""
    done, peak = threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, server.memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        request()
    finally:
        done.set()
        watcher.join()
    return float(np.median(timeit.repeat(request, number=1, repeat=5))), peak


def print_growth(server: Server) -> None:
    files = [parquet(**dict(zip(("y_true", "y_score"), scored(n), strict=True))) for n in (MILLION, 10 * MILLION)]
    rows = []
    for name, spec in (("Off", OFF), ("On", {})):
        (short, _), (long, peak) = (measured(server, upload(server, file, spec)) for file in files)
        rows.append((name, duration(short), duration(long), f"{long / short:.1f}x", f"{peak / 1e9:.2f} GB"))
    print_table(("Intervals", "1M rows", "10M rows", "Growth (at most 13x)", "Peak memory (under 1.5 GB)"), rows)


SECTIONS = {
    each.__name__: each for each in (large, risks, kernels, bootstrap, small, variants, many_classes, other_endpoints)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}, growth; by default all")
    names = parser.parse_args().sections or [*SECTIONS, "growth"]
    peer = [sys.executable, "-m", "uvicorn", "benchmarks.plain_api:app", "--no-access-log"]
    with serve("--no-worker") as server, listen(peer, ready="/docs") as plain:
        print_timings(timing for name in names if name != "growth" for timing in SECTIONS[name](server, plain))
        if "growth" in names:
            print_growth(server)


if __name__ == "__main__":
    main()
