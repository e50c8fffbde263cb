"""Type elimination: keep the types that start a fair run, have a past, and have the witnesses they need."""

from collections.abc import Callable

from ...logic.nodes import Formula, Op
from ..bdd import Bdd
from .space import Types


def survivors(types: Types) -> Bdd:
    """The types of which a model of the goal can be built. There are none if it has no model."""
    tableau = types.tableau
    goal = types.where(tableau.goal)
    alive = types.where_all(tableau.invariants)
    sieves = [_with_witnesses, _with_a_past, _with_a_fair_future]
    settled = turn = 0
    while (alive & goal).satisfiable():
        if settled == len(sieves):
            return alive
        kept = sieves[turn % len(sieves)](types, alive)
        settled = settled + 1 if kept == alive else 0
        alive, turn = kept, turn + 1
    return types.manager.false


def spread(seeds: Bdd, image: Callable[[Bdd], Bdd], within: Bdd) -> Bdd:
    """All that repeated images reach."""
    reached = frontier = seeds & within
    while frontier.satisfiable() and reached != within:
        frontier = image(frontier) & within & ~reached
        reached |= frontier
    return reached


def _with_a_past(types: Types, alive: Bdd) -> Bdd:
    return spread(types.where_all(types.tableau.starts), types.step.after, alive)


def _with_a_fair_future(types: Types, alive: Bdd) -> Bdd:
    for condition in types.tableau.fair:
        alive = spread(types.where(condition), types.step.before, alive)
    return alive & types.step.before(alive)


def _with_witnesses(types: Types, alive: Bdd) -> Bdd:
    tableau = types.tableau
    for when, agent, attitudes, target in tableau.demands:
        alive &= ~types.where(when) | types.hop(agent, attitudes).before(alive & types.where(target))
    for formula in tableau.branches:
        alive &= ~types.where(formula) | types.with_the_past_of(alive & types.where(formula.args[0]))
    for formula in tableau.doubted:
        doubting = believing(types, formula)
        refuted = spread(doubting(alive & ~types.where(formula.args[0])), doubting, alive)
        alive &= types.where(formula) | refuted
    return alive


def believing(types: Types, mutual: Formula) -> Callable[[Bdd], Bdd]:
    """From a set of types to those at which a member of the group may hold one of them possible."""
    hops = [types.hop(agent, (Op.BEL,)) for agent in mutual.data]
    return lambda targets: types.manager.any_of(hop.before(targets) for hop in hops)
