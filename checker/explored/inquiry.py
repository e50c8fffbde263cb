"""A spec, read for an explored model and grounded in it. As on a trace, a name that no run has is false."""

from __future__ import annotations

from ...logic.errors import Span, UnsupportedError
from ...logic.formulas.nodes import (
    TRUE,
    Event,
    Formula,
    Op,
    conjunction,
    implication,
    names_in,
    negation,
    node,
    walk,
)
from ...logic.formulas.normal_form import ATOMS, observations
from ...logic.formulas.operators import ATTITUDES, OF_GROUPS, PATH_QUANTIFIERS
from ...logic.formulas.variables import atom_pattern
from ...logic.notes import Note
from ...logic.resolve.grounding import grounded
from ...logic.resolve.universe import Universe
from ...logic.resolve.vocabulary import Vocabulary
from ...logic.terms.matching import functor_of
from ...logic.terms.names import agent_value, name_of, term_of
from ...logic.terms.operations import Mismatch
from ...models.explicit import Relation
from ...models.explored.model import BASE_KINDS, ExploredModel, Truths
from ...models.explored.scope import predicate_in
from ...models.minds import OF_PROGRAMS, amended, model_formula
from ...models.model import Condition
from ...models.spec import Spec
from ...models.traces.messages import is_message
from ..bases.effects import goal_of
from ..driver import Query, uses_in
from ..names import Name, Names, aimed_at, aims_in, message_content, names_of_term, names_of_values
from .bases import ExploredBases, InconsistentBase
from .graphs import may_be_starved
from .interest import ignores_pace, watched_by
from .replay import TURNS

NOT_APPLIED = {
    "agent": "`agent` blocks do not apply, as the agents' own bases give their attitudes",
    "frame": "`frame` does not apply: none is presumed of the agents' bases",
    "goal": "`goal` statements ask for an audit, which is made of traces only",
}
_OF_OTHER_RUNS = {Op.KNOW, *PATH_QUANTIFIERS}


