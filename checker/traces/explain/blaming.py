"""Why a formula over data has its value on a history: the facts, with the values and joins behind them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from ....logic.formulas.nodes import TRUE, Formula, Op, Window, negation, node, walk
from ....logic.formulas.normal_form import ATOMS, is_event
from ....logic.formulas.operators import ATTITUDES
from ....logic.formulas.variables import (
    TERMS,
    TESTS,
    Computed,
    computed,
    free_variables,
    instantiated,
    own_variables,
    term_node,
)
from ....logic.resolve.binding import bound_by, counted_when
from ....logic.terms.values import WILDCARD, Assignment, Pattern
from ...explain.blame import Fact, Search, Use
from ..monitor.history.evaluator import Evaluator
from ..wording import TOTALS, compared

MAX_INSTANCES = 3
_LONGEST_ARGUMENT = 40
_AHEAD = (Op.EVENTUALLY, Op.ALWAYS)
_CONNECTIVES = (Op.NOT, Op.AND, Op.OR, Op.DEFINED)


def with_values(formula: Formula, given: Assignment) -> Formula:
    """A long value keeps its variable's name, so that the formula stays readable."""
    named = {v: computed(term_node(value), v.name) for v, value in given.items() if is_long(value)}
    return instantiated(formula, {**given, **named})


def is_long(value: Pattern) -> bool:
    return isinstance(value, tuple | dict) or (isinstance(value, str) and len(value) > _LONGEST_ARGUMENT)


