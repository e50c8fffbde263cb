"""Evidence from a trace. The records that bear on a failure are kept as a history, which is asked why."""

from __future__ import annotations

import contextlib
import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ....logic.formulas.nodes import TRUE, Formula, Op, walk
from ....logic.formulas.normal_form import ATOMS, FORWARDS, observations
from ....logic.formulas.operators import ATTITUDES
from ....logic.formulas.variables import event_pattern, filled_event, free_variables, instantiated, other
from ....logic.notes import Note
from ....logic.terms.matching import any_instance
from ....logic.terms.names import term_of
from ....logic.terms.predicates import NoAnswer
from ....logic.terms.values import Assignment, Term, subvalues
from ....models.traces.records import Batch, Entry
from ...bases.claims import MOMENT, Claim, claim_of, read_claim
from ...bases.effects import BASE_NAMES, FACT, effect_of, goal_of
from ...bases.observer import Clash
from ...budget import report_progress, tick
from ...explain.blame import Blame, Fact, blame_with
from ...explain.sentences import binding_notes, quoted, reasons_by_position
from ...results import Evidence, Moment, Result, Verdict
from ..monitor.history.evaluator import Evaluator, TooShort, WrongType
from ..monitor.history.log import History, Occurrence
from ..monitor.outcomes import Outcome
from ..monitor.spec_monitor import SpecMonitor
from ..wording import moment_of, place
from .blaming import DataSearch, HistoryRun, is_long, with_values
from .text_filter import TextFilter

MAX_RECORDS = 300_000
"""An explanation keeps no more records than this."""
_MAX_RECORDS_TO_EXPLAIN_PENDING = 200_000
_NEAR_BATCHES = 3


class Explainer:
    """It collects what is to be explained, so that one more pass over the trace serves all."""

    def __init__(self, monitor: SpecMonitor, *, is_idle: bool = False) -> None:
        """One that `is_idle` will not be asked to explain."""
        self._monitor, self._is_idle = monitor, is_idle
        self._waiting: list[Gathering] = []

    def add(self, result: Result, formula: Formula, outcome: Outcome, verdict: Verdict) -> None:
        """The formula is false for the outcome's binding."""
        if self._is_idle:
            return
        if verdict is Verdict.FAILS or self._monitor.records <= _MAX_RECORDS_TO_EXPLAIN_PENDING:
            self._waiting.append(
                FormulaGathering(self._monitor, result, formula, outcome, verdict is Verdict.FAILS)
            )

    def add_clash(self, result: Result, holding: tuple[Op, str], clash: Clash) -> None:
        self._waiting.append(ClashGathering(self._monitor, result, holding, clash))

    def explain(self) -> None:
        monitor = self._monitor
        waiting, self._waiting = [each for each in self._waiting if not each.tell_from(monitor.recent)], []
        for batch in monitor.batches_again() if waiting else ():
            tick()
            report_progress("gathering the evidence")
            if not (busy := [each for each in waiting if batch.times[0] <= each.until]):
                break
            for each in busy:
                each.take(batch)
        for each in waiting:
            each.tell()

    def wrong_type(self, error: WrongType) -> Note:
        """It names the record from which the odd value came."""
        history = error.history
        parts = [
            leaf
            for leaf in observations(error.formula)
            if not {*free_variables(leaf)}.isdisjoint(free_variables(error.test))
        ]
        found = [each for leaf in parts for each in records_behind(history, leaf, error.given, error.step)]
        found = found or [
            each
            for leaf in observations(error.test)
            for each in records_behind(history, leaf, error.given, error.step)
        ]
        odd = [value for value in error.cause.values if isinstance(value, str)] or error.cause.values
        holding = [each for each in found if any(value in odd for value in subvalues(_term_in(each.entry)))]
        where = f"{place((holding or found)[-1].entry)}: " if found else ""
        if isinstance(error.cause, NoAnswer):
            return Note("no-answer", f"{where}{error.cause}")
        return Note("wrong-type", f"{where}{error.cause}, in {quoted(error.test)}")


def _term_in(entry: Entry) -> Term | str:
    return entry[0].action if entry[0].op == "do" else term_of(read_claim(entry[0].what or "").atoms[0])


def records_behind(history: History, leaf: Formula, given: Assignment, step: int) -> list[Occurrence]:
    """Those up to the step that an event, a fact or an attitude depends on. A free variable matches all."""
    if leaf.op is Op.DONE:
        found = history.occurrences(*map(any_instance, filled_event(leaf, given)))
        end = bisect_right(found.steps, step)
        return [*map(Occurrence, found.steps[:end], found.entries[:end])]
    closed = instantiated(leaf, given)
    if free_variables(closed) or not (closed.op in ATOMS or closed.op in ATTITUDES):
        return []
    return [each for each in history.signal(closed).records if each.step <= step]


