"""What actions do: assignments become constraints on the next state, and mistakes become faults."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..logic.core import core
from ..logic.errors import did_you_mean
from ..logic.nodes import (
    ARITHMETIC,
    FALSE,
    TRUE,
    Event,
    Formula,
    Op,
    conjunction,
    constant,
    disjunction,
    implication,
    negation,
    node,
)
from ..logic.resolve import Bound, Resolver
from ..logic.sorts import SortError, is_collection, name_node
from ..logic.syntax import Syntax
from ..logic.terms import hazards
from ..logic.vocabulary import BOOLEAN, Domain
from .program import Fault, Move, Program, choice_of, primed, takes, variable_node
from .spec import MAX_REPETITIONS, each

_IDLE = ""


class Write(NamedTuple):
    variable: str
    when: Formula
    options: tuple[Formula, ...]
    """Terms and ranges. The variable takes the value of any one."""
    where: Syntax


class Action(NamedTuple):
    event: Event
    guard: Formula
    writes: tuple[Write, ...]


class Effects:
    def __init__(self, program: Program, resolver: Resolver) -> None:
        self.program = program
        self.resolver = resolver
        self._repetitions = 0

    def condition(self, syntax: Syntax, bound: Bound, reached: Formula = TRUE) -> Formula:
        formula = self.resolver.formula(syntax, bound)
        self._vet(formula, syntax, reached)
        return core(formula)

    def _vet(self, expression: Formula, syntax: Syntax, reached: Formula) -> None:
        if not expression.is_propositional:
            raise syntax.error("this may read variables only; say what an agent will do with `given`")
        for cause, condition in hazards(expression).items():
            self._fault(conjunction([reached, condition]), cause, syntax)

    def _fault(self, condition: Formula, message: str, where: Syntax) -> None:
        if condition is not FALSE:
            self.program.faults.append(Fault(condition, message, where.span))

    def action(self, event: Event, guard: Formula, block: Syntax, bound: Bound) -> Action:
        writes = tuple(self._block(block, bound, guard, TRUE))
        for write in writes:
            domain = self.program.variables[write.variable]
            outside = disjunction([_outside(option, domain, self.program) for option in write.options])
            message = f"{event} gives {write.variable} a value outside {show_domain(domain)}"
            self._fault(conjunction([guard, write.when, outside]), message, write.where)
        for variable_writes in _by_variable([(event, write) for write in writes]).values():
            for first, second in itertools.combinations(_merged(variable_writes), 2):
                self._conflict(guard, first, second, f"{event} gives {first.variable} two different values")
        return Action(event, guard, writes)

    def _conflict(self, enabled: Formula, first: Write, second: Write, message: str) -> None:
        domain = self.program.variables[first.variable]
        differ = disjunction(
            [_differ(*pair, domain) for pair in itertools.product(first.options, second.options)]
        )
        self._fault(conjunction([enabled, first.when, second.when, differ]), message, second.where)

    def _block(self, block: Syntax, bound: Bound, guard: Formula, when: Formula) -> Iterator[Write]:
        statements = block.args if block.kind == "block" else [block]
        unrolled = list(each(self.resolver, statements, ["assignment", "branch"], bound))
        self._repetitions += max(0, len(unrolled) - len(statements))
        if self._repetitions > MAX_REPETITIONS:
            raise block.error(f"the loops in actions repeat more than {MAX_REPETITIONS:,} statements")
        for statement, inner in unrolled:
            reached = conjunction([guard, when])
            if statement.kind == "assignment":
                target = self.resolver.value(statement.args[0], inner)
                self._vet(target, statement.args[0], reached)
                for chosen, variable in _cases(target, when):
                    yield from self.writes(variable, statement, inner, guard, chosen)
                continue
            test = self.condition(statement.args[0], inner, reached)
            for branch, taken in zip(statement.args[1:], (test, negation(test)), strict=False):
                if taken is not FALSE:
                    yield from self._block(branch, inner, guard, conjunction([when, taken]))

    def writes(
        self, target: Formula, statement: Syntax, bound: Bound, guard: Formula = TRUE, when: Formula = TRUE
    ) -> Iterator[Write]:
        """The value is the statement's last part: a term, a set or range to choose from, or `any`."""
        variables, written = self.program.variables, statement.args[-1]
        if target.op is not Op.NAME or target.data not in variables:
            raise statement.args[0].error(f"{target} is not a variable{did_you_mean(str(target), variables)}")
        value = self.resolver.value(written, bound)
        if value is name_node("any") and "any" not in variables and "any" not in self.resolver.sorts.symbols:
            yield Write(target.data, when, _everything(variables[target.data]), statement)
            return
        self._vet(value, written, conjunction([guard, when]))
        offers_choice = any(is_collection(case) for _, case in _cases(value, TRUE))
        for chosen, case in _cases(value, when) if offers_choice else [(when, value)]:
            options = case.args if case.op in (Op.SET, Op.LIST) else (case,)
            if not options or (case.op is Op.RANGE and not case.data):
                raise written.error("there is no value to choose from")
            try:
                terms = tuple([self._term(target, option) for option in options])
            except SortError as error:
                raise written.error(error.message) from None
            yield Write(target.data, chosen, terms, statement)

    def _term(self, target: Formula, option: Formula) -> Formula:
        sorts = self.resolver.sorts
        sorts.refuse_foreign_value(target, option)
        sorts.equality(Op.EQUAL, target, constant(0) if option.op is Op.RANGE else option)
        if option.op is Op.RANGE:
            sorts.integer(target)
            return option
        return sorts.term_beside(option, target)

    def start(self, write: Write) -> Formula:
        """A variable's first value, as a condition on the state."""
        domain = self.program.variables[write.variable]
        for option in write.options:
            if _outside(option, domain, self.program) is TRUE:
                raise write.where.args[-1].error(f"{option} is outside {show_domain(domain)}")
        # A start that does not fit is kept, to be reported: ruling it out would narrow other variables.
        outside = disjunction([_outside(option, domain, self.program) for option in write.options])
        message = f"{write.variable} starts with a value outside {show_domain(domain)}"
        self._fault(conjunction([write.when, outside]), message, write.where.args[-1])
        fits = conjunction([write.when, negation(outside)])
        return implication(fits, _is_one_of(write.variable, domain, write.options))

    def interleave(self, actions: Sequence[Action]) -> None:
        for action in actions:
            writes = _by_variable([(action.event, write) for write in action.writes])
            updates = [self._update([write for _, write in rows]) for rows in writes.values()]
            self.program.moves.append(Move((action.guard, *updates), tuple(writes), {action.event: TRUE}))

    def synchronise(self, actions: Sequence[Action]) -> None:
        """One move, with an input for each agent that says which action it takes."""
        taken: dict[Event, Formula] = {}
        guards = {action.event: action.guard for action in actions}
        for agent, group in itertools.groupby(sorted(guards), lambda event: event.agent):
            events = list(group)
            self.program.inputs[choice_of(agent)] = (*[event.name for event in events], _IDLE)
            taken |= {event: takes(*event) for event in events}
            stuck = negation(disjunction([guards[event] for event in events]))
            cases = [conjunction([taken[event], guards[event]]) for event in events]
            self.program.protocols[agent] = disjunction([*cases, conjunction([takes(agent, _IDLE), stuck])])
        constraints = list(self.program.protocols.values())
        writes = _by_variable([(action.event, write) for action in actions for write in action.writes])
        for variable, rows in writes.items():
            timed = [write._replace(when=conjunction([taken[event], write.when])) for event, write in rows]
            constraints.append(self._update(timed))
            for (one, first), (other, second) in itertools.combinations(rows, 2):
                if one.agent != other.agent:
                    message = f"{one} and {other} give {variable} different values in the same step"
                    self._conflict(conjunction([guards[one], guards[other]]), first, second, message)
        self.program.moves.append(Move(tuple(constraints), tuple(writes), taken))

    def _update(self, writes: Sequence[Write]) -> Formula:
        """All the writes to one variable. If none applies, it keeps its value."""
        name = writes[0].variable
        domain = self.program.variables[name]
        rules = [implication(write.when, _is_one_of(primed(name), domain, write.options)) for write in writes]
        kept = _is_one_of(primed(name), domain, [variable_node(name, domain)])
        return conjunction([*rules, disjunction([*[write.when for write in writes], kept])])


