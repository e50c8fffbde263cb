"""The value of any formula at any step of a history.

Each answer comes with the stretch of steps over which it is the same, so a search can skip to the next.
"""

from __future__ import annotations

import contextlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .....logic.formulas.nodes import Formula, Op, Window
from .....logic.formulas.normal_form import (
    ATOMS,
    BACKWARDS,
    FORWARDS,
    NormalForm,
    is_event,
    operands_of,
    star_equations,
    star_of,
)
from .....logic.formulas.operators import ATTITUDES
from .....logic.formulas.variables import (
    TESTS,
    atom_pattern,
    compute,
    filled,
    filled_event,
    free_variables,
    instantiated,
    is_other,
    is_rigid,
    is_true,
)
from .....logic.resolve.binding import bound_by, counted_when
from .....logic.terms.operations import Mismatch, elements, summand
from .....logic.terms.values import Assignment, Value, Variable, number
from ....budget import tick
from ..outcomes import Domains
from .log import History
from .variable_guards import VariableGuard, calculated_with, guards_of, in_order


class Stretch(NamedTuple):
    """A value, and steps at all of which the formula has it, the one that was asked about among them."""

    value: bool
    first: int
    last: int


class TooShort(Exception):
    """The answer depends on steps before those that the history has."""


class WrongType(Exception):
    """A `Mismatch`, with where it was met."""

    formula: Formula
    """The demand, which the engine sets."""

    def __init__(
        self, cause: Mismatch, history: History, test: Formula, given: Assignment, step: int
    ) -> None:
        self.cause, self.history, self.test, self.given, self.step = cause, history, test, given, step


