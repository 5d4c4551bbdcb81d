"""A short, seeded schemathesis run. For a long one, give the same command more examples and every phase."""

import subprocess
import sys

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def test_generated_requests_get_no_5xx_and_answers_that_fit_the_document(guarded, tmp_path):
    options = {
        "--header": "Authorization: Bearer dee-secret",
        "--checks": ",".join(CHECKS),
        "--phases": "fuzzing",
        "--max-examples": "5",
        "--seed": "0",
        "--suppress-health-check": "all",
        "--exclude-operation-id": "follow_job",  # No job ends on this server, so neither would the stream.
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{guarded.url}/openapi.json"]
    command += ["--header=Prefer: wait=0", *(f"{name}={value}" for name, value in options.items())]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
