"""Large logs of plain actions, read as columns. `trust/compare_skimming.py` tries random rules on them."""

import gzip
import json
from unittest import mock

import numpy as np
import policies
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trust.compare_skimming import findings, in_stretches

import intently
from intently.checker.traces.monitor.skimming import skimmer
from intently.logic.errors import InputError
from intently.logic.terms.names import agent_value
from intently.logic.terms.reader import read_term
from intently.models.traces import grouping, log_file
from intently.models.traces.formats.action_columns import ActionColumns, NotPlain

NAMES = st.from_regex(r"[a-bA_][ab0_]{0,20}", fullmatch=True)
VALUES = NAMES | st.integers(0, 10**16 - 1).map(str)
ARGUMENTS = st.lists(VALUES | st.sampled_from(["true", "TRUE", "False", "null"]), max_size=4)


def line(t=1, agent="a", what="go(x)", op="do"):
    return json.dumps({"t": t, "op": op, "agent": agent, "what": what}).encode() + b"\n"


@given(st.lists(st.tuples(VALUES, NAMES, ARGUMENTS), min_size=1, max_size=8), st.sampled_from([",", ", "]))
def test_columns_have_the_values_that_the_reader_of_terms_finds(events, comma):
    texts = [f"{name}({comma.join(parts)})" if parts else name for _, name, parts in events]
    lines = [line(10**at, event[0], text) for at, (event, text) in enumerate(zip(events, texts, strict=True))]
    columns, by_code = ActionColumns(b"".join(lines)), {}
    for at, (agent, name, parts) in enumerate(events):
        values = [agent_value(agent), name, *(read_term(texts[at]).args if parts else ())]
        codes = [each[at] for each in (columns.agents, columns.functors, *columns.arguments[: len(parts)])]
        assert (columns.times[at], columns.arities[at]) == (10**at, len(parts))
        assert codes == [columns.code_of(value) for value in values]
        assert [by_code.setdefault(*pair) for pair in zip(codes, values, strict=True)] == values
    assert columns.code_of("in_no_line_at_all") not in [*by_code, columns.code_of("nor_is_this_one")]


@pytest.mark.parametrize(
    "odd",
    [
        *[
            line(what=f"go({part})")
            for part in ("", "-1", "1.5", "1e3", "07", "3x", '"x"', "f(x)", "x y", "é")
        ],
        *[line(what=f"go({part})") for part in ("x,", "k = 1", "[1]", "1" * 17, "x" * 72, "x," * 16 + "x")],
        *[line(what=text) for text in ("", "7", "go(x", "go(x) ", "go (x)", "go(x)(y)", "go)")],
        *[line(agent=name) for name in ("", "007", "a b", "true", "r[1]")],
        *[line(t=t) for t in (0, -1, 1.5, "2", None, True)],
        *[line(op="fact"), b"\n", line()[:-2] + b"\n", line()[:-1] + b" \n", line().replace(b"1", b"x")],
    ],
)
def test_any_other_line_is_refused(odd):
    with pytest.raises(NotPlain):
        ActionColumns(line() + odd + line())
    with pytest.raises(NotPlain):
        ActionColumns(line() + odd)


@pytest.mark.parametrize("size", [0, 1, 70_000])
def test_grouping(size):
    columns = np.random.default_rng(1).integers(-150, 150, (2, size)) << 40
    rows = [*zip(*columns.tolist(), strict=True)]
    last = {row: at for at, row in enumerate(rows)}
    leaders = grouping.leaders(list(columns), size)
    assert leaders.tolist() == [last[row] for row in rows]
    assert [rows[at] for at in grouping.firsts(list(columns), size)] == list(last)
    assert grouping.stable_order(leaders).tolist() == sorted(range(size), key=leaders.__getitem__)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(log_file, "CHUNK_BYTES", 2000)


@pytest.mark.parametrize("name", policies.POLICIES)
def test_the_benchmarks_policies_are_skimmed_up_to_their_faults(name, tmp_path, small_chunks):
    policies.write(name, 5000, tmp_path, sound=False)
    files = tmp_path / "log.jsonl", tmp_path / "spec.bdi"
    with in_stretches(20_000) as passed:
        found = findings(*files)
    assert found == findings(*files)
    assert found[-1][0]
    assert len(passed) > 10


