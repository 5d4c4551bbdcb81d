"""Send small requests that cost much, and watch the web process and another owner's requests meanwhile.

`python -m benchmarks.exhaustion` starts a server with default limits. Run it under a cap on memory, as in
`systemd-run --user --scope -p MemoryMax=2G`, or give `--cgroup FOLDER` to put the server alone in a cgroup.
"""

import argparse
import gzip
import io
import json
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import polars as pl
import psutil
import xlsxwriter

from benchmarks.harness import print_table
from tests.servers import TENFOLD, Server, environment, finish, listen

RANDOM = np.random.default_rng(0)
HTML = {"Accept": "text/html"}
Attempt = Callable[[], list[httpx.Response]]


def far_off_cell(client: httpx.Client) -> Attempt:
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([("a", "b"), (1, 2), (3, 4)]):
            sheet.write_row(row, 0, cells)
        sheet.write(1_048_575, 200, "stray")
    return _post(client, "/v1/datasets", files={"file": file.getvalue()})


def constant_parquet(client: httpx.Client) -> Attempt:
    columns = {name: pl.repeat(1.0, 50_000_000) for name in ("y_true", "y_pred")}
    pl.select(**columns).write_parquet(file := io.BytesIO())
    return _post(client, "/v1/metrics/regression", files={"file": file.getvalue()})


def gzipped_lines(client: httpx.Client, as_encoding: bool = False) -> Attempt:
    packed = gzip.compress(b'{"y_true":1,"y_pred":2}\n{"y_true":2,"y_pred":2}\n' * 500_000) * 20
    headers = {"Content-Type": "application/x-ndjson"} | ({"Content-Encoding": "gzip"} if as_encoding else {})
    return _post(client, "/v1/metrics/regression", content=packed, headers=headers)


def many_models(client: httpx.Client) -> Attempt:
    truth = np.arange(2_000) % 1_000
    guesses = (np.where(RANDOM.random(2_000) < 0.7, truth, RANDOM.permutation(truth)) for _ in range(100))
    models = {f"m{number}": {"y_pred": guess.tolist()} for number, guess in enumerate(guesses)}
    body = {"task": "classification", "y_true": truth.tolist(), "models": models}
    return _post(client, "/v1/metrics/comparison", json=body)


def slow_comparison() -> dict[str, Any]:
    models = {f"m{number}": {"y_pred": "bmi"} for number in range(100)}
    return {
        "task": "regression",
        "dataset": "diabetes",
        "y_true": "target",
        "models": models,
        "bootstrap_rounds": 9_000,
    }


def eight_comparisons(client: httpx.Client) -> Attempt:
    post = _post(client, "/v1/metrics/comparison", json=slow_comparison())

    def attempt() -> list[httpx.Response]:
        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(lambda _: post()[0], range(8)))

    return attempt


def long_labels(client: httpx.Client) -> Attempt:
    labels = [letter * 20_000 for letter in "ab"]
    body = {"X": RANDOM.random((400, 1)).tolist(), "y": labels * 200, "learners": ["baseline"]}
    body |= {"resampling": {"method": "kfold", "k": 2, "repeats": 100}}
    link = finish(client, client.post("/v1/studies/error", json=body))["links"]["predictions"]

    def attempt() -> list[httpx.Response]:
        with client.stream("GET", link) as response:
            assert sum(map(len, response.iter_raw())) > 1.6e9
        return [response]

    return attempt


def every_curve_point(client: httpx.Client) -> Attempt:
    scores = RANDOM.random(400_000)
    pl.DataFrame({"y_true": RANDOM.binomial(1, scores), "y_score": scores}).write_parquet(file := io.BytesIO())
    sent = {"files": {"file": file.getvalue()}, "data": {"curve_points": "all"}, "headers": HTML}
    return _post(client, "/v1/metrics/classification", **sent)


def large_json(client: httpx.Client) -> Attempt:
    body = json.dumps({name: RANDOM.random(1_000_000).tolist() for name in ("y_true", "y_pred")})
    return _post(client, "/v1/metrics/regression", content=body.encode())


