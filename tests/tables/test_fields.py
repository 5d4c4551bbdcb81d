import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from tenfold.limits import Limits
from tenfold.tables import parse_json
from tests.tables.reading import AWKWARD, LIMITS, column_file, fields_of, refusal, written


def coded(*columns, declared=None, **options):
    return fields_of(**options).labels(dict(zip(("/y_true", "/y_pred"), columns, strict=False)), declared)


def in_file(cells, declared=None, **options):
    return fields_of(column_file(cells), **options).labels({"/y_true": "a"}, declared)


def test_label_spellings():
    case = AWKWARD["label-spellings"]
    labels = coded(*case["input"].values())
    assert list(labels.classes) == case["expected"]["labels"]
    assert confusion_matrix(*labels.codes).tolist() == case["expected"]["confusion"]


def test_na_is_a_real_label_only_when_the_request_says_so():
    case = AWKWARD["na-is-a-real-label"]
    columns = {"/y_true": "truth", "/y_pred": "pred"}
    refusal(lambda: fields_of(case["input"]["csv"]).labels(columns), "'NA'", "na_values")
    labels = fields_of(case["input"]["csv"], na_values=[]).labels(columns)
    assert list(labels.classes) == case["expected"]["labels"]
    assert confusion_matrix(*labels.codes).tolist() == case["expected"]["confusion"]
    assert in_file(["a", "NA", "b"], na_values=["NA"]).codes[0].tolist() == [0, -1, 1]
    assert in_file(["EU", "NA"], declared=["NA", "EU"]).codes[0].tolist() == [1, 0]
    assert in_file(["none", "mild"]).classes == ("mild", "none")
    assert coded(["NA", "EU"]).classes == ("EU", "NA")
    refusal(lambda: coded([0, 1, "NA"]), "na_values")


def test_excel_csv():
    case = AWKWARD["excel-csv"]
    fields = fields_of(case["input"]["csv"])
    truth, scores = fields.labels({"/y_true": "truth"}).codes[0], fields.numbers("score", "/y_score")
    assert roc_auc_score(truth, scores) == pytest.approx(case["expected"]["auc"])


def test_infinite_scores_are_numbers_only_where_they_are_allowed():
    scores = AWKWARD["infinite-scores"]["input"]["scores"]
    assert fields_of().numbers(scores, "/y_score", infinite=True).tolist() == list(map(float, scores))
    refusal(lambda: fields_of().numbers(scores, "/y_pred"), "/y_pred", "1, 2, 7")


def test_column_shaped_predictions_are_flattened():
    column = AWKWARD["column-shaped-predictions"]["input"]["y_pred"]
    assert fields_of().numbers(column, "/y_pred").tolist() == [1.5, 2, 6, 11]
    refusal(lambda: fields_of().numbers([[1, 2], [3, 4]], "/y_pred"), "2 values in each row")


def test_fractions_are_not_classes():
    error = refusal(lambda: coded(*AWKWARD["probabilities-sent-as-labels"]["input"].values()), "y_score")
    assert error.pointer == "/y_pred"
    refusal(lambda: coded(np.linspace(0, 1, 50).tolist()), "regression")


@pytest.mark.parametrize(
    ("truth", "predicted", "classes"),
    [
        ([True, False], ["TRUE", "false"], (False, True)),
        ([True, False], [1, 0], (0, 1)),
        ([1, 100000], ["1.000000000000000000e+00", "1e+05"], (1, 100000)),
        (["250.1", "250.10"], ["250.1", "250.10"], ("250.1", "250.10")),
        ([" cat", "dog "], ["cat", "dog"], ("cat", "dog")),
        (["Yes", "NO"], ["yes", "no"], ("NO", "Yes")),
        (["é", "e"], ["e\u0301", "e"], ("e", "é")),
        ([10, 9], ["10", "9"], (9, 10)),
        (["01234", "1E3"], ["01234", "1E3"], ("01234", "1E3")),
        ([2**53, 2**53 + 1], [str(2**53), str(2**53 + 1)], (2**53, 2**53 + 1)),
        ([10**30, 10**30 + 1], [str(10**30), str(10**30 + 1)], (str(10**30), str(10**30 + 1))),
    ],
)
def test_one_class_for_each_meaning(truth, predicted, classes):
    labels = coded(truth, predicted)
    assert repr(labels.classes) == repr(classes)
    assert labels.codes[0].tolist() == labels.codes[1].tolist()


@pytest.mark.parametrize("pair", [("Cat", "cat"), ("not spam", "not  spam"), ("07", 7)])
def test_labels_that_are_alike_are_never_separated_or_joined_silently(pair):
    refusal(lambda: coded([pair[0], "x"], [pair[1], "x"]), "similar_labels", repr(pair[0]))
    assert len(coded([*pair, "x"], similar_labels="merge").classes) == 2
    assert len(coded([*pair, "x"], similar_labels="keep").classes) == 3
    assert coded(list(pair), declared=list(pair)).codes[0].tolist() == [0, 1]


