"""A reader means to borrow a book this morning, and has not yet settled how to get to the library."""

from intently.agent import World, achieve, constant

VERSION = constant("VERSION", "partial", choices=["partial", "unfiltered", "complete"])

world = World("at(home)", "needs(book)")
world.action("breakfast", then="fed")
world.action("take_tram", when="!strike", then="!at(_) & at(library)")
world.action("drive", then="!at(_) & at(library)")
world.action("look_up", when="at(library)", then="located(book)")
world.action("fill_in_slip", when="located(book) & at(library) & !too_late", then="has(book)")
world.action("play_tennis", then="played & too_late")

world.event("call", by="friend", when="fed", then="invited", once=True)
world.event("strike", by="drivers", when="invited", then="strike", once=True)
world.action("dress", then="dressed")

reader = world.agent("reader", fault="overcommitted" if VERSION == "unfiltered" else None)
reader.desire("has(book)", when="needs(book)")
reader.desire("played", when="invited", priority=1)
reader.exclude("has(book)", "played")
reader.rule_out("has(book)", when="too_late")
reader.plan("played", ["play_tennis"])
reader.plan("dressed", ["breakfast", "dress"])

if VERSION == "complete":
    # Every step is fixed at once, on what it believes at the start, and it has thought of nothing else.
    steps = ["breakfast", "dress", "take_tram", "look_up", "fill_in_slip"]
    reader.recipe("has(book)", steps, when="!strike", reactive=True)
else:
    reader.recipe(
        "has(book)", [achieve("dressed"), achieve("at(library)"), achieve("located(book)"), "fill_in_slip"]
    )
    reader.recipe("at(library)", ["take_tram"], needs="!strike")
    reader.recipe("at(library)", ["drive"])
    reader.plan("located(book)", ["look_up"])
