"""The free variables of a formula, the value of a term given theirs, and putting values in their place."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import cast
from weakref import WeakKeyDictionary

from ..terms import operations
from ..terms.matching import match, match_event, substituted
from ..terms.names import agent_name, agent_value, name_of, term_of
from ..terms.values import WILDCARD, Assignment, Pattern, Truth, Value, Variable, number, variables_of
from .nodes import Event, Formula, Op, atom, constant, node, walk
from .operators import ACTIONS, ARITHMETIC, ATTITUDES, BINDERS, COMPARISONS, EVENTS, OVER_DATA, PATTERNS

NOBODY = " "
"""Stands for an agent that no log has, as a logged name has no space at its ends."""

TERMS = ARITHMETIC | {Op.VALUE, Op.TERM, Op.LIST, Op.FIELD, Op.SIZE, Op.COUNT, Op.SUM, Op.NOW, Op.TALLY}
TESTS = COMPARISONS | {Op.MEMBER, Op.MATCHES, Op.PREDICATE}
"""The formulas whose operands are terms."""
_CONNECTIVES = {Op.TRUE, Op.FALSE, Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF, Op.IF, Op.DEFINED}
_RIGID = (TERMS | TESTS | BINDERS | _CONNECTIVES | {Op.FORALL, Op.EXISTS}) - {Op.NOW, Op.TALLY}


class Computed(Variable):
    """An argument that is worked out, as in `pay(r.id)`. In a pattern it stands as a variable does."""

    __slots__ = ("expression",)

    def __init__(self, name: str, expression: Formula) -> None:
        super().__init__(name)
        self.expression = expression


@functools.lru_cache(maxsize=1 << 12)
def computed(expression: Formula, name: str | None = None) -> Computed:
    return Computed(name or str(expression), expression)


class Other:
    """A value that no log has. All such values behave alike, but for being equal or not."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number

    def __str__(self) -> str:
        return "<any other value>" if not self.number else f"<yet another value {self.number}>"


@functools.cache
def other(number: int = 0) -> Value:
    return cast(Value, Other(number))


def is_other(value: object) -> bool:
    return isinstance(value, Other)


def term_node(pattern: Pattern) -> Formula:
    return constant(pattern) if type(pattern) is int else node(Op.TERM, data=pattern)


@functools.lru_cache(maxsize=1 << 12)
def event_pattern(event: Formula) -> tuple[Pattern, Pattern]:
    """The agent and the action of an event, ground or not."""
    if event.op is Op.EVENT_PATTERN:
        return cast("tuple[Pattern, Pattern]", event.pattern)
    agent, name = event.event
    return agent_value(agent), WILDCARD if name == WILDCARD.name else term_of(name)


def event_node(agent: Pattern, action: Pattern) -> Formula:
    name = agent_name(agent)
    if name is None or (action is not WILDCARD and variables_of(action)):
        return node(Op.EVENT_PATTERN, data=(agent, action))
    return node(Op.EVENT, data=Event(name, name_of(action)))


def atom_pattern(leaf: Formula) -> Pattern:
    return leaf.pattern if leaf.op is Op.ATOM_PATTERN else term_of(leaf.name)


def atom_node(pattern: Pattern) -> Formula:
    """A goal that is no atom is its own value."""
    if isinstance(goal := cast(object, pattern), Formula):
        return goal
    return node(Op.ATOM_PATTERN, data=pattern) if variables_of(pattern) else atom(name_of(pattern))


def goal_value(goal: Formula) -> Value:
    return term_of(goal.name) if goal.op is Op.ATOM else cast(Value, goal)


def own_variables(part: Formula) -> tuple[Variable, ...]:
    """Those in the node itself, not in its operands. The wildcard and computed arguments are among them."""
    if part.op in PATTERNS:
        return variables_of(part.pattern)
    return variables_of(part.holders) if part.op in ATTITUDES else ()


