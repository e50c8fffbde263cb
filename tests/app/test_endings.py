"""A full disk, a closed pipe, Ctrl-C and a narrow encoding, in real processes."""

import os
import signal
import subprocess
import sys
import time

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

MODEL = """
var n: 0..30 = 0
agent a { action up when n < 30 { n := n + 1 } }
check small: G n < 30
check grows: F n == 30
"""
AGENT = """
from pathlib import Path
from intently.agent import World

world = World("n(0)")
world.agent("a").see("nothing")

@world.event("count", when="n(N)")
def count(scene, n):
    if n == 50:
        Path("started").touch()
    scene.make("!n(N)", f"n({n + 1})")
"""
WRITERS = {
    "old.jsonl": "run agent.py --steps 100 -o old.jsonl",
    "old.json": "run agent.py --exhaustive --max-states 100 -o old.json",
    "old.dot": "export m.bdi -o old.dot",
    "old.xml": "check m.bdi --junit old.xml",
    "old.html": "check m.bdi --report old.html",
    "old.repl": "repl m.bdi --script save.txt",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.bdi").write_text(MODEL)
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "save.txt").write_text("step a:up\n" * 30 + "save! old.repl")
    return tmp_path


def start(line, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([sys.executable, "-m", "intently", *line.split()], **options)


def finish(process):
    output, errors = process.communicate(timeout=60)
    return process.returncode, (output or b"").decode(), errors.decode()


def into_closed_pipe(line):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        return finish(start(line, stdout=pipe))


def nearly_full():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@posix_only
@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_old_file(folder, monkeypatch, name):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (folder / name).write_text("old")
    status, _, errors = finish(start(WRITERS[name], preexec_fn=nearly_full))
    assert (status, "Traceback" in errors) == (2, False)
    assert f"{name}: cannot write the file" in errors
    assert (folder / name).read_text() == "old" and not list(folder.glob(".*"))


@posix_only
def test_a_full_disk_leaves_no_part_of_a_study(folder, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert finish(start("study willie --copy copies", preexec_fn=nearly_full))[0] == 2
    assert not list((folder / "copies").iterdir())


@pytest.mark.parametrize(
    "line",
    ["--help", "check --help", "study", "run agent.py --steps 3", "export m.bdi", "repl m.bdi --script -"],
)
def test_a_closed_pipe_ends_quietly_and_is_no_failed_check(line):
    assert into_closed_pipe(line) == (141, "", "")


def test_files_are_written_although_nobody_reads_the_output(folder):
    assert into_closed_pipe("check m.bdi --junit out.xml") == (141, "", "")
    assert "small" in (folder / "out.xml").read_text(encoding="utf-8")


@posix_only
@pytest.mark.parametrize(
    ("options", "name", "status"),
    [("--steps 100000000", "old.jsonl", 130), ("--exhaustive --max-states 100000000", "old.json", 3)],
)
def test_ctrl_c_leaves_the_old_file(folder, options, name, status):
    (folder / name).write_text("old")
    process = start(f"run agent.py {options} -o {name}")
    while not (folder / "started").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert finish(process)[::2] == (status, "")
    assert (folder / name).read_text() == "old" and not list(folder.glob(".*"))


@pytest.mark.parametrize(
    "settings",
    [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}],
)
def test_output_is_utf8_whatever_the_locale(settings):
    status, output, errors = finish(start("check m.bdi", env=os.environ | settings))
    assert (status, errors) == (1, "")
    assert "✗ small" in output and "✓ grows" in output and "← broken here" in output
