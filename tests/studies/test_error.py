import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score

from tenfold.errors import InputError
from tenfold.metrics import METRICS
from tenfold.studies import run_study

ROOT = Path(__file__).parents[2]
PENGUINS = (ROOT / "examples/penguins.csv").read_bytes()
R = json.loads((ROOT / "tests/reference/penguins.expected.json").read_text())["values"]
AWKWARD = {case["id"]: case for case in json.loads((ROOT / "tests/reference/awkward-inputs.json").read_text())}
ONE_NN = {"type": "knn", "params": {"n_neighbors": 1}}
LOO = {"method": "loo"}
METHODS = [
    {"method": "holdout"},
    {"method": "kfold", "k": 3, "repeats": 2},
    {"method": "subsampling", "repeats": 7, "test_size": 0.3},
    {"method": "time_series", "k": 2},
    {"method": "bootstrap", "rounds": 8},
    {"method": "bootstrap", "rounds": 8, "estimator": "optimism"},
]


def study(file=None, **body):
    return run_study("error", body, file).result


def sample(rows=60, classes=False, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    y = X[:, 0] + rng.normal(size=rows)
    return X, (y > 0).astype(int) if classes else y


def arrays(X, y):
    return {"X": X.tolist(), "y": y.tolist()}


def predefined(folds):
    return {"method": "predefined", "folds": list(map(int, folds))}


def test_leave_one_out_on_penguins_matches_r():
    mass = study(PENGUINS, target="body_mass_g", missing="drop", learners=["linear"], resampling=LOO)
    assert mass.candidates[0].metrics["mse"].value == pytest.approx(R["mass.loo_mse"], rel=1e-9)
    measurements = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
    complete = pl.read_csv(PENGUINS, null_values="NA").drop_nulls().write_csv().encode()
    species = study(complete, target="species", features=measurements, learners=["lda"], resampling=LOO)
    assert species.candidates[0].metrics["error_rate"].value == pytest.approx(R["species_lda_4_measurements.loo_error"])
    assert np.sum(species.candidates[0].confusion_matrix) == 333


def test_losses_are_pooled_and_ranks_are_averaged_fold_by_fold():
    (X, y), folds = sample(61, classes=True), np.arange(61) % 4
    names = ["f1", "log_loss", "roc_auc"]
    found = study(**arrays(X, y), learners=["logistic"], resampling=predefined(folds), metrics=names).candidates[0]
    model, splits = LogisticRegression(solver="newton-cholesky", tol=1e-10), PredefinedSplit(folds)
    scores = cross_val_predict(model, X, y, cv=splits, method="predict_proba")[:, 1]
    areas = cross_val_score(model, X, y, cv=splits, scoring="roc_auc")
    expected = [reference.f1_score(y, scores > 0.5), reference.log_loss(y, scores), areas.mean()]
    assert [found.metrics[name].value for name in names] == pytest.approx(expected)
    assert found.confusion_matrix == reference.confusion_matrix(y, scores > 0.5).tolist()
    assert np.trapezoid(found.curves.roc.tpr, found.curves.roc.fpr) == pytest.approx(reference.roc_auc_score(y, scores))


def test_a_holdout_gives_one_models_test_and_training_error():
    (X, y), test = sample(), np.arange(60) >= 40
    result = study(**arrays(X, y), learners=["linear"], resampling={"method": "holdout", "test": test.tolist()})
    model, found = LinearRegression().fit(X[~test], y[~test]), result.candidates[0]
    assert found.metrics["r2"].value == pytest.approx(model.score(X[test], y[test]))
    assert found.training["r2"] == pytest.approx(model.score(X[~test], y[~test]))
    assert (result.estimand.kind, result.estimand.train_rows, result.estimand.test_rows) == ("conditional", 40, 20)


def test_the_bootstrap_matches_a_plain_loop():
    X, y = sample(30)
    samples = np.random.default_rng(1).integers(30, size=(15, 30))
    losses = np.array([(y - LinearRegression().fit(X[rows], y[rows]).predict(X)) ** 2 for rows in samples])
    omitted = np.array([~np.isin(np.arange(30), rows) for rows in samples])
    fitted = LinearRegression().fit(X, y).predict(X)
    apparent = np.mean((y - fitted) ** 2)
    optimism = np.mean([loss.mean() - loss[rows].mean() for loss, rows in zip(losses, samples, strict=True)])
    resampling = {"method": "bootstrap", "indices": samples.tolist(), "estimator": "optimism"}
    found = study(**arrays(X, y), learners=["linear"], resampling=resampling).candidates[0]
    figures = found.bootstrap["mse"]
    assert figures.apparent == found.training["mse"] == pytest.approx(apparent)
    assert figures.oob == pytest.approx(np.ma.array(losses, mask=~omitted).mean(axis=0).mean())
    assert figures.no_information == pytest.approx(np.mean((y[:, None] - fitted) ** 2))
    assert found.metrics["mse"].value == figures.optimism == pytest.approx(apparent + optimism)


@pytest.mark.parametrize("resampling", METHODS, ids=str)
@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("kind", ["error", "selection"])
def test_every_metric_has_an_interval_in_its_range(kind, task, resampling):
    names = [name for name, metric in METRICS.items() if metric.task == task]
    learners = ["linear", "ridge"] if task == "regression" else ["lda", "naive_bayes"]
    body = arrays(*sample(90, task == "classification")) | {"learners": learners, "metrics": names}
    body |= {"costs": [[0, 1], [3, 0]]} if task == "classification" else {}
    result = run_study(kind, body | {"resampling": resampling, "groups": (np.arange(90) // 2).tolist()}).result
    for name, estimate in (result.candidates[0] if kind == "error" else result).metrics.items():
        assert METRICS[name].low <= estimate.lower <= estimate.value <= estimate.upper <= METRICS[name].high, name
        assert estimate.lower < estimate.upper, name
    for difference in result.differences if kind == "error" else ():
        assert difference.lower <= difference.value <= difference.upper
        assert (difference.p_value < 0.05) == (not difference.lower <= 0 <= difference.upper)


def test_random_labels_give_the_known_bootstrap_figures():
    figures, areas = [], []
    for seed in range(8):
        body = arrays(sample(200, seed=seed)[0], np.arange(200) % 2)
        result = study(**body, learners=[ONE_NN], resampling={"method": "bootstrap", "rounds": 20})
        found = result.candidates[0]
        figures.append([found.bootstrap["error_rate"].e632, found.metrics["error_rate"].value])
        areas.append(found.metrics["roc_auc"].value)
    assert np.mean(figures, axis=0) == pytest.approx([0.316, 0.5], abs=0.04)
    assert np.mean(areas) == pytest.approx(0.5, abs=0.04)


def test_tuning_inside_a_bootstrap_does_not_learn_from_copies():
    """Were copies on both sides of an inner split, one neighbour would look best on noise."""
    X, y = sample(120)[0], sample(120, seed=1)[1]
    learner = {"type": "knn", "tune": {"n_neighbors": [1, 25]}}
    found = study(**arrays(X, y), learners=[learner], resampling={"method": "bootstrap", "rounds": 10}).candidates[0]
    assert [(pick.params, pick.share) for pick in found.tuned] == [({"n_neighbors": 25}, 1.0)]


def test_many_candidates_are_compared_with_the_best_whose_luck_is_taken_out():
    gains = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        columns = {f"x{place}": rng.normal(size=30).tolist() for place in range(60)}
        learner = {"type": "linear", "grid": {"features": [[name] for name in columns]}}
        table = columns | {"y": rng.normal(size=30).tolist()}
        result = study(
            dataset=table, target="y", learners=[learner], metrics=["r2"], resampling=predefined([0, 1, 2] * 10)
        )
        assert {each.b for each in result.differences} == {result.best.name}
        assert len(result.differences) == 59
        gains.append([result.best.score.value, result.best.corrected.value])
    naive, corrected = np.mean(gains, axis=0)
    assert corrected < 0 < 0.08 < naive


def test_the_best_of_many_memorisers_on_noise_is_corrected_to_chance():
    corrected = []
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(40, 100))
        learner = ONE_NN | {"grid": {"features": [[f"x{place}"] for place in range(100)]}}
        body = arrays(X, np.arange(40) % 2) | {"learners": [learner], "metrics": ["error_rate"]}
        corrected.append(study(**body, resampling={"method": "kfold", "k": 2}).best.corrected.value)
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.03)


def test_the_baselines_recall_allows_for_either_class_being_the_larger():
    def recall(positives):
        body = arrays(sample()[0], (np.arange(60) < positives).astype(int))
        return study(**body, learners=["baseline"], metrics=["recall"]).candidates[0].metrics["recall"]

    fewer, more, rare = recall(27), recall(33), recall(15)
    assert (fewer.value, more.value, rare.value) == (0, 1, 0)
    assert max(more.lower, rare.upper) < 0.5 < fewer.upper


def test_differences_are_paired():
    learners = ["linear", {"type": "linear", "name": "same"}, "baseline"]
    same, better, _ = study(**arrays(*sample(200)), learners=learners, metrics=["mse"]).differences
    assert (same.value, same.p_value, same.p_adjusted) == (0, 1, 1)
    assert better.upper < 0
    assert better.p_adjusted == pytest.approx(3 * better.p_value)


def test_a_failed_candidate_has_a_cause_and_no_figures():
    X, y = sample(12)
    greedy = {"type": "knn", "params": {"n_neighbors": 8}}
    result = study(**arrays(X, y), learners=["linear", greedy], resampling=predefined([0] * 6 + [1] * 3 + [2] * 3))
    sound, failed = result.candidates
    assert sound.metrics["mse"].value > 0
    assert failed.failure
    assert {(each.value, failed.failure in each.reason) for each in failed.metrics.values()} == {(None, True)}
    assert result.differences[0].value is None
    assert "candidate_failed" in [notice.code for notice in result.warnings]


def test_the_download_points_at_the_source_rows():
    outcome = run_study("error", {"target": "body_mass_g", "learners": ["linear", "baseline"]}, PENGUINS)
    table, masses = outcome.predictions, pl.read_csv(PENGUINS, null_values="NA")["body_mass_g"]
    assert table.height == 342 * 3 * 2
    assert masses.gather(table["row"]).to_list() == table["y_true"].to_list()
    for candidate in outcome.result.candidates:
        own = table.filter(candidate=candidate.name)
        assert ((own["y_true"] - own["y_pred"]) ** 2).mean() == pytest.approx(candidate.metrics["mse"].value)


def test_intervals_can_be_left_out_and_one_test_row_has_none():
    body = arrays(*sample()) | {"learners": ["linear", "baseline"]}
    assert study(**body, intervals=False).candidates[0].metrics["mse"].lower is None
    lone = study(**body, resampling={"method": "holdout", "test_size": 1})
    assert lone.candidates[0].metrics["mse"].lower is lone.differences[0].p_value is None
    assert "two or more" in lone.candidates[0].metrics["mse"].reason


def test_huge_targets_keep_their_intervals():
    X, y = sample()
    small, huge = (study(**arrays(X, y * scale), learners=["linear"]).candidates[0] for scale in (1, 1e100))
    assert huge.metrics["mse"].upper == pytest.approx(small.metrics["mse"].upper * 1e200)


def awkward(name, learner, **extra):
    given = AWKWARD[name]["input"]
    body = {key: given[key] for key in ("X", "y", "target") if key in given} | {"learners": [learner]}
    body |= {"resampling": predefined(given["folds"])} if "folds" in given else {}
    return run_study("error", body | extra, given["csv"].encode() if "csv" in given else None), AWKWARD[name][
        "expected"
    ]


def first(outcome, metric):
    return outcome.result.candidates[0].metrics[metric]


def test_leave_one_out_has_no_auc():
    area = first(awkward("leave-one-out-auc", "baseline")[0], "roc_auc")
    assert area.value is None
    assert "Pooling" in area.reason


def test_rows_sorted_by_class():
    outcome, expected = awkward("rows-sorted-by-class", ONE_NN, resampling={"method": "kfold", "k": 3})
    assert first(outcome, "error_rate").value == expected["error_stratified"]
    assert first(outcome, "error_rate").upper > 0.3


@pytest.mark.parametrize("name", ["pandas-index-column", "id-column"])
def test_identifiers_are_no_features(name):
    outcome, expected = awkward(name, ONE_NN)
    assert outcome.result.data.features == expected["features"]
    assert first(outcome, "error_rate").value == expected["loo_error"]


def test_a_category_unseen_in_training():
    outcome, expected = awkward("category-unseen-in-training", "linear")
    assert outcome.predictions.sort("row")["y_pred"].to_list() == pytest.approx(expected["predictions"])
    assert first(outcome, "mse").value == pytest.approx(expected["mse"])


def test_a_feature_too_big_for_float32():
    with pytest.raises(InputError, match="Column 'x0'"):
        awkward("feature-too-big-for-float32", "tree")
    scaled = {"type": "tree", "preprocess": [{"type": "standardize"}]}
    outcome, expected = awkward("feature-too-big-for-float32", scaled)
    assert first(outcome, "error_rate").value == expected["error"]


def test_features_are_selected_inside_each_fold():
    """With its covariance shrunk to the identity, and equal classes, LDA is the nearest centroid."""
    step = {"type": "select_k_best", "params": {"k": 5}}
    learner = {"type": "lda", "params": {"solver": "lsqr", "shrinkage": 1.0}, "preprocess": [step]}
    outcome, expected = awkward("selection-before-cv", learner)
    assert first(outcome, "error_rate").value == pytest.approx(expected["error"])


def test_632plus_worse_than_chance():
    resampling = {"method": "bootstrap", "indices": AWKWARD["632plus-worse-than-chance"]["input"]["bootstrap_indices"]}
    outcome, expected = awkward("632plus-worse-than-chance", ONE_NN, resampling=resampling)
    renamed = expected | {"oob": expected["loo_boot"], "e632plus": expected["e632plus_additive_form"]}
    figures = outcome.result.candidates[0].bootstrap
    assert figures["error_rate"].model_dump() == pytest.approx(
        {name: renamed[name] for name in figures["error_rate"].model_dump()}
    )
    assert figures["accuracy"].e632plus == pytest.approx(1 - renamed["e632plus"])


def test_too_many_predictions_are_refused_before_any_fit():
    learner = {"type": "ridge", "grid": {"alpha": list(range(1, 2001))}}
    with pytest.raises(InputError, match="predictions in one round"):
        study(problem={"name": "curve", "n": 60_000}, learners=[learner])
