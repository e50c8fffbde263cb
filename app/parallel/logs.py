"""Checking many logs: one job for each, which runs here, in a pool of processes or on a cluster."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...checker.budget import report_progress, tick
from ...checker.garbage import as_long_lived, collecting_between
from ...checker.names import Names
from ...checker.results import Note, Report, Result, Status
from ...checker.traces.check import check_trace
from ...logic.errors import InputError
from ...models.spec import Spec
from ...models.traces.header import SameTime
from ...models.traces.registry import CONVERSATION_FORMATS, format_of, open_logs
from ...models.traces.trace import Trace
from .work import errors_kept_in, in_worker, task_name, usable_cores

if TYPE_CHECKING:
    from ...models.traces.formats.chat.conversation import Conversation
    from ...models.traces.registry import Format

    Log = str | Conversation
    """The path of a log, or a conversation, which has been read from its file."""

# Starting a process takes about as long as checking this much, and a file costs as much as this many bytes.
_WORTH_A_PROCESS = 24 << 20
_BYTES_PER_FILE = 1 << 17
_BYTES_PER_EVENT = 1 << 9
_GROUP_BYTES = 1 << 21
"""Conversations are sent in groups of this much work, as sending one takes about as long as checking it."""
_NO_TODOS = Note("no-checks", "it has no to-do list to audit")


class ConversationGroup(NamedTuple):
    """Conversations that go to a worker together."""

    name: str
    logs: list[Log]


class Job(NamedTuple):
    """What is asked of each log."""

    spec: Spec
    form: Format
    closed_world: bool
    memory_mb: int
    same_time: SameTime | None = None
    explains: bool = True
    """Else failures get no evidence, which takes longer than their verdicts."""

    def trace(self, logs: Sequence[Log]) -> Trace:
        """Several files are merged by time. All passes read the same records, though a file grows."""
        first, names = logs[0], [*map(task_name, logs)]
        trace = open_logs(names, self.form, is_fixed=True) if isinstance(first, str) else first.trace()
        trace.closed_world |= self.closed_world
        trace.same_time = self.same_time or trace.same_time
        return trace

    def fill(self, logs: Sequence[tuple[Log, Report]]) -> None:
        """The caller settles the doubts about names. A conversation has only its to-do lists to audit."""
        names = Names(is_shared=True)
        for count, (log, report) in enumerate(collecting_between(logs), 1):
            report_progress(f"log {count:,} of {len(logs):,}")
            with errors_kept_in(report):
                tick()
                if (
                    isinstance(log, str)
                    or log.error
                    or (log.messages and self.spec.has_checks)
                    or log.has_todos
                ):
                    check_trace(self.trace([log]), self.spec, report, names=names, explains=self.explains)
                else:
                    report.notes += [_NO_TODOS] if log.messages else log.warnings

    def report(self, task: str | ConversationGroup) -> Report:
        """That of a group holds those of its conversations."""

        def fill(report: Report) -> None:
            if isinstance(task, str):
                self.fill([(task, report)])
            else:
                report.details["reports"] = [Report(task_name(log)) for log in task.logs]
                self.fill([*zip(task.logs, report.details["reports"], strict=True)])

        return in_worker(task_name(task), fill, self.memory_mb)


def logs_of(path: str, form: Format) -> list[Log]:
    """A file is one log, but each of its conversations is one of its own."""
    if format_of(path, form) not in CONVERSATION_FORMATS:
        return [path]
    from ...models.traces.formats.chat.conversation import Conversation
    from ...models.traces.formats.chat.files import read_conversations

    report_progress(f"reading {path}")
    tick()
    try:
        with as_long_lived():
            return [*read_conversations(path)]
    except InputError as error:
        return [Conversation(path, error=error)]


def fill_all(
    job: Job, logs: Sequence[tuple[Log, Report]], processes: int | None, cluster: str | None
) -> None:
    """Fills in each log's report."""
    # The collector would scan all the conversations and their results again and again.
    with as_long_lived():
        _share_out(job, logs, processes, cluster)


def explain(job: Job, logs: Sequence[tuple[Log, Report]], failures: Iterable[Result]) -> None:
    """After a job that does not explain: check the logs that have these failures again, with evidence."""
    files = {result.file for result in failures}
    chosen = [(log, report) for log, report in logs if report.file in files]
    again = [(log, Report(report.file)) for log, report in chosen]
    job._replace(explains=True).fill(again)
    for (_, report), (_, explained) in zip(chosen, again, strict=True):
        if explained.status is Status.FAILED:
            report.results = explained.results


def _share_out(
    job: Job, logs: Sequence[tuple[Log, Report]], processes: int | None, cluster: str | None
) -> None:
    if processes == 1 and not cluster:
        job.fill(logs)
        return
    sizes = {index: size for index, (log, _) in enumerate(logs) if (size := _size(log))}
    if processes is None:
        processes = min(usable_cores(), 1 + sum(sizes.values()) // _WORTH_A_PROCESS)
    groups = _grouped(logs, sizes, min(_GROUP_BYTES, sum(sizes.values()) // (4 * max(processes, 4))))
    tasks = [
        first
        if isinstance(first := logs[group[0]][0], str)
        else ConversationGroup(first.name, [logs[i][0] for i in group])
        for group in groups
    ]
    finished: Iterator[tuple[int, Report]]
    if cluster:
        from .cluster import on_cluster

        finished = on_cluster(job, tasks, cluster)
    elif min(processes, len(tasks)) > 1:
        from .pool import on_pool

        finished = on_pool(job, tasks, processes)
    else:
        sizes, finished = {}, iter(())
    count = 0
    for index, report in finished:
        members = [logs[member][1] for member in groups[index]]
        for member, filled in zip(
            members, report.details.get("reports") or [report] * len(members), strict=True
        ):
            vars(member).update(vars(filled), file=member.file, details={**filled.details})
        count += len(members)
        report_progress(f"{count:,} of {len(logs):,} logs checked")
    job.fill([each for index, each in enumerate(logs) if index not in sizes])


def _grouped(logs: Sequence[tuple[Log, Report]], sizes: dict[int, int], enough: int) -> list[list[int]]:
    """A file is a group by itself. The largest go first, so that no worker is left with one at the end."""
    groups: list[list[int]] = []
    group, work = list[int](), enough
    for index in sorted(sizes, key=lambda index: -sizes[index]):
        if isinstance(logs[index][0], str):
            groups.append([index])
            continue
        if work >= enough:
            group, work = [], 0
            groups.append(group)
        group.append(index)
        work += sizes[index]
    return groups


def _size(log: Log) -> int:
    """A measure of the work. It is 0 for standard input and pipes, which only this process can read."""
    if not isinstance(log, str):
        return _BYTES_PER_EVENT * log.steps
    with contextlib.suppress(OSError):
        if os.path.isfile(log):
            return _BYTES_PER_FILE + os.path.getsize(log) * (1 if log.lower().endswith("jsonl") else 4)
    return _BYTES_PER_FILE * 16 * os.path.isdir(log)
