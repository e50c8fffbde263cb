import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intently.agent import View
from intently.agent.facts import Facts
from intently.agent.patterns import pattern

FACTS = Facts(["at(a, 1)", "at(b, 2)", "at(c, 2)", "at(d)", "big(b)", "raining", "!big(a)", "same(1, 1)"])


@pytest.mark.parametrize(
    ("condition", "values"),
    [
        ("at(X, 2)", ["b", "c"]),
        ("at(X)", ["d"]),
        ("at( X,Y )", [("a", 1), ("b", 2), ("c", 2)]),
        ("at(_, N)", [1, 2]),
        ("at(Me, N)", [1]),
        ("!big(X) & at(X, _)", ["a", "c"]),
        ("at(X, _), not big(X) and raining", ["a", "c"]),
        ("at(X, N) & N >= 2 & X != b", [("c", 2)]),
        ("big(X) | at(X, 2) or at(X)", ["b", "c", "d"]),
        ("same(N, N)", [1]),
        ("at(X, X)", []),
        ("big(X) & raining & !at(_, 3)", ["b"]),
        ("big(X) & !at(Y, 2)", []),
    ],
)
def test_solutions(condition, values):
    assert View(FACTS, {"Me": "a"}).all(condition) == values


ATOMS = [f"{name}({x}, {y})" for name in "pq" for x in range(3) for y in range(3)]
atom_sets = st.sets(st.sampled_from(ATOMS))
arguments = st.sampled_from(["X", "Y", "0", "1"])
literals = st.builds("{}({}, {})".format, st.sampled_from("pq"), arguments, arguments)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(atom_sets, atom_sets, atom_sets, st.lists(literals, min_size=1, max_size=3))
def test_search_after_a_change_agrees_with_trying_every_value(start, added, removed, wanted):
    wanted = [*wanted, "p(X, Y)"]
    condition = " & ".join(wanted)
    before = Facts(start)
    View(before, {}).all(condition)
    after = before.changed(added, removed)
    assert after == (start - removed) | added
    names = list(dict.fromkeys(name for text in wanted for name in pattern(text).variables))
    expected = [
        values[0] if len(values) == 1 else values
        for values in itertools.product(range(3), repeat=len(names))
        if all(pattern(text).ground(dict(zip(names, values, strict=True))) in after for text in wanted)
    ]
    assert sorted(View(after, {}).all(condition)) == expected
