"""Checks a spec on a model, and says what a reader should know beside each verdict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...logic.errors import InputError, Span
from ...logic.formulas.nodes import TRUE, Formula, Op, node, walk
from ...logic.notes import Note
from ...logic.resolve.resolver import Resolver
from ...models.minds import OF_PROGRAMS, M, amended, model_formula
from ...models.model import Model
from ...models.program import Program
from ...models.spec import BoundSpec, Spec
from ..budget import Undecided, current_budget, report_progress, tick
from ..driver import Judge, Query, drive
from ..models.engine import narrated, refuse_undefined, with_engine
from ..models.overview import describe
from ..models.question import Question
from ..models.semantics import Semantics
from ..models.variants import Variant, variants_of
from ..results import Report, Result, Verdict
from .clauses import ClauseProver
from .early import AllDecided, EarlyVerdicts
from .excuses import ExcuseFinder
from .forgetting import lack_of_recall
from .hints import by_frame_alone, passed_over, starved_coalition
from .information import information_notes

_OUTER_LAYER = (Op.DEFINED, Op.AND, Op.OR, Op.IMPLIES, Op.FORALL, Op.EXISTS)


def check_model(model: Model, spec: Spec, report: Report) -> None:
    model, queries, givens = posed(model, spec)
    is_own = all(query.check.syntax.kind == "resolved" for query in queries)
    is_as_mcmas = isinstance(model, Program) and model.fixed_agents and is_own
    drive((FixedProtocolJudge if is_as_mcmas else ModelJudge)(model, queries, givens), report)


def posed(model: M, spec: Spec) -> tuple[M, list[Query], dict[Formula, Span]]:
    """The model as the spec amends it, the spec's checks or else its own, and the `given`s of both."""
    if misplaced := spec.first(*OF_PROGRAMS):
        raise misplaced.error(
            "a spec can add clauses to a model's agents, but not change its states or steps"
        )
    own = BoundSpec(model.spec, Resolver(model.vocabulary, model.scope))
    added = spec.bind(model.vocabulary, model.scope)
    source, model = added if added.checks else own, amended(model, added)
    givens = {model_formula(b.resolver, *given): given[0].span for b in (own, added) for given in b.givens}
    queries = [Query(check, model_formula(source.resolver, *check[1:3])) for check in source.checks]
    return model, queries, givens


