"""Saving a trace that was cut down, as JSON Lines or as a test."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from ...models.spec import Overrides
from .cutting import Cutter


def as_jsonl(cutter: Cutter) -> bytes:
    return "".join([json.dumps(record, ensure_ascii=False) + "\n" for record in cutter.records()]).encode()


def as_test(
    cutter: Cutter,
    output: Path,
    formula: str | None,
    spec: str | Path | None,
    constants: Overrides | None = None,
) -> bytes:
    """Each text from a log or a spec is written by `repr`, so that none can be taken for code."""
    arguments = ["RECORDS", *([repr(formula)] if formula else [])]
    if spec is not None:
        place = _relative(Path(spec), output.absolute().parent)
        path = f"Path(__file__).parent / {place!r}"
        arguments.append(
            f"spec=intently.load({path}, constants={dict(constants)!r})" if constants else f"spec={path}"
        )
    arguments += [f"name={cutter.result.name!r}"] * (not formula)
    name = "_".join(re.findall(r"[a-z0-9]+", cutter.result.name.lower()))[:60].rstrip("_")
    lines = [
        *(["from pathlib import Path", ""] if spec is not None else []),
        *("import intently", "", "RECORDS = ["),
        *[f"    {record!r}," for record in cutter.records()],
        *("]", "", "", f"def test_{name or 'check'}_catches_it():"),
        f"    intently.assert_fails({', '.join(arguments)})",
    ]
    return "\n".join([*lines, ""]).encode()


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        # It is on another drive.
        return path.absolute().as_posix()
