"""A program's variables as BDD variables, and its conditions as BDDs."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence

from ....logic.formulas.core import core
from ....logic.formulas.nodes import Formula, Op, Value, atom, constant, in_pairs
from ....logic.formulas.operators import COMPARISONS
from ....logic.resolve.vocabulary import BOOLEAN, Domain
from ....models.program import Program, primed, value_of
from ...bdd import Bdd, Manager
from ..graph import combine
from .arithmetic import Arithmetic, Number
from .dependencies import Supports
from .linear import Sums
from .order import variable_order
from .sifting import DynamicReordering
from .tester_bits import SPARE_VARIABLES, TesterBits

_ROW = 64
"""A conjunction of no more parts than this is taken for a row of a table."""

Solution = Sequence[bool | None] | Mapping[int, bool]
"""A value for each BDD variable. None, for "either", is taken as false."""


def _width(domain: Domain) -> int:
    return (len(domain) - 1).bit_length()


def _cache_bits(program: Program) -> int:
    """A cache is dear to set up and cannot grow. With too small a one, an operation does its work many times.

    Below an action of very many values, a BDD has a branch for each, and an operation pairs them all.
    """
    state_bits = sum(map(_width, program.variables.values()))
    widest_input = max(map(_width, program.inputs.values()), default=0)
    return min(20, 14 + state_bits // 5) + min(3, max(0, widest_input - 5))


class Encoding:
    """The mapping from a program's variables and conditions to BDD variables and BDDs.

    A value is stored as its index in the domain. Each bit is followed by its copy for the next state.
    """

    def __init__(self, program: Program, max_nodes: int | None) -> None:
        self.program = program
        self.domains: dict[str, Domain] = {**program.variables, **program.inputs}
        self.bits: dict[str, list[int]] = {name: [] for name in self.domains}
        """Least significant first."""
        self.supports = Supports()
        level, heads = SPARE_VARIABLES, []
        for group in variable_order(program, self.supports):
            heads.append(level)
            for significance in reversed(range(max(_width(self.domains[name]) for name in group))):
                for name in group:
                    if significance < _width(self.domains[name]):
                        self.bits[name].insert(0, level)
                        level += 2 if name in program.variables else 1
        for name, domain in program.variables.items():
            self.domains[primed(name)] = domain
            self.bits[primed(name)] = [bit + 1 for bit in self.bits[name]]
        self.state_bits = sorted(self.bits_of(program.variables), reverse=True)
        self.manager = Manager(level, _cache_bits(program), max_nodes)
        self.reordering = DynamicReordering(
            self.manager, heads, level - SPARE_VARIABLES, len(self.state_bits)
        )
        self.swap = self.manager.renaming(pair for b in self.state_bits for pair in ((b, b + 1), (b + 1, b)))
        """Exchanges the state and the next state."""
        self.arithmetic = Arithmetic(self.manager)
        self._sums = Sums(self.manager, self._addends)
        self.tester_bits = TesterBits(self.manager, program, self.bits)
        self._conditions: dict[Formula, Bdd] = {}
        self._numbers: dict[Formula, Number] = {}
        self._equalities: dict[tuple[Formula, Formula], Bdd] = {}
        self.shadows: dict[int, int] = {}
        """A third copy of some bits, which `IterativeSquaring` adds."""
        self._literals: dict[int, tuple[Bdd, Bdd]] = {}
        self._indices: dict[int, dict[Value, int]] = {}

    def widened(self, program: Program, added: Mapping[str, int]) -> Encoding:
        """That of a program with more Boolean variables, which have these bits. The manager is shared."""
        for name, bit in added.items():
            self.domains[name] = self.domains[primed(name)] = BOOLEAN
            self.bits[name], self.bits[primed(name)] = [bit], [bit + 1]
        wide = copy.copy(self)
        wide.program, wide.state_bits = program, sorted(self.bits_of(program.variables), reverse=True)
        wide.swap = self.manager.renaming(pair for b in wide.state_bits for pair in ((b, b + 1), (b + 1, b)))
        return wide

    def define(self, function: Bdd, reads: Iterable[int] = ()) -> Formula:
        """An atom that stands for a BDD. A move's constraint must list the bits that it may read."""
        name = f"@function {len(self.bits)}"
        self.bits[name], self._conditions[atom(name)] = list(reads), function
        return atom(name)

    def bits_of(self, names: Iterable[str]) -> list[int]:
        return [bit for name in names for bit in self.bits[name]]

    def condition(self, formula: Formula) -> Bdd:
        return combine(formula, self._leaf, self.manager.true, self._conditions, self._joined)

    def _joined(self, join: Callable[[Bdd, Bdd], Bdd], parts: list[Bdd]) -> Bdd:
        if join is operator.and_ and len(parts) <= _ROW:
            # From the bottom of the order up, each part adds a few nodes, and rows share how they end.
            parts.sort(key=lambda part: -(part.node_level() or 0))
            return self._watched(functools.reduce(join, parts))
        return in_pairs(lambda one, other: self._watched(join(one, other)), parts)

    def _watched(self, function: Bdd) -> Bdd:
        self.manager.tick()
        self.reordering.look_at(function)
        return function

    def in_domain(self, names: Iterable[str]) -> Bdd:
        """The bit patterns that stand for values."""
        limits = [(self._index(name), Number(len(self.domains[name]) - 1)) for name in names]
        return self.manager.all_of([self.arithmetic.at_most(*pair) for pair in limits])

    def unchanged(self, bits: Iterable[int]) -> Bdd:
        same, var = self.manager.true, self.manager.var
        for bit in sorted(bits, reverse=True):
            same = var(bit).equiv(var(bit + 1)) & same
        return same

    def cube(self, bits: Iterable[int], solution: Solution) -> Bdd:
        """The solution's values of these bits, which are given from the bottom of the order up."""
        cube, literals = self.manager.true, self._literals
        for bit in bits:
            if bit not in literals:
                literals[bit] = ~self.manager.var(bit), self.manager.var(bit)
            cube = literals[bit][solution[bit] is True] & cube
        return cube

    def state_cube(self, values: Sequence[Value]) -> Bdd:
        solution: list[bool | None] = [False] * (self.state_bits[0] + 1 if self.state_bits else 0)
        for name, value in zip(self.program.variables, values, strict=True):
            index = self._index_of(name, value) or 0
            for at, bit in enumerate(self.bits[name]):
                solution[bit] = bool(index >> at & 1)
        return self.cube(self.state_bits, solution)

    def decode(self, names: Iterable[str], solution: Solution) -> tuple[Value, ...]:
        values = []
        for name in names:
            index = 0
            for bit in reversed(self.bits[name]):
                index += index + (solution[bit] is True)
            values.append(self.domains[name][index])
        return tuple(values)

    def _index(self, name: str) -> Number:
        bits = tuple(map(self.manager.var, self.bits[name]))
        return Number(0, bits, (1 << len(bits)) - 1)

    def _index_of(self, name: str, value: Value) -> int | None:
        domain = self.domains[name]
        if isinstance(domain, range):
            return value - domain.start if isinstance(value, int) and value in domain else None
        if id(domain) not in self._indices:
            self._indices[id(domain)] = {member: index for index, member in enumerate(domain)}
        return self._indices[id(domain)].get(value)

    def _has(self, name: str, value: Value) -> Bdd:
        index, bits = self._index_of(name, value), self.bits[name]
        if index is None:
            return self.manager.false
        return self.cube(bits, {bit: bool(index >> at & 1) for at, bit in enumerate(bits)})

    def _leaf(self, formula: Formula) -> Bdd:
        op = formula.op
        if op is Op.ATOM:
            if self.domains.get(formula.name) is BOOLEAN:
                return self.manager.var(self.bits[formula.name][0])
            return self.condition(self.program.atoms[formula.name])
        if op not in COMPARISONS or not formula.is_propositional:
            return self.condition(core(formula))
        self.manager.tick()
        if (counted := self._sums.compare(formula)) is not None:
            return counted
        if op in (Op.EQUAL, Op.UNEQUAL):
            same = self._equal(*formula.args)
            return same if op is Op.EQUAL else ~same
        left, right = [self._number(arg) for arg in formula.args]
        if op in (Op.AT_LEAST, Op.LESS):
            left, right = right, left
        ordered = self.arithmetic.at_most(left, right)
        return ordered if op in (Op.AT_MOST, Op.AT_LEAST) else ~ordered

    def _addends(self, term: Formula) -> Number | None:
        """A term's bits, unless it may be a name."""
        if term.op is Op.IF and any(self._addends(branch) is None for branch in term.args[1:]):
            return None
        listed = term.op is Op.VARIABLE and not isinstance(self.domains[term.name], range)
        if listed or (term.op is Op.VALUE and isinstance(term.value, str)):
            return None
        return self._number(term)

    def _equal(self, left: Formula, right: Formula) -> Bdd:
        if (left, right) not in self._equalities:
            self._equalities[left, right] = self._compare(left, right)
        return self._equalities[left, right]

    def _compare(self, left: Formula, right: Formula) -> Bdd:
        """Either side may be a name, so only what is left at the end is arithmetic."""
        sides = ((left, right), (right, left))
        for one, other in sides:
            if one.op is Op.IF:
                return self.condition(one.args[0]).ite(*[self._equal(arg, other) for arg in one.args[1:]])
        for one, other in sides:
            if one.op is Op.VARIABLE and other.op is Op.VALUE:
                return self._has(one.name, value_of(other))
        if left.op is Op.VALUE and right.op is Op.VALUE:
            return self.manager.true if left is right else self.manager.false
        for one, other in sides:
            if one.op is Op.VARIABLE and not isinstance(domain := self.domains[one.name], range):
                if other.op is Op.VARIABLE and self.domains[other.name] == domain:
                    return self.arithmetic.equal(self._index(one.name), self._index(other.name))
                cases = [self._has(one.name, value) & self._equal(other, constant(value)) for value in domain]
                return self.manager.any_of(cases)
        if any(side.op is Op.VALUE and isinstance(side.value, str) for side in (left, right)):
            return self.manager.false
        return self.arithmetic.equal(self._number(left), self._number(right))

    def _number(self, term: Formula) -> Number:
        if term not in self._numbers:
            self._numbers[term] = self._compute(term)
        return self._numbers[term]

    def _compute(self, term: Formula) -> Number:
        op, arithmetic = term.op, self.arithmetic
        if op in (Op.VALUE, Op.UNDEFINED):
            return Number(int(term.value) if op is Op.VALUE else 0)
        if op is Op.VARIABLE:
            domain = self.domains[term.name]
            if isinstance(domain, range):
                return self._index(term.name)._replace(offset=domain.start, top=len(domain) - 1)
            number = Number(int(domain[0]))
            for value in domain[1:]:
                number = arithmetic.choose(self._has(term.name, value), Number(int(value)), number)
            return number
        if op is Op.MODULO and term.args[1] is constant(2):
            return Number(0, (self._is_odd(term.args[0]),), 1)
        left, right = [self._number(arg) for arg in term.args[-2:]]
        match op:
            case Op.IF:
                return arithmetic.choose(self.condition(term.args[0]), left, right)
            case Op.PLUS:
                return arithmetic.add(left, right)
            case Op.MINUS:
                return arithmetic.add(left, arithmetic.negate(right))
            case Op.TIMES:
                return arithmetic.multiply(left, right)
        return arithmetic.divide(left, right)[op is Op.MODULO]

    def _is_odd(self, term: Formula) -> Bdd:
        """A sum's carries, which may be huge, have no bearing on that."""
        addends, lowest_bits, odd = [term], list[Bdd](), self.manager.false
        for addend in addends:
            if addend.op in (Op.PLUS, Op.MINUS):
                addends += addend.args
            else:
                offset, bits, _ = self._number(addend)
                lowest_bits += [*bits[:1], *[self.manager.true] * (offset % 2)]
        # From the bottom of the order up, each adds a node or two.
        for bit in sorted(lowest_bits, key=lambda bit: -(bit.node_level() or 0)):
            odd ^= bit
        return odd
