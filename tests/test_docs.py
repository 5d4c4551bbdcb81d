"""The README and the manual are true: their examples run, their links lead somewhere, and the reference is current."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from docs import reference
from tests.servers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
STRICT_SHELL = f"""set -eo pipefail
curl() {{ command curl -sS --fail-with-body --noproxy "*" "$@"; }}
tenfold() {{ {shlex.quote(sys.executable)} -m tenfold "$@"; }}
"""
needs_curl = pytest.mark.skipif(not shutil.which("curl") and not os.environ.get("CI"), reason="curl is not installed")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run(command, script, server):
    script = script.replace("localhost:8000", f"127.0.0.1:{server.port}")
    ran = subprocess.run([*command, script], cwd=ROOT, capture_output=True, text=True, timeout=300, check=False)
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]
    assert '"status":"failed"' not in ran.stdout
    return ran.stdout


def answered_examples(page):
    """Each request whose answer the page shows, with that answer."""
    return re.findall(
        r"^```sh\n([^`]*)```\n\nThe answer, abridged:\n\n```json\n([^`]*)```", page.read_text(), re.MULTILINE
    )


def shell_examples(page):
    answered = dict(answered_examples(page))
    return [
        block for block in blocks(page, "sh") if block.startswith(("curl ", "tenfold run ")) and block not in answered
    ]


@needs_curl
@pytest.mark.parametrize("page", [page for page in PAGES if shell_examples(page)], ids=lambda page: page.name)
def test_shell_examples_run(page, server):
    assert run(["bash", "-c"], STRICT_SHELL + "\n".join(shell_examples(page)), server)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, server):
    assert run([sys.executable, "-c"], "\n".join(blocks(page, "python")), server)


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_the_javascript_example_runs(server):
    [script] = blocks(ROOT / "docs/own-model.md", "js")
    assert "'mine'" in run(["node", "--input-type=module", "-e"], script, server)


def assert_abridges(shown, real):
    if isinstance(shown, dict):
        for key, value in shown.items():
            assert_abridges(value, real[key])
    elif isinstance(shown, list):
        for value, counterpart in zip(shown, real[: len(shown)], strict=True):
            assert_abridges(value, counterpart)
    else:
        assert shown == (pytest.approx(real, rel=0.01) if isinstance(real, float) else real)


@needs_curl
@pytest.mark.parametrize("page", [page for page in PAGES if answered_examples(page)], ids=lambda page: page.name)
def test_the_answers_shown_are_the_real_ones(page, server):
    for request, shown in answered_examples(page):
        patient = request.replace("curl", "curl -H 'Prefer: wait=60'", 1)
        assert_abridges(json.loads(shown), json.loads(run(["bash", "-c"], STRICT_SHELL + patient, server)))


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == "\n".join(reference.lines()) + "\n", "Run `make reference`."
