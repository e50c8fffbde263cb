"""From a spec's checks to results, for every kind of subject, with the rules for `given` and vacuity."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..logic.errors import InputError, Span
from ..logic.formulas.nodes import TRUE, Formula, conjunction
from ..logic.formulas.precedence import reading_in_doubt
from ..logic.notes import Note
from ..models.spec import BoundSpec, Check
from .budget import OutOfBudget, report_progress
from .doubts import doubt, settle_doubts
from .memo import Memo
from .names import Uses, uses_of
from .results import Report, Result, Verdict, unfinished
from .vacuity import vacuity_of


class Query(NamedTuple):
    """A check, read for one subject."""

    check: Check
    formula: Formula
    uses: Uses | None = None
    """For a subject whose names are not declared."""


def uses_in(bound: BoundSpec, *formulas: Formula) -> Uses:
    """Without the names that the spec vouches for."""
    uses, known = uses_of(*formulas), bound.spec.known_names
    return uses._replace(
        names=tuple([name for name in uses.names if name.text.strip('"') not in known]),
        facts=tuple([fact for fact in uses.facts if fact[0].partition("(")[0] not in known]),
        taken_apart=uses.taken_apart.difference(known),
        capitals=frozenset(bound.resolver.capitals),
        bound_functors=frozenset(bound.resolver.bound_functors),
    )


class Judge(ABC):
    """What one kind of subject can answer. Each answer is of the runs that satisfy all that is `given`."""

    has_one_run = False
    """So it may well not satisfy what is given. For a subject with many, that is an error."""

    def __init__(self, queries: Sequence[Query], givens: Mapping[Formula, Span]) -> None:
        self.queries = queries
        self.givens = givens
        self.given = conjunction(givens)

    @abstractmethod
    def survey(self, report: Report) -> None:
        """Describe the subject, and refuse what cannot be checked on it. It may settle results on the way."""

    @abstractmethod
    def decide(self, query: Query, result: Result) -> Verdict:
        """It adds to the result what shows a failure, or why there is no verdict."""

    @abstractmethod
    def occurs(self, formula: Formula) -> bool:
        """Some run has it true at its start. The formula is `true`, or says that a premise occurs."""

    def doubts(self, query: Query, verdict: Verdict) -> list[Note]:
        """Signs in the subject that the verdict is not on what the check's author meant."""
        return []

    def vacuity(self, query: Query) -> list[Note]:
        """Why a pass is vacuous, if it is so although its premises occur."""
        return []

    @abstractmethod
    def qualify(self, query: Query, result: Result) -> None:
        """Add what else a reader should know beside a verdict."""


def blank_result(file: str, check: Check) -> Result:
    expected = Verdict.FAILS if check.expected_to_fail else None
    return Result(file, check.name, check.syntax.text, expected=expected)


def drive(judge: Judge, report: Report) -> None:
    """Add a result for each query. The report is worth reading at any moment."""
    results = [blank_result(report.file, query.check) for query in judge.queries]
    report.results += results
    judge.survey(report)
    occurs = Memo(judge.occurs).__getitem__
    due = [pair for pair in zip(judge.queries, results, strict=True) if pair[1].verdict is Verdict.UNKNOWN]
    if (due or not results) and judge.given is not TRUE and not judge.has_one_run and not occurs(TRUE):
        raise InputError("no run satisfies all that is `given`", next(iter(judge.givens.values())))
    for query, result in due:
        try:
            _fill(judge, query, result, occurs)
        except OutOfBudget as stop:
            is_decided = result.verdict is not Verdict.UNKNOWN
            result.notes.append(unfinished(f"not explained in full: {stop}" if is_decided else stop))
    report_progress("")
    if not (report.names and report.names.is_shared):
        settle_doubts([report])


def _fill(judge: Judge, query: Query, result: Result, occurs: Callable[[Formula], bool]) -> None:
    report_progress(f"deciding {result.name}")
    if reading := reading_in_doubt(query.formula, result.formula):
        result.notes.append(Note("read-as", f"read as {reading}"))
    result.uses = query.uses
    verdict = judge.decide(query, result)
    # Doubts and vacuity are settled first, so that an interruption cannot leave a bare pass.
    doubts = judge.doubts(query, verdict)
    if verdict is Verdict.HOLDS and not doubts:
        if judge.given is TRUE or occurs(TRUE):
            result.vacuous, notes = vacuity_of(query.formula, occurs)
        else:
            result.vacuous, notes = (
                True,
                [Note("vacuous", "vacuous: what is given does not hold of this trace")],
            )
        if not result.vacuous and (causes := judge.vacuity(query)):
            result.vacuous, notes = True, causes
        result.notes += notes
    result.verdict = verdict
    if doubts:
        doubt(result, doubts)
    report_progress(f"explaining {result.name}")
    judge.qualify(query, result)
