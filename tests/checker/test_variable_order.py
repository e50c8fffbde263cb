"""Tricks that make large models fast must not change any verdict, so force them on small ones."""

import json

import pytest
from ispl_families import FAMILIES
from ispl_more_families import MORE_FAMILIES
from support import DATA, program

import intently
from intently.checker.bdd import Manager
from intently.checker.models.symbolic import (
    clusters,
    fixpoints,
    order,
    paths,
    pieces,
    relation,
    sifting,
    space,
)
from intently.checker.models.symbolic.encoding import Encoding
from intently.logic.errors import Source
from intently.models.ispl.reader import read_ispl

EXPECTED = json.loads((DATA / "ispl/expected.json").read_text(encoding="utf-8"))
RANDOM = [json.loads(line) for line in (DATA / "ispl/random.jsonl").read_text(encoding="utf-8").splitlines()]


def verdicts(text):
    return [
        result.verdict == "holds" for result in intently.check_all(read_ispl(Source("m.ispl", text))).results
    ]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("size", [0, 1, 2], ids=["small", "medium", "large"])
def test_families(family, size):
    case = EXPECTED[family][size]
    assert verdicts(FAMILIES[family](case["n"])) == case["verdicts"]


SMALL_MODELS = [family(4) for family in (FAMILIES | MORE_FAMILIES).values()]
SMALL_MODELS += [case["ispl"] for case in RANDOM[:25]]


@pytest.fixture(scope="module")
def usual_verdicts():
    return list(map(verdicts, SMALL_MODELS))


@pytest.mark.parametrize(
    "limits",
    [
        {sifting: {"LEAST_TROUBLE": 8, "_LEVELS_PER_NODE": 50}},
        {sifting: {"LEAST_TROUBLE": 8, "_WIDE": 0, "_GLARING": 0, "_SWAP_NODES": 0}},
        {
            relation: {"SMALL_NODES": 0},
            pieces: {"SMALL_NODES": 0, "_FIRST_REVIEW": 0, "_ORDERING_COST": 0, "_REGROUPED_NODES": 20},
        },
        {fixpoints: {"_JOINT_NODES": 0}, paths: {"_SEARCH_NODES": -1}},
        {fixpoints: {"_JOINT_NODES": 0}, clusters: {"_WASTE": -1}, pieces: {"_FIRST_REVIEW": 0}},
        {space: {"_LARGE_NODES": 0}},
        {
            relation: {"SMALL_NODES": 0},
            pieces: {"SMALL_NODES": 0, "_FIRST_REVIEW": 0},
            sifting: {"_GLARING_IN_RELATION": 0, "_PROBED_LEVELS_PER_NODE": 10**6},
        },
    ],
    ids=["sifting", "probe", "regrouping", "solos", "many factors", "trimming", "relation probe"],
)
def test_shortcuts_change_nothing(limits, usual_verdicts, monkeypatch):
    for module, values in limits.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)
    assert list(map(verdicts, SMALL_MODELS)) == usual_verdicts


def test_sifting_brings_partners_together():
    manager = Manager(13, 10, 1 << 16)
    same = manager.all_of(manager.var(bit).equiv(manager.var(bit + 6)) for bit in range(1, 7))
    manager.reorder([bit for (bit,) in sifting.sifted([(bit,) for bit in range(13)], [same])[0]])
    assert same.node_count() == 3 * 6


@pytest.mark.parametrize("is_relation_spoilt", [False, True])
def test_a_probe_mends_a_glaring_order_unless_that_spoils_the_relation(is_relation_spoilt, monkeypatch):
    monkeypatch.setattr(sifting, "LEAST_TROUBLE", 0)
    monkeypatch.setattr(sifting, "_SWAP_NODES", 0)
    monkeypatch.setattr(sifting, "_PROBED_LEVELS_PER_NODE", 100)
    manager = Manager(21, 10, 1 << 18)
    reordering, old = sifting.DynamicReordering(manager, range(1, 21), 20, 20), manager.order()
    same = manager.all_of(manager.var(bit).equiv(manager.var(bit + 10)) for bit in range(1, 11))
    reordering.relations = lambda: [same] * (is_relation_spoilt and manager.order() != old)
    reordering.probe(same)
    assert manager.order() == old if is_relation_spoilt else same.node_count() < 100