class HistoryRun:
    """The steps that an evaluator reads, as a run to explain."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._values: dict[tuple[Formula, int], bool | None] = {}
        """A search asks about each part to choose among them, and again to follow one."""

    def value(self, formula: Formula, position: int) -> bool | None:
        if (key := (formula, position)) not in self._values:
            self._values[key] = self._value(formula, position)
        return self._values[key]

    def _value(self, formula: Formula, position: int) -> bool | None:
        evaluator, normal = self.evaluator, self.evaluator.normal(formula)
        if evaluator.at(normal, {}, position, False).value:
            return True
        return None if evaluator.is_open and evaluator.at(normal, {}, position, True).value else False

    def ahead(self, position: int, window: Window | None) -> range:
        return self.evaluator.ahead(position, window)

    def behind(self, position: int, window: Window | None) -> range:
        return self.evaluator.behind(position, window)

    def label(self, position: int) -> str:
        return self.evaluator.history.clock.label(self.evaluator.history.steps[position])


class DataSearch(Search):
    """A search that follows quantifiers to the values that decide them, and skips steps with no change."""

    def __init__(self, run: HistoryRun, root: Formula, position: int) -> None:
        super().__init__(run, root, position)
        self._evaluator, self._normal = run.evaluator, run.evaluator.normal

    def window_of(self, formula: Formula) -> Window | None:
        normal = self._normal(formula)
        return (normal.args[0] if normal.op is Op.NOT else normal).window if formula.window else None

    def find(self, formula: Formula, positions: range, value: bool) -> int | None:
        return self._evaluator.find(self._normal(formula), {}, positions, value, not value)

    def is_steady(self, formula: Formula, positions: range, value: bool) -> bool:
        return self._evaluator.find(self._normal(formula), {}, positions, not value, not value) is None

    def _sometime(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        facts = super()._sometime(formula, at, value, within)
        if value == (formula.op in (Op.EVENTUALLY, Op.ONCE)):
            return self._up_to_edge(facts, formula, at)
        return self._up_to_deadline(facts, formula, at) if formula.op in _AHEAD else facts

    def _bounded(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        facts = super()._bounded(formula, at, value, within)
        return facts if value or formula.op is Op.SINCE else self._up_to_deadline(facts, formula, at)

    def _up_to_deadline(self, facts: Iterator[Fact], formula: Formula, at: int) -> Iterator[Fact]:
        """A window that closes between two steps is told at the later one, which shows that it has closed."""
        window = self.window_of(formula)
        if not window or not (inside := self.run.ahead(at, window)) or inside.stop >= self._evaluator.end:
            return facts
        history, lasting = self._evaluator.history, _lasting_parts(formula.args[-1])
        deadline = history.clock.label(history.steps[at] + int(window.high))
        if deadline == self.run.label(inside[-1]):
            return facts
        # That a premise was so at the start does not say that it stayed so.
        self._visited -= {(part, inside[0]) for part in lasting}
        return (
            fact._replace(position=inside.stop, stretch=inside, until=deadline)
            if fact.formula in lasting and _covers(fact, inside)
            else fact
            for fact in facts
        )

    def _up_to_edge(self, facts: Iterator[Fact], formula: Formula, at: int) -> Iterator[Fact]:
        """A step before the window counts only because what held there lasted into it."""
        window = self.window_of(formula)
        if not window or not window.sees_edge or window.high == math.inf:
            return facts
        history, lasting = self._evaluator.history, _lasting_parts(formula.args[0])
        edge = history.steps[at] + int(window.low if formula.op in _AHEAD else -window.high)
        return (
            fact._replace(stretch=range(fact.position, fact.position + 1), until=history.clock.label(edge))
            if fact.formula in lasting and history.steps[fact.position] < edge
            else fact
            for fact in facts
        )

    def leaf(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        if formula.op in TESTS:
            yield from self._test(formula, at, value, within)
        elif formula.op not in (Op.SOME, Op.EVERY):
            yield Fact(formula, value, at, within=within)
        elif value == (formula.op is Op.SOME):
            for instance in itertools.islice(self._instances(formula, formula.args[0], at, value), 1):
                yield from self.why(with_values(formula.args[0], instance), at, within)
        else:
            yield from self._none(formula, at, value, within)

    def _instances(self, binder: Formula, body: Formula, at: int, value: bool = True) -> Iterator[Assignment]:
        """The bindings that give the formula the value."""
        wanted = self._normal(body if value else negation(body))
        some = node(Op.SOME, wanted, *map(self._normal.term, binder.args[1:]), data=binder.variables)
        rows = self._evaluator.bindings(some, {}, at, lambda _: True)
        return (row for row in rows if self._evaluator.at(wanted, row, at, False).value)

    def _none(self, binder: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        """No value has what `exists` asks. Those that pass its guard show why, or else the guard does."""
        guard = _guard(binder) if binder.op is Op.SOME else None
        near = (
            [*itertools.islice(self._instances(binder, guard or TRUE, at), MAX_INSTANCES)]
            if guard or binder.args[1:]
            else []
        )
        anything = _with_wildcards(guard) if guard and not near else binder
        if anything.op is not Op.SOME and self.run.value(anything, at) is False:
            yield from self.why(anything, at, within)
        elif not near or binder.op is Op.EVERY:
            yield Fact(binder, value, at, within=within)
        for instance in near if binder.op is Op.SOME else ():
            if guard:
                yield from self.why(with_values(guard, instance), at, within)
            yield from self.why(with_values(binder.args[0], instance), at, within)

    def throughout(self, fact: Fact) -> Iterator[Fact]:
        formula, stretch = fact.formula, fact.stretch
        if formula.op is Op.SOME and not fact.value and stretch and (guard := _guard(formula)):
            anything = _with_wildcards(guard)
            near = self.find(anything, stretch[::-1], True)
            if near is None:
                yield from super().throughout(fact._replace(formula=anything))
                return
            yield from self.why(formula, near, fact.within)
            if self.find(anything, stretch, True) == near and len(stretch) > 1:
                rest = range(near + 1, stretch.stop)
                yield fact._replace(formula=anything, stretch=rest) if rest else fact
                return
        yield from super().throughout(fact)

    def _test(self, test: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        sides = [(term, self._evaluator.value_of(self._normal.term(term), {}, at)) for term in test.args]
        for part in walk(*test.args, enter=lambda part: part.op in TERMS and part.op not in TOTALS):
            if part.op in (Op.COUNT, Op.SUM):
                for instance in itertools.islice(
                    self._instances(part, counted_when(part), at), 2 * MAX_INSTANCES
                ):
                    yield from self.why(with_values(counted_when(part), instance), at, None)
            elif part.op is Op.TALLY:
                steps = self._evaluator.behind(at, self._normal.term(part).window)
                for _ in range(2 * MAX_INSTANCES):
                    if (step := self.find(part.args[0], steps[::-1], True)) is not None:
                        yield from self.why(part.args[0], step, None)
                        steps = range(steps.start, step)
        yield Fact(test, value, at, within=within, sentence=compared(test, value, sides))


def _lasting_parts(formula: Formula) -> list[Formula]:
    """Those below its connectives that change only with a record."""
    parts = walk(formula, enter=lambda part: part.op in _CONNECTIVES)
    return [part for part in parts if part.op in ATOMS or part.op in ATTITUDES or is_event(part)]


def _covers(fact: Fact, steps: range) -> bool:
    """An event that did happen is of its step alone."""
    is_deed = fact.value and fact.formula.op is Op.DONE
    return not is_deed and steps == (fact.stretch or range(fact.position, fact.position + 1))


def _guard(some: Formula) -> Formula | None:
    """The first conjunct that binds its variable, under any further `exists`."""
    body, inner = some.args[0], []
    while body.op is Op.SOME and not body.args[1:]:
        inner.append(body.variables)
        body = body.args[0]
    parts = body.args if body.op is Op.AND else [body]
    guard = next((part for part in parts if some.variables[0] in bound_by(part)), None)
    for variables in reversed(inner) if guard else ():
        guard = node(Op.SOME, guard or TRUE, data=variables)
    return guard


def _with_wildcards(guard: Formula) -> Formula:
    """True wherever some value makes the guard so, if it only matches them."""
    if not all(map(_only_matches, walk(guard))):
        for variable in free_variables(guard):
            guard = node(Op.SOME, guard, data=(variable,))
        return guard
    while guard.op is Op.SOME and not guard.args[1:]:
        guard = guard.args[0]
    return instantiated(guard, dict.fromkeys(free_variables(guard), WILDCARD))


def _only_matches(part: Formula) -> bool:
    own = own_variables(part)
    is_worked_out = any(isinstance(each, Computed) and free_variables(each.expression) for each in own)
    return not (part.op in TESTS or part.op is Op.NOT or (own and part.op in ATTITUDES) or is_worked_out)
