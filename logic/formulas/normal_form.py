"""The normal form of formulas on a trace, which every engine of the monitor reads.

It has `true`, `false`, `!`, `&`, `|`, `<->`, `X`, `Y`, `U` and `S` with or without bounds, `F[a,b]`,
`O[a,b]`, `exists`, actions with a star, and the leaves: atoms, attitudes, `done` of one event, and tests.
Bounds are in ticks. Each rule is also right in Kleene's logic.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence

from ..errors import UnsupportedError
from ..terms.matching import leaves_of, with_leaves
from ..terms.operations import Mismatch
from ..terms.values import WILDCARD, Variable, variables_of
from .actions import ActionAutomaton, repeats, unrolled
from .core import by_cases
from .nodes import (
    FALSE,
    TRUE,
    Formula,
    Op,
    Window,
    conjunction,
    constant,
    disjunction,
    implication,
    negation,
    node,
    walk,
)
from .operators import ARITHMETIC, ATTITUDES, COMPARISONS, EVENTS, FUTURE, PAST
from .variables import (
    TERMS,
    TESTS,
    Computed,
    event_pattern,
    free_variables,
    instantiated,
    is_rigid,
    is_true,
    own_variables,
    term_node,
)

TEMPORAL = frozenset({Op.NEXT, Op.PREVIOUSLY, Op.UNTIL, Op.SINCE, Op.EVENTUALLY, Op.ONCE})
FORWARDS = frozenset({Op.UNTIL, Op.EVENTUALLY})
BACKWARDS = frozenset({Op.SINCE, Op.ONCE})
ATOMS = frozenset({Op.ATOM, Op.ATOM_PATTERN})


@functools.lru_cache(maxsize=1 << 10)
def is_bare(variable: Variable, formula: Formula) -> bool:
    """It stands as a formula outside every attitude."""
    return any(leaf.op is Op.ATOM_PATTERN and leaf.pattern == variable for leaf in observations(formula))


def is_event(formula: Formula) -> bool:
    """It is `done` of one event."""
    return formula.op is Op.DONE and formula.args[0].op in EVENTS


def is_star(formula: Formula) -> bool:
    return formula.op in (Op.HAPPENS, Op.DONE) and not is_event(formula)


def operands_of(temporal: Formula) -> tuple[Formula, Formula]:
    """What must be kept, and what must be met, for `U`, `S`, `F` and `O`."""
    return temporal.args[0] if temporal.op in (Op.UNTIL, Op.SINCE) else TRUE, temporal.args[-1]


def observations(*formulas: Formula) -> Iterator[Formula]:
    """The atoms, attitudes and `done(event)` that the formulas rest on."""
    return iter(_observations(formulas))


@functools.lru_cache(maxsize=1 << 10)
def _observations(formulas: tuple[Formula, ...]) -> tuple[Formula, ...]:
    """Each of many logs asks about the same formulas."""
    parts = walk(*formulas, enter=lambda part: part.op not in ATTITUDES)
    leaves = [part for part in parts if part.op in EVENTS or part.op in ATOMS or part.op in ATTITUDES]
    return tuple([node(Op.DONE, leaf) if leaf.op in EVENTS else leaf for leaf in leaves])


def conjuncts(formula: Formula) -> Sequence[Formula]:
    """Also of a negated disjunction."""
    if formula.op is Op.NOT and formula.args[0].op is Op.OR:
        return [part for arg in formula.args[0].args for part in conjuncts(negation(arg))]
    if formula.op is Op.AND:
        return [part for arg in formula.args for part in conjuncts(arg)]
    return [] if formula is TRUE else [formula]


def disjuncts(formula: Formula) -> Sequence[Formula]:
    return [*map(negation, conjuncts(negation(formula)))]


def _carried(events: Sequence[Formula]) -> Formula:
    return disjunction([node(Op.DONE, event) for event in events])


@functools.lru_cache(maxsize=256)
def star_equations(star: Formula) -> tuple[Formula, dict[Formula, Formula]]:
    """A formula that means the same, and for each BIT in it the `X` or `Y` formula that it stands for."""
    automaton = ActionAutomaton(star.args[0], _carried)
    bits = [node(Op.BIT, data=(star, at)) for at in range(len(automaton.steps))]
    link = bits.__getitem__
    if star.op is Op.HAPPENS:
        return automaton.happens(link), {
            b: node(Op.NEXT, automaton.resumes(at, link)) for at, b in enumerate(bits)
        }
    return automaton.done(link), {
        b: node(Op.PREVIOUSLY, automaton.ready(at, link)) for at, b in enumerate(bits)
    }


def star_of(bit: Formula) -> Formula:
    assert isinstance(bit.data, tuple)
    star: Formula = bit.data[0]
    return star


class NormalForm:
    """A rewriter into it, for one clock."""

    def __init__(self, ticks_in: Callable[[float], int], *, has_edges: bool = True) -> None:
        """Where bounds count steps, no edge of a window falls between two."""
        self._ticks_in = ticks_in
        self._has_edges = has_edges
        self._done: dict[Formula, Formula] = {}

    def __call__(self, formula: Formula) -> Formula:
        if formula not in self._done:
            self._done[formula] = self._rewritten(formula)
        return self._done[formula]

    def _rewritten(self, formula: Formula) -> Formula:
        op, args = formula.op, formula.args
        if op in ATOMS or op in ATTITUDES or op in (Op.DONE, Op.HAPPENS):
            return self._leaf(formula)
        if op in TESTS:
            return self._test(formula)
        if op in (Op.SOME, Op.EVERY):
            return self._quantified(formula)
        parts = [*map(self, args)]
        match op:
            case Op.DEFINED:
                return parts[0]
            case Op.NOT:
                return negation(parts[0])
            case Op.AND | Op.FORALL:
                return conjunction(parts)
            case Op.OR | Op.EXISTS | Op.UNDEFINED:
                return disjunction(parts)
            case Op.IMPLIES:
                return implication(*parts)
            case Op.IFF if TRUE in parts or FALSE in parts:
                return disjunction([conjunction(parts), conjunction(map(negation, parts))])
            case Op.IF:
                return disjunction([conjunction(parts[:2]), conjunction([negation(parts[0]), parts[2]])])
            case Op.EVENTUALLY | Op.ONCE:
                return self._sometime(op, parts[0], formula)
            case Op.ALWAYS | Op.SO_FAR:
                return negation(
                    self._sometime(Op.EVENTUALLY if op is Op.ALWAYS else Op.ONCE, negation(parts[0]), formula)
                )
            case Op.UNLESS:
                left, right = map(negation, parts)
                return negation(node(Op.UNTIL, right, conjunction([left, right])))
            case Op.RELEASE:
                return negation(node(Op.UNTIL, *map(negation, parts)))
        return node(op, *parts, data=self._window(formula) if formula.window else formula.data)

    def _window(self, formula: Formula, sees_edge: bool = False) -> Window | None:
        if not (window := formula.window):
            return None
        return Window(self._ticks_in(window.low), self._ticks_in(window.high), window.in_seconds, sees_edge)

    def _sometime(self, op: Op, operand: Formula, original: Formula) -> Formula:
        if not original.window:
            return node(Op.UNTIL if op is Op.EVENTUALLY else Op.SINCE, TRUE, operand)
        inside = walk(original.args[0], enter=lambda part: part.op not in ATTITUDES)
        lasts = not any(
            part.op in FUTURE or part.op in PAST or part.op in (Op.NOW, Op.TALLY) for part in inside
        )
        has_edge = op is Op.ONCE or original.window.low > 0
        return node(op, operand, data=self._window(original, self._has_edges and lasts and has_edge))

    def _quantified(self, formula: Formula) -> Formula:
        is_universal = formula.op is Op.EVERY
        body = self(negation(formula.args[0]) if is_universal else formula.args[0])
        found = some(formula.variables[0], body, *map(self.term, formula.args[1:]))
        return negation(found) if is_universal else found

    def _leaf(self, leaf: Formula) -> Formula:
        if leaf.is_ground and is_event(leaf):
            return leaf
        parts = walk(
            leaf, enter=lambda part: not part.is_ground and (part.op is not Op.TEST or leaf.op in ATTITUDES)
        )
        worked_out = [v for part in parts for v in own_variables(part) if isinstance(v, Computed)]
        if outer := [v for v in worked_out if {*free_variables(v.expression)} <= {*free_variables(leaf)}]:
            plain = Variable(outer[0].name)
            inner = self(instantiated(leaf, {outer[0]: plain}))
            return some(plain, inner, node(Op.LIST, self.term(outer[0].expression)))
        if leaf.op is Op.ATOM_PATTERN and WILDCARD in own_variables(leaf):
            pattern = with_leaves(
                leaf.pattern, lambda part: Variable(WILDCARD.name) if part is WILDCARD else part
            )
            found = node(leaf.op, data=pattern)
            for variable in [each for each in variables_of(pattern) if each not in own_variables(leaf)]:
                found = node(Op.SOME, found, data=(variable,))
            return found
        if not is_star(leaf):
            return leaf
        action = self._action(leaf.args[0])
        whole = node(leaf.op, action)
        return whole if repeats(action) else unrolled(whole, ActionAutomaton(action, _carried))

    def _action(self, action: Formula) -> Formula:
        if action.op is Op.TEST:
            return node(Op.TEST, self(action.args[0]))
        return node(action.op, *map(self._action, action.args), data=action.data)

    def _test(self, test: Formula) -> Formula:
        def stays(term: Formula) -> bool:
            return term.is_state_formula or not (term.op is Op.IF or term.op in ARITHMETIC or term is test)

        if test.op in COMPARISONS and (lifted := by_cases(test, stays)) is not test:
            return self(lifted)
        if test.looks_ahead:
            raise UnsupportedError(f"a condition inside {test} cannot speak of the future")
        if is_rigid(test) and not (free_variables(test) or test.has_predicate):
            try:
                return constant(is_true(test, {}))
            except Mismatch:
                pass
        terms = [*map(self.term, test.args)]
        if test.op is Op.UNEQUAL:
            return negation(node(Op.EQUAL, *terms))
        return node(test.op, *terms, data=test.data)

    def term(self, term: Formula) -> Formula:
        op, args = term.op, term.args
        if op is Op.IF:
            return node(op, self(args[0]), *map(self.term, args[1:]))
        if op in (Op.COUNT, Op.TALLY):
            return node(op, self(args[0]), *map(self.term, args[1:]), data=self._window(term) or term.data)
        if op is Op.TERM and isinstance(term.pattern, Computed):
            return self.term(term.pattern.expression)
        if op is Op.UNDEFINED:
            return term_node(None)
        return (
            node(op, *map(self.term, args), data=term.data) if op in TERMS or op is Op.DOMAIN else self(term)
        )


def some(variable: Variable, body: Formula, *domain: Formula) -> Formula:
    """`exists`. A variable that only stands for an argument of one event is a wildcard."""
    if not domain and variable not in free_variables(body):
        return body
    if not domain and is_event(body) and [*leaves_of(event_pattern(body.args[0]))].count(variable) == 1:
        return instantiated(body, {variable: WILDCARD})
    if domain and domain[0].op is Op.DOMAIN and domain[0].name == "agents" and is_event(body):
        agent, action = event_pattern(body.args[0])
        if agent is variable and variable not in variables_of(action):
            return instantiated(body, {variable: WILDCARD})
    return node(Op.SOME, body, *domain, data=(variable,))
