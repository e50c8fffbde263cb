"""Formulas about the present and the past, as joins over this step's events and the tables."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias

from .....logic.formulas.nodes import FALSE, TRUE, Formula, Op, conjunction, disjunction, negation, node, walk
from .....logic.formulas.normal_form import (
    ATOMS,
    BACKWARDS,
    FORWARDS,
    conjuncts,
    disjuncts,
    is_event,
    operands_of,
)
from .....logic.formulas.operators import ARITHMETIC, ATTITUDES
from .....logic.formulas.variables import (
    TESTS,
    compute,
    event_pattern,
    free_variables,
    instantiated,
    is_rigid,
    term_node,
)
from .....logic.resolve.binding import bound_by, counted_when
from .....logic.terms import operations
from .....logic.terms.values import Variable
from ..outcomes import Unsupported
from .code import Code, Qualifier, comprehension
from .tables import EventRows, IndexedTable, PastTable, StepCounts

Bound: TypeAlias = frozenset[Variable]
NOT_FIRST = node(Op.PREVIOUSLY, TRUE)
_LINKING = (Op.EQUAL, Op.MEMBER, Op.SOME, Op.AND, Op.FIELD, Op.TERM, Op.VALUE)
"""These have a meaning for values of any type."""


@functools.lru_cache(maxsize=1 << 12)
def is_pulse(formula: Formula) -> bool:
    """It is true only in steps with an event, or just after, and then for few bindings."""
    if len(parts := conjuncts(formula)) != 1:
        return any(map(is_pulse, parts))
    if len(parts := disjuncts(formula)) != 1:
        return all(map(is_pulse, parts))
    return is_event(formula) or (formula.op in (Op.SOME, Op.PREVIOUSLY) and is_pulse(formula.args[0]))


def operands_for_table(until: Formula, bound: Bound) -> tuple[Formula, Formula]:
    """What a `U` or `F` must keep and meet. A table can follow it only if it takes an event to break it."""
    if until.op not in FORWARDS or (until.window and until.window.sees_edge):
        raise Unsupported
    kept, met = operands_of(until)
    if kept.looks_ahead or not (bound.issuperset(free_variables(kept)) and is_pulse(negation(kept))):
        raise Unsupported
    return kept, met


def opened(some: Formula) -> Formula:
    """The body of `exists`, with a new variable, and its domain as a conjunct."""
    (variable,), (body, *domain) = some.variables, some.args
    if domain and domain[0].op is Op.DOMAIN:
        refuse_unless_acting(variable, domain[0].name, body)
    elif domain:
        body = conjunction([node(Op.MEMBER, term_node(variable), domain[0]), body])
    return instantiated(body, {variable: Variable(variable.name)})


def refuse_unless_acting(variable: Variable, domain: str, body: Formula) -> None:
    """Whoever does something is among `agents`, so for such a variable the domain says nothing."""

    def acts(part: Formula) -> bool:
        if len(parts := conjuncts(part)) != 1:
            return any(map(acts, parts))
        if len(parts := disjuncts(part)) != 1:
            return all(map(acts, parts))
        if is_event(part):
            return event_pattern(part.args[0])[0] is variable
        return (part.op in (Op.SOME, Op.PREVIOUSLY) and acts(part.args[0])) or (
            part.op in (*BACKWARDS, Op.UNTIL, Op.EVENTUALLY) and acts(part.args[-1])
        )

    if domain != "agents" or not acts(body):
        raise Unsupported


def _loosened(past: Formula) -> Formula:
    """The same, with as little as can be under the past operator: a table needs all its variables bound."""
    body = past.args[-1]

    def over(part: Formula) -> Formula:
        return FALSE if part is FALSE else node(past.op, *past.args[:-1], part, data=past.data)

    if past.op is Op.PREVIOUSLY:
        if is_pulse(body) and bound_by(body).issuperset(free_variables(body)):
            return past
        if body.op is Op.NOT:
            return conjunction([NOT_FIRST, negation(over(body.args[0]))])
        if body.op in (Op.AND, Op.OR):
            return (conjunction if body.op is Op.AND else disjunction)(map(over, body.args))
        if body.op in BACKWARDS and (inner := _loosened(body)) is not body:
            return over(inner)
        if is_rigid(body) and body is not TRUE:
            return conjunction([NOT_FIRST, body])
    elif past.window and past.window.sees_edge:
        raise Unsupported
    elif bound_by(body).issuperset(free_variables(body)):
        return past
    elif len(options := disjuncts(body)) > 1:
        return disjunction(map(over, options))
    for part in (parts := conjuncts(body)):
        rest = [each for each in parts if each is not part]
        if is_rigid(part) and not bound_by(body).issuperset(free_variables(part)):
            return conjunction([over(conjunction(rest)), part])
        if part.op is Op.SOME and not bound_by(part).issuperset(free_variables(part)):
            inner = opened(part)
            (new,) = {*free_variables(inner)} - {*free_variables(part)} or {Variable("")}
            return node(Op.SOME, over(conjunction([*rest, inner])), data=(new,))
    return past


def _keyed(past: Formula, bound: Bound, others: Sequence[Formula | IndexedTable]) -> Iterator[Formula]:
    """For `O done(a:get(r)) & r.id == x`, where only x is known: the same by x too, which spares a search."""
    own = {*free_variables(past)}
    for link in others if past.op in BACKWARDS and bound.isdisjoint(own) else ():
        if isinstance(link, Formula) and is_rigid(link) and all(part.op in _LINKING for part in walk(link)):
            used = {*free_variables(link)}
            if used & own and used - own and used - own <= bound:
                met = disjunction([conjunction([each, link]) for each in disjuncts(past.args[-1])])
                yield node(past.op, *past.args[:-1], met, data=past.data)


class Queries:
    """The planner of joins for one program. Demands that it plans share their events and tables."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.events: dict[EventRows, str] = {}
        self.tables: dict[tuple[Formula, bool], PastTable | StepCounts] = {}
        """Each comes after those that it reads."""
        self.asks_present = False

    def breakings(self, kept: Formula, table: IndexedTable) -> list[list[Qualifier]]:
        """The joins that find the table's keys for which this step fails to keep it."""
        return [self.join([option, table], frozenset())[0] for option in disjuncts(negation(kept))]

    def join(self, parts: Sequence[Formula | IndexedTable], bound: Bound) -> tuple[list[Qualifier], Bound]:
        """Qualifiers that go through the bindings that make all true. A table among them may be changed."""
        left = [each for part in parts for each in (conjuncts(part) if isinstance(part, Formula) else [part])]
        clauses: list[Qualifier] = []
        while left:
            for part in sorted(left, key=functools.partial(cost_of, bound)):
                with contextlib.suppress(Unsupported):
                    others = [each for each in left if each is not part]
                    new, bound = self._clauses(part, bound, others)
                    clauses, left = clauses + new, others
                    break
            else:
                raise Unsupported
        return clauses, bound

    def _clauses(
        self, part: Formula | IndexedTable, bound: Bound, others: list[Formula | IndexedTable]
    ) -> tuple[list[Qualifier], Bound]:
        """It takes from `others` what it can test on the way."""
        if isinstance(part, IndexedTable):
            return [part.lookup(bound, may_change=True)], bound.union(part.variables)
        code, free, op = self.code, free_variables(part), part.op
        if bound.issuperset(free):
            return [Qualifier("", self.test(part, bound))], bound
        wider = bound.union(free)
        if is_event(part):
            early = [each for each in others if isinstance(each, Formula) and is_rigid(each)]
            early = [each for each in early if {*free_variables(each)} <= {*free} - bound]
            clause = self._events(part, bound, early)
            others[:] = [each for each in others if each not in early]
            return [clause], wider
        if op in BACKWARDS or op is Op.PREVIOUSLY:
            if (looser := _loosened(part)) is not part:
                return self.join([looser], bound)[0], wider
            for keyed in _keyed(part, bound, others):
                with contextlib.suppress(Unsupported):
                    return [self._table(keyed).lookup(bound)], wider
            return [self._table(part).lookup(bound)], wider
        if op is Op.SOME:
            return self.join([opened(part)], bound)[0], wider
        if len(options := disjuncts(part)) > 1:
            new = code.row([variable for variable in free if variable not in bound])
            lists = [f"*[{comprehension(new, self.binding(option, bound, wider))}]" for option in options]
            return [Qualifier(new, f"({', '.join(lists)})")], wider
        for target, source in (
            (part.args, part.args[::-1])[: 1 + (op is Op.EQUAL)] if op in (Op.EQUAL, Op.MEMBER) else ()
        ):
            if (
                target.op is Op.TERM
                and isinstance(target.pattern, Variable)
                and bound.issuperset(free_variables(source))
            ):
                values = self.term(source, bound)
                return [
                    Qualifier(
                        code.local(target.pattern),
                        f"({values},)" if op is Op.EQUAL else f"elements({values})",
                    )
                ], wider
        raise Unsupported

    def binding(self, formula: Formula, bound: Bound, needed: Collection[Variable]) -> list[Qualifier]:
        """Qualifiers that go through what makes it true, and give all the needed variables their values."""
        clauses, wider = self.join([formula], bound)
        if not wider.issuperset(needed):
            raise Unsupported
        return clauses

    def _events(self, event: Formula, bound: Bound, conditions: Sequence[Formula] = ()) -> Qualifier:
        free = free_variables(event)
        keys, results = [v for v in free if v in bound], [v for v in free if v not in bound]
        rows = EventRows(*event_pattern(event.args[0]), tuple(conditions), tuple(keys), tuple(results))
        if rows not in self.events:
            self.events[rows] = self.code.container("events", rows.maker)
        return rows.lookup(self.events[rows], self.code)

    def _table(self, past: Formula) -> IndexedTable:
        is_lagged = past.op is Op.PREVIOUSLY
        if is_lagged:
            past = past.args[0] if past.args[0].op in BACKWARDS else node(Op.SINCE, FALSE, past.args[0])
        if (past, is_lagged) not in self.tables:
            kept, met = operands_of(past)
            variables, window = free_variables(past), past.window
            if not is_pulse(met) or (window and (window.sees_edge or (window.low and kept is not TRUE))):
                raise Unsupported
            table = PastTable(self.code, variables, window, is_lagged)
            table.additions = [self.binding(option, frozenset(), variables) for option in disjuncts(met)]
            # What must be kept by an event lasts for few bindings, so those can all be tested at each step.
            if not (is_pulse(kept) or is_pulse(negation(kept))):
                raise Unsupported
            table.removals = [
                self.join([option, table], frozenset())[0] for option in disjuncts(negation(kept))
            ]
            self.tables[past, is_lagged] = table
        return self.tables[past, is_lagged]

    def test(self, formula: Formula, bound: Bound, names: Mapping[Variable, str] | None = None) -> str:
        """An expression. Only a rigid formula can take its variables' values from other `names`."""
        op, args = formula.op, formula.args
        if op in TESTS:
            return self._comparison(formula, [self.term(arg, bound, names) for arg in args])
        if op in (Op.TRUE, Op.AND, Op.FALSE, Op.OR):
            is_and = op in (Op.TRUE, Op.AND)
            tests = [self.test(arg, bound, names) for arg in args]
            return f"({(' and ' if is_and else ' or ').join(tests) or is_and})"
        if op is Op.NOT:
            return f"(not {self.test(args[0], bound, names)})"
        if op is Op.IFF:
            return f"((not {self.test(args[0], bound, names)}) == (not {self.test(args[1], bound, names)}))"
        if names is not None:
            return self._interpreted("is_true", formula, names)
        if is_event(formula):
            return f"({self._events(formula, bound).expression})"
        if op in ATOMS or op in ATTITUDES:
            self.asks_present = True
            return self._interpreted(
                "holds", formula, {v: self.code.local(v) for v in free_variables(formula)}
            )
        if formula is NOT_FIRST:
            return "(previous > NEVER)"
        if op in BACKWARDS or op is Op.PREVIOUSLY:
            looser = _loosened(formula)
            return f"({self._table(formula).test()})" if looser is formula else self.test(looser, bound)
        if op is Op.SOME:
            return f"any({comprehension('True', self.join([opened(formula)], bound)[0])})"
        raise Unsupported

    def _interpreted(self, function: str, formula: Formula, names: Mapping[Variable, str]) -> str:
        given = ", ".join([f"{self.code.constant(each)}: {names[each]}" for each in free_variables(formula)])
        return f"{function}({self.code.constant(formula)}, {{{given}}})"

    def _comparison(self, test: Formula, sides: list[str]) -> str:
        op, code = test.op, self.code
        if op is Op.MATCHES:
            return f"{code.constant(operations.searcher(test.name))}({sides[0]})"
        left, right = sides
        if op in (Op.EQUAL, Op.MEMBER):
            return f"({left} == {right})" if op is Op.EQUAL else f"({left} in elements({right}))"
        general = code.constant(operations.COMPARISONS[op])
        is_whole = [arg.op is Op.VALUE and isinstance(arg.value, int) for arg in test.args]
        for side, is_other_whole in zip(sides, reversed(is_whole), strict=True):
            if is_other_whole and side.isidentifier():
                return f"({left} {op} {right} if type({side}) is int else {general}({left}, {right}))"
        is_number = [
            whole or arg.op in (Op.COUNT, Op.SUM, Op.TALLY, Op.SIZE)
            for whole, arg in zip(is_whole, test.args, strict=True)
        ]
        return f"({left} {op} {right})" if all(is_number) else f"{general}({left}, {right})"

    def term(self, term: Formula, bound: Bound, names: Mapping[Variable, str] | None = None) -> str:
        op, args, code = term.op, term.args, self.code
        if op is Op.TERM and isinstance(term.pattern, Variable):
            return code.local(term.pattern) if names is None else names[term.pattern]
        if not args and op is not Op.NOW and not free_variables(term):
            return code.constant(compute(term, {}))
        if op is Op.IF:
            then, otherwise = (self.term(arg, bound, names) for arg in args[1:])
            return f"({then} if {self.test(args[0], bound, names)} else {otherwise})"
        if op in ARITHMETIC or op in (Op.FIELD, Op.SIZE, Op.LIST):
            operands = "".join([f"{self.term(arg, bound, names)}, " for arg in args])
            function = {Op.FIELD: "field", Op.SIZE: "size", Op.LIST: ""}.get(op)
            return f"{code.constant(operations.ARITHMETIC[op]) if function is None else function}({operands})"
        if op is Op.NOW:
            return "time_at(now)"
        if names is not None or op is Op.TERM:
            return self._interpreted(
                "compute", term, names or {v: code.local(v) for v in free_variables(term)}
            )
        return self._times(term) if op is Op.TALLY else self._aggregate(term, bound)

    def _times(self, tally: Formula) -> str:
        if (tally, False) not in self.tables:
            variables = free_variables(tally)
            if not is_pulse(tally.args[0]):
                raise Unsupported
            counts = StepCounts(self.code, variables, tally.window)
            counts.additions = [
                self.binding(each, frozenset(), variables) for each in disjuncts(tally.args[0])
            ]
            self.tables[tally, False] = counts
        table = self.tables[tally, False]
        return f"{table.name}.get({table.key}, 0)"

    def _aggregate(self, total: Formula, bound: Bound) -> str:
        code, variables, (body, *domain) = self.code, total.variables, total.args
        inner, when = bound.union(variables), counted_when(total)
        added = None if total.op is Op.COUNT else body if when is TRUE else body.args[1]
        weight = "1" if added is None else self.term(added, inner)
        if added is not None:
            weight = (
                f"({weight} if type({weight}) is int else summand({weight}))"
                if weight.isidentifier()
                else f"summand({weight})"
            )
        if domain and domain[0].op is not Op.DOMAIN:
            each = Qualifier(code.row(variables), f"elements({self.term(domain[0], bound)})")
            return f"sum([{comprehension(weight, [each, Qualifier('', self.test(when, inner))])}])"
        if domain:
            refuse_unless_acting(variables[0], domain[0].name, when)
        is_own = added is None or (is_rigid(added) and {*free_variables(added)} <= {*free_variables(when)})
        if (when.op in BACKWARDS or when.op is Op.PREVIOUSLY) and _loosened(when) is when and is_own:
            table = self._table(when)
            return table.total(tuple([each for each in table.variables if each not in variables]), weight)
        rows = f"{{{comprehension(code.row(variables), self.binding(when, bound, variables))}}}"
        return f"len({rows})" if added is None else f"sum([{weight} for {code.row(variables)} in {rows}])"


def cost_of(bound: Bound, part: Formula | IndexedTable) -> int:
    """Tests come first, and then what gives the fewest bindings."""
    if isinstance(part, IndexedTable):
        return 2 if bound.issuperset(part.variables) else 6
    if bound.issuperset(free_variables(part)):
        return 0 if is_event(part) else 1 if is_rigid(part) else 2 if is_pulse(part) or bound else 5
    return 3 if is_event(part) else 4 if is_pulse(part) or is_rigid(part) else 7
