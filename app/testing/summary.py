"""One summary of many reports."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...checker.results import Report, Result, Table, Verdict, is_warning
from ...checker.text import Line, printable, result_lines, table_lines

MAX_ROWS = 20


def summary_lines(reports: Sequence[Report]) -> Iterator[Line]:
    results = [result for report in reports for result in report.results]
    yield Line(_headline(reports), "heading")
    by_name: dict[str, list[Result]] = {}
    for result in results:
        by_name.setdefault(result.name, []).append(result)
    surprises = [result for result in results if result.surprises]
    undecided = [result for result in results if result.undecided]
    notes = [(report.file, note) for report in reports for note in report.notes]
    # A remark that every file earns, such as a misspelt name, is about the spec.
    for name, same in by_name.items():
        shared = set.intersection(*[{note for note in each.notes if is_warning(note)} for each in same])
        notes[:0] = [("all", f"{name}: {note}") for note in sorted(shared)]
    for table in (
        _table(
            "",
            ("check", "held", "vacuously", "failed", "pending", "unknown"),
            [*map(_counts, by_name.values())],
            len(by_name),
        ),
        _table("Failures", ("file", "check", "where"), [*map(_failure, surprises)]),
        _table(
            "Undecided", ("file", "check", "why"), [(r.file, r.name, (r.notes or [""])[0]) for r in undecided]
        ),
        _table("Notes", ("file", "note"), notes),
    ):
        if table.rows:
            yield from (Line(""), *table_lines(table))
    firsts = {result.name: result for result in reversed(surprises)}
    for result in [firsts[name] for name in by_name if name in firsts][:MAX_ROWS]:
        yield from (
            Line(""),
            Line(printable(f"The first in {result.file}:"), "heading"),
            *result_lines(result),
        )
    yield Line("")


def _headline(reports: Sequence[Report]) -> str:
    counts = Counter(map(_standing, reports))
    records = sum(report.details.get("records", 0) for report in reports)
    parts = ", ".join(f"{count:,} {standing}" for standing, count in counts.most_common())
    return f"{len(reports):,} files, {records:,} records: {parts}"


def _standing(report: Report) -> str:
    if "error" in report.details:
        return "could not be checked"
    return "passed" if report else "failed" if any(r.surprises for r in report.results) else "undecided"


def _counts(results: list[Result]) -> tuple[str, ...]:
    counts = Counter("vacuous" if result.vacuous else result.verdict for result in results)
    kinds = (Verdict.HOLDS, "vacuous", Verdict.FAILS, Verdict.PENDING, Verdict.UNKNOWN)
    return results[0].name, *[f"{counts[kind]:,}" for kind in kinds]


def _failure(result: Result) -> tuple[str, ...]:
    if result.verdict is Verdict.HOLDS:
        return result.file, result.name, "held, but was expected to fail"
    moments = result.evidence.moments if result.evidence else ()
    broken = next((moment for moment in moments if moment.broken), None)
    parts = [broken.label, _within(broken.where, result.file)] if broken else []
    parts += [f"{name} = {value}" for name, value in result.details.get("binding", {}).items()]
    return result.file, result.name, ", ".join(filter(None, parts))


def _within(place: str, file: str) -> str:
    return place.replace(f"{file}:", "line ").removeprefix(file).lstrip("/\\")


def _table(
    title: str, columns: tuple[str, ...], rows: Sequence[tuple[str, ...]], limit: int = MAX_ROWS
) -> Table:
    title += f" ({limit} of {len(rows):,}; --details shows all)" * (len(rows) > limit)
    return Table(title, columns, tuple(rows[:limit]))
