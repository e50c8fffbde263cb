"""The `intently` command. Each subcommand is a module of `commands`, imported only when it runs."""

import contextlib
import gc
import importlib
import io
import os
import sys
from pathlib import Path

import click

from ..logic.errors import IntentlyError
from .output import BAD_INPUT, print_error


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f".commands.{cmd_name}", __package__).command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except IntentlyError as error:
            print_error(error)
            ctx.exit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="intently")
def cli() -> None:
    """Check what agents believe, want and intend. Try: intently study willie

    Exit status: 0 all as expected, 1 a check fails, 2 bad input, 3 something is undecided.
    """


def _run() -> None:
    try:
        cli(prog_name="intently")
    except OSError as error:
        # Most often the output goes to a full disk. Click itself deals with a closed pipe.
        with contextlib.suppress(OSError):
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"error: {place}{error.strerror or error}", err=True)
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:
                # Python would try again as it exits, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(BAD_INPUT)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Nearly all that a run allocates lives until it ends, so looking for garbage often is time lost.
    gc.set_threshold(200_000, 20, 100)
    try:
        _run()
    except SystemExit as exit:
        from .supervision import has_stray_work

        if has_stray_work():
            # A BDD operation cannot be interrupted, and the interpreter must not shut down around it.
            sys.stdout.flush()
            os._exit(exit.code if isinstance(exit.code, int) else 1)
        gc.freeze()
        raise
