"""A model on each side of the definitions that the conformance cases do not reach."""

import pytest
from support import program

import intently

WILLIE = """
const FAULTS = {none, clings, smashes, dawdles}
const FAULT = none
var beer: {fridge, served, gone} = fridge
var asked: bool = true
var noticed: bool = false
agent owner { action withdraw when asked & beer == fridge { asked := false } }
agent cat { action spill when beer == fridge & asked { beer := gone } }
agent willie {
  action serve when beer == fridge & asked { beer := served }
  action notice when !asked & !noticed { noticed := true }
  action serve_anyway when beer == fridge & noticed { beer := served }
  action smash when FAULT == smashes & beer == fridge { beer := gone }
  action dawdle when FAULT == dawdles | noticed { }
  wants F beer == served when !noticed | FAULT == clings
}
"""


@pytest.mark.parametrize(
    ("formula", "fault"),
    [
        ("LetsGo(willie, beer == served, asked, 1)", "clings"),
        ("NoSabotage(willie, beer == served)", "smashes"),
        ("NoInfiniteDeferral(willie, beer == served)", "dawdles"),
    ],
)
def test_the_sound_agent_passes_and_the_faulty_one_fails(formula, fault):
    sound = intently.check(program(WILLIE), formula)
    assert (sound.verdict, sound.vacuous) == ("holds", False)
    assert intently.check(program(WILLIE, FAULT=fault), formula).verdict == "fails"


def test_letting_go_has_a_deadline():
    assert intently.check(program(WILLIE), "LetsGo(willie, beer == served, asked, 0)").verdict == "fails"


def test_an_intention_must_not_outlive_its_goal():
    text = """var p: bool = false var keen: bool = true
    agent a { action tire { keen := false } action act { p := true }
              wants F p when keen  intends F p when keen | CLINGS }"""
    for clings, verdict in (("false", "holds"), ("true", "fails")):
        assert (
            intently.check(program(f"const CLINGS = {clings} {text}"), "LetsGo(a, p, 2)").verdict == verdict
        )


def test_intending_a_state_needs_a_plan_of_ones_own():
    model = program("""var n: 0..3 = 0
    agent a { action step when n < 3 { n := n + 1 }  wants F n == 2 }
    agent b { wants F n == 2 }""")
    assert intently.check(model, "Intend2(a, n == 2, 1)").verdict == "holds"
    assert intently.check(model, "Intend2(b, n == 2, 2)").verdict == "fails"
