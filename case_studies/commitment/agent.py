"""A courier with three parcels: one gets through, one is lost in a flood, and one is cancelled."""

from intently.agent import World, blind, constant, open_minded, single_minded

STRATEGIES = {"blind": blind, "single_minded": single_minded, "open_minded": open_minded}
STRATEGY = constant("STRATEGY", "open_minded", choices=STRATEGIES)
AT_HOME = constant("AT_HOME", 0.8)  # the chance that someone answers the door

world = World("ordered(books)")

world.action("load(Parcel)", when="!lost(Parcel)", then="loaded(Parcel)")
world.action(
    "hand_over(Parcel)",
    when="loaded(Parcel) & !lost(Parcel)",
    then="!loaded(Parcel) & delivered(Parcel)",
    chance=AT_HOME,
)

world.event("order(cake)", by="customer", when="delivered(books)", then="ordered(cake)", once=True)
world.event("flood", by="river", when="loaded(cake)", then="!loaded(cake) & lost(cake)", once=True)
world.event("order(roses)", by="customer", when="lost(cake)", then="ordered(roses)", once=True)
world.event("cancel(roses)", by="customer", when="loaded(roses)", then="!ordered(roses)", once=True)

courier = world.agent("courier", commitment=STRATEGIES[STRATEGY])

courier.desire("delivered(Parcel)", when="ordered(Parcel)")
courier.rule_out("delivered(Parcel)", when="lost(Parcel)")

courier.plan("delivered(Parcel)", ["hand_over(Parcel)"], when="loaded(Parcel)")
courier.plan("delivered(Parcel)", ["load(Parcel)"], when="!loaded(Parcel) & !lost(Parcel)")
