import time

import pytest

from tests.server.api.samples import PREDICTIONS_CSV, PREDICTIONS_MSE, problem


def test_a_dataset_is_described_used_and_deleted(client):
    response = client.post("/v1/datasets", files={"file": ("scores.csv", PREDICTIONS_CSV)})
    stored = response.json()
    assert (response.status_code, stored["name"], stored["rows"]) == (201, "scores.csv", 4)
    assert stored["columns"][1] == {"name": "y_pred", "type": "number", "missing": 0, "preview": [1.5, 2, 2, 4.5]}
    assert client.get(response.headers["location"]).json() == stored

    scored = client.post("/v1/metrics/regression", json={"dataset": stored["id"]}).json()
    assert scored["metrics"]["mse"]["value"] == PREDICTIONS_MSE

    assert client.delete(response.headers["location"]).status_code == 204
    problem(client.get(response.headers["location"]), 404)
    assert stored["id"] in problem(client.post("/v1/metrics/regression", json={"dataset": stored["id"]}), 404)


def test_reading_options_come_in_the_query_the_form_or_the_spec(client):
    table = b"code,size\n1,-99\n2,5\n1,none\n"
    fields = {"na_values": ["-99", "none"], "column_types": '{"code": "category"}'}
    spec = '{"na_values": ["-99", "none"], "column_types": {"code": "category"}}'
    for sent in (
        {"content": table, "params": fields},
        {"files": {"file": table}, "data": fields},
        {"files": {"file": table}, "data": {"spec": spec}},
    ):
        columns = client.post("/v1/datasets", **sent).json()["columns"]
        assert [(column["type"], column["missing"]) for column in columns] == [("category", 0), ("number", 2)]


@pytest.mark.parametrize("table", [[{"dataset": 1}, {"dataset": 2}], {"dataset": [1, 2]}])
def test_a_json_body_is_the_table_or_has_it_in_dataset(client, table):
    for body in (table, {"expires_in": 60, "dataset": table}):
        stored = client.post("/v1/datasets", json=body).json()
        assert [(column["name"], column["preview"]) for column in stored["columns"]] == [("dataset", [1, 2])]
        assert (stored["expires_at"] is None) == (body is table)
        names = {"dataset": stored["id"], "y_true": "dataset", "y_pred": [1, 4]}
        assert client.post("/v1/metrics/regression", json=names).json()["metrics"]["mse"]["value"] == 2


def test_a_dataset_expires_only_when_asked_to(client):
    kept = client.post("/v1/datasets", content=PREDICTIONS_CSV)
    brief = client.post("/v1/datasets?expires_in=0.05", content=PREDICTIONS_CSV)
    time.sleep(0.1)
    assert client.get(kept.headers["location"]).json()["expires_at"] is None
    problem(client.get(brief.headers["location"]), 404)


def test_pages_hold_each_dataset_once_and_newest_first(client):
    ids = [client.post("/v1/datasets", content=PREDICTIONS_CSV).json()["id"] for _ in range(4)]
    first = client.get("/v1/datasets?limit=2").json()
    second = client.get("/v1/datasets", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [item["id"] for item in first["items"] + second["items"]] == ids[::-1]
    assert "Did you mean 'limit'" in problem(client.get("/v1/datasets?limt=2"), 422)


def test_a_sample_is_described_and_cannot_be_deleted(client):
    assert client.get("/v1/datasets/iris").json()["rows"] == 150
    assert "built-in" in problem(client.delete("/v1/datasets/iris"), 422)
