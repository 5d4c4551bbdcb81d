import pytest
from starlette.testclient import TestClient
from structlog.testing import capture_logs

from tenfold.server.api.app import create_app
from tenfold.server.api.request_log import RequestLog
from tests.server.api.samples import QUICK_STUDY, problem

REGRESSION = "/v1/metrics/regression"
MISSPELT = [{"type": "knn", "params": {"n_neighbours": 3}}]


@pytest.mark.parametrize(
    ("path", "sent", "words", "pointer"),
    [
        ("/v1/studies/error", {"json": QUICK_STUDY | {"target": "targt"}}, ["'targt'", "'target'"], "/target"),
        (
            "/v1/studies/error",
            {"json": QUICK_STUDY | {"learners": MISSPELT}},
            ["'n_neighbours'", "'n_neighbors'"],
            "/learners/0/params/n_neighbours",
        ),
        (REGRESSION, {"json": {"y_true": [1, 2, 3], "y_pred": [1, 2]}}, ["y_true", "y_pred", "3", "2"], "/y_pred"),
        (REGRESSION, {"content": b'{"y_true": [1, 2, 3], "y_pred": [1, NaN, 3]}'}, ["y_pred", "row"], "/y_pred"),
        (REGRESSION, {"files": {"file": b""}}, ["empty"], "/file"),
        ("/v1/datasets", {"content": b""}, ["empty"], "/file"),
    ],
    ids=["unknown column", "misspelt parameter", "different lengths", "NaN", "empty file", "empty upload"],
)
def test_common_mistakes_are_named(client, path, sent, words, pointer):
    response = client.post(path, **sent)
    detail = problem(response, 422)
    assert [word for word in words if word not in detail] == []
    assert response.json()["errors"][0]["pointer"] == pointer


def test_an_unknown_path_suggests_the_nearest(client):
    assert "'/v1/studies/error'" in problem(client.post("/v1/study/error"), 404)
    problem(client.get("/docs/files/nothing.js"), 404)


def test_a_wrong_method_lists_the_right_ones(client):
    response = client.put("/v1/jobs/1")
    problem(response, 405)
    assert response.headers["allow"] == "DELETE, GET"


def test_a_bad_query_parameter_is_named(client):
    assert "'limit' is 'many'" in problem(client.get("/v1/jobs?limit=many"), 422)
    assert "Did you mean 'error'" in problem(client.get("/v1/jobs?kind=eror"), 422)


def test_a_fault_in_the_server_is_a_problem_that_points_to_the_log():
    app = create_app()

    @app.get("/broken")
    def broken():
        raise KeyError("private value")

    with capture_logs() as logs:
        response = TestClient(RequestLog(app)).get("/broken")
    assert response.headers["x-request-id"] in problem(response, 500)
    assert "private" not in response.text
    assert [(line["event"], line.get("status")) for line in logs] == [("request failed", None), ("request", 500)]
