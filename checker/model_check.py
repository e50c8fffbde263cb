"""Checks a spec on a model, and says what a reader should know beside each verdict."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from ..logic.core import core
from ..logic.errors import InputError
from ..logic.frames import COHEN_LEVESQUE
from ..logic.nodes import FALSE, TRUE, Event, Formula, Op, conjunction, negation, walk
from ..logic.printer import reading_in_doubt
from ..logic.resolve import Resolver
from ..models.explicit import ExplicitModel
from ..models.minds import amended, links_in, model_formula
from ..models.model import Model
from ..models.program import Program
from ..models.spec import BoundSpec, Spec
from .budget import OutOfBudget, report_progress, tick
from .engine import refuse_undefined, with_engine
from .evidence import Narrator, way_to
from .prover.decide import surely_valid
from .results import Report, Result, Verdict
from .semantics import Semantics
from .vacuity import premises

MAX_LISTED = 8
MAX_PREMISE_NOTES = 3


def check_model(model: Model, spec: Spec, report: Report) -> None:
    """The spec's checks, or the model's own if the spec has none. The `given`s of both apply."""
    if misplaced := spec.first("var", "action_rule", "observes", "init", "composition"):
        raise misplaced.error(
            "a spec can add clauses to a model's agents, but not change its states or steps"
        )
    own, added = (
        BoundSpec(model.spec, Resolver(model.vocabulary, model.scope)),
        spec.bind(model.vocabulary, model.scope),
    )
    model = amended(model, added)
    source = added if added.checks else own
    formulas = [model_formula(source.resolver, check.syntax, check.bound) for check in source.checks]
    givens = {model_formula(b.resolver, *given): given[0].span for b in (own, added) for given in b.givens}
    premise = conjunction(givens)
    results = [
        Result(
            model.file,
            check.name,
            check.syntax.text,
            expected=Verdict.FAILS if check.expected_to_fail else None,
        )
        for check in source.checks
    ]
    report.results += results

    places = givens | {f: check.syntax.span for f, check in zip(formulas, source.checks, strict=True)}

    def survey(semantics: Semantics[Any]) -> None:
        for formula, span in places.items():
            refuse_undefined(semantics.space, formula, span)
        _describe(semantics, report)
        if premise is not TRUE and not semantics.has_run(core(premise)):
            raise InputError("no run satisfies all that is `given`", next(iter(givens.values())))

    with_engine(model, survey)
    for number, (result, formula) in enumerate(zip(results, formulas, strict=True), 1):
        report_progress(f"check {number} of {len(results)}: {result.name}")
        try:
            with_engine(model, functools.partial(_decide, formula, premise, result))
        except OutOfBudget as stop:
            decided = result.verdict is not Verdict.UNKNOWN
            result.notes.append(f"not explained in full: {stop}" if decided else str(stop))


def _decide(formula: Formula, premise: Formula, result: Result, semantics: Semantics[Any]) -> None:
    tick()
    reading = reading_in_doubt(formula, result.formula)
    result.notes = [f"read as {reading}"] if reading else []
    narrator = Narrator(semantics)
    if semantics.has_run(core(conjunction([premise, negation(formula)]))):
        result.verdict = Verdict.FAILS
        result.evidence, notes = narrator.run_where(formula, False, premise)
        result.notes += notes
        return
    # Vacuity is settled first, so that an interruption cannot leave a bare pass.
    demanded = premises(formula)
    unmet = [p for p in demanded if not semantics.has_run(core(conjunction([premise, p.occurs])))]
    unmet = [p for p in unmet if not any(other.sole and not p.sole for other in unmet)]
    result.vacuous = bool(unmet) and (unmet[0].sole or len(unmet) == len(demanded))
    result.notes += [found.note for found in unmet[: 1 if unmet and unmet[0].sole else MAX_PREMISE_NOTES]]
    result.verdict = Verdict.HOLDS
    result.notes += _by_frame_alone(semantics.space.model, formula)
    if any(part.op is Op.SOME_RUN for part in walk(formula, enter=_is_outer_layer)):
        told, _ = narrator.run_where(formula, True, premise)
        result.evidence = told.worlds[0] if len(told.worlds) == 1 else told


def _is_outer_layer(formula: Formula) -> bool:
    return formula.op in (Op.DEFINED, Op.AND, Op.OR, Op.IMPLIES, Op.FORALL, Op.EXISTS)


def _by_frame_alone(model: Model, formula: Formula) -> Iterator[str]:
    listed = isinstance(model, ExplicitModel) and any(
        attitude is not Op.KNOW for _, attitude in model.relations
    )
    if surely_valid(formula, model.frame):
        yield f"holds by the frame alone: it is true in every model of the frame {model.frame.name}"
    elif not listed and any(links_in(formula)) and surely_valid(formula, COHEN_LEVESQUE):
        yield "holds by the frame alone: assumes, wants and intends always give a cohen-levesque frame"


def _describe(semantics: Semantics[Any], report: Report) -> None:
    space = semantics.space
    states, dead_ends = space.count(space.graph.nodes), space.count(space.dead_ends)
    idle = list(map(str, _never_enabled(semantics)))
    report.summary = f"{_amount(states)} state{'s' * (states != 1)}"
    report.details |= {"states": states, "dead_ends": dead_ends, "never_enabled": idle}
    report.notes, report.evidence = [], []
    if idle:
        more = f" and {len(idle) - MAX_LISTED:,} more" if idle[MAX_LISTED:] else ""
        report.notes.append(f"never enabled: {', '.join(idle[:MAX_LISTED])}{more}")
    if dead_ends:
        report.notes.append(
            f"{_amount(dead_ends)} dead end{'s' * (dead_ends > 1)}, where nothing more can happen"
        )
        report.evidence.append(way_to(space, space.dead_ends, "A way to one"))


def _amount(count: int) -> str:
    if count < 10**15:
        return f"{count:,}"
    from decimal import Decimal

    return f"{Decimal(count):.2e}".replace("e+", "×10^")


def _never_enabled(semantics: Semantics[Any]) -> list[Event]:
    space, model = semantics.space, semantics.space.model
    events = [Event(agent, name) for agent, names in model.vocabulary.events.items() for name in names]
    if isinstance(model, ExplicitModel):
        carried = {event for label in model.labels for event in label}
        return [event for event in events if event not in carried]
    assert isinstance(model, Program)
    idle = {
        e
        for e, guard in model.guards.items()
        if space.graph.is_empty(space.condition(guard) & space.graph.nodes)
    }
    # Arguments that a guard rules out by constants, as in `move(x, y) when x != y`, are no surprise.
    used = {(event.agent, event.name.partition("(")[0]) for event in events if event not in idle}
    return [
        event
        for event in events
        if event in idle
        and not (model.guards[event] is FALSE and (event.agent, event.name.partition("(")[0]) in used)
    ]
