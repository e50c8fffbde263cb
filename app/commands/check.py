"""`intently check`"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...checker.api import fill_report
from ...checker.doubts import settle_doubts
from ...checker.results import Note, Report, Table, status_of
from ...logic.errors import InputError, Span, UsageError
from ...models.load import is_trace_file, make_uniform, read, refuse_unknown_constants
from ...models.model import Model
from ...models.spec import Spec
from ..files import expanded, read_specs, refuse_as_output, write_whole
from ..options import (
    closed_world_option,
    common_options,
    constants_option,
    format_option,
    formula_option,
    same_time_option,
    spec_option,
    strict_option,
)
from ..output import (
    heed_strict,
    print_each,
    print_error,
    print_json,
    print_lines,
    print_reports,
    print_tally,
    reports_json,
)
from ..parallel.work import task_name
from ..selection import keep_only, narrowed, with_only
from ..supervision import run_reports

if TYPE_CHECKING:
    from ...models.traces.header import SameTime
    from ...models.traces.registry import Format
    from ...models.traces.trace import Trace
    from ..parallel.logs import Log

MAX_FULL_REPORTS = 5
MAX_EXPLAINED = 500
"""Of more conversations, only the failures that the summary shows are explained, if it is all the output."""


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@spec_option
@formula_option
@click.option("--check", "wanted", multiple=True, metavar="NAME", help="Of the checks, run only this.")
@constants_option
@format_option
@click.option("--merge", is_flag=True, help="The logs are parts of one run: merge them by time.")
@closed_world_option
@same_time_option
@click.option("--uniform", is_flag=True, help="Strategies read only what their agents observe.")
@click.option("--uniform-group", metavar="GROUP", help="For ISPL: --uniform, for this group only.")
@click.option("-j", "--jobs", type=click.IntRange(1, 512), metavar="N", help="Check logs in N processes.")
@click.option("--cluster", metavar="ADDRESS", help="Check logs on this Dask scheduler's workers.")
@click.option("--by", "fields", multiple=True, metavar="FIELD", help="Split conversations by this field.")
@click.option("--details", is_flag=True, help="Of many logs, print each report and not a summary.")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@click.option("--report", "page", metavar="FILE", help="Also write the results as a page to explore.")
@strict_option
@click.option("--stats", is_flag=True, help="Show where the time went.")
@common_options
def command(
    files: tuple[str, ...],
    specs: tuple[str, ...],
    formulas: tuple[str, ...],
    wanted: tuple[str, ...],
    constants: dict[str, str],
    format_name: str | None,
    merge: bool,
    closed_world: bool,
    same_time: SameTime | None,
    uniform: bool,
    uniform_group: str | None,
    jobs: int | None,
    cluster: str | None,
    fields: tuple[str, ...],
    details: bool,
    junit: str | None,
    page: str | None,
    stats: bool,
    as_json: bool,
    timeout: float | None,
    max_memory: int,
) -> None:
    """Check models (.bdi, .json, .ispl) and logs (.jsonl, .csv, .parquet, or a folder or pattern of them).

    Checks from --spec and -f take the place of a model's own; those of a spec among the files add to them.
    A log with none is audited.
    Each conversation of an LLM agent, as messages or as spans, is a log, and FILE#12 picks one.
    """
    if cluster and (merge or jobs):
        raise click.UsageError("--cluster shares out separate logs, so it does not go with --merge or --jobs")
    for option, output, suffix in (("--junit", junit, ".xml"), ("--report", page, ".html")):
        if output is not None:
            if Path(output).suffix.lower() != suffix:
                raise click.BadParameter(f"name an {suffix} file, not {output}", param_hint=option)
            refuse_as_output(output, [*files, *specs, format_name])
    logs: list[tuple[Log, Report]] = []
    chats: list[Report] = []
    values: list[dict[str, object]] = []
    shown: dict[str, Model | Trace] = {}
    spec = Spec()

    def write_files(reports: Sequence[Report]) -> None:
        if junit:
            from ..testing.junit import junit_xml

            write_whole(junit, junit_xml(reports))
        if page:
            from ..explorer.report import write_report

            subjects = [shown.get(report.file) for report in reports]
            write_report(page, reports, subjects, spec, constants=constants, timeout=timeout)

    def work(reports: list[Report]) -> None:
        nonlocal spec
        form = _format(format_name)
        names = expanded(files, form)
        loaded = {
            name: read(name, constants) for name in names if not is_trace_file(name, has_format=bool(form))
        }
        parts = [*loaded.values(), given := read_specs(specs, constants, formulas)]
        refuse_unknown_constants(constants, parts)
        for part in parts:
            spec = spec.joined(part) if isinstance(part, Spec) else spec
        subjects = [name for name in names if not isinstance(loaded.get(name), Spec)]
        if not subjects:
            message = "this is a spec, as it has no variables; also give a model or a trace"
            raise UsageError(message, Span(names[0]))
        for name in subjects if uniform or uniform_group else ():
            make_uniform(loaded.get(name), uniform_group)
        paths = [name for name in subjects if name not in loaded]
        for name in subjects:
            if name in loaded:
                reports.append(Report(name))
            elif not (merge and logs):
                from ..parallel.logs import logs_of

                found = [(log, Report(task_name(log))) for log in ([name] if merge else logs_of(name, form))]
                logs.extend(found)
                reports += [report for _, report in found]
        if fields or not all(isinstance(log, str) for log, _ in logs):
            from ..conversations import prepare

            values.extend(prepare(logs, files, fields, spec))
            chats.extend(report for log, report in logs if not isinstance(log, str))
        for report in reports:
            if isinstance(model := loaded.get(report.file), Model):
                shown[report.file] = model
                if spec.has_checks and not given.has_checks:
                    _fill_with_own_checks(model, spec, report)
                else:
                    fill_report(model, narrowed(model, spec, wanted), report)
        if logs:
            from ..parallel.logs import Job, explain, fill_all

            job = Job(spec, form, closed_world, max_memory, same_time)
            if cluster or (len(reports) > 1 and not merge):
                for log, report in logs if page else ():
                    with contextlib.suppress(InputError):
                        shown[report.file] = job.trace([log])
                is_brief = len(chats) == len(logs) > MAX_EXPLAINED and not (
                    as_json or details or junit or page
                )
                fill_all(job._replace(explains=not is_brief), logs, jobs, cluster)
                if is_brief:
                    from ..testing.summary import shown_failures

                    explain(job, logs, shown_failures(with_only(chats, wanted)))
            else:
                log, report = logs[0]
                trace = job.trace(paths if merge else [log])
                report.file, shown[trace.file] = trace.file, trace
                fill_report(trace, spec, report)

    try:
        reports = run_reports(work, timeout, max_memory)
        settle_doubts(reports)
        keep_only(reports, wanted)
        heed_strict(reports)
    except InputError as error:
        # Or CI would show the results of the run before.
        write_files(
            [Report(error.span.file if error.span else files[0], details={"error": Note.of_error(error)})]
        )
        raise
    for report, own in zip(chats, values, strict=False):
        report.details["fields"] = own
    of_logs = [report for _, report in logs]
    is_many = len(logs) > MAX_FULL_REPORTS or (len(logs) > 1 and any(r.file not in files for r in of_logs))
    try:
        _print(reports, of_logs if (is_many or fields) and not details else [], chats, as_json, stats)
    finally:
        # The files do not depend on anyone reading to the end.
        write_files(reports)
    sys.exit(int(status_of(reports)))


def _fill_with_own_checks(model: Model, spec: Spec, report: Report) -> None:
    """The model's own are read apart, since the spec may give their names other definitions."""
    if not model.spec.has_checks:
        fill_report(model, spec, report)
        return
    fill_report(model, spec.without_checks(), report)
    fill_report(model, spec, Report(report.file, results=report.results))


