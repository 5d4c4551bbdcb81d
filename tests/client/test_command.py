"""`tenfold run`."""

import json
import subprocess

import pytest

from tenfold.cli import main
from tests.servers import ROOT, TENFOLD, environment, free_port

SOLUBILITY = str(ROOT / "examples/solubility_test.csv")
SPEC = '{"y_true": "solubility", "y_pred": "prediction", "metrics": ["rmse"]}'


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["run", *arguments])
    return ended.value.code, *capsys.readouterr()


def test_it_prints_a_table_and_saves_a_report(capsys, tmp_path):
    (spec := tmp_path / "spec.json").write_text(SPEC)
    code, out, _ = run(capsys, "metrics/regression", SOLUBILITY, "--spec", str(spec), "--report", f"{tmp_path}/r.html")
    assert code == 0
    assert "0.722" in out
    assert "0.722" in (tmp_path / "r.html").read_text()


def test_a_reader_that_stops_early_does_not_change_the_exit_code():
    command = [*TENFOLD, "run", "metrics/regression", SOLUBILITY, "--spec", SPEC]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_server_gives_the_same_json(capsys, server):
    arguments = "studies/error", "diabetes", "--spec", '{"target": "target", "learners": ["linear"]}', "--json"
    here, there = run(capsys, *arguments), run(capsys, *arguments, "--url", server.url)
    assert here == there
    assert json.loads(here[1])["candidates"][0]["name"] == "linear"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["metrics/regresion", SOLUBILITY], "Did you mean 'metrics/regression'"),
        (["metrics/regression", "absent.csv"], "cannot be read"),
        (["metrics/regression", SOLUBILITY, "--spec", "absent.json"], "cannot be read"),
        (["metrics/regression", SOLUBILITY, "--spec", '{"y_true": '], "JSON"),
        (["metrics/regression", SOLUBILITY, "--spec", '{"y_true": "nothing"}'], "no column 'nothing'"),
    ],
)
def test_bad_input_exits_with_2(capsys, arguments, words):
    code, out, error = run(capsys, *arguments)
    assert (code, out) == (2, "")
    assert words in error


def test_a_missing_server_is_no_failed_gate(capsys):
    assert run(capsys, "metrics/regression", SOLUBILITY, "--url", f"http://127.0.0.1:{free_port()}")[0] == 4


@pytest.mark.parametrize(("limit", "code", "said"), [(0.9, 0, "passes"), (0.6, 1, "fails"), (0.73, 3, "inconclusive")])
def test_a_gate_sets_the_exit_code(capsys, limit, code, said):
    spec = json.loads(SPEC) | {"gate": {"rules": [{"metric": "rmse", "at_most": limit}]}}
    ended, out, _ = run(capsys, "metrics/regression", SOLUBILITY, "--spec", json.dumps(spec))
    assert ended == code and said in out.splitlines()[3]
