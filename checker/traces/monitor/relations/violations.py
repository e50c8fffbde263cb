"""The statements that find a demand's violations at the end of each step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from .....logic.formulas.nodes import Formula, Op, conjunction, disjunction, negation, node
from .....logic.formulas.normal_form import FORWARDS, conjuncts, disjuncts
from .....logic.formulas.variables import free_variables
from .....logic.terms.values import Value, Variable
from ...demands import Quantifier
from ..outcomes import Unsupported
from .code import Lines, Qualifier, statement
from .queries import Bound, Queries, is_pulse, opened, operands_for_table, refuse_unless_acting
from .rewording import offence_in
from .stages import StagedObligation
from .tables import Obligations

_MAX_BRANCHES = 32


class PendingViolations(NamedTuple):
    """A container whose entries are violations if the run ends."""

    name: str
    variables: tuple[Variable, ...]
    """Those whose values each entry has."""
    rows: Callable[[Any], Iterable[tuple[Value, ...]]] = list
    """From the container to those values."""


class Violations:
    """The planner for one demand, `G` of something that only an event can make false."""

    def __init__(self, queries: Queries, prefix: Sequence[Quantifier], formula: Formula, number: int) -> None:
        """The program calls `fail_N` with some variables, their values and the time."""
        self._queries, self._code = queries, queries.code
        self._reported = {each.variable for each in prefix}
        self._fail = f"fail_{number}"
        self._branches = 0
        self.opening: Lines = []
        self.lines: Lines = []
        self.unfinished: list[PendingViolations] = []
        if not all(each.is_universal for each in prefix):
            raise Unsupported
        offence = offence_in(negation(formula), [each.variable for each in prefix if not each.domain])
        self.offence = offence
        """The demand is broken just if this is true at some step."""
        for each in prefix:
            if each.domain:
                refuse_unless_acting(each.variable, each.domain, offence)
        self._find([Qualifier("", "step >= first_open")], frozenset(), offence)

    def _find(
        self, context: list[Qualifier], bound: Bound, violation: Formula, known: Sequence[Formula] = ()
    ) -> None:
        """For each binding that the context gives, and that makes the formulas true."""
        self._branches += 1
        if self._branches > _MAX_BRANCHES:
            raise Unsupported
        parts = [*known, *conjuncts(violation)]
        present, future = (
            [p for p in parts if not p.looks_ahead],
            _merged([p for p in parts if p.looks_ahead]),
        )
        # With nothing bound, each disjunct may bind other variables.
        for part in future or (parts if len(parts) == 1 else ()):
            rest = [each for each in (*present, *future) if each is not part]
            if len(options := disjuncts(part)) > 1:
                for option in options:
                    self._find(context, bound, option, rest)
                return
            if part.op is Op.SOME and part.looks_ahead:
                self._find(context, bound, opened(part), rest)
                return
        clauses, bound = self._queries.join(present, bound)
        if len(future) > 1:
            raise Unsupported
        if not future:
            self.lines += statement([*context, *clauses], self._failing(self._kept(bound)))
        else:
            is_denied = future[0].op is Op.NOT
            ahead = future[0].args[0] if is_denied else future[0]
            plan = self._next if ahead.op is Op.NEXT else self._until
            if is_denied and ahead.op in FORWARDS and ahead.args[-1].looks_ahead:
                plan = self._in_stages
            plan([*context, *clauses], bound, ahead, is_denied)

    def _kept(self, bound: Bound, *formulas: Formula) -> tuple[Variable, ...]:
        needed = self._reported.union(*map(free_variables, formulas))
        return tuple(sorted(bound & needed, key=self._code.local))

    def _failing(self, variables: tuple[Variable, ...], values: str = "") -> Lines:
        values = values or self._code.values(variables)
        return [f"{self._fail}({self._code.constant(variables)}, {values}, step)"]

    def _next(self, context: list[Qualifier], bound: Bound, formula: Formula, is_denied: bool) -> None:
        code, kept = self._code, self._kept(bound, formula)
        values = code.values(kept)
        staged, ripe = code.container("staged", "[]"), code.name("ripe")
        self.opening += [f"{ripe} = {staged}[:]", f"{staged}.clear()"]
        self.lines += statement(context, [f"{staged}.append({values})"])
        if is_denied:
            self.unfinished.append(PendingViolations(staged, kept))
        self._find(
            [Qualifier(values, ripe)],
            frozenset(kept),
            negation(formula.args[0]) if is_denied else formula.args[0],
        )

    def _in_stages(self, context: list[Qualifier], bound: Bound, formula: Formula, is_owed: bool) -> None:
        kept = self._kept(bound)
        staged = StagedObligation(self._queries, lambda values: self._failing(kept, values))
        values = self._code.values(kept)
        self.lines += staged.opening(context, bound, formula, values)
        self.unfinished.append(PendingViolations(staged.owed, kept, dict.values))

    def _until(self, context: list[Qualifier], bound: Bound, formula: Formula, is_owed: bool) -> None:
        """If it `is_owed`, the violation is that it is not met. If not, the violation is that it is."""
        queries, (kept, met), free = (
            self._queries,
            operands_for_table(formula, bound),
            free_variables(formula),
        )
        present = conjunction([part for part in conjuncts(met) if not part.looks_ahead])
        if not is_pulse(present) or (is_owed and not bound.issuperset(free)):
            raise Unsupported
        table = Obligations(
            self._code, [each for each in free if each in bound], formula.window, self._kept(bound)
        )
        meetings = [queries.join([option, table], frozenset()) for option in disjuncts(present)]
        breakings = queries.breakings(kept, table)
        failing = self._failing(table.kept, "entry[2]") if is_owed else []
        self.lines += [*statement(context, table.opening()), *table.expiring("<", failing)]
        for clauses, wider in meetings:
            if is_owed:
                self.lines += statement(clauses, table.closing())
            else:
                later = conjunction([part for part in conjuncts(met) if part.looks_ahead])
                self._find([*clauses, *table.ripe()], wider.union(table.kept), later)
        for clauses in breakings:
            self.lines += statement(clauses, table.breaking(failing))
        if is_owed:
            self.lines += table.expiring("<=", failing)
            self.unfinished.append(PendingViolations(table.name, table.kept, _values_in_entries))


def _values_in_entries(table: dict[object, list[Any]]) -> list[tuple[Value, ...]]:
    return [entry[2] for entries in table.values() for entry in entries]


def _merged(future: list[Formula]) -> list[Formula]:
    """`!F p & !F q` is `!F(p | q)`, if the two have one window."""
    owed: dict[tuple[object, ...], list[Formula]] = {}
    others = []
    for part in future:
        if part.op is Op.NOT and (until := part.args[0]).op in FORWARDS:
            owed.setdefault((until.op, until.args[:-1], until.window), []).append(until)
        else:
            others.append(part)
    for same in owed.values():
        met = disjunction([each.args[-1] for each in same])
        others.append(negation(node(same[0].op, *same[0].args[:-1], met, data=same[0].data)))
    return others