class Gathering:
    """The records for one result's evidence."""

    def __init__(self, monitor: SpecMonitor, result: Result, until: int) -> None:
        self.monitor, self.result, self.until = monitor, result, until

    def tell_from(self, recent: Sequence[Batch]) -> bool:
        """True if the latest batches were enough."""
        return False

    def take(self, batch: Batch) -> None:
        raise NotImplementedError

    def tell(self) -> None:
        raise NotImplementedError

    def _show(self, moments: Sequence[Moment]) -> None:
        self.result.evidence = Evidence("", tuple(moments))
        if moments[-1].broken:
            self.result.details["where"] = moments[-1].where


class ClashGathering(Gathering):
    """The latest record of each member of a base that cannot all hold."""

    def __init__(self, monitor: SpecMonitor, result: Result, holding: tuple[Op, str], clash: Clash) -> None:
        super().__init__(monitor, result, clash.t)
        self._holding, self._members = holding, clash.members
        self._is_wanted = TextFilter(
            monitor, [], {name for claim in clash.members for name in claim.atoms}, set()
        )
        self._latest: dict[Claim, Entry] = {}

    def take(self, batch: Batch) -> None:
        for entry in batch.entries():
            effect = entry[0].t <= self.until and self._is_wanted[entry[0].what] and effect_of(entry[0])
            if effect and effect[:2] == self._holding and effect.adds and effect.member in self._members:
                self._latest.pop(effect.member, None)
                self._latest[effect.member] = entry

    def tell(self) -> None:
        label, (kind, agent) = self.monitor.clock.label, self._holding
        *before, last = [moment_of(at, label(e[0].t), [e]) for at, e in enumerate(self._latest.values())]
        reason = f"These {BASE_NAMES[kind]} of {agent} cannot all hold." if before else "That cannot hold."
        before = [moment._replace(changes=(f"{moment.changes[0]} ({moment.where})",)) for moment in before]
        self._show([*before, last._replace(broken=True, reasons=(reason,))])


