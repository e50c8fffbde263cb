"""The verdicts are those of MCMAS 1.3.0."""

import json

import pytest
from support import DATA

import intently
from intently.logic.errors import Source
from intently.models.ispl.reader import read_ispl

CORNERS = json.loads((DATA / "ispl/corners/expected.json").read_text(encoding="utf-8"))
ERRORS = {"empty_init": "no initial state", "no_fair_path": "no fair run"}
RANDOM = [json.loads(line) for line in (DATA / "ispl/random.jsonl").read_text(encoding="utf-8").splitlines()]


def assert_as_mcmas(model, expected):
    report = intently.check_all(model)
    assert [result.verdict for result in report.results] == [
        "holds" if verdict else "fails" for verdict in expected["verdicts"]
    ]
    assert bool(report.details["dead_ends"]) == expected["deadlock"]


@pytest.mark.parametrize("name", sorted(CORNERS.keys() - ERRORS.keys()))
def test_corners(name):
    assert_as_mcmas(intently.load(DATA / f"ispl/corners/{name}.ispl"), CORNERS[name])


@pytest.mark.parametrize("name", ERRORS)
def test_a_model_with_no_run_is_an_error(name):
    with pytest.raises(intently.InputError, match=ERRORS[name]):
        intently.check_all(DATA / f"ispl/corners/{name}.ispl")


@pytest.mark.parametrize("case", RANDOM, ids=lambda case: case["id"])
def test_random_models(case):
    assert_as_mcmas(read_ispl(Source("test.ispl", case["ispl"])), case)
