import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tenfold.server.logs import _describe_exception
from tenfold.studies import run_study
from tests.server.api.samples import AT_ONCE, ENDLESS_STUDY, PREDICTIONS, QUICK_STUDY, problem
from tests.servers import TENFOLD, environment, finish, serve

LONG_STUDY = QUICK_STUDY | {
    "learners": [{"type": "gradient_boosting", "params": {"n_estimators": 60}}],
    "resampling": {"method": "kfold", "k": 10, "repeats": 4},
}


def test_a_server_starts_early_drains_on_sigterm_and_leaves_its_jobs_to_the_next_runner(tmp_path):
    with serve(data_dir=tmp_path, workers=1, drain_seconds=60, ready="/healthz") as server:
        client = server.client
        assert "starting" in problem(client.get("/readyz"), 503)
        accepted = client.post("/v1/studies/error", json=LONG_STUDY, headers=AT_ONCE)
        assert accepted.status_code == 202
        link = accepted.headers["location"]
        while not (before := client.get(link).json())["progress"]["done"] and not before["error"]:
            assert client.get("/healthz").json() == {"status": "ok"}
            time.sleep(0.02)
        assert before["status"] == "running"

        children = psutil.Process(server.process.pid).children(recursive=True)
        with ThreadPoolExecutor() as threads:
            wait = {"Prefer": "wait=60"}
            waiting = threads.submit(client.post, "/v1/studies/error", json=ENDLESS_STUDY, headers=wait)
            while len(client.get("/v1/jobs").json()["items"]) < 2:
                time.sleep(0.02)
            with client.stream("GET", f"{link}/events") as events:
                server.stop()
                assert events.read().startswith(b"data: ")
        assert (server.process.returncode, waiting.result().status_code) == (0, 202)
        alive = psutil.wait_procs(children, timeout=1)[1]
        assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []

    with serve("--no-worker", data_dir=tmp_path) as server:
        assert server.client.delete(waiting.result().headers["location"]).status_code == 204
        resumed = server.client.get(link)
        assert resumed.json()["progress"]["done"] >= before["progress"]["done"]
        with subprocess.Popen([*TENFOLD, "worker", "--data-dir", tmp_path], env=environment(workers=1)) as worker:
            try:
                result = finish(server.client, resumed)["result"]
            finally:
                worker.terminate()
    assert worker.returncode == 0
    assert result == run_study("error", LONG_STUDY).result.model_dump(mode="json")


def test_logs_are_json_with_request_ids_and_without_keys_or_data(guarded, owners):
    ann = owners["ann"]
    response = ann.post("/v1/metrics/regression?y_pred=Bartholomew", json={"y_true": ["Bartholomew"]})
    ann.get("/v1/datasets/Bartholomew", headers={"X-Request-ID": "trace-7"})
    guarded.client.get("/v1/jobs", headers={"Authorization": "Bearer wrong-secret"})
    ann.get("/healthz")

    log = guarded.log()
    assert "Bartholomew" not in log
    assert "-secret" not in log
    lines = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    assert lines[response.headers["x-request-id"]].items() >= {"status": 422, "owner": "ann"}.items()
    assert lines["trace-7"]["route"] == "/v1/datasets/{id}"


def test_an_exception_is_logged_without_its_text_unless_asked():
    for quote, shown in ((False, "KeyError"), (True, "KeyError('Bartholomew')")):
        assert _describe_exception(None, "", {"exc_info": KeyError("Bartholomew")}, quote=quote)["exception"] == shown


def test_prometheus_counts_requests_jobs_and_fits(client):
    def total(name, **labels):
        families = text_string_to_metric_families(client.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if sample.labels.items() >= labels.items())

    def totals():
        scored = total("tenfold_requests_total", route="/v1/metrics/regression", status="200")
        return scored, total("tenfold_jobs", status="succeeded"), total("tenfold_fits_total")

    before = totals()
    client.post("/v1/metrics/regression", json=PREDICTIONS)
    job = finish(client, client.post("/v1/studies/error", json=QUICK_STUDY))
    assert [now - then for now, then in zip(totals(), before, strict=True)] == [1, 1, job["progress"]["total"]]


def test_head_is_answered_like_get(client):
    response = client.head("/healthz")
    assert (response.status_code, response.content) == (200, b"")
