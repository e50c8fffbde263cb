"""Checking traces, as whole processes, against merely decoding them with msgspec.

python benchmarks/traces.py [SECTION...]    sections: pairs beliefs length others

Set REELAY_PYTHON to a Python that has reelay and msgspec to run it too. POSIX only, for `os.wait4`.
"""

import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import Run, best

MILLION = 1_000_000
REPEATS = int(os.environ.get("REPEATS", "3"))

EACH = "forall a in agents: forall p in goals: "
PROPERTIES = {
    "single-minded": EACH + "SingleMinded(a, p)",
    "bounded response": EACH + "G(Int(a, F p) -> F[0,{bound}] Bel(a, p))",
    "past time": EACH + "G(Y Int(a, F p) & !Int(a, F p) -> O Bel(a, p))",
}
OTHERS = {
    "bounded past": EACH + "G(Y Int(a, F p) & !Int(a, F p) -> O[0,{bound}] Bel(a, p))",
    "lower bound": EACH + "G(Int(a, F p) & !Bel(a, p) -> F[1,{bound}] Bel(a, p))",
    "a shared reason": EACH + "Committed(a, p, asked)",
    "actions": EACH + "NoSabotage(a, p)",
    "facts": EACH + "G(p -> O Int(a, F p))",
    "nested quantifier": "forall p in goals:"
    " G((exists a in agents: Bel(a, p)) -> O exists a in agents: Int(a, F p))",
}

DECODE = """
import sys, msgspec
class Record(msgspec.Struct, gc=False):
    t: int
    op: str
    agent: str | None = None
    what: str | None = None
decode = msgspec.json.Decoder(Record).decode_lines
with open(sys.argv[1], "rb") as file:
    while chunk := file.read(1 << 17) + file.readline():
        decode(chunk)
"""
REELAY = """
import sys, msgspec, reelay
pair = "agent: *a, what: *p"
pattern = f"forall[a,p]. ({{op: drop_intention, {pair}}} -> once {{op: believe, {pair}}})"
update, decode = reelay.discrete_timed_monitor(pattern=pattern, condense=False).update, msgspec.json.decode
print(sum(not update(decode(line))["value"] for line in open(sys.argv[1], "rb")))
"""


def run(*command: str | Path, repeats: int = REPEATS) -> Run:
    return best(list(map(str, command)), repeats, limit=600)


def check(log: Path, formula: str | None, repeats: int = REPEATS) -> Run:
    program = Path(sys.executable).with_name("intently")
    done = run(program, "check", log, "--json", *(["-f", formula] if formula else []), repeats=repeats)
    return done._replace(output=" ".join(result["verdict"] for result in json.loads(done.output)["results"]))


def story(count: int, agents: int, goals: int, faulty: bool, beliefs: int) -> Iterator[tuple[str, str, str]]:
    """In each round, every agent takes every goal one stage further, in random order."""
    rng = random.Random(1)
    pairs = [(f"agent{a}", f"delivered(parcel{g})") for a in range(agents) for g in range(goals)]
    for agent in range(agents):
        for number in range(beliefs):
            rule = rng.choice(["seen({0}) -> seen({1})", "signed({0}) -> delivered(parcel{2})"])
            rule = rule.format(rng.randrange(beliefs), rng.randrange(beliefs), rng.randrange(goals))
            yield f"agent{agent}", "believe", f"seen({number})" if number % 10 else rule
    stages, made = ["intend", "believe", "drop_intention", "forget"], 0
    while True:
        for stage in stages:
            rng.shuffle(pairs)
            for agent_name, goal in pairs:
                if made == count:
                    return
                made += 1
                if faulty and made == count - 1:
                    yield from [("agent0", op, "delivered(lost)") for op in ("intend", "drop_intention")]
                yield agent_name, stage, goal
                if beliefs and not made % 10:
                    yield agent_name, "believe", f"seen({rng.randrange(beliefs)})"


def write(
    folder: str, count: int, agents: int, goals: int, *, faulty: bool = False, beliefs: int = 0
) -> Path:
    """One record a step, which is the dearest kind of trace."""
    path = Path(folder, "trace.jsonl")
    with path.open("w") as file:
        for t, (agent, op, what) in enumerate(story(count, agents, goals, faulty, beliefs)):
            file.write(f'{{"t": {t}, "agent": "{agent}", "op": "{op}", "what": "{what}"}}\n')
    return path


def show(name: str, done: Run, base: float) -> None:
    figures = f"{done.seconds:6.2f} s {done.seconds / base:5.1f}x {done.megabytes:5.0f} MB"
    print(f"  {name:<20}{figures}  {done.output.strip()}", flush=True)


def compare(title: str, log: Path, formulas: dict[str, str], pairs: int) -> dict[str, Run]:
    print(title)
    runs = {"msgspec": run(sys.executable, "-c", DECODE, log)}
    for name, formula in formulas.items():
        runs[name] = check(log, formula.format(bound=3 * pairs))
    for name, done in runs.items():
        show(name, done, runs["msgspec"].seconds)
    return runs


def pairs(folder: str) -> None:
    for agents, goals in [(10, 100), (170, 1000)]:
        for faulty in (False, True):
            log = write(folder, MILLION, agents, goals, faulty=faulty)
            title = f"a million records, {agents * goals:,} pairs{', a fault at the end' * faulty}"
            runs = compare(title, log, PROPERTIES, agents * goals)
            if (reelay := os.environ.get("REELAY_PYTHON")) and not faulty:
                peer = run(reelay, "-c", REELAY, log, repeats=1)
                show(
                    "reelay / past time",
                    peer._replace(output=f"{peer.output.strip()} faults"),
                    runs["past time"].seconds,
                )


def beliefs(folder: str) -> None:
    print("a million records, 1,000 pairs")
    plain = check(write(folder, MILLION, 10, 100), PROPERTIES["single-minded"])
    show("small bases", plain, plain.seconds)
    log = write(folder, 900_000, 10, 100, beliefs=1000)
    show("1,000 beliefs", check(log, PROPERTIES["single-minded"]), plain.seconds)


def length(folder: str) -> None:
    print("1,000 pairs, against the time for a million records")
    base: dict[str, float] = {}
    for millions in (1, 10):
        log = write(folder, millions * MILLION, 10, 100)
        for name, formula in PROPERTIES.items():
            done = check(log, formula.format(bound=3000), repeats=1)
            show(f"{millions}M {name}", done, base.setdefault(name, done.seconds))


def others(folder: str) -> None:
    log = write(folder, MILLION, 10, 100)
    base = compare("a million records, 1,000 pairs", log, OTHERS, 1000)["msgspec"].seconds
    show("audit", check(log, None), base)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (pairs, beliefs, length, others)}
    with tempfile.TemporaryDirectory() as scratch:
        # As after an ordinary installation, modules are compiled once.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = scratch
        check(write(scratch, 10, 1, 1, faulty=True), PROPERTIES["single-minded"], repeats=1)
        for chosen in sys.argv[1:] or sections:
            sections[chosen](scratch)
