"""`intently run`"""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NoReturn

import click
from click.core import ParameterSource

from ...agent import load_world, users_code
from ...agent.choice import Seeded
from ...agent.exploration import DEFAULT_STATES
from ...agent.runs import DEFAULT_STEPS, Running
from ...case_studies import find_study
from ...checker.budget import Budget, report_progress, tick
from ...checker.results import Report, Verdict
from ...checker.text import printable
from ...logic.errors import InputError, Span
from ...models.files import whole_or_not_at_all
from ...models.load import read_spec
from ...models.spec import Spec
from ..files import refuse_as_output, write_whole
from ..options import common_options, constants_option
from ..output import exit_status, print_json, print_reports
from ..supervision import run_reports, supervise

UNDECIDED = 3
MAX_CHOICES_SHOWN = 60

_OTHER_FORMATS = (".py", ".bdi", ".ispl", ".json", ".csv", ".tsv", ".parquet", ".gz")
_ONE, _EVERY, _MANY = "one run", "--exhaustive", "--runs"
_ONLY_WITH = {
    **dict.fromkeys(["specs", "formulas"], (_EVERY, _MANY)),
    **dict.fromkeys(["seed", "steps"], (_ONE, _MANY)),
    **dict.fromkeys(["jobs", "cluster", "confidence", "runs"], (_MANY,)),
    "max_states": (_EVERY,),
    "choices": (_ONE,),
}


