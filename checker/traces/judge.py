"""From a monitor that has read a trace to results: verdicts, what qualifies them, and their evidence."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from ...logic.errors import WrongTypeError, shortened
from ...logic.formulas.nodes import TRUE, Formula, Op, walk
from ...logic.formulas.normal_form import ATOMS, observations
from ...logic.formulas.operators import ATTITUDES
from ...logic.formulas.variables import atom_node, instantiated
from ...logic.notes import Note
from ...logic.terms.printer import show_value
from ...logic.terms.values import Assignment, Value, Variable
from ..bases.effects import BASE_NAMES
from ..bases.state import MAX_LISTED
from ..driver import Judge, Query
from ..names import aimed_at
from ..results import Report, Result, Verdict
from ..text import counted
from .demands import Branch, Demand, Tree, demands_in, is_conjunctive, is_stable, tree_of
from .doubts.unseen import unseen
from .explain.evidence import Explainer
from .monitor.history.evaluator import WrongType
from .monitor.history.log import kind_of
from .monitor.outcomes import Outcome, bindings_in, joined
from .monitor.spec_monitor import SpecMonitor
from .overview import describe
from .wording import SO_FAR

_OPEN_WORLD = Note(
    "open-world", "the log never says `believe !p`; if not believing p means that, use --closed-world"
)


class Finding(NamedTuple):
    """The outcome of a check, with the part of it that shows why."""

    outcome: Outcome
    shown: Formula | None = None
    """It is false, and so the check is. Its free variables have their values in the outcome."""
    binding: Mapping[str, str] = {}

    def verdict(self, has_ended: bool) -> Verdict:
        value, is_settled, *_ = self.outcome
        return Verdict.HOLDS if value else Verdict.FAILS if is_settled or has_ended else Verdict.PENDING


class TraceJudge(Judge):
    """The judge of one trace, on the steps that its monitor has closed."""

    has_one_run = True

    def __init__(self, monitor: SpecMonitor, explainer: Explainer) -> None:
        assert monitor.compiled and monitor.deciders
        super().__init__(monitor.compiled.queries, monitor.compiled.givens)
        self.monitor, self._spec, self._deciders = monitor, monitor.compiled, monitor.deciders
        self._state = monitor.deciders.state
        self.explainer = explainer
        self._outcomes: dict[Demand, Outcome] = {}
        self._shows_all = False
        """The survey has found that the log can show all that any check asks about."""

    def survey(self, report: Report) -> None:
        describe(self.monitor, report)
        self._shows_all = next(unseen(self._spec.bodies, self.monitor.trace, self._state.goals), None) is None
        if self._spec.aims:
            goals = map(atom_node, self._deciders.domains.values("goals"))
            self.monitor.census.names.goals |= aimed_at(self._spec.aims, goals)
        for name, test in self._spec.compared_names.items():
            atom = self._state.holder("").atoms.get(name)
            is_fact = atom and atom.held and name not in self._state.agents
            if is_fact and all(side.name not in self._state.goals for side in test.args):
                message = f"{test} tells names apart, but {name} is a fact; to compare truth, write <->"
                raise WrongTypeError(message)

    def tree_of(self, query: Query) -> Tree:
        return self._spec.tree_by_query[id(query)]

    def _outcome(self, tree: Tree) -> Outcome:
        if not isinstance(tree, Demand):
            return self.finding(tree).outcome
        found = self._outcomes.get(tree)
        return found or self._outcomes.setdefault(tree, self._deciders.engines[tree].outcome())

    def finding(self, tree: Tree) -> Finding:
        if isinstance(tree, Demand):
            outcome = self._outcome(tree)
            return Finding(outcome, tree.claim, self.shown(tree, outcome.binding))
        parts = [self.finding(part) for part in tree.parts]
        outcomes = [part.outcome for part in parts]
        if tree.op is Op.NOT:
            return Finding(Outcome(not outcomes[0].value, outcomes[0].is_settled, bindings=1), tree.formula)
        outcome, best = joined(outcomes, tree.op is Op.AND)
        if best is None:
            return Finding(outcome._replace(bindings=1), tree.formula)
        binding = dict(parts[best].binding)
        if tree.op is Op.AND:
            counts = [
                bindings_in(some, self._state.ended)
                for some in ([outcomes] if tree.binding else zip(outcomes))
            ]
            outcome = outcome._replace(bindings=counts[0 if tree.binding else best])
            binding = (
                {tree.binding.variable: str(tree.binding.values[best])} | binding if tree.binding else binding
            )
        elif tree.binding:
            return Finding(outcome._replace(binding={}, bindings=1), tree.formula)
        return Finding(outcome, parts[best].shown, binding)

    @staticmethod
    def shown(demand: Demand, values: Assignment) -> dict[str, str]:
        variables = [each.variable for each in demand.prefix if each.variable in values]
        return {variable.name: _shown(demand, variable, values[variable]) for variable in variables}

    def has_failed(self, query: Query, is_over: bool) -> bool:
        """For certain. Until the run `is_over`, one whose agents have all ended may yet get another."""
        tree = self.tree_of(query)
        if self._obstacles(tree):
            return False
        return (
            bool(self._clash(tree))
            or self.finding(tree).verdict(is_over and self._state.ended) is Verdict.FAILS
        )

    def decide(self, query: Query, result: Result) -> Verdict:
        tree, clock = self.tree_of(query), self.monitor.clock
        holding = self._clash(tree)
        try:
            outcome = None if holding else self._outcome(tree)
        except WrongType as error:
            result.notes += self._obstacles(tree) or [self.explainer.wrong_type(error)]
            return Verdict.UNKNOWN
        if causes := self._obstacles(tree):
            result.notes += causes
            return Verdict.UNKNOWN
        if outcome is None:
            assert holding
            clash = self._deciders.observer.clashes[holding]
            result.details["t"] = clock.number(clash.t)
            result.notes.append(
                Note("inconsistent", f"{holding[1]}'s {BASE_NAMES[holding[0]]} are inconsistent")
            )
            self.explainer.add_clash(result, holding, clash)
            return Verdict.FAILS
        if outcome.value:
            return Verdict.HOLDS
        verdict = (finding := self.finding(tree)).verdict(self._state.ended)
        # What is given, or any other premise of the whole run, may be settled last, but is not at fault.
        while isinstance(tree, Branch) and tree.op is Op.OR and tree.formula.op is Op.IMPLIES:
            finding = self.finding(tree := tree.parts[-1])
        self._locate(finding, verdict, result)
        if finding.shown:
            self.explainer.add(result, finding.shown, finding.outcome, verdict)
        return verdict

    def salvage(self, query: Query, result: Result) -> None:
        """After a pass that was cut short: a failure that no later record could undo."""
        tree = self.tree_of(query)
        if is_conjunctive(tree) and is_stable(query.formula) and not self._obstacles(tree):
            finding = self.finding(tree)
            if finding.outcome.is_settled and finding.outcome.t is not None and not finding.outcome.value:
                result.verdict = Verdict.FAILS
                self._locate(finding, Verdict.FAILS, result)
                when = self.monitor.clock.label(finding.outcome.t)
                result.notes.append(Note("unfinished", f"broken at {when}; the rest was not read"))

    def _obstacles(self, tree: Tree) -> list[Note]:
        # Working out an outcome may add to these.
        undecided = self._deciders.observer.undecided
        if self._shows_all and not undecided:
            return []
        formulas = [tree.body] if isinstance(tree, Demand) else [demand.body for demand in demands_in(tree)]
        found = [*islice(unseen(formulas, self.monitor.trace, self._state.goals), MAX_LISTED)]
        for kind in undecided.keys() & set(map(kind_of, observations(*formulas))) if undecided else ():
            found.append(
                Note("undecided", f"what some {BASE_NAMES[kind]} entail was not decided: {undecided[kind]}")
            )
        return found

    def _clash(self, tree: Tree) -> tuple[Op, str] | None:
        """The first of the bases that it asks about to have been inconsistent."""
        if not (clashes := self._deciders.observer.clashes):
            return None
        size = self._deciders.domains.size
        real = [
            d.body for d in demands_in(tree) if all(size(each.domain) for each in d.prefix if each.domain)
        ]
        asked = {
            (kind_of(leaf), holder)
            for leaf in observations(*real)
            if leaf.op in ATTITUDES
            for holder in leaf.holders
        }
        of_anyone = {kind for kind, holder in asked if not isinstance(holder, str)}
        met = [key for key in clashes if key in asked or key[0] in of_anyone]
        return min(met, key=lambda key: (clashes[key].t, key), default=None)

    def _locate(self, finding: Finding, verdict: Verdict, result: Result) -> None:
        outcome = finding.outcome
        if verdict is Verdict.FAILS:
            result.details["t"] = self.monitor.clock.number(
                self.monitor.last if outcome.t is None else outcome.t
            )
        else:
            result.notes.append(Note("pending", "not met yet, and the trace has no end record"))
        if finding.binding:
            others = f", and for {counted(outcome.bindings - 1, 'other')}" if outcome.bindings > 1 else ""
            result.notes.append(Note("binding", f"for {show_binding(finding.binding)}{others}"))
            result.details |= {"binding": dict(finding.binding), "bindings": outcome.bindings}

    def occurs(self, formula: Formula) -> bool:
        try:
            if formula is TRUE:
                return self._outcome(self._spec.given).value
            return not self._outcome(self._spec.premises[formula]).value
        except WrongType:
            return True

    def qualify(self, query: Query, result: Result) -> None:
        holds = result.verdict is Verdict.HOLDS
        if holds and not self._state.ended:
            result.notes.insert(0, SO_FAR)
            result.details["so_far"] = True
        if _asks_for_disbelief(query.formula) and not (self._state.closed or self._state.has_disbelief):
            is_idle = result.vacuous or result.verdict in (Verdict.FAILS, Verdict.PENDING)
            result.notes += [_OPEN_WORLD] * is_idle
        if holds and _holds_by_frame(query.formula):
            result.notes.append(
                Note(
                    "by-frame-alone",
                    "it holds by the frame alone: every agent with consistent attitudes passes it",
                )
            )


def _shown(demand: Demand, variable: Variable, value: Value) -> str:
    is_goal = any(each.variable is variable and each.domain == "goals" for each in demand.prefix)
    return str(atom_node(value)) if is_goal else show_value(value)


def show_binding(binding: Mapping[str, str]) -> str:
    return ", ".join(f"{variable} = {shortened(value)}" for variable, value in binding.items())


@functools.lru_cache(maxsize=256)
def _asks_for_disbelief(formula: Formula) -> bool:
    beliefs = [leaf.args[0] for leaf in observations(formula) if leaf.op is Op.BEL]
    return any(content.op is Op.NOT and content.args[0].op in ATOMS for content in beliefs)


@functools.lru_cache(maxsize=256)
def _holds_by_frame(formula: Formula) -> bool:
    demands = list(islice(demands_in(tree := tree_of(formula)), MAX_LISTED + 1))
    if not 0 < len(demands) <= MAX_LISTED or not is_conjunctive(tree):
        return False
    bodies = [
        instantiated(d.body, {each.variable: f"{each.variable.name} " for each in d.prefix}) for d in demands
    ]
    # The frame knows nothing of a trace's clock, or of what agents do.
    is_of_events = all(leaf.op is Op.DONE for leaf in observations(*bodies))
    if is_of_events or any(part.window or not part.is_ground for part in walk(*bodies)):
        return False
    from ..prover.decide import surely_valid

    return all(map(surely_valid, bodies))
