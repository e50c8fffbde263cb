"""What is said of many conversations together: rates, splits, names and the page."""

from pathlib import Path

import pytest
from chat_forms import SCRIPT, Turn, Use, openai
from explorer_tools import answers_in
from log_tools import checked, invoke, write_jsonl


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scored():
    careless = ["hi", Turn("", (Use("1", "refund", {}, "ok"),))]
    scripts = [(["hello", *careless], 0), (SCRIPT, 1.0), (careless, 0), (["hi"], 1), (SCRIPT, None)]
    runs = [
        {"messages": openai(s), "info": {"reward": reward}, "task": n}
        for n, (s, reward) in enumerate(scripts * 2)
    ]
    return [write_jsonl("runs.jsonl", runs), "-f", "G(done(assistant:refund) -> O done(tool:lookup))"]


def test_rates_and_their_split(scored):
    text = " ".join(invoke("check", *scored, "--by", "reward", "--by", "task").stdout.split())
    assert "4 2 4 0 0 50%" in text and "The shortest, in runs.jsonl#2" in text
    assert (
        "check 0 1 (none)" in text
        and "4/4 100% 0/2 0% 0/2 0%" in text
        and "task any check which 0 1/1" in text
    )
    rates = checked(*scored, "--by", "info.reward", "-j", 2)[1]["rates"]
    assert [rates["checks"][0][key] for key in ("failed", "rate", "shortest")] == [4, 0.5, "runs.jsonl#2"]
    groups = [(g["value"], g["conversations"], g["checks"][0]["rate"]) for g in rates["by"]["info.reward"]]
    assert groups == [(0, 4, 1), (1, 4, 0), (None, 2, 0)]


def test_a_summary_that_explains_only_what_it_shows_is_the_same(scored, monkeypatch):
    whole = invoke("check", *scored).stdout
    monkeypatch.setattr("intently.app.commands.check.MAX_EXPLAINED", 1)
    assert invoke("check", *scored).stdout == whole and "broken here" in whole


@pytest.mark.parametrize("options", [[], ["--check", "late"]])
def test_each_failure_that_a_summary_lists_is_explained(options, monkeypatch):
    scripts = [[Turn("", (Use("1", tool, {}, "ok"),))] for tool in "fffggg"]
    Path("s.bdi").write_text("check early: G !done(assistant:f)\ncheck late: G !done(assistant:g)")
    command = ["check", write_jsonl("runs.jsonl", map(openai, scripts)), "--spec", "s.bdi", *options]
    monkeypatch.setattr("intently.app.testing.summary.MAX_ROWS", 3)
    whole = invoke(*command).stdout
    monkeypatch.setattr("intently.app.commands.check.MAX_EXPLAINED", 1)
    assert invoke(*command).stdout == whole and whole.count("  message ") == 3


def test_names_are_judged_by_all_conversations_in_any_order():
    right, slip = ([Turn("", (Use("1", "f", {}, {key: 1}),))] for key in ("total", "totals"))
    rule = "forall r: G(done(tool:f(result = r)) -> r.total != 2)"
    for scripts, status in (([right, slip], 0), ([slip, right], 0), ([slip, slip], 3)):
        assert checked(write_jsonl("runs.jsonl", map(openai, scripts)), "-f", rule)[0] == status


def test_a_field_that_no_conversation_has(scored):
    assert "did you mean task?" in invoke("check", *scored, "--by", "tasks").stderr
    trace = write_jsonl("run.jsonl", [{"t": 0, "op": "end"}])
    assert "--by splits conversations" in invoke("check", trace, "--by", "task").stderr


def test_the_page_opens_with_the_summary(scored):
    invoke("check", *scored, "--by", "reward", "--report", "out.html")
    answers = answers_in(Path("out.html"))
    overview, example, *_ = answers["given"]["answer"]["documents"]
    assert (overview["kind"], example["file"]) == ("overview", "runs.jsonl#2")
    assert "by reward" in answers["overview\n0"]["answer"]["tables"][0]["title"]
