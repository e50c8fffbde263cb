"""Two plans quench thirst. A plan at the meta level chooses between them."""

from intently.agent import World, achieve, constant, select

VERSION = constant("VERSION", "reflective", choices=["reflective", "unreflective"])
CHEAP = constant("CHEAP", "water", choices=["water", "cola"])

world = World("thirsty", "has(glass)", f"cheap({CHEAP})")
world.action("read_prices", then="prices_known")
world.action("buy(cola)", then="has(cola)")
world.action("open_tap", when="has(glass)", then="has(water)")
world.action("drink(Drink)", when="has(Drink)", then="!has(Drink) & !thirsty & drunk(Drink)")

guest = world.agent("guest")
guest.see("thirsty", "has(_)", "prices_known")
guest.see("cheap(_)", when="prices_known")
guest.desire("!thirsty", when="thirsty")

guest.plan("!thirsty", [achieve("has(cola)"), "drink(cola)"], when="has(glass)", name="cola")
guest.plan("!thirsty", ["open_tap", "drink(water)"], when="has(glass)", name="water")
guest.plan("has(cola)", ["buy(cola)"])
guest.plan("prices_known", ["read_prices"])

if VERSION == "reflective":
    guest.meta("select_recipe", [select("Plan")], when="option(Plan) & cheap(Plan)")
    # To choose well it may have to act first. Then the choice comes up again.
    guest.meta("select_recipe", [achieve("prices_known")], when="!prices_known")
