"""Behind a real nginx and a real PgBouncer, and in the other places where people run a server."""

import json
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tenfold.errors import InputError, UnavailableError
from tenfold.server.settings import Settings, check_variables
from tenfold.server.store import Store, Submission
from tests.server.api.samples import AT_ONCE, PREDICTIONS, PREDICTIONS_CSV, QUICK_STUDY, problem
from tests.servers import ROOT, TENFOLD, environment, finish, listen, serve, study
from tests.services import nginx, pgbouncer, postgres_database

HTML = {"Accept": "text/html"}


@pytest.fixture(scope="module")
def pooled():
    """A server for the sub-path /tools/tenfold, on PostgreSQL behind PgBouncer in transaction mode."""
    with (
        postgres_database() as direct,
        pgbouncer(direct) as url,
        serve(database_url=url, root_path="tools/tenfold/", api_keys="ann:secret") as server,
    ):
        server.client.headers["Authorization"] = "Bearer secret"
        yield server


def test_studies_run_through_pgbouncer(pooled):
    def run(_):
        return study(pooled.client, "error", QUICK_STUDY | {"resampling": {"method": "kfold", "k": 3}})

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(run, range(40)))
    assert results == results[:1] * 40
    assert '"level":"error"' not in pooled.log() and "database_unavailable" not in pooled.log()


@pytest.mark.parametrize("target", ["/", ""], ids=["the proxy takes the path off", "it passes the path on"])
def test_every_link_stays_under_the_sub_path_behind_nginx(pooled, target):
    root = "/tools/tenfold"
    with nginx(f"{root}/", pooled.url + target) as url, httpx.Client(base_url=url, trust_env=False) as client:
        client.headers.update({"Authorization": "Bearer secret", "Origin": url})
        client.timeout = pooled.client.timeout
        upload = client.post(f"{root}/v1/datasets", content=PREDICTIONS_CSV)
        accepted = client.post(f"{root}/v1/studies/error", json=QUICK_STUDY, headers=AT_ONCE)
        links = finish(client, accepted)["links"]
        found = {upload.headers["location"], accepted.headers["location"], links["events"], links["predictions"]}
        for page in (f"{root}/", f"{root}/docs", links["report"], f"{root}/v1/jobs/gone/report"):
            within = re.findall(r'(?:href=|src=|url: )"(/[^"]*)"', client.get(page, headers=HTML).text)
            assert within
            found.update(link for link in within if not link.endswith(".png") or "docs" in link)
        assert [link for link in found if not link.startswith(f"{root}/") or client.get(link).is_error] == []
        assert client.get(f"{root}/openapi.json").json()["servers"] == [{"url": root}]
        problem(client.post(links["cancel"], headers={"Origin": "http://other.example"}), 403)


def test_a_server_without_keys_refuses_what_nginx_forwards_and_says_who_gets_in(server):
    with nginx("/", server.url) as url:
        refused = httpx.post(f"{url}/v1/metrics/regression", json=PREDICTIONS, trust_env=False)
    assert "TENFOLD_ALLOW_ANONYMOUS" in problem(refused, 403)
    assert "every program on this machine" in json.loads(server.log().splitlines()[0])["open_to"]


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("API_KEY", "TENFOLD_API_KEYS?"), ("DB_URL", "TENFOLD_DATABASE_URL?"), ("ZZZ", "Unset it"), ("API_PORT", "")],
)
def test_a_misspelt_variable_is_refused_with_a_suggestion(name, remedy):
    with pytest.raises(InputError, match=f"TENFOLD_{name} is no setting. .*{re.escape(remedy)}") as caught:
        check_variables({f"TENFOLD_{name}": "hunter2"})
    assert "hunter2" not in caught.value.detail


def test_what_kubernetes_sets_for_a_service_is_passed_over(monkeypatch):
    link = "tcp://10.0.0.1:80"
    injected = {"SERVICE_HOST": "10.0.0.1", "SERVICE_PORT": "80", "SERVICE_PORT_HTTP": "80", "PORT": link}
    injected |= {
        "PORT_80_TCP": link,
        "PORT_80_TCP_PROTO": "tcp",
        "PORT_80_TCP_PORT": "80",
        "PORT_80_TCP_ADDR": "10.0.0.1",
    }
    check_variables(
        {f"{service}_{name}": value for service in ("TENFOLD", "TENFOLD_DB") for name, value in injected.items()}
    )
    monkeypatch.setenv("TENFOLD_PORT", link)
    assert Settings().port == 8000


def test_deleted_data_is_gone_from_the_files_which_are_private(tmp_path):
    def holds(mark):
        return any(mark in file.read_bytes() for file in tmp_path.iterdir())

    (tmp_path / "tenfold.db").touch(0o644)
    with closing(Store(Settings(data_dir=tmp_path))) as store:
        dataset = store.datasets.add("ann", b"Bartholomew," * 100_000, {"name": "Bartholomew"})
        job, _ = store.jobs.add(Submission("ann", "error", b"Cordelia", b"Cordelia," * 100_000, target="Cordelia"), 1)
        assert holds(b"Bartholomew") and holds(b"Cordelia")
        store.datasets.delete("ann", dataset.id)
        assert not holds(b"Bartholomew")
        store.jobs.cancel("ann", job.id)
        store.jobs.delete("ann", job.id)
        assert not holds(b"Cordelia")
        assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}


def test_an_old_sqlite_or_a_folder_without_wal_is_named_at_the_start(tmp_path, monkeypatch):
    (tmp_path / "tenfold.db-shm").mkdir()
    with pytest.raises(UnavailableError, match=r"WAL mode.*local disk"):
        Store(Settings(data_dir=tmp_path))
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UnavailableError, match=r"3\.35 or later"):
        Store(Settings(data_dir=tmp_path))


def test_a_kernel_compiles_where_numba_has_nowhere_to_cache_it(monkeypatch):
    from numba.core import caching

    from tenfold.metrics.compiled import compile_cached

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert compile_cached(lambda number: number + 1)(2) == 3


def test_a_lone_worker_serves_its_health_and_metrics_and_nothing_else(tmp_path):
    with listen([*TENFOLD, "worker"], "/readyz", variables=environment(data_dir=tmp_path, workers=1)) as worker:
        assert "tenfold_fits_total 0" in worker.client.get("/metrics").text
        problem(worker.client.get("/v1/jobs"), 404)
    assert worker.process.returncode == 0


def test_make_replaces_an_environment_of_the_wrong_python_or_says_what_to_install(tmp_path):
    def make_venv():
        path = {"PATH": str(tmp_path / "path")}
        return subprocess.run([ROOT / "scripts/make-venv", tmp_path / "venv"], env=path, capture_output=True, text=True)

    def program(name, script):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    for name in ("path/python3", "venv/bin/python", "venv/bin/pip", "venv/pyvenv.cfg"):
        program(name, '[ "$1" = --version ] && echo Python 3.9.6')
    (tmp_path / "path/cat").symlink_to(shutil.which("cat"))
    assert "python3 is Python 3.9.6" in make_venv().stderr
    program("path/python3.12", f'exec {sys.executable} "$@" $([ "$1" = -m ] && echo --without-pip)')
    assert make_venv().returncode == 0
    assert subprocess.check_output([tmp_path / "venv/bin/python", "-c", "print(7)"]) == b"7\n"
