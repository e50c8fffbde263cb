"""Input past the limits is refused, and a disk that fills leaves nothing half written."""

import gzip
import json
import subprocess
import sys
import warnings

import pytest
from log_tools import invoke, rows

import intently

FICKLE = '{"t": 0, "agent": "a", "op": "intend", "what": "p"}\n'
FICKLE += '{"t": 1, "agent": "a", "op": "drop_intention", "what": "p"}\n'


@pytest.mark.parametrize(
    ("name", "mapped"), [("a.jsonl.gz", False), ("a.jsonl.gz", True), ("a.csv.gz", False)]
)
def test_a_line_without_end_is_refused_with_its_number(tmp_path, name, mapped):
    start = "t,op,what\n0,fact,p\n" if "csv" in name else FICKLE
    (tmp_path / name).write_bytes(gzip.compress(start.encode() + b"x" * (17 << 20), 1))
    (tmp_path / "m.toml").write_text('t = "t"')
    with pytest.raises(intently.InputError, match=":3: this line is longer than 16 MB"):
        rows(intently.load(tmp_path / name, format=tmp_path / "m.toml" if mapped else None))


@pytest.mark.parametrize("mapped", [False, True])
def test_numbers_that_only_python_writes_are_passed_over(tmp_path, mapped):
    record = {"t": 0, "agent": "a", "op": "do", "what": "say NaN", "scores": [float("nan"), float("-inf")]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record) + "\n")
    (tmp_path / "m.toml").write_text('t = "t"\nagent = "{agent}"')
    trace = intently.load(tmp_path / "a.jsonl", format=tmp_path / "m.toml" if mapped else None)
    assert rows(trace) == [(0, "a", "do", "say NaN")]


def test_a_belief_with_too_many_atoms_is_refused():
    record = {"t": 0, "agent": "a", "op": "believe", "what": " & ".join(f"p{n}" for n in range(2001))}
    with pytest.raises(intently.InputError, match="trace:1: this formula has more than 2,000 atoms"):
        intently.assert_holds([record])


def test_a_date_with_no_year_may_be_a_leap_day(tmp_path):
    (tmp_path / "a.csv").write_text("at,op,what\nFeb 28 23:59,fact,p\nFeb 29 00:01,fact,q\n")
    (tmp_path / "m.toml").write_text('t = "at"\nt_format = "%b %d %H:%M"')
    with warnings.catch_warnings(action="error"):
        first, second = rows(intently.load(tmp_path / "a.csv", format=tmp_path / "m.toml"))
    assert second[0] - first[0] == 120


@pytest.mark.parametrize("t", ["0001-01-01T00:00:00+10:00", "9999-12-31T23:59:59-10:00"])
def test_a_time_that_has_no_date_in_utc_is_refused(t):
    with pytest.raises(intently.InputError, match="timestamp"):
        intently.assert_holds([{"t": t, "op": "end"}])


def test_watch_says_what_it_cannot_follow(tmp_path):
    done = invoke("watch", tmp_path / "run.csv")
    assert done.exit_code == 2 and "intently check" in done.stderr


def with_small_disk(folder, code):
    pytest.importorskip("resource")
    limit = "import resource, intently.app.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (80, 80))\n"
    return subprocess.run(
        [sys.executable, "-B", "-c", limit + code], cwd=folder, capture_output=True, text=True
    )


def test_a_recorder_on_a_full_disk_keeps_whole_steps(tmp_path):
    done = with_small_disk(tmp_path, "log = intently.Recorder('a.jsonl'); log.believe('p'); log.believe('q')")
    assert "a.jsonl: cannot write the file" in done.stderr
    assert [json.loads(line)["what"] for line in (tmp_path / "a.jsonl").read_text().splitlines()] == ["p"]


@pytest.mark.parametrize("words", [["cut", "-o", "out.jsonl"], ["check", "--junit", "out.xml"]])
def test_a_full_disk_leaves_the_old_file(tmp_path, words):
    (tmp_path / "a.jsonl").write_text(FICKLE)
    (tmp_path / words[-1]).write_text("old")
    done = with_small_disk(tmp_path, f"intently.app.cli.cli({[*words, 'a.jsonl']})")
    assert done.returncode == 2 and "cannot write the file" in done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"a.jsonl", words[-1]}
    assert (tmp_path / words[-1]).read_text() == "old"
