"""The Python interface gives what HTTP gives."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from tenfold import InputError, Tenfold, TenfoldError
from tenfold.evaluation import ENDPOINTS
from tenfold.studies import STUDIES
from tests.servers import free_port, study


def method(tf, group, name):
    return getattr(getattr(tf, group), name.replace("-", "_"))


@pytest.mark.parametrize("name", ENDPOINTS)
def test_each_endpoint_has_a_method_with_its_answer(local, remote, client, name):
    example = ENDPOINTS[name].example
    expected = client.post(f"/v1/metrics/{name}", json=example).json()
    for tf in (local, remote):
        result = method(tf, "metrics", name)(**example)
        assert result.model_dump(mode="json") == expected
        assert len(result.to_frame()) and result.predictions is None
    assert set(inspect.signature(method(local, "metrics", name)).parameters) == {
        "table",
        *ENDPOINTS[name].request.model_fields,
    }


@pytest.mark.parametrize("kind", STUDIES)
def test_each_study_has_a_method_with_its_answer(local, client, kind):
    result = method(local, "studies", kind)(**STUDIES[kind].example)
    assert result.model_dump(mode="json") == study(client, kind, STUDIES[kind].example)
    assert len(result.to_frame())


def test_arrays_come_in_any_container(local, remote):
    rng = np.random.default_rng(0)
    truth, score = rng.choice(["no", "yes"], 1500), rng.random(1500)
    forms = [
        (truth.tolist(), tuple(score)),
        (truth, score),
        (pd.Series(truth, dtype="category"), pd.Series(score, dtype="Float64")),
        (pl.Series(truth), pl.Series(score).to_arrow()),
        (truth == "yes", score),
        (truth, pd.DataFrame({"yes": score, "no": 1 - score})),
    ]
    found = {
        tf.metrics.classification(y_true=y, y_score=p).metrics["roc_auc"].value
        for y, p in forms
        for tf in (local, remote)
    }
    assert len(found) == 1


def test_a_result_has_a_frame_predictions_and_a_report(local, numbers, tmp_path):
    result = local.studies.error(numbers, target="y", metrics=["mse"], resampling={"method": "kfold", "k": 2})
    assert result.to_frame()["name"].tolist() == ["baseline", "ridge", "hist_gradient_boosting"]
    assert sorted(set(result.predictions["row"])) == sorted(set(range(82)) - {3, 40})
    assert "<svg" in result.report(tmp_path).read_text()
    assert result._repr_html_().startswith('<iframe srcdoc="&lt;!')
    assert "hist_gradient_boosting" in repr(result)


def test_bad_input_is_one_kind_of_error(local, remote, numbers):
    for tf in (local, remote):
        for table, fields, words in [
            (numbers, {"target": "z"}, "no column 'z'"),
            (numbers, {"traget": "y"}, "Did you mean 'target'"),
            ("absent.csv", {}, "cannot be read"),
            ("absent", {}, "no dataset 'absent'"),
            (np.zeros((3, 3)), {}, "by keyword"),
        ]:
            with pytest.raises(InputError, match=words):
                tf.studies.error(table, **fields)


def test_a_missing_server_is_named():
    with Tenfold(f"http://127.0.0.1:{free_port()}") as tf, pytest.raises(TenfoldError, match="No server answers"):
        tf.metrics.regression(y_true=[1, 2], y_pred=[1, 2])


@pytest.mark.parametrize("y", [[0, 1, 1, 0], [True, False, True, False], [2, 0, 1, 1]])
def test_predict_proba_needs_no_labels_where_classes_are_positions(local, y):
    scores = np.random.default_rng(0).dirichlet(np.ones(len(set(y))), 4)
    result = local.metrics.classification(y_true=y, y_score=scores)
    assert result.metrics["log_loss"].value == pytest.approx(log_loss(y, scores))
    with pytest.raises(InputError, match="classes_"):
        local.metrics.classification(y_true=np.add(y, 1), y_score=scores)


def test_a_splitter_object_is_refused_with_the_remedy(local, numbers):
    with pytest.raises(InputError, match="predefined"):
        local.studies.error(numbers, target="y", resampling=KFold())
