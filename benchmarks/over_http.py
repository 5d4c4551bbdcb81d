"""Whether a real server gives the figures that the simulations get in process, on a seeded slice of each."""

from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from benchmarks import error_coverage, metrics_coverage, real_coverage, real_samples, review_errors
from benchmarks.harness import print_table
from tenfold.arrays import generator
from tenfold.schemas import Request
from tenfold.studies.assessment import assess
from tests.servers import finish, serve

ENDS = ("value", "lower", "upper")
POPULATION_FROM = 10_000
"""Requests with this many rows only find a simulation's truth, and stay in process."""


def post(client, path, body):
    content = orjson.dumps(body, default=lambda array: array.tolist())
    response = client.post(path, content=content, headers={"Content-Type": "application/json", "Prefer": "wait=60"})
    assert response.is_success, response.text
    return response


def figures(answer):
    """Every estimate or gate's rule anywhere in an answer: its value and its two bounds."""
    if isinstance(answer, dict) and "value" in answer and ("lower" in answer or "bound" in answer):
        return [[answer.get(end) for end in (("value", "bound", "best_case") if "bound" in answer else ENDS)]]
    inside = answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list) else ()
    return [each for part in inside for each in figures(part)]


def real_tables(client):
    for table, n in product(real_samples.REPORT, (100, 400, 2000)):
        kept = real_samples.sample(real_samples.population(table), n, generator(1, table, n))
        y, folds, tested = kept["y"], kept["folds10"], kept["tested10"]
        classes, columns = y.dtype == bool, np.hstack(tested).astype(float)
        body = {
            "task": "classification" if classes else "regression",
            "metrics": ["brier", "error_rate", "roc_auc"] if classes else ["mse"],
            "y_true": np.tile(y, len(folds)),
            "folds": folds.ravel(),
            "row_id": np.tile(np.arange(n), len(folds)),
            "models": {
                name: {"y_pred": own > 0.5, "y_score": own} if classes else {"y_pred": own}
                for name, own in zip(real_samples.LEARNERS, columns, strict=True)
            },
        }
        answer = post(client, "/v1/metrics/comparison", body).json()
        sent = [
            figures([own["metrics"][name] for own in answer["models"].values()])
            + figures([each for each in answer["differences"] if each["metric"] == name])
            for name in body["metrics"]
        ]
        yield real_coverage.intervals(y, folds, tested, None)[0], sent


def synthetic_studies(client):
    problems = error_coverage.REGRESSION + error_coverage.CLASSIFICATION
    settings = [*product(problems, error_coverage.DATASETS, [error_coverage.DEFAULT])]
    for problem, rows, resampling in [*settings, *product(error_coverage.OF_METHODS, [60], error_coverage.METHODS)]:
        for engine in error_coverage.engines(problem, rows, range(2)):
            time = np.arange(rows, dtype=float) if resampling.method == "time_series" else None
            data = replace(engine.data, time=time)
            roles = {name: own for name, own in (("groups", data.groups), ("time", time)) if own is not None}
            body = {name: name for name in roles} | {
                "dataset": dict(zip("abcd", data.X.T, strict=True)) | roles | {"y": data.y},
                "target": "y",
                "learners": error_coverage.learners(data),
                "resampling": resampling.model_dump(exclude_none=True),
                "metrics": error_coverage.metrics_of(data),
                "seed": engine.seed,
            }
            candidates = finish(client, post(client, "/v1/studies/error", body))["result"]["candidates"]
            own = error_coverage.intervals(assess(replace(engine, data=data), resampling, body["metrics"], Request()))
            yield own.T, [figures(each["metrics"]) for each in candidates]


def asked_twice(client, simulation):
    """The figures of each request that a simulation makes, in process and from the server."""
    in_process, pairs = metrics_coverage.ask, []

    def ask(endpoint, body):
        result = in_process(endpoint, body)
        if len(body["y_true"]) < POPULATION_FROM:
            sent = post(client, f"/v1/metrics/{endpoint}", body).json()
            pairs.append((figures(result.model_dump(mode="json")), figures(sent)))
        return result

    with patch.object(metrics_coverage, "ask", ask):
        simulation()
    return pairs


def many_classes():
    for classes, accuracy in product((10, 20, 100), (0.7, 0.99)):
        metrics_coverage.many_classes(classes, accuracy, 5, seed=1)


def gates():
    for name, size, seed in product(("gates", "small_gates"), (1, review_errors.GROUP), range(25)):
        review_errors.TRIALS[name][0](np.random.default_rng(seed), size)


def compared(name, pairs):
    own, sent = zip(*([np.array(side, dtype=float).reshape(-1, 3) for side in pair] for pair in pairs), strict=True)
    requests, own, sent = len(own), np.vstack(own), np.vstack(sent)
    equal = np.isclose(own, sent, rtol=1e-9, atol=1e-12, equal_nan=True).all(axis=1)
    return name, requests, len(equal), equal.sum(), f"{np.nanmax(np.abs(own - sent)):.1g}"


def main():
    with serve() as server:
        slices = {
            "real_coverage": real_tables(server.client),
            "error_coverage": synthetic_studies(server.client),
            "Many classes": asked_twice(server.client, many_classes),
            "Gates": asked_twice(server.client, gates),
        }
        header = ("Simulation", "Requests", "Estimates", "Equal to nine digits", "Largest gap")
        print_table(header, (compared(*each) for each in slices.items()))


if __name__ == "__main__":
    with threadpool_limits(1), np.errstate(all="ignore"):
        main()
