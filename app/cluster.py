"""Running jobs on a Dask cluster, whose workers have intently and see the logs at the same paths."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from ..checker.budget import report_progress, tick
from ..checker.results import Report
from ..logic.errors import InputError, Span
from .jobs import Job, spoil

CONNECT_SECONDS = 10

_POLL_SECONDS = 0.1
# Checks share caches, and threads would only take turns in any case.
_one_at_a_time = threading.Lock()


def on_cluster(job: Job, paths: Sequence[str], address: str) -> Iterator[tuple[int, Report]]:
    """Each report with its path's index, as it comes. Dask itself repeats the work of a worker that dies."""
    option = Span(f"--cluster {address}")
    try:
        import distributed
    except ImportError:
        raise InputError("this needs Dask; install the extra, dask", option) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach the scheduler: {error}", option) from None
    with client:
        report_progress(f"waiting for the workers of {address}")
        futures = client.map(_check, [os.path.abspath(path) for path in paths], job=_Parcel(job), pure=False)
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        places = {future.key: index for index, future in enumerate(futures)}
        for future in futures:
            future.add_done_callback(finished.put)
        while places:
            tick()
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            path = paths[index := places[future.key]]
            try:
                report = future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                # The worker died with the result, which another is now working out again.
                future.add_done_callback(finished.put)
                continue
            except Exception as error:
                cause = (
                    "it killed each worker that tried it"
                    if isinstance(error, dask.KilledWorker)
                    else repr(error)
                )
                report = spoil(Report(path), InputError(f"the cluster did not check it: {cause}", Span(path)))
            del places[future.key]
            future.release()
            report.file = path
            for result in report.results:
                result.file = path
            yield index, report


class _Parcel:
    """Dask would look inside a tuple for tasks."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _check(path: str, job: _Parcel) -> Report:
    with _one_at_a_time:
        return job.job.report(path)
