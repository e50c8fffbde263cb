import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from intently.app.repl.shell import Shell
from intently.app.repl.terminal import Completions, converse


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("anno", ["announce"]),
        ("add st", ["add state", "add step"]),
        ("add step home -> ", ["home", "shop", "ann:walk"]),
        ("add bel ", ["ann"]),
        ("add bel ann h", ["home"]),
        ("step ann:", ["ann:walk"]),
        ("why Bel(ann, ra", ["raining"]),
        ("G Sing", ["SingleMinded"]),
        ("prove Soak", ["Soaked"]),
        ("frame bdi, weak-", ["weak-realism"]),
        ("load mod", ["el.json"]),
    ],
)
def test_completion(typed, offered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.json").touch()
    shell = Shell()
    script = [
        "add state home",
        "add state shop raining",
        "add step home shop ann:walk",
        "def Soaked = raining",
    ]
    shell.run_script(script, "script")
    found = Completions(shell).get_completions(Document(typed), CompleteEvent())
    assert list(dict.fromkeys(completion.text for completion in found)) == offered


def test_a_conversation_outlives_mistakes_keeps_a_history_and_warns_of_unsaved_work(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / name)
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("add state s0 p\rp &\rhalf a line\x03p & \\\rp\rquit\rquit\r")
        converse(Shell())
    output, errors = capsys.readouterr()
    assert errors.count("error:") == 1
    assert "true\nThe model is not saved" in output
    assert "+add state s0 p" in (tmp_path / "intently" / "history").read_text()