def _format(name: str | None) -> Format:
    if name is None:
        return None
    from ...models.traces.registry import log_format

    return log_format(name)


def _print(
    reports: Sequence[Report], summed: Sequence[Report], chats: Sequence[Report], as_json: bool, stats: bool
) -> None:
    for report in reports if stats and not as_json else ():
        if seconds := report.details.get("seconds"):
            rows = tuple((phase, f"{spent:.3f}") for phase, spent in seconds.items())
            report.tables.append(Table("", ("phase", "seconds"), rows))
    if as_json and chats:
        from ..testing.rates import rates_json

        print_json(reports_json(reports) | {"rates": rates_json(chats)})
    elif as_json:
        print_reports(reports, as_json)
    elif summed:
        from ..testing.summary import CONVERSATIONS, FILES, summary_lines

        in_summary = set(map(id, summed))
        print_each([report for report in reports if id(report) not in in_summary])
        print_lines(summary_lines(summed, CONVERSATIONS if len(chats) == len(summed) else FILES))
        print_tally(reports)
    else:
        print_reports([report for report in reports if "error" not in report.details], as_json)
    # A fault in the spec is met in every log, and is told once.
    for error in dict.fromkeys(report.details["error"] for report in reports if "error" in report.details):
        print_error(InputError(error))
