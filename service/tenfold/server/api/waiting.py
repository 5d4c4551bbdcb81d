"""How long a caller wants to wait for a job, and the answer when that time is up."""

import re
from typing import Annotated, Any

from fastapi import Header, Response

from tenfold.server.api.job_schemas import job_json
from tenfold.server.handlers.context import JSON
from tenfold.server.store import Job

LONGEST_WAIT = 60
_WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?(\d+(?:\.\d+)?)', re.IGNORECASE | re.ASCII)

Prefer = Annotated[
    str | None,
    Header(alias="Prefer", description=f"`wait=N` waits up to N seconds (at most {LONGEST_WAIT}) for the job to end."),
]
ACCEPTED: dict[str, Any] = {
    "description": "The job has not ended yet.",
    "headers": {
        "Location": {"description": "Where to ask again.", "schema": {"type": "string"}},
        "Retry-After": {"description": "Seconds until that is worth doing.", "schema": {"type": "integer"}},
    },
}


def seconds_to_wait(prefer: str | None, default: float) -> float:
    """As in RFC 7240, `wait` holds beside `respond-async`, and what is not understood is ignored."""
    if wait := _WAIT.search(prefer or ""):
        return min(float(wait[1]), LONGEST_WAIT)
    return 0 if "respond-async" in (prefer or "").lower() else default


def job_response(job: Job, root: str, unfinished_status: int = 200) -> Response:
    if job.ended:
        return Response(job_json(job, root), media_type=JSON)
    headers = {"Retry-After": str(min(max(round((job.eta_seconds or 0) / 4), 1), 30))}
    if unfinished_status == 202:
        headers["Location"] = f"{root}/v1/jobs/{job.id}"
    return Response(job_json(job, root), unfinished_status, headers, JSON)
