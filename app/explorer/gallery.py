"""What can be opened without a file: the case studies, and blank models."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from pathlib import Path

from ...agent import Run, load_world, run
from ...case_studies import Case, Study, studies
from ...logic.errors import InputError, Source
from ...models.editing import Draft
from ...models.load import is_trace_file, read_spec
from ...models.spec import Spec
from .documents import Document, Json

_FIRST = ("bomber", "willie")
"""The best to begin with."""

_PROGRAM = """\
# A robot wants the door open, and assumes nobody locks it.
var door: {shut, open, locked} = shut

agent robot {
  action push when door == shut { door := open }
  assumes G door != locked
  wants F door == open
}

agent owner {
  action lock when door == shut { door := locked }
  action unlock when door == locked { door := shut }
}

check keeps_at_it: Persists(robot, door == open)
check right: G Competent(robot, G door != locked)
"""


def blank_drawing() -> Document:
    return Document("model.json").with_draft(Draft().with_agents(["a"]))


def blank_program() -> Document:
    return Document.opened(Source("model.bdi", _PROGRAM))


def gallery_json() -> list[Json]:
    return [
        {"name": name, "title": study.title, "story": " ".join(study.story[0]) if study.story else ""}
        for name, study in sorted(studies().items(), key=lambda pair: pair[0] not in _FIRST)
    ]


@functools.cache
def exhibits(name: str) -> list[tuple[Json, Callable[[], Document]]]:
    """The cases of one of the package's studies that have a run or a model to show."""
    if name not in studies():
        raise InputError(f"there is no study {name}")
    study, found = studies()[name], list[tuple[Json, Callable[[], Document]]]()
    for case in study.cases():
        files = [study.folder / Path(result.file).name for result in case.results]
        about = {"name": case.name, "about": case.about}
        if case.run:
            found.append(({**about, "kind": "trace"}, functools.partial(_trace, study, case.name, case.run)))
        elif case.subject == "model" and files and files[0].is_file() and not is_trace_file(files[0]):
            found.append(({**about, "kind": "model"}, functools.partial(_model, study, case, files[0])))
    if not any(about["kind"] == "trace" for about, _ in found) and (study.folder / "agent.py").is_file():
        about = {"name": "run", "about": "one run of its agent, with the usual settings", "kind": "trace"}
        found.append((about, lambda: _trace(study, "run", run(load_world(study.agent)))))
    return found


def _trace(study: Study, name: str, ran: Run) -> Document:
    spec, file = study.folder / "spec.bdi", f"{study.name}-{name}.jsonl"
    return Document(file, ran.trace(file), read_spec(spec) if spec.is_file() else Spec())


def _model(study: Study, case: Case, path: Path) -> Document:
    """With its imports written out, so that it can be saved anywhere, and the case's variant chosen."""
    text = re.sub(
        r'(?m)^import "([^"\n]+)"$',
        lambda found: Source.read(path.with_name(found[1])).text.strip(),
        Source.read(path).text,
    )
    for members in re.findall(r"(?m)^const \w+ = \{([\w, ]+)\}", text):
        if case.name in (names := members.replace(",", " ").split()):
            text = re.sub(rf"(?m)^(const \w+ = )(?:{'|'.join(names)})\b", rf"\g<1>{case.name}", text)
    return Document.opened(Source(f"{study.name}-{case.name}{path.suffix}", text))
