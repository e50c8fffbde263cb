"""The fixpoints of a BDD graph, each computed in the way that keeps its sets small and its rounds few."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator

from ...bdd import Bdd
from .images import ImageGraph
from .iterative_squaring import IterativeSquaring
from .pieces import Piece, Unions

_JOINT_NODES = 1500
"""When a ring of a joint move grows past this, look for shortcuts."""
_SHORTCUT_TRIES = 2
"""Agents that cannot stand still in the first large rings seldom can before their runs are over."""
_MISSES = 3
"""After this many pieces in a row have added nothing, their unions are asked which is the next to."""
_NEAR = 6
_HEAD_START, _BREADTH_SHARE = 50_000, 3
_PATIENCE = 200
"""After this many rounds of a fixpoint, try iterative squaring, if there is a counter and BDDs are small."""
_BUSY, _COUNTER_BITS, _SQUARING_NODES = 16, 5, 8000


def growth(graph: ImageGraph, nodes: Bdd, within: Bdd, forwards: bool) -> Iterator[tuple[Bdd, Piece]]:
    """The set after each image that adds to it, and the piece that did.

    As in saturation, a piece is applied until it adds nothing, and then the lower pieces that it may
    have enabled are, before any higher one. That keeps the sets far smaller than BFS does.
    """
    steps, joint, missing = graph.steps(), None, within & ~nodes
    pieces, misses, tries = steps.pieces, 0, _SHORTCUT_TRIES
    due, settled = set(range(len(pieces))), set[int]()

    def image(sample: Bdd) -> Bdd:
        return graph.image(sample, pieces, forwards)

    def helps(piece: Piece) -> bool:
        return (graph.image(nodes, [piece], forwards) & missing).satisfiable()

    while due := due or set(range(len(pieces))) - settled:
        at = min(due)
        if misses >= _MISSES and not joint and len(due) > _MISSES * (len(steps.fewest) + 1):
            if (at := steps.first(helps)) == len(pieces):
                return
            due = {later for later in due if later > at}
        due.discard(at)
        piece, frontier, size = pieces[at], nodes, 0
        misses += 1
        while (new := graph.image(frontier, [piece], forwards) & missing).satisfiable():
            if misses:
                due.update(range(at) if graph.transitions.is_split else steps.sharing_below(at))
            nodes, frontier, settled, misses = nodes | new, new, set(), 0
            missing = within & ~nodes
            if forwards and len(pieces) == 1:
                graph.encoding.reordering.probe(nodes)
            graph.encoding.reordering.look_at(nodes, image if len(pieces) == 1 else None)
            yield nodes, piece
            if not missing.satisfiable():
                return
            small = new.node_count()
            if not joint and tries and small > _JOINT_NODES:
                tries -= 1
                if solos := shortcuts(graph, new, small):
                    steps, joint = Unions(pieces := [*solos, *pieces]), piece
            if piece is joint:
                due = set(range(len(pieces)))
                break
            # Any set between the new nodes and all of them will do, so take the smaller BDD.
            if small > size and small > (size := nodes.node_count()):
                frontier = nodes
        else:
            settled.add(at)


def shortcuts(graph: ImageGraph, ring: Bdd, size: int) -> list[Piece]:
    """Parts of a joint move, if the ring is large and all agents can stand still in one of its nodes."""
    if size <= _JOINT_NODES or not graph.transitions.is_joint:
        return []
    joint, node = graph.steps().pieces[0], graph.pick(ring).exists(graph.manager.cube(graph.bits))
    return graph.transitions.solos(joint) if graph.contains(joint.post(node), node) else []


def _raced(graph: ImageGraph, nodes: Bdd, within: Bdd, forwards: bool) -> Iterator[tuple[Bdd, Piece]]:
    """As `growth`. For a split move, breadth-first search gets a share of the work, and may get there first.

    Where the changes compete for something, as a robot's for its hands, its rings are the smaller sets.
    """
    if not graph.transitions.is_split:
        yield from growth(graph, nodes, within, forwards)
        return
    manager, ring, spent = graph.manager, nodes, 0
    start = manager.work + _HEAD_START
    for grown, piece in growth(graph, nodes, within, forwards):
        yield grown, piece
        while spent * _BREADTH_SHARE < manager.work - start:
            before, ring = manager.work, graph.image(ring, graph.steps().fewest, forwards) & within & ~nodes
            if not ring.satisfiable():
                yield nodes, piece
                return
            nodes |= ring
            spent += manager.work - before + graph.width


def closing(graph: ImageGraph, nodes: Bdd, within: Bdd, forwards: bool) -> Iterator[tuple[Bdd, Piece]]:
    """As `growth`, but where a few pieces go on and on, it squares their relation."""
    growing, patience = _raced(graph, nodes, within, forwards), _PATIENCE
    while True:
        used: list[Piece] = []
        for nodes, piece in itertools.islice(growing, patience):
            used.append(piece)
            yield nodes, piece
        if len(used) < patience:
            return
        busy = dict.fromkeys(used)
        for pieces in dict.fromkeys([(*busy,), (piece,)]) if len(busy) <= _BUSY else ():
            squaring = _squaring(graph, within, pieces, forwards, patience)
            if squaring and (grown := squaring.closure(nodes)) is not None:
                yield grown, piece
                growing = growth(graph, grown, within, forwards)
                break
        else:
            patience *= 8


def _is_time(rounds: int) -> bool:
    return rounds in (_PATIENCE, 8 * _PATIENCE, 64 * _PATIENCE, 512 * _PATIENCE)


def _squaring(
    graph: ImageGraph, within: Bdd, pieces: Collection[Piece], forwards: bool, rounds: int
) -> IterativeSquaring | None:
    encoding = graph.encoding
    counters = [
        *[
            encoding.bits[name]
            for name, values in encoding.program.variables.items()
            if type(values) is range
        ],
        *map(encoding.tester_bits.owned_by, graph.testers),
    ]
    size = within.node_count() + sum(piece.size for piece in pieces)
    size += sum(link.step.node_count() for link in graph.links)
    if size > _SQUARING_NODES or max(map(len, counters), default=0) < _COUNTER_BITS:
        return None
    bits = [*graph.encoding.state_bits, *graph.bits]
    return IterativeSquaring(
        graph.encoding, bits, lambda nodes: graph.image(nodes, pieces, forwards) & within, rounds
    )


def closure(graph: ImageGraph, nodes: Bdd, within: Bdd, forwards: bool) -> Bdd:
    """The nodes, and all that steps within the set lead to, or else come from."""
    steps, near = graph.steps(), nodes
    if len(steps.pieces) >= 2 * _NEAR * len(steps.fewest):
        # Among many agents, a few steps of them all together often finish the job.
        room = 2 * (nodes.node_count() + within.node_count())
        for _ in range(_NEAR):
            before, near = near, near | graph.image(near, steps.fewest, forwards) & within
            if near == before or graph.is_empty(within & ~near):
                return near
            if near.node_count() > room:
                break
    for grown, _ in closing(graph, nodes, within, forwards):
        nodes = grown
    return nodes


def until(graph: ImageGraph, hold: Bdd, targets: Bdd, within: int | None = None) -> Bdd:
    found, hold = targets & graph.nodes, hold & graph.nodes
    if graph.is_empty(found) or graph.is_empty(hold & ~found):
        return found
    if within is None:
        return closure(graph, found, hold, False)
    new = found
    for taken in range(within):
        squaring = _is_time(taken) and _squaring(graph, hold, graph.steps().fewest, False, taken)
        if (
            squaring
            and (far := squaring.taken(squaring.same | squaring.step, within - taken, found)) is not None
        ):
            return far
        new = hold & graph.pre(min(found, new, key=Bdd.node_count)) & ~found
        if graph.is_empty(new):
            break
        found |= new
    return found


def before(graph: ImageGraph, hold: Bdd, targets: Bdd, steps: int) -> Bdd:
    rings = graph.rings_before(hold, targets)
    if steps > _PATIENCE and not rings.comes_round_within(_PATIENCE):
        squaring = _squaring(graph, hold & graph.nodes, graph.steps().fewest, False, steps)
        if squaring and (far := squaring.taken(squaring.step, steps, rings[0])) is not None:
            return far
    return rings[steps]


def fair_hull(graph: ImageGraph, hold: Bdd) -> Bdd:
    """A request that has no way to its answer is on no fair cycle, so it goes, until all have one."""
    kept, before = hold, None
    while kept != before:
        before = kept = _weakly_fair(graph, kept)
        for request, ways in graph.fair_pairs:
            if not graph.is_empty(kept & request):
                kept &= ~request | until(graph, kept, kept & graph.pre_fairly(kept, ways))
    return kept


def _weakly_fair(graph: ImageGraph, hold: Bdd) -> Bdd:
    """Emerson and Lei's fixpoint, for all conditions but the Streett pairs."""
    kept, before, rounds = hold & graph.nodes, None, 0
    # What one condition rules out often lets its neighbour rule out more, so sweep to and fro.
    conditions = sorted(graph.fair, key=lambda fair: fair.node_level() or 0)
    while kept != before:
        rounds += 1
        if _is_time(rounds) and (squaring := _squaring(graph, kept, graph.steps().fewest, False, rounds)):
            fair_steps = [graph.pre_fairly(squaring.same, ways) & kept for ways in graph.fair_steps]
            if (endless := squaring.endless(graph.fair, fair_steps)) is not None:
                return endless
        before, kept = kept, kept & graph.pre(kept)
        conditions.reverse()
        for fair in conditions:
            if not graph.is_empty(kept & ~fair):
                kept &= graph.pre(until(graph, kept, kept & fair))
        for ways in graph.fair_steps:
            kept = until(graph, kept, kept & graph.pre_fairly(kept, ways))
    return kept
