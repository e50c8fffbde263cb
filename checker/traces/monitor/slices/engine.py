"""From a demand to sliced monitors, and from their states back to its outcome."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .....logic.formulas.core import awaited
from .....logic.formulas.nodes import FALSE, TRUE, Formula, Op, conjunction, disjunction, negation, node, walk
from .....logic.formulas.normal_form import conjuncts
from .....logic.formulas.operators import ATTITUDES
from .....logic.formulas.variables import compute, free_variables, instantiated, is_other, is_true, other
from .....logic.resolve.universe import Universe
from .....logic.terms.operations import Mismatch
from .....logic.terms.values import Assignment, Value, Variable
from ....automata.automaton import Tracker
from ....budget import tick
from ...demands import Demand, Quantifier
from ..outcomes import Breach, Domains, Outcome, Unsupported, bindings_in, joined
from .leaves import is_condition
from .trie import Key, Trie

MAX_CASES = 16


class ValueCase(NamedTuple):
    """What is demanded of the bindings that meet a condition on their values."""

    condition: Formula
    formula: Formula


def hoisted(violation: Formula, *, is_outermost: bool = True) -> tuple[list[Quantifier], Formula]:
    """`exists` moved to the front, from under `&` and an outermost `F`, where it cannot stay as a leaf."""
    found: list[Quantifier] = []
    parts = []
    for part in conjuncts(violation):
        inner: list[Quantifier] = []
        if is_outermost and (offence := awaited(part)):
            inner, body = hoisted(offence, is_outermost=False)
            inner, part = [each._replace(is_under_always=True) for each in inner], node(Op.UNTIL, TRUE, body)
        elif part.op is Op.SOME and _must_move(part):
            variable = Variable(part.variables[0].name)
            inner, body = hoisted(
                instantiated(part.args[0], {part.variables[0]: variable}), is_outermost=is_outermost
            )
            inner, part = [Quantifier(variable, part.args[1].name if part.args[1:] else None), *inner], body
        found += inner
        parts.append(part)
    return found, conjunction(parts) if found else violation


def _must_move(some: Formula) -> bool:
    ranges_freely = all(domain.op is Op.DOMAIN for domain in some.args[1:])
    return ranges_freely and (some.looks_ahead or any(map(is_condition, _outside_attitudes(some))))


def _outside_attitudes(formula: Formula) -> Iterator[Formula]:
    return walk(
        formula, enter=lambda part: not (part.is_ground or part.op in ATTITUDES or is_condition(part))
    )


def cases_of(formula: Formula) -> list[ValueCase]:
    """A condition on values alone is the same at every step, so each case can take it as a constant."""
    pending, found = [ValueCase(TRUE, formula)], []
    while pending:
        case = pending.pop()
        test = next(filter(is_condition, _outside_attitudes(case.formula)), None)
        if test is None:
            found.append(case)
            continue
        if (
            not {*free_variables(test)} <= {*free_variables(formula)}
            or len(found) + len(pending) >= MAX_CASES
        ):
            raise Unsupported
        for truth, condition in ((FALSE, negation(test)), (TRUE, test)):
            pending.append(
                ValueCase(conjunction([case.condition, condition]), _assuming(case.formula, test, truth))
            )
    return found


def _assuming(formula: Formula, test: Formula, truth: Formula) -> Formula:
    if formula is test or formula.is_ground or formula.op in ATTITUDES:
        return truth if formula is test else formula
    parts = [_assuming(arg, test, truth) for arg in formula.args]
    if formula.op in (Op.AND, Op.OR):
        return (conjunction if formula.op is Op.AND else disjunction)(parts)
    return negation(parts[0]) if formula.op is Op.NOT else node(formula.op, *parts, data=formula.data)


class Classes:
    """The trackers of one case, and the bindings that each stands for."""

    def __init__(
        self, prefix: Sequence[Quantifier], condition: Formula, domains: Domains, root: int = 0
    ) -> None:
        self.prefix, self.condition, self.domains, self.root = prefix, condition, domains, root
        self.variables: Sequence[Variable] = ()
        """Those that the levels of the trie stand for."""
        self.decided: list[tuple[Tracker, Key]] = []
        """Since `take_news` was last called."""
        self.admits: Callable[[Assignment], bool] | None = None
        """Other classes may have the rest of the bindings."""

    def stop(self) -> None:
        """Its trackers will not be asked again."""

    def trie(self) -> Trie[Any]:
        raise NotImplementedError

    def trackers(self, value: bool | None = None) -> Iterable[tuple[Tracker, Key]]:
        """All, or those that have this value on the trace read as finite."""
        raise NotImplementedError

    def keys_of(self, tracker: Tracker, key: Key) -> Iterable[Key]:
        """Its own, and those of any other classes that it tracks."""
        return [key]

    def bindings(self, key: Key) -> Iterator[Assignment]:
        """Where a variable ranges over every value, a few stand for all the rest."""
        known, rest = self._known(key)
        if known is not None:
            yield from self._completed(known, rest)

    def count(self, key: Key) -> int:
        known, rest = self._known(key)
        if known is None or self.condition is not TRUE or self.admits or not rest:
            return sum(1 for _ in self.bindings(key))
        domains = self.domains
        return math.prod(
            domains.size(each.domain) - sum(domains.has(each.domain, value) for value in taken)
            for each, taken in rest
            if each.domain
        )

    def missing_goal(self, key: Key) -> Value | None:
        """An atom in the key that is not a goal yet. Until it is, the key stands for no binding."""
        of_goals = {each.variable for each in self.prefix if each.domain == "goals"}
        for variable, value in zip(self.variables, key, strict=True):
            is_atom = variable in of_goals and not (is_other(value) or isinstance(value, Formula))
            if is_atom and not self.domains.has("goals", value):
                return value
        return None

    def _known(self, key: Key) -> tuple[Assignment | None, list[tuple[Quantifier, Collection[Value]]]]:
        """The values in the key, and each other variable with the values that have a class of their own."""
        known = {
            variable: value
            for variable, value in zip(self.variables, key, strict=True)
            if not is_other(value)
        }
        if not all(
            self.domains.has(each.domain, known[each.variable])
            for each in self.prefix
            if each.variable in known
        ):
            return None, []
        rest = []
        for each in sorted(self.prefix, key=lambda each: each.domain is None):
            if each.variable not in self.variables:
                rest.append((each, ()))
            elif each.variable not in known:
                rest.append((each, self.trie().at(key[: self.variables.index(each.variable)]).branches))
        return known, rest  # type: ignore[return-value]

    def _completed(
        self, known: Assignment, rest: list[tuple[Quantifier, Collection[Value]]]
    ) -> Iterator[Assignment]:
        if not rest:
            if (not self.admits or self.admits(known)) and self._meets_condition(known):
                yield {each.variable: known[each.variable] for each in self.prefix}
            return
        tick()
        (variable, domain, *_), taken = rest[0]
        values: Iterable[Value] = self.domains.values(domain) if domain else self._telling(variable, known)
        for value in values:
            if value not in taken:
                yield from self._completed({**known, variable: value}, rest[1:])

    def _telling(self, variable: Variable, known: Assignment) -> list[Value]:
        return Universe().values_for(variable, self.condition, known, lambda *each: [compute(*each)])

    def _meets_condition(self, given: Assignment) -> bool:
        return all(_is_met(part, given) for part in conjuncts(self.condition))


def _is_met(test: Formula, given: Assignment) -> bool:
    """A value that the log lacks must fall under one case, though a comparison has no meaning for it."""
    if test.op is Op.NOT:
        return not _is_met(test.args[0], given)
    try:
        return is_true(test, given)
    except Mismatch:
        # Of the values in the log, each has been tried when it got its slice.
        return False


class SlicedEngine:
    """The outcome of one demand, from the classes of all its cases."""

    def __init__(
        self,
        demand: Demand,
        decided: Mapping[Tracker, Mapping[int, int]],
        domains: Domains,
        is_reported: bool,
    ) -> None:
        self._is_reported = is_reported
        self.classes: list[Classes] = []
        self.has_ended: Callable[[], bool] = lambda: False
        self._demand = demand
        self._decided = decided
        self._domains = domains
        self._unclaimed: list[tuple[Classes, Tracker, Key]] = []
        """They are broken, but stand for no agent or goal yet."""
        self._awaiting: dict[Value, list[tuple[Classes, Tracker, Key]]] = {}
        """Those that only this goal can claim. They are looked at again when it comes."""
        self._goals_seen = 0
        self._sizes = (0, 0)

    def outcome(self) -> Outcome:
        if len(self._demand.universals) < len(self._demand.prefix):
            return self._nested(0, {})
        if not self._is_reported:
            return self._bare_outcome()
        false = [
            (self._time(each, tracker), count, each, key)
            for each in self.classes
            for tracker, key in each.trackers(False)
            if (count := each.count(key))
        ]
        if not false:
            return Outcome(True, self._is_settled())
        broken = [found for found in false if found[0] is not None]
        t = min([found[0] or 0 for found in broken], default=None)
        firsts = [next(each.bindings(key)) for when, _, each, key in false if when == t]
        count = sum([found[1] for found in (broken if broken and not self.has_ended() else false)])
        return Outcome(False, bool(broken), t, self._earliest_named(firsts), count)

    def _earliest_named(self, bindings: Sequence[Assignment]) -> Assignment:
        """Of agents and goals that the log names first. The classes' own order depends on how it was fed."""
        ranks = {
            variable: {value: rank for rank, value in enumerate(self._domains.values(domain))}
            for variable, domain, *_ in self._demand.universals
            if domain and bindings[1:]
        }
        return min(bindings, key=lambda binding: [ranks[each].get(binding[each], 0) for each in ranks])

    def _bare_outcome(self) -> Outcome:
        """One binding that fails is enough, and there is no need to count them."""
        for each in reversed(self.classes):
            for tracker, key in each.trackers(False):
                if next(each.bindings(key), None) is not None:
                    return Outcome(False, tracker.state.monitor.roots[each.root] is False)
        return Outcome(True, False)

    def _time(self, classes: Classes, tracker: Tracker) -> int | None:
        return self._decided.get(tracker, {}).get(classes.root)

    def _is_settled(self) -> bool:
        prefixes = [each for classes in self.classes for each in classes.prefix]
        if empty := [each for each in prefixes if each.domain and not self._domains.size(each.domain)]:
            return not all(each.is_under_always for each in empty)
        return all(
            tracker.state.monitor.roots[each.root] is True or next(each.bindings(key), None) is None
            for each in reversed(self.classes)
            for tracker, key in each.trackers()
        )

    def _nested(self, level: int, given: Assignment) -> Outcome:
        """Quantifiers of both kinds are gone through one value at a time."""
        prefix, (classes,) = self._demand.prefix, self.classes
        trie = classes.trie()
        if level == len(prefix):
            tracker = trie.at([given[variable] for variable in classes.variables])
            value, t = tracker.state.at_the_end[classes.root], self._time(classes, tracker)
            is_settled = isinstance(tracker.state.monitor.roots[classes.root], bool)
            return Outcome(value, is_settled, t)
        tick()
        variable, domain, is_universal, _ = prefix[level]
        values = self._domains.values(domain) if domain else self._told_apart(classes, variable)
        parts = []
        for value_of_variable in values:
            parts.append(part := self._nested(level + 1, {**given, variable: value_of_variable}))
            if part.value and part.is_settled and not is_universal:
                break
        whole = joined(parts, is_universal)[0]
        if level < len(self._demand.universals):
            return whole._replace(bindings=bindings_in(parts, self.has_ended()))
        return whole._replace(binding={v: given[v] for v, *_ in self._demand.universals}, bindings=1)

    def _told_apart(self, classes: Classes, variable: Variable) -> list[Value]:
        if variable not in classes.variables:
            return [other()]
        at = classes.variables.index(variable)
        return [*dict.fromkeys([key[at] for _, key in classes.trackers()])]

    def take_news(self) -> list[Breach] | None:
        sizes = (self._domains.size("agents"), self._domains.size("goals"))
        news = [(each, *found) for each in self.classes for found in each.decided]
        for goal in self._domains.atomic_goals_after(self._goals_seen) if sizes[1] > self._goals_seen else ():
            self._goals_seen += 1
            news += self._awaiting.pop(goal, ())
        has_grown, self._sizes = sizes != self._sizes, sizes
        if not (news or has_grown):
            return None
        is_alternating = len(self._demand.universals) < len(self._demand.prefix)
        if not (news or self._unclaimed or is_alternating):
            return None
        for each in self.classes:
            each.decided.clear()
        if has_grown:
            news, self._unclaimed = [*self._unclaimed, *news], []
        breaches = []
        for each, tracker, key in () if is_alternating else news:
            if (t := self._time(each, tracker)) is not None and not tracker.state.at_the_end[each.root]:
                bindings = (found for own in each.keys_of(tracker, key) for found in each.bindings(own))
                if (binding := next(bindings, None)) is not None:
                    breaches.append(Breach(binding, t))
                elif (missing := each.missing_goal(key)) is not None:
                    self._awaiting.setdefault(missing, []).append((each, tracker, key))
                else:
                    self._unclaimed.append((each, tracker, key))
        return breaches
