"""What checking yields: a result for each check, and a report for each subject, also as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

from ..logic.notes import Note as Note
from .evidence import Evidence as Evidence
from .evidence import Moment as Moment
from .evidence import ProofLine as ProofLine
from .evidence import Table as Table
from .names import Names, Uses
from .text import Line, Role, derivation_lines, evidence_lines, safe_line, table_lines


def unfinished(cause: object) -> Note:
    """Says that a limit or Ctrl-C cut the work short."""
    return Note("unfinished", str(cause))


class Verdict(StrEnum):
    """The answer to a check. `PENDING` waits for more of a trace; `UNKNOWN` could not be decided."""

    HOLDS = "holds"
    FAILS = "fails"
    PENDING = "pending"
    UNKNOWN = "unknown"


class Status(IntEnum):
    """What a result, a report or a whole command comes to. Its number is the exit status."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def worst(statuses: Iterable[Status]) -> Status:
    """Nothing to judge is no pass."""
    return min(set(statuses), key=_WORST_FIRST.index, default=Status.UNDECIDED)


def _status(verdict: Verdict, expected: Verdict | None) -> Status:
    if verdict is (expected or Verdict.HOLDS):
        return Status.PASSED
    return Status.FAILED if verdict in (Verdict.HOLDS, Verdict.FAILS) else Status.UNDECIDED


_WORST_FIRST = (Status.BAD_INPUT, Status.FAILED, Status.UNDECIDED, Status.PASSED)
_STATUSES = {expected: {each: _status(each, expected) for each in Verdict} for expected in (None, *Verdict)}
"""By what is expected, and by the verdict."""
_MARKS = {Verdict.HOLDS: "✓", Verdict.FAILS: "✗", Verdict.PENDING: "…", Verdict.UNKNOWN: "?"}


@dataclass
class Result:
    """The verdict of one check or claim, with its notes and evidence."""

    file: str
    name: str
    formula: str
    verdict: Verdict = Verdict.UNKNOWN
    expected: Verdict | None = None
    """Set if a check is expected to fail, and in case studies."""
    notes: list[Note] = field(default_factory=list)
    vacuous: bool = False
    """It holds, but a premise never does; a note says which."""
    tables: list[Table] = field(default_factory=list)
    evidence: Evidence | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """More keys for the JSON form."""
    doubts: list[Note] = field(default_factory=list)
    """Those of its notes that are signs that the check does not ask what its author meant."""
    doubted: Verdict | None = None
    """The verdict that they have made `unknown`."""
    uses: Uses | None = None
    refused: bool = False
    """`--strict` counts it as a failure."""
    derivation: tuple[ProofLine, ...] = ()
    """The argument for a claim that was proved, if a short one was found."""

    @property
    def status(self) -> Status:
        return Status.FAILED if self.refused else _STATUSES[self.expected][self.verdict]

    @property
    def surprises(self) -> bool:
        """It was decided, and not as expected."""
        return _STATUSES[self.expected][self.verdict] is Status.FAILED

    @property
    def undecided(self) -> bool:
        return _STATUSES[self.expected][self.verdict] is Status.UNDECIDED

    def __bool__(self) -> bool:
        """So that `assert check(...)` cannot pass by accident."""
        return self.verdict is Verdict.HOLDS

    def __str__(self) -> str:
        return "\n".join(line.text for line in result_lines(self))


@dataclass
class Report:
    """The results for one model, trace or spec.

    Engines fill it in as they go, so that it is worth printing after a timeout or Ctrl-C.
    """

    file: str
    summary: str = ""
    results: list[Result] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    names: Names | None = None
    """Those that a log has. A model has no need of them, as an unknown name is an error there."""
    refused: bool = False
    """`--strict` counts it as a failure, whatever its results."""

    @property
    def status(self) -> Status:
        if "error" in self.details:
            return Status.BAD_INPUT
        return Status.FAILED if self.refused else worst([result.status for result in self.results])

    def mark_unfinished(self, cause: str) -> None:
        if not self.results:
            self.results.append(Result(self.file, "(not reached)", "(not reached)"))
        for result in self.results:
            if result.verdict is Verdict.UNKNOWN and cause not in result.notes:
                result.notes.append(unfinished(cause))

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def __bool__(self) -> bool:
        return self.status is Status.PASSED

    def __str__(self) -> str:
        return "\n".join(line.text for line in report_lines(self))


def status_of(reports: Sequence[Report]) -> Status:
    """Of a command. A file with nothing to check counts only if no other has anything."""
    return worst([each.status for each in reports if each.results or each.status is not Status.UNDECIDED])


def make_strict(reports: Iterable[Report]) -> None:
    """Count as a failure a pass that is vacuous, doubted or warned of, and a file with nothing to check."""
    for report in reports:
        for result in report.results:
            has_warning = bool(result) and any(note.is_warning for note in result.notes)
            if not result.surprises and (result.vacuous or result.doubts or has_warning):
                cause = "a doubt" if result.doubts else "a vacuous pass" if result.vacuous else "a warning"
                result.refused = True
                result.notes.append(_refusal(cause))
        is_unchecked = not report.results and "error" not in report.details
        if is_unchecked or any(note.is_warning for note in report.notes):
            report.refused = True
            report.notes.append(_refusal("a file with nothing to check" if is_unchecked else "a warning"))


def _refusal(cause: str) -> Note:
    return Note("strict", f"--strict counts {cause} as a failure")


def report_lines(report: Report) -> Iterator[Line]:
    yield safe_line(f"{report.file}: {report.summary}" if report.summary else report.file, "heading")
    for note in report.notes:
        yield safe_line(f"  note: {note}", "doubt")
    for evidence in report.evidence:
        yield from evidence_lines(evidence, "    ")
    for table in report.tables:
        yield from (Line(""), *table_lines(table))
    yield Line("")
    width = min(24, max([len(r.name) for r in report.results if r.name != r.formula], default=0))
    for result in report.results:
        yield from result_lines(result, width)
        if (result.evidence or result.tables or result.derivation) and result is not report.results[-1]:
            yield Line("")


def result_lines(result: Result, name_width: int = 0) -> Iterator[Line]:
    remark = ""
    if result.verdict in (Verdict.PENDING, Verdict.UNKNOWN):
        remark = str(result.verdict)
    elif result.expected not in (None, Verdict.HOLDS) or (result.expected and result.surprises):
        remark = f"expected: {result.expected}" if result.surprises else "fails, as expected"
    elif result.vacuous:
        remark = "vacuously"
    name = "" if result.name == result.formula else f"{result.name:<{name_width}}   "
    is_failure = result.status is Status.FAILED
    role: Role = "bad" if is_failure else "doubt" if result.undecided or result.vacuous else "good"
    mark = _MARKS[Verdict.FAILS if result.refused else result.verdict]
    yield safe_line(f"{mark} {name}{result.formula}{f'   ({remark})' if remark else ''}", role)
    for note in result.notes:
        yield safe_line(f"    {note}", "aside")
    for table in result.tables:
        yield Line("")
        yield from (line._replace(text="  " + line.text) for line in table_lines(table))
    if result.evidence:
        yield Line("")
        yield from evidence_lines(result.evidence, "  ")
    if result.derivation:
        yield Line("")
        yield from derivation_lines(result.derivation, "  ")