def show_domain(domain: Domain) -> str:
    if isinstance(domain, range):
        return f"{domain.start}..{domain.stop - 1}"
    return "{" + ", ".join(map(str, domain)) + "}"


def _by_variable(rows: Sequence[tuple[Event, Write]]) -> dict[str, list[tuple[Event, Write]]]:
    grouped: dict[str, list[tuple[Event, Write]]] = {}
    for event, write in rows:
        grouped.setdefault(write.variable, []).append((event, write))
    return grouped


def _merged(rows: Sequence[tuple[Event, Write]]) -> list[Write]:
    """Writes of the same term cannot conflict, so they count as one. Two free choices can."""
    alike: dict[object, list[Write]] = {}
    for number, (_, write) in enumerate(rows):
        is_term = len(write.options) == 1 and write.options[0].op is not Op.RANGE
        alike.setdefault(write.options if is_term else number, []).append(write)
    return [same[-1]._replace(when=disjunction([write.when for write in same])) for same in alike.values()]


def _cases(value: Formula, when: Formula) -> Iterator[tuple[Formula, Formula]]:
    """What a conditional value may be, and when."""
    if value.op is Op.IF:
        yield from _cases(value.args[1], conjunction([when, value.args[0]]))
        yield from _cases(value.args[2], conjunction([when, negation(value.args[0])]))
    elif value.op is not Op.UNDEFINED:
        yield when, value


