"""`intently prove`, and what `sat`, `frames` and `spec` share with it."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ...checker.prover.api import blank_result, fill_result, save_model
from ...checker.prover.problem import Problem
from ...checker.results import Report
from ...checker.text import result_lines
from ...models.load import read_spec, refuse_unknown_constants
from ...models.spec import Spec
from ..options import common_options, constants_option
from ..output import exit_status, print_json, print_lines, reports_json
from ..supervision import run_reports

F = TypeVar("F", bound=Callable[..., Any])

frame_option = click.option(
    "--frame",
    "frames",
    multiple=True,
    metavar="NAMES",
    help="bdi (the default), cohen-levesque, free, or switches, as in bdi,weak-realism.",
)


def problem_options(command: F) -> F:
    """Adds the parameters of `read_problem`, and the common ones."""
    for option in (
        common_options,
        constants_option,
        click.option("--spec", metavar="FILE", help="Use this spec's definitions, frame and `given`s."),
        click.option(
            "--assume-globally",
            "global_premises",
            multiple=True,
            metavar="FORMULA",
            help="A premise that holds at every point of the model.",
        ),
        click.option(
            "--assume",
            "premises",
            multiple=True,
            metavar="FORMULA",
            help="A premise that holds at the same point.",
        ),
        frame_option,
    ):
        command = option(command)
    return command


def read_problem(
    formula: str,
    proving: bool,
    frames: tuple[str, ...],
    premises: tuple[str, ...],
    global_premises: tuple[str, ...],
    spec: str | None,
    constants: dict[str, str],
) -> Problem:
    loaded = Spec() if spec is None else read_spec(spec, constants)
    refuse_unknown_constants(constants, [loaded])
    return Problem.read(formula, proving, frames or None, premises, global_premises, loaded)


def deciding_command(proving: bool, description: str) -> click.Command:
    @click.command(help=description)
    @click.argument("formula")
    @click.option("-o", "--save", metavar="FILE.json", help="Write the model that is found.")
    @click.option("--force", is_flag=True, help="Replace that file if it exists.")
    @click.option(
        "--max-states",
        type=click.IntRange(0),
        metavar="N",
        help="Search for the smallest model up to this size, however long that takes.",
    )
    @problem_options
    def command(
        formula: str,
        save: str | None,
        force: bool,
        max_states: int | None,
        as_json: bool,
        timeout: float | None,
        max_memory: int,
        **options: Any,
    ) -> None:
        def work(reports: list[Report]) -> None:
            problem = read_problem(formula, proving, **options)
            result = blank_result(formula, problem)
            reports.append(Report(result.file, results=[result]))
            fill_result(problem, result, max_states)
            if save is not None:
                save_model(result, save, force)

        (report,) = run_reports(work, timeout, max_memory)
        if as_json:
            print_json(reports_json([report]))
        else:
            print_lines(result_lines(report.results[0]))
        raise SystemExit(exit_status(report.results))

    return command


command = deciding_command(
    True,
    """Prove a formula for every model of a frame, or show a countermodel.

    Try: intently prove "Int(a, F p) -> !Bel(a, G !p)" --frame cohen-levesque
    """,
)
