"""The routes put together, with their errors and their OpenAPI document."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.routing import Route

from tenfold import __version__
from tenfold.errors import InputError, NotFoundError, TenfoldError, suggest
from tenfold.server.api import catalog, datasets, jobs, metrics, operations, pages, studies
from tenfold.server.api.access import DOCS_FILES
from tenfold.server.api.failures import PROBLEM_JSON, WrongMethodError, problem_response, unexpected_error

_PROBLEM = {"content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}}
_DESCRIPTION = """Tenfold tells you how good a model really is.

Send data as arrays in the JSON body, as `dataset` (an upload's id, a sample's name, columns or records), or as a
multipart form with the table in `file` and the rest of the request in `spec`."""


def create_app() -> FastAPI:
    """The routes expect `app.state.services` to be set before the first request."""
    app = FastAPIOffline(
        title="Tenfold",
        version=__version__,
        description=_DESCRIPTION,
        redoc_url=None,
        static_url=DOCS_FILES,
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0, "validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        redirect_slashes=False,
        responses={
            "4XX": {"description": "The request is at fault; the problem says where and how to mend it.", **_PROBLEM},
            "5XX": {"description": "The server cannot answer now.", **_PROBLEM},
        },
        exception_handlers={
            TenfoldError: _refuse,
            RequestValidationError: _refuse_parameter,
            HTTPException: _refuse_path,
            Exception: lambda request, _: problem_response(unexpected_error(request.scope)),
        },
    )
    for module in (metrics, studies, datasets, jobs, pages, catalog, operations):
        app.include_router(module.router)
    describe = app.openapi
    app.openapi = lambda: _completed(describe())  # type: ignore[method-assign]
    # FastAPI's own route would write the document on the event loop.
    app.router.routes.insert(0, Route("/openapi.json", lambda _: JSONResponse(app.openapi()), include_in_schema=False))
    return app


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    # FastAPI describes events with `itemSchema`, which OpenAPI 3.1 does not have.
    stream = document["paths"]["/v1/jobs/{id}/events"]["get"]["responses"]["200"]
    data = {"type": "string", "description": "The job, as JSON."}
    stream["content"] = {"text/event-stream": {"schema": {"type": "object", "properties": {"data": data}}}}
    schemes = {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")}
    document["components"]["securitySchemes"] = schemes
    document["security"] = [{}, *({scheme: []} for scheme in schemes)]
    return document


async def _refuse(_: Request, error: TenfoldError) -> Response:
    return problem_response(error)


async def _refuse_parameter(_: Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    place, name = fault["loc"][:2]
    detail = f"The {place} parameter {name!r} is {str(fault['input'])[:60]!r}. {fault['msg']}."
    return problem_response(InputError(detail, f"/{name}"))


async def _refuse_path(request: Request, _: HTTPException) -> Response:
    path = request.scope["path"]
    routes: list[Any] = [route for route in iter_route_contexts(request.app.routes) if route.methods]
    allowed = ", ".join(
        sorted({method for route in routes if route.path_regex.match(path) for method in route.methods})
    )
    if allowed and request.method not in allowed:
        error = WrongMethodError(f"{path[:100]} does not take {request.method}. Use {allowed}.")
        return problem_response(error, {"Allow": allowed})
    return problem_response(
        NotFoundError(f"There is nothing at {path[:100]!r}. {suggest(path, (route.path for route in routes))}")
    )
