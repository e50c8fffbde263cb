"""What the semantics needs of an engine: sets of nodes, and steps between them.

A node is a state of the model together with the bits of some testers. A set of nodes is a BDD or an array.
"""

from __future__ import annotations

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar

from ...logic.formulas.nodes import TRUE, Formula, Op, in_pairs, walk
from ...logic.formulas.operators import CONNECTIVES
from ...models.model import Link, Model, State, Step
from ..budget import OutOfBudget, tick
from .fairness import Events
from .testers import Tester

MAX_RUN = 250_000
_FEW_OPERANDS = 10


class TooLong(OutOfBudget):
    """A counterexample or witness would have too many steps to be built."""

    def __init__(self) -> None:
        super().__init__(f"a run that shows it has more than {MAX_RUN:,} steps")


class NodeSet(Protocol):
    """A set of a graph's nodes, with the Boolean operations: a BDD or an array."""

    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __xor__(self, other: Self, /) -> Self: ...
    def __invert__(self) -> Self: ...


S = TypeVar("S", bound=NodeSet)
Node = Any
Ways = tuple[tuple[Events, S], ...]
"""A step is fair if, for one of the pairs, it carries the events and enters the set."""


def combine(
    formula: Formula,
    leaf: Callable[[Formula], S],
    everything: S,
    memo: dict[Formula, S],
    joined: Callable[[Callable[[S, S], S], list[S]], S] = in_pairs,
) -> S:
    """The set where a core formula is true, given the sets of all that is not a connective.

    `joined` works out a long conjunction or disjunction.
    """
    if formula not in memo:
        for part in walk(formula, enter=lambda part: part.op in CONNECTIVES and part not in memo):
            if part in memo:
                continue
            if part.op not in CONNECTIVES:
                memo[part] = leaf(part)
            elif not part.args:
                memo[part] = everything if part.op is Op.TRUE else ~everything
            else:
                memo[part] = _connect(part.op, [memo[arg] for arg in part.args], joined)
    return memo[formula]


def _connect(op: Op, sets: list[S], joined: Callable[[Callable[[S, S], S], list[S]], S]) -> S:
    if op is Op.NOT:
        return ~sets[0]
    if op is Op.IFF:
        return ~(sets[0] ^ sets[1])
    join: Callable[[S, S], S] = operator.and_ if op is Op.AND else operator.or_
    return functools.reduce(join, sets) if len(sets) <= _FEW_OPERANDS else joined(join, sets)


def tester_inputs(tester: Tester) -> list[Formula]:
    """The formulas whose values a tester reads."""
    parts = walk(tester.value, tester.step, *tester.fair, enter=lambda part: part.op in CONNECTIVES)
    return [part for part in parts if part.op not in CONNECTIVES and part.op not in (Op.BIT, Op.ACROSS)]


class Orbit(Generic[S]):
    """A set, its image, the image of that, and so on. The sequence repeats, so far terms are cheap."""

    def __init__(self, first: S, image: Callable[[S], S], is_empty: Callable[[S], bool]) -> None:
        self._sets = [first]
        self._image = image
        self._is_empty = is_empty
        self._returns_to: int | None = None

    def comes_round_within(self, steps: int) -> bool:
        sets = self._sets
        while self._returns_to is None and len(sets) <= steps:
            tick()
            following = self._image(sets[-1])
            # As in Brent's method, a landmark that moves on at each power of two meets any cycle.
            earlier = len(sets) - 1, (1 << len(sets).bit_length() - 1) - 1
            self._returns_to = next((at for at in earlier if self._is_empty(sets[at] ^ following)), None)
            if self._returns_to is None:
                sets.append(following)
        return self._returns_to is not None

    def __getitem__(self, steps: int) -> S:
        self.comes_round_within(steps)
        if self._returns_to is not None and steps > self._returns_to:
            steps = self._returns_to + (steps - self._returns_to) % (len(self._sets) - self._returns_to)
        return self._sets[steps]


