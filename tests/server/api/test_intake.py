import gzip
import json
from itertools import pairwise

import httpx
import numpy as np
import pytest

from tests.server.api.samples import PREDICTIONS, PREDICTIONS_CSV, PREDICTIONS_MSE, problem
from tests.servers import ROOT, study

PATH = "/v1/metrics/regression"
FORM_TYPE = {"Content-Type": "application/x-www-form-urlencoded"}
GZIP = {"Content-Encoding": "gzip"}
AS_JSON = json.dumps(PREDICTIONS).encode()
RENAMED = PREDICTIONS_CSV.replace(b"y_true,y_pred", b"seen,guess")
NAMES = {"y_true": "seen", "y_pred": "guess"}


def gzipped_form():
    form = httpx.Request("POST", "/", files={"file": PREDICTIONS_CSV})
    return {"content": gzip.compress(form.read()), "headers": GZIP | {"Content-Type": form.headers["Content-Type"]}}


WAYS = {
    "arrays": {"json": PREDICTIONS},
    "curl -d": {"content": AS_JSON, "headers": FORM_TYPE},
    "no content type": {"content": b"\xef\xbb\xbf\n " + AS_JSON},
    "a type based on JSON": {"content": AS_JSON, "headers": {"Content-Type": "application/vnd.api+json"}},
    "query alone": {"params": {name: json.dumps(values) for name, values in PREDICTIONS.items()}},
    "names with commas": {"content": PREDICTIONS_CSV, "params": {"metrics": "mae, mse"}},
    "file as a text field": {"files": {"file": (None, PREDICTIONS_CSV)}},
    "columns": {"json": {"dataset": PREDICTIONS}},
    "file alone": {"files": {"file": PREDICTIONS_CSV}},
    "file and spec": {"files": {"file": RENAMED}, "data": {"spec": json.dumps(NAMES)}},
    "file and empty spec": {"files": {"file": PREDICTIONS_CSV}, "data": {"spec": ""}},
    "spec as a file": {"files": {"spec": ("spec.json", json.dumps(NAMES).encode()), "file": RENAMED}},
    "spec alone": {"files": {"spec": AS_JSON}},
    "form fields": {"files": {"file": RENAMED}, "data": NAMES | {"metrics": "mse", "intervals": "false"}},
    "raw file": {"content": PREDICTIONS_CSV, "headers": {"Content-Type": "text/csv"}},
    "curl --data-binary": {"content": RENAMED, "headers": FORM_TYPE, "params": NAMES},
    "spec in the query": {"content": RENAMED, "params": {"spec": json.dumps(NAMES)}},
    "gzip": {"content": gzip.compress(AS_JSON), "headers": GZIP},
    "gzip form": gzipped_form(),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_sending_gives_the_same_figure(client, way):
    response = client.post(PATH, **WAYS[way])
    assert response.status_code == 200, response.text
    assert response.json()["metrics"]["mse"]["value"] == PREDICTIONS_MSE


def test_a_form_may_arrive_in_any_pieces(client):
    values = np.random.default_rng(0).normal(size=(100_000, 2)).round(4)
    table = "y_true,y_pred\r\n" + "".join(f"{a},{b}\r\n" for a, b in values.tolist())
    form = httpx.Request("POST", "/", files={"file": table.encode()}, data={"spec": '{"metrics": ["mse"]}'})
    body = form.read()
    cuts = [*range(0, 400, 7), *range(len(body) - 100, len(body), 3), len(body)]
    pieces = (body[start:stop] for start, stop in pairwise(cuts))
    answer = client.post(PATH, content=pieces, headers={"Content-Type": form.headers["Content-Type"]}).json()
    assert answer["metrics"]["mse"]["value"] == pytest.approx(np.mean(np.diff(values) ** 2), rel=1e-12)


def test_a_study_takes_its_request_from_spec_and_form_fields_together(client):
    penguins = {"file": (ROOT / "examples/penguins.csv").read_bytes()}
    whole = {"target": "body_mass_g", "learners": ["linear", "baseline"], "seed": 3}
    mixed = {"spec": '{"seed": 3}', "target": "body_mass_g", "learners": ["linear", "baseline"]}
    assert study(client, "error", files=penguins, data=mixed) == study(
        client, "error", files=penguins, data={"spec": json.dumps(whole)}
    )


@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [
        ({"content": b""}, 422, "empty"),
        ({"content": b'{"y_true": [1,', "headers": FORM_TYPE}, 422, "not valid JSON"),
        ({"content": PREDICTIONS_CSV.replace(b"\n", b""), "headers": FORM_TYPE}, 422, "--data-binary"),
        ({"json": [1, 2]}, 422, "JSON object"),
        ({"files": {"table": PREDICTIONS_CSV}}, 422, "part named 'file'"),
        ({"files": [("file", PREDICTIONS_CSV), ("file", RENAMED)]}, 422, "unexpected file"),
        ({"files": {"file": (None, b"scores.csv")}}, 422, "'scores.csv', not a table"),
        ({"files": {"file": RENAMED}, "data": {"spec": '{"seed": 1}', "seed": "2"}}, 422, "'seed' was sent twice"),
        ({"files": {"file": RENAMED}, "data": {"metrics": "[mse]"}}, 422, "double quotes"),
        ({"files": {"file": RENAMED}, "data": {"y_ture": "seen"}}, 422, "Did you mean 'y_true'"),
        ({"content": b"--x\r\n\r\n1", "headers": {"Content-Type": "multipart/form-data; boundary=x"}}, 400, "short"),
        ({"content": b"1,2", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"content": gzip.compress(AS_JSON)[:-9], "headers": GZIP}, 400, "gzip"),
        ({"content": AS_JSON, "headers": {"Content-Encoding": "br"}}, 415, "gzip"),
    ],
)
def test_a_body_that_cannot_be_read_is_refused_with_the_cause(client, sent, status, cause):
    assert cause in problem(client.post(PATH, **sent), status)
