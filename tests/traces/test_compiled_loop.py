"""The loop that is compiled for rules over events, against the engines that take over without it."""

import json
import random

import pytest

import intently
from intently.checker.bases import state
from intently.checker.traces.monitor import deciders
from intently.checker.traces.monitor.relations import present
from intently.models.spec import Spec
from intently.models.traces import records
from intently.models.traces.formats.chat.files import conversations_in
from intently.models.traces.trace import Trace

ASK = "done(a:ask(k))"
STATES = [
    "open(k)",
    "!open(x)",
    "Bel(a, open(k))",
    "!Bel(a, open(_))",
    "Bel(a, shut(k))",
    "!Int(a, F open(k))",
]
BODIES = [
    *["{state}", "O{window} {event}", "Y O{window} {event}", "O{window}({event} & {state})"],
    *["F{window} {event}", "G{window} !{event}", "F{window}({event} & {state})", "Times({event}, 2) < 2"],
    *["(!{event} U{window} {event})", "(!{event} S{window} {event})", "F[0,2]({event} & {body})"],
    "F[1,3](done(a:stop(k)) | exists w: done(a:give(k, w)) & F{window} done(a:go(w)))",
]
RULES = [
    *[f"G({ASK} -> {{body}})"] * 4,
    f"G({ASK} & {{state}} -> {{body}} | {{state}})",
    f"({ASK} -> {{body}}) W {{event}}",
    f"G({{event}} & X {ASK} -> X {{body}})",
    f"G({ASK} <-> {ASK} & {{body}})",
]
RECORDS = [
    *[("do", "go({})"), ("do", "stop({})"), ("do", "give({}, {})"), ("do", "go({})"), ("do", "ask({})")] * 2,
    *[("fact", "open({})"), ("fact", "!open({})"), ("believe", "open({})"), ("forget", "open({})")],
    *[("believe", "open({0}) -> shut({0})"), ("intend", "open({})")],
]


class Parts:
    """Random parts of a rule, by the names that the templates have for them."""

    def __init__(self, rng):
        self.rng = rng

    def __getitem__(self, kind):
        low = self.rng.choice([0, 0, 0, 1, 2])
        windows = ["", *[f"[{low},{low + width}]" for width in (0, 1, 3)]]
        events = ["done(a:go(k))", "done(a:stop(k))"]
        options = {"rule": RULES, "body": BODIES, "state": STATES, "event": events, "window": windows}
        return self.rng.choice(options[kind]).format_map(self)


def random_log(rng):
    t, same_time = 0, rng.choice(["separate", "one-step"])
    log = [{"t": 0, "op": "fact", "what": "begun", "intently": {"same_time": same_time}}]
    for op, what in rng.choices(RECORDS, k=rng.randint(3, 40)):
        t += rng.choice([0, 0, 1, 1, 2])
        agent = None if op == "fact" else "a"
        log.append({"t": t, "agent": agent, "op": op, "what": what.format(*rng.choices("xy", k=2))})
    return log + [{"t": t, "op": "end"}] * (rng.random() < 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_verdict_time_and_vacuity_are_the_same_without_it(seed, monkeypatch):
    monkeypatch.setattr(records, "BATCH_SIZE", 5)
    monkeypatch.setattr(present, "FEW_QUESTIONS", -100)
    rng, verdicts = random.Random(seed), set()
    for _ in range(60):
        formula, log = f"forall k: {Parts(rng)['rule']}", random_log(rng)
        compiled = intently.check(Trace.from_records(log), formula)
        with monkeypatch.context() as patch:
            patch.setattr(deciders, "can_compile", lambda *_: False)
            plain = intently.check(Trace.from_records(log), formula)
        found, expected = [(each.verdict, each.details.get("t"), each.vacuous) for each in (compiled, plain)]
        assert found == expected, (formula, log)
        verdicts.add(compiled.verdict)
    assert verdicts >= {"holds", "fails"}


@pytest.mark.parametrize(
    "rule",
    [
        f"G({ASK} & !holiday -> O[0,9] done(a:go(k)) | Bel(a, open(k)))",
        f"!{ASK} W done(a:go(k))",
        "G(happens(a:ask(k)) -> X O done(a:go(k)))",
        f"G({ASK} -> F[0,3](done(a:go(k)) & F[0,3] done(a:stop(k))))",
    ],
)
def test_common_wordings_need_no_other_engine(rule, monkeypatch):
    monkeypatch.setattr(deciders.Deciders, "_sliced", lambda *_: pytest.fail("it was not compiled"))
    log = [{"t": t, "agent": "a", "op": "do", "what": what} for t, what in enumerate(["go(x)", "ask(y)"])]
    result = intently.check(Trace.from_records([*log, {"t": 1, "op": "end"}]), f"forall k: {rule}")
    assert (result.verdict, result.details["binding"]) == ("fails", {"k": "y"})


def _tool_messages(rng):
    for number in range(rng.randrange(1, 7)):
        keys = rng.sample(["x", "y", "result"], rng.randrange(3))
        arguments = json.dumps({key: rng.choice([1, "assistant", [1], None]) for key in keys})
        call = {"id": str(number), "function": {"name": rng.choice(["go", "ask"]), "arguments": arguments}}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": str(number), "content": rng.choice(["[1]", "assistant"])}


def test_arguments_by_key_are_matched_as_in_the_other_engines(monkeypatch):
    rng, verdicts = random.Random(0), set()
    patterns = ["x = k", "x = k, y = k", "x = k, y = _", "x = k, y = 1", "result = k", "argument_result = k"]
    patterns += ["x = [k]", "x = k, result = [1]", "x = null, y = k"]

    def event():
        agent = rng.choice(["assistant", "tool", "_", "k"])
        return f"done({agent}:{rng.choice(['go', 'ask'])}({rng.choice(patterns)}))"

    for _ in range(200):
        formula, messages = f"forall k: G({event()} -> Y O {event()})", [*_tool_messages(rng)]
        (chat,) = conversations_in(messages, "chat")
        compiled = intently.check(chat.trace(), formula)
        with monkeypatch.context() as patch:
            patch.setattr(deciders, "can_compile", lambda *_: False)
            plain = intently.check(chat.trace(), formula)
        found, expected = [(each.verdict, each.details.get("t"), each.vacuous) for each in (compiled, plain)]
        assert found == expected, (formula, messages)
        verdicts.add(compiled.verdict)
    assert verdicts >= {"holds", "fails"}


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_on_events_alone_keeps_the_same_account_of_the_bases(seed, monkeypatch):
    monkeypatch.setattr(records, "BATCH_SIZE", 3)
    monkeypatch.setattr(state, "FEW_ATOMS", 0)
    rng, formula = random.Random(seed), "forall k: G(done(a:ask(k)) -> O done(a:go(k)))"
    ops = ["believe", "forget", "adopt", "drop_goal", "intend", "drop_intention"]
    texts = ["p", "!p", "q", "p -> q", "G(q -> r)", "p & q -> r", "p | r", "G !r"]
    for _ in range(30):
        steps = [(rng.choice(ops), rng.choice(texts)) for _ in range(30)] + [("do", "ask(x)")]
        log = [{"t": t // 2, "agent": "a", "op": op, "what": what} for t, (op, what) in enumerate(steps)]
        compiled = intently.check_all(Trace.from_records(log), Spec.of_formulas([formula]))
        with monkeypatch.context() as patch:
            patch.setattr(deciders, "can_compile", lambda *_: False)
            plain = intently.check_all(Trace.from_records(log), Spec.of_formulas([formula]))
        assert str(compiled) == str(plain), log
