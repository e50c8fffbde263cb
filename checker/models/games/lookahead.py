"""Games that are decided a few steps from where they are asked, without solving them everywhere."""

from __future__ import annotations

from collections.abc import Iterator

from ...bdd import Bdd
from .fixpoints import Game, UntilAim

_IMAGE_NODES = 300
"""What an image costs even if it makes no node."""
_SPARSE = 32
"""Looking ahead pays only while the states of a depth are at most one in this many of all."""


class Lookahead:
    """Where an aim is won, in a game with no fairness in which all act at once.

    Either the coalition forces a run to the targets or, if it wants to prevent that, the others do. The
    states from which that is *forced* grow round by round. With an equal share of the work, the game is
    solved to a growing depth on just the states that so many steps lead to. Both stop once all that is
    asked about is forced.
    """

    def __init__(self, game: Game, aim: UntilAim) -> None:
        self._game, self._aim = game, aim
        self._graph = game.arena.graph
        self._forced = aim.targets
        self._is_complete = not aim.targets.satisfiable()

    def among(self, states: Bdd) -> Bdd:
        manager, nodes = self._graph.manager, self._graph.nodes
        open_ = states & nodes & self._aim.hold & ~self._forced
        forced, deepening, credit = manager.false, self._deepening(open_), manager.work // 2
        while open_.satisfiable() and not self._is_complete:
            before = manager.work
            if credit > 0 and (shown := next(deepening, None)):
                forced |= shown[0]
                credit -= manager.work - before + _IMAGE_NODES * shown[1]
            else:
                wider = self._forced | self._round(self._forced, nodes)
                self._forced, self._is_complete = wider, wider == self._forced
                # An order that suits the sets of states alone may not suit them with the members' actions.
                self._graph.encoding.reordering.look_at(
                    wider, lambda forced: self._round(forced, nodes), self._game.arena.last_safe
                )
                credit += manager.work - before + 1
            open_ &= ~forced & ~self._forced
        forced |= self._forced
        return states & nodes & (forced if self._aim.is_wanted else ~forced)

    def _round(self, forced: Bdd, successors: Bdd) -> Bdd:
        """From where one step is forced into the set. It is right where all steps lead among `successors`."""
        if self._aim.is_wanted:
            return self._aim.hold & self._game.next(forced | ~successors)
        return self._aim.hold & ~self._game.next(~forced)

    def _deepening(self, states: Bdd) -> Iterator[tuple[Bdd, int]]:
        """Those of the states that are forced within 1, 2, … steps, and that depth."""
        graph, bits = self._graph, len(self._graph.encoding.state_bits)
        layers, room = [states], graph.manager.count(graph.nodes, bits) // _SPARSE
        while graph.manager.count(layers[-1], bits) <= room:
            layers.append(graph.post(layers[-1]))
            forced = layers[-1] & self._forced
            for at in reversed(range(len(layers) - 1)):
                forced = layers[at] & (self._forced | self._round(forced, layers[at + 1]))
            yield forced, len(layers) - 1
