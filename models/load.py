"""From a file's name to its reader."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..logic.errors import InputError, Source, Span, did_you_mean
from .model import Model
from .spec import Overrides, Spec

if TYPE_CHECKING:
    from .traces.trace import Trace

MODEL_SUFFIXES = (".bdi", ".json", ".ispl")


def is_trace_file(path: str | Path) -> bool:
    return Path(path).suffix.lower() not in MODEL_SUFFIXES


def load(path: str | Path, *, constants: Overrides | None = None) -> Model | Trace | Spec:
    """Read a model, a trace or a spec. `constants` overrides a `.bdi` file's, as `-D` does."""
    subject = read(path, constants or {})
    refuse_unknown_constants(constants or {}, [subject])
    return subject


def read(path: str | Path, constants: Overrides) -> Model | Trace | Spec:
    """As `load`, but constants that the file does not have are passed over."""
    if is_trace_file(path):
        if str(path) != "-" and not Path(path).exists():
            raise InputError("there is no such file", Span(str(path)))
        from .traces.trace import read_trace

        return read_trace([path])
    source = Source.read(path)
    if Path(path).suffix.lower() == ".json":
        from .json_model import read_json_model

        return read_json_model(source)
    if Path(path).suffix.lower() == ".ispl":
        from .ispl.reader import read_ispl

        return read_ispl(source)
    return read_bdi(source, constants)


def read_bdi(source: Source, constants: Overrides | None = None) -> Model | Spec:
    """A program, or a spec if it has no variables."""
    text = Spec.read(source, constants)
    if not text.first("var"):
        return text
    from .bdi import compile_program

    return compile_program(source.file, text)


def read_spec(path: str | Path, constants: Overrides | None = None) -> Spec:
    spec = Spec.read(Source.read(path), constants)
    if variable := spec.first("var"):
        raise variable.error("a spec has no variables; this file is a program")
    return spec


def refuse_unknown_constants(constants: Overrides, files: list[Model | Trace | Spec]) -> None:
    known = [name for file in files if isinstance(file, Spec) for name in file.constant_names]
    known += [name for file in files if isinstance(file, Model) for name in file.constant_names]
    for name in constants.keys() - set(known):
        raise InputError(f"there is no constant {name}{did_you_mean(name, known)}", Span(f"-D {name}"))