class Graph(ABC, Generic[S]):
    """A transition system as an engine holds it. A node is a state with values for any testers' bits."""

    everything: S
    nodes: S
    """The nodes that count: those on some run. Results of `pre`, `post` and the fixpoints lie within."""
    starts: S
    """Where runs begin."""
    fair: tuple[S, ...] = ()
    fair_steps: tuple[Ways[S], ...] = ()
    fair_pairs: tuple[tuple[S, Ways[S]], ...] = ()
    """Streett pairs. A fair run that is in the set again and again takes such a step again and again."""

    @abstractmethod
    def is_empty(self, nodes: S) -> bool: ...

    @abstractmethod
    def pre(self, targets: S, events: Events = TRUE) -> S: ...

    def pre_fairly(self, targets: S, ways: Ways[S]) -> S:
        sources = [self.pre(targets & entered, events) for events, entered in ways]
        return in_pairs(operator.or_, sources) if sources else ~self.everything

    @abstractmethod
    def post(self, sources: S, events: Events = TRUE) -> S: ...

    @abstractmethod
    def reach(self, sources: S) -> S: ...

    @abstractmethod
    def until(self, hold: S, targets: S, within: int | None = None) -> S:
        """From where a path stays in `hold` until it reaches a target, in at most `within` steps."""

    def rings_before(self, hold: S, targets: S) -> Orbit[S]:
        """From where a path stays in `hold` and is at a target after exactly 0, 1, … steps."""
        return Orbit(targets & self.nodes, lambda ring: hold & self.pre(ring), self.is_empty)

    def before(self, hold: S, targets: S, steps: int) -> S:
        return self.rings_before(hold, targets)[steps]

    @abstractmethod
    def fair_hull(self, hold: S) -> S:
        """A part of `hold` that has all its fair cycles, and in which each node leads to one of them.

        Within it, each node also has a way to the step that answers each of its Streett requests.
        """

    def forever(self, hold: S) -> S:
        """From where a fair, infinite path stays in `hold`."""
        return self.until(hold, self.fair_hull(hold))

    @abstractmethod
    def times(self, tester: Tester, inputs: Mapping[Formula, S]) -> Self:
        """The product with a tester's steps. Its start and its fairness are the caller's to add."""

    @abstractmethod
    def tracking(self, did: Formula) -> Self:
        """The product with a bit that says whether the last step carried one of a DID's events."""

    @abstractmethod
    def restricted(self, nodes: S) -> Self: ...

    @abstractmethod
    def bit(self, bit: Formula) -> S:
        """Where a BIT or a DID is true."""

    @abstractmethod
    def adopt(self, other: Self, nodes: S) -> S:
        """The nodes that agree with one of the other graph's on the state and on all bits that both have."""

    @abstractmethod
    def pick(self, nodes: S) -> Node: ...

    @abstractmethod
    def only(self, nodes: Iterable[Node]) -> S: ...

    @abstractmethod
    def contains(self, nodes: S, node: Node) -> bool: ...

    @abstractmethod
    def successor(self, node: Node, within: S, events: Events = TRUE) -> Node:
        """There must be one. It is the node itself, if that will do."""

    @abstractmethod
    def path(self, sources: S, hold: S, targets: S, longest: int = MAX_RUN) -> list[Node] | None:
        """A path with all its nodes but the last in `hold`: a shortest, unless that is costly to find.

        It may raise TooLong rather than go on for more steps than `longest`.
        """

    @abstractmethod
    def state(self, node: Node) -> State: ...

    @abstractmethod
    def step(self, source: Node, target: Node, events: Events = TRUE) -> Step: ...


class Space(ABC, Generic[S]):
    """A model's state space in one engine. A set of states is a set of nodes of its tester-free `graph`."""

    model: Model
    graph: Graph[S]
    """Its nodes are the states that some origin reaches."""
    initial: S
    dead_ends: S
    is_open = False
    """It has only some of the states, and a run may go on outside them."""

    @property
    def is_costly(self) -> bool:
        """It has taken so much work that nobody would wait for as much again, only to get a note."""
        return False

    @abstractmethod
    def condition(self, formula: Formula) -> S:
        """The states that satisfy a propositional formula."""

    def trimmed(self, states: S) -> S:
        """A set with the same nodes of the graph, which is no dearer to work with."""
        return states

    @abstractmethod
    def node(self, state: State) -> Node: ...

    @abstractmethod
    def seeing(self, link: Link, targets: S) -> S:
        """The states that the link's own relation, or else the agent's observations, relate to a target."""

    @abstractmethod
    def seen_from(self, link: Link, sources: S) -> S:
        """The converse of `seeing`."""

    @abstractmethod
    def seeing_together(self, agents: Sequence[str], targets: S) -> S:
        """The states that none of the agents can tell from one and the same target."""

    def whatever_is_recalled(self, states: S) -> S:
        """These, and the states that differ from them in agents' memories alone."""
        return states

    @abstractmethod
    def count(self, states: S) -> int: ...

    @abstractmethod
    def states(self, states: S) -> Iterator[State]: ...
