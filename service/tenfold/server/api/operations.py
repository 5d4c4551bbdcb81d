"""Probes and Prometheus metrics."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest

from tenfold.errors import UnavailableError
from tenfold.schemas import Result
from tenfold.server.api.routing import Owner, Shared
from tenfold.server.jobs.queue import QueueCollector

router = APIRouter(tags=["operations"])


class Health(Result):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def get_health() -> Health:
    """Whether the process answers at all."""
    return Health()


@router.get("/readyz")
def get_readiness(services: Shared) -> Health:
    """Whether the kernels and workers are warm and the database answers; 503 if not."""
    services.store.ping()
    if not services.ready:
        raise UnavailableError("The workers are starting.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def get_prometheus_metrics(owner: Owner, services: Shared) -> Response:
    """Requests, the queue and fits, as Prometheus text. Among several owners, all but operators see only their own."""
    owners = {key.partition(":")[0] for key in services.settings.api_keys}
    if owner in services.settings.operators or len(owners) < 2:
        text = generate_latest(REGISTRY) + generate_latest(services.queue.collector)
    else:
        text = generate_latest(QueueCollector(services.store, owner=owner))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
