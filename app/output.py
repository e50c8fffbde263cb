"""Reports on the terminal and as JSON, and the exit status that goes with them."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NoReturn

import click

from ..checker.results import (
    Evidence,
    Moment,
    Note,
    Report,
    Result,
    Status,
    Verdict,
    make_strict,
    report_lines,
    status_of,
    worst,
)
from ..checker.text import Line, Role, counted, printable
from ..logic.errors import FileError, InputError, Span

BAD_INPUT, UNDECIDED = int(Status.BAD_INPUT), int(Status.UNDECIDED)
"""Exit statuses."""
IS_STRICT = "intently.is_strict"
"""In a command's `meta`: it was given `--strict`."""
OWES_JSON = "intently.owes_json"
"""In a command's `meta`: it was given `--json`, and has not printed its one document yet."""

_STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "doubt": {"fg": "yellow"},
    "aside": {"dim": True},
}
_ROLES: dict[Status, Role] = {Status.PASSED: "good", Status.UNDECIDED: "doubt"}
_STATUS_NAMES = {status: status.name.lower() for status in Status}
_KIND = attrgetter("verdict", "expected", "vacuous", "refused")
"""All that a tally tells results apart by."""
_AS_ABOVE = Note("as-above", "for the same doubt as above")


def print_lines(lines: Iterable[Line]) -> None:
    coloured = not os.environ.get("NO_COLOR")
    texts = [
        click.style(text, **_STYLES[role]) if coloured and role in _STYLES else text for text, role in lines
    ]
    click.echo("\n".join(texts))


def print_error(error: Exception) -> None:
    lines = str(_as_input_error(error)).split("\n")
    click.echo("error: " + "\n".join(map(printable, lines)), err=True)


def print_error_json(error: Exception) -> None:
    """It has no `results`, so that no reader takes it for a run in which nothing failed."""
    print_json(_error_json(Note.of_error(_as_input_error(error))))


def _as_input_error(error: Exception) -> InputError:
    if isinstance(error, OSError):
        return FileError(error.strerror or str(error), Span(str(error.filename)) if error.filename else None)
    return error if isinstance(error, InputError) else InputError(str(error))


def print_reports(reports: Sequence[Report], as_json: bool) -> None:
    if as_json:
        print_json(reports_json(reports))
        return
    print_each(reports)
    print_tally(reports)


def print_each(reports: Iterable[Report]) -> None:
    """A doubt is spelt out for the first file that has it."""
    said: set[Note] = set()
    for report in reports:
        results = [_without(result, said.intersection(result.doubts)) for result in report.results]
        said.update(*[result.doubts for result in results])
        print_lines([*report_lines(replace(report, results=results)), Line("")])


def _without(result: Result, said: set[Note]) -> Result:
    if not said:
        return result
    notes = [note for note in result.notes if note not in said]
    return replace(result, notes=notes + [_AS_ABOVE] * bool(result.doubted))


def print_tally(reports: Sequence[Report]) -> None:
    if results := [result for report in reports for result in report.results]:
        text = tally(results).text
        if refused := sum(report.refused for report in reports):
            text += f"; {counted(refused, 'file')} failed under --strict"
        print_lines([Line(text, _ROLES.get(status_of(reports), "bad"))])


def print_json(document: object) -> None:
    if context := click.get_current_context(silent=True):
        context.meta[OWES_JSON] = False
    click.echo(json.dumps(document, default=str, check_circular=False))


def tally(results: Sequence[Result]) -> Line:
    kinds = [*map(_KIND, results)]
    examples, counts = dict(zip(kinds, results, strict=True)), Counter[str]()
    for kind, count in Counter(kinds).items():
        counts[_outcome(examples[kind])] += count
    parts = ", ".join(
        f"{count:,} {outcome}" for outcome, count in sorted(counts.items(), key=lambda c: -c[1])
    )
    status = worst([result.status for result in examples.values()])
    return Line(f"{counted(len(results), 'check')}: {parts}", _ROLES.get(status, "bad"))


def _outcome(result: Result) -> str:
    if result.refused:
        return "failed under --strict"
    if result.verdict is Verdict.HOLDS:
        return "held unexpectedly" if result.surprises else "held vacuously" if result.vacuous else "held"
    if result.verdict is Verdict.FAILS:
        return "failed" if result.surprises else "failed as expected"
    return str(result.verdict)


def exit_status(results: Iterable[Result]) -> int:
    """For a command that has done its work even if it gives no verdict."""
    return int(worst([Status.PASSED, *[result.status for result in results]]))


def heed_strict(reports: Iterable[Report]) -> None:
    """Before anything is printed or written, so that it all agrees with the exit status."""
    if click.get_current_context().meta.get(IS_STRICT):
        make_strict(reports)


def finish(reports: Sequence[Report], as_json: bool) -> NoReturn:
    """Print the reports, and exit with the status that they call for."""
    heed_strict(reports)
    print_reports(reports, as_json)
    sys.exit(int(status_of(reports)))


def reports_json(reports: Sequence[Report]) -> dict[str, Any]:
    return {
        "results": [result_json(result) for report in reports for result in report.results],
        "files": [
            {
                "file": report.file,
                "summary": report.summary,
                "status": _STATUS_NAMES[report.status],
                **notes_json(report.notes),
                "evidence": [_evidence_json(evidence) for evidence in report.evidence],
                "tables": [table._asdict() for table in report.tables],
                **report.details,
                **(_error_json(report.details["error"]) if "error" in report.details else {}),
            }
            for report in reports
        ],
    }


def result_json(result: Result) -> dict[str, Any]:
    return {
        "file": result.file,
        "name": result.name,
        "formula": result.formula,
        "verdict": result.verdict,
        **({"expected": result.expected} if result.expected else {}),
        "vacuous": result.vacuous,
        "status": _STATUS_NAMES[result.status],
        **notes_json(result.notes),
        "tables": [table._asdict() for table in result.tables],
        "evidence": result.evidence and _evidence_json(result.evidence),
        **({"derivation": [line._asdict() for line in result.derivation]} if result.derivation else {}),
        **result.details,
    }


def notes_json(notes: Sequence[Note]) -> dict[str, Any]:
    details = [
        {"code": note.code, "text": note.message, "place": _place_json(note.span), "warning": note.is_warning}
        for note in notes
    ]
    return {"notes": notes, "note_details": details}


def _error_json(error: Note) -> dict[str, Any]:
    return {"error": error, "error_details": {"code": error.code, "place": _place_json(error.span)}}


def _place_json(span: Span | None) -> dict[str, Any] | None:
    return span and {"file": span.file, "line": span.line or None, "column": span.column or None}


def _moment_json(moment: Moment) -> dict[str, Any]:
    fields = moment._asdict()
    if account := fields.pop("account"):
        received, sent = account.received and account.received._asdict(), [m._asdict() for m in account.sent]
        fields["account"] = account._asdict() | {"received": received, "sent": sent}
    return fields


def _evidence_json(evidence: Evidence) -> dict[str, Any]:
    return {
        "title": evidence.title,
        "moments": [_moment_json(moment) for moment in evidence.moments],
        **({"lanes": evidence.lanes} if evidence.lanes else {}),
        "loop": evidence.loop,
        "worlds": [_evidence_json(world) for world in evidence.worlds],
    } | ({"lookalike": evidence.lookalike._asdict()} if evidence.lookalike else {})
