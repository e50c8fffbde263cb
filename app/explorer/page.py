"""The page as one file, for the server and for reports alike. It loads nothing from anywhere."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from pathlib import Path
from string import Template

_STATIC = Path(__file__).with_name("static")


def page(title: str, recorded: str = "", fallback: str = "") -> str:
    """`recorded` is a report's answers, in base64. `fallback` is shown where no scripts run."""
    imports = {
        f"intently/{path.relative_to(_STATIC).as_posix()}": _inline(path)
        for path in sorted(_STATIC.rglob("*.js"))
    }
    parts = {
        "title": html.escape(title),
        "style": (_STATIC / "style.css").read_text(encoding="utf-8"),
        "imports": json.dumps({"imports": imports}),
        "recorded": recorded,
        "fallback": html.escape(fallback),
        "licence": (_STATIC / "vendor" / "dagre.LICENSE.txt").read_text(encoding="utf-8"),
        "connect": "'none'" if recorded else "'self'",
    }
    # No text can hold its own hash, so this is as good as a random nonce, and is repeatable.
    nonce = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
    return Template((_STATIC / "page.html").read_text(encoding="utf-8")).substitute(parts, nonce=nonce)


def _inline(module: Path) -> str:
    """A module in a data URL has no folder, so its imports go through the import map."""
    text = re.sub(r'( from ")\./', r"\1intently/", module.read_text(encoding="utf-8"))
    return "data:text/javascript;charset=utf-8;base64," + base64.b64encode(text.encode()).decode()
