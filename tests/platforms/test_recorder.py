import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from log_tools import rows

import intently
from intently import InputError, Recorder


def steps(recorder):
    return [[row[1:] for row in step] for _, step in groupby(rows(recorder.trace()), lambda row: row[0])]


@pytest.mark.parametrize("in_file", [False, True])
def test_each_call_is_a_step_unless_it_is_within_one(tmp_path, in_file):
    with Recorder(tmp_path / "run.jsonl" if in_file else None, agent="a") as log:
        log.fact("raining")
        with log.step():
            log.believe("!at", "the hall", 3)
            with log.step():
                log.agent("b").do("go", "north", serves="home")
        log.tick()
        log.send("p", to=["b"])
    assert rows(log.trace()) == [
        (0, None, "fact", "raining"),
        (1, "a", "believe", '!at("the hall", 3)'),
        (1, "b", "do", "go(north)"),
        (3, "a", "send", "p"),
        (4, None, "end", None),
    ]


@given(st.text(), st.text())
def test_any_value_is_one_argument(one, other):
    log = Recorder()
    log.believe("has", one)
    log.believe("!has", other, "x")
    assert intently.check_all(log.trace())


@pytest.mark.parametrize("clock", ["steps", "wall"])
def test_threads_never_split_or_share_a_step(tmp_path, clock):
    def work(name):
        own = log.agent(name)
        for number in range(200):
            with own.pursuing("g", number), own.step():
                own.do("work")
                own.believe("g", number)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with Recorder(tmp_path / "run.jsonl", clock=clock) as log, ThreadPoolExecutor(4) as pool:
            list(pool.map(work, "abcd"))
    finally:
        sys.setswitchinterval(interval)
    *work_steps, _ = steps(log)
    assert len(work_steps) == 4 * 200 * 3
    assert all(len(step) == 2 and step[0][0] == step[1][0] for step in work_steps)
    assert intently.check_all(log.trace())


def test_tasks_have_steps_of_their_own_and_may_outlive_one():
    async def think(name):
        with log.step():
            log.agent(name).believe("p")
            await asyncio.sleep(0)
            log.agent(name).believe("q")

    async def main():
        with log.step():
            log.fact("begun")
            tasks = [asyncio.create_task(think(name)) for name in "ab"]
        await asyncio.gather(*tasks)

    log = Recorder()
    asyncio.run(main())
    assert [[row[0] for row in step] for step in steps(log)] == [[None], ["a", "a"], ["b", "b"]]


def test_blocks_that_pursue_one_goal_at_once_are_one_commitment():
    log = Recorder()
    with log.pursuing("g"):
        with log.pursuing("g"):
            log.do("x")
        log.believe("g")
    assert intently.check(log.trace(), "SingleMinded(agent, g)")


@pytest.mark.parametrize(
    ("last_line", "ended"),
    [("os._exit(1)", False), ("os.abort()", False), ("raise RuntimeError", False), ("pass", True)],
)
def test_the_file_survives_a_crash_and_only_a_normal_exit_ends_it(tmp_path, last_line, ended):
    script = f"import os, intently\nlog = intently.Recorder('run.jsonl')\nlog.intend('g')\n{last_line}"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=False)
    result = intently.check(tmp_path / "run.jsonl", "G(Int(agent, F g) -> F Bel(agent, g))")
    assert result.verdict == ("fails" if ended else "pending")


def test_an_exception_keeps_the_step_and_writes_no_end():
    with pytest.raises(KeyError), Recorder() as log, log.step():
        log.intend("g")
        raise KeyError
    assert rows(log.trace()) == [(0, "agent", "intend", "g")]
    with pytest.raises(InputError, match="closed"):
        log.believe("g")


def test_a_clock_of_ones_own(tmp_path):
    times = iter([datetime(2026, 3, 1, 9, 0, second) for second in (0, 4, 3)])
    log = Recorder(tmp_path / "run.jsonl", clock=lambda: next(times))
    log.fact("p")
    log.fact("q")
    with pytest.raises(InputError, match="went back"):
        log.fact("r")
    log.close()
    assert intently.check(log.trace(), "F[4s,4s] q")


def test_bad_arguments(tmp_path):
    for attempt, message in [
        (lambda: Recorder(tmp_path / "no" / "run.jsonl"), "cannot write"),
        (lambda: Recorder(tmp_path / "spec.bdi"), "spec.jsonl"),
        (lambda: Recorder(clock="sundial"), "clock is"),
        (lambda: Recorder().believe(None), "in text"),
        (lambda: Recorder().record("beleive", "p"), "did you mean believe"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