class Inquiry:
    """The checks of a spec, and the explored model as they see it."""

    def __init__(self, explored: ExploredModel, spec: Spec) -> None:
        if misplaced := spec.first(*OF_PROGRAMS):
            raise misplaced.error("a spec cannot change the states or steps of an agent's runs")
        self.notes = [Note("no-effect", note) for kind, note in NOT_APPLIED.items() if spec.first(kind)]
        if explored.pending and spec.first("goal"):
            self.notes[-1] = Note(
                "no-effect", "the goals that `goal` statements name are audited on traces only"
            )
        spec = spec._replace(statements=tuple(s for s in spec.statements if s.kind not in NOT_APPLIED))
        model = explored.variant()
        model.closed_world |= spec.first("closed_world") is not None
        self.bases = ExploredBases(model)
        model.attitude_values = self.bases.column
        self._facts = _facts(model)
        vocabulary = self._vocabulary(model)
        self._universe = Universe(
            sorted(self._facts), sorted({event for label in model.labels for event in label})
        )
        self._universe.messages = {e for label in model.labels for e in label if is_message(e.name)}
        self._universe.agents |= dict.fromkeys(map(agent_value, model.agents))
        self._universe.add_names_in(
            *[c.formula for kind in BASE_KINDS for c in self.bases.members(kind).claims.values()]
        )
        bound = spec.bind(vocabulary)
        self.mismatches: dict[str, Mismatch] = {}
        """By the name of a check that they leave with no verdict."""
        self.as_written = {check.name: model_formula(bound.resolver, *check[1:3]) for check in bound.checks}
        givens = {model_formula(bound.resolver, *given): given[0].span for given in bound.givens}
        self.givens = {self._grounded(given, *self.as_written): span for given, span in givens.items()}
        self.premise = conjunction(self.givens)
        self.model = model = amended(model, bound).variant()
        assumed = conjunction([*givens, *[fair.formula for fair in model.fair]])
        self.has_fairness = bool(model.fair)
        """Of the spec's own."""
        self._assumed = [
            *givens,
            *[node(Op.ALWAYS, node(Op.EVENTUALLY, fair.formula)) for fair in model.fair],
        ]
        self.queries = [
            Query(
                check,
                self._grounded(self.as_written[check.name], check.name),
                uses_in(bound, assumed, self.as_written[check.name]),
            )
            for check in bound.checks
        ]
        model.fair = tuple(
            [fair._replace(formula=self._grounded(fair.formula, *self.as_written)) for fair in model.fair]
        )
        formulas = [
            self.premise,
            *[query.formula for query in self.queries],
            *[fair.formula for fair in model.fair],
        ]
        if refused := next((part.op for part in walk(*formulas) if part.op in OF_GROUPS), None):
            raise UnsupportedError(f"{refused} can be checked on a model, but not on an agent's runs")
        model.vocabulary = vocabulary._replace(atoms={*self._facts, *names_in(*formulas)})
        if self.queries:
            _give_turns(model)
        if any(part.op is Op.KNOW for part in walk(*formulas)):
            for agent, minds in zip(model.agents, zip(*model.minds, strict=True), strict=False):
                model.relations[agent, Op.KNOW] = _alike(minds)

    def _grounded(self, formula: Formula, *checks: str) -> Formula:
        """The named checks rest on it."""
        try:
            return grounded(formula, self._universe, is_complete=True)
        except Mismatch as mismatch:
            self.mismatches |= dict.fromkeys(checks, mismatch)
            return TRUE

    def _vocabulary(self, model: ExploredModel) -> Vocabulary:
        events: dict[str, list[str]] = {agent: [] for agent in model.agents}
        for agent, name in sorted({event for label in model.labels for event in label}):
            events.setdefault(agent, []).append(name)
        aims = [claim for kind in (Op.GOAL, Op.INT) for claim in self.bases.members(kind).claims.values()]
        goals = dict.fromkeys(map(goal_of, aims))
        return Vocabulary(
            agents=list(events), events=events, goals=[goal.formula for goal in goals], has_data=True
        )

    def shortfall(self, check: str) -> Note | None:
        """Why the model, as it was explored, cannot answer the check."""
        model, formula = self.model, self.as_written[check]
        has, needs = model.interest.watched, watched_by(formula, *self._assumed)
        is_unwatched = has is not None and not (needs and has.covers(needs))
        if is_unwatched or (model.is_reduced and not ignores_pace(formula, self._assumed)):
            return Note("not-explored", "the model was explored for other checks; explore it for this one")
        for leaf in observations(formula, *self._assumed):
            if leaf.op is Op.DES and (why := model.cannot_show.get("desires")):
                return Note("cannot-show", f"these runs cannot show desires: {why}")
            for part in walk(leaf) if leaf.op in (Op.BEL, Op.MB) and model.unlisted else ():
                name = predicate_in(functor_of(atom_pattern(part)) or "") if part.op in ATOMS else ""
                if why := model.unlisted.get(name):
                    return Note(
                        "cannot-show", f"the rules for {name} {why}, so what they conclude is not known"
                    )
                if name in model.unlisted and not (
                    part.op is Op.ATOM and part.name in model.interest.questions
                ):
                    mend = (
                        "explore it for this check"
                        if part.op is Op.ATOM
                        else "ask with values, or quantify over a set"
                    )
                    return Note(
                        "cannot-show", f"the rules for {name} need values for their arguments; {mend}"
                    )
        return None

    def demand(self, formula: Formula) -> Formula:
        return implication(self.premise, formula)

    def clashes(self, formula: Formula) -> list[InconsistentBase]:
        """Where a base that the check asks about is inconsistent, nearest first."""
        leaves = [leaf for leaf in observations(self.premise, formula) if leaf.op in ATTITUDES]
        asked = {
            (Op.BEL if leaf.op is Op.MB else leaf.op, str(holder))
            for leaf in leaves
            for holder in leaf.holders
        }
        return sorted(
            InconsistentBase(state, kind, agent, members)
            for kind, agent in asked
            if kind in BASE_KINDS
            for state, members in self.bases.clashes(kind, agent).items()
        )

    def names(self) -> Names:
        names = Names(has_facts=bool(self._facts))
        names.goals = aimed_at(aims_in(self.as_written.values()), self.model.vocabulary.goals or ())
        names.add([Name("agent", agent) for agent in self.model.agents])
        for agent, action, _ in self._universe.events:
            names.add(
                [Name("agent", name_of(agent)), *names_of_term("action", action), *names_of_values(action)]
            )
        sent = [functor_of(message_content(action)) for _, action, _ in self._universe.events]
        names.add([Name("message", functor) for functor in sent if functor])
        for _, atom, _ in self._universe.atoms:
            names.add([*names_of_term("predicate", atom), *names_of_values(atom)])
        for kind, written in (
            ("predicate", self.model.written_atoms),
            ("action", self.model.written_actions),
        ):
            for value in map(term_of, written):
                names.add([*names_of_term(kind, value), *names_of_values(value)])  # type: ignore[arg-type]
        return names


def _give_turns(model: ExploredModel) -> None:
    """Leave out the runs that pass somebody over for ever. Each such step gets an event that says so."""
    starved = [Event(TURNS, name) for name in may_be_starved(model)]
    if starved:
        model.labels = [
            (*label, *[event for event in starved if event.name in aside.passed_over])
            for label, aside in zip(model.labels, model.asides, strict=True)
        ]
        taken = [negation(node(Op.DONE, node(Op.EVENT, data=event))) for event in starved]
        model.fair += tuple([Condition(formula, Span(model.file)) for formula in taken])


def speaks_of_one_run(formula: Formula) -> bool:
    parts = walk(formula, enter=lambda part: part.op not in (*BASE_KINDS, Op.MB))
    return not any(part.op in _OF_OTHER_RUNS for part in parts)


def _facts(model: ExploredModel) -> frozenset[str]:
    return frozenset[str]().union(*{each.atoms for each in model.valuations if isinstance(each, Truths)})


def _alike(minds: tuple[int, ...]) -> Relation:
    groups: dict[int, list[int]] = {}
    for state, mind in enumerate(minds):
        groups.setdefault(mind, []).append(state)
    places = {mind: place for place, mind in enumerate(groups)}
    return Relation([places[mind] for mind in minds], list(map(tuple, groups.values())))
