"""Each limit is tried on a server that may take little more memory than it has, and must answer in good time."""

import gzip
import io
import select
import socket
import zipfile

import numpy as np
import polars as pl
import psutil
import pytest

from tests.server.api.samples import PREDICTIONS, QUICK_STUDY, problem

SPARE_BYTES = 400 << 20
CPU_SECONDS = 10
REGRESSION, CLASSIFICATION, STUDY = "/v1/metrics/regression", "/v1/metrics/classification", "/v1/studies/error"


@pytest.fixture
def capped(guarded, owners):
    if not hasattr(psutil, "RLIMIT_DATA"):
        pytest.skip("This system cannot cap another process.")
    process = psutil.Process(guarded.process.pid)
    uncapped, start = process.rlimit(psutil.RLIMIT_DATA), sum(process.cpu_times())
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES, uncapped[1]))
    yield owners["cy"]
    process.rlimit(psutil.RLIMIT_DATA, uncapped)
    assert sum(process.cpu_times()) - start < CPU_SECONDS


def begin_upload(server, size):
    """A connection that has announced a body and sent none of it."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    head = f"POST {REGRESSION} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer cy-secret\r\nExpect: 100-continue"
    connection.sendall(f"{head}\r\nContent-Length: {size}\r\n\r\n".encode())
    return connection


def swelling_gzip():
    return {"content": gzip.compress(b" " * (16 << 20)) * 200, "headers": {"Content-Encoding": "gzip"}}


def swelling_parquet():
    file = io.BytesIO()
    pl.select(pl.repeat(0, 1_000_000, dtype=pl.Int8).alias(f"c{place}") for place in range(101)).write_parquet(file)
    return {"files": {"file": file.getvalue()}}


def swelling_workbook():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.writestr("xl/worksheets/sheet1.xml", "<worksheet/>")
        archive.filelist[-1].file_size = 2_000_000_000
    return {"files": {"file": file.getvalue()}}


def learner(**spec):
    return {"json": QUICK_STUDY | {"learners": [spec]}}


def many_fits():
    alphas = {"alpha": list(range(1, 1001))}
    resampling = {"method": "kfold", "k": 100, "repeats": 100}
    return {"json": learner(type="lasso", tune=alphas)["json"] | {"resampling": resampling}}


TOO_MUCH = {
    "gzip": (REGRESSION, swelling_gzip, "MAX_BODY_BYTES"),
    "xlsx": (REGRESSION, swelling_workbook, "MAX_BODY_BYTES"),
    "parquet": (REGRESSION, swelling_parquet, "MAX_CELLS"),
    "problem": (
        STUDY,
        lambda: {"json": {"problem": {"name": "noise", "n": 1_000_000, "n_features": 1000}, "learners": ["tree"]}},
        "MAX_CELLS",
    ),
    "depth": (REGRESSION, lambda: {"content": b'{"a":' * 100 + b"1" + b"}" * 100}, "MAX_JSON_DEPTH"),
    "classes": (
        CLASSIFICATION,
        lambda: {"json": {"y_true": list(range(50_000)), "y_pred": list(range(50_000))}},
        "MAX_CLASSES",
    ),
    "one-hot": (
        STUDY,
        lambda: {
            "json": {
                "dataset": {"code": [f"c{row // 2}" for row in range(120_000)], "y": [0.5, 1.5, 2.25] * 40_000},
                "target": "y",
                "features": ["code"],
                "learners": [{"type": "linear", "preprocess": ["one_hot"]}],
            }
        },
        "MAX_WIDTH",
    ),
    "polynomial": (
        STUDY,
        lambda: learner(type="linear", preprocess=[{"type": "polynomial", "params": {"degree": 10}}]),
        "MAX_WIDTH",
    ),
    "candidates": (
        STUDY,
        lambda: learner(
            type="tree",
            grid={name: list(range(2, 500)) for name in ("max_depth", "max_leaf_nodes", "min_samples_leaf")},
        ),
        "MAX_CANDIDATES",
    ),
    "fits": (STUDY, many_fits, "MAX_FITS"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_a_request_past_a_default_limit_is_refused_by_its_name(capped, case):
    path, build, setting = TOO_MUCH[case]
    response = capped.post(path, **build())
    assert f"TENFOLD_{setting}" in problem(response, 413 if response.status_code == 413 else 422)


def test_an_announced_size_is_refused_before_the_body_is_sent(guarded, capped):
    with begin_upload(guarded, 2 << 30) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_heavy_requests_are_counted_by_owner_and_a_trickling_one_gives_up_its_place(guarded, capped, owners):
    heavy = {"json": {name: values * 100_000 for name, values in PREDICTIONS.items()} | {"metrics": ["mse"]}}
    prepared = capped.build_request("POST", REGRESSION, **heavy)
    with begin_upload(guarded, 10 << 20) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 100")
        refused = capped.send(prepared)
        assert "TENFOLD_MAX_HEAVY_REQUESTS" in problem(refused, 429)
        assert refused.headers["retry-after"] == "1"
        assert capped.post(REGRESSION, json=PREDICTIONS).status_code == 200
        assert owners["bob"].post(REGRESSION, content=prepared.content).status_code == 200
        while not select.select([connection], [], [], 0.2)[0]:
            connection.send(b" ")
        assert connection.recv(4096).startswith(b"HTTP/1.1 408")
    assert capped.send(prepared).status_code == 200


def test_queued_jobs_are_limited_until_one_is_cancelled(capped):
    jobs = [capped.post(STUDY, json=QUICK_STUDY).json() for _ in range(3)]
    assert "TENFOLD_MAX_QUEUED_JOBS" in problem(capped.post(STUDY, json=QUICK_STUDY), 429)
    for job in jobs:
        capped.post(job["links"]["cancel"])
    assert capped.post(STUDY, json=QUICK_STUDY).status_code == 202


def test_stored_bytes_are_limited_until_something_is_deleted(capped):
    pl.DataFrame(np.random.default_rng(0).random((15_000, 1))).write_parquet(file := io.BytesIO())
    first = capped.post("/v1/datasets", content=file.getvalue())
    assert "TENFOLD_MAX_STORED_BYTES" in problem(capped.post("/v1/datasets", content=file.getvalue()), 413)
    capped.delete(first.headers["location"])
    assert capped.post("/v1/datasets", content=file.getvalue()).status_code == 201


@pytest.mark.parametrize("spec", ['{"misspelt": 1}', "{}"])
def test_an_upload_is_freed_with_its_answer(guarded, capped, spec):
    table = {"file": b"other\n" + b"x" * (40 << 20)}
    request = capped.build_request("POST", REGRESSION, files=table, data={"spec": spec})
    request.read()
    memory = []
    for _ in range(6):
        problem(capped.send(request), 422)
        memory.append(guarded.memory())
    assert min(memory[-2:]) - max(memory[:2]) < 80 << 20
