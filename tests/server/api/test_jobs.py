import csv
import io
import json

import polars as pl
import pytest

from tenfold.server.api.waiting import seconds_to_wait
from tests.server.api.samples import AT_ONCE, ENDLESS_STUDY, QUICK_STUDY, problem
from tests.servers import finish

PATH = "/v1/studies/error"


@pytest.fixture
def endless(client):
    response = client.post(PATH, json=ENDLESS_STUDY, headers=AT_ONCE)
    yield response
    client.delete(response.headers["location"])


@pytest.mark.parametrize(
    ("prefer", "seconds"),
    [
        (None, 5),
        ("wait=0", 0),
        ("wait=12", 12),
        ('Wait = "7"', 7),
        ("wait=3600", 60),
        ("respond-async", 0),
        ("respond-async, wait=10", 10),
        ("wait=soon, return=minimal", 5),
    ],
)
def test_prefer_sets_the_wait(prefer, seconds):
    assert seconds_to_wait(prefer, 5) == seconds


def test_a_job_that_ends_in_time_comes_with_200(client):
    response = client.post(PATH, json=QUICK_STUDY, headers={"Prefer": "wait=60"})
    job = response.json()
    assert (response.status_code, job["kind"], job["status"], job["error"]) == (200, "error", "succeeded", None)
    assert job["progress"]["done"] == job["progress"]["total"] > 0
    assert client.get(job["links"]["self"]).json() == job
    assert client.post(job["links"]["cancel"]).json() == job
    assert client.get("/v1/jobs?status=succeeded&kind=error&limit=1").json()["items"] == [job | {"result": None}]


def test_a_long_job_comes_with_202_and_can_be_cancelled(client, endless):
    job = endless.json()
    assert (endless.status_code, job["result"]) == (202, None)
    assert endless.headers["location"] == job["links"]["self"]
    assert int(endless.headers["retry-after"]) >= 1
    assert "Wait" in problem(client.get(job["links"]["predictions"]), 409)

    assert client.post(job["links"]["cancel"]).json()["status"] == "cancelled"
    assert client.get(job["links"]["self"], headers={"Prefer": "wait=60"}).json()["status"] == "cancelled"
    assert client.delete(job["links"]["self"]).status_code == 204
    for link in ("self", "events", "predictions"):
        problem(client.get(job["links"][link]), 404)


def test_latest_names_the_callers_newest_job_for_reading_only(client, endless, guarded):
    for name in ("latest", "latest-error"):
        assert client.get(f"/v1/jobs/{name}").json()["id"] == endless.json()["id"]
        problem(client.delete(f"/v1/jobs/{name}"), 404)
    nothing = guarded.client.get("/v1/jobs/latest-criteria", headers={"Authorization": "Bearer bob-secret"})
    assert "POST /v1/studies/criteria" in problem(nothing, 404)


def test_events_follow_a_job_to_its_end(client, endless):
    links, states = endless.json()["links"], []
    with client.stream("GET", links["events"]) as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("data: "):
                states.append(json.loads(line.removeprefix("data: ")))
                if states[-1]["progress"]["done"]:
                    client.post(links["cancel"])
    done = [state["progress"]["done"] for state in states]
    assert done == sorted(done)
    assert [state["status"] for state in states[-2:]] == ["running", "cancelled"]


def test_a_browser_that_has_seen_the_last_event_is_told_not_to_reconnect(client):
    link = finish(client, client.post(PATH, json=QUICK_STUDY))["links"]["events"]
    last = client.get(link).text.partition("\nid: ")[2].strip()
    assert client.get(link, headers={"Last-Event-ID": last}).status_code == 204


def test_a_job_names_its_data_and_runs_again_while_that_exists(client):
    upload = {
        "file": ("homes.csv", b"x,price\n" + b"".join(b"%d.5,%d.25\n" % (row * 7 % 30, row**2) for row in range(30)))
    }
    spec, dataset = {"target": "price", "learners": ["linear"]}, client.post("/v1/datasets", files=upload).json()["id"]
    stored = finish(client, client.post(PATH, json=spec | {"dataset": dataset}))
    sent = finish(client, client.post(PATH, files=upload, data=spec))
    listed = [(job["source"], job["dataset"], job["target"]) for job in client.get("/v1/jobs?limit=2").json()["items"]]
    assert listed == [("homes.csv", None, "price"), ("homes.csv", dataset, "price")]

    again = finish(client, client.post(stored["links"]["rerun"]))
    assert (again["id"] != stored["id"], again["result"], again["source"]) == (True, stored["result"], "homes.csv")
    assert sent["links"]["rerun"] is None
    assert "with the file" in problem(client.post(f"{sent['links']['self']}/rerun"), 409)
    client.delete(f"/v1/datasets/{dataset}")
    assert "no dataset" in problem(client.post(stored["links"]["rerun"]), 404)


def test_a_browser_gets_a_page_with_a_way_home_for_a_job_that_is_gone(client):
    page = client.get("/v1/jobs/<b>gone/report", headers={"Accept": "text/html,*/*"})
    assert (page.status_code, page.headers["content-type"]) == (404, "text/html; charset=utf-8")
    assert '<a href="/">' in page.text and "&lt;b&gt;gone" in page.text


def test_a_retry_with_the_same_key_gets_the_same_job(client):
    def post(seed):
        upload = {"file": b"x,y\n" + b"".join(b"%d.5,%d.25\n" % (row, row * row) for row in range(30))}
        spec = json.dumps({"target": "y", "learners": ["linear"], "seed": seed})
        return client.post(PATH, files=upload, data={"spec": spec}, headers={"Idempotency-Key": "retried"})

    assert post(1).json()["id"] == post(1).json()["id"]
    assert "Idempotency-Key" in problem(post(2), 409)


def test_predictions_download_as_parquet_or_as_csv_that_runs_no_formula(client):
    body = {"X": [[row] for row in range(40)], "y": ["=1+1"] * 20 + ["plain"] * 20, "learners": ["tree"]}
    link = finish(client, client.post(PATH, json=body))["links"]["predictions"]
    as_csv = client.get(link)
    rows = list(csv.reader(io.StringIO(as_csv.text)))
    assert as_csv.headers["content-type"].startswith("text/csv")
    assert {cell for row in rows for cell in row if cell.endswith("=1+1") and len(cell) < 6} == {"'=1+1"}

    as_parquet = client.get(link, params={"format": "parquet"}).content
    assert client.get(link, headers={"Accept": "application/vnd.apache.parquet"}).content == as_parquet
    frame = pl.read_parquet(as_parquet)
    assert frame.height == len(rows) - 1
    assert any("=1+1" in row for row in frame.iter_rows())
