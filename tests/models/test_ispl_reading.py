import itertools

import pytest
from support import DATA

import intently
from intently import InputError
from intently.logic.errors import Source
from intently.logic.formulas.nodes import walk
from intently.models.ispl.reader import read_ispl
from intently.models.load import read_bdi

COUNTER = """Agent Ann
  Vars: x : 0..2; end Vars
  Actions = {go, stay};
  Protocol: Other : {go, stay}; end Protocol
  Evolution:
    x = x + 1 if Action = go and x < 2;
  end Evolution
end Agent
Evaluation top if Ann.x = 2; end Evaluation
InitStates Ann.x = 0; end InitStates
Formulae EF top; end Formulae"""


def ispl(text):
    return read_ispl(Source("m.ispl", text))


def test_native_formulas_and_specs_work_on_it():
    spec = read_bdi(Source("s.bdi", "agent Ann { wants F top }"))
    assert intently.check(ispl(COUNTER), "G(done(Ann:go) -> Ann.x > 0)").verdict == "holds"
    assert intently.check(ispl(COUNTER), "AGoal(Ann, top)").verdict == "fails"
    assert intently.check(ispl(COUNTER), "AGoal(Ann, top) & Persists(Ann, top)", spec=spec).verdict == "holds"


def test_native_formulas_keep_mcmas_reading_of_deadlocks():
    model = ispl(COUNTER.replace("Other : {go, stay}", "x < 2 : {go}"))
    for formula in ("AG !top", "EG true"):
        assert intently.check(model, formula).verdict == "fails"
    for formula in ("EX EX AX false", "G !top"):
        result = intently.check(model, formula)
        assert (result.verdict, result.doubted) == ("unknown", "holds")
        assert result.notes[0].startswith(
            "a deadlock decides this: it would fail if deadlocked states repeated"
        )


def test_a_declaration_may_be_repeated_but_not_changed():
    model = """Agent Ann Vars: m : boolean; m : %s; end Vars Actions = {get};
    Protocol: Other : {get}; end Protocol
    Evolution: m = true if Action = get; end Evolution end Agent
    Evaluation p if Ann.m = true and Ann.m <> false; p if Ann.m <> false and Ann.m = %s; end Evaluation
    InitStates Ann.m = false; end InitStates
    Groups g = {Ann}; g = {Ann}; end Groups Formulae AF p; end Formulae"""
    assert intently.check_all(ispl(model % ("boolean", "true")))["formula 1"]
    for changed in (("0..1", "true"), ("boolean", "false")):
        with pytest.raises(intently.InputError, match="declared twice, in different ways"):
            ispl(model % changed)


def test_an_overflow_that_decides_a_verdict_is_named():
    model = ispl(COUNTER.replace(" and x < 2", ""))
    assert intently.check(model, "EF top").notes == []
    result = intently.check(model, "G(top -> !happens(Ann:go))")
    assert result.verdict == "holds"
    assert result.notes == ["an overflow (line 6) decides this: it would fail if such lines did not fire"]


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("Action = go", "Action = goo", 6, "did you mean go?"),
        ("x < 2", "y < 2", 6, "unknown variable y"),
        ("x < 2", "x < 3", 6, "value of Ann.x: 3"),
        ("x + 1", "true", 6, "not a number"),
        ("Other", "Action = go", 4, "only the conditions of Evolution"),
        ("EF top", "EF tip", 11, "did you mean top?"),
        ("EF top", "<g>F top", 11, "unknown group g"),
        ("end Formulae", "", 11, "the end of the file"),
        ("x : 0", "X : 0", 2, "reserved word X"),
        ("EF top", "EF " * 2000 + "top", 11, "levels deep"),
    ],
    ids=range(10),
)
def test_mistakes(old, new, line, message):
    with pytest.raises(InputError) as raised:
        ispl(COUNTER.replace(old, new))
    assert message in raised.value.message
    assert raised.value.span.line == line


def test_a_mistake_deep_in_a_long_file_is_placed():
    lines = "    x = 0 if x = 2;  -- again\n" * 1000 + "\tx = 0 if y = 2;\n"
    with pytest.raises(InputError) as caught:
        ispl(COUNTER.replace("  end Evolution", lines + "  end Evolution"))
    assert (caught.value.span.line, caught.value.span.line_text) == (1007, "\tx = 0 if y = 2;")
    assert caught.value.span.column == 13


def test_a_long_table_keeps_its_meaning_in_a_small_formula():
    names = [f"b{at}" for at in range(10)]
    rows = [row for row in itertools.product([0, 1], repeat=len(names)) if sum(row) % 2]
    table = "".join(f"x = 1 if {' and '.join(map('{} = {}'.format, names, row))};" for row in rows)
    text = COUNTER.replace("x = x + 1 if Action = go and x < 2;", table)
    model = ispl(text.replace("x : 0..2;", "x : 0..2;" + "".join(f"{name} : 0..1;" for name in names)))
    assert len(list(walk(*model.moves[0].constraints))) < len(rows) / 4
    odd = f"({' + '.join(f'Ann.{name}' for name in names)}) % 2 == 1"
    assert intently.check(model, f"{odd} <-> X Ann.x == 1").verdict == "holds"


def test_a_file_cut_short_anywhere_is_an_input_error():
    text = (DATA / "ispl/corners/atl_fair.ispl").read_text(encoding="utf-8").rstrip()
    for end in range(0, len(text), 7):
        with pytest.raises(InputError):
            ispl(text[:end])


@pytest.mark.parametrize("opening", ["!~", "b & !"])
def test_deep_negations_are_refused(opening):
    text = f"Agent a Vars: b: boolean; end Vars RedStates: {opening * 20_000} b;"
    with pytest.raises(InputError, match="nested more than"):
        read_ispl(Source("m.ispl", text))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("!top or top U !top", "(!top or top) U (!top)"),
        ("(F top) -> top U !top", "((F top) -> top) U (!top)"),
        ("top or top U !top", "top or (top U (!top))"),
    ],
)
def test_until_binds_in_ctl_star_as_it_does_in_mcmas(written, read):
    models = [ispl(COUNTER.replace("EF top;", f"CTL* E ({text});")) for text in (written, read)]
    assert len({model.spec.checks[0].syntax.data for model in models}) == 1


def test_a_row_that_starts_like_earlier_ones_is_read_to_its_end():
    rows = "x = 1 if x = 0 and Action = go; x = 2 if x = 0 and Action = go{};"
    for rest, verdict in ((" and x = 0 + 1", "fails"), (" and x = 1 or x = 1", "holds"), ("", "holds")):
        text = COUNTER.replace("x = x + 1 if Action = go and x < 2;", rows.format(rest))
        assert intently.check_all(ispl(text)).results[0].verdict == verdict


def test_words_that_were_read_before_may_go_on_differently():
    model = """Agent Ann Vars: n : 0..9; m : 0..9; end Vars Actions = {go};
    Protocol: Other : {go}; end Protocol
    Evolution: n = 1 and m = 1 if (n = 0 or m = 5) and (m) = 0;
        n = 1 + 2 and m = 1 * 4 if !(n = 0 or m = 5) and (m) + 1 = 2; end Evolution end Agent
    Evaluation p if Ann.n = 3 and Ann.m = 4; end Evaluation InitStates Ann.n = 0 and Ann.m = 0; end InitStates
    Formulae AX AX p; AX p; end Formulae"""
    assert [result.verdict for result in intently.check_all(ispl(model)).results] == ["holds", "fails"]
