"""Where `Can` is true: picks the game that a program's language means by it, and the kind of strategy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import cast

from ....logic.formulas.nodes import Formula, Op
from ...bdd import Bdd
from ..graph import Graph, S, Space
from ..symbolic.arena import Arena
from ..symbolic.graph import BddGraph
from .fixpoints import Game, NativeGame, TimedAim, UntilAim, read_aim
from .lookahead import Lookahead
from .mcmas import FairMcmasGame, PlainMcmasGame
from .objectives import AimFrom
from .uniform import UniformSearch


def game_of(graph: Graph[S], coalition: Collection[str]) -> Game:
    """One can serve all of the coalition's aims, and its images get cheaper with use."""
    assert isinstance(graph, BddGraph), "only programs have games"
    arena, program = Arena(graph, coalition), graph.encoding.program
    if not program.reads_as_mcmas:
        return NativeGame(arena)
    return FairMcmasGame(arena) if program.fair else PlainMcmasGame(arena)


def ability(space: Space[S], game: Game, formula: Formula, value: Callable[[Formula], S]) -> Callable[[S], S]:
    """For a core `Can`: given some states, those where it is true. `value` says that of its parts."""
    aimed = AbilityGame(cast("Space[Bdd]", space), game, formula, cast("Callable[[Formula], Bdd]", value))
    among = UniformAbility(aimed).among if space.model.has_uniform_strategies else aimed.among
    return cast("Callable[[S], S]", among)


class AbilityGame:
    """The game of one core `Can`, solved for strategies that see the whole state."""

    def __init__(
        self, space: Space[Bdd], game: Game, formula: Formula, value: Callable[[Formula], Bdd]
    ) -> None:
        self.space, self.arena, self._game = space, game.arena, game
        graph, program = game.arena.graph, game.arena.encoding.program
        self.aim = read_aim(formula.args[0], lambda part: value(part) & graph.nodes)
        self.among: Callable[[Bdd], Bdd] = lambda states: states & self.won
        """Those of some states in which it is won."""
        if isinstance(self.aim, UntilAim) and self.arena.is_joint and not program.fair:
            self.among = Lookahead(game, self.aim).among

    @functools.cached_property
    def won(self) -> Bdd:
        return self._game.winning(self.aim)

    def needs_only_knowledge(self) -> bool:
        """A strategy with recall can do no more than one that reads which states its view now allows.

        That is so for one agent and no fairness, if the states also tell whether the aim has been settled.
        """
        aim, graph, (agent, *others) = self.aim, self.arena.graph, self.arena.coalition
        if others or graph.encoding.program.fair:
            return False
        if isinstance(aim, TimedAim):
            return aim.high <= 1 and aim.low == aim.high
        settled = aim.targets if aim.is_wanted else graph.nodes & ~aim.hold & ~aim.targets
        is_lasting = graph.is_empty(graph.post(settled) & ~settled)
        return is_lasting or graph.is_empty(
            self.space.seeing((agent, Op.KNOW), settled) & graph.nodes & ~settled
        )


class UniformAbility:
    """Where one uniform strategy wins from every state that some member cannot rule out.

    Each state may take a search of its own, so only those that are asked about are decided.
    """

    def __init__(self, game: AbilityGame) -> None:
        self.space, self.arena, self.aim = game.space, game.arena, game.aim
        self._won = self.arena.manager.false
        self._undecided = self._sure_of(game.won)

    def among(self, states: Bdd) -> Bdd:
        # Often one strategy serves them all. If none does, proving that may take far longer than this.
        if (asked := states & self._undecided).satisfiable():
            self._try(asked, is_guess=True)
        while (asked := states & self._undecided).satisfiable():
            self.arena.manager.tick()
            state = self.arena.graph.pick(asked)
            self._try(state, is_guess=False)
            self._undecided &= ~self._indistinguishable(state, pooled=True)
        return states & self._won

    def _try(self, states: Bdd, *, is_guess: bool) -> None:
        task = AimFrom(self.arena, self.aim, self._indistinguishable(states))
        search, plan = UniformSearch(task, self._alike), task.plan(self.arena.available)
        if found := search.at_once(plan) if is_guess else search.run(plan):
            self._won |= self._undecided & self._sure_of(
                NativeGame(self.arena, found.chosen).winning(self.aim)
            )
            self._undecided &= ~self._won

    def _alike(self, agent: str, states: Bdd) -> Bdd:
        return self.space.seeing((agent, Op.KNOW), states & self.arena.graph.nodes)

    def _look_alikes(self, states: Bdd, pooled: bool = False) -> Bdd:
        """To some member, or if they pool what they see, to all."""
        manager = self.arena.manager
        each = [self._alike(agent, states) for agent in self.arena.coalition] or [states]
        return (manager.all_of(each) if pooled else manager.any_of(each)) & self.arena.graph.nodes

    def _indistinguishable(self, states: Bdd, pooled: bool = False) -> Bdd:
        """What the members cannot rule out. In an initial state, they know that it is one."""
        initial = self.space.initial
        later = self._look_alikes(states & ~initial, pooled)
        return (self._look_alikes(states & initial, pooled) & initial) | (
            later & ~initial if pooled else later
        )

    def _sure_of(self, states: Bdd) -> Bdd:
        """Where all that the members cannot rule out lies among these."""
        initial = self.space.initial
        unsure = initial.ite(self._look_alikes(initial & ~states), self._look_alikes(~states))
        return self.arena.graph.nodes & ~unsure
