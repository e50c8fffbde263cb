"""How often each check fails in many conversations, in all and by a field of the log."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...checker.results import Report, Result, Status, Table, Verdict

MAX_COLUMNS = 6
"""A field with more values gets a row for each."""
MAX_GROUPS = 20

_KINDS = ("held", "vacuous", "failed", "pending", "unknown")
_KIND_OF = {
    Verdict.HOLDS: "held",
    Verdict.FAILS: "failed",
    Verdict.PENDING: "pending",
    Verdict.UNKNOWN: "unknown",
}


class Rate(NamedTuple):
    """The verdicts of one check on many logs."""

    held: int
    vacuous: int
    failed: int
    pending: int
    unknown: int

    @classmethod
    def of(cls, results: Iterable[Result]) -> Rate:
        counts = Counter(["vacuous" if each.vacuous and each else _KIND_OF[each.verdict] for each in results])
        return cls(*[counts[kind] for kind in _KINDS])

    @property
    def share(self) -> float | None:
        """The failures among the logs where the check applied and was decided."""
        return self.failed / (self.held + self.failed) if self.held or self.failed else None

    @property
    def percent(self) -> str:
        """It is 0% or 100% only if that is exact."""
        if self.share is None:
            return "-"
        rounded = round(100 * self.share)
        return (
            "<1%"
            if self.failed and not rounded
            else ">99%"
            if self.held and rounded == 100
            else f"{rounded}%"
        )

    def __str__(self) -> str:
        return "-" if self.share is None else f"{self.failed:,}/{self.held + self.failed:,} {self.percent}"


def by_check(reports: Iterable[Report]) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for report in reports:
        for result in report.results:
            found.setdefault(result.name, []).append(result)
    return found


def shortest_failures(reports: Sequence[Report]) -> dict[str, Result]:
    """For each check that fails, its result in the log with the fewest records."""
    failures: dict[str, list[tuple[int, Result]]] = {}
    for report in reports:
        for result in report.results:
            same = failures.setdefault(result.name, [])
            if result.status is Status.FAILED:
                same.append((report.details.get("records", 0), result))
    return {name: min(same, key=lambda pair: pair[0])[1] for name, same in failures.items() if same}


def split_tables(reports: Sequence[Report]) -> list[Table]:
    return [_split_table(reports, field) for field in _fields(reports)]


def _split_table(reports: Sequence[Report], field: str) -> Table:
    groups, names = _groups(reports, field), [*by_check(reports)]
    rates = {label: {n: Rate.of(r) for n, r in by_check(some).items()} for label, some in groups.items()}
    overall = {label: _overall(some) for label, some in groups.items()}
    if len(groups) <= MAX_COLUMNS:
        rows = [(name, *[str(rates[label].get(name, "-")) for label in groups]) for name in names]
        rows += [("any check", *map(str, overall.values()))] * (len(names) > 1)
        return Table(
            f"Failures by {field}, of those where the check applied", ("check", *groups), tuple(rows)
        )
    worst = sorted(groups, key=lambda label: (-(overall[label].share or 0), -overall[label].failed))
    rows = [
        (
            label,
            str(overall[label]),
            ", ".join(f"{n} {r.failed:,}" for n, r in rates[label].items() if r.failed),
        )
        for label in worst[:MAX_GROUPS]
    ]
    cut = f" ({MAX_GROUPS} of {len(groups):,} values; --json has all)" * (len(groups) > MAX_GROUPS)
    return Table(f"Failures by {field}{cut}", (field, "any check", "which"), tuple(rows))


def _overall(reports: Sequence[Report]) -> Rate:
    counts = Counter(report.status for report in reports)
    return Rate(counts[Status.PASSED], 0, counts[Status.FAILED], 0, counts[Status.UNDECIDED])


def _fields(reports: Sequence[Report]) -> list[str]:
    return [*dict.fromkeys(field for report in reports for field in report.details.get("fields", ()))]


def _groups(reports: Sequence[Report], field: str) -> dict[str, list[Report]]:
    """By label: numbers in order, then texts, then those without the field."""

    def rank(report: Report) -> tuple[int, Any]:
        value = _value(report, field)
        return (2, 0) if value is None else (1, value) if isinstance(value, str) else (0, value)

    groups: dict[str, list[Report]] = {}
    for report in sorted(reports, key=rank):
        value = _value(report, field)
        label = "(none)" if value is None else value if isinstance(value, str) else json.dumps(value)
        groups.setdefault(label, []).append(report)
    return groups


def _value(report: Report, field: str) -> Any:
    return report.details.get("fields", {}).get(field)


def rates_json(reports: Sequence[Report]) -> dict[str, Any]:
    splits = {
        field: [
            {"value": _value(some[0], field), **_rates_json(some)}
            for some in _groups(reports, field).values()
        ]
        for field in _fields(reports)
    }
    return {**_rates_json(reports), "by": splits}


def _rates_json(reports: Sequence[Report]) -> dict[str, Any]:
    shortest, checks = shortest_failures(reports), []
    for name, results in by_check(reports).items():
        rate, example = Rate.of(results), shortest[name].file if name in shortest else None
        checks.append({"name": name, **rate._asdict(), "rate": rate.share, "shortest": example})
    return {"conversations": len(reports), "checks": checks}
