"""What commands share: their common options, and long work that shows progress and can be stopped."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import click

from ..checker.budget import DEFAULT_MEMORY_MB, Budget, OutOfBudget
from ..checker.results import Report
from ..checker.text import printable
from .output import exit_status, print_reports

F = TypeVar("F", bound=Callable[..., Any])

_GRACE_SECONDS = 0.5
_QUIET_SECONDS = 1.0
_LOG_SECONDS = 15.0
_STACK_BYTES = 128 << 20

_starting = threading.Lock()
_workers: list[threading.Thread] = []


def common_options(command: F) -> F:
    """Adds the parameters `as_json`, `timeout` and `max_memory`."""
    for option in (
        click.option(
            "--max-memory",
            type=click.IntRange(16),
            default=DEFAULT_MEMORY_MB,
            show_default=True,
            metavar="MB",
            help="Give up on a check that needs more.",
        ),
        click.option(
            "--timeout",
            type=click.FloatRange(0, min_open=True),
            metavar="SECONDS",
            help="Stop after this long; what is left is unknown.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the results as JSON."),
    ):
        command = option(command)
    return command


def _read_constants(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, _, value in pairs:
        if not name.strip() or not value.strip():
            raise click.BadParameter(f"write NAME=VALUE, not {name!r}")
    return {name.strip(): value.strip() for name, _, value in pairs}


constants_option = click.option(
    "-D",
    "constants",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_read_constants,
    help="Override a constant.",
)
"""Adds the parameter `constants`, a dictionary of texts."""


def start_with_deep_stack(work: Callable[[], None], *, daemon: bool | None = None) -> threading.Thread:
    """The stack size is a setting of the whole process, so only one thread may change it at a time."""
    thread = threading.Thread(target=work, daemon=daemon)
    with _starting:
        usual = threading.stack_size(_STACK_BYTES)
        thread.start()
        threading.stack_size(usual)
    return thread


def supervise(work: Callable[[], object], budget: Budget) -> str | None:
    """Do the work under the budget. If it was cut short, by the clock or by Ctrl-C, say why.

    It runs in a thread, because one BDD operation can outlast any limit and cannot be interrupted.
    """
    errors: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        try:
            with budget.applied():
                work()
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    worker = start_with_deep_stack(run, daemon=True)
    try:
        _wait(finished, budget)
    except KeyboardInterrupt:
        budget.cancelled = True
    except OutOfBudget:
        pass
    if not finished.wait(_GRACE_SECONDS):
        _workers.append(worker)
    budget.begin("")
    try:
        for error in errors:
            raise error
        if budget.cancelled or not finished.is_set():
            budget.tick()
    except OutOfBudget as stop:
        return str(stop)
    return None


def _wait(finished: threading.Event, budget: Budget) -> None:
    """A terminal gets one line that is rewritten; a log gets a line now and then."""
    started = logged = time.monotonic()
    shown = False
    try:
        while not finished.wait(0.1):
            budget.tick()
            now = time.monotonic()
            line = f"{now - started:.0f} s: {printable(budget.activity)[:68] or 'working'}"
            if sys.stderr.isatty() and now - started > _QUIET_SECONDS:
                shown = True
                click.echo(f"\r{line:<78}", nl=False, err=True)
            elif now - logged > _LOG_SECONDS:
                logged = now
                click.echo(line, err=True)
    finally:
        if shown:
            click.echo(f"\r{'':<78}\r", nl=False, err=True)


def has_stray_work() -> bool:
    return any(worker.is_alive() for worker in _workers)


def run_reports(
    work: Callable[[list[Report]], object], timeout: float | None, max_memory: int
) -> list[Report]:
    """The work appends reports and fills them in. What it leaves unfinished is marked `unknown`."""
    reports: list[Report] = []
    if cause := supervise(lambda: work(reports), Budget(timeout, max_memory)):
        reports = list(reports) or [Report("intently")]
        for report in reports:
            report.mark_unfinished(cause)
    return reports


def finish(reports: Sequence[Report], as_json: bool) -> NoReturn:
    """Print the reports, and exit with the status that they call for."""
    print_reports(reports, as_json)
    sys.exit(exit_status(result for report in reports for result in report.results))
