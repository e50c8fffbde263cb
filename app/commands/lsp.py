"""`intently lsp`"""

import sys
from pathlib import Path

import click

from .. import editor
from ..extras import required


@click.command()
@click.option("--grammar", is_flag=True, help="Print the folder of the TextMate grammar, and exit.")
@click.option("--stdio", is_flag=True, expose_value=False, help="The only transport; some editors pass this.")
def command(grammar: bool) -> None:
    """Serve an editor: errors, hover, completion and formatting for .bdi files."""
    if grammar:
        click.echo(Path(editor.__file__).with_name("static"))
        return
    with required("lsp", "the language server"):
        from ..editor.server import server

    # The server closes its stream when it is done, and standard output must outlive it.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
