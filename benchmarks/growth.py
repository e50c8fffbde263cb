"""How model checking grows along each dimension: `python benchmarks/growth.py [NAME...]`.

Each case is a program with checks at a usual size and at ten times that size.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import INTENTLY, best, compile_sources

LIMIT = 20

SERVER = """
var queue: 0..7 = 0
var phase: {idle, working, cooling} = idle
var alarm: bool = false
agent client { action ask when queue < 7 { queue := queue + 1 } action wait { } }
agent server {
  observes queue, phase
  action start when phase == idle & queue > 0 { phase := working }
  action finish when phase == working { phase := cooling; queue := queue - 1; alarm := any }
  action rest when phase == cooling { phase := idle }
  wants F queue == 0
}
def asked = queue > 0
def busy = phase == working
"""
CLOCK = """
var time: 0..N = 0
var lamp: bool = false
agent clock { action tick { time := (time + 1) % (N + 1); lamp := any } }
"""
RING = """
var token: 0..N - 1 = 0
agent node[i in 0..N - 1] {
  var busy: bool = false
  observes token
  action enter when token == i & !busy { busy := true }
  action pass when token == i & busy { busy := false; token := (i + 1) % N }
  wants F busy
}
"""
BANK = """
var left: 0..N = N
var right: 0..N = 0
agent teller {
  action give when left > 0 { left := left - 1; right := right + 1 }
  action take when right > 0 { left := left + 1; right := right - 1 }
}
"""
QUEUE = """
var slot[N]: bool = false
var head: 0..N - 1 = 0
var size: 0..N = 0
agent sender { action put when size < N { slot[(head + size) % N] := any; size := size + 1 } }
agent reader { action get when size > 0 { slot[head] := false; head := (head + 1) % N; size := size - 1 } }
"""
LAMPS = """
agent lamp[i in 0..N - 1] { var on: bool = false  observes on  action flip { on := !on }  wants F on }
"""


def nested(wrap: str, core: str, depth: int) -> str:
    before, after = wrap.split("@")
    return before * depth + core + after * depth


def definitions(depth: int) -> str:
    steps = [f"def D{i + 1}(p) = D{i}(p) & Bel(server, D{i}(p) | alarm)" for i in range(depth)]
    return "\n".join(["def D0(p) = p | !p", *steps, f"check c: G D{depth}(busy)"])


def assumptions(count: int) -> str:
    return " & ".join(f"G F lamp[{i}].on" for i in range(count))


# The name, the usual size, and the program at a size.
CASES: dict[str, tuple[int, Callable[[int], str]]] = {
    "`F[0,n]` under `G`": (100, lambda n: SERVER + f"check c fails: G(asked -> F[0,{n}] busy)"),
    "`F[n,2n]` under `G`": (100, lambda n: SERVER + f"check c fails: G(asked -> F[{n},{2 * n}] busy)"),
    "`F[n,2n]` under `G F`": (10, lambda n: SERVER + f"check c fails: G F(asked & F[{n},{2 * n}] busy)"),
    "Two windows": (100, lambda n: SERVER + f"check c fails: G(F[0,{n}] busy | G[{n},{2 * n}] alarm)"),
    "`O[0,n]`": (100, lambda n: SERVER + f"check c fails: G(busy -> O[0,{n}] !busy)"),
    "`O[n,2n]`": (10, lambda n: SERVER + f"check c fails: G(busy & O[{n},{2 * n}] alarm -> !alarm)"),
    "`O[n,n]`": (10, lambda n: SERVER + f"check c fails: G(O[{n},{n}] busy -> asked)"),
    "A window in a goal": (
        100,
        lambda n: SERVER + f"agent other {{ wants F[0,{n}] busy }}\ncheck c: G Goal(other, E F asked)",
    ),
    "Nested `X`": (40, lambda n: SERVER + f"check c fails: G(busy -> {nested('X @', 'asked', n)})"),
    "Nested `Y`": (10, lambda n: SERVER + f"check c fails: G({nested('Y @', 'busy', n)} -> asked)"),
    "Nested `G F`": (10, lambda n: SERVER + f"check c fails: {nested('G F @', 'busy', n)}"),
    "Nested `U`": (20, lambda n: SERVER + f"check c fails: {nested('(!alarm U (asked U @))', 'busy', n)}"),
    "Nested `G` and `F`": (
        4,
        lambda n: SERVER + f"check c fails: {nested('G(asked -> F(alarm | @))', 'busy', n)}",
    ),
    "Nested attitudes": (
        20,
        lambda n: SERVER + f"check c fails: G {nested('Bel(server, F Goal(server, @))', 'alarm', n)}",
    ),
    "Deep definitions": (9, lambda n: SERVER + definitions(n)),
    "A long sequence of actions": (
        10,
        lambda n: SERVER + f"check c fails: G !done({' ; '.join(['client:wait ; client:_'] * n)})",
    ),
    "Fairness assumptions in a formula": (
        4,
        lambda n: f"const N = {n}" + LAMPS + f"check c fails: {assumptions(n)} -> F G lamp[0].on",
    ),
    "Promises of many agents": (
        4,
        lambda n: (
            f"const N = {n}"
            + LAMPS
            + "given forall a in lamp: G(a.on -> F !a.on) & G(happens(a:flip) -> X !happens(a:flip))\n"
            + "check c: G(lamp[0].on -> F !lamp[0].on)\ncheck d fails: F G lamp[0].on"
        ),
    ),
    "`fair` conditions": (
        10,
        lambda n: (
            f"const N = {n}"
            + LAMPS
            + "for a in lamp { fair done(a:flip) }\ncheck c: forall a in lamp: G F a.on\n"
            + "check d fails: F G lamp[0].on"
        ),
    ),
    "Checks": (
        100,
        lambda n: SERVER + f"for i in 1..{n} {{ check c: G(busy & queue == i % 7 + 1 -> F[0,i] asked) }}",
    ),
    "Failing checks": (
        100,
        lambda n: SERVER + f"for i in 1..{n} {{ check c fails: G(queue + i < i + 1 + i % 7 | alarm) }}",
    ),
    "Agents in a ring": (
        30,
        lambda n: f"const N = {n}" + RING + "check c: forall a in node: SingleMinded(a, a.busy)",
    ),
    "Independent agents": (
        30,
        lambda n: (
            f"const N = {n}"
            + LAMPS
            + "check c: forall a in lamp: SingleMinded(a, a.on)\ncheck d fails: G !forall a in lamp: a.on"
        ).replace("!forall a in lamp: a.on", "!(forall a in lamp: a.on)"),
    ),
    "Mutual belief": (
        30,
        lambda n: f"const N = {n}" + RING + "check c: G(token == 1 -> MB(node, token > 0))",
    ),
    "Goals of one agent": (
        3,
        lambda n: (
            f"const N = {n}"
            + LAMPS
            + "agent owner { for a in lamp { wants F a.on when !a.on } }\n"
            + "check c: forall a in lamp: SingleMinded(owner, a.on)"
        ),
    ),
    "Assumptions of one agent": (
        3,
        lambda n: (
            f"const N = {n}"
            + LAMPS
            + "agent owner { observes lamp[0].on  action wait { }\n"
            + "for a in lamp { assumes G(a.on -> X a.on) } }\n"
            + "check c: forall a in lamp: G Bel(owner, a.on -> G a.on)"
        ),
    ),
    "Agents that act at once": (
        20,
        lambda n: (
            f"const N = {n} composition synchronous"
            + LAMPS.replace("{ on := !on }", "{ on := !on } action rest { }")
            + "check c: forall a in lamp: SingleMinded(a, a.on)\ncheck d fails: F G (exists a in lamp: !a.on)"
        ),
    ),
    "A coalition": (10, lambda n: f"const N = {n}" + RING + "check c: Can(node, F token == N - 1)"),
    "A queue in an array": (
        4,
        lambda n: (
            f"const N = {n}"
            + QUEUE
            + "check c: G(size > 0 -> E F size == 0)\ncheck d fails: G(size < N | !slot[0])"
        ),
    ),
    "Actions with parameters": (
        10,
        lambda n: (
            f"const N = {n}\nvar at: 0..N - 1 = 0\n"
            + "agent a { action go(x in 0..N - 1, y in 0..N - 1) "
            + "when at == x & (x + y) % 3 > 0 { at := y } }\n"
            + "check c: A G E F at == 1\ncheck d fails: G !done(a:go(1, 3))"
        ),
    ),
    "A wide range": (100_000, lambda n: f"const N = {n}" + BANK + "check c: G left + right == N"),
    "A wide range, on every run": (
        10_000,
        lambda n: f"const N = {n}" + CLOCK + "check c: G F time == N\ncheck d: A G E F time == 0",
    ),
    "A long counterexample": (2000, lambda n: f"const N = {n}" + CLOCK + "check c fails: G time < N"),
    "A long loop": (2000, lambda n: f"const N = {n}" + CLOCK + "check c fails: F G time < N"),
}


def timed(program: str, path: Path) -> str:
    path.write_text(program, encoding="utf-8")
    done = best([*INTENTLY, "check", str(path), "--json"], repeats=1, limit=LIMIT)
    if not done.finished:
        return f"over {LIMIT} s"
    results = json.loads(done.output)["results"]
    if any(result["verdict"] == "unknown" for result in results):
        return "unknown"
    assert all(result["verdict"] == result.get("expected", "holds") for result in results), program
    return f"{done.seconds:.2f} s"


def main() -> None:
    compile_sources()
    print("| What grows | n | At n | At 10 n |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, program) in CASES.items():
            if any(word in name for word in sys.argv[1:] or [name]):
                times = [timed(program(n), Path(folder, "model.bdi")) for n in (size, 10 * size)]
                print(f"| {name} | {size:,} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
