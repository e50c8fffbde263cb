"""`intently check`"""

import click

from ...checker.api import fill_report
from ...checker.results import Report
from ...logic.errors import InputError, Span
from ...models.load import read, read_spec, refuse_unknown_constants
from ...models.model import Model
from ...models.spec import Spec
from ..session import common_options, constants_option, finish, run_reports


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--spec", "specs", multiple=True, metavar="FILE", help="Run this spec's checks.")
@click.option("-f", "--formula", "formulas", multiple=True, metavar="FORMULA", help="Check this formula.")
@constants_option
@click.option("--closed-world", is_flag=True, help="On traces: what is not believed is believed false.")
@common_options
def command(
    files: tuple[str, ...],
    specs: tuple[str, ...],
    formulas: tuple[str, ...],
    constants: dict[str, str],
    closed_world: bool,
    as_json: bool,
    timeout: float | None,
    max_memory: int,
) -> None:
    """Check models (.bdi, .json) and traces (.jsonl).

    Checks from --spec and -f take the place of a model's own. A trace with none is audited.
    """

    def work(reports: list[Report]) -> None:
        loaded = [read(file, constants) for file in files] + [read_spec(file, constants) for file in specs]
        refuse_unknown_constants(constants, loaded)
        spec = Spec()
        for part in [*loaded, Spec.of_formulas(formulas)]:
            spec = spec.joined(part) if isinstance(part, Spec) else spec
        subjects = [part for part in loaded if not isinstance(part, Spec)]
        if not subjects:
            raise InputError(
                "this is a spec, as it has no variables; also give a model or a trace", Span(files[0])
            )
        reports += [Report(subject.file) for subject in subjects]
        for subject, report in zip(subjects, reports, strict=True):
            if not isinstance(subject, Model):
                subject.closed_world |= closed_world
            fill_report(subject, spec, report)

    finish(run_reports(work, timeout, max_memory), as_json)