def _post(client: httpx.Client, path: str, **sent: Any) -> Attempt:
    (request := client.build_request("POST", path, **sent)).read()
    return lambda: [client.send(request)]


CASES: dict[str, Callable[[httpx.Client], Attempt]] = {
    "A workbook with one far-off cell": far_off_cell,
    "Parquet of 50M rows": constant_parquet,
    "20M gzipped JSON lines": gzipped_lines,
    "The same as Content-Encoding": lambda client: gzipped_lines(client, as_encoding=True),
    "100 models on 1,000 classes": many_models,
    "Eight comparisons of 9,000 rounds": eight_comparisons,
    "A CSV download of 1.6 GB": long_labels,
    "A report with 400,000 curve points": every_curve_point,
    "40 MB of JSON": large_json,
}


@contextmanager
def bystander(server: Server) -> Iterator[Counter[str]]:
    """The worst waits of another owner, in milliseconds, and the most memory of the web process, in MiB."""
    worst: Counter[str] = Counter()
    done, small = threading.Event(), {"y_true": [1, 2, 3], "y_pred": [1, 2, 4]}

    def watch() -> None:
        with httpx.Client(base_url=server.url, headers={"Authorization": "Bearer b"}, timeout=120) as client:
            while not done.wait(0.05):
                for name, response in {
                    "health": client.get("/healthz"),
                    "small": client.post("/v1/metrics/regression", json=small),
                    "upload": client.post("/v1/datasets", content=b"a,b\n1,2\n3,4\n"),
                }.items():
                    worst[name] = max(worst[name], round(1000 * response.raise_for_status().elapsed.total_seconds()))
                worst["memory"] = max(worst["memory"], server.memory() >> 20)

    with ThreadPoolExecutor() as threads:
        watching = threads.submit(watch)
        try:
            yield worst
        finally:
            done.set()
        watching.result()


def work_after_hang_up(server: Server) -> float:
    """CPU seconds that the server's processes use in the second second after a slow request's client has gone."""

    def used() -> Counter[int]:
        workers = psutil.Process(server.process.pid).children(recursive=True)
        return Counter({worker.pid: sum(worker.cpu_times()[:2]) for worker in workers})

    body = json.dumps(slow_comparison())
    head = f"POST /v1/metrics/comparison HTTP/1.1\r\nAuthorization: Bearer a\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}\r\nHost: localhost\r\n\r\n{body}".encode())
        time.sleep(2)
    time.sleep(1)
    before = used()
    time.sleep(1)
    return (used() - before).total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cgroup", help="the folder of a cgroup that you have made, with a limit on memory")
    parser.add_argument("only", nargs="*", help="words of the cases to run")
    options, rows = parser.parse_args(), []
    enter = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', options.cgroup] if options.cgroup else []
    with (
        TemporaryDirectory() as data,
        listen([*enter, *TENFOLD, "serve"], "/readyz", None, environment(data_dir=data, api_keys="a:a,b:b")) as server,
    ):
        server.client.headers["Authorization"] = "Bearer a"
        for name, prepare in CASES.items():
            if all(word not in name for word in options.only or [""]):
                continue
            attempt, start = prepare(server.client), time.perf_counter()
            with bystander(server) as worst:
                answers = {_outcome(response) for response in attempt()}
            waits = (f"{worst[kind]} ms" for kind in ("health", "small", "upload"))
            rows.append((name, ", ".join(answers), f"{time.perf_counter() - start:.0f} s", worst["memory"], *waits))
            print(*rows[-1], sep=" | ", file=sys.stderr)
        idle = work_after_hang_up(server)
    print_table(("Case", "Answer", "After", "Web process, MiB", "/healthz", "Small request", "Upload"), rows)
    print(f"CPU time from one to two seconds after a hang-up: {idle:.2f} s")


def _outcome(response: httpx.Response) -> str:
    return f"{response.status_code} {response.json()['title']}" if response.is_error else str(response.status_code)


if __name__ == "__main__":
    main()
