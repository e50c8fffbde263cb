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
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import intently

LIMIT = 10.0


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


def main() -> None:
    if "LTL_FORMULAS" not in os.environ:
        sys.exit(__doc__)
    cases = map(json.loads, Path(os.environ["LTL_FORMULAS"]).read_text(encoding="utf-8").splitlines())
    totals: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0, 0, 0.0])
    for case in cases:
        if sys.argv[1:] and not any(word in case["id"] for word in sys.argv[1:]):
            continue
        future_only = not re.search(r"\b[YOHS]\b", case["formula"]) and not case["family"].startswith("past")
        tools = {"intently": by_intently} | (
            {"Spot": by_spot} if future_only and "SPOT_LTLFILT" in os.environ else {}
        )
        for name, tool in tools.items():
            answer, seconds = timed(tool, case["formula"])
            decided, wrong = answer is not None and seconds <= LIMIT, answer is (not case["satisfiable"])
            if wrong or seconds > 2 or not decided:
                print(
                    f"{name}: {case['id']}: {'WRONG' if wrong else answer}, {seconds:.1f} s", file=sys.stderr
                )
            for group in (case["family"], "~ all", *["~ future only"] * future_only):
                for at, amount in enumerate((1, decided, wrong, seconds if decided else 2 * LIMIT)):
                    totals[group, name][at] += amount
    print(f"{'family':<22}{'tool':<10}{'cases':>7}{'decided':>9}{'wrong':>7}{'seconds':>10}")
    for (group, name), (count, decided_count, wrong_count, total) in sorted(totals.items()):
        print(f"{group.lstrip('~ '):<22}{name:<10}{count:>7}{decided_count:>9}{wrong_count:>7}{total:>10.1f}")


if __name__ == "__main__":
    main()