class ModelJudge(Judge):
    """The judge of all the runs of a model."""

    def __init__(self, model: Model, queries: Sequence[Query], givens: Mapping[Formula, Span]) -> None:
        super().__init__(queries, givens)
        self.model = model
        self._variants: list[Variant] = []
        self._clauses = ClauseProver(model)
        self._excuses = ExcuseFinder(model)

    def survey(self, report: Report) -> None:
        report.details["seconds"] = current_budget().spent = {}
        report_progress("surveying the model")
        try:
            with_engine(self.model, lambda semantics: self._survey(semantics, report), self._onlooker(report))
        except AllDecided:
            text = (
                "the checks were decided before all states were found, so errors and dead ends may be unseen"
            )
            may_mislead = isinstance(self.model, Program) and bool(self.model.faults) and any(report.results)
            report.summary = "states not counted"
            report.notes = [Note("unexplored", text, is_warning=may_mislead)]
            return
        if self.queries:
            self.find_variants()
        else:
            report.notes.append(
                Note("no-checks", "there is nothing to check; add a check, or use -f or --spec")
            )

    def _onlooker(self, report: Report) -> EarlyVerdicts | None:
        def judged(stand_in: Program, query: Query) -> Result:
            spent, judge = current_budget().spent, ModelJudge(stand_in, [query], self.givens)
            try:
                drive(judge, inner := Report(report.file))
            finally:
                current_budget().spent = spent
            return inner.results[0]

        if not isinstance(self.model, Program) or self.model.fixed_agents or not self.queries:
            return None
        checks = list(zip(self.queries, report.results[-len(self.queries) :], strict=True))
        return EarlyVerdicts(self.model, checks, self.given, judged)

    def find_variants(self) -> None:
        self._variants = with_engine(self.model, lambda semantics: [*variants_of(self.model, semantics)])

    def refuse_undefined(self, semantics: Semantics[Any]) -> None:
        for formula, span in [
            *self.givens.items(),
            *[(q.formula, q.check.syntax.span) for q in self.queries],
        ]:
            refuse_undefined(semantics, formula, span)

    def _survey(self, semantics: Semantics[Any], report: Report) -> None:
        self.refuse_undefined(semantics)
        describe(semantics.space, semantics.base.graph.nodes, report)

    def occurs(self, formula: Formula) -> bool:
        try:
            return with_engine(self.model, Question.about(formula, True, self.given).has_run)
        except Undecided:
            return True

    def decide(self, query: Query, result: Result) -> Verdict:
        refutation = Question.about(query.formula, False, self.given)

        def refute(semantics: Semantics[Any]) -> Verdict:
            tick()
            if not refutation.has_run(semantics):
                return Verdict.HOLDS
            result.verdict = Verdict.FAILS
            report_progress(f"explaining {result.name}")
            result.evidence, notes = narrated(semantics, refutation)
            result.notes += notes
            return Verdict.FAILS

        return with_engine(self.model, refute)

    def doubts(self, query: Query, verdict: Verdict) -> list[Note]:
        return self._overturning(query, verdict, as_doubts=True)

    def vacuity(self, query: Query) -> list[Note]:
        if not self.model.clauses or self.model.logged:
            return []
        return self._clauses.vacuity(query.formula) or self._excuses.vacuity(query.formula, self.given)

    def _overturning(self, query: Query, verdict: Verdict, as_doubts: bool) -> list[Note]:
        """A note for each variant that has the other verdict: those that raise a doubt, or the others."""
        refutation, fails = Question.about(query.formula, False, self.given), verdict is Verdict.FAILS
        # An ISPL file's own formulas keep MCMAS's verdicts.
        may_doubt = fails == query.check.expected_to_fail and query.check.syntax.kind != "resolved"
        notes = []
        for variant in [each for each in self._variants if as_doubts == (may_doubt and bool(each.mend))]:
            try:
                if verdict is not Verdict.UNKNOWN and with_engine(variant.model, refutation.has_run) != fails:
                    notes.append(variant.note("hold" if fails else "fail", as_doubts))
            except InputError:
                # A variant that has no fair run tells nothing.
                self._variants.remove(variant)
        return notes

    def qualify(self, query: Query, result: Result) -> None:
        formula, fails = query.formula, result.verdict is Verdict.FAILS
        refutation = Question.about(formula, False, self.given)
        if result.verdict is Verdict.HOLDS:
            result.notes += self.by_frame_alone(query)
            with_engine(
                self.model, lambda semantics: self._qualify_pass(semantics, formula, refutation, result)
            )
        if self._variants and not with_engine(self.model, lambda semantics: semantics.space.is_costly):
            result.notes += self._overturning(query, result.verdict, as_doubts=False)
        result.notes += information_notes(self.model, refutation, result.verdict)
        if fails:
            result.notes += starved_coalition(self.model, formula, refutation)
            # An ISPL file's own formulas are meant without recall, and trying it costs more than they do.
            if not query.check.expected_to_fail and query.check.syntax.kind != "resolved":
                result.notes += lack_of_recall(self.model, refutation)
            result.notes += passed_over(self.model, formula, result.evidence)

    def by_frame_alone(self, query: Query) -> list[Note]:
        return list(by_frame_alone(self.model, query.formula))

    def _qualify_pass(
        self, semantics: Semantics[Any], formula: Formula, refutation: Question, result: Result
    ) -> None:
        notes = []
        on_runs = not (refutation.any_path or refutation.wanted.is_state_formula)
        if semantics.may_stop and on_runs and not semantics.has_run(node(Op.NEXT, TRUE)):
            result.vacuous = True
            notes.append(
                Note("vacuous", "vacuous: it speaks of infinite paths, and every path ends in a deadlock")
            )
        if any(part.op is Op.SOME_RUN for part in walk(formula, enter=lambda part: part.op in _OUTER_LAYER)):
            witness = Question.about(formula, True, self.given)
            if witness.has_run(semantics):
                evidence = narrated(semantics, witness, broken=False)[0]
                result.evidence = evidence._replace(title="A witness")
        result.notes += notes


class FixedProtocolJudge(ModelJudge):
    """The judge of an ISPL file's own formulas under `--uniform`, each of which has a model of its own."""

    def find_variants(self) -> None:
        from .fixed_protocols import FixedProtocols

        assert isinstance(self.model, Program)
        self._protocols = FixedProtocols(self.model)

    def decide(self, query: Query, result: Result) -> Verdict:
        return self._protocols.decide(query.formula, self.given, result)

    def vacuity(self, query: Query) -> list[Note]:
        return self._protocols.vacuity(query.formula)

    def qualify(self, query: Query, result: Result) -> None:
        pass
