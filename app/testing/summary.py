"""One summary of many reports."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...checker.results import Report, Result, Status, Table, Verdict, result_lines
from ...checker.text import Line, counted, printable, table_lines
from ...logic.errors import shortened
from .rates import Rate, by_check, shortest_failures, split_tables

MAX_ROWS = 20

_LONGEST_VALUE = 40
_LONGEST_LIST = 48


class Wording(NamedTuple):
    """What a summary calls the logs, the places in one, and a pass whose premise never held."""

    log: str
    place: str
    vacuous: str


FILES = Wording("file", "line", "vacuously")
CONVERSATIONS = Wording("conversation", "message", "did not apply")


def summary_lines(reports: Sequence[Report], wording: Wording = FILES) -> Iterator[Line]:
    yield Line(headline(reports, wording), "heading")
    for table in summary_tables(reports, wording):
        yield from (Line(""), *table_lines(table))
    for result in [*shortest_failures(reports).values()][:MAX_ROWS]:
        yield from (Line(""), Line(printable(f"The shortest, in {result.file}:"), "heading"))
        yield from result_lines(result)
    yield Line("")


def summary_tables(reports: Sequence[Report], wording: Wording) -> list[Table]:
    results, by_name = [result for report in reports for result in report.results], by_check(reports)
    has_failures = any(result.status is Status.FAILED for result in results)
    columns: tuple[str, ...] = ("check", "held", wording.vacuous, "failed", "pending", "unknown")
    rates = {name: Rate.of(same) for name, same in by_name.items()}
    counts = [(name, *[f"{count:,}" for count in rate]) for name, rate in rates.items()]
    if wording is CONVERSATIONS:
        columns += ("rate",)
        counts = [(*row, rate.percent) for row, rate in zip(counts, rates.values(), strict=True)]
    # The table of failures may leave some out. Within one file, numbers are enough to name them.
    if wording is CONVERSATIONS and has_failures and len(_files_of(results)) == 1:
        columns += ("failed in",)
        counts = [(*row, _numbers(same)) for row, same in zip(counts, by_name.values(), strict=True)]
    listed = listed_failures(reports)
    failures = [(r.file, r.name, where_it_fails(r, wording)) for r in listed[:MAX_ROWS]]
    tables = (
        _table("", columns, counts, len(by_name)),
        *split_tables(reports),
        _table("Failures", (wording.log, "check", "where"), failures, total=len(listed)),
        *remark_tables(reports, wording),
    )
    return [table for table in tables if table.rows]


def shown_failures(reports: Sequence[Report]) -> list[Result]:
    """Those whose evidence a summary reads."""
    return [*listed_failures(reports)[:MAX_ROWS], *shortest_failures(reports).values()]


def listed_failures(reports: Sequence[Report]) -> list[Result]:
    """Those for the table of failures. Unfinished items of to-do lists have a table of their own."""
    return [
        result
        for report in reports
        for result in report.results
        if result.status is Status.FAILED
        and not (result.name == "keeps_intentions" and report.details.get("todos"))
    ]


def _files_of(results: Sequence[Result]) -> set[str]:
    return {name.rpartition("#")[0] for name in {result.file for result in results}}


def remark_tables(reports: Sequence[Report], wording: Wording) -> list[Table]:
    """What the logs have to say besides their verdicts."""
    results = [result for report in reports for result in report.results]
    undecided = [result for result in results if result.status is Status.UNDECIDED]
    notes = [(report.file, str(note)) for report in reports for note in report.notes]
    notes += [
        (result.file, f"{result.name}: {note}")
        for result in results
        for note in result.notes
        if note.is_warning or (note in result.doubts and result.status is Status.FAILED)
    ]
    reasons = [(r.file, r.name, str(why)) for r in undecided for why in r.doubts or r.notes[:1]]
    todos = [(report.file, each) for report in reports for each in report.details.get("todos", ())]
    failed = {result.file for result in results if result.status is Status.FAILED} if todos else ()
    todos.sort(key=lambda todo: todo[0] not in failed)
    items = [(file, str(each["message"]), each["fault"], each["item"]) for file, each in todos]
    tables = (
        _table("Unfinished items", (wording.log, wording.place, "fault", "item"), items),
        _table("Undecided", (wording.log, "check", "why"), _alike_joined(reasons, len(reports), wording)),
        _table("Notes", (wording.log, "note"), _alike_joined(notes, len(reports), wording)),
    )
    return [table for table in tables if table.rows]


def headline(reports: Sequence[Report], wording: Wording) -> str:
    counts = Counter(map(_standing, reports))
    records = sum(report.details.get("records", 0) for report in reports)
    parts = ", ".join(f"{count:,} {standing}" for standing, count in counts.most_common())
    size = f", {records:,} records" if wording is FILES else ""
    return f"{len(reports):,} {wording.log}s{size}: {parts}"


def _standing(report: Report) -> str:
    if (status := report.status) is Status.BAD_INPUT:
        return "could not be checked"
    return status.name.lower() if report.results or report.refused else "with nothing to check"


def _numbers(results: list[Result]) -> str:
    failures = islice((result for result in results if result.status is Status.FAILED), _LONGEST_LIST)
    names = [f"#{result.file.rpartition('#')[2]}" for result in failures]
    return textwrap.shorten(" ".join(names), _LONGEST_LIST, placeholder=" …")


def _alike_joined(rows: Sequence[tuple[str, ...]], logs: int, wording: Wording) -> list[tuple[str, ...]]:
    """Each row starts with a log. What several have is said once, and the commonest comes first."""
    files: dict[tuple[str, ...], list[str]] = {}
    for row in dict.fromkeys(rows):
        files.setdefault(row[1:], []).append(row[0])

    def named(some: list[str]) -> str:
        if len(some) == logs:
            return "all"
        return some[0] + f" and {counted(len(some) - 1, f'other {wording.log}')}" * (len(some) > 1)

    return [(named(some), *rest) for rest, some in sorted(files.items(), key=lambda item: -len(item[1]))]


def where_it_fails(result: Result, wording: Wording) -> str:
    if result.refused:
        return str(result.notes[-1])
    if result.verdict is Verdict.HOLDS:
        return "held, but was expected to fail"
    moments = result.evidence.moments if result.evidence else ()
    broken = next((moment for moment in moments if moment.broken), None)
    parts = [broken.label] if broken and wording is FILES else []
    parts += [_within(broken.where, result.file, wording)] if broken else []
    parts += [
        f"{name} = {shortened(str(value), _LONGEST_VALUE)}"
        for name, value in result.details.get("binding", {}).items()
    ]
    return ", ".join(filter(None, parts))


def _within(place: str, file: str, wording: Wording) -> str:
    return place.replace(f"{file}:", f"{wording.place} ").removeprefix(file).lstrip("/\\")


def _table(
    title: str,
    columns: tuple[str, ...],
    rows: Sequence[tuple[str, ...]],
    limit: int = MAX_ROWS,
    total: int = 0,
) -> Table:
    """With a `total`, the rows are the first of so many."""
    total = total or len(rows)
    title += f" ({limit} of {total:,}; --details shows all)" * (total > limit)
    return Table(title, columns, tuple(rows[:limit]))
