import numpy as np
import pytest

from tenfold.studies import run_study

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, 120))
NUMBERS = A + 0.5 * NOISE
CLASSES = (NUMBERS > 0).astype(int)


def warnings(y=NUMBERS, learners=("tree",), columns=None, rows=slice(None), kind="error", **extra):
    table = {
        name: np.asarray(values)[rows].tolist() for name, values in ({"a": A, "b": B, "y": y} | (columns or {})).items()
    }
    body = {"dataset": table, "target": "y", "learners": list(learners), "resampling": {"method": "kfold", "k": 5}}
    return {notice.code: notice.message for notice in run_study(kind, body | extra).result.warnings}


@pytest.mark.parametrize("kind", ["error", "selection"])
def test_sound_data_has_no_warning(kind):
    assert warnings(NUMBERS, ["baseline", "linear", "knn"], kind=kind) == {}
    assert warnings(CLASSES, ["baseline", "lda", "knn"], kind=kind) == {}


@pytest.mark.parametrize(
    ("y", "leak"),
    [
        (NUMBERS, np.exp(NUMBERS)),
        (NUMBERS, NUMBERS + 0.02 * B),
        (CLASSES, CLASSES + 0.1 * B),
        (CLASSES, np.array(list("pqrstu"))[CLASSES + 2 * (np.arange(120) % 3)]),
        (CLASSES, np.where(CLASSES, B, None)),
    ],
)
def test_a_feature_that_gives_the_target_away(y, leak):
    assert "feature 'leak' predicts" in warnings(y, columns={"leak": leak})["leaking_feature"]
    assert "leaking_feature" not in warnings(y, [{"type": "tree", "features": ["a"]}], {"leak": leak})


def test_a_leak_is_found_for_a_rare_class_in_many_rows():
    y = (np.arange(20_000) % 1000 == 0).astype(int)
    noise = np.random.default_rng(1).random((2, len(y)))
    found = warnings(y, ["naive_bayes"], {"a": noise[0], "b": noise[1] + y})
    assert "feature 'b' predicts" in found["leaking_feature"]


def test_duplicates_count_unless_grouped_or_explained_by_chance():
    rows = np.r_[0:120, 0:30]
    assert warnings(rows=rows)["duplicate_rows"].startswith("30 of 150")
    assert "duplicate_rows" not in warnings(rows=rows, groups=rows.tolist())
    assert "duplicate_rows" not in warnings(CLASSES, columns={"a": np.round(A), "b": np.sign(B)})
    visit = np.arange(120) % 8
    assert "duplicate_rows" not in warnings(np.round(NOISE, 1), columns={"a": visit, "b": 2 * visit, "c": -visit})


def test_unscaled_features_matter_only_to_distances():
    columns, scaled = {"b": 1000 * B}, {"type": "knn", "preprocess": [{"type": "standardize"}]}
    assert "'b' varies" in warnings(learners=["knn"], columns=columns)["unscaled_features"]
    assert "unscaled_features" not in warnings(learners=[scaled, "tree"], columns=columns)


def test_a_class_too_rare_for_the_folds():
    assert "'few' occurs in only 4 rows" in warnings(np.where(np.arange(120) < 4, "few", "many"))["rare_class"]


def test_fits_that_did_not_converge():
    assert "5 fits of" in warnings(CLASSES, [{"type": "logistic", "params": {"max_iter": 1}}])["not_converged"]


@pytest.mark.parametrize("kind", ["error", "selection"])
@pytest.mark.parametrize("key", ["grid", "tune"])
def test_the_best_value_at_the_edge(kind, key):
    def tried(values):
        return warnings(learners=[{"type": "knn", key: {"n_neighbors": values}}], kind=kind)

    assert "n_neighbors for 'knn', 30, is the smallest" in tried([30, 50, 70])["grid_edge"]
    assert "grid_edge" not in tried([1, 8, 70])


def test_the_first_look_does_not_ask_for_a_longer_grid():
    body = {"X": A[:, None], "y": A + 0.001 * NOISE, "resampling": {"method": "holdout"}}
    result = run_study("error", body).result
    assert result.candidates[1].tuned[0].params == {"alpha": 0.01}
    assert "grid_edge" not in {notice.code for notice in result.warnings}


@pytest.mark.parametrize("kind", ["error", "selection"])
def test_no_better_than_the_baseline(kind):
    assert "'linear'" in warnings(NOISE, ["linear"], kind=kind)["no_better_than_baseline"]
    assert "'lda'" in warnings((NOISE > 0).astype(int), ["lda"], kind=kind, metrics=["mcc"])["no_better_than_baseline"]
