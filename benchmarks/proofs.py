"""CPU time of `prove`, `frames` and `spec` as a claim grows: python benchmarks/proofs.py"""

import json
import tempfile
import time
from pathlib import Path

from measure import INTENTLY, ROOT, best, compile_sources

import intently

TIMEOUT = 20


def team(n):
    return "{" + ", ".join(f"a{i}" for i in range(n)) + "}"


def nested(n, core):
    return "Bel(a, Goal(b, " * (n // 2) + core + "))" * (n // 2)


def each(n, part):
    return " & ".join(map(part, range(n)))


GROWTH = {
    "`F[n,2n] p -> F[0,2n] p`": (1000, lambda n: f"F[{n},{2 * n}] p -> F[0,{2 * n}] p"),
    "`!O[n,n] p`": (200, lambda n: f"!O[{n},{n}] p"),
    "Two deadlines of n add up": (
        50,
        lambda n: f"G(p -> F[0,{n}] q) & G(q -> F[0,{n}] r) -> G(p -> F[0,{2 * n}] r)",
    ),
    "`Bel(a, F p) -> Bel(a, F[0,n] p)`": (100, lambda n: f"Bel(a, F p) -> Bel(a, F[0,{n}] p)"),
    "Induction for `MB` among n agents": (
        10,
        lambda n: f"MB({team(n)}, p -> AllBel({team(n)}, p)) & AllBel({team(n)}, p) -> MB({team(n)}, p)",
    ),
    "n agents pool what they know": (
        10,
        lambda n: f"{each(n, lambda i: f'Know(a{i}, p{i})')} -> DK({team(n)}, {each(n, lambda i: f'p{i}')})",
    ),
    "`Bel` and `Goal` nested n deep, on both sides": (
        4,
        lambda n: f"{nested(n, 'p & q')} -> {nested(n, 'p')}",
    ),
    "A chain of n believed implications": (
        50,
        lambda n: f"{each(n, lambda i: f'Bel(a, p{i} -> p{i + 1})')} & Bel(a, p0) -> Bel(a, p{n})",
    ),
    "n persistent goals do not ensure the first": (
        2,
        lambda n: f"{each(n, lambda i: f'PGoal(a, p{i})')} -> F p0",
    ),
}


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, timeout=TIMEOUT, **options), f"{time.process_time() - start:.2f} s"


def examined(goals):
    definitions = ("Blind", "SingleMinded", "Persists", "Consistent")
    checks = [f"check {d.lower()}{i}: {d}(a{i % 3}, p{i})" for i in range(goals) for d in definitions]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "spec.bdi")).write_text("\n".join(checks), encoding="utf-8")
        return timed(intently.check_spec, file)[1]


def theorems():
    lines = (ROOT / "tests/data/conformance/theorems.jsonl").read_text(encoding="utf-8").splitlines()
    start = time.process_time()
    for case in map(json.loads, lines):
        assert intently.prove(case["formula"], frame=case["frame"]).verdict == case["verdict"], case
    return f"| {len(lines)} classic claims, in one process | {time.process_time() - start:.2f} s |"


def main():
    compile_sources()
    print("| Job | Time |\n|---|---|")
    for arguments in (
        ["prove", "Bel(a, p) -> Bel(a, Bel(a, p))"],
        ["prove", "Int(a, F p) -> !Bel(a, G !p)"],
        ["frames", "Int(a, F p) -> !Bel(a, G !p)"],
    ):
        seconds = best([*INTENTLY, *arguments]).seconds
        print(f'| `intently {arguments[0]} "{arguments[1]}"` | {seconds:.2f} s |', flush=True)
    print(theorems())
    for goals in (3, 30):
        print(f"| `check_spec` on {4 * goals} checks | {examined(goals)} |", flush=True)
    print("\n| Claim | n | At n | At 10 n | Verdict at 10 n |\n|---|---|---|---|---|")
    for name, (size, claim) in GROWTH.items():
        (_, small), (result, large) = (timed(intently.prove, claim(n)) for n in (size, 10 * size))
        states = result.details.get("states")
        model = f", {states:,} state{'s' * (states > 1)}" if states else ""
        print(f"| {name} | {size:,} | {small} | {large} | {result.verdict}{model} |", flush=True)


if __name__ == "__main__":
    main()
