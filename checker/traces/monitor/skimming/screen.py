"""Formulas over events, worked out for all the steps of a stretch at once."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable

import numpy as np

from .....logic.formulas.nodes import TRUE, Formula, Op, Window, conjunction, negation, node
from .....logic.formulas.normal_form import (
    BACKWARDS,
    TEMPORAL,
    conjuncts,
    disjuncts,
    is_event,
    operands_of,
)
from .....logic.formulas.variables import compute, event_pattern, free_variables, is_rigid
from .....logic.resolve.binding import counted_when
from .....logic.terms.operations import ORDERINGS
from .....logic.terms.values import WILDCARD, Term, Variable
from .....models.traces.formats.action_columns import LEAST_NUMBER, ActionColumns
from .....models.traces.grouping import Column, Mask, lasts
from ..outcomes import Unsupported
from ..relations.queries import cost_of, is_pulse, opened
from .rows import Join, Pick, Rows, united

_ARITHMETIC: dict[str, Callable[[Column, Column], Column]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod}
}
_FAR = 1 << 62


class Screen:
    """The judge of one stretch. It raises `Unsupported` or `NotPlain` at what only the loop can work out."""

    def __init__(self, columns: ActionColumns) -> None:
        """The last step may go on after the stretch, and is left out."""
        self.columns = columns
        begins = np.append(True, columns.times[1:] != columns.times[:-1])
        self.first_lines: Column = np.flatnonzero(begins)
        self.times, self._steps = columns.times.take(self.first_lines), np.cumsum(begins) - 1
        self.end = self.undecided = len(self.times) - 1
        """At steps before the one that is `undecided`, no later record can change what has been found."""
        self._events: dict[Formula, Rows] = {}

    def between(self, first: int, last: int) -> Rows:
        return Rows({}, np.array([first]), np.array([last]), np.array([0]))

    def satisfying(self, rows: Rows, formula: Formula, pick: Pick = "all") -> Rows:
        """The rows, with their steps and further values in each way that makes it true."""
        left = list(conjuncts(formula))
        while left:
            for part in sorted(left, key=functools.partial(cost_of, frozenset(rows.values))):
                others = [each for each in left if each is not part]
                if rows.has_all(part) and (rows.last is None or is_rigid(part)):
                    rows, left = rows.where(self._holds(rows, part)), others
                    break
                if rows.last is not None and not is_pulse(part):
                    continue
                if part.op is Op.SOME or len(disjuncts(part)) > 1:
                    options = [opened(part)] if part.op is Op.SOME else disjuncts(part)
                    return united([self.satisfying(rows, conjunction([o, *others]), pick) for o in options])
                with contextlib.suppress(Unsupported):
                    rows, left = self._extended(rows, part, "all" if others else pick), others
                    break
            else:
                raise Unsupported
        if rows.last is not None:
            raise Unsupported
        return rows

    def _extended(self, rows: Rows, part: Formula, pick: Pick) -> Rows:
        if is_event(part):
            return Join(rows, self.events(part)).rows(pick)
        if part.op in TEMPORAL:
            found = self._over_time(rows, part)
            if not found.has_all(part):
                raise Unsupported
            asked = rows.take(found.source)._replace(values=found.values)
            # A range can only have been asked of `Y`.
            return (
                asked
                if rows.last is None
                else asked._replace(step=found.step + 1, last=None, root=found.root)
            )
        for target, source in (part.args, part.args[::-1]) if part.op is Op.EQUAL else ():
            if target.op is Op.TERM and isinstance(target.pattern, Variable) and rows.has_all(source):
                return rows._replace(values=rows.values | {target.pattern: self._term(rows, source)})
        raise Unsupported

    def events(self, event: Formula) -> Rows:
        """Those that match its pattern, in the order of the log, but for the last step's."""
        values, step, _, source, _ = self.matching(event)
        count = step.searchsorted(self.end)
        return Rows(
            {each: column[:count] for each, column in values.items()}, step[:count], None, source[:count]
        )

    def matching(self, event: Formula) -> Rows:
        if event not in self._events:
            columns, (agent, action) = self.columns, event_pattern(event.args[0])
            fits, places = np.ones(columns.size, bool), [(agent, columns.agents)]
            if isinstance(action, Term) and action.args and not action.keyed:
                fits &= columns.arities == len(action.args)
                absent = [columns.arities] * (len(action.args) - len(columns.arguments))
                places += zip(action.args, columns.arguments + absent, strict=False)
                action = action.functor
            if isinstance(action, str):
                fits &= columns.functors == columns.code_of_word(action)
            elif action is not WILDCARD:
                raise Unsupported
            values: dict[Variable, Column] = {}
            for pattern, column in places:
                if not isinstance(pattern, Variable):
                    fits &= column == columns.code_of(pattern)
                elif pattern is not WILDCARD and values.setdefault(pattern, column) is not column:
                    fits &= column == values[pattern]
            lines = np.flatnonzero(fits)
            values = {variable: column.take(lines) for variable, column in values.items()}
            self._events[event] = Rows(values, self._steps.take(lines), None, lines)
        return self._events[event]

    def _over_time(self, rows: Rows, temporal: Formula) -> Rows:
        """Where its last operand is met in time. Each comes from one of these rows."""
        op, step, is_test = temporal.op, rows.step, rows.has_all(temporal)
        if op in (Op.NEXT, Op.PREVIOUSLY):
            step = step + (1 if op is Op.NEXT else -1)
            if rows.last is not None:
                return self.satisfying(rows.asking(step.clip(0), rows.last - 1), temporal.args[0])
            self._leave_undecided(rows, step >= self.end)
            return self.satisfying(rows.asking(step).where((step >= 0) & (step < self.end)), temporal.args[0])
        (kept, met), is_past = operands_of(temporal), op in BACKWARDS
        first, last = self.reach(step, temporal.window, is_past)
        # The nearest is the best, as the least must be kept up to it.
        pick: Pick = "all" if not is_test else "latest" if is_past else "earliest"
        found = self.satisfying(rows.asking(first, last), met, pick)
        if kept is not TRUE:
            if not found.has_all(kept):
                raise Unsupported
            now = step.take(found.source)
            stretch = found.asking(found.step + 1, now) if is_past else found.asking(now, found.step - 1)
            found = found.where(~stretch.answered_in(self.satisfying(stretch, negation(kept), "latest")))
        if not is_past:
            # The loop learns that a window has closed only at the end of a step outside it.
            is_open = last >= self.end - 1
            self._leave_undecided(rows, is_open & ~rows.answered_in(found) if is_test else is_open)
        return found

    def reach(self, step: Column, window: Window | None, is_past: bool) -> tuple[Column, Column]:
        """The first and the last step of the window from each."""
        if not window:
            return (0 * step, step) if is_past else (step, np.full_like(step, self.end))
        if window.sees_edge:
            raise Unsupported
        low, high = int(min(window.low, _FAR)), int(min(window.high, _FAR))
        before, after = (-high, -low) if is_past else (low, high)
        first = self.times.searchsorted(self.times + before).take(step) if before else step
        last = self.times.searchsorted(self.times + after, "right").take(step) - 1 if after else step
        return first, last

    def _leave_undecided(self, rows: Rows, mask: Mask) -> None:
        assert rows.root is not None
        self.undecided = int(rows.root.min(where=mask, initial=self.undecided))

    def _holds(self, rows: Rows, formula: Formula) -> Mask:
        op, args = formula.op, formula.args
        if op is Op.NOT:
            return ~self._holds(rows, args[0])
        if op in (Op.TRUE, Op.AND, Op.FALSE, Op.OR):
            is_and = op in (Op.TRUE, Op.AND)
            if all(map(is_rigid, args)) or not is_and:
                parts = [np.full(len(rows.step), is_and), *[self._holds(rows, arg) for arg in args]]
                return functools.reduce(np.logical_and if is_and else np.logical_or, parts)
        elif op is Op.IFF:
            return np.equal(self._holds(rows, args[0]), self._holds(rows, args[1]))
        elif op is Op.EQUAL:
            return np.equal(self._term(rows, args[0]), self._term(rows, args[1]))
        elif op in ORDERINGS:
            is_ordered: Mask = ORDERINGS[op](self._number(rows, args[0]), self._number(rows, args[1]))
            return is_ordered
        elif op is Op.MEMBER and args[1].op is Op.LIST:
            options = [node(Op.EQUAL, args[0], each) for each in args[1].args]
            return self._holds(rows, node(Op.OR, *options))
        elif op in TEMPORAL:
            return rows.answered_in(self._over_time(rows, formula))
        elif is_event(formula):
            return rows.answered_in(Join(rows.asking(rows.step), self.events(formula)).rows("latest"))
        elif op is not Op.SOME:
            raise Unsupported
        body = opened(formula) if op is Op.SOME else formula
        return rows.answered_in(self.satisfying(rows.asking(rows.step), body, "latest"))

    def _term(self, rows: Rows, term: Formula) -> Column:
        op, args = term.op, term.args
        if op is Op.TERM and isinstance(term.pattern, Variable):
            return rows.values[term.pattern]
        if op is Op.NOW:
            return self.times.take(rows.step)
        if not args and not free_variables(term):
            return np.full(len(rows.step), self.columns.code_of(compute(term, {})))
        if op is Op.IF:
            return np.where(self._holds(rows, args[0]), self._term(rows, args[1]), self._term(rows, args[2]))
        if op in _ARITHMETIC:
            left, right = self._number(rows, args[0]), self._number(rows, args[1])
            _refuse_past(
                _largest(left) * _largest(right) if op is Op.TIMES else _largest(left) + _largest(right)
            )
            if op in ("/", "%") and not right.all():
                raise Unsupported
            return _ARITHMETIC[op](left, right)
        if op is Op.TALLY:
            found = self.satisfying(rows.asking(*self.reach(rows.step, term.window, True)), args[0])
            return np.bincount(found.distinct([found.step]).source, minlength=len(rows.step))
        if op in (Op.COUNT, Op.SUM) and all(domain.op is Op.DOMAIN for domain in args[1:]):
            return self._aggregate(rows, term)
        raise Unsupported

    def _aggregate(self, rows: Rows, total: Formula) -> Column:
        when = counted_when(total)
        if when.op in BACKWARDS and operands_of(when)[0] is TRUE and is_event(event := when.args[-1]):
            events, size = self.events(event), len(self.events(event).step)
            # If no event repeats another, running sums spare listing each window's events.
            if events.has_all(total.args[0]) and len(lasts([*events.values.values()], size)) == size:
                windows = rows.asking(*self.reach(rows.step, when.window, True))
                return Join(windows, events).totals(self._weights(events, total))
        found = self.satisfying(rows.asking(rows.step), when)
        if not found.has_all(total.args[0]) or not all(each in found.values for each in total.variables):
            raise Unsupported
        found, sums = found.distinct([found.values[each] for each in total.variables]), 0 * rows.step
        np.add.at(sums, found.source, self._weights(found, total))
        return sums

    def _weights(self, rows: Rows, total: Formula) -> Column:
        if total.op is Op.COUNT:
            return np.ones_like(rows.step)
        if not is_rigid(added := total.args[0].args[1]):
            raise Unsupported
        weights = self._number(rows, added)
        _refuse_past(_largest(weights) * len(weights))
        return weights

    def _number(self, rows: Rows, term: Formula) -> Column:
        if (column := self._term(rows, term)).min(initial=0) < LEAST_NUMBER:
            raise Unsupported
        return column


def _largest(column: Column) -> int:
    return int(np.abs(column).max(initial=0))


def _refuse_past(size: int) -> None:
    if size >= -LEAST_NUMBER:
        raise Unsupported
