"""The monitor of a spec on one trace. Checking a file is feeding it to the end."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ....logic.formulas.nodes import atom
from ....logic.formulas.normal_form import NormalForm
from ....models.spec import Spec
from ....models.traces.clock import TooCoarse
from ....models.traces.formats.jsonl import JsonLines
from ....models.traces.messages import with_message_events
from ....models.traces.records import STEP, Batch
from ....models.traces.trace import Trace
from ...bases.bundles import compound_goals
from ...bases.claims import Claim
from ...bases.state import ClosedWorld, TraceState
from ...budget import report_progress, tick
from ...names import Names, uses_of
from ..audit.goal_rules import GoalRules
from ..census import Census
from ..compiled import CompiledSpec, Listing, compiled, has_checks, wants_audit
from ..demands import Demands
from .deciders import Deciders, Lessons, Reread
from .skimming.audience import Audience
from .skimming.reading import skimmed
from .slices.bundling import atom_uses

if TYPE_CHECKING:
    from ..audit.audit import Audit

RECENT_BATCHES = 8
_NO_LESSONS = Lessons()


class SpecMonitor:
    """It is fed batches in standard form. Where it must start again, it reads them from its trace."""

    def __init__(self, trace: Trace, spec: Spec, *, is_whole: bool = False) -> None:
        """If the trace `is_whole`, it will not grow, so a further pass can be the faster way."""
        self.trace, self.spec = trace, spec
        self._has_checks = has_checks(spec)
        self.compiled: CompiledSpec | None = compiled(spec) if self._has_checks else None
        self.goal_rules = GoalRules(spec)
        self.deciders: Deciders | None = None
        self.audit: Audit | None = None
        self.records = self.first = self.last = 0
        self.may_be_coarse = self._is_whole = is_whole
        self.recent: deque[Batch] = deque(maxlen=RECENT_BATCHES)
        """A failure near them can be explained with no second pass."""
        self.on_audit: Callable[[Audit], None] = lambda audit: None
        """It is called with each audit before its first record."""
        self.shared_names: Names | None = None
        """Those of the logs that were checked before this one, by the same command."""
        self._batches = 0
        self._may_bundle = self._must_list_goals = False
        self._lessons = _NO_LESSONS
        self._listing: Listing | None = None

    @property
    def closed_world(self) -> ClosedWorld:
        trace = self.trace
        is_closed = self.spec.first("closed_world") is not None or trace.closed_world
        return is_closed if is_closed or trace.closed_agents is None else trace.closed_agents

    @property
    def state(self) -> TraceState:
        owner = self.deciders or self.audit
        assert owner
        return owner.state

    def _start(self, batch: Batch) -> None:
        """The first batch tells the clock, and what the trace says of itself."""
        assert batch.clock
        self.clock, self.first = batch.clock, batch.times[0]
        self.clock.has_ties |= self._lessons.has_ties
        spec = self.compiled
        self.census = Census(spec.uses if spec else uses_of(), self.goal_rules.uses.names, self.shared_names)
        self.census.lists_actions = self._has_checks and (not spec or "agents" in spec.listed)
        if self._has_checks:
            state = TraceState(self.closed_world, self.goal_rules.is_procedure if self.goal_rules else None)
            if self._lessons.known:
                state.expect(self._lessons.known)
            demands = spec.demands if spec else Demands()
            normal = spec.normal_form(self.clock) if spec else NormalForm(self.clock.ticks_in)
            if self._lessons.compounds:
                state.expect_compounds(self._lessons.compounds)
            self._must_list_goals = False
            if spec and spec.asks_unlisted_goals:
                self._note_goals(*state.compound_goals)
                state.on_compound_goal.append(self._note_goals)
            self._may_bundle = self._is_whole and not self._lessons.compounds
            self.deciders = Deciders(state, self.clock, normal, demands, self._lessons.for_history)
        if wants_audit(self.spec):
            from ..audit.audit import Audit

            self.audit = Audit(self.goal_rules, self.closed_world, self.trace, self.clock)
            self.on_audit(self.audit)
        self.census.follow(self.state)

    def _note_goals(self, *goals: Claim) -> None:
        self._must_list_goals |= not all(goal.formula.is_propositional for goal in goals)

    def _survey_compounds(self) -> None:
        """At the first compound goal: start again, knowing them all, if some may then run as bundles."""
        self._may_bundle = False
        if not (self.compiled and self.deciders and isinstance(self.closed_world, bool)):
            return
        if uses := atom_uses(self.deciders.engines, self.deciders.normal):
            named = uses.named | self.compiled.compared_names.keys()
            denies = uses.asks_goals_as_facts or self.closed_world
            self._lessons = self._lessons._replace(
                compounds=compound_goals(self.batches_again(), named, denies=denies)
            )
            raise Reread

    @property
    def has_kept_all(self) -> bool:
        return self._batches <= RECENT_BATCHES

    def _audience(self) -> Audience | None:
        """After a first batch. None unless the loop alone needs to see every record."""
        if not (self.records and self.deciders and self.deciders.reads_only_events and self.clock.is_coarse):
            return None
        is_watched = self.audit or self.census.lists_actions
        return None if is_watched else Audience(self.deciders, self.census, self.pass_over, RECENT_BATCHES)

    def pass_over(self, records: int) -> None:
        """So many were left out of the latest batches."""
        self.records += records
        self._batches += RECENT_BATCHES
        self.recent.clear()

    def batches_again(self) -> Iterator[Batch]:
        return map(with_message_events, self.trace.batches(may_be_coarse=self.may_be_coarse))

    def feed(self, batch: Batch) -> None:
        """The last step stays open. It raises `Reread` or `TooCoarse` if it must `read` from the start."""
        if not self._batches:
            self._start(batch)
        self._batches += 1
        self.records += len(batch.records) - len(batch.having(STEP))
        batch = with_message_events(batch)
        self.last = batch.times[-1]
        self.recent.append(batch)
        for consumer in (self.deciders, self.audit, self.census):
            if consumer:
                consumer.feed(batch)
        if self._may_bundle and self.state.compound_goals:
            self._survey_compounds()

    def flush(self) -> None:
        """Close the open step."""
        for consumer in (self.deciders, self.audit):
            if consumer:
                consumer.flush()

    @property
    def is_stale(self) -> bool:
        """Its verdicts cannot be trusted until it has read the trace again."""
        if self.trace.is_stale or (self.audit and self.audit.is_stale):
            return True
        if not self.deciders:
            return False
        if not self.compiled or self._must_list_goals or self.deciders.is_stale:
            return True
        return any(
            self._size(domain) > self._listing.size(domain)
            for domain in self.compiled.listed
            if self._listing
        )

    def _size(self, domain: str) -> int:
        assert self.deciders
        actions = sum(map(len, self.census.actions.values())) if domain == "agents" else 0
        return self.deciders.domains.size(domain) + actions

    def read(self) -> None:
        """The whole trace, from its start, and again for as long as that teaches it something."""
        while True:
            self.records = self._batches = 0
            self.recent.clear()
            if self.compiled:
                self.trace.ask_about(self.compiled.believed_atoms)
            reader = self.trace.reader
            if self._is_whole and isinstance(reader, JsonLines):
                reader = functools.partial(skimmed, self._audience, reader)
            try:
                for batch in self.trace.batches(may_be_coarse=self.may_be_coarse, reader=reader):
                    tick()
                    if self.records or not self.shared_names:
                        report_progress(f"{self.records:,} records read from {self.trace.file}")
                    self.feed(batch)
                self.refuse_empty()
                self.flush()
                if not self.is_stale:
                    return
                self.learn()
            except TooCoarse:
                self.may_be_coarse = False
            except Reread:
                self.learn(is_whole=False)

    def learn(self, *, is_whole: bool = True) -> None:
        """Keep for the next pass what this one found out."""
        if not self.deciders:
            return
        state = self.deciders.state
        self._lessons = self._lessons._replace(
            known=state if is_whole else self._lessons.known,
            for_history=frozenset(self.deciders.for_history),
            has_ties=self.clock.has_ties,
        )
        if is_whole and (not self.compiled or self.compiled.listed or self._must_list_goals):
            actions = tuple([tuple(self.census.actions.get(agent, ())) for agent in state.agents])
            goals = (*map(atom, state.goals), *[goal.formula for goal in state.compound_goals])
            self._listing = Listing(tuple(state.agents), actions, goals)
            # If the spec cannot be read with these names, no checks are left.
            self.compiled, self._lessons = None, self._lessons._replace(compounds=None)
            self.compiled = compiled(self.spec, self._listing)

    def refuse_empty(self) -> None:
        if not self.records:
            raise self.trace.no_records()
