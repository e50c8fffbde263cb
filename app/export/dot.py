"""Diagrams in Graphviz's DOT, and laid out by Graphviz."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from ..extras import required
from .diagram import Arrow, Box, Diagram, wrapped

FILL, BROKEN_FILL, BROKEN, ACCESS, FRAME = "#f4f6f8", "#fdecea", "#b3261e", "#1a5fb4", "#9aa0a6"
_DOTS_PER_INCH, _MAX_INCHES = 192, 30
_FONT = 'fontname="Helvetica", fontsize=10'


def dot(diagram: Diagram) -> str:
    return "".join(f"{line}\n" for line in ["digraph {", *[f"  {line}" for line in _body(diagram)], "}"])


def svg(diagram: Diagram) -> str:
    text = laid_out(diagram, "svg").decode()
    return text[text.index("<svg") :]


def png(diagram: Diagram) -> bytes:
    """Sharp enough for a slide, unless that would make it huge."""
    return laid_out(diagram, "png", f"-Gdpi={_DOTS_PER_INCH} -Gsize={_MAX_INCHES}")


def pdf(diagram: Diagram) -> bytes:
    return laid_out(diagram, "pdf", "-Gmargin=0")


def laid_out(diagram: Diagram, form: str, options: str = "") -> bytes:
    _load_fonts()
    return _graphviz(dot(diagram), form, options)


def _graphviz(text: str, form: str, options: str = "") -> bytes:
    with required("export", "SVG, PNG, PDF and TikZ"):
        import pygraphviz

    drawn: bytes = pygraphviz.AGraph(string=text).draw(format=form, prog="dot", args=options)
    return drawn


@functools.cache
def _load_fonts() -> None:
    """The wheel's fontconfig grumbles, once, about the settings of a system that has a newer one."""
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            _graphviz("digraph { a }", "svg")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def _label(lines: Iterable[str], ending: str = r"\l") -> str:
    """Graphviz reads backslashes and HTML entities even in a quoted string."""
    escaped = [line.replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;") for line in lines]
    return 'label="' + "".join(line + ending for line in escaped) + '"'


def _body(diagram: Diagram) -> Iterator[str]:
    yield f"graph [{_FONT}, labelloc=t, labeljust=l, {_label(diagram.caption)}];"
    yield "graph [ranksep=0.3, nslimit=4, mclimit=0.5];"
    yield f'node [{_FONT}, shape=box, style="rounded,filled", fillcolor="{FILL}", height=0.3];'
    yield f"edge [{_FONT}, arrowsize=0.7];"
    for number, box in enumerate(diagram.boxes):
        yield f"n{number} [{', '.join(_box(box))}];"
        if box.initial:
            yield f'start{number} [shape=point, label="", width=0.07, height=0.07, fillcolor=black];'
            yield f"start{number} -> n{number};"
    yield from _lanes(diagram) if diagram.has_lanes else _clusters(diagram)
    for number, arrow in enumerate(diagram.arrows):
        yield f"n{arrow.source} -> n{arrow.target} [{', '.join([f'id=a{number}', *_arrow(arrow)])}];"


def _box(box: Box) -> Iterator[str]:
    yield _label([box.heading, *box.lines], r"\l" if box.lines else r"\n")
    if box.cut:
        yield 'style="rounded,filled,dashed"'
    if box.broken:
        yield f'color="{BROKEN}", fillcolor="{BROKEN_FILL}", penwidth=2'
    if box.row is not None:
        yield f"group=lane{box.group}"


def _arrow(arrow: Arrow) -> Iterator[str]:
    # Arrows with no label are bundled, and then run through the label of one beside them.
    if arrow.kind != "message":
        yield _label([f" {line} " for line in arrow.lines or [""]], r"\n")
    if arrow.kind != "step":
        yield f'style=dashed, color="{ACCESS}", fontcolor="{ACCESS}"'
    if arrow.kind == "message":
        yield "constraint=false"
    if arrow.both_ways:
        yield "dir=both"


def _clusters(diagram: Diagram) -> Iterator[str]:
    for group, title in enumerate(diagram.groups):
        members = " ".join(f"n{number};" for number, box in enumerate(diagram.boxes) if box.group == group)
        yield f'subgraph cluster{group} {{ graph [{_label(wrapped([title]))}, color="{FRAME}"]; {members} }}'


def _lanes(diagram: Diagram) -> Iterator[str]:
    numbered = list(enumerate(diagram.boxes))
    for lane, name in enumerate(diagram.groups):
        label, first = _label(wrapped([name]), r"\n"), next(n for n, box in numbered if box.group == lane)
        yield f'lane{lane} [{label}, shape=plaintext, style="", fontsize=12, group=lane{lane}];'
        yield f"lane{lane} -> n{first};"
    rows = [[f"lane{lane}" for lane in range(len(diagram.groups))]]
    for _, moment in groupby(numbered, key=lambda pair: pair[1].row):
        rows.append([f"n{number}" for number, _ in sorted(moment, key=lambda pair: pair[1].group or 0)])
    for row in rows:
        # The unseen arrows keep the lanes in their order.
        yield f"{{ rank=same; edge [style=invis]; {' -> '.join(row)}; }}"
    for above, below in pairwise(rows):
        yield f"{above[0]} -> {below[0]} [style=invis, weight=0];"
