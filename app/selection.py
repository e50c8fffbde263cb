"""Some of a spec's checks, by name. The name of a check in a loop stands for all its instances."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..checker.results import Report, Result, Verdict
from ..logic.errors import UnknownNameError, did_you_mean
from ..logic.resolve.resolver import Resolver
from ..models.model import Model
from ..models.spec import BoundSpec, Spec

_MAX_LISTED = 20


def _spellings(name: str) -> set[str]:
    return {name, name.partition("[")[0]}


def refuse_unknown_checks(wanted: Collection[str], names: Sequence[str]) -> None:
    for name in sorted(set(wanted).difference(*map(_spellings, names))):
        hint = did_you_mean(name, names) or f"; the checks are {', '.join(names[:_MAX_LISTED])}" * bool(names)
        raise UnknownNameError(f"there is no check {name}{hint}")


def narrowed(model: Model, spec: Spec, wanted: Collection[str]) -> Spec:
    """So that the other checks, which may be slow, are not run. An agent's runs name theirs too late."""
    if not wanted or model.logged:
        return spec
    checks = spec.bind(model.vocabulary, model.scope).checks
    checks = checks or BoundSpec(model.spec, Resolver(model.vocabulary, model.scope)).checks
    refuse_unknown_checks(wanted, [check.name for check in checks])
    chosen = [check for check in checks if not _spellings(check.name).isdisjoint(wanted)]
    return spec.without_checks()._replace(checks=tuple(chosen))


def _chosen(report: Report, wanted: Collection[str]) -> list[Result]:
    return [result for result in report.results if not _spellings(result.name).isdisjoint(wanted)]


def with_only(reports: Sequence[Report], wanted: Collection[str]) -> Sequence[Report]:
    """The reports as `keep_only` will leave their verdicts. They themselves stay as they are."""
    return [replace(report, results=_chosen(report, wanted)) for report in reports] if wanted else reports


def keep_only(reports: Sequence[Report], wanted: Collection[str]) -> None:
    """Work that was cut short may not have come as far as the names, and then its `unknown` stays."""
    if not wanted:
        return
    for report in reports:
        chosen = _chosen(report, wanted)
        if chosen or any(result.verdict is not Verdict.UNKNOWN for result in report.results):
            refuse_unknown_checks(wanted, [result.name for result in report.results])
            report.results[:] = chosen
