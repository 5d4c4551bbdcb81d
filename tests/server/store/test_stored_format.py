"""The `format_1` files are dumps of what version 0.1.0 stored. They are never made again: later versions read them."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from tests.servers import finish, serve, study

SPEC = {"target": "y", "learners": ["linear"], "metrics": ["mse"], "resampling": {"method": "kfold", "k": 3}}
COLUMNS = {"x": list(range(12)), "kind": ["a", "b"] * 6, "y": [2 * x + x * x % 5 for x in range(12)]}
KEY = {"Authorization": "Bearer a-secret-for-the-test"}
FINISHED = ["error", "error", "selection", "criteria", "bias-variance", "learning-curve", "simulation", "shattering"]


def mse(result):
    return result["candidates"][0]["metrics"]["mse"]["value"]


def restore(dump, folder):
    """Write the dump's database in the folder, and give its blobs by holder and name."""
    with closing(sqlite3.connect(folder / "tenfold.db")) as connection:
        connection.executescript(Path(__file__).with_name(dump).read_text())
        return {(holder, name): blob for holder, name, _, blob in connection.execute("SELECT * FROM chunks")}


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """A server on a finished job of each kind, then one that was half done, then one that was queued with its file."""
    folder = tmp_path_factory.mktemp("upgraded")
    blobs = restore("format_1_studies.sql", folder)
    with serve(data_dir=folder) as server:
        yield server.client, server.client.get("/v1/jobs").json()["items"][::-1], blobs


@pytest.mark.parametrize("place", range(len(FINISHED)), ids=FINISHED)
def test_a_finished_job_of_each_kind_opens_whole(upgraded, place):
    client, jobs, blobs = upgraded
    id, links = jobs[place]["id"], jobs[place]["links"]
    job = client.get(links["self"]).json()
    assert (job["kind"], job["result"]) == (FINISHED[place], json.loads(blobs[id, "result"]))
    assert job["source"] == {"simulation": "friedman1", "shattering": None}.get(job["kind"], "homes.csv")

    report = client.get(links["report"]).raise_for_status().text
    assert "tenfold 0.1.0" in report
    charts = re.findall(r'/charts/([\w-]+)\.svg"', report)
    assert len(charts) == report.count("<figure") > 0
    for name in charts:
        assert "$schema" in client.get(f"{links['self']}/charts/{name}.json").json()
    assert client.get(f"{links['self']}/charts/{charts[0]}.svg").text.startswith("<svg")

    if stored := blobs.get((id, "predictions")):
        expected = pl.read_parquet(stored)
        assert pl.read_parquet(client.get(links["predictions"], params={"format": "parquet"}).content).equals(expected)
        assert pl.read_csv(client.get(links["predictions"]).content).shape == expected.shape


def test_unfinished_jobs_run_without_their_old_checkpoints(upgraded):
    client, (*_, half_done, queued), blobs = upgraded
    assert [name for holder, name in blobs if holder == half_done["id"] and "/" in name]
    for job in (half_done, queued):
        ended = finish(client, client.get(job["links"]["self"]))
        assert ended["status"] == "succeeded", ended["error"]
        request, file = blobs[job["id"], "request"], blobs.get((job["id"], "file"))
        sent = {"files": {"file": file}, "data": {"spec": request}} if file else {"content": request}
        assert ended["result"] == study(client, "error", **sent)
        assert ended["result"]["versions"]["tenfold"] != "0.1.0"


def test_what_the_first_format_stored_is_still_served_and_run(tmp_path):
    restore("format_1.sql", tmp_path)
    with serve(data_dir=tmp_path, api_keys="ann:a-secret-for-the-test") as server:
        client = server.client
        client.headers.update(KEY)
        [dataset] = client.get("/v1/datasets").json()["items"]
        assert (dataset["rows"], [column["name"] for column in dataset["columns"]]) == (12, list(COLUMNS))
        links = [job["links"]["self"] for job in client.get("/v1/jobs").json()["items"]]
        queued, interrupted, failed, succeeded = (finish(client, client.get(link)) for link in links)

        expected = mse(study(client, "error", SPEC | {"dataset": COLUMNS}))
        assert mse(study(client, "error", SPEC | {"dataset": dataset["id"]})) == expected
        assert mse(queued["result"]) == mse(interrupted["result"]) == expected
        assert failed["error"]["detail"] == "Too few rows."
        predictions = pl.read_csv(client.get(f"{links[-1]}/predictions").content).sort("row")
        assert predictions["y_true"].to_list() == COLUMNS["y"]
        assert mse(succeeded["result"]) == pytest.approx(((predictions["y_true"] - predictions["y_pred"]) ** 2).mean())
