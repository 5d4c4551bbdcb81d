"""`by` and `weak_segments`."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from tenfold.errors import InputError
from tests.metrics.made_up import ask, ask_table

OPS = {"==": np.equal, "<=": np.less_equal, ">": np.greater}


def patients(rows, seed=0):
    rng = np.random.default_rng(seed)
    risk = special.expit(2 * rng.normal(size=rows) - 0.5)
    return pl.DataFrame(
        {
            "y_true": (rng.random(rows) < risk).astype(int),
            "y_score": risk,
            "other": special.expit(special.logit(risk) + rng.normal(size=rows)),
            "age": rng.integers(18, 80, rows),
            "region": rng.choice(list("abcd"), rows),
            "clinic": rng.integers(40, size=rows),
            "weight": rng.integers(1, 4, rows),
            "fold": np.arange(rows) % 4,
        }
    )


def meets(table, rule):
    return np.logical_and.reduce([OPS[each.op](table[each.column].to_numpy(), each.value) for each in rule])


TABLE = patients(600)
METRICS = ["accuracy", "recall", "roc_auc", "brier"]


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"groups": "clinic"},
        {"weights": "weight"},
        {"weights": "weight", "weight_type": "frequency"},
        {"folds": "fold", "groups": "clinic"},
        {"time": "clinic"},
    ],
)
def test_a_segment_is_scored_as_its_rows_alone_would_be(design):
    asked = {"metrics": METRICS, "curves": False, **design}
    result = ask_table("classification", TABLE, by=["region", "age"], **asked)
    for column in ("region", "age"):
        assert sum(each.n for each in result.segments if each.column == column) == result.n
    for segment in result.segments[::3]:
        inside = meets(TABLE, segment.rule)
        own, rest = (ask_table("classification", TABLE.filter(rows), **asked).metrics for rows in (inside, ~inside))
        assert list(segment.metrics) == [*METRICS, "selection_rate"]
        for name in METRICS:
            assert segment.metrics[name].model_dump() == pytest.approx(own[name].model_dump())
            gap = segment.gaps[name]
            assert gap.value == pytest.approx(own[name].value - rest[name].value)
            assert (gap.p_value < 0.05) == (not gap.lower <= 0 <= gap.upper) and gap.p_adjusted >= gap.p_value


def test_figures_equal_fairlearns():
    fairlearn = pytest.importorskip("fairlearn.metrics")
    from sklearn.metrics import precision_score

    theirs = fairlearn.MetricFrame(
        metrics={"selection_rate": fairlearn.selection_rate, "recall": fairlearn.true_positive_rate}
        | {"specificity": fairlearn.true_negative_rate, "precision": precision_score},
        y_true=TABLE["y_true"].to_numpy(),
        y_pred=(TABLE["y_score"].to_numpy() >= 0.5).astype(int),
        sensitive_features=TABLE["region"].to_list(),
    ).by_group
    for segment in ask_table("classification", TABLE, by="region").segments:
        assert {name: segment.metrics[name].value for name in theirs} == pytest.approx(dict(theirs.loc[segment.value]))


def test_a_gap_of_two_rates_has_newcombes_interval():
    """Example (a) of Newcombe (1998): 56 of 70 less 48 of 80."""
    right = np.repeat([1, 0, 1, 0], [56, 14, 48, 32])
    gap = ask("scores", models={"m": right}, by={"arm": ["a"] * 70 + ["b"] * 80}).segments[0].models["m"].gaps["mean"]
    assert (gap.value, gap.lower, gap.upper) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_groups_that_reach_into_both_segments_pair_them():
    rng = np.random.default_rng(1)
    marks = 5 * rng.normal(size=(200, 1)) + rng.normal(size=(200, 2)) + [0.2, 0]
    result = ask("scores", models={"m": marks.ravel()}, by={"eye": [0, 1] * 200}, groups=np.arange(400) // 2)
    gap, paired = result.segments[0].models["m"].gaps["mean"], stats.ttest_rel(*marks.T).confidence_interval()
    assert gap.upper - gap.lower == pytest.approx(paired.high - paired.low, rel=0.05)


def test_many_rows_get_the_gaps_of_the_long_way(monkeypatch):
    table = patients(12_000).with_columns(y_score=pl.when(region="a").then("other").otherwise("y_score"))
    quick = ask_table("classification", table, by="region", curves=False).segments[0].gaps
    monkeypatch.setattr("tenfold.evaluation.review.segments._MANY_ROWS", 10**9)
    for name, gap in ask_table("classification", table, by="region", curves=False).segments[0].gaps.items():
        assert quick[name].value == pytest.approx(gap.value, abs=1e-7)
        assert quick[name].upper - quick[name].lower == pytest.approx(gap.upper - gap.lower, rel=0.03)


def test_small_and_missing_segments_get_no_confident_number():
    site = ["big"] * 596 + ["lone"] + [None] * 3
    table = TABLE.with_columns(site=pl.Series(site), y_pred=pl.col("y_score"), same=1)
    _, lone, missing, everything = ask_table("classification", table.drop("y_pred"), by=["site", "same"]).segments
    assert (lone.n, missing.n, missing.value, missing.description) == (1, 3, None, "site missing")
    assert lone.metrics["accuracy"].upper - lone.metrics["accuracy"].lower > 0.7
    assert lone.metrics["roc_auc"].reason and lone.gaps["roc_auc"].reason and everything.gaps["brier"].reason
    lone = ask_table("regression", table, by="site").segments[1]
    assert lone.gaps["mae"].lower is None and lone.gaps["mae"].p_adjusted is None and lone.gaps["mae"].reason


def test_dates_and_numbers_are_cut_at_round_values():
    days = np.datetime64("2024-01-01") + np.arange(600)
    table = TABLE.with_columns(day=days, mostly=pl.Series(np.maximum(np.arange(600) - 550, 0) / 3))
    values = [each.value for each in ask_table("classification", table, by=["age", "day", "mostly"]).segments]
    assert values[:4] == ["up to 30", "over 30 up to 50", "over 50 up to 60", "over 60"]
    assert values[4].startswith("up to 2024-") and values[-2:] == ["up to 0", "over 0"]


def test_a_comparison_has_models_and_differences_in_each_segment():
    models = {"a": {"y_score": "y_score"}, "b": {"y_score": "other"}}
    asked = {"models": models, "metrics": ["roc_auc"]}
    segments = ask_table("comparison", TABLE, by=["region"], **asked).segments
    alone = ask_table("comparison", TABLE.filter(region="b"), **asked)
    assert segments[1].models["b"].metrics["roc_auc"] == alone.models["b"].metrics["roc_auc"]
    assert segments[1].differences[0].p_value == pytest.approx(alone.differences[0].p_value)
    least = min((each.differences[0] for each in segments), key=lambda each: each.p_value)
    assert least.p_adjusted == pytest.approx(4 * least.p_value)

    lines = [TABLE.with_columns(y_score=own["y_score"], name=pl.lit(name)) for name, own in models.items()]
    long = ask_table("comparison", pl.concat(lines), model="name", metrics=["roc_auc"], by=["region"])
    assert long.segments == segments


def test_a_model_without_scores_has_only_the_metrics_of_classes():
    table = TABLE.with_columns(guess=(pl.col("other") > 0.5).cast(int))
    models = {"a": {"y_score": "y_score"}, "b": {"y_pred": "guess"}}
    segment = ask_table("comparison", table, models=models, by=["region"], weak_segments=True).segments[0]
    assert "roc_auc" in segment.models["a"].gaps and "roc_auc" not in segment.models["b"].metrics


@pytest.mark.parametrize("design", [{}, {"groups": "clinic"}, {"weights": "weight"}, {"folds": "fold"}])
def test_a_planted_weak_segment_is_found_and_named(design):
    table = patients(6000)
    planted = (table["age"] > 60) & (table["region"] == "c")
    table = table.with_columns(y_score=pl.when(planted).then(pl.col("y_score").reverse()).otherwise("y_score"))
    asked = {"by": ["age", "region", "fold"], "weak_segments": True, "metrics": ["brier"], "curves": False}
    (weak,) = ask_table("classification", table, **asked, **design).weak_segments
    assert weak.description == "age over 60 and region c"
    assert weak.n == planted.sum() > 1.5 * weak.n_tested and weak.gap.lower > 0


@pytest.mark.parametrize("aware", [True, False])
def test_more_positives_do_not_make_a_segment_weak(aware):
    rng = np.random.default_rng(2)
    region = rng.integers(4, size=8000)
    prevalence = np.where(region == 0, 0.4, 0.05)
    truth = rng.random(8000) < prevalence
    evidence = 1.5 * (rng.normal(size=8000) + 1.5 * (truth - 0.5))
    risk = special.expit(evidence + special.logit(prevalence if aware else 0.14))
    result = ask("classification", y_true=truth, y_score=risk, by={"region": region}, weak_segments=True)
    assert result.segments[0].gaps["brier"].p_adjusted < 1e-6 and result.weak_segments == []


def test_weak_segments_of_numbers_and_of_bare_scores():
    rng = np.random.default_rng(3)
    x, truth = rng.random(2000), rng.normal(size=2000)
    guess = truth + rng.normal(size=2000) * np.where(x > 0.8, 4, 0.5)
    search = {"by": {"x": x}, "weak_segments": True}
    for weak in (
        ask("regression", y_true=truth, y_pred=guess, **search).weak_segments[0],
        ask("classification", y_true=truth > 0, y_score=guess, **search).weak_segments[0],
        ask("scores", models={"m": -np.abs(guess - truth)}, **search).weak_segments[0],
    ):
        assert weak.description == "x over 0.8"


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"by": ["name"]}, "600 different values"),
        ({"by": ["number"]}, "as an identifier does"),
        ({"by": ["regoin"]}, "Did you mean 'region'"),
        ({"by": {"x": [1, 2]}}, "same length"),
        ({"weak_segments": True}, "needs `by`"),
    ],
)
def test_bad_segments_are_refused(fields, said):
    table = TABLE.with_row_index("number").with_columns(name=pl.format("p{}", "number"))
    with pytest.raises(InputError, match=said):
        ask_table("classification", table, **fields)


@pytest.mark.parametrize("rows", [1, 2, 5, 70])
@pytest.mark.parametrize("design", [{}, {"groups": "region"}, {"folds": "fold"}, {"bootstrap_rounds": 10}])
def test_tiny_tables_and_empty_columns_are_answered(rows, design):
    table = TABLE.head(rows).with_columns(empty=None, y_pred="y_score", far=(pl.col("other") - 0.5) * 1e300)
    gate = {"each_segment": True, "rules": [{"metric": "mae", "at_most": 0.3}]}
    asked = {"by": ["empty", "far"], "weak_segments": True, "gate": gate, "metrics": ["mae", "r2"]}
    result = ask_table("regression", table, **asked, **design)
    assert sum(each.n for each in result.segments) == 2 * rows and result.weak_segments == []
    assert rows > 5 or result.gate.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["02134", "90210", "NA"], ["c 02134", "c 90210", "c missing"]),
        (["1.1", "1.10", "1.2"], ["c 1.1", "c 1.10", "c 1.2"]),
        (["10", "2.0", "2"], ["c 2", "c 10"]),
        (["missing", "z", None], ["c 'missing'", "c z", "c missing"]),
    ],
)
def test_segments_keep_the_spelling_of_codes(cells, named):
    table = pl.DataFrame({"y_true": np.arange(12.0), "y_pred": np.arange(12.0) + 1, "c": cells * 4})
    assert [each.description for each in ask_table("regression", table, by="c").segments] == named


@pytest.mark.parametrize("cells", [[True, False], np.array([True, False])])
def test_true_and_false_name_their_segments(cells):
    rows = {"y_true": [1.0, 2.0], "y_pred": [2.0, 4.0]}
    for result in (
        ask("regression", **rows, by={"c": cells}),
        ask_table("regression", pl.DataFrame(rows | {"c": cells}), by="c"),
    ):
        assert {each.description: each.metrics["mae"].value for each in result.segments} == {"c False": 2, "c True": 1}
