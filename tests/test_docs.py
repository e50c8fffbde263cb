"""The manual's examples, run as written: each page in a folder of its own, from top to bottom.

A fence with `title="name"` is saved as that file, and a `python` fence is executed. In a `console` fence,
each `$` line is run, and the lines under it must appear in its output, in order; `...` matches anything.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PROGRAMS = {"intently": ["-m", "intently"], "pytest": ["-m", "pytest"], "python": []}


def run_console(block):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command)
        done = subprocess.run(
            [sys.executable, "-X", "utf8", *PROGRAMS[program], *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert "Traceback" not in done.stdout, done.stdout
        assert done.returncode != 2 or "error" in expected.lower(), done.stdout
        rest = " ".join(done.stdout.split())
        for line in expected.splitlines():
            pattern = ".*?".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            found = re.search(pattern, rest)
            assert found, f"$ {command}\ndoes not print {line!r}, but:\n{done.stdout}"
            rest = rest[found.end() :]


def examples(page):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    return [(kind, title, body) for kind, title, body in fences if title or kind in ("python", "console")]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "example"}
    for kind, title, body in examples(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif kind == "python":
            exec(compile(body, page.name, "exec"), names)
        else:
            run_console(body)


def test_links_lead_somewhere_and_every_page_is_listed():
    for page in PAGES:
        prose = FENCE.sub("", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"`[^`\n]*`", "", prose)):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
