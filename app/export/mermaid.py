"""Diagrams in Mermaid: a flowchart, or for a trace a sequence diagram."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .diagram import Diagram, wrapped
from .dot import BROKEN, BROKEN_FILL

# A label may hold HTML, Markdown, TeX and icons, so all but the plainest characters go by number.
_NOT_PLAIN = re.compile(r"[^\w ,=!()]|(?<![^\W_])_|_(?![^\W_])")
# Its lines are wrapped already.
_FLOWCHART = "---\nconfig:\n  flowchart:\n    wrappingWidth: 600\n---\nflowchart TB"


def mermaid(diagram: Diagram) -> str:
    kind, lines = ("sequenceDiagram", _sequence) if diagram.has_lanes else (_FLOWCHART, _flowchart)
    return "".join(f"{line}\n" for line in [kind, *[f"  {line}" for line in lines(diagram)]])


def _text(lines: Iterable[str]) -> str:
    return (
        "<br>".join(_NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", line.strip()) for line in lines) or " "
    )


def _flowchart(diagram: Diagram) -> Iterator[str]:
    yield f'caption["{_text(diagram.caption)}"]:::caption'
    for number, box in enumerate(diagram.boxes):
        style = ":::broken" if box.broken else ":::cut" if box.cut else ""
        yield f'n{number}("{_text([box.heading, *box.lines])}"){style}'
        if box.initial:
            yield f'start{number}((" ")) --> n{number}'
    for group, title in enumerate(diagram.groups):
        yield f'subgraph run{group}["{_text([" ".join(map(str.strip, wrapped([title])))])}"]'
        yield from [f"  n{number}" for number, box in enumerate(diagram.boxes) if box.group == group]
        yield "end"
    for arrow in diagram.arrows:
        line = "<" * arrow.both_ways + ("-->" if arrow.kind == "step" else "-.->")
        label = f'|"{_text(arrow.lines)}"|' if arrow.lines else ""
        yield f"n{arrow.source} {line}{label} n{arrow.target}"
    yield "classDef caption fill:none,stroke:none"
    yield "classDef cut stroke-dasharray:4 3"
    yield f"classDef broken stroke:{BROKEN},fill:{BROKEN_FILL},color:black,stroke-width:3px"


def _sequence(diagram: Diagram) -> Iterator[str]:
    for lane, name in enumerate(diagram.groups):
        yield f"participant lane{lane} as {_text(wrapped([name]))}"
    yield f"Note over lane0,lane{len(diagram.groups) - 1}: {_text(diagram.caption)}"
    for number, box in enumerate(diagram.boxes):
        yield f"Note over lane{box.group}: {_text([box.heading, *box.lines])}"
        for arrow in diagram.arrows:
            if arrow.kind == "message" and arrow.source == number:
                yield f"lane{box.group} -->> lane{diagram.boxes[arrow.target].group}: {_text([box.heading])}"
