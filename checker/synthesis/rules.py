"""Short conditions for sets of states. States that do not matter may fall on either side."""

from __future__ import annotations

import bisect
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence

from ...logic.nodes import Formula, Op, atom, conjunction, constant, disjunction, names_in, negation, node
from ...logic.vocabulary import BOOLEAN, Value
from ..bdd import Bdd, and_exists
from ..budget import OutOfBudget
from ..symbolic.encoding import Encoding

MAX_RULES = 2000
_MAX_PAIRS = 16
"""Variables are compared with one another only if there are no more pairs than this to try."""


class Simplifier:
    """Covers sets that depend on the given variables only. It is greedy, so a shorter cover may exist."""

    def __init__(self, encoding: Encoding, variables: Sequence[str]) -> None:
        self.encoding = encoding
        self.manager = encoding.manager
        self.variables = variables
        domains = {name: encoding.domains[name] for name in variables}
        terms = [name for name in variables if domains[name] is not BOOLEAN]
        pairs = (pair for pair in itertools.combinations(terms, 2) if domains[pair[0]] == domains[pair[1]])
        self._pairs = list(itertools.islice(pairs, _MAX_PAIRS + 1))
        if len(self._pairs) > _MAX_PAIRS:
            self._pairs = []

    def cover(self, inside: Bdd, outside: Bdd) -> list[Formula]:
        """Conjunctions, of which some holds in each state of `inside` and none in any of `outside`."""
        found: list[Formula] = []
        left = inside
        while left.satisfiable():
            if len(found) == MAX_RULES:
                raise OutOfBudget(
                    f"writing the strategy down takes more than {MAX_RULES:,} rules for one action"
                )
            found.append(max(self._around(left, outside), key=functools.partial(self._merit, left)))
            left &= ~self.encoding.condition(found[-1])
        return self._pruned(found, inside)

    def _merit(self, left: Bdd, condition: Formula) -> tuple[int, int]:
        gain = left & self.encoding.condition(condition)
        return self.manager.count(gain, len(self.encoding.state_bits)), -len(names_in(condition))

    def _pruned(self, conditions: list[Formula], needed: Bdd) -> list[Formula]:
        """Without those that the others make redundant."""
        sets = [self.encoding.condition(condition) for condition in conditions]
        later = [*itertools.accumulate(reversed(sets), Bdd.__or__, initial=self.manager.false)][::-1]
        kept = []
        for condition, states, rest in zip(conditions, sets, later[1:], strict=True):
            if (needed & states & ~rest).satisfiable():
                kept.append(condition)
                needed &= ~states
        return kept

    def _around(self, inside: Bdd, outside: Bdd) -> Iterator[Formula]:
        """Conjunctions that hold in one state of `inside`, and nowhere in `outside`."""
        solution = inside.pick_cube()
        assert solution is not None
        seed = dict(zip(self.variables, self.encoding.decode(self.variables, solution), strict=True))
        exact = [_is(name, value) for name, value in seed.items()]
        yield self._widened(exact, seed, outside)
        if len(exact) > 1:
            yield self._widened([*exact[::-1], *self._comparisons(seed)], seed, outside)

    def _comparisons(self, seed: Mapping[str, Value]) -> Iterator[Formula]:
        """Those that are true of the seed, the narrower first."""
        for pair in self._pairs:
            one, other = seed[pair[0]], seed[pair[1]]
            ops = [Op.EQUAL if one == other else Op.UNEQUAL]
            if isinstance(self.encoding.domains[pair[0]], range):
                assert isinstance(one, int) and isinstance(other, int)
                order = [Op.LESS] * (one < other) + [Op.GREATER] * (one > other)
                ops = [*order, *ops, *[Op.AT_MOST] * (one <= other), *[Op.AT_LEAST] * (one >= other)]
            yield from (node(op, *[node(Op.VARIABLE, data=name) for name in pair]) for op in ops)

    def _widened(self, literals: list[Formula], seed: Mapping[str, Value], outside: Bdd) -> Formula:
        """Drop each literal that is not needed, and then let in what values the others can take."""
        self.manager.tick()
        condition = self.encoding.condition
        sets = [*map(condition, literals)]
        later = [*itertools.accumulate(reversed(sets), Bdd.__and__, initial=self.manager.true)][::-1]
        kept, threat = [], outside
        for literal, states, rest in zip(literals, sets, later[1:], strict=True):
            if (threat & rest).satisfiable():
                kept.append(literal)
                threat &= states
        for at, literal in enumerate(kept):
            if literal.op is Op.EQUAL and literal.args[1].op is Op.VALUE:
                name, others = literal.args[0].data, condition(conjunction(kept[:at] + kept[at + 1 :]))
                unread = self.encoding.bits_of(other for other in self.variables if other != name)
                kept[at] = self._values(
                    name, seed[name], and_exists(outside, others, self.manager.cube(unread))
                )
        first = {name: at for at, name in enumerate(self.variables)}
        return conjunction(sorted(kept, key=lambda literal: first.get(_subject(literal), 0)))

    def _values(self, name: str, value: Value, forbidden: Bdd) -> Formula:
        """A condition on one variable that is true of the value, and of as many others as are not forbidden."""
        domain = self.encoding.domains[name]

        def clashes(condition: Formula) -> bool:
            return (forbidden & self.encoding.condition(condition)).satisfiable()

        if not isinstance(domain, range):
            excluded = [other for other in domain if clashes(_is(name, other))]
            if len(excluded) < len(domain) - len(excluded):
                return conjunction([_compared(name, Op.UNEQUAL, other) for other in excluded])
            return disjunction([_is(name, other) for other in domain if other not in excluded])
        assert isinstance(value, int)
        below, above = range(domain.start, value), range(value + 1, domain.stop)
        low = below.start + bisect.bisect(
            below, False, key=lambda end: not clashes(_between(name, end, value))
        )
        high = value + bisect.bisect(above, False, key=lambda end: clashes(_between(name, value, end)))
        if low == high:
            return _is(name, value)
        ends = [(Op.AT_LEAST, low)] * (low > domain[0]) + [(Op.AT_MOST, high)] * (high < domain[-1])
        return conjunction([_compared(name, *end) for end in ends])


def _compared(name: str, op: Op, value: Value) -> Formula:
    return node(op, node(Op.VARIABLE, data=name), constant(value))


def _is(name: str, value: Value) -> Formula:
    if isinstance(value, bool):
        return atom(name) if value else negation(atom(name))
    return _compared(name, Op.EQUAL, value)


def _between(name: str, low: int, high: int) -> Formula:
    return conjunction([_compared(name, Op.AT_LEAST, low), _compared(name, Op.AT_MOST, high)])


def _subject(literal: Formula) -> str:
    """The variable that it names first."""
    while literal.args:
        literal = literal.args[0]
    return str(literal.data)
