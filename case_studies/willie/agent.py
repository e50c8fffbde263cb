"""Willie as a running agent. All four versions live through the same evening."""

from intently.agent import Standing, World, constant, open_minded, single_minded

VERSION = constant("VERSION", "sound", choices=["fickle", "stubborn", "saboteur", "sound"])

world = World("at(lounge)", "in_fridge(beer)")

world.action("go(Room)", then="!at(_) & at(Room)")
world.action("take(beer)", when="at(kitchen) & in_fridge(beer)", then="!in_fridge(beer) & holding(beer)")
world.action("open(beer)", when="holding(beer)", then="opened(beer)")
world.action("serve(beer)", when="at(lounge) & holding(beer)", then="!holding(beer) & has(owner, beer)")
world.action("smash(beer)", when="holding(beer)", then="!holding(beer) & smashed(beer)")
world.action("watch(match)", when="at(lounge) & on_tv(match)", then="watched(match)")

world.event("ask", by="owner", then="asked", once=True)
world.event("show(match)", by="tv", when="at(kitchen)", then="on_tv(match)", once=True)
world.event("withdraw", by="owner", when="at(lounge) & holding(beer)", then="!asked", once=True)
world.event("ask_again", by="owner", when="watched(match) & holding(beer) & !asked", then="asked", once=True)


def fickle(intention: Standing) -> bool:
    """Drop whatever is in hand as soon as something more appealing turns up."""
    return open_minded(intention) or intention.outranked


commitment = {"fickle": fickle, "stubborn": single_minded}.get(VERSION, open_minded)
willie = world.agent("willie", commitment=commitment, capacity=1)

willie.desire("has(owner, beer)", when="asked")
willie.desire("watched(match)", when="on_tv(match)", priority=1)
willie.rule_out("has(owner, beer)", when="smashed(beer)")

if VERSION == "saboteur":
    # A commitment also ends when its goal is impossible, and this is the shortest way there.
    willie.plan("has(owner, beer)", ["smash(beer)"], when="holding(beer)")

willie.plan("has(owner, beer)", ["open(beer)", "serve(beer)"], when="holding(beer) & at(lounge)")
willie.plan("has(owner, beer)", ["go(lounge)"], when="holding(beer)")
willie.plan("has(owner, beer)", ["go(kitchen)", "take(beer)"], when="in_fridge(beer)")
willie.plan("watched(match)", ["watch(match)"], when="at(lounge)")
willie.plan("watched(match)", ["go(lounge)"])
