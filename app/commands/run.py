"""`intently run`"""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import click

from ...agent import load_world, users_code
from ...agent.choice import Seeded
from ...agent.runs import DEFAULT_STEPS, Running
from ...case_studies import find_study
from ...checker.budget import Budget, report_progress, tick
from ...checker.text import printable
from ...logic.errors import InputError, Span
from ...models.files import whole_or_not_at_all
from ..output import print_json
from ..session import constants_option, supervise

UNDECIDED = 3

_OTHER_FORMATS = (".py", ".bdi", ".ispl", ".json", ".csv", ".tsv", ".parquet", ".gz")


@click.command()
@click.argument("agent")
@constants_option
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Decides every choice.")
@click.option(
    "--steps", type=click.IntRange(0), default=DEFAULT_STEPS, metavar="N", help="Stop after N steps."
)
@click.option("-o", "--output", default="-", metavar="TRACE", help="Write here, not to standard output.")
@click.option("--json", "as_json", is_flag=True, help="With -o: print a summary as JSON.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Stop after this long."
)
def command(
    agent: str,
    constants: dict[str, str],
    seed: int,
    steps: int,
    output: str,
    as_json: bool,
    timeout: float | None,
) -> None:
    """Run an agent and write its trace. AGENT is a Python file, or a study's name."""
    if as_json and output == "-":
        raise click.UsageError("--json needs -o, as the trace would also go to standard output")
    path = Path(agent) if agent.lower().endswith(".py") or Path(agent).is_file() else find_study(agent).agent
    world = load_world(path, constants)
    running = Running(world, Seeded(seed), steps)

    def work(file: IO[bytes]) -> None:
        with users_code(path):
            for records in running:
                file.write("".join([json.dumps(record) + "\n" for record in records]).encode())
                report_progress(f"step {running.t:,}")
                tick()

    with _trace_file(output) as file, redirect_stdout(sys.stderr):
        cause = supervise(lambda: work(file), Budget(timeout))
    notes = [f"stopped at t={running.t}, so the trace has no end: {cause}"] if cause else running.notes
    if as_json:
        summary = {
            "file": output,
            "seed": seed,
            "steps": running.t,
            "finished": running.finished,
            "notes": notes,
        }
        print_json({"results": [], "run": summary})
    else:
        where = "" if output == "-" else f"; wrote {output}"
        ran = f"{agent}: {running.t:,} step{'s' * (running.t != 1)} with seed {seed}{where}"
        click.echo("\n".join(map(printable, [ran, *[f"  note: {note}" for note in notes]])), err=True)
    sys.exit(UNDECIDED if cause else 0)


@contextmanager
def _trace_file(output: str) -> Iterator[IO[bytes]]:
    """Standard output, too, gets nothing from a run that ends in an error."""
    target = Path(output)
    if target.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"the trace is JSON Lines; name it {target.stem}.jsonl", Span(output))
    if output != "-":
        with whole_or_not_at_all(output, overwrite=True) as file:
            yield file
        return
    with TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        shutil.copyfileobj(draft, sys.stdout.buffer)
        sys.stdout.buffer.flush()
