import json
import subprocess
import sys

import pytest

from examples.lectures import run
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import STUDIES

STUDY_FILES = [path for path in run.experiments() if path.parent.parent.name == "studies"]


@pytest.mark.parametrize("path", STUDY_FILES, ids=lambda path: path.stem)
def test_every_study_validates_and_plans(path):
    study = STUDIES[path.parent.name]
    assert sum(study.plan(validate(study.request, json.loads(path.read_text())), None, Limits()).fits) > 0


def test_the_printed_figures_name_real_learners():
    for name, figures in run.PRINTED.items():
        request = json.loads((run.HERE / "studies" / "bias-variance" / f"{name}.json").read_text())
        assert list(figures) == [learner["name"] for learner in request["learners"]]


def test_the_command_prints_tables(server):
    words = ["metrics/", "line-3", "complexity-knn", "error/test-set", "three-way", "aic-and", "learning-curve"]
    command = [sys.executable, "-S", run.__file__, "--server", server.url, *words]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "| 0.680 | " in printed
    assert "| 9.51 | 2.82 | " in printed
    assert "| logistic | 8 | 8 | True | 3 |" in printed
