"""The OpenAPI document, and Swagger UI's page for it."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import FastAPI
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Route

from tenfold.server.api.access import DOCS_FILES

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tenfold's API</title>
<link rel="stylesheet" href="ROOT/docs/files/swagger-ui.css">
<link rel="icon" href="ROOT/docs/files/favicon.png">
<div id="swagger-ui"></div>
<script src="ROOT/docs/files/swagger-ui-bundle.js"></script>
<script>
// Swagger UI would carry the form's fields over as the JSON body, and the other way round.
const startAfresh = (original, { oas3Actions }) => ({ value, pathMethod }) => {
  oas3Actions.setRequestBodyValue({ value: undefined, pathMethod });
  return original({ value, pathMethod });
};
SwaggerUIBundle({
  url: "ROOT/openapi.json",
  dom_id: "#swagger-ui",
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  plugins: [{ statePlugins: { oas3: { wrapActions: { setRequestContentType: startAfresh } } } }],
});
</script>
</html>"""
_PENGUINS = {"target": "body_mass_g", "learners": ["linear", "tree"]}
_TWO_CLASSES = {"y_true": "truth", "positive": "Class1"}
FORM_EXAMPLES: dict[str, tuple[str, dict[str, Any]]] = {
    "metrics/classification": ("two_class_example.csv", _TWO_CLASSES | {"y_score": "Class1"}),
    "metrics/regression": ("solubility_test.csv", {"y_true": "solubility", "y_pred": "prediction"}),
    "metrics/comparison": (
        "two_class_example.csv",
        _TWO_CLASSES
        | {"task": "classification", "models": {"scores": {"y_score": "Class1"}, "labels": {"y_pred": "predicted"}}},
    ),
    "metrics/bias-variance": (
        "solubility_test.csv",
        {"y_true": "solubility", "loss": "squared", "predictions": ["prediction", "solubility"]},
    ),
    "metrics/scores": ("two_class_example.csv", {"models": {"first": "Class1", "second": "Class2"}}),
    "datasets": ("penguins.csv", {"name": "penguins"}),
    "datasets/preview": ("penguins.csv", {"target": "species"}),
    "datasets/preview/predictions": ("two_class_example.csv", {}),
    "studies/criteria": ("penguins.csv", _PENGUINS | {"learners": ["linear", "ridge"]}),
    "studies/shattering": ("square.csv", {"learners": ["logistic"]}),
    **{
        f"studies/{kind}": ("penguins.csv", _PENGUINS)
        for kind in ("error", "selection", "bias-variance", "learning-curve")
    },
}
"""A file in `examples/`, and a `spec` that runs with it."""


def add_docs(app: FastAPI, root: str) -> None:
    describe: Callable[[], dict[str, Any]] = app.openapi
    app.openapi = cache(lambda: _completed(describe(), root))  # type: ignore[method-assign]
    page = _PAGE.replace("ROOT/docs/files", root + DOCS_FILES).replace("ROOT", root)
    # FastAPI's own route would write the document on the event loop.
    app.router.routes[:0] = [
        Route("/openapi.json", lambda _: JSONResponse(app.openapi()), include_in_schema=False),
        Route("/docs", lambda _: HTMLResponse(page), include_in_schema=False),
    ]


def _completed(document: dict[str, Any], root: str) -> dict[str, Any]:
    # FastAPI describes events with `itemSchema`, which OpenAPI 3.1 does not have.
    stream = document["paths"]["/v1/jobs/{id}/events"]["get"]["responses"]["200"]
    data = {"type": "string", "description": "The job, as JSON."}
    stream["content"] = {"text/event-stream": {"schema": {"type": "object", "properties": {"data": data}}}}
    schemes = {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")}
    document["components"]["securitySchemes"] = schemes
    document["security"] = [{}, *({scheme: []} for scheme in schemes)]
    for path, methods in document["paths"].items():
        _add_form_example(path.removeprefix("/v1/"), methods.get("post", {}))
    return document | ({"servers": [{"url": root}]} if root else {})


def _add_form_example(path: str, operation: dict[str, Any]) -> None:
    form = operation.get("requestBody", {}).get("content", {}).get("multipart/form-data")
    if form and (example := FORM_EXAMPLES.get(path.removesuffix("/splits"))):
        file, spec = example
        if path.endswith("/splits"):
            spec = spec | {"learners": [{"type": "external", "name": "mine"}]}
        field = form["schema"]["properties"]["spec"]
        field |= {
            "example": json.dumps(spec),
            "description": f"{field['description']} This one suits `examples/{file}`.",
        }
