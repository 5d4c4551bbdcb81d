"""Computes on a server. The caller's estimators are fitted here, and only their predictions travel."""

import io
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import httpx
import polars as pl

from tenfold.client.call import Call
from tenfold.client.local import LocalTransport
from tenfold.errors import InputError, TenfoldError, UnavailableError
from tenfold.evaluation import ENDPOINTS
from tenfold.schemas import InvalidFieldsError, Result, validate

if TYPE_CHECKING:
    from tenfold.studies import Outcome

_PARQUET = {"Accept": "application/vnd.apache.parquet"}
_WAIT = {"Prefer": "wait=1"}
_CONNECT_SECONDS = 10
_KEPT_SECONDS = 3600
"""Uploaded predictions are deleted once the job has them, or else after this long."""


class RemoteTransport:
    def __init__(self, url: str, key: str | None, local: LocalTransport) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"{url!r} is not a server's address. Write it like 'http://localhost:8000'.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS))
        self._local = local
        weakref.finalize(self, self._http.close)

    def score(self, name: str, call: Call) -> Result:
        return ENDPOINTS[name].result.model_validate_json(self._post(f"/v1/metrics/{name}", call).content)

    def study(self, kind: str, call: Call) -> "Outcome":
        from tenfold.studies import STUDIES, Outcome
        from tenfold.studies.external import why_not_listable

        study, path = STUDIES[kind], f"/v1/studies/{kind}"
        if call.estimators and why_not_listable(study, validate(study.request, call.fields)):
            return self._local.study(kind, call)
        with ExitStack() as uploads:
            changes = {"learners": self._with_predictions(kind, call, uploads)} if call.estimators else {}
            job = self._post(path, call, {"Prefer": "respond-async"}, **changes).json()
        job = self._follow(job)
        if job["status"] != "succeeded":
            raise _error(job["error"] or {"status": 409, "detail": f"The job {job['id']} was cancelled."})
        predictions = None
        if job["links"]["predictions"]:
            download = self._send("GET", f"/v1/jobs/{job['id']}/predictions", headers=_PARQUET)
            predictions = pl.read_parquet(download.content)
        return Outcome(study.result.model_validate(job["result"]), predictions)

    def close(self) -> None:
        self._http.close()
        self._local.close()

    def _with_predictions(self, kind: str, call: Call, uploads: ExitStack) -> list[Any]:
        """The request's learners, after making every fit that the server lists for the estimators."""
        from tenfold.client.own_fits import OwnFits

        setup = vars(self._local.plan(kind, call))["setup"]
        splits = pl.read_parquet(self._post(f"/v1/studies/{kind}/splits", call, _PARQUET).content)
        own = OwnFits.of(setup.data, [each for each in setup.candidates if each.source in call.estimators], splits)
        with self._local.progress_bar(len(own.fits)) as bar:
            parts = self._local.run(own, range(len(own.fits)), [1] * len(own.fits), bar)
        learners = list(call.fields["learners"])
        for index in call.estimators:
            predictions, diagnostics = own.of_learner(index, parts)
            stored = None if predictions is None else uploads.enter_context(self._stored(predictions))
            learners[index] = learners[index] | {"predictions": stored, "diagnostics": diagnostics}
        return learners

    @contextmanager
    def _stored(self, table: pl.DataFrame) -> Iterator[str]:
        table.write_parquet(file := io.BytesIO(), compression="lz4")
        sent = {"params": {"expires_in": _KEPT_SECONDS}, "files": {"file": ("predictions.parquet", file.getvalue())}}
        id = self._send("POST", "/v1/datasets", **sent).json()["id"]
        try:
            yield id
        finally:
            with suppress(TenfoldError):
                self._send("DELETE", f"/v1/datasets/{id}")

    def _follow(self, job: dict[str, Any]) -> dict[str, Any]:
        """The job once it has ended. Ctrl-C cancels it."""
        path = f"/v1/jobs/{job['id']}"
        try:
            with self._local.progress_bar(job["progress"]["total"]) as bar:
                while job["status"] in ("queued", "running"):
                    job = self._send("GET", path, headers=_WAIT).json()
                    bar.update(job["progress"]["done"] - bar.n)
        except KeyboardInterrupt:
            with suppress(TenfoldError):
                self._send("POST", f"{path}/cancel")
            raise
        except UnavailableError as error:
            raise UnavailableError(f"{error.detail} The job is kept at {path}.") from None
        return job

    def _post(self, path: str, call: Call, headers: dict[str, str] | None = None, **changes: Any) -> httpx.Response:
        spec, headers = call.json(**changes), headers or {}
        if call.file is None:
            return self._send("POST", path, content=spec, headers={"Content-Type": "application/json", **headers})
        files = {"file": (call.file_name, call.file), "spec": (None, spec, "application/json")}
        return self._send("POST", path, files=files, headers=headers)

    def _send(self, method: str, path: str, **sent: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **sent)
        except httpx.TransportError as error:
            raise UnavailableError(f"No server answers at {self._http.base_url}: {error}.") from None
        if response.is_success:
            return response
        if "problem+json" in response.headers.get("content-type", ""):
            raise _error(response.json())
        raise UnavailableError(f"{response.url} answered {response.status_code} {response.reason_phrase}.")


def _error(problem: dict[str, Any]) -> TenfoldError:
    """An RFC 9457 problem as the exception that the same fault raises in process."""
    if problem["status"] in (400, 404, 413, 415, 422):
        causes = problem.get("errors") or [{"pointer": "", "detail": problem["detail"]}]
        error: TenfoldError = InvalidFieldsError(problem["detail"], causes)
        error.pointer = causes[0]["pointer"]
    elif problem["status"] == 401:
        error = TenfoldError("The server needs a valid key. Give it as `key`, or in TENFOLD_KEY for `tenfold run`.")
    else:
        error = (UnavailableError if problem["status"] == 503 else TenfoldError)(problem["detail"])
    error.status = problem["status"]
    return error
