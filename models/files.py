"""Writing a file whole or not at all."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from ..logic.errors import InputError, Span


class AlreadyThere(InputError):
    """The file exists, and nobody asked for it to be replaced."""


@contextmanager
def whole_or_not_at_all(path: str | Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """A draft that takes the file's place at the end. A pipe or a device gets a copy of it."""
    target, span = Path(path), Span(str(path))
    try:
        if target.is_dir():
            raise InputError("this is a folder; name a file", span)
        if target.is_file() and not overwrite:
            raise AlreadyThere("there is already a file of this name", span)
        is_stream = target.exists() and not target.is_file()
        with TemporaryDirectory(
            prefix=".intently-", dir=None if is_stream else target.resolve().parent
        ) as folder:
            draft = Path(folder) / "draft"
            with draft.open("wb") as file:
                yield file
            if is_stream:
                with draft.open("rb") as file, target.open("wb") as stream:
                    shutil.copyfileobj(file, stream)
            else:
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target.resolve())
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", span) from None