def _read_choices(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    if not re.fullmatch(r"[0-9]{1,9}([\s,]+[0-9]{1,9})*|", (text or "").strip("[], ")):
        raise click.BadParameter(f"write numbers with commas between them, such as 0,2,1, not {text!r}")
    return list(map(int, re.findall("[0-9]+", text or "")))


@click.command()
@click.argument("agent")
@constants_option
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Decides every choice.")
@click.option(
    "--steps", type=click.IntRange(0), default=DEFAULT_STEPS, metavar="N", help="Stop after N steps."
)
@click.option(
    "--replay", "choices", callback=_read_choices, metavar="N,N...", help="Make these choices first."
)
@click.option("-o", "--output", metavar="FILE", help="Write the trace, a failing run, or (.json) the model.")
@click.option("--exhaustive", is_flag=True, help="Check every run.")
@click.option("--exact", is_flag=True, help="Check every run, and give each check's exact probability.")
@click.option(
    "--parameter", "parameters", multiple=True, metavar="NAME", help="As --exact, in terms of NAME."
)
@click.option("--max-states", type=click.IntRange(1), default=DEFAULT_STATES, metavar="N", show_default=True)
@click.option("--runs", type=click.IntRange(2, 10**7), metavar="N", help="Estimate from N runs.")
@click.option(
    "--confidence",
    type=click.FloatRange(0.5, 1, max_open=True),
    default=0.95,
    show_default=True,
    help="That of the intervals.",
)
@click.option("-j", "--jobs", type=click.IntRange(1, 512), metavar="N", help="Make the runs in N processes.")
@click.option("--cluster", metavar="ADDRESS", help="Make the runs on this Dask scheduler's workers.")
@click.option("--spec", "specs", multiple=True, metavar="FILE", help="Run this spec's checks.")
@click.option("-f", "--formula", "formulas", multiple=True, metavar="FORMULA", help="Check this formula.")
@common_options
def command(agent: str, **options: Any) -> None:
    """Run an agent and write its trace, or check many or all of its runs.

    AGENT is a Python file, or a study's name. A study has its own spec, unless you give another.
    """
    is_every = options["exhaustive"] or options["exact"] or options["parameters"]
    mode, context = _EVERY if is_every else _MANY if options["runs"] else _ONE, click.get_current_context()
    for option in context.command.params:
        modes = _ONLY_WITH.get(option.name or "", (mode,))
        if (
            mode not in modes
            and context.get_parameter_source(option.name or "") is not ParameterSource.DEFAULT
        ):
            hint = f"needs {' or '.join(modes)}" if mode == _ONE else f"does not go with {mode}"
            raise click.UsageError(f"{option.opts[-1]} {hint}")
    if options["jobs"] and options["cluster"]:
        raise click.UsageError("--cluster does not go with --jobs")
    is_file = agent.lower().endswith(".py") or Path(agent).is_file()
    path = Path(agent) if is_file else find_study(agent).agent
    if mode == _ONE:
        _run_once(agent, path, **options)
    if not (is_file or options["specs"] or options["formulas"]) and path.with_name("spec.bdi").is_file():
        options["specs"] = [str(path.with_name("spec.bdi"))]
    _check_runs(agent, path, mode, **options)


def _run_once(
    agent: str,
    path: Path,
    constants: dict[str, str],
    seed: int,
    steps: int,
    choices: list[int],
    output: str | None,
    as_json: bool,
    timeout: float | None,
    **_: object,
) -> NoReturn:
    output = output or "-"
    if as_json and output == "-":
        raise click.UsageError("--json needs -o, as the trace would also go to standard output")
    running = Running(load_world(path, constants), Seeded(seed, choices), steps)
    with _trace_file(output) as file, redirect_stdout(sys.stderr):
        cause = supervise(lambda: _write(running, path, file), Budget(timeout))
    notes = [f"stopped at t={running.t}, so the trace has no end: {cause}"] if cause else running.notes
    if as_json:
        summary = {"file": output, "seed": seed, "steps": running.t, "finished": running.finished}
        print_json({"results": [], "run": {**summary, "notes": notes}})
    else:
        where = "" if output == "-" else f"; wrote {output}"
        given = "the choices given, and then " * bool(choices)
        ran = f"{agent}: {running.t:,} step{'s' * (running.t != 1)} with {given}seed {seed}{where}"
        click.echo("\n".join(map(printable, [ran, *[f"  note: {note}" for note in notes]])), err=True)
    sys.exit(UNDECIDED if cause else 0)


def _write(running: Running, path: Path, file: IO[bytes]) -> None:
    with users_code(path):
        for records in running:
            file.write("".join([json.dumps(record) + "\n" for record in records]).encode())
            report_progress(f"step {running.t:,}")
            tick()


def _check_runs(
    agent: str,
    path: Path,
    mode: str,
    constants: dict[str, str],
    specs: Sequence[str],
    formulas: Sequence[str],
    output: str | None,
    as_json: bool,
    **options: Any,
) -> NoReturn:
    if output == "-":
        raise click.UsageError("the report goes to standard output; name a file for the trace")
    if output:
        refuse_as_output(output, [str(path), *specs])
        if mode == _EVERY and Path(output).suffix.lower() == ".json":
            options["model_file"], output = output, None
        else:
            _refuse_other_format(output)
    spec = Spec()
    for part in [*[read_spec(name, constants) for name in specs], Spec.of_formulas(formulas)]:
        spec = spec.joined(part)
    constants = _those_of_the_agent(constants, path, spec)
    with redirect_stdout(sys.stderr):
        report = (_every if mode == _EVERY else _many)(path, constants, spec, **options)
    report.file = agent
    for result in report.results:
        result.file = agent
    if not report.results and "model_file" not in options:
        report.notes.append("nothing was checked; give --spec or -f")
    if output:
        _write_failure(report, path, constants, options["steps"], output)
    print_reports([report], as_json)
    is_partial = report.details.get("complete") is False
    sys.exit(exit_status(report.results) or (UNDECIDED if is_partial and not report.results else 0))


def _those_of_the_agent(constants: dict[str, str], path: Path, spec: Spec) -> dict[str, str]:
    """A constant may be the agent's, the spec's, or both's."""
    kept = dict(constants)
    for name in constants.keys() & set(spec.constant_names):
        try:
            load_world(path, {name: constants[name]})
        except InputError as error:
            if f"has no constant {name}" in error.message:
                del kept[name]
    return kept


def _every(
    path: Path,
    constants: dict[str, str],
    spec: Spec,
    exact: bool,
    parameters: Sequence[str],
    max_states: int,
    timeout: float | None,
    max_memory: int,
    model_file: str | None = None,
    **_: object,
) -> Report:
    from ...checker.api import fill_report
    from ...models.explored_json import explored_json
    from ..runs.every_run import add_probabilities, explore, spell_choices

    def work(reports: list[Report]) -> None:
        reports.append(report := Report(str(path)))
        # The rest of the time is for finding failures in what was explored.
        share = timeout and timeout / (2 + len(parameters))
        model = explore(
            path,
            constants=constants,
            parameters=parameters,
            max_states=max_states,
            timeout=share,
            max_memory=max_memory,
        )
        if model_file:
            write_whole(model_file, explored_json(model))
            report.notes.append(f"wrote the model to {model_file}")
        fill_report(model, spec, report)
        if exact or parameters:
            add_probabilities(model, spec, report)

    [report] = run_reports(work, timeout, max_memory)
    for result in report.results:
        if result.verdict is Verdict.FAILS and (replay := result.details.get("replay")):
            choices, steps = replay["choices"], replay.get("steps")
            words = [f"--replay {spell_choices(choices)}"] * bool(choices) + [f"--steps {steps}"] * bool(
                steps
            )
            if len(choices) > MAX_CHOICES_SHOWN:
                result.notes.append("to replay this run, give -o TRACE.jsonl")
            else:
                result.notes.append(
                    f"to replay: {' '.join(words)}" if words else "every run begins like this"
                )
    return report


def _many(
    path: Path,
    constants: dict[str, str],
    spec: Spec,
    runs: int,
    seed: int,
    steps: int,
    confidence: float,
    jobs: int | None,
    cluster: str | None,
    timeout: float | None,
    max_memory: int,
    **_: object,
) -> Report:
    from ..runs.sampling import Outcome, Sampler, gather, summary

    sampler, outcomes = Sampler(path, constants, spec, steps, max_memory), list[Outcome]()
    seeds = range(seed, seed + runs)
    cause = supervise(lambda: gather(sampler, seeds, outcomes, jobs, cluster), Budget(timeout, max_memory))
    return summary(str(path), sampler, list(outcomes), seed, confidence, cause)


def _write_failure(report: Report, path: Path, constants: dict[str, str], steps: int, output: str) -> None:
    """A failure that was not expected, if there is one."""
    failures = [r for r in report.results if r.verdict is Verdict.FAILS and {"replay", "seed"} & {*r.details}]
    if not failures:
        report.notes.append(f"no run fails, so {output} was not written")
        return
    result = min(failures, key=lambda result: not result.surprises)
    replay = result.details.get("replay", {})
    choose = Seeded(result.details.get("seed", 0), replay.get("choices", ()))
    with _trace_file(output) as file:
        _write(Running(load_world(path, constants), choose, replay.get("steps", steps)), path, file)
    result.notes.append(f"wrote this run to {output}")


def _refuse_other_format(output: str) -> None:
    if Path(output).suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"the trace is JSON Lines; name it {Path(output).stem}.jsonl", Span(output))


@contextmanager
def _trace_file(output: str) -> Iterator[IO[bytes]]:
    """Standard output, too, gets nothing from a run that ends in an error."""
    _refuse_other_format(output)
    if output != "-":
        with whole_or_not_at_all(output, overwrite=True) as file:
            yield file
        return
    with TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        shutil.copyfileobj(draft, sys.stdout.buffer)
        sys.stdout.buffer.flush()
