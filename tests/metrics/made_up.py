"""Seeded predictions of every kind, and a way to call the endpoints without a server."""

import numpy as np
from scipy import special

from tenfold.evaluation import ENDPOINTS
from tenfold.limits import Limits
from tenfold.metrics import METRICS
from tenfold.metrics.registry import lacks_positive
from tenfold.schemas import validate
from tenfold.tables import read_table

REGRESSION = 0


def ask(endpoint, **body):
    request = validate(ENDPOINTS[endpoint].request, body)
    return ENDPOINTS[endpoint].run(request, None, Limits())


def ask_table(endpoint, frame, **body):
    """With a Polars frame sent as a CSV file."""
    request = validate(ENDPOINTS[endpoint].request, body)
    return ENDPOINTS[endpoint].run(request, read_table(frame.write_csv().encode(), request, Limits()), Limits())


def predictions(classes, rows=90, seed=0):
    """Request fields with ties in them, in which every class occurs and is predicted."""
    rng = np.random.default_rng(seed)
    if classes == REGRESSION:
        truth = rng.normal(5, 1, rows).round(1)
        return {"y_true": truth, "y_pred": (truth + rng.normal(size=rows)).round(1)}
    truth = rng.permutation(np.arange(rows) % (classes + 1) % classes)
    scores = special.softmax((rng.normal(size=(rows, classes)) + 1.2 * np.eye(classes)[truth]).round(), axis=1)
    return {"y_true": truth, "y_pred": scores.argmax(axis=1), "y_score": scores}


def score(classes, columns, **settings):
    if classes == REGRESSION:
        return ask("regression", **columns, **settings)
    return ask("classification", **columns, **({"labels": list(range(classes))} | settings))


def applicable(classes):
    task = "regression" if classes == REGRESSION else "classification"
    positive = 1 if classes == 2 else None
    return [m for m in METRICS.values() if m.task == task and not lacks_positive(m, classes, positive)]


def names(classes):
    return [metric.name for metric in applicable(classes)]


def figures(estimates):
    return {name: (estimate.value, estimate.lower, estimate.upper) for name, estimate in estimates.items()}


def assert_same(left, right, rtol=1e-9):
    assert left.keys() == right.keys()
    for name in left:
        np.testing.assert_allclose(np.array(left[name], float), np.array(right[name], float), rtol, 1e-12, err_msg=name)
