"""PostgreSQL databases, proxies and Dask clusters on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from sqlalchemy import NullPool, create_engine, make_url

from tests.servers import environment, free_port

LOCAL_ONLY = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def address(variable):
    """Where `.ci/services` started a service."""
    return _required(os.environ.get(variable), f"{variable} is not set: run `. .ci/services` first.")


def _required(found, complaint):
    """A test skips without what it needs, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(complaint)
    return found


def administer(*statements):
    url = make_url(address("TEST_POSTGRES_URL")).set(drivername="postgresql+psycopg")
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


@contextmanager
def postgres_database():
    """The URL of a new, empty database."""
    name = f"tenfold_{secrets.token_hex(6)}"
    administer(f"CREATE DATABASE {name}")
    try:
        yield make_url(address("TEST_POSTGRES_URL")).set(database=name).render_as_string(hide_password=False)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def outage(url):
    """The database drops its connections and refuses new ones until the block ends."""
    name = make_url(url).database
    administer(
        f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'",
    )
    try:
        yield
    finally:
        administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@contextmanager
def nginx(location, target):
    """The address of an nginx that passes one location on, with the headers that its manual suggests."""
    port = free_port()
    temporary = " ".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"""daemon off; master_process off; pid pid; error_log stderr; events {{}}
        http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; location {location} {{
            proxy_pass {target}; proxy_set_header Host $host; proxy_set_header X-Real-IP $remote_addr;
        }} }} }}"""
    with _daemon("nginx", ["-e", "stderr", "-p", ".", "-c"], config, port):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def pgbouncer(url):
    """The URL of the database through PgBouncer, in transaction mode and with fewer sessions than clients."""
    url, port = make_url(url), free_port()
    config = (
        f"[databases]\n{url.database} = host={url.host} port={url.port} user={url.username}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 3\n"
    )
    with _daemon("pgbouncer", ["--quiet"], config, port):
        yield url.set(port=port).render_as_string(hide_password=False)


@contextmanager
def _daemon(name, arguments, config, port):
    """Run a program on its configuration file, and not as root, which PgBouncer refuses."""
    program = _required(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"), f"{name} is not installed.")
    user = "nobody" if os.geteuid() == 0 else None
    with TemporaryDirectory() as folder:
        Path(folder, "config").write_text(config)
        if user:
            shutil.chown(folder, user)
        with subprocess.Popen([program, *arguments, "config"], cwd=folder, user=user) as process:
            try:
                while process.poll() is None:
                    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.02)
                yield
            finally:
                process.kill()


class Dask:
    """A scheduler and workers of one thread each, which the caller starts and may kill."""

    def __init__(self, scratch):
        self._scratch, self._port, self._processes = scratch, free_port(), []
        self.address = f"tcp://127.0.0.1:{self._port}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill(*self._processes)

    def scheduler(self):
        return self._start("scheduler", "--port", str(self._port))

    def worker(self):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny")

    def kill(self, *processes):
        for process in processes:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        with open(os.path.join(self._scratch, "dask.log"), "ab") as log:
            variables = environment() | {"DASK_TEMPORARY_DIRECTORY": str(self._scratch)}
            command = [sys.executable, "-m", "dask", *arguments, *LOCAL_ONLY]
            self._processes.append(subprocess.Popen(command, stdout=log, stderr=log, env=variables))
        return self._processes[-1]