_free: WeakKeyDictionary[Formula, tuple[Variable, ...]] = WeakKeyDictionary()


def free_variables(formula: Formula) -> tuple[Variable, ...]:
    """In order of first occurrence."""
    if formula.is_ground:
        return ()
    if (known := _free.get(formula)) is None:
        found: list[Variable] = []
        for variable in own_variables(formula):
            found += free_variables(variable.expression) if isinstance(variable, Computed) else [variable]
        found += [variable for arg in formula.args for variable in free_variables(arg)]
        bound = {WILDCARD, *(formula.variables if formula.op in BINDERS else ())}
        known = _free[formula] = tuple(
            [variable for variable in dict.fromkeys(found) if variable not in bound]
        )
    return known


@functools.lru_cache(maxsize=1 << 14)
def is_rigid(formula: Formula) -> bool:
    """Its value is the same at every step: it speaks of values alone."""
    return all(part.op in _RIGID and (part.op not in BINDERS or part.args[1:]) for part in walk(formula))


Ask = Callable[[Formula, Assignment], object]


def compute(formula: Formula, given: Assignment, ask: Ask | None = None) -> Value:
    """The value of a term. `ask` gives those of the parts that depend on the log."""
    op, args = formula.op, formula.args
    match op:
        case Op.TERM:
            pattern = formula.pattern
            return given[pattern] if type(pattern) is Variable else cast(Value, filled(pattern, given))
        case Op.VALUE:
            return formula.value if isinstance(formula.value, str) else number(formula.value)
        case Op.FIELD:
            return operations.field(compute(args[0], given, ask), compute(args[1], given, ask))
        case Op.SIZE:
            return len(operations.elements(compute(args[0], given, ask)))
        case Op.LIST:
            return tuple([compute(arg, given, ask) for arg in args])
        case Op.IF:
            return compute(args[1 if is_true(args[0], given, ask) else 2], given, ask)
        case Op.TRUE | Op.FALSE:
            return Truth(op.value)
    if op in ARITHMETIC:
        return operations.ARITHMETIC[op](compute(args[0], given, ask), compute(args[1], given, ask))
    if ask and not is_rigid(formula):
        return cast(Value, ask(formula, given))
    if op is Op.COUNT:
        return sum(is_true(args[0], inner) for inner in _each(formula, given))
    return number(sum(operations.summand(compute(args[0], inner)) for inner in _each(formula, given)))


def is_true(formula: Formula, given: Assignment, ask: Ask | None = None) -> bool:
    """For a test on terms, or a rigid formula. Any other is left to `ask`."""
    op, args = formula.op, formula.args
    if op in COMPARISONS:
        return operations.COMPARISONS[op](compute(args[0], given, ask), compute(args[1], given, ask))
    if op is Op.MEMBER:
        return compute(args[0], given, ask) in operations.elements(compute(args[1], given, ask))
    if op is Op.MATCHES:
        return operations.searcher(formula.name)(compute(args[0], given, ask))
    if op is Op.PREDICATE:
        return formula.predicate(*[compute(arg, given, ask) for arg in args])
    if ask and not is_rigid(formula):
        return bool(ask(formula, given))
    match op:
        case Op.NOT:
            return not is_true(args[0], given)
        case Op.IMPLIES:
            return not is_true(args[0], given) or is_true(args[1], given)
        case Op.IFF:
            return is_true(args[0], given) == is_true(args[1], given)
        case Op.IF:
            return is_true(args[1 if is_true(args[0], given) else 2], given)
        case Op.EVERY | Op.SOME:
            return (all if op is Op.EVERY else any)(is_true(args[0], each) for each in _each(formula, given))
    return (any if op in (Op.FALSE, Op.OR, Op.EXISTS) else all)(is_true(arg, given) for arg in args)


def _each(binder: Formula, given: Assignment) -> Iterator[Assignment]:
    for value in operations.elements(compute(binder.args[1], given)):
        yield {**given, binder.variables[0]: value}


