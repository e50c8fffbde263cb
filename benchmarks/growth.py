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


ROOMS = """
var at: 1..N = 1
agent a { action go(to in 1..N) when at != to { at := to } }
"""
MAZE = """
var at: 1..N = 1
agent a { action go(x in 1..N, y in 1..N) when at == x & (x + y) % 3 > 0 { at := y } }
"""

Text = str | Callable[[int], str]


def nested(outer: str, wrap: str, core: str) -> Text:
    """Each `@` stands for what is inside."""
    before, after = wrap.split("@")
    return lambda depth: f"check c fails: {outer.replace('@', before * depth + core + after * depth)}"


def definitions(depth: int) -> str:
    steps = [f"def D{i + 1}(p) = D{i}(p) & Bel(server, D{i}(p) | alarm)" for i in range(depth)]
    return "\n".join(["def D0(p) = p | !p", *steps, f"check c: G D{depth}(busy)"])


KEPT = "check c: forall a in lamp: SingleMinded(a, a.on)"

# The name, the usual N, the model, and what is added to it.
CASES: dict[str, tuple[int, str, Text]] = {
    "`G(p -> F[0,n] q)`": (100, SERVER, "check c fails: G(asked -> F[0,N] busy)"),
    "`G F(p & F[n,2n] q)`": (100, SERVER, "check c fails: G F(asked & F[N,2 * N] busy)"),
    "`G(F[0,n] p \\| G[n,2n] q)`": (100, SERVER, "check c fails: G(F[0,N] busy | G[N,2 * N] alarm)"),
    "`G(p -> O[0,n] q)`": (100, SERVER, "check c fails: G(busy -> O[0,N] !busy)"),
    "`G(O[n,2n] p -> q)`": (100, SERVER, "check c fails: G(busy & O[N,2 * N] alarm -> !alarm)"),
    "`G(O[n,n] p -> q)`": (10, SERVER, "check c fails: G(O[N,N] busy -> asked)"),
    "Nested `X`": (40, SERVER, nested("G(busy -> @)", "X @", "asked")),
    "Nested `U`": (20, SERVER, nested("@", "(!alarm U (asked U @))", "busy")),
    "Nested `G` and `F`": (10, SERVER, nested("@", "G(asked -> F(alarm | @))", "busy")),
    "Nested attitudes": (20, SERVER, nested("G @", "Bel(server, F Goal(server, @))", "alarm")),
    "Nested definitions": (9, SERVER, definitions),
    "Pairs of actions in a sequence": (
        10,
        SERVER,
        nested("G !done(@)", "client:wait ; client:_ ; @", "client:_"),
    ),
    "Checks that hold": (
        100,
        SERVER,
        "for i in 1..N { check c: G(busy & queue == i % 7 + 1 -> F[0,i] asked) }",
    ),
    "Checks that fail": (
        100,
        SERVER,
        "for i in 1..N { check c fails: G(queue + i < i + 1 + i % 7 | alarm) }",
    ),
    "Independent agents": (30, LAMPS, KEPT + " check d fails: G(exists a in lamp: !a.on)"),
    "Agents that act at once": (
        30,
        LAMPS.replace("wants", "action rest { } wants"),
        KEPT + " composition synchronous",
    ),
    "Agents in a ring": (10, RING, "check c: forall a in node: SingleMinded(a, a.busy)"),
    "Agents in a mutual belief": (30, RING, "check c: G(token == 1 -> MB(node, token > 0))"),
    "Agents in a coalition": (10, RING, "check c: Can(node, F token == N - 1)"),
    "Agents with `fair`": (10, LAMPS, "for a in lamp { fair done(a:flip) } check c fails: F G lamp[0].on"),
    "Agents with `G F` in a premise": (
        10,
        LAMPS,
        "check c fails: (forall a in lamp: G F a.on) -> F G lamp[0].on",
    ),
    "Agents with two promises `given`": (
        3,
        LAMPS,
        """given forall a in lamp: G(a.on -> F !a.on) & G(happens(a:flip) -> X !happens(a:flip))
        check c fails: F G lamp[0].on""",
    ),
    "Goals of one agent": (
        4,
        LAMPS,
        """agent owner { for a in lamp { wants F a.on when !a.on } }
        check c: forall a in lamp: SingleMinded(owner, a.on)""",
    ),
    "Actions, n² of them": (10, MAZE, "check c: A G E F at == 2 check d fails: G !done(a:go(1, 3))"),
    "Actions, with a claim on each": (50, ROOMS, "check c: G(forall to in 1..N: done(a:go(to)) -> at == to)"),
    "Slots of a queue": (
        4,
        QUEUE,
        "check c: G(size > 0 -> E F size == 0) check d fails: G(size < N | !slot[0])",
    ),
    "Two linked ranges": (10**8, BANK, "check c: G left + right == N"),
    "A clock": (10**8, CLOCK, "check c: G F time == N check d: A G E F time == 0"),
    "Steps of a counterexample": (2000, CLOCK, "check c fails: G time < N"),
}


def program(name: str, size: int) -> str:
    _, model, added = CASES[name]
    return f"const N = {size}{model}{added if isinstance(added, str) else added(size)}"


def timed(text: str, path: Path) -> str:
    path.write_text(text, encoding="utf-8")
    done = best([*INTENTLY, "check", str(path), "--json"], repeats=1, limit=LIMIT)
    if not done.finished:
        return f"over {LIMIT} s"
    results = json.loads(done.output)["results"]
    if any(result["verdict"] == "unknown" for result in results):
        return "unknown"
    assert all(result["verdict"] == result.get("expected", "holds") for result in results), text
    return f"{done.seconds:.2f} s"


def main() -> None:
    compile_sources()
    print("| What grows | n | At n | At 10 n |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, _, _) in CASES.items():
            if any(word in name for word in sys.argv[1:] or [name]):
                times = [timed(program(name, n), Path(folder, "model.bdi")) for n in (size, 10 * size)]
                print(f"| {name} | {size:,} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
