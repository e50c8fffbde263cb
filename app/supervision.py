"""Long work that shows its progress, and can be stopped by a limit or by Ctrl-C."""

import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from ..checker.budget import Budget, OutOfBudget
from ..checker.results import Report
from ..checker.text import printable

_GRACE_SECONDS = 0.5
_QUIET_SECONDS = 1.0
_LOG_SECONDS = 15.0
_STACK_BYTES = 128 << 20

_starting = threading.Lock()
_at_work: set[threading.Event] = set()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Nearly all that a search allocates lives until it ends, so looking for garbage often is time lost."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def start_with_deep_stack(work: Callable[[], None], *, daemon: bool | None = None) -> threading.Thread:
    """The stack size is a setting of the whole process, so only one thread may change it at a time."""
    thread = threading.Thread(target=work, daemon=daemon)
    with _starting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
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
            _at_work.discard(finished)
            finished.set()

    _at_work.add(finished)
    try:
        start_with_deep_stack(run, daemon=True)
        _wait(finished, budget)
    except KeyboardInterrupt:
        budget.cancelled = True
    except OutOfBudget:
        pass
    finished.wait(_GRACE_SECONDS)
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
    return bool(_at_work)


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
