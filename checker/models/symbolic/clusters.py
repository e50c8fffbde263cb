"""The conjuncts of a transition relation: which of them to join, and in what order to apply the rest."""

from __future__ import annotations

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from ...bdd import Bdd, Manager, and_exists

_FEW_FACTORS = 48
"""Up to this many, every pair is considered for joining."""
_REFUSALS = 2
_HARMLESS_GROWTH = 1.25
_RISK, _WASTE = 200, 4

T = TypeVar("T")


class Factor(NamedTuple):
    """One conjunct of a transition relation, and the BDD variables that it reads."""

    relation: Bdd
    support: frozenset[int]
    parts: tuple[Factor, ...] = ()
    """The factors that it is the conjunction of, if they are known."""

    @property
    def conjuncts(self) -> tuple[Factor, ...]:
        return self.parts or (self,)


Schedule = list[tuple[Bdd, Bdd]]
"""Relations to conjoin one after the other, each with the cube of the bits that can then be quantified."""


def neighbours_joined(join: Callable[[T, T], T | None], items: list[T]) -> list[T]:
    """Join pair by pair, in rounds, until `join` refuses every two neighbours."""
    refused: dict[tuple[int, int], tuple[T, T]] = {}
    while True:
        joined: list[T] = []
        is_free = False
        for item in items:
            if is_free and (id(joined[-1]), id(item)) not in refused:
                if (both := join(joined[-1], item)) is not None:
                    joined[-1], is_free = both, False
                    continue
                refused[id(joined[-1]), id(item)] = joined[-1], item
            joined.append(item)
            is_free = True
        if len(joined) == len(items):
            return joined
        items = joined


def _alike_joined(join: Callable[[Factor, Factor], Factor | None], factors: list[Factor]) -> list[Factor]:
    """Join those first that read most nearly the same bits. One that is refused a few times is left alone."""

    def pair(one: int, other: int) -> tuple[float, int, int]:
        first, second = left[one].support, left[other].support
        return -len(first & second) / (len(first | second) or 1), one, other

    left, refusals, numbers = dict(enumerate(factors)), Counter[int](), itertools.count(len(factors))
    pairs = sorted(itertools.starmap(pair, itertools.combinations(left, 2)))
    while pairs:
        _, *places = heapq.heappop(pairs)
        if all(at in left and refusals[at] < _REFUSALS for at in places):
            if (both := join(left[places[0]], left[places[1]])) is None:
                refusals.update(places)
                continue
            del left[places[0]], left[places[1]]
            others = list(left)
            left[new := next(numbers)] = both
            for other in others:
                heapq.heappush(pairs, pair(other, new))
    return list(left.values())


def _worst_growth(one: Factor, other: Factor, smaller: int) -> int:
    """A guess at how far their conjunction may outgrow the larger, as an operation cannot be stopped."""
    shared = len(one.support & other.support)
    owners = [bit in one.support for bit in sorted(one.support ^ other.support)]
    if len(owners) < shared / 2:
        return 1
    is_apart = len(list(itertools.groupby(owners))) <= 2
    return min(smaller, 1 << shared) if is_apart else smaller


def _place(factor: Factor) -> int:
    """Hubs lie at the top and occur everywhere, so a factor's place is where it ends."""
    return max(factor.support, default=0)


def clustered(
    manager: Manager, factors: Iterable[Factor], room: int, hidden: frozenset[int], *, in_order: bool = False
) -> list[Factor]:
    """Join factors while the results have room, or hardly grow. A hidden bit goes once just one reads it.

    With `in_order`, only neighbours are joined, and the order stays.
    """

    wasted = 0

    def joined(one: Factor, other: Factor) -> Factor | None:
        nonlocal wasted
        smaller, larger = sorted([sizes[one], sizes[other]])
        is_risky = (
            larger * smaller > _RISK * room and larger * _worst_growth(one, other, smaller) > _RISK * room
        )
        if is_risky or larger > 8 * room or wasted > _WASTE * room:
            return None
        manager.tick()
        shared, before = one.support & other.support & hidden, manager.work
        private = [bit for bit in shared if uses[bit] == 2]
        relation = and_exists(one.relation, other.relation, manager.cube(private))
        parts = () if hidden else one.conjuncts + other.conjuncts
        both = Factor(relation, (one.support | other.support).difference(private), parts)
        sizes[both] = relation.node_count()
        if sizes[both] > max(room, _HARMLESS_GROWTH * (smaller + larger)):
            wasted += manager.work - before
            return None
        uses.subtract(shared)
        return both

    left = list(factors) if in_order else sorted(factors, key=_place)
    uses = Counter([bit for factor in left for bit in factor.support & hidden])
    for at, (relation, support, _) in enumerate(left if hidden else ()):
        private = [bit for bit in support & hidden if uses[bit] == 1]
        left[at] = Factor(relation.exists(manager.cube(private)), support.difference(private))
    if any(factor.relation.valid() for factor in left):
        left = [factor for factor in left if not factor.relation.valid()]
        return clustered(manager, left, room, hidden, in_order=in_order)
    sizes = {factor: factor.relation.node_count() for factor in left} if left[1:] else {}
    if in_order or len(left) > _FEW_FACTORS:
        left = neighbours_joined(joined, left)
    if not in_order and 1 < len(left) <= _FEW_FACTORS:
        left = sorted(_alike_joined(joined, left), key=_place)
    return left or [Factor(manager.true, frozenset())]


def by_early_quantification(
    factors: Iterable[Factor], quantified: frozenset[int], given: Iterable[int]
) -> list[Factor]:
    """An order in which quantified bits live briefly. The set that it starts from reads the given bits.

    Next is always the factor that does most to finish bits that are live, and brings in fewest others.
    """
    left = [(factor, factor.support & quantified) for factor in factors]
    uses, live, order = Counter([bit for _, bits in left for bit in bits]), set(given), []

    def gain(at: int) -> float:
        return sum([1 / uses[bit] if bit in live or uses[bit] == 1 else -1 for bit in left[at][1]])

    while left:
        factor, bits = left.pop(max(range(len(left)), key=gain))
        uses.subtract(bits)
        live |= bits
        order.append(factor)
    return order


def scheduled(manager: Manager, factors: Sequence[Factor], quantified: Iterable[int]) -> Schedule:
    """In the order given. Each bit is quantified with the last factor that reads it."""
    left, schedule = set(quantified), []
    for at in reversed(range(len(factors))):
        last_here = left & factors[at].support if at else left
        schedule.append((factors[at].relation, manager.cube(last_here)))
        left = left - last_here
    return schedule[::-1]


def raced(
    manager: Manager, rivals: Sequence[Sequence[Factor]], quantified: frozenset[int], nodes: Bdd
) -> tuple[list[Factor], Bdd]:
    """The cheapest of several ways to take an image of the nodes, and that image.

    Whichever has cost least so far goes on, so none costs much more than the winner.
    """
    schedules = [scheduled(manager, factors, quantified) for factors in rivals]
    runners = [(0, at, 0, nodes) for at in range(len(rivals))]
    while True:
        cost, at, done, nodes = heapq.heappop(runners)
        if done == len(rivals[at]):
            return list(rivals[at]), nodes
        manager.tick()
        before, nodes = manager.work, and_exists(nodes, *schedules[at][done])
        heapq.heappush(runners, (cost + manager.work - before + nodes.node_count(), at, done + 1, nodes))