def filled(pattern: Pattern, given: Mapping[Variable, Pattern], *, keeps_names: bool = False) -> Pattern:
    """With the values of its variables, and its computed arguments worked out as far as those allow.

    With `keeps_names`, an argument that only gives a name to a value stays as it is.
    """
    values: dict[Variable, Pattern] = {}
    for variable in variables_of(pattern):
        if variable in given:
            values[variable] = given[variable]
        elif isinstance(variable, Computed) and (not keeps_names or free_variables(variable.expression)):
            expression = variable.expression
            if all(v in given and not variables_of(given[v]) for v in free_variables(expression)):
                try:
                    values[variable] = compute(expression, cast(Assignment, given))
                    continue
                except operations.Mismatch:
                    # A formula can still be written with it. Only its value cannot be asked.
                    if not keeps_names:
                        raise
            if (partly := instantiated(expression, given)) is not expression:
                values[variable] = computed(partly)
    return substituted(pattern, values) if values else pattern


def filled_event(done: Formula, given: Assignment) -> tuple[Pattern, Pattern]:
    """The agent and the action of `done` of one event."""
    agent, action = pattern = event_pattern(done.args[0])
    return pattern if done.is_ground else (filled(agent, given), filled(action, given))


def instantiated(formula: Formula, given: Mapping[Variable, Pattern]) -> Formula:
    """With these in place of its free variables."""
    done: dict[Formula, Formula] = {}

    def holder(each: str | Variable) -> str | Variable:
        value = filled(each, given) if isinstance(each, Variable) else agent_value(each)
        return value if isinstance(value, Variable) else agent_name(value) or NOBODY

    def changed(part: Formula) -> Formula:
        if part.is_ground and part.op is not Op.DEFINED:
            return part
        if part not in done:
            done[part] = change(part)
        return done[part]

    def change(part: Formula) -> Formula:
        op, data = part.op, part.data
        if op is Op.ATOM_PATTERN:
            return atom_node(filled(part.pattern, given, keeps_names=True))
        if op is Op.EVENT_PATTERN:
            return event_node(*[filled(each, given, keeps_names=True) for each in event_pattern(part)])
        if op is Op.TERM:
            return term_node(filled(part.pattern, given, keeps_names=True))
        if op is Op.DEFINED:
            data = part.call._replace(arguments=tuple(map(changed, part.call.arguments)))
        elif op is Op.MB:
            data = tuple(sorted({*map(holder, part.holders)}, key=str))
        elif op in ATTITUDES:
            data = holder(part.holders[0])
        return node(op, *map(changed, part.args), data=data)

    return changed(formula)


def is_data(value: Formula) -> bool:
    """It is a term whose value may come from a log."""
    is_term = value.op in TERMS or (value.op is Op.IF and all(map(_is_term, value.args[1:])))
    return is_term and not value.is_ground


def _is_term(value: Formula) -> bool:
    is_formula = value.op in OVER_DATA and value.op not in TERMS
    return not is_formula and value.op not in ACTIONS


def is_instance(formula: Formula, pattern: Formula) -> bool:
    """They are the same, but for the values that stand where the pattern has variables."""
    if pattern.op is Op.DEFINED:
        return is_instance(formula, pattern.args[0])
    if pattern.op is Op.ATOM_PATTERN and isinstance(pattern.pattern, Variable):
        return True
    if pattern.op in (Op.ATOM, Op.ATOM_PATTERN) and formula.op is Op.ATOM:
        return match(atom_pattern(pattern), atom_pattern(formula), {}) is not None
    if pattern.op in EVENTS and formula.op is Op.EVENT:
        agent, name = formula.event
        return match_event(*event_pattern(pattern), agent_value(agent), term_of(name)) is not None
    is_alike = (formula.op, formula.data, len(formula.args)) == (pattern.op, pattern.data, len(pattern.args))
    return is_alike and all(map(is_instance, formula.args, pattern.args))
