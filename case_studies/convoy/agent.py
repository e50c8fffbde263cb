"""a does not know the way home, and follows b. Only a sees how the trip ends for it."""

from intently.agent import World, at_random, constant, in_turn

# What befalls a on the way, in each version. Under a joint intention, anything may.
INDIVIDUAL = {"unannounced": "", "abandoned": "breakdown", "left_waiting": "", "needless_escort": "landmark"}
VERSION = constant("VERSION", "joint", choices=[*INDIVIDUAL, "joint", "lost_message"])
INCIDENT = constant("INCIDENT", INDIVIDUAL.get(VERSION, "any"), choices=["", "breakdown", "landmark", "any"])
LOSS = constant("LOSS", 0.3)  # the chance that a message is lost
MAX_LOSSES = constant("MAX_LOSSES", 2)
JOINT = VERSION not in INDIVIDUAL

ROAD = ["road(0, 1)", "road(1, 2)"]
world = World(ROAD, "at(a, 0)", "at(b, 0)", "needs_guide", schedule=at_random if JOINT else in_turn)

world.action("drive(To)", when="!broken_down | Me == b", then="!at(Me, _) & at(Me, To)")
world.action("pull_in", when="at(a, 2) & !broken_down", then="home & stopped")
world.action("turn_off", when="!needs_guide & !broken_down", then="!at(a, _) & home")
world.action("speed_off", when="needs_guide & !stopped", then="!at(b, _) & away & lost")
world.action("speed_off", then="!at(b, _) & away")

if INCIDENT in ("breakdown", "any"):
    world.event("breakdown", when="at(a, 1) & needs_guide", then="broken_down & stopped", once=True)
if INCIDENT in ("landmark", "any"):
    world.event("landmark", when="at(a, 1) & !broken_down", then="!needs_guide", once=True)

a = world.agent("a", fault="never_resends" if VERSION == "lost_message" else None)
a.desire("home")
a.rule_out("home", when="broken_down | lost")
a.plan("home", ["turn_off"], when="!needs_guide")
a.plan("home", ["pull_in"], when="at(a, 2)")
a.plan("home", ["drive(To)"], when="at(a, From) & road(From, To) & at(b, To)")

b = world.agent("b", beliefs=[*ROAD, "needs_guide", "!home"])
b.see("at(_, _)", "stopped", "away")
b.plan("home", ["drive(To)"], when="at(b, From) & at(a, From) & road(From, To) & !stopped")
# b has a home of its own to go to, but not while it is seeing a to a's.
b.desire("away", when=None if VERSION == "unannounced" else "at(b, Place) & Place > 0")
b.plan("away", ["speed_off"])
b.exclude("home", "away")

if JOINT:
    world.team("home", [a, b], when="needs_guide", reason="needs_guide", protocol="steam")
    world.channel(loss=LOSS, max_losses=MAX_LOSSES)
elif VERSION != "unannounced":
    b.desire("home", when="needs_guide", priority=1)
if VERSION == "abandoned":
    b.infer("home", when="stopped")