class FormulaGathering(Gathering):
    """The history of a formula that is false."""

    def __init__(
        self, monitor: SpecMonitor, result: Result, formula: Formula, outcome: Outcome, is_broken: bool
    ) -> None:
        super().__init__(monitor, result, monitor.last if outcome.t is None else outcome.t)
        assert monitor.deciders
        self._deciders, self._is_broken, self._is_settled = monitor.deciders, is_broken, outcome.t is not None
        given = {variable: outcome.binding.get(variable, other()) for variable in free_variables(formula)}
        self._formula = with_values(formula, given)
        closed = instantiated(formula, given) if any(map(is_long, given.values())) else self._formula
        leaves = list(observations(closed))
        events = [event_pattern(leaf.args[0]) for leaf in leaves if leaf.op is Op.DONE]
        inside = list(walk(*[leaf for leaf in leaves if leaf.op is not Op.DONE]))
        names = {part.name for part in inside if part.op is Op.ATOM} | {MOMENT for _ in inside[:1]}
        patterns = {any_instance(part.pattern) for part in inside if part.op is Op.ATOM_PATTERN}
        self._is_wanted = TextFilter(monitor, events, names, patterns)

    def _begin(self, *, is_whole: bool) -> None:
        self._history = History(self.monitor.clock, self.monitor.state.closed, is_whole=is_whole)
        self._history.keep_for(self._formula)
        self._history.agents |= dict.fromkeys(self._deciders.domains.values("agents"))
        self._closing: Entry | None = None
        """The last record of the last step."""

    def tell_from(self, recent: Sequence[Batch]) -> bool:
        is_whole = self.monitor.has_kept_all
        root = self._deciders.normal(self._formula)
        is_always = (
            root.op is Op.NOT
            and root.args[0].op is Op.UNTIL
            and root.args[0].args[0] is TRUE
            and not root.args[0].window
        )
        reach = reach_of(root.args[0].args[1]) if is_always and self._is_settled else math.inf
        early = sum(batch.times[0] < self.until - reach for batch in recent)
        # The cause mostly lies close by, and a short history is quicker to make.
        if early > _NEAR_BATCHES and self._tell_from([*recent][early - _NEAR_BATCHES :], reach, False):
            return True
        if (is_whole or early) and self._tell_from(recent, reach, is_whole):
            return True
        self._begin(is_whole=True)
        return False

    def _tell_from(self, recent: Sequence[Batch], reach: float, is_whole: bool) -> bool:
        self._begin(is_whole=is_whole)
        for batch in recent:
            self.take(batch, None if is_whole else recent[0].times[0])
        try:
            self.tell(0 if is_whole else max(0, bisect_left(self._history.steps, self.until - reach) - 1))
        except TooShort:
            return False
        return True

    def take(self, batch: Batch, after: int | None = None) -> None:
        """The first step of the latest batches may have begun before them."""
        start = 0 if after is None else bisect_right(batch.times, after)
        if start < (end := bisect_right(batch.times, self.until)):
            self._closing = batch.entry(end - 1)
            part = batch.part(start, end)
            self._history.feed(
                part, self._is_wanted.places_in(part) if self._history.size < MAX_RECORDS else ()
            )

    def tell(self, start: int = 0) -> None:
        history = self._history
        evaluator = Evaluator(
            history, self._deciders.domains, self._deciders.normal, len(history.steps), self._is_settled
        )
        run, found = HistoryRun(evaluator), Blame([], [])
        with contextlib.suppress(WrongType):
            if history.size < MAX_RECORDS and run.value(self._formula, start) is False:
                found = blame_with(DataSearch(run, self._formula, start))
            elif not history.is_whole:
                raise TooShort
        self.result.notes += binding_notes(found)
        self._show(self._moments(run, found))

    def _moments(self, run: HistoryRun, found: Blame) -> list[Moment]:
        last, behind = len(self._history.steps) - 1, {fact: self._behind(fact) for fact in found.facts}
        shown: dict[int, dict[int, Entry]] = {last: {}} | {fact.position: {} for fact in found.facts}
        for each in (each for records in behind.values() for each in records):
            shown.setdefault(each.step, {})[id(each.entry[0])] = each.entry
        said = {
            fact: [e.entry for e in behind[fact] if e.step == fact.position and _restates(fact, e.entry)]
            for fact in behind
        }
        worth_telling = {fact.position for fact in found.facts if not said[fact]}
        news = [
            f
            for f in found.facts
            if (f.position == last or f.position in worth_telling)
            and not (said[f] and f.formula.op is Op.DONE)
        ]
        reasons = reasons_by_position(run, found._replace(facts=news))
        moments = []
        for at, entries in sorted(shown.items()):
            listed = sorted(entries.values(), key=lambda entry: entry[1:])
            moments.append(moment_of(at, run.label(at), listed)._replace(reasons=tuple(reasons.get(at, ()))))
        assert self._closing
        telling = [entry for fact in found.facts if fact.position == last for entry in said[fact]]
        listed += [self._closing] * (not self._is_settled and self._closing[0].op == "end")
        where = place((telling if self._is_settled and telling else listed or [self._closing])[-1])
        filler = "the first step" if not last else "time passes" if self._is_settled else "the last step"
        changes = moment_of(last, "", listed).changes or (filler,)
        return [*moments[:-1], moments[-1]._replace(broken=self._is_broken, where=where, changes=changes)]

    def _behind(self, fact: Fact) -> list[Occurrence]:
        """The records of the fact's step, and those with which what it rests on last changed."""
        start, found = fact.stretch[0] if fact.stretch else fact.position, []
        for leaf in itertools.islice(observations(fact.formula), 16):
            records = records_behind(self._history, leaf, {}, fact.position)
            steps = {fact.position}
            if leaf.op is not Op.DONE and records:
                initial, flips, _ = self._history.signal(instantiated(leaf, {}))
                count = bisect_right(flips, start)
                if count and (initial != bool(count & 1) or leaf is fact.formula):
                    steps.add(flips[count - 1])
            found += [each for each in records[-10_000:] if each.step in steps]
        return found


def reach_of(formula: Formula) -> float:
    """How far it looks ahead, in ticks. `X` counts for none, but a step more is taken anyway."""
    own = 0.0 if formula.op not in FORWARDS else formula.window.high if formula.window else math.inf
    return (own or 0) + max(map(reach_of, formula.args), default=0) if formula.looks_ahead else 0


def _is_one_step(action: Formula) -> bool:
    return action.op in (Op.EVENT, Op.EVENT_PATTERN, Op.CHOICE)


def _restates(fact: Fact, entry: Entry) -> bool:
    """The record says just what the fact does."""
    formula = fact.formula
    if fact.stretch is not None or formula.op is Op.DONE:
        return fact.stretch is None and fact.value and all(map(_is_one_step, walk(*formula.args)))
    if formula.op not in (*BASE_NAMES, FACT) or not formula.is_ground or not (effect := effect_of(entry[0])):
        return False
    claim = claim_of(formula.args[0] if formula.args else formula)
    is_same = (
        goal_of(effect.member) == goal_of(claim)
        if formula.op in (Op.GOAL, Op.INT)
        else effect.member == claim
    )
    return (
        is_same
        and effect[:2] == (formula.op, formula.agent if formula.args else "")
        and effect.adds == fact.value
    )
