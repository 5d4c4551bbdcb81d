"""`format_1.sql` is a dump of what the first format stored. It is never made again: later versions must read it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from tests.servers import finish, serve, study

SPEC = {"target": "y", "learners": ["linear"], "metrics": ["mse"], "resampling": {"method": "kfold", "k": 3}}
COLUMNS = {"x": list(range(12)), "kind": ["a", "b"] * 6, "y": [2 * x + x * x % 5 for x in range(12)]}
KEY = {"Authorization": "Bearer a-secret-for-the-test"}


def mse(result):
    return result["candidates"][0]["metrics"]["mse"]["value"]


def test_what_the_first_format_stored_is_still_served_and_run(tmp_path):
    with closing(sqlite3.connect(tmp_path / "tenfold.db")) as connection:
        connection.executescript(Path(__file__).with_name("format_1.sql").read_text())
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