class Evaluator:
    """A reader of the first `end` steps, in normal form.

    With `is_open`, a look past them is unknown. It is then taken as true or as false, as the caller `hopes`:
    a formula is true in Kleene's logic if it is so without hope, and false if it is so even with hope.
    """

    def __init__(
        self, history: History, domains: Domains, normal: NormalForm, end: int, is_open: bool
    ) -> None:
        self.history, self.domains, self.normal = history, domains, normal
        self.end, self.is_open = end, is_open
        self._times = history.times
        self._always = {value: Stretch(value, 0, end - 1) for value in (False, True)}
        self._latest: dict[tuple[object, ...], Stretch] = {}
        self._bits: dict[tuple[object, ...], list[dict[Formula, bool]]] = {}

    def at(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        return _CLAUSES[formula.op](self, formula, given, step, hopes)

    def _negation(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        value, first, last = self.at(formula.args[0], given, step, not hopes)
        return Stretch(not value, first, last)

    def _action(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        if is_event(formula):
            return self._event(formula, given, step)
        return self.at(star_equations(formula)[0], given, step, hopes)

    def _over_time(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        key = (formula, hopes and formula.looks_ahead, *[given[each] for each in free_variables(formula)])
        latest = self._latest.get(key)
        if latest is None or not latest.first <= step <= latest.last:
            if len(self._latest) > 1 << 18:
                self._latest.clear()
            search = self._until if formula.op in FORWARDS else self._since
            latest = self._latest[key] = search(formula, given, step, hopes, latest)
        return latest

    def _some(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        return self.witness(formula, given, step, hopes)[0]

    def _equivalence(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        sides = [self.at(arg, given, step, each) for arg in formula.args for each in (hopes, not hopes)]
        value = (sides[0].value and sides[2].value) or not (sides[1].value or sides[3].value)
        return Stretch(value, max(side.first for side in sides), min(side.last for side in sides))

    def _shifted(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        shift = 1 if formula.op is Op.NEXT else -1
        if step + shift == self.end:
            return Stretch(hopes and self.is_open, step, step)
        if step + shift == -1:
            self._reach_start()
            return Stretch(False, 0, 0)
        value, first, last = self.at(formula.args[0], given, step + shift, hopes)
        return Stretch(value, max(first - shift, 0), min(last - shift, self.end - 1))

    def _bit(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        return Stretch(self._bits_at(star_of(formula), given, step, hopes)[formula], step, step)

    def find(self, formula: Formula, given: Assignment, steps: range, value: bool, hopes: bool) -> int | None:
        """The first of the steps, in their order, at which it has the value."""
        step = steps.start
        while step in steps:
            found = self.at(formula, given, step, hopes)
            if found.value is value:
                return step
            step = found.last + 1 if steps.step > 0 else found.first - 1
        return None

    def _reach_start(self) -> None:
        if not self.history.is_whole:
            raise TooShort

    def _junction(self, formula: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        decisive, first, last = formula.op in _DISJUNCTIONS, 0, self.end - 1
        wrong: WrongType | None = None
        for part in in_order(formula):
            try:
                found = self.at(part, given, step, hopes)
            except WrongType as error:
                wrong = wrong or error
                continue
            if found.value is decisive:
                # A value that a guard rules out may be of any type.
                if wrong and bound_by(part, not decisive).isdisjoint(free_variables(wrong.test)):
                    raise wrong
                return found
            first, last = max(first, found.first), min(last, found.last)
        if wrong:
            raise wrong
        return Stretch(not decisive, first, last)

    def _event(self, event: Formula, given: Assignment, step: int) -> Stretch:
        """A variable with no value matches any."""
        steps = self.history.occurrences(*filled_event(event, given)).steps
        at = bisect_left(steps, step)
        if at < len(steps) and steps[at] == step:
            return Stretch(True, step, step)
        return Stretch(
            False,
            steps[at - 1] + 1 if at else 0,
            min(steps[at] if at < len(steps) else self.end, self.end) - 1,
        )

    def _signal(self, leaf: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        closed = instantiated(leaf, given)
        if closed.op not in ATOMS and closed.op not in ATTITUDES:
            return self.at(self.normal(closed), {}, step, hopes)
        self._reach_start()
        initial, flips, _ = self.history.signal(closed)
        at = bisect_right(flips, step)
        last = min(flips[at] if at < len(flips) else self.end, self.end) - 1
        return Stretch(initial != bool(at & 1), flips[at - 1] if at else 0, last)

    def _test(self, test: Formula, given: Assignment, step: int, hopes: bool) -> Stretch:
        # Only a guard that is still to come can bind a variable to a value that the log does not have.
        if any(is_other(given[variable]) for variable in calculated_with(test)):
            return self._always[hopes and self.is_open]
        span = [0, self.end - 1]
        try:
            return Stretch(is_true(test, given, self._asker(step, span)), span[0], span[1])
        except Mismatch as cause:
            raise WrongType(cause, self.history, test, given, step) from None

    def value_of(self, term: Formula, given: Assignment, step: int) -> Value:
        return compute(term, given, self._asker(step, [0, self.end - 1]))

    def _asker(self, step: int, span: list[int]) -> Callable[[Formula, Assignment], object]:
        """It gives the parts of a term that depend on the step, and narrows the span to where they stay."""

        def narrowed(found: Stretch) -> bool:
            span[:] = max(span[0], found.first), min(span[1], found.last)
            return found.value

        def ask(part: Formula, given: Assignment) -> object:
            if part.op in (Op.NOW, Op.TALLY):
                # With no window, a number of times stays as it is while its operand is false.
                idle = self.at(part.args[0], given, step, False) if part.args and not part.window else None
                narrowed(idle if idle and not idle.value else Stretch(True, step, step))
                return (
                    self.history.clock.units(self._times[step])
                    if part.op is Op.NOW
                    else self._times_of(part, given, step)
                )
            if part.op not in (Op.COUNT, Op.SUM):
                return narrowed(self.at(part, given, step, False))
            when = counted_when(part)
            rows = [
                row
                for row in self.bindings(part, given, step, narrowed)
                if narrowed(self.at(when, row, step, False))
            ]
            return (
                len(rows)
                if part.op is Op.COUNT
                else number(sum(summand(compute(part.args[0], row, ask)) for row in rows))
            )

        return ask

    def _times_of(self, tally: Formula, given: Assignment, step: int) -> int:
        steps, count = self.behind(step, tally.window), 0
        at = steps.start
        while at < steps.stop:
            value, _, last = self.at(tally.args[0], given, at, False)
            count += value * (min(last + 1, steps.stop) - at)
            at = last + 1
        return count

    def ahead(self, step: int, window: Window | None) -> range:
        if window is None:
            return range(step, self.end)
        times, t = self._times, self._times[step]
        first = bisect_left(times, t + window.low, step, self.end)
        first -= window.sees_edge and step < first < self.end and times[first] > t + window.low
        return range(first, bisect_right(times, t + window.high, step, self.end))

    def behind(self, step: int, window: Window | None) -> range:
        times, t = self._times, self._times[step]
        if window is None or t - window.high <= times[0]:
            self._reach_start()
        if window is None:
            return range(step + 1)
        first = bisect_left(times, t - window.high, 0, step + 1)
        first -= window.sees_edge and first > 0 and times[first] > t - window.high
        return range(first, bisect_right(times, t - window.low, 0, step + 1))

    def _last_before(self, time: float) -> int:
        return bisect_left(self._times, time, 0, self.end) - 1

    def _until(
        self, formula: Formula, given: Assignment, step: int, hopes: bool, _: Stretch | None
    ) -> Stretch:
        (kept, met), window, times = operands_of(formula), formula.window, self._times
        steps = self.ahead(step, window)
        is_overhung = (
            hopes and self.is_open and (not window or times[step] + window.high > times[self.end - 1])
        )
        at, unmet = step, step - 1
        while at < max(steps.stop, self.end * is_overhung):
            tick()
            reach = steps.start - 1
            if at >= steps.start:
                value, _first, reach = self.at(met, given, at, hopes)
                if value:
                    sure = reach if at == step else at
                    return Stretch(
                        True,
                        step,
                        max(
                            step,
                            min(sure, self._last_before(times[sure] - window.low + 1)) if window else sure,
                        ),
                    )
                unmet = reach
            value, _first, last = self.at(kept, given, at, hopes)
            if not value:
                return Stretch(False, step, step if window else min(reach, last))
            at = min(reach, last) + 1
        if not window:
            return Stretch(is_overhung, step, self.end - 1)
        if is_overhung or unmet < steps.stop - 1:
            return Stretch(is_overhung, step, step)
        # It stays false until the window reaches a step that has not been looked at, or passes the end.
        if unmet + 1 < self.end:
            return Stretch(False, step, max(step, self._last_before(times[unmet + 1] - window.high)))
        is_hopeless = not (hopes and self.is_open)
        return Stretch(
            False,
            step,
            self.end - 1
            if is_hopeless
            else max(step, self._last_before(times[self.end - 1] - window.high + 1)),
        )

    def _since(
        self, formula: Formula, given: Assignment, step: int, hopes: bool, latest: Stretch | None
    ) -> Stretch:
        (kept, met), window, times = operands_of(formula), formula.window, self._times
        steps = self.behind(step, window) if window else range(step + 1)
        keeping, at, found = self.at(kept, given, step, hopes), step, None
        while at >= steps.start and found is None:
            tick()
            reach = steps.stop
            if not window and latest and latest.first <= at <= latest.last:
                found = latest.value
                break
            if at < steps.stop:
                value, reach, _last = self.at(met, given, at, hopes)
                if value:
                    found = True
                    break
            value, first, _last = self.at(kept, given, at, hopes)
            if not value:
                found = False
                break
            at = max(reach, first) - 1
        if found is None and not window:
            self._reach_start()
        first = step if window else max(at, 0)
        if found:
            last = keeping.last if keeping.value else step
            return Stretch(
                True,
                first,
                max(step, min(last, self._last_before(times[at] + window.high + 1))) if window else last,
            )
        # It stays false until the window reaches a step at which what is to be met may be true.
        value, _first, last = self.at(met, given, max(steps.stop - 1, 0), hopes)
        if value or last + 1 == self.end:
            return Stretch(False, first, step if value else last)
        return Stretch(
            False, first, max(step, self._last_before(times[last + 1] + window.low)) if window else last
        )

    def _bits_at(self, star: Formula, given: Assignment, step: int, hopes: bool) -> dict[Formula, bool]:
        """Step by step from the far end, as recursion would be as deep as the history is long."""
        equations, is_forwards = star_equations(star)[1], star.op is Op.HAPPENS
        rows = self._bits.setdefault((star, hopes, *[given[each] for each in free_variables(star)]), [])
        while len(rows) <= (wanted := self.end - 1 - step if is_forwards else step):
            tick()
            at = self.end - 1 - len(rows) if is_forwards else len(rows)
            rows.append(
                {bit: self.at(equation, given, at, hopes).value for bit, equation in equations.items()}
            )
        return rows[wanted]

    def witness(
        self, some: Formula, given: Assignment, step: int, hopes: bool
    ) -> tuple[Stretch, Assignment | None]:
        """The value of `exists`, and a binding that makes it true."""
        span = [0, self.end - 1]

        def narrowed(found: Stretch) -> bool:
            span[:] = max(span[0], found.first), min(span[1], found.last)
            return found.value

        for row in self.bindings(some, given, step, narrowed, hopes):
            found = self.at(some.args[0], row, step, hopes)
            if found.value:
                is_fixed = all(domain.op is Op.DOMAIN or is_rigid(domain) for domain in some.args[1:])
                return found if is_fixed else Stretch(True, step, step), row
            narrowed(found)
        return Stretch(False, span[0], span[1]), None

    def bindings(
        self,
        binder: Formula,
        given: Assignment,
        step: int,
        narrowed: Callable[[Stretch], bool],
        hopes: bool = False,
    ) -> Iterator[Assignment]:
        """Among them are all that make its body true. `narrowed` is told over which steps that is so."""
        body, *domain = binder.args
        body = body if binder.op is Op.SOME else counted_when(binder)
        if domain and domain[0].op is not Op.DOMAIN:
            span = [0, self.end - 1]
            try:
                whole = compute(domain[0], given, self._asker(step, span))
            except Mismatch as cause:
                raise WrongType(cause, self.history, domain[0], given, step) from None
            narrowed(Stretch(True, span[0], span[1]))
            return ({**given, binder.variables[0]: value} for value in elements(whole))
        rows: Iterable[Assignment] = [given]
        for variable in binder.variables:
            name = domain[0].name if domain else None
            rows = [
                {**row, variable: v}
                for row in rows
                for v in self.values(variable, name, body, row, step, narrowed, hopes)
            ]
        return iter(rows)

    def values(
        self,
        variable: Variable,
        domain: str | None,
        body: Formula,
        given: Assignment,
        step: int,
        narrowed: Callable[[Stretch], bool],
        hopes: bool,
    ) -> list[Value]:
        """The latest come first, as they are the likeliest witnesses."""
        tick()
        guards, found = guards_of(body, variable), dict[Value, None]()
        for guard in guards or ():
            ahead = self._times[step] + guard.ahead
            if hopes and self.is_open and guard.looks_ahead and ahead > self._times[self.end - 1]:
                guards = None
                break
            found |= dict.fromkeys(self._guarded(guard, variable, given, step, narrowed))
            narrowed(
                Stretch(True, step, step)
                if guard.looks_ahead and hopes and self.is_open
                else self._always[True]
            )
        if guards is None and domain:
            return list(self.domains.values(domain))
        if guards is None:
            return self.history.values_for(variable, body, given, self._outcomes)
        if domain == "goals":
            found |= dict.fromkeys(self.domains.compounds())
        return [value for value in found if self.domains.has(domain, value)]

    def _guarded(
        self,
        guard: VariableGuard,
        variable: Variable,
        given: Assignment,
        step: int,
        narrowed: Callable[[Stretch], bool],
    ) -> Iterator[Value]:
        leaf, times = guard.leaf, self._times
        if not is_event(leaf):
            self._reach_start()
            found = self.history.held(
                guard.kind, filled(guard.holder, given), filled(atom_pattern(leaf), given)
            )
            return (values[variable] for values, _ in found)
        occurrences = self.history.occurrences(*filled_event(leaf, given))
        first = last = step
        if guard.is_now:
            narrowed(self._event(leaf, given, step))
        else:
            if times[step] - guard.behind <= times[0]:
                self._reach_start()
            first = bisect_left(times, times[step] - guard.behind, 0, self.end)
            last = bisect_right(times, times[step] + guard.ahead, 0, self.end) - 1
            start, stop = bisect_left(occurrences.steps, first), bisect_right(occurrences.steps, last)
            is_all = start == 0 and stop == bisect_left(occurrences.steps, self.end)
            narrowed(self._always[True] if is_all else Stretch(True, step, step))
        rows = occurrences.values[
            bisect_left(occurrences.steps, first) : bisect_right(occurrences.steps, last)
        ]
        return (values[variable] for values in reversed(rows))

    def _outcomes(self, term: Formula, given: Assignment) -> Iterator[Value]:
        for step in [0] if is_rigid(term) else range(self.end):
            # What has no value is equal to nothing.
            with contextlib.suppress(Mismatch):
                yield self.value_of(term, given, step)


_DISJUNCTIONS = (Op.OR, Op.FALSE)
_CLAUSES: dict[Op, Callable[[Evaluator, Formula, Assignment, int, bool], Stretch]] = {
    Op.NOT: Evaluator._negation,
    Op.IFF: Evaluator._equivalence,
    Op.SOME: Evaluator._some,
    Op.BIT: Evaluator._bit,
    **dict.fromkeys((Op.AND, Op.TRUE, *_DISJUNCTIONS), Evaluator._junction),
    **dict.fromkeys((Op.DONE, Op.HAPPENS), Evaluator._action),
    **dict.fromkeys((Op.NEXT, Op.PREVIOUSLY), Evaluator._shifted),
    **dict.fromkeys(ATOMS | ATTITUDES, Evaluator._signal),
    **dict.fromkeys(TESTS, Evaluator._test),
    **dict.fromkeys(FORWARDS | BACKWARDS, Evaluator._over_time),
}
