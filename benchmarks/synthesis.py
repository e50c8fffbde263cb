"""CPU time of synthesis, from reading the program to confirming the agent, beside that of exploring it.

python benchmarks/synthesis.py [FAMILY...]
"""

import sys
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
FAMILIES = {
    "nim": (NIM, [10, 250], "player", {"achieve": "won"}),
    "chase": (CHASE, [4, 16], "hound", {"achieve": "caught"}),
    "tanks": (TANKS, [3, 30], "pump", {"maintain": "safe", "observed_only": True}),
    "corridor": (CORRIDOR, [4, 24], "cleaner", {"achieve": "clean", "observed_only": True}),
    "lost": (LOST, [3, 8], "cleaner", {"achieve": "clean", "observed_only": True}),
    "diners": (DINERS, [4, 30], "diner", {"achieve": "diner[0].holds == 2", "observed_only": True}),
}


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def explore(file, constants):
    return intently.check_all(intently.load(file, constants=constants))


def main():
    print("family       N    states  explore  synthesize  tries  rules  verdict")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or FAMILIES:
            text, sizes, agents, task = FAMILIES[name]
            (file := Path(folder, f"{name}.bdi")).write_text(text)
            for size in sizes:
                report, exploring = timed(explore, file, {"N": size})
                found, seconds = timed(
                    synthesize, file, agents, constants={"N": size}, timeout=TIMEOUT, **task
                )
                print(
                    f"{name:<10}{size:>4}{report.details['states']:>10.2g}{exploring:>8.2f}s{seconds:>11.2f}s"
                    f"{found.details.get('tries', 0):>7}{len(found.rules):>7}  {found.verdict}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
