from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.error_coverage import engines
from tenfold.limits import Limits
from tenfold.resampling import ONE_REPEAT_FROM, Bootstrap, Holdout, KFold, Subsampling
from tenfold.schemas import Request
from tenfold.studies.assessment import Assessment, ResamplingDesign, assess
from tenfold.studies.parts import Batch

ONE_NN = {"type": "knn", "params": {"n_neighbors": 1}}


def only(*types):
    return lambda data: [{"type": each} for each in types]


@pytest.mark.parametrize(
    "resampling",
    [KFold(k=4, repeats=3), Subsampling(repeats=12, test_size=0.2), Bootstrap(rounds=12, estimator="oob")],
    ids=repr,
)
def test_the_cut_into_parts_changes_nothing(resampling):
    engine, metrics = next(engines("balanced classes", 50, range(1), only("lda", "tree"))), ["f1", "roc_auc", "brier"]
    design = replace(ResamplingDesign.of(engine, resampling, metrics, Request()), kept_splits=12)
    cuts = {(1,): [0, 1, 3, 10, 12], (0,): [0, 5, 12]}
    batches = [Batch(which, slice(*run), 0) for which, edges in cuts.items() for run in pairwise(edges)]
    batches += [Batch((0, 1), run, 0) for run in design.runs()[1:]]
    pieced = Assessment.of(design, batches, [design.run(engine, batch) for batch in batches])
    for found, whole in zip(
        pieced.estimates(), assess(engine, resampling, metrics, Request()).estimates(), strict=True
    ):
        for name in metrics:
            assert found[name].model_dump() == pytest.approx(whole[name].model_dump())
    expected = engine.predict(design.splits, [1, 0], scores=True).test.scores
    assert np.array_equal(pieced.collected.predictions([1, 0]).scores, expected)


@pytest.mark.parametrize("resampling", [KFold(k=2, repeats=40), Bootstrap(rounds=80)], ids=repr)
def test_parts_hold_sums_in_place_of_many_predictions(resampling):
    engine = next(engines("normal errors", 30_000, range(1), only("baseline")))
    design = ResamplingDesign.of(engine, resampling, ["mse"], Request())
    parts = [design.run(engine, batch) for batch in design.cut(engine, Limits())]
    assert sum(np.size(value) for part in parts for value in part.values()) < 30_000


def test_a_holdout_error_rate_gets_wilsons_interval():
    engine = next(engines("balanced classes", 1000, range(1), only("lda")))
    estimate = assess(engine, Holdout(test_size=400), ["error_rate"], Request()).estimates()[0]["error_rate"]
    wilson = binomtest(round(400 * estimate.value), 400).proportion_ci(method="wilson")
    assert [estimate.lower, estimate.upper] == pytest.approx(list(wilson), abs=5e-4)


def test_the_default_interval_covers_a_known_error_without_being_wide():
    """Least squares with p normal inputs and n rows errs by σ²(1 + 1/n)(n − 2)/(n − p − 2)."""
    figures, rng = [], np.random.default_rng(0)
    for engine in engines("normal errors", 50, range(200), only("linear")):
        engine = replace(engine, data=replace(engine.data, y=rng.exponential(size=50)))
        estimate = assess(engine, KFold(k=10, repeats=3), ["mse"], Request()).estimates()[0]["mse"]
        figures.append([estimate.value, estimate.lower, estimate.upper])
    (values, lowers, uppers), truth = np.transpose(figures), (1 + 1 / 45) * 43 / 39
    assert np.mean((lowers < truth) & (truth < uppers)) >= 0.9
    assert np.mean(uppers - lowers) < 1.4 * 3.92 * values.std()


def test_copies_in_a_group_do_not_narrow_the_interval():
    engine = next(engines("normal errors", 60, range(1), only("linear")))
    rows = np.arange(60).repeat(5)
    copied = replace(engine, data=replace(engine.data.take(rows), groups=rows))
    plain, grouped = (assess(each, KFold(), ["mse"], Request()).estimates()[0]["mse"] for each in (engine, copied))
    assert [grouped.lower, grouped.upper] == pytest.approx([plain.lower, plain.upper])


@pytest.mark.parametrize(("learner", "wider"), [("linear", 1), ("knn", 2**0.5)])
def test_one_repeat_of_a_large_table_measures_the_training_from_the_training_rows(learner, wider):
    """A stable learner loses no width, and one that memorises its rows gets the cap."""
    engine = next(
        engines(
            "normal errors", ONE_REPEAT_FROM, range(1), lambda data: [ONE_NN if learner == "knn" else {"type": learner}]
        )
    )
    design = replace(ResamplingDesign.of(engine, KFold(k=5), ["mean_error"], Request()), kept_splits=5)
    batch = Batch((0,), slice(0, 5), 0)
    assessment = Assessment.of(design, [batch], [design.run(engine, batch)])
    (found,), predictions = assessment.of_metric("mean_error"), assessment.collected.predictions([0])
    plain = 1.96 * np.std(engine.data.y[predictions.rows] - predictions.values) / ONE_REPEAT_FROM**0.5
    assert found.upper - found.value == pytest.approx(wider * plain, rel=0.06)


def test_the_bootstraps_interval_holds_each_of_its_estimators():
    engine = next(engines("random labels", 200, range(1), lambda data: [ONE_NN]))
    (found,) = assess(engine, Bootstrap(rounds=20, estimator="e632"), ["error_rate"], Request()).of_metric("error_rate")
    assert found.lower < found.value < 0.36 < 0.5 < found.upper
