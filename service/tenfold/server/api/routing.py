"""Routes that read their own bodies, yet are described in OpenAPI like any other."""

from collections.abc import Awaitable, Callable, Coroutine
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from tenfold.errors import InputError, suggest
from tenfold.server.api.services import Services

BINARY = {"type": "string", "format": "binary"}
FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": BINARY | {"description": "The table: CSV, TSV, Parquet, Arrow, JSON, JSON Lines or xlsx."},
        "spec": {"type": "string", "description": "The rest of the request, as JSON."},
    },
}


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _owner(request: Request) -> str:
    owner: str = request.scope["owner"]
    return owner


async def _root(request: Request) -> str:
    root: str = request.app.state.services.settings.root_path
    return root


Root = Annotated[str, Depends(_root)]
"""What every link begins with."""
Shared = Annotated[Services, Depends(_services)]
Owner = Annotated[str, Depends(_owner)]
PageSize = Annotated[int, Query(ge=1, le=1000, description="The most items in one page.")]
Cursor = Annotated[str | None, Query(description="The `next_cursor` of the page before.")]


def only_parameters(*known: str) -> Any:
    """FastAPI ignores other query parameters, so a misspelt filter would quietly list everything."""

    async def check(request: Request) -> None:
        for name in request.query_params:
            if name not in known:
                raise InputError(f"Unknown query parameter {name[:60]!r}. {suggest(name, known)}", f"/{name[:60]}")

    return Depends(check)


class _DirectRoute(APIRoute):
    """Hands over the bare request: FastAPI would parse a body item by item, on the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def add_computation(
    router: APIRouter,
    path: str,
    handler: Callable[[Request], Awaitable[Response]],
    *,
    body: type[BaseModel],
    example: dict[str, Any],
    takes_file: bool,
    headers: dict[str, Any] | None = None,
    **described: Any,
) -> None:
    """Add a POST whose `handler` takes only the request. The signature set here serves OpenAPI alone."""
    documented = {"body": Annotated[body, Body(openapi_examples={"example": {"value": example}})], **(headers or {})}
    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind, default=Parameter.empty if name == "body" else None)
        for name, kind in documented.items()
    ]
    handler.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    form = {"requestBody": {"content": {"multipart/form-data": {"schema": FORM}}}} if takes_file else None
    router.add_api_route(
        path, handler, methods=["POST"], route_class_override=_DirectRoute, openapi_extra=form, **described
    )


def prefers(request: Request, media_type: str) -> bool:
    """Whether the Accept header starts with this type, as a browser's does with HTML."""
    return request.headers.get("accept", "").lstrip().lower().startswith(media_type)
