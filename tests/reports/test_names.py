import json
from itertools import product

import numpy as np
import pytest

from tenfold.reports import draw
from tenfold.reports.names import distinct
from tests.reports.results import drawn, study, table

DIABETES = {"dataset": "diabetes", "target": "target", "resampling": {"method": "kfold", "k": 3}}


def test_a_label_keeps_the_settings_that_differ():
    values = list(product([0.1, 0.01], [3, 30]))
    names = [f"booster(n_estimators=200, rate={a}, subsample=0.8, leaves={b}, min_samples_leaf=20)" for a, b in values]
    for label, (a, b) in zip(distinct(names, 50), values, strict=True):
        assert label.startswith("booster(") and f"rate={a}," in label and f"leaves={b}," in label and len(label) <= 50


@pytest.mark.parametrize("pattern", ["x" * 60 + "{}" + "x" * 60, "a_long_run_" * 6 + "{}" + "_of_words" * 6])
def test_a_label_keeps_a_difference_in_the_middle(pattern):
    labels = distinct([pattern.format(number) for number in range(700, 705)], 30)
    assert all(f"{number % 10}" in label and "#" not in label for number, label in enumerate(labels, 700))
    assert len(set(labels)) == 5 and max(map(len, labels)) <= 30


def test_any_names_get_short_and_different_labels():
    random = np.random.default_rng(0)
    for _ in range(300):
        names = ["".join(random.choice(list("ab=(), _"), random.integers(0, 60))) for _ in range(6)]
        labels = distinct(names, 20)
        assert len(set(labels)) == 6 and max(map(len, labels)) <= 26


def test_a_label_means_one_model_throughout_a_report():
    name = "A tree on all ten measurements that were taken at the first visit"
    tree = {"type": "tree", "name": name, "grid": {"criterion": ["squared_error"], "max_depth": [1, 2, 3]}}
    found = study("error", **DIABETES, learners=[tree])
    full = {row["Label"]: row["Full name"] for row in table(found, "Shortened names")}
    assert len(full) == 3 and all(full[label].endswith(label[-12:]) for label in full)
    assert {row["Model"] for row in table(found, "On new rows")} == set(full)
    for chart in ("errors", "differences"):
        assert {row["name"].replace("\n", " ") for row in drawn(found.drawable()[chart]) if "name" in row} <= set(full)


def test_a_chart_on_its_own_names_its_model_and_explains_its_marks():
    chart = study("learning-curve", **DIABETES, learners=[{"type": "linear", "name": "mine"}]).charts[0]
    subtitle = " ".join(json.loads(draw(chart, "json"))["title"]["subtitle"])
    assert "“mine”" in subtitle and "“target”" in subtitle and chart.caption in subtitle
