import gzip
import json
from xml.etree import ElementTree

import pytest
from log_tools import checked, invoke, write_jsonl

import intently
from intently import InputError
from intently.logic.terms.reader import read_term
from intently.models.spec import Spec
from intently.models.traces.formats.chat import files

LOOKS_FIRST = "G(done(assistant:refund) -> O done(tool:lookup))"


def says(role, content):
    return {"role": role, "content": content}


def call(tool, arguments="{}", id=None):
    return {"id": id, "type": "function", "function": {"name": tool, "arguments": arguments}}


def calls(*each, content=None):
    return says("assistant", content) | {"tool_calls": list(each)}


def result(content, id=None, **more):
    return {"role": "tool", "tool_call_id": id, "content": content, **more}


HELLO = [says("user", "hi"), says("assistant", "hello")]
CAREFUL = [says("user", "hi"), calls(call("lookup", id="1")), result("ok", "1"), calls(call("refund"))]
CARELESS = [says("user", "hi"), calls(call("refund"))]


def story(trace):
    return [f"{record.agent}:{record.text}" for record, _, _ in trace.entries() if record.op == "do"]


def told(*messages):
    (trace,) = intently.load_conversations(list(messages))
    return story(trace)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    with open(name, "wb") as file:
        file.write(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return name


def test_each_text_call_and_result_is_a_step_and_the_end_is_none():
    pay = call("pay", '{"sum": 9.50, "code": "007", "now": true, "to": [null, {"a": 3.0}]}', "x")
    messages = [
        says("developer", "Be kind."),
        calls(pay, call("wait", "", "y"), content="Paying."),
        result("42", "y"),
        result(' {"ok": NaN}', "x"),
    ]
    (trace,) = intently.load_conversations(messages)
    assert story(trace) == [
        'developer:say(text = "Be kind.")',
        'assistant:say(text = "Paying.")',
        'assistant:pay(code = "007", now = true, sum = 9.5, to = [null, {a = 3}])',
        "assistant:wait",
        'tool:wait(result = "42")',
        'tool:pay(code = "007", now = true, result = {ok = null}, sum = 9.5, to = [null, {a = 3}])',
    ]
    places = [(trace.clock.number(record.t), line) for record, _, line in trace.entries()]
    assert places == [(0, 1), (1, 2), (2, 2), (3, 2), (4, 3), (5, 4), (5, 4)]
    assert intently.check(trace, "F done(user:say)").verdict == "fails" and not trace.warnings


def test_the_forms_of_text():
    picture = {"type": "image_url", "image_url": {"url": "data:"}}
    assert told(
        says("User", [{"type": "text", "text": "a"}, picture, {"type": "text", "text": "b"}]),
        says("user", [picture]),
        says("assistant", " \n"),
        says("assistant", None) | {"refusal": "no", "annotations": []},
        says("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "refusal", "refusal": "never"}]),
        {"role": "assistant", "audio": {"id": "1", "transcript": "spoken"}},
        says("user", "cut \ud83d"),
    ) == [
        'user:say(text = "a\\nb")',
        *[f"assistant:say(text = {text})" for text in ("no", "never", "spoken")],
        'user:say(text = "cut ?")',
    ]


def test_the_forms_of_calls_and_results():
    assert told(
        says("assistant", None) | {"function_call": {"name": "old", "arguments": '{"a": 1}'}},
        {"role": "function", "name": "old", "content": None},
        calls({"id": "1", "type": "custom", "custom": {"name": "sql", "input": "[1]"}}),
        result([{"type": "text", "text": "[2]"}], "1"),
        calls({"id": "2", "name": "flat", "arguments": {"a": 2}}, call("other", id="3")),
        {"role": "tool", "id": "3", "content": [{"type": "cat"}]},
        {"role": "tool", "tool_call_ids": ["2"], "content": "{oops"},
    ) == [
        *("assistant:old(a = 1)", "tool:old(a = 1, result = null)"),
        *('assistant:sql(input = "[1]")', 'tool:sql(input = "[1]", result = [2])'),
        *("assistant:flat(a = 2)", "assistant:other"),
        *("tool:other(result = [{type = cat}])", 'tool:flat(a = 2, result = "{oops")'),
    ]


@pytest.mark.parametrize(("written", "shown"), [('{"a": 1', '"{\\"a\\": 1"'), ("[1]", "[1]"), (7, "7")])
def test_arguments_that_are_no_object_are_kept_with_a_warning(written, shown):
    (trace,) = intently.load_conversations([says("user", "hi"), calls(call("f", written))])
    assert story(trace)[1] == f"assistant:f(arguments = {shown})"
    assert trace.warnings[0].startswith("messages#0:2: the arguments of f are no JSON object")


def test_a_result_answers_the_latest_unanswered_call_with_its_id():
    asked = [calls(call(tool, id="same")) for tool in "fg"]
    (trace,) = intently.load_conversations(
        [*asked, *[result(text, "same") for text in "xyz"], result("w", "other", name="h")]
    )
    assert story(trace)[2:] == [
        *("tool:g(result = x)", "tool:f(result = y)"),
        *("tool:unknown(result = z)", "tool:h(result = w)"),
    ]
    assert trace.warnings == ["messages#0:5: this result answers no call, so it has no arguments"]


def test_what_was_read_in_part_gives_a_warning():
    report = intently.check_all(
        intently.load_conversations([result("x", "1")])[0], Spec.of_formulas(["true"])
    )
    assert [note for note in report.notes if note.is_warning and "answers no call" in note]


def test_a_result_with_a_wrong_id_takes_no_other_call():
    assert told(calls(call("f", '{"a": 1}', "1")), result("x", "2", name="f"))[1] == "tool:f(result = x)"


def test_without_ids_results_answer_in_order():
    three = calls(call("f", '{"n": 1}'), call("g", '{"n": 2}'), call("f", '{"n": 3}'))
    replies = [result("a", name="g"), result("b"), result("c", "made-up", name="f")]
    assert told(calls(call("f", '{"n": 0}')), three, *replies)[4:] == [
        *("tool:g(n = 2, result = a)", "tool:f(n = 1, result = b)", "tool:f(n = 3, result = c)")
    ]


def test_an_argument_cannot_pass_for_the_result():
    asked = calls(call("f", '{"result": 1, "error": true, "argument_error": 2}', "1"))
    assert told(asked, result("r", "1")) == [
        "assistant:f(argument_error = 2, error = true, result = 1)",
        "tool:f(argument_argument_error = true, argument_error = 2, argument_result = 1, result = r)",
    ]


@pytest.mark.parametrize("tool", ["get-weather", "fs.read", "a b", "f(x)", "3d", "Größe", "if"])
def test_any_name_of_a_tool_or_key_reads_back(tool):
    (trace,) = intently.load_conversations([calls(call(tool, json.dumps({tool: tool, "true": 1})))])
    record = next(trace.entries())[0]
    assert record.what == record.action.functor == tool and read_term(record.text) is record.action


@pytest.mark.parametrize(
    ("mark", "shown"),
    [
        *[(mark, "true") for mark in ({"is_error": True}, {"status": "error"}, {"error": "timed out"})],
        *[(mark, "false") for mark in ({"isError": False}, {"status": "success"}, {"error": None})],
        *[(mark, None) for mark in ({}, {"is_error": None}, {"status": "completed"})],
    ],
)
def test_errors_are_shown_only_by_a_file_that_marks_them(mark, shown):
    marked, plain = intently.load_conversations([[calls(call("f")), result("r", **m)] for m in (mark, {})])
    for trace, error in ((marked, shown), (plain, shown and "false")):
        assert story(trace)[1] == (f"tool:f(error = {error}, result = r)" if shown else "tool:f(result = r)")
        assert ("errors" in trace.cannot_show) == (shown is None)


@pytest.mark.parametrize(
    "formula", ["G !p", *[f"G !{word}(assistant, F p)" for word in ["Bel", "Des", "Goal", "Int"]]]
)
def test_a_conversation_shows_no_minds_or_facts(formula):
    assert intently.check(intently.load_conversations(HELLO)[0], formula).verdict == "unknown"


def test_there_is_nothing_to_audit():
    done = invoke("check", write_jsonl("chat.jsonl", HELLO), "--from", "chat")
    assert done.exit_code == 2 and "nothing to check" in done.stderr
    report = intently.check_all(intently.load("chat.jsonl", format="chat"))
    assert {result.verdict for result in report.results} == {"unknown"}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize("name", ["chat.json", "chat.txt.gz"])
@pytest.mark.parametrize(
    ("text", "count"),
    [
        (json.dumps(HELLO, indent=1), 1),
        ("\ufeff\n" + lines(*HELLO).replace("\n", "\r\n\r\n"), 1),
        (lines({"id": 1, "tools": [{"type": "function"}], "history": HELLO}), 1),
        (lines({"request": {"messages": HELLO[:1]}, "response": {"choices": [{"message": HELLO[1]}]}}), 1),
        (lines({"messages": HELLO, "choices": [{"message": HELLO[1]}]}), 1),
        (json.dumps([HELLO, {"traj": HELLO}], indent=1), 2),
        (lines(HELLO, {"body": {"messages": HELLO}}, {"role": "pilot", "messages": HELLO}), 3),
        (lines({"info": {}, "runs": [{"messages": HELLO}] * 2}), 2),
    ],
)
def test_the_shapes_of_a_file(name, text, count):
    traces = intently.load_conversations(saved(name, text))
    assert [trace.file for trace in traces] == [f"{name}#{number}" for number in range(count)]
    assert [*map(story, traces)] == [["user:say(text = hi)", "assistant:say(text = hello)"]] * count


def _update(*messages):
    return {"node": {"messages": list(messages)}}


@pytest.mark.parametrize(
    ("items", "count"),
    [
        ([{"messages": HELLO}, CAREFUL, {"other": 1}], 3),
        ([{"messages": HELLO}, {"messages": CAREFUL}, says("user", "hi")], 1),
        ([_update(*HELLO), _update(*CARELESS)], 2),
        ([_update(*CARELESS), _update({"type": "tool", "content": "ok", "tool_call_id": "1"})], 1),
    ],
)
def test_lines_are_read_as_the_list_of_them_is(items, count):
    by_line = files.read_conversations(write_jsonl("chats.jsonl", items))
    at_once = files.conversations_in(items, "chats.jsonl")
    assert [(c.messages, str(c.error)) for c in by_line] == [(c.messages, str(c.error)) for c in at_once]
    assert len(by_line) == count


def test_one_message_is_a_conversation():
    assert story(intently.load(write_jsonl("a.jsonl", HELLO[:1]), format="chat")) == ["user:say(text = hi)"]


def test_messages_that_were_not_read_are_named():
    (trace,) = intently.load_conversations({"completion": CARELESS, "messages": HELLO})
    assert len(story(trace)) == 2 and '"completion" were not read' in trace.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "chat.json: the file is empty"),
        ("[]", "chat.json: there is no conversation here"),
        (lines({"t": 0, "op": "end"}, 3), "there is no conversation here"),
        ('[\n{"role": user}]', "chat.json:2:10: this is neither JSON nor JSON Lines"),
        (json.dumps(HELLO)[:-5], "this JSON is cut off"),
        (lines(HELLO[0]) + "{oops}\n" + lines(HELLO[1]), "chat.json:2:2: this is neither"),
        ("[" * 200_000, "nests more than 1,000 deep"),
        ("[" + "9" * 5000 + "]", "too many digits"),
        (lines({"chosen": HELLO, "rejected": HELLO}), 'messages under both "chosen" and "rejected"'),
        (lines([says("user", "")]), "chat.json#0: this conversation has no message with a text or a call"),
        (lines([*HELLO, {"type": "robot_call"}]), 'chat.json#0:3: this message has no "role"'),
        (lines([says("assistant", [{"type": "robot_use"}])]), 'a part of type "robot_use"'),
        (lines([{"role": "model", "parts": [{"robot": "hi"}]}]), 'a part with "robot"'),
        (lines([says("assistant", "hi") | {"toolInvocations": [call("f")]}]), 'has "toolInvocations"'),
        (lines([calls({"function": {}})]), 'a call in this message has no "name"'),
        (lines([says("user", 3)]), "neither text nor a list of parts"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_explained(text, message):
    done = invoke("check", saved("chat.json", text), "--from", "chat", "-f", LOOKS_FIRST)
    assert done.exit_code == 2 and message in done.stderr


def test_limits(monkeypatch):
    deep, too_deep = ("[" * depth + "]" * depth for depth in (900, 5000))
    steps = told(calls(call("f"), call("f")), result(deep), result(too_deep), says("user", '\\"[' * 5000))
    assert steps[2:4] == [f"tool:f(result = {deep})", f'tool:f(result = "{too_deep}")']
    assert intently.load_conversations(saved("wide.json", lines([says("user", '\\"[' * 5000)])))
    monkeypatch.setattr(files, "MAX_OTHER_MEGABYTES", 1)
    with pytest.raises(InputError, match="more than 1 MB"):
        intently.load_conversations(saved("big.json.gz", " " * (2 << 20)))


def test_a_conversation_that_is_cut_off_has_not_ended():
    text = lines(*HELLO)[:-6]
    done = invoke("check", "-", "--from", "chat", "-f", "F done(assistant:say)", input=text)
    assert done.exit_code == 3 and "(pending)" in done.stdout and "last line is cut off" in done.stdout


@pytest.mark.parametrize("name", ["chat.json", "chat.json.gz", "chat.jsonl", "-"])
@pytest.mark.parametrize("text", [json.dumps(HELLO, indent=1), lines(*HELLO), lines({"messages": HELLO})])
def test_a_conversation_needs_no_option(name, text):
    assert invoke("check", saved(name, text), "-f", "F done(assistant:say)", input=text).exit_code == 0


def test_a_pipe_with_many_conversations_needs_the_option():
    done = invoke("check", "-", "-f", "true", input=lines(HELLO, HELLO))
    assert done.exit_code == 2 and "--from chat" in done.stderr


def test_a_call_may_have_the_keys_of_a_record():
    assert intently.check(
        write_jsonl("a.jsonl", [calls(call("f", {"t": 0, "op": "x"}))]), "done(assistant:f)"
    )


def test_a_trace_may_quote_a_message():
    write_jsonl("run.jsonl", [{"message": HELLO[0], "t": 0, "op": "fact", "what": "p"}])
    assert intently.check("run.jsonl", "p")


@pytest.fixture
def chats():
    write_jsonl("logs/a.jsonl", [CAREFUL, CARELESS, HELLO, [], CARELESS])
    saved("logs/b.json.gz", json.dumps(CAREFUL))
    return ["--from", "chat", "-f", LOOKS_FIRST]


def test_the_summary_speaks_of_conversations(chats):
    done = invoke("check", "logs/a.jsonl", *chats)
    text = " ".join(done.stdout.split())
    assert done.exit_code == 2 and "logs/a.jsonl#3: this conversation has no message" in done.stderr
    assert "5 conversations: 2 passed, 2 failed, 1 could not be checked" in text
    assert "did not apply" in text and "1 1 2 0 0 67% #1 #4" in text and f"#4 {LOOKS_FIRST} message 2" in text
    assert invoke("check", "logs/a.jsonl", *chats, "--details").stdout.count("broken here") == 2


def test_results_are_by_conversation_however_they_are_run(chats, monkeypatch):
    decoded, decode = [], files._decoded
    monkeypatch.setattr(files, "_decoded", lambda text, file: decoded.append(file) or decode(text, file))
    outputs = [checked(*where, *chats, "-f", "true")[1] for where in (["logs"], ["logs/*", "-j", 2])]
    assert outputs[0]["results"] == outputs[1]["results"] and len(decoded) == 4
    assert [(result["file"][5:], result["verdict"]) for result in outputs[0]["results"][::2]] == [
        *[("a.jsonl#0", "holds"), ("a.jsonl#1", "fails"), ("a.jsonl#2", "holds"), ("a.jsonl#4", "fails")],
        ("b.json.gz#0", "holds"),
    ]


def test_on_a_cluster(chats):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, silence_logs=50, **options) as cluster:
        status, output = checked("logs", *chats, "--cluster", cluster.scheduler_address)
    assert (status, output["results"]) == (2, checked("logs", *chats)[1]["results"])


def test_files_of_results(chats):
    invoke("check", "logs", *chats, "--junit", "out.xml", "--report", "out.html")
    suites = ElementTree.parse("out.xml").getroot()
    assert [suites.get(key) for key in ("tests", "failures", "errors")] == ["6", "2", "1"]
    with open("out.html", encoding="utf-8") as page:
        assert "a.jsonl#4" in page.read()


def test_one_conversation_is_picked_by_its_number(chats):
    assert [checked(f"logs/a.jsonl#{number}", *chats)[0] for number in (0, 1)] == [0, 1]
    assert "the file has #0 to #4" in invoke("check", "logs/a.jsonl#5", *chats).stderr
    assert "say(text = hi)" in invoke("export", "logs/a.jsonl#1", "--from", "chat").stdout
    assert (
        intently.cut(intently.load_conversations(HELLO)[0], "G !done(user:say)")[0]["what"]
        == "say(text = hi)"
    )
    assert "refund" in invoke("cut", "logs/a.jsonl#1", *chats).stdout
    assert "also an input" in invoke("cut", "logs/a.jsonl#1", *chats, "-o", "logs/a.jsonl").stderr
    for command in ("cut", "export"):
        assert "pick one, as in logs/a.jsonl#0" in invoke(command, "logs/a.jsonl", "--from", "chat").stderr
    assert invoke("check", "logs", *chats, "--merge").exit_code == 2
    with pytest.raises(InputError, match="cannot be merged"):
        intently.load(["logs/a.jsonl#0", "logs/a.jsonl#1"], format="chat")
    assert intently.load(write_jsonl("logs/a.jsonl#1", HELLO), format="chat").file == "logs/a.jsonl#1#0"


def test_a_formula_names_any_tool_and_its_keys():
    (trace,) = intently.load_conversations([calls(call("get-it", '{"a b": 1, "error": 2}'))])
    assert intently.check(trace, 'done(assistant:"get-it"("a b" = 1, error = 2))')


@pytest.mark.parametrize(
    ("mark", "verdict"), [({}, "unknown"), ({"is_error": False}, "holds"), ({"is_error": True}, "fails")]
)
def test_a_check_on_errors_needs_a_log_that_marks_them(mark, verdict):
    (trace,) = intently.load_conversations([calls(call("f")), result("r", **mark)])
    assert intently.check(trace, "G !done(tool:f(error = true))").verdict == verdict
