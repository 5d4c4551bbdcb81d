import importlib
import io
import json
import re
import subprocess
import sys

import pytest
import schemathesis

from tenfold.evaluation import ENDPOINTS
from tenfold.learners import LEARNERS
from tenfold.metrics import METRICS
from tenfold.server.api.app import create_app
from tenfold.studies import STUDIES
from tenfold.synthetic import PROBLEMS
from tests.servers import ROOT, finish, study

COMMITTED = ROOT / "openapi/openapi.json"
EXAMPLES = [*(f"/v1/metrics/{name}" for name in ENDPOINTS), *(f"/v1/studies/{kind}" for kind in STUDIES)]


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


@pytest.fixture(scope="module")
def schema(document):
    return schemathesis.openapi.from_dict(document)


def test_the_committed_document_is_current():
    is_current = json.loads(COMMITTED.read_text()) == create_app().openapi()
    assert is_current, "Run `tenfold openapi > openapi/openapi.json`."


def test_the_document_is_valid_and_its_names_are_plain(document, schema):
    schema.validate()
    assert [name for name in document["components"]["schemas"] if not name.isalnum()] == []


@pytest.mark.parametrize("path", EXAMPLES)
def test_every_prefilled_example_runs_and_answers_as_documented(client, document, schema, path):
    example = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["examples"]["example"]
    response = client.post(path, json=example["value"], headers={"Prefer": "wait=60"})
    assert response.status_code == 200, response.text
    assert "studies" not in path or finish(client, response)["status"] == "succeeded"
    schema[path]["POST"].validate_response(response)


def test_every_prefilled_spec_runs_with_the_file_that_it_names(client, document):
    forms = {
        path: form["schema"]["properties"]["spec"]
        for path, methods in document["paths"].items()
        if (form := methods.get("post", {}).get("requestBody", {}).get("content", {}).get("multipart/form-data"))
    }
    assert [path for path, spec in forms.items() if "example" not in spec] == []
    for path, spec in forms.items():
        file = (ROOT / spec["description"].split("`")[1]).read_bytes()
        response = client.post(path, files={"file": file}, data={"spec": spec["example"]})
        assert response.is_success, (path, response.text)
        assert "links" not in response.json() or finish(client, response)["status"] == "succeeded"


def test_every_get_runs_as_prefilled_once_the_error_example_has(client, document, schema):
    study(client, "error", STUDIES["error"].example)
    for path, methods in document["paths"].items():
        if "get" in methods:
            values = {
                parameter["name"]: parameter["schema"].get("enum", [None])[0]
                or next(iter(parameter["examples"].values()))["value"]
                for parameter in methods["get"].get("parameters", [])
                if parameter["required"]
            }
            response = client.get(path.format(**values))
            assert response.status_code == 200, response.text
            schema[path]["GET"].validate_response(response)


def test_the_prefilled_upload_runs(client, document):
    media_type, content = next(iter(document["paths"]["/v1/datasets"]["post"]["requestBody"]["content"].items()))
    assert client.post("/v1/datasets", content=content["example"], headers={"Content-Type": media_type}).is_success


@pytest.mark.parametrize(("name", "registry"), [("learners", LEARNERS), ("metrics", METRICS), ("problems", PROBLEMS)])
def test_the_catalogue_lists_each_registry(client, name, registry):
    assert len(client.get(f"/v1/catalog/{name}").json()) == len(registry)


def test_swagger_ui_loads_only_from_the_server(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(links) == 3
    assert all(link.startswith("/docs/") and client.get(link).is_success for link in links)


def test_a_generated_client_uploads_runs_a_study_and_reads_a_typed_result(server, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    command = ["generate", "--path", COMMITTED, "--meta", "none", "--config", "config.json"]
    subprocess.run([sys.executable, "-m", "openapi_python_client", *command], cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)

    def generated(module):
        return importlib.import_module(f"tenfold_client.{module}")

    models = generated("models")
    with generated("client").Client(server.url) as client:
        file = generated("types").File(io.BytesIO((ROOT / "examples/penguins.csv").read_bytes()), "penguins.csv")
        dataset = generated("api.datasets.upload_dataset").sync(client=client, body=file)
        request = models.ErrorRequest.from_dict({"dataset": dataset.id, "target": "species", "learners": ["lda"]})
        job = generated("api.studies.study_error").sync(client=client, body=request, prefer="wait=60")
        fetched = generated("api.jobs.get_job").sync(job.id, client=client)
    assert dataset.rows == 344
    assert type(job) is type(fetched) is models.ErrorJob
    accuracy = fetched.result.candidates[0].metrics["accuracy"]
    assert type(accuracy) is models.Estimate
    assert 0.9 < accuracy.lower < accuracy.value <= accuracy.upper