def test_a_stray_word_among_numbered_classes():
    cells = [0, 1] * 20 + ["error"]
    refusal(lambda: in_file(cells), "'error'", "row 41")
    assert in_file(cells, column_types={"a": "category"}).classes == (0, 1, "error")
    assert in_file([1, 2, "other"] * 5).classes == (1, 2, "other")


@pytest.mark.parametrize(
    ("labels", "positive"),
    [([0, 1], 1), ([-1, 1], 1), ([False, True], True), (["Yes", "no"], "Yes"), (["negative", "positive"], "positive")],
)
def test_usual_labels_decide_the_positive_class(labels, positive):
    for result in (coded(labels), coded(labels, declared=labels[::-1])):
        assert result.classes[result.positive(None)] == positive


def test_other_labels_need_the_positive_class_named():
    assert coded([1, 2]).positive(None) is None
    assert coded([1, 2]).positive("1.0") == 0
    assert coded(["ok", "fraud"]).positive("Fraud") == 0
    refusal(lambda: coded(["ok", "fraud"]).positive("bad"), "'fraud', 'ok'")


def test_listed_labels_fix_the_classes():
    assert coded([0, 0], declared=[1, 0]).codes[0].tolist() == [1, 1]
    refusal(lambda: coded([0, 2], [0, 1], declared=[0, 1]), "/y_true", "class 2")
    assert coded([0, 1], [0, 2], declared=[0, 1]).off_list == (2,)
    refusal(lambda: coded([0, 1], declared=[0, 1, "1"]), "once")


def test_missing_rows_are_named_or_dropped():
    fields = fields_of()
    labels = fields.labels({"/y_true": ["a", None, "b", "c"]})
    fields.numbers([0.1, 0.2, 0.3, float("nan")], "/y_score")
    refusal(lambda: fields.complete(drop=False), "/y_true", "row 2", '"drop"')
    kept = fields.complete(drop=True)
    assert (kept.tolist(), fields.dropped, labels.take(kept).classes) == ([0, 2], 2, ("a", "b"))


@pytest.mark.parametrize(
    ("value", "words"),
    [([1, 2], ["2 values", "/y_true has 3"]), ([], ["empty"]), ("score", ["no table"]), ([1, {}, 2], ["objects"])],
)
def test_a_field_of_the_wrong_shape(value, words):
    fields = fields_of()
    fields.numbers([1, 2, 3], "/y_true")
    assert refusal(lambda: fields.numbers(value, "/y_pred"), *words).pointer == "/y_pred"


def test_every_form_of_matrix():
    expected = [[1, 2], [3, 4], [5, 6]]
    for value in (expected, np.array(expected, float), ["a", "b"], {"p": "a", "q": [2, 4, 6]}):
        assert fields_of("a,b\n1,2\n3,4\n5,6").matrix(value, "/y_score").tolist() == expected
    assert fields_of().matrix([[1, 3, 5], [2, 4, 6]], "/predictions", transposed=True).tolist() == expected
    refusal(lambda: fields_of().matrix([[1, 2], [3]], "/y_score"), "row 2")


def test_too_many_classes():
    refusal(lambda: coded([1, 2, 3], limits=Limits(max_classes=2)), "TENFOLD_MAX_CLASSES")


@pytest.mark.parametrize("rows", [50, 12_000])
@pytest.mark.parametrize(
    "pool",
    [[0, 1], [-5, 3, 40], [1, 10**9], [2**60, 2**60 + 1], [True, False], [1.0, 2.0], ["a", "b", "ü"], ['"', ",", "a"]],
)
def test_codes_agree_with_numpy_by_every_route(pool, rows):
    values = [pool[place] for place in np.random.default_rng(0).integers(0, len(pool), rows)]
    classes, codes = np.unique(values, return_inverse=True)
    frame = pl.DataFrame({"a": values, "b": 0})
    routes = [(fields_of(), parse_json(json.dumps({"y_true": values}).encode(), LIMITS)["y_true"])]
    routes += [(fields_of(file), "a") for file in (frame.write_csv(), written(frame.write_parquet))]
    for fields, value in routes:
        labels = fields.labels({"/y_true": value})
        assert list(labels.classes) == classes.tolist()
        np.testing.assert_array_equal(labels.codes[0], codes)
        np.testing.assert_array_equal(fields.groups(value, "/groups"), codes)


def test_identifiers_that_floating_point_has_blurred_are_refused():
    refusal(lambda: fields_of().groups([1e17, 1.0], "/groups"), "as text")
