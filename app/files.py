"""The files that a command is given, and those that it writes."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..logic.errors import InputError, Span

if TYPE_CHECKING:
    from ..models.traces.formats import Format


def expanded(names: Sequence[str], form: Format) -> list[str]:
    """With each pattern replaced by its matches, and each folder by its logs."""
    files: list[str] = []
    for name in names:
        matches = [name]
        if re.search(r"[*?[]", name) and not os.path.exists(name):
            matches = glob.glob(name, recursive=True)
            if not matches:
                raise InputError("no file matches this pattern", Span(name))
        found: set[str] = set()
        for match in matches:
            if os.path.isdir(match):
                from ..models.traces.formats import logs_in

                found.update(logs_in(match, form))
            else:
                found.add(match)
        files += sorted(found, key=_in_natural_order)
    return files


def _in_natural_order(name: str) -> tuple[list[int | str], str]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", name))], name


def refuse_as_output(output: str, inputs: Iterable[str | None]) -> None:
    """Before the work is done, and not after."""
    target = Path(output)
    if target.is_dir() or not target.parent.is_dir():
        cause = "this is a folder" if target.is_dir() else f"there is no folder {target.parent}"
        raise InputError(f"cannot write the file: {cause}", Span(output))
    if target.exists() and any(name and os.path.exists(name) and target.samefile(name) for name in inputs):
        raise InputError("this is also an input; write to another file", Span(output))


def write_whole(output: str | Path, content: bytes) -> None:
    """`-` is standard output."""
    from ..models.files import whole_or_not_at_all

    if str(output) == "-":
        click.echo(content, nl=False)
        return
    with whole_or_not_at_all(output, overwrite=True) as file:
        file.write(content)
