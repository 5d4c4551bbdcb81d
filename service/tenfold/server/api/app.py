"""The routes put together, with their errors and their OpenAPI document."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from tenfold import __version__
from tenfold.errors import InputError, NotFoundError, TenfoldError, suggest
from tenfold.reports import problem_page
from tenfold.server.api import catalog, datasets, jobs, metrics, operations, pages, studies
from tenfold.server.api.access import DOCS_FILES
from tenfold.server.api.docs import add_docs
from tenfold.server.api.failures import PROBLEM_JSON, WrongMethodError, problem_response, unexpected_error
from tenfold.server.api.routing import prefers
from tenfold.server.handlers.context import HTML
from tenfold.server.handlers.reports import PAGE_HEADERS

_PROBLEM = {"content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}}
_DESCRIPTION = """Tenfold tells you how good a model really is.

Send data as arrays in the JSON body, as `dataset` (an upload's id, a sample's name, columns or records), or as a
multipart form with the table in `file` and the rest of the request in `spec`."""


def create_app(root: str = "", with_api: bool = True) -> FastAPI:
    """The routes expect `app.state.services` to be set before the first request."""
    app = FastAPIOffline(
        title="Tenfold",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        static_url=DOCS_FILES,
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
    for module in (metrics, studies, datasets, jobs, pages, catalog, operations) if with_api else (operations,):
        app.include_router(module.router)
    if with_api:
        add_docs(app, root)
    return app


async def _refuse(request: Request, error: TenfoldError) -> Response:
    """Someone who follows a link in a browser gets a page."""
    if request.method == "GET" and prefers(request, HTML):
        page = problem_page(error.problem(), request.app.state.services.settings.root_path)
        return Response(page, error.status, PAGE_HEADERS, HTML)
    return problem_response(error)


async def _refuse_parameter(_: Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    place, name = fault["loc"][:2]
    detail = f"The {place} parameter {name!r} is {str(fault['input'])[:60]!r}. {fault['msg']}."
    return problem_response(InputError(detail, f"/{name}"))


async def _refuse_path(request: Request, cause: HTTPException) -> Response:
    if cause.status_code == 204:
        return Response(status_code=204)
    path = request.scope["path"]
    routes: list[Any] = [route for route in iter_route_contexts(request.app.routes) if route.methods]
    allowed = ", ".join(
        sorted({method for route in routes if route.path_regex.match(path) for method in route.methods})
    )
    if allowed and request.method not in allowed:
        error = WrongMethodError(f"{path[:100]} does not take {request.method}. Use {allowed}.")
        return problem_response(error, {"Allow": allowed})
    return await _refuse(
        request, NotFoundError(f"There is nothing at {path[:100]!r}. {suggest(path, (route.path for route in routes))}")
    )