def test_factors_that_share_a_quantified_bit_are_applied_together():
    true = Manager(1, 4, 1 << 10).true
    factors = [clusters.Factor(true, frozenset(bits)) for bits in ([1, 10], [2, 20], [3, 10], [4, 20])]
    order = clusters.by_early_quantification(factors, frozenset([1, 2, 3, 4, 10, 20]), [1, 2, 3, 4])
    assert [max(factor.support) for factor in order] == [10, 10, 20, 20]


def test_the_cheapest_way_to_an_image_wins_the_race():
    manager = Manager(16, 10, 1 << 16)
    same = [manager.var(bit).equiv(manager.var(bit + 8)) for bit in range(8)]
    links = [clusters.Factor(same[bit], frozenset([bit, bit + 8])) for bit in range(8)]
    pins = [clusters.Factor(manager.var(bit), frozenset([bit])) for bit in range(8)]
    rivals = [[*links, *pins], [*pins, *links]]
    winner, image = clusters.raced(manager, rivals, frozenset(range(8)), manager.true)
    assert winner == rivals[1] and image == manager.cube(range(8, 16))


def test_a_counterexample_keeps_to_its_bound_where_the_search_for_the_shortest_gives_up(monkeypatch):
    monkeypatch.setattr(paths, "_SEARCH_NODES", -1)
    text = """
        var near: bool = false
        var n: 0..9 = 0
        agent a { action jump when near { n := 9 } action approach { near := true } }
        agent b { action count when n < 9 { n := n + 1 } }
    """
    result = intently.check(program(text), "G[0,2] n < 9")
    assert result.verdict == "fails" and result.evidence


def test_a_variable_that_is_tied_to_a_whole_board_is_a_hub():
    rows, columns = [range(4 * n, 4 * n + 4) for n in range(4)], [range(n, 16, 4) for n in range(4)]
    ties = [*map(tuple, rows + columns), *[(cell, 16) for cell in range(16)]]
    assert list(order._hubs(17, ties)) == [16]


def test_what_the_rows_of_a_wide_table_test_lies_above_what_they_change():
    cells = [f"c{n}" for n in range(14)]
    rows = [
        f"{one} = true and {other} = false if phase = {(n + m) % 7} and turn = {n * m % 5};"
        for n, one in enumerate(cells)
        for m, other in enumerate(cells[:n])
    ]
    text = f"""
        Agent M Vars: {"".join(f"{cell}: boolean; " for cell in cells)} phase: 0..6; turn: 0..4; end Vars
        Actions = {{go}}; Protocol: Other: {{go}}; end Protocol
        Evolution: {" ".join(rows)} end Evolution end Agent
        Evaluation p if M.c1 = true; end Evaluation InitStates M.c1 = false; end InitStates
        Formulae EF p; end Formulae
    """
    bits = Encoding(read_ispl(Source("m.ispl", text)), 1 << 16).bits
    assert max(bits["M.phase"] + bits["M.turn"]) < min(bits[f"M.{cell}"][0] for cell in cells)


def test_breadth_first_search_finishes_what_saturation_is_slow_at(monkeypatch):
    balls = [f"b{n}" for n in range(13)]
    rows = [f"{ball} = true if {ball} = false and held = false;" for ball in balls]
    rows += ["held = true if held = false;", "held = false if held = true and b0 = true;"]
    text = f"""
        Agent M Vars: {"".join(f"{name}: boolean; " for name in (*balls, "held"))} end Vars
        Actions = {{go}}; Protocol: Other: {{go}}; end Protocol
        Evolution: {" ".join(rows)} end Evolution end Agent
        Evaluation all if {" and ".join(f"M.{ball} = true" for ball in balls)}; end Evaluation
        InitStates {" and ".join(f"M.{name} = false" for name in (*balls, "held"))}; end InitStates
        Formulae EF all; AG EF all; end Formulae
    """
    growth, steps = fixpoints.growth, []
    monkeypatch.setattr(fixpoints, "growth", lambda *a: (steps.append(1) or each for each in growth(*a)))
    counts = []
    for head_start in (10**9, -(10**9)):
        monkeypatch.setattr(fixpoints, "_HEAD_START", head_start)
        steps.clear()
        report = intently.check_all(read_ispl(Source("m.ispl", text)))
        assert [result.verdict for result in report.results] == ["holds", "fails"]
        assert report.details["states"] == 2**14
        counts.append(len(steps))
    assert counts[1] < counts[0] / 2
