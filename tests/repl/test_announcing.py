import itertools
import json
import re
from pathlib import Path

import pytest
from support import conformance

from intently.app.repl.shell import Shell

CHILDREN = "abc"
IGNORANCE = "forall x in agents: !Know(x, m(x)) & !Know(x, !m(x))"


def values(output):
    return re.findall(r"^(true|false|open)\b", output, re.MULTILINE)


def muddy_json():
    states = {
        "s" + "".join(muddy): muddy for n in (3, 2, 1, 0) for muddy in itertools.combinations(CHILDREN, n)
    }
    lines = [f"add state {name} {' '.join(f'm({x})' for x in muddy)}" for name, muddy in states.items()]
    for x, (name, muddy) in itertools.product(CHILDREN, states.items()):
        lines += [f"add know {x} {name} s{''.join(y for y in muddy if y != x)}"] * (x in muddy)
    return "\n".join(lines) + "\n"


def muddy_program():
    variables = "".join(f"var m_{x}: bool\n" for x in CHILDREN)
    seen = {x: ", ".join(f"m_{y}" for y in CHILDREN if y != x) for x in CHILDREN}
    agents = "".join(f"agent {x} {{ observes {seen[x]} action wait {{ }} }}\n" for x in CHILDREN)
    Path("muddy.bdi").write_text(variables + agents + "def m(x) = x == a & m_a | x == b & m_b | x == c & m_c")
    return "load muddy.bdi\ngoto m_a & m_b & m_c\n"


@pytest.mark.parametrize("model", [muddy_json, muddy_program])
def test_three_muddy_children_know_after_two_rounds_of_ignorance(repl, model):
    facts = ["exists x in agents: m(x)", IGNORANCE, IGNORANCE]
    output = repl(model() + "".join(f"announce {fact}\nKnow(a, m(a))\n" for fact in facts))
    assert values(output) == ["false", "false", "true"]
    assert re.findall(r"true in (\d) of (\d)", output) == [("7", "8"), ("4", "7"), ("1", "4")]
    assert re.search(r"c now believes m(\(c\)|_c)\.", output)


LAMP = "add state on lit\nadd state off\nadd step on off a:flip\nadd step off on a:flip\nadd know a on off\n"


@pytest.mark.parametrize("start", [LAMP, "load lamp.bdi\nstep\n"])
def test_what_is_announced_is_not_taken_to_last(repl, start):
    Path("lamp.bdi").write_text("var lit: bool = false agent a { observes action flip { lit := !lit } }")
    asked = (
        "Bel(a, lit)\nannounce lit\nBel(a, lit & X !lit)\nstep\nlit\nannounce !lit\nBel(a, !lit & X lit)\n"
    )
    assert values(repl(start + asked)) == ["false", "true", "false", "true"]


def test_a_refuted_belief_is_revised_and_nothing_more_is_learnt(repl):
    model = "add state s0 p q\nadd state s1 p\nadd state s2\nadd bel a s0 s1 s2 -> s2\n"
    output = repl(model + "announce p\nBel(a, p)\nBel(a, q)\nconditions\n")
    assert "a now believes p.\na no longer believes that p is false." in output
    assert values(output) == ["true", "false"] and "meets the frame bdi" in output


@pytest.mark.parametrize("case", conformance("models")[::10], ids=lambda case: str(case["id"]))
def test_an_announced_fact_becomes_common_knowledge_and_the_futures_stay(case, tmp_path, capsys):
    (tmp_path / "m.json").write_text(json.dumps(case["model"]))
    first = case["model"]["states"][case["model"]["initial"][0]]
    fact, futures = "p" if "p" in first else "!p", ["F G q", "X X p", "p U r", "G F done(a:go)"]
    asked = [f"eval {future}" for future in futures]
    everyone = f"CK(agents, {fact}) & MB(agents, {fact})"
    Shell().run_script(
        [f"load {tmp_path / 'm.json'}", *asked, f"announce {fact}", *asked, everyone], "script"
    )
    found = values(capsys.readouterr().out)
    assert found[:4] == found[4:8] and found[8] == "true"
