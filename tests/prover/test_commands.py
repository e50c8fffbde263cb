import json

import pytest
from click.testing import CliRunner

from intently.app.cli import cli


def run(*arguments):
    return CliRunner().invoke(cli, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["prove", "Bel(a, p) -> Goal(a, p)", "--frame", "cohen-levesque"], 0, "needs realism"),
        (["prove", "Bel(a, p) -> Goal(a, p)", "--frame", "bdi", "--frame", "realism"], 0, "valid"),
        (["prove", "Bel(a, p) -> Goal(a, p)"], 1, "countermodel with 2 states"),
        (["prove", "X p", "--assume-globally", "p"], 0, "needs the global premise p"),
        (["prove", "X p", "--assume", "p"], 1, "steps to"),
        (["sat", "Goal(a, F p) & Bel(a, G !p)"], 0, "A model with"),
        (["sat", "G p & F !p"], 1, "unsatisfiable"),
        (["sat", "A (F G p | G F q) & A G E F !p & A G !q", "--max-states", 1], 3, "up to 1 state"),
        (["prove", "Bel(a"], 2, "formula:1"),
        (["prove", "p", "-D", "N=1"], 2, "no constant N"),
        (["frames", "Bel(a, p) -> p"], 0, "+ bel-t"),
        (["frames"], 0, "goal-introspection"),
        (["spec", "run.jsonl"], 2, "expected a spec"),
    ],
)
def test_status_and_output(arguments, status, text):
    result = run(*arguments)
    assert (result.exit_code, text in result.output) == (status, True), result.output


def test_json_has_the_verdict_and_the_model(tmp_path):
    path = tmp_path / "model.json"
    (result,) = json.loads(run("prove", "Bel(a, p) -> p", "--json", "-o", path).stdout)["results"]
    assert (result["verdict"], result["model"]) == ("fails", json.loads(path.read_text()))
    assert run("check", path).exit_code == 1
    assert "--force" in run("sat", "p", "-o", path).output
    assert run("sat", "p", "-o", path, "--force").exit_code == 0


def test_a_countermodel_as_a_picture(tmp_path):
    path = tmp_path / "model.dot"
    assert "not written" in run("prove", "p -> p", "-o", path).output and not path.exists()
    assert run("prove", "Bel(a, p) -> p", "-o", path).exit_code == 1
    assert "digraph" in path.read_text()
    assert run("prove", "p", "-o", tmp_path / "model.txt").exit_code == 2


def test_a_file_of_claims(tmp_path):
    path = tmp_path / "sheet.bdi"
    path.write_text("check law: G p -> p\ncheck slip fails: F p -> p")
    assert "1 held, 1 failed as expected" in run("prove", path).output
    assert [run("prove", "--spec", path).exit_code, run("sat", path).exit_code] == [0, 1]
    assert [run("prove").exit_code, run("prove", tmp_path / "missing.bdi").exit_code] == [2, 2]


def test_spec(tmp_path):
    path = tmp_path / "spec.bdi"
    path.write_text("const N = 1\ncheck soon: F[0,N] p\ncheck late: F[0,2] p")
    assert "implies late" in run("spec", path).output
    assert "implies soon" in run("spec", path, "-D", "N=3").output
