"""What the pool and the cluster have in common."""

import os
from typing import Protocol

from ...checker.results import Report
from ...logic.errors import InputError


class Work(Protocol):
    """What a pool or a cluster is given to do. It is pickled."""

    def report(self, path: str, /) -> Report: ...


def spoil(report: Report, error: InputError) -> Report:
    vars(report).update(vars(Report(report.file, details={"error": str(error)})))
    return report


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