def lookups(tmp_path, *inserted):
    lines = [line(n, what=f"{action}(o{n})") for n in range(1000) for action in ("lookup", "refund")]
    lines[1001:1001] = inserted
    (path := tmp_path / "log.jsonl").write_bytes(b"".join(lines))
    (spec := tmp_path / "spec.bdi").write_text(
        "check c: forall o: G(done(a:refund(o)) -> O done(a:lookup(o)))\n"
        "check d: forall o: G(done(a:cancel(o)) -> F[0,3] done(a:refund(o)))"
    )
    return path, spec


@pytest.mark.parametrize("what", ["refund(other)", "refund(o3)", "cancel(o502)", "cancel(o9)", "refund(1.5)"])
@pytest.mark.parametrize("save", [bytes, gzip.compress, lambda text: text.replace(b"\n", b"\r\n")])
def test_one_record_in_the_middle_counts(what, save, tmp_path, small_chunks):
    path, spec = lookups(tmp_path, line(500, what=what))
    path.write_bytes(save(path.read_bytes()))
    with in_stretches(5000) as passed:
        found = findings(path, spec)
    assert found == findings(path, spec)
    assert any(found[-1]) == (what not in ("refund(o3)", "cancel(o502)"))
    assert len(passed) > (5 if "." in what else 15)


@pytest.mark.parametrize("ending", [b"", b'{"t": 1000, "op": "end"}', line(1000, op="fact")])
@pytest.mark.parametrize("name", ["o", "a_long_name_"])
def test_old_lines_come_back_from_the_archive_when_they_are_asked_for(name, ending, tmp_path, small_chunks):
    lines = [
        line(n, what=f"{do}({name}{of})") for n in range(1000) for do, of in (("see", n), ("use", n // 3))
    ]
    lines[1500:1500] = [line(750, what=f"use({name}751)")]
    (path := tmp_path / "log.jsonl").write_bytes(b"".join([*lines, line(1000, what=f"use({name}1)"), ending]))
    (spec := tmp_path / "spec.bdi").write_text("check c: forall o: G(done(a:use(o)) -> O done(a:see(o)))")
    with in_stretches(5000) as passed, mock.patch.object(skimmer, "MAX_CARRIED_BYTES", 5000):
        assert findings(path, spec)[-1] == [[([("o", f"{name}751")], 750)]]
    assert len(passed) > 12


@pytest.mark.parametrize(("bad", "cause"), [(b"{oops\n", "JSON"), (line(3), "out of order")])
def test_an_error_after_skimmed_stretches_has_its_line(bad, cause, tmp_path, small_chunks):
    with in_stretches(5000) as passed, pytest.raises(InputError, match=cause) as caught:
        findings(*lookups(tmp_path, bad))
    assert passed
    assert caught.value.span.line == 1002


def test_the_evidence_has_the_early_record_that_a_late_one_repeats(tmp_path, small_chunks):
    lines = [line(n, f"c{n % 3}", f"spend(k{n})") for n in range(600)]
    (path := tmp_path / "log.jsonl").write_bytes(b"".join([*lines, line(600, "c0", "spend(k5)")]))
    result = intently.check(path, "forall c, k: G(done(c:spend(k)) -> !Y O exists d: done(d:spend(k)))")
    shown = [change for moment in result.evidence.moments for change in moment.changes]
    assert shown == ["c2 does spend(k5)", "c0 does spend(k5)"]


def test_a_product_that_overflows_a_column_is_left_to_the_loop(tmp_path, small_chunks):
    lines = [line(n, what=f"pay({2**32 if n == 500 else 1})") for n in range(1000)]
    (path := tmp_path / "log.jsonl").write_bytes(b"".join(lines))
    (spec := tmp_path / "spec.bdi").write_text("check c: forall n: G(done(a:pay(n)) -> n * n < 100)")
    with in_stretches(5000) as passed:
        assert findings(path, spec)[-1] == [[([("n", 2**32)], 500)]]
    assert passed