def _everything(domain: Domain) -> tuple[Formula, ...]:
    return (node(Op.RANGE, data=domain),) if isinstance(domain, range) else tuple(map(constant, domain))


def _within(term: Formula, values: range) -> Formula:
    low, high = constant(values.start), constant(values.stop - 1)
    return conjunction([node(Op.AT_MOST, low, term), node(Op.AT_MOST, term, high)])


def _is_one_of(name: str, domain: Domain, options: Sequence[Formula]) -> Formula:
    variable = variable_node(name, domain)
    same = Op.IFF if domain is BOOLEAN else Op.EQUAL
    return disjunction(
        [_within(variable, o.data) if o.op is Op.RANGE else node(same, variable, o) for o in options]
    )


def _outside(option: Formula, domain: Domain, program: Program) -> Formula:
    """When the option is no value of the domain."""
    if domain is BOOLEAN or (option.op is Op.VARIABLE and program.variables[option.data] == domain):
        return FALSE
    if option.op is Op.VALUE:
        # A range would go through all its members in search of a name.
        is_misfit = isinstance(domain, range) and isinstance(option.data, str)
        return constant(is_misfit or option.data not in domain)
    if option.op is Op.RANGE:
        values = (option.data[0], option.data[-1]) if isinstance(domain, range) else option.data
        return constant(any(value not in domain for value in values))
    if isinstance(domain, range):
        if option.op is Op.IF and any(_may_be_name(case, program) for _, case in _cases(option, TRUE)):
            cases = _cases(option, TRUE)
            return disjunction([conjunction([when, _outside(case, domain, program)]) for when, case in cases])
        if _may_be_name(option, program):
            strays = [v for v in program.variables[option.data] if isinstance(v, str) or v not in domain]
            return disjunction([node(Op.EQUAL, option, constant(value)) for value in strays])
        return negation(_within(option, domain))
    possible = [value for value in domain if option.op not in ARITHMETIC or isinstance(value, int)]
    return negation(disjunction([node(Op.EQUAL, option, constant(value)) for value in possible]))


def _may_be_name(term: Formula, program: Program) -> bool:
    """A type such as `{none, 0, 1}` mixes names with numbers, and names have no order."""
    values = program.variables[term.data] if term.op is Op.VARIABLE else (term.data,)
    return not isinstance(values, range) and any(isinstance(value, str) for value in values)


def _differ(one: Formula, other: Formula, domain: Domain) -> Formula:
    """When two options may give different values."""
    if Op.RANGE in (one.op, other.op):
        if any(option.op is Op.RANGE and option.data[0] != option.data[-1] for option in (one, other)):
            return TRUE
        one, other = [constant(o.data[0]) if o.op is Op.RANGE else o for o in (one, other)]
    return FALSE if one is other else negation(node(Op.IFF if domain is BOOLEAN else Op.EQUAL, one, other))
