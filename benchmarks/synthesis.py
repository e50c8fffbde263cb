"""CPU time of synthesis, from reading the program to confirming the agent, beside that of exploring it.

python benchmarks/synthesis.py
"""

import tempfile
import time
from pathlib import Path

import intently
from intently import synthesize

TIMEOUT = 60

NIM = """
composition synchronous
const N = 1
var heap: 0..4 * N + 1 = 4 * N + 1
var mine: bool = true
agent player { action take(k in 1..3) when mine & heap >= k { heap := heap - k; mine := false } }
agent rival { action take(k in 1..3) when !mine & heap >= k { heap := heap - k; mine := true } }
def won = heap == 0 & !mine
"""
CHASE = """
composition synchronous
const N = 1
var x: 0..N - 1 = 0   var y: 0..N - 1 = 0   var u: 0..N - 1 = N - 1   var v: 0..N - 1 = N - 1
var rested: bool = false
def inside(c) = c >= 0 & c < N
agent hound {
  action go(a in -1..1, b in -1..1) when inside(x + a) & inside(y + b) { x := x + a; y := y + b }
}
agent hare {
  action go(a in -1..1, b in -1..1) when rested & inside(u + a) & inside(v + b) {
    u := u + a; v := v + b; rested := false
  }
  action rest { rested := true }
}
def caught = x == u & y == v
"""
TANKS = """
composition synchronous
const N = 1
agent drain[i in 0..N - 1] { var flow: 0..2  action set { flow := any } }
agent pump[i in 0..N - 1] {
  var level: 0..15 = 8
  def after(added) = if level + added - drain[i].flow > 15 then 15
    else if level + added < drain[i].flow then 0 else level + added - drain[i].flow
  observes level
  action on { level := after(3) }
  action off { level := after(0) }
}
def safe = forall i in 0..N - 1: pump[i].level >= 4 & pump[i].level <= 11
"""
CORRIDOR = """
const N = 1
var dirt[N]: bool
var room: 0..N - 1 = 0
var dusty: bool = dirt[0]
agent cleaner {
  observes room, dusty
  action suck { dirt[room] := false; dusty := false }
  action left when room > 0 { room := room - 1; dusty := dirt[room - 1] }
  action right when room < N - 1 { room := room + 1; dusty := dirt[room + 1] }
}
def clean = forall i in 0..N - 1: !dirt[i]
"""
LOST = CORRIDOR.replace("0..N - 1 = 0", "0..N - 1").replace("dirt[0]", "dirt[room]")
DINERS = """
const N = 1
var fork[N]: bool = false
agent diner[i in 0..N - 1] {
  var holds: 0..2 = 0
  observes fork[i], fork[(i + 1) % N]
  action think { }
  action first when holds == 0 & !fork[i] { holds := 1; fork[i] := true }
  action second when holds == 1 & !fork[(i + 1) % N] { holds := 2; fork[(i + 1) % N] := true }
  action finish when holds == 2 { holds := 0; fork[i] := false; fork[(i + 1) % N] := false }
  fair done(self:_)
}
"""
CODE = """
composition synchronous
const N = 2
var secret: 0..N - 1   var said: 0..N - 1 = 0   var guess: 0..N - 1 = 0   var turn: 0..2 = 0
agent teller { observes secret, turn  action say(k in 0..N - 1) when turn == 0 { said := k; turn := 1 } }
agent hearer { observes said, turn  action name(k in 0..N - 1) when turn == 1 { guess := k; turn := 2 } }
"""
OBSERVED = {"observed_only": True}
TASKS = [
    ("Nim, a heap of 1,001", NIM, 250, "player", {"achieve": "won"}),
    ("A chase on a grid of 16 by 16", CHASE, 16, "hound", {"achieve": "caught"}),
    ("The same, 32 by 32", CHASE, 32, "hound", {"achieve": "caught"}),
    ("30 pumps keep their tanks level", TANKS, 30, "pump", {"maintain": "safe", **OBSERVED}),
    ("Cleaning a corridor of 24 rooms", CORRIDOR, 24, "cleaner", {"achieve": "clean", **OBSERVED}),
    ("The same with 8 rooms, from any start", LOST, 8, "cleaner", {"achieve": "clean", **OBSERVED}),
    ("30 philosophers feed one", DINERS, 30, "diner", {"achieve": "diner[0].holds == 2", **OBSERVED}),
    (
        "A code for 16 secrets",
        CODE,
        16,
        ["teller", "hearer"],
        {"achieve": "turn == 2 & guess == secret", **OBSERVED},
    ),
]


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def explore(file, constants):
    return intently.check_all(intently.load(file, constants=constants))


def main():
    print("| Task | `--observed-only` | States | Explore | Synthesise | Result |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "game.bdi")
        file.write_text(NIM, encoding="utf-8")
        synthesize(file, "player", achieve="won")  # Loads the engine.
        for name, text, size, agents, task in TASKS:
            file.write_text(text, encoding="utf-8")
            report, exploring = timed(explore, file, {"N": size})
            found, seconds = timed(synthesize, file, agents, constants={"N": size}, timeout=TIMEOUT, **task)
            result = {"holds": f"{len(found.rules)} rules", "fails": "none exist"}.get(
                found.verdict, "unknown"
            )
            print(
                f"| {name} | {'yes' * ('observed_only' in task)} | {report.details['states']:.1e} "
                f"| {exploring:.2f} s | {seconds:.2f} s | {result} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
