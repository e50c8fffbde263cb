"""Aircraft that approach one runway, and a sequencer that gives each a slot, in the manner of OASIS."""

from intently.agent import Chooser, Scene, View, World, at_random, constant, in_turn

VERSION = constant("VERSION", "sound", choices=["impatient", "forgetful", "sound"])
AIRCRAFT = constant("AIRCRAFT", 80)
GUST = constant("GUST", 0.1)  # the chance that wind spoils a flight's first approach
ANY_ORDER = constant("ANY_ORDER", False)

FLIGHTS = [f"ac{number}" for number in range(1, AIRCRAFT + 1)]

world = World(
    [f"eta({flight}, {number * 37 % 101})" for number, flight in enumerate(FLIGHTS)],
    schedule=at_random if ANY_ORDER else in_turn,
)

world.action("call_in", then="waiting(Me)")
world.action("clear(Flight)", when="waiting(Flight)", then="!waiting(Flight) & cleared(Flight)")
world.action("vacate", then="!on_runway(Me) & !cleared(Me) & landed(Me)")


@world.action("approach")
def approach(scene: Scene, choose: Chooser) -> None:
    if "went_around(Me)" not in scene and choose.chance(GUST):
        scene.make("!cleared(Me)", "went_around(Me)")
    else:
        scene.make("on_runway(Me)", ["incursion"] * ("on_runway(_)" in scene))


sequencer = world.agent("sequencer", capacity=1)
sequencer.see("eta(_, _)", "waiting(_)", "cleared(_)", "went_around(_)")
sequencer.desire(
    "cleared(Flight)",
    # The forgetful one has struck a flight off its list once it has cleared it.
    when="waiting(Flight) & !cleared(_)" + " & !went_around(Flight)" * (VERSION == "forgetful"),
    priority=lambda beliefs, flight: -beliefs.one("eta(Flight, Time)"),
)
sequencer.plan("cleared(Flight)", ["clear(Flight)"])

for flight in FLIGHTS:
    aircraft = world.agent(flight)
    aircraft.see("waiting(Me)", "cleared(Me)", "on_runway(Me)", "landed(Me)", "went_around(Me)")
    aircraft.desire("landed(Me)")
    aircraft.plan("landed(Me)", ["vacate"], when="on_runway(Me)")
    if VERSION == "impatient":
        # After going around, it takes its old clearance to stand.
        aircraft.plan("landed(Me)", ["approach"], when="went_around(Me)")
    aircraft.plan("landed(Me)", ["approach"], when="cleared(Me)")
    aircraft.plan("landed(Me)", ["call_in"], when="!waiting(Me)")


@world.utility
def share_landed(facts: View) -> float:
    return len(facts.all("landed(Flight)")) / AIRCRAFT
