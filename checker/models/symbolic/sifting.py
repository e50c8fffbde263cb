"""Mends a variable order that turns out badly, at a cost in proportion to the work done so far."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Sequence

from ...bdd import Bdd, Manager
from ...budget import tick

Block = tuple[int, ...]
"""BDD variables that move as one."""
Image = Callable[[Bdd], Bdd]

LEAST_TROUBLE = 6_000
_CUBIC_SHARE = 32
"""A set is in trouble when it has more nodes than any good order is likely to need."""
_SAMPLE_NODES = 20_000
_LEVELS_PER_NODE = 3
"""Sifting a node through this many levels costs about a third as much as making one."""
_THRIFT = 4
"""With no set in trouble, sifting waits until the work so far is this many times its cost."""
_TOLERATED_GROWTH = 1.15
_GROWTH = 3
_WORTHWHILE = 1.2
_WIDE = 16
"""A set with more nodes than this to a level is worth a probe."""
_PROBED_LEVELS_PER_NODE, _SWAP_NODES = 12, 16
"""What a probe costs in full, counted in nodes made."""
_FEW_BLOCKS = 20
_GLARING, _GLARING_IN_RELATION = 3, 2
"""A probe's order is taken only if it saves this much."""


class DynamicReordering:
    """Watches the size of BDDs, and reorders the variables once that is likely to pay."""

    def __init__(self, manager: Manager, heads: Iterable[int], levels: int, state_bits: int) -> None:
        self._manager = manager
        self._heads = frozenset(heads)
        """The top variable of each block. Those that testers add move with the block above them."""
        self._levels = levels
        self.relations: Callable[[], Iterable[Bdd]] = tuple
        """They must stay small too."""
        self._trouble = max(LEAST_TROUBLE, state_bits**3 // _CUBIC_SHARE)
        self._sample: tuple[Bdd, Bdd] | None = None
        """A set to try the image on, and what to sift."""
        self._next_look = self._paid = manager.work
        self._patience = 1
        self._is_relation_probed = False
        self._next_probe: float = manager.work + LEAST_TROUBLE

    def probe(self, reached: Bdd) -> None:
        """Sift the first wide set of reached states alone, which is cheap and shows a glaring fault early.

        The first sets of a backward search say too little about the later ones.
        """
        manager = self._manager
        if manager.work < self._next_probe:
            return
        size = reached.node_count()
        cost = size * self._levels // _PROBED_LEVELS_PER_NODE + _SWAP_NODES * len(self._heads) ** 2
        self._next_probe = manager.work + 4 * size
        if size > _WIDE * self._levels and manager.work >= cost and manager.has_room_to_move(_GROWTH):
            self._next_probe = math.inf
            if any(each.node_count() > max(size, LEAST_TROUBLE) for each in self.relations()):
                # An order that ignores so wide a constraint can blow it up, and a move cannot be interrupted.
                return
            blocks, saving = sifted(_blocks(manager.order(), self._heads), [reached])
            if saving >= _GLARING:
                self._try_order(blocks, lambda: sum(map(Bdd.node_count, self.relations())), saving)

    def probe_relation(self, parts: Sequence[Bdd]) -> None:
        """Among few variables the sets stay small, and it is the order of the actions that makes images dear.

        Among many, an order that suits the relation alone can ruin the sets.
        """
        manager = self._manager
        if self._is_relation_probed or len(self._heads) > _FEW_BLOCKS:
            return
        cost = sum(map(Bdd.node_count, parts)) * self._levels // _PROBED_LEVELS_PER_NODE
        if manager.work >= cost and manager.has_room_to_move(_GROWTH):
            self._is_relation_probed = True
            blocks, saving = sifted(_blocks(manager.order(), self._heads), parts)
            if saving >= _GLARING_IN_RELATION:
                self._try_order(blocks, lambda: 0)

    def look_at(self, nodes: Bdd, image: Image | None = None, largest: Bdd | None = None) -> None:
        """`image` is the step that is being repeated, if there is one. A new order must make it cheaper.

        A round of a game makes a `largest` BDD on its way to the nodes, which is sifted in their place.
        """
        manager = self._manager
        if manager.work < self._next_look:
            return
        size = nodes.node_count()
        self._next_look = manager.work + 4 * size + LEAST_TROUBLE
        # Sifting a large BDD is slow, and an earlier, smaller set has the same faults.
        if size < LEAST_TROUBLE // 2:
            return
        largest = nodes if largest is None else largest
        if self._sample is None or largest.node_count() <= _SAMPLE_NODES:
            self._sample = nodes, largest
        start, sample = self._sample
        samples = [sample, *[each for each in self.relations() if each.node_count() <= _SAMPLE_NODES]]
        cost = (sum(map(Bdd.node_count, samples)) + size // 2) * self._levels // _LEVELS_PER_NODE
        # The sets of a game are large under any order, so their size is no sign of trouble.
        cost *= self._patience * (1 if size > self._trouble and largest is nodes else _THRIFT)
        if manager.work - self._paid >= cost and manager.has_room_to_move(_GROWTH):
            is_better = self._reorder(samples, lambda: self._cost_of(image, start))
            self._trouble = max(self._trouble, 2 * nodes.node_count())
            self._patience *= 1 if is_better else 4
            self._sample, self._paid = None, manager.work

    def _reorder(self, samples: Sequence[Bdd], cost: Callable[[], int]) -> bool:
        """Whether it has helped much. A set can shrink while its images get dearer."""
        blocks, saving = sifted(_blocks(self._manager.order(), self._heads), samples)
        return saving >= _WORTHWHILE and self._try_order(blocks, cost) and saving > _WORTHWHILE**2

    def _try_order(self, blocks: Iterable[Block], cost: Callable[[], int], tolerance: float = 1) -> bool:
        """Whether it is kept, as it is unless the cost grows by more than the tolerated factor."""
        manager, old, before = self._manager, self._manager.order(), cost()
        manager.collect()
        manager.reorder([bit for block in blocks for bit in block])
        if cost() > tolerance * before and manager.has_room_to_move(_GROWTH):
            manager.collect()
            manager.reorder(old)
            return False
        return True

    def _cost_of(self, image: Image | None, nodes: Bdd) -> int:
        if image is None:
            return 0
        self._manager.collect()
        before = self._manager.work
        image(nodes)
        return self._manager.work - before


def _blocks(order: Iterable[int], heads: Container[int]) -> list[Block]:
    runs: list[list[int]] = [[]]
    for variable in order:
        if variable in heads:
            runs.append([])
        runs[-1].append(variable)
    return list(map(tuple, runs))


def sifted(blocks: Sequence[Block], samples: Sequence[Bdd]) -> tuple[list[Block], float]:
    """Rudell's sifting: each block in turn, but the first, is tried in every place and left in the best.

    It also gives how many times smaller that makes the samples.
    It works on copies, since every swap would empty the large cache of the samples' own manager.
    """
    order = list(blocks)
    room = 16 * sum(sample.node_count() for sample in samples) + (1 << 20)
    scratch = Manager(sum(map(len, order)), cache_bits=6, max_nodes=room)
    scratch.reorder([bit for block in order for bit in block])
    copies = scratch.copies(samples)
    size = before = scratch.collect()

    def swap(upper: int) -> int:
        order[upper], order[upper + 1] = order[upper + 1], order[upper]
        scratch.reorder([*order[upper], *order[upper + 1]])
        return scratch.live

    for block in blocks[1:]:
        tick()
        start = best = order.index(block)
        for direction in (1, -1):
            at = start
            while 1 <= at + direction < len(order):
                tried = swap(min(at, at + direction))
                at += direction
                if tried < size:
                    size, best = tried, at
                elif tried > size * _TOLERATED_GROWTH:
                    break
            order.insert(start if direction == 1 else best, order.pop(at))
            scratch.reorder([bit for block in order for bit in block])
    del copies
    return order, before / max(1, size)
