"""LTL satisfiability: intently.sat against known answers, and against Spot on the future-only formulas.

    LTL_FORMULAS=sat.jsonl SPOT_LTLFILT=/path/to/ltlfilt python benchmarks/ltl_sat.py [WORD...]

Each line of the file has `id`, `family`, `formula` and `satisfiable`, which speaks of the first position.
Words select the ids that contain one of them. Without SPOT_LTLFILT, only intently runs.
Times are CPU seconds, one formula at a time, parsing included. One past the limit counts as twice the limit.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import intently

LIMIT = 10.0
EASY = 0.1


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def by_intently(formula: str, timeout: float) -> bool | None:
    verdict = intently.sat(f"!Y true & ({formula})", timeout=timeout).verdict
    return {"holds": True, "fails": False}.get(verdict)


def by_spot(formula: str, timeout: float) -> bool | None:
    # Spot would read the capitals inside an atom as operators.
    quoted = re.sub(r"\b(?!true\b|false\b)[a-z]\w*", r'"\g<0>"', formula)
    command = [os.environ["SPOT_LTLFILT"], "--satisfiable", "--count", "-f", quoted]
    try:
        output = subprocess.run(command, capture_output=True, text=True, timeout=timeout).stdout
    except subprocess.TimeoutExpired:
        return None
    return {"1": True, "0": False}.get(output.strip())


def timed(tool: Callable[[str, float], bool | None], formula: str) -> tuple[bool | None, float]:
    """On a busy machine the clock runs out before the CPU time does. Then try again, for longer."""
    timeout = 1.2 * LIMIT
    while True:
        started, deadline = cpu_seconds(), time.monotonic() + timeout
        answer = tool(formula, timeout)
        seconds = cpu_seconds() - started
        if answer is not None or seconds >= LIMIT or time.monotonic() < deadline:
            return answer, seconds
        timeout *= 1.2 * LIMIT / max(seconds, 1)


class Outcome(NamedTuple):
    decided: bool
    wrong: bool
    seconds: float


def outcome(tool: Callable[[str, float], bool | None], case: dict) -> Outcome:
    answer, seconds = timed(tool, case["formula"])
    decided, wrong = answer is not None and seconds <= LIMIT, answer is (not case["satisfiable"])
    if wrong or not decided:
        print(f"{tool.__name__}: {case['id']}: {'WRONG' if wrong else 'undecided'}", file=sys.stderr)
    return Outcome(decided, wrong, seconds if decided else 2 * LIMIT)


def cells(outcomes: list[Outcome | None]) -> str:
    if None in outcomes:
        return "not run | not run"
    decided, wrong, seconds = map(sum, zip(*outcomes, strict=True))
    return f"{decided}{f' ({wrong} wrong)' * bool(wrong)} | {seconds:.1f} s"


def main() -> None:
    print("| Formulas | Count | intently decides | Total | Spot decides | Total |\n|---|---|---|---|---|---|")
    if "LTL_FORMULAS" not in os.environ:
        print("| All | not run | | | | |")
        return
    groups: dict[str, list[tuple[Outcome, Outcome | None]]] = {
        name: [] for name in ("Future only", f"of which Spot takes under {EASY} s", "the others", "With past")
    }
    future, easy, hard, past = groups.values()
    for case in map(json.loads, Path(os.environ["LTL_FORMULAS"]).read_text(encoding="utf-8").splitlines()):
        if sys.argv[1:] and not any(word in case["id"] for word in sys.argv[1:]):
            continue
        has_past = case["family"].startswith("past")
        spot = outcome(by_spot, case) if not has_past and "SPOT_LTLFILT" in os.environ else None
        pair = outcome(by_intently, case), spot
        (past if has_past else future).append(pair)
        if spot:
            (easy if spot.seconds < EASY else hard).append(pair)
    for name, pairs in groups.items():
        if pairs:
            print(f"| {name} | {len(pairs)} | {' | '.join(map(cells, zip(*pairs, strict=True)))} |")


if __name__ == "__main__":
    main()
