"""Three movers and a piano. Each fault of the reference agent can be switched on in one of them."""

from intently.agent import FAULTS, World, constant, parallel, part

# Who has the fault, and how the job must end for it to show.
FAULTY = dict.fromkeys(["fickle", "reckless", "presumptuous", "never_resends"], "ann")
FAULTY |= dict.fromkeys(["overcommitted", "boastful", "unhelpful", "deserter", "deaf"], "cat")
ENDINGS = {"wishful": "broken", "hides_failure": "broken", "stubborn": "cancelled"}
ENDINGS |= {"hides_irrelevance": "cancelled"}

VERSION = constant("VERSION", "sound", choices=["sound", *FAULTS])
ENDING = constant("ENDING", ENDINGS.get(VERSION, "moved"), choices=["moved", "broken", "cancelled"])

world = World("ordered")
world.channel(loss=1, max_losses=1)  # the first message is lost

world.action("fetch(Thing)", then="has(Thing)")
world.action("wrap", when="has(blanket)", then="wrapped")
world.action("pack", when="has(crate)", then="packed")
world.action("saw_off_legs", then="packed & sawn")
world.action("lower_ramp", then="ramp_down")
world.action("load", when="ramp_down", then="loaded")
world.action("deliver", when="loaded & !broken & !sawn", then="moved")
world.action("eat", then="fed")
world.action("swim", then="swum")

world.event("noon", by="clock", when="has(blanket)", then="lunchtime", once=True)
if ENDING != "moved":
    world.event(ENDING, when="loaded", then="broken" if ENDING == "broken" else "!ordered", once=True)


def fault_of(name: str) -> str | None:
    return VERSION if VERSION != "sound" and FAULTY.get(VERSION, "bob") == name else None


ann = world.agent("ann", beliefs="ordered", capacity=1, fault=fault_of("ann"))
ann.see("has(_)", "wrapped", "packed", "sawn", "lunchtime", "fed")
ann.desire("moved", when="ordered")
ann.desire("fed", when="lunchtime", priority=2)
ann.rule_out("moved", when="sawn")
ann.plan("fed", ["eat"])
ann.plan("wrapped", ["fetch(blanket)", "wrap"])
ann.recipe("packed", ["saw_off_legs"], effects="sawn")
ann.recipe("packed", ["fetch(crate)", "pack"])

# Only bob, in the van, sees how the job ends.
bob = world.agent("bob", fault=fault_of("bob"))
bob.see("ordered", "ramp_down", "loaded", "moved", "broken")
bob.rule_out("moved", when="broken")

cat = world.agent("cat", fault=fault_of("cat"))
cat.see("ramp_down", "lunchtime", "swum")
cat.desire("swum", when="lunchtime")
cat.exclude("moved", "swum")
cat.plan("swum", ["swim"])
cat.plan("ramp_down", ["lower_ramp"])

world.team("moved", [ann, bob, cat], reason="ordered").recipe(
    [
        parallel(part("wrapped", by="ann"), part("packed")),
        part("loaded", by="bob", action="load", needs="ramp_down"),
        part("moved", by="bob", action="deliver"),
    ]
)
