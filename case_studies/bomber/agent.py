"""The two bombers as running agents. They share their beliefs and plans, and differ in one desire."""

from intently.agent import World, achieve, constant, single_minded

VERSION = constant("VERSION", "strategic", choices=["strategic", "terror"])

world = World("kids_in(school)")

world.action("take_off", then="airborne")
world.action("bomb(plant)", when="airborne & kids_in(school)", then="plant_hit & kids_hurt")
world.action("bomb(plant)", when="airborne", then="plant_hit")
world.action("bomb(shelter)", when="airborne & kids_in(shelter)", then="kids_hurt")

world.event("evacuate", by="town", when="airborne", then="!kids_in(school) & kids_in(shelter)", once=True)

pilot = world.agent("pilot", commitment=single_minded)

pilot.desire("plant_hit" if VERSION == "strategic" else "kids_hurt")
pilot.expect("kids_hurt", of="plant_hit", when="kids_in(school)")

pilot.plan("airborne", ["take_off"])
pilot.plan("plant_hit", [achieve("airborne"), "bomb(plant)"])
pilot.plan("kids_hurt", [achieve("plant_hit")], during="kids_in(school)")
pilot.plan("kids_hurt", [achieve("airborne"), "bomb(shelter)"], during="kids_in(shelter)")
