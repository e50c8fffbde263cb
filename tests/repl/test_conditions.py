import itertools
import json
import random

import pytest
from click.testing import CliRunner
from support import DATA

from intently.app.cli import cli


def conditions(*arguments):
    return CliRunner().invoke(cli, ["conditions", *map(str, arguments)], catch_exceptions=False)


def written(tmp_path, mind, frame="bdi"):
    states = {state: [] for state in mind["bel"]}
    path = tmp_path / "m.json"
    path.write_text(json.dumps({"frame": frame, "states": states, "initial": ["s0"], "agents": {"a": mind}}))
    return path


def test_a_model_that_breaks_its_own_frame_gets_its_witnesses(tmp_path):
    path = written(tmp_path, {"bel": {"s0": ["s1"], "s1": ["s2"], "s2": ["s2"]}})
    outcome = conditions(path)
    assert outcome.exit_code == 1
    assert "breaks the frame bdi (bel-4, bel-5)" in outcome.stdout
    assert "← the frame demands it\n    a's Bel reaches s1 from s0" in outcome.stdout
    assert conditions(path, "--frame", "bel-d").exit_code == 0


@pytest.mark.parametrize("seed", range(25))
def test_verdicts_follow_the_definitions(tmp_path, seed):
    draw, states = random.Random(seed), ["s0", "s1", "s2"]
    rows = [draw.sample(states, draw.choice([0, 1, 1, 2, 3, 3])) for _ in range(2)]
    bel, goal = [{state: draw.choice(rows) for state in states} for _ in range(2)]
    pairs = [(s, t) for s, t in itertools.product(states, states) if t in bel[s]]
    expected = {
        "bel-d": all(bel.values()),
        "bel-t": all(s in bel[s] for s in states),
        "bel-4": all({*bel[t]} <= {*bel[s]} for s, t in pairs),
        "bel-5": all({*bel[s]} <= {*bel[t]} for s, t in pairs),
        "goal-introspection": all({*goal[s]} == {*goal[t]} for s, t in pairs),
        "realism": all({*goal[s]} <= {*bel[s]} for s in states),
        "strong-realism": all({*bel[s]} <= {*goal[s]} for s in states),
        "weak-realism": all({*bel[s]} & {*goal[s]} for s in states),
    }
    outcome = conditions(written(tmp_path, {"bel": bel, "goal": goal}, "free"), "--json")
    results = {result["name"]: result for result in json.loads(outcome.stdout)["results"]}
    assert outcome.exit_code == 0
    assert {name: results[name]["verdict"] == "holds" for name in expected} == expected
    assert all(result["notes"] for result in results.values() if result["verdict"] == "fails")


def test_a_program_meets_cohen_and_levesques_frame_but_may_defer_for_ever():
    outcome = conditions(DATA / "examples" / "willie.bdi")
    assert outcome.exit_code == 0
    assert "meets is cohen-levesque" in outcome.stdout and "✗ no-infinite-deferral" in outcome.stdout


def test_what_is_not_a_model_or_is_cut_short(tmp_path):
    (tmp_path / "spec.bdi").write_text("check c: p")
    assert conditions(tmp_path / "spec.bdi").exit_code == 2
    outcome = conditions(DATA / "examples" / "willie.bdi", "--timeout", "0.000001")
    assert outcome.exit_code == 3 and "time limit" in outcome.stdout
