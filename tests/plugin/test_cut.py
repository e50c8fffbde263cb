import json
import runpy

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from log_tools import SINGLE_MINDED, invoke, reference, write_jsonl
from trace_tools import records, result_of

import intently
from intently import InputError


def story(kept):
    return "; ".join(" ".join(str(value) for value in record.values()) for record in kept)


def test_only_the_broken_commitment_is_left():
    log = records("""0 a intend p; 0 b intend p; 1 a believe p; 2 a drop_intention p; 3 a forget p
        4 a intend p; 5 a do go; 6 a drop_intention p; 7 b drop_intention p; 8 end""")
    assert (
        story(intently.cut(log, SINGLE_MINDED))
        == story(intently.cut(log))
        == "4 a intend p; 6 a drop_intention p"
    )


def test_the_failure_does_not_slip_to_one_that_cutting_makes():
    log = records("0 a believe q; 1 a do go; 2 a forget q; 3 a do go; 4 end")
    assert story(intently.cut(log, "G(done(a:go) -> Bel(a, q))")) == "3 a do go"
    log = records("0 a believe q; 1 a do go; 2 end")
    assert story(intently.cut(log, "G(done(a:go) -> Bel(a, q) & Bel(a, r))")) == "0 a believe q; 1 a do go"


def test_an_end_stays_if_the_verdict_needs_it():
    kept = intently.cut(
        reference("jason", "convoy"), "G(Int(tail, F arrived(convoy)) -> F Bel(tail, arrived(convoy)))"
    )
    assert [record["op"] for record in kept] == ["intend", "end"]


def test_timestamps_stay_timestamps():
    log = records("2026-03-01T09:00:00Z fact p; 2026-03-01T09:00:01.5Z fact r; 2026-03-01T09:00:09Z fact q")
    kept = intently.cut(log, "G(p -> F[0,5s] q)")
    assert [record["t"] for record in kept] == ["2026-03-01T09:00:00Z", "2026-03-01T09:00:09Z"]


OPS = ["believe", "forget", "intend", "drop_intention"]
FORMULAS = [SINGLE_MINDED, "G(Bel(a, p) -> F[0,2] Bel(b, q))", "G(Int(a, F q) -> O Bel(a, p))"]


@settings(max_examples=20)
@given(
    st.lists(st.tuples(*map(st.sampled_from, ("ab", OPS, "pq"))), min_size=8, max_size=20),
    st.sampled_from(FORMULAS),
)
def test_what_is_left_is_part_of_the_log_and_fails_at_the_same_step(steps, formula):
    log = [{"t": t, "agent": agent, "op": op, "what": what} for t, (agent, op, what) in enumerate(steps)]
    before = result_of(log, formula)
    assume(before.verdict == "fails")
    kept = intently.cut(log, formula)
    after = result_of(kept, formula)
    assert (after.verdict, after.details["t"]) == ("fails", before.details["t"])
    assert len(kept) <= 4 and kept == [record for record in log if record in kept]


def test_a_long_trace():
    log = [
        {"t": t, "agent": f"a{t // 2 % 10}", "op": ("intend", "believe")[t % 2], "what": f"g({t // 2})"}
        for t in range(6000)
    ]
    log[4001] |= {"op": "drop_intention"}
    assert story(intently.cut(log)) == "4000 a0 intend g(2000); 4001 a0 drop_intention g(2000)"


def test_nothing_to_cut():
    with pytest.raises(InputError, match="no check fails"):
        intently.cut(reference("jason", "sound"))
    with pytest.raises(InputError, match="did you mean lets_go"):
        intently.cut(reference("jason", "fickle"), name="let_go")


def test_the_command_writes_a_trace_or_a_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    goal = "\"x'); import os; ('\""
    write_jsonl(
        "run.jsonl",
        [
            {"t": t, "agent": "a", "op": op, "what": goal}
            for t, op in enumerate(["adopt", "intend", "drop_intention"])
        ],
    )
    (tmp_path / "tests").mkdir()
    (spec := tmp_path / "spec.bdi").write_text(f"const ON = false\ncheck keeps: ON -> {SINGLE_MINDED}")
    question = ["run.jsonl", "--spec", "spec.bdi", "-D", "ON=true"]
    assert "2 of 3 records make keeps fail" in invoke("cut", *question, "-o", "small.jsonl").stderr
    assert invoke("check", "small.jsonl", *question[1:]).exit_code == 1
    assert len(json.loads(invoke("cut", *question, "--json").stdout)["cut"]["records"]) == 2

    assert invoke("cut", *question, "-o", "tests/test_it.py").exit_code == 0
    test = runpy.run_path(str(tmp_path / "tests/test_it.py"))["test_keeps_catches_it"]
    test()
    spec.write_text("const ON = false\ncheck keeps: true")
    with pytest.raises(AssertionError, match="nothing fails"):
        test()
    for output, message in [
        ("tests/test_it.py", "exists"),
        ("run.jsonl", "also an input"),
        ("a.csv", ".jsonl"),
    ]:
        assert message in invoke("cut", "run.jsonl", "-o", output).stderr
