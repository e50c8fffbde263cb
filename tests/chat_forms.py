"""One conversation, written in each form that LLM agents' logs have.

A script is a list of turns: a user's text, or `Turn(text, calls)` with each call's result.
"""

import json
from datetime import UTC, datetime
from typing import NamedTuple

START = 1_780_000_000


class Use(NamedTuple):
    id: str
    tool: str
    arguments: dict
    result: object
    is_error: bool = False

    @property
    def text(self):
        return self.result if isinstance(self.result, str) else json.dumps(self.result)


class Turn(NamedTuple):
    text: str = ""
    uses: tuple = ()
    agent: str | None = None


def stamp(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def each_turn(user, assistant):
    return lambda script: [m for t in script for m in ([user(t)] if isinstance(t, str) else assistant(t))]


def plain(text):
    return {"role": "user", "content": text}


def openai_calls(turn):
    return [
        {"id": u.id, "type": "function", "function": {"name": u.tool, "arguments": json.dumps(u.arguments)}}
        for u in turn.uses
    ]


def openai_turn(turn):
    said = {"role": "assistant", "name": turn.agent, "content": turn.text, "tool_calls": openai_calls(turn)}
    return [said, *[{"role": "tool", "tool_call_id": u.id, "content": u.text} for u in turn.uses]]


def tagged(tag, items):
    return "".join(f"\n<{tag}>\n{json.dumps(item)}\n</{tag}>" for item in items)


def hermes_turn(turn):
    calls = tagged("tool_call", [{"name": u.tool, "arguments": u.arguments} for u in turn.uses])
    results = tagged(
        "tool_response", [{"tool_call_id": u.id, "name": u.tool, "content": u.result} for u in turn.uses]
    )
    said = {"from": "gpt", "value": f"<think>Hm.</think>{turn.text}{calls}" if calls else turn.text}
    return [said, {"from": "tool", "value": results}] if calls else [said]


def sharegpt_turn(turn):
    calls = json.dumps([{"name": u.tool, "arguments": u.arguments} for u in turn.uses])
    uses = [
        {"from": "function_call", "value": calls},
        *[{"from": "observation", "value": u.text} for u in turn.uses],
    ]
    return [{"from": "gpt", "value": turn.text}, *(uses if turn.uses else [])]


def sharegpt(assistant):
    return lambda script: {
        "conversations": each_turn(lambda text: {"from": "human", "value": text}, assistant)(script)
    }


def responses_turn(turn):
    text = [{"type": "output_text", "text": turn.text, "annotations": []}]
    return [
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "message", "role": "assistant", "status": "completed", "content": text},
        *[
            {"type": "function_call", "id": "fc", "call_id": c["id"], **c["function"]}
            for c in openai_calls(turn)
        ],
        *[{"type": "function_call_output", "call_id": u.id, "output": u.text} for u in turn.uses],
    ]


def anthropic_turn(turn):
    uses = [{"type": "tool_use", "id": u.id, "name": u.tool, "input": u.arguments} for u in turn.uses]
    results = [
        {"type": "tool_result", "tool_use_id": u.id, "content": [{"type": "text", "text": u.text}]}
        | ({"is_error": True} if u.is_error else {})
        for u in turn.uses
    ]
    said = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": turn.text}, *uses]
    return [{"role": "assistant", "content": said}, {"role": "user", "content": results}]


def gemini_response(use):
    wrapped = use.result if isinstance(use.result, dict) else {"output": use.result}
    return {"name": use.tool, "response": {"error": use.result} if use.is_error else wrapped}


def gemini_turn(turn):
    calls = [{"functionCall": {"name": u.tool, "args": u.arguments}} for u in turn.uses]
    results = [{"text": None, "function_response": gemini_response(u)} for u in turn.uses]
    said = [{"text": "hm", "thought": True}, {"text": turn.text}, *calls]
    return [{"role": "model", "parts": said}, {"role": "user", "parts": results}]


def bedrock_turn(turn):
    calls = [{"toolUse": {"toolUseId": u.id, "name": u.tool, "input": u.arguments}} for u in turn.uses]
    results = [
        {"toolResult": {"toolUseId": u.id, "content": [{"text": u.text}], "status": status(u)}}
        for u in turn.uses
    ]
    return [
        {"role": "assistant", "content": [{"text": turn.text}, *calls]},
        {"role": "user", "content": results},
    ]


def status(use):
    return "error" if use.is_error else "success"


def langchain_turn(turn):
    calls = [{"name": u.tool, "args": u.arguments, "id": u.id, "type": "tool_call"} for u in turn.uses]
    said = {
        "type": "ai",
        "name": turn.agent,
        "content": anthropic_turn(turn)[0]["content"],
        "tool_calls": calls,
    }
    results = [
        {"type": "tool", "content": u.text, "tool_call_id": u.id, "status": status(u)} for u in turn.uses
    ]
    return [
        said | {"invalid_tool_calls": [], "additional_kwargs": {"tool_calls": openai_calls(turn)}},
        *results,
    ]


def tau2_turn(turn):
    calls = [
        {"id": u.id, "name": u.tool, "arguments": u.arguments, "requestor": "assistant"} for u in turn.uses
    ]
    results = [{"id": u.id, "role": "tool", "content": u.text, "error": u.is_error} for u in turn.uses]
    return [{"role": "assistant", "content": turn.text, "tool_calls": calls or None}, *results]


def agentdojo_turn(turn):
    calls = [{"function": u.tool, "args": u.arguments, "id": None} for u in turn.uses]
    results = [
        {"role": "tool", "tool_call": call, "tool_call_id": None, "error": u.text if u.is_error else None}
        | {"content": [{"type": "text", "content": "" if u.is_error else u.text}]}
        for u, call in zip(turn.uses, calls, strict=True)
    ]
    return [
        {"role": "assistant", "content": [{"type": "text", "content": turn.text}], "tool_calls": calls},
        *results,
    ]


def gemini_cli_turn(turn):
    """The line is written again once the calls have run."""
    line = {"id": repr(turn), "type": "gemini", "content": turn.text}
    calls = [
        {"id": u.id, "name": u.tool, "args": u.arguments, "status": status(u)}
        | {"result": [{"functionResponse": gemini_response(u)}]}
        for u in turn.uses
    ]
    return [line, line | {"toolCalls": calls}]


def copilot_turn(turn):
    asked = [{"toolCallId": u.id, "name": u.tool, "arguments": u.arguments} for u in turn.uses]
    started = [{"toolCallId": u.id, "toolName": u.tool, "arguments": u.arguments} for u in turn.uses]
    done = [{"toolCallId": u.id, "success": not u.is_error, "result": {"content": u.text}} for u in turn.uses]
    return [
        {"type": "assistant.message", "data": {"content": turn.text, "toolRequests": asked}},
        *[{"type": "tool.execution_start", "data": data} for data in started],
        *[{"type": "tool.execution_complete", "data": data} for data in done],
    ]


def opencode_tool(use):
    outcome = (
        {"status": "error", "error": use.text}
        if use.is_error
        else {"status": "completed", "output": use.text}
    )
    return {
        "type": "tool",
        "sessionID": "s",
        "callID": "same",
        "tool": use.tool,
        "state": {"input": use.arguments, **outcome},
    }


def opencode_turn(turn):
    parts = [{"type": "step-start"}, {"type": "text", "text": turn.text}, *map(opencode_tool, turn.uses)]
    return [{"info": {"role": "assistant"}, "parts": [*parts, {"type": "step-finish"}]}]


def pydantic_ai_turn(turn):
    named = [(u, {"tool_name": u.tool, "tool_call_id": u.id}) for u in turn.uses]
    calls = [{"part_kind": "tool-call", "args": u.arguments, **name} for u, name in named]
    results = [
        {"part_kind": "retry-prompt" if u.is_error else "tool-return", "content": u.result, **name}
        for u, name in named
    ]
    said = [{"part_kind": "thinking", "content": "hm"}, {"part_kind": "text", "content": turn.text}]
    return [{"kind": "response", "parts": said + calls}, {"kind": "request", "parts": results}]


opencode = each_turn(
    lambda text: {"info": {"role": "user"}, "parts": [{"type": "text", "text": text}]}, opencode_turn
)
pydantic_ai = each_turn(
    lambda text: {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": text}]},
    pydantic_ai_turn,
)
openai, responses = each_turn(plain, openai_turn), each_turn(plain, responses_turn)
anthropic = each_turn(plain, anthropic_turn)
gemini = each_turn(lambda text: {"parts": [{"text": text}], "role": "user"}, gemini_turn)
langchain = each_turn(lambda text: {"type": "human", "content": text}, langchain_turn)
CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}


def claude_code(script):
    lines = [
        {"type": m["role"], "sessionId": "s", "uuid": str(at), "timestamp": stamp(at // 2), "message": m}
        for at, m in enumerate(anthropic(script))
    ]
    return [{"type": "summary", "summary": "A chat", "leafUuid": "0"}, *lines, lines[0], {"type": "mode"}]


def codex(script):
    lines = [{"type": "session_meta", "payload": {"cli_version": "1"}}]
    for item in responses(script):
        lines += [{"type": "response_item", "payload": item}, {"type": "event_msg", "payload": item}]
    return [line | {"timestamp": stamp(at // 6)} for at, line in enumerate(lines)]


def genai_attributes(history, turn):
    def message(m):
        if m["role"] == "tool":
            answer = {"type": "tool_call_response", "id": m["tool_call_id"], "response": m["content"]}
            return {"role": "tool", "parts": [answer]}
        calls = [{"type": "tool_call", "id": c["id"], **c["function"]} for c in m.get("tool_calls", ())]
        return {"role": m["role"], "parts": [{"type": "text", "content": m["content"]}, *calls]}

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([*map(message, history)]),
        "gen_ai.output.messages": json.dumps([message(openai_turn(turn)[0])]),
    }


def genai_tool(use):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": use.tool,
        "gen_ai.tool.call.id": use.id,
    }


def flattened(prefix, messages, field, call_field):
    found = {}
    for at, m in enumerate(messages):
        found |= {field.format(prefix, at, k): m[k] for k in ("role", "content", "tool_call_id") if m.get(k)}
        for place, call in enumerate(m.get("tool_calls", ())):
            start = field.format(prefix, at, f"tool_calls.{place}.")
            found |= {
                start + call_field(key): value
                for key, value in {"id": call["id"], **call["function"]}.items()
            }
    return found


def older_genai_attributes(history, turn):
    sides = {"gen_ai.prompt": history, "gen_ai.completion": openai_turn(turn)[:1]}
    found = [flattened(prefix, messages, "{}.{}.{}", str) for prefix, messages in sides.items()]
    return {"llm.request.type": "chat", **found[0], **found[1]}


def openinference_attributes(history, turn):
    def call_field(key):
        return "tool_call.id" if key == "id" else f"tool_call.function.{key}"

    sides = {"llm.input_messages": history, "llm.output_messages": openai_turn(turn)[:1]}
    found = [
        flattened(prefix, messages, "{}.{}.message.{}", call_field) for prefix, messages in sides.items()
    ]
    return {"openinference.span.kind": "LLM", **found[0], **found[1]}


def openinference_tool(use):
    given = {"input.value": json.dumps(use.arguments), "output.value": use.text}
    return {"openinference.span.kind": "TOOL", "tool.name": use.tool, **given}


def span(number, attributes, trace="t", parent=None, has_failed=False):
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        **({"parentSpanId": f"{parent:016x}"} if parent is not None else {}),
        "name": "span",
        "startTimeUnixNano": str((START + number) * 10**9),
        "endTimeUnixNano": str((START + number + 1) * 10**9),
        "attributes": [{"key": key, "value": {"stringValue": v}} for key, v in attributes.items() if v],
        "status": {"code": 2} if has_failed else {},
    }


def spans(script, of_model=genai_attributes, of_tool=genai_tool, session="s", kept=None):
    """Each turn of the user begins a trace. A request has the latest `kept` messages."""
    found, trace = [], ""
    for at, turn in enumerate(script):
        if isinstance(turn, str):
            trace = f"{session}{at}"
            continue
        shared = {"session.id": session, "gen_ai.agent.name": turn.agent}
        history = openai(script[:at])[-(kept or 0) :]
        found.append(span(len(found), of_model(history, turn) | shared, trace))
        for use in turn.uses if of_tool else ():
            found.append(span(len(found), of_tool(use) | shared, trace, has_failed=use.is_error))
    return found


def otlp(some):
    return {"resourceSpans": [{"resource": {"attributes": []}, "scopeSpans": [{"spans": some}]}]}


FORMS = {
    "openai": openai,
    "responses": lambda script: {"input": responses(script[:-1]), "output": responses(script[-1:])},
    "anthropic": lambda script: {"model": "m", "messages": anthropic(script)},
    "gemini": lambda script: {"contents": gemini(script)},
    "bedrock": each_turn(lambda text: plain([{"text": text}]), bedrock_turn),
    "langchain": lambda script: [{"type": m["type"], "data": m} for m in langchain(script)],
    "dumpd": lambda script: [
        {"lc": 1, "type": "constructor", "id": ["langchain", CLASSES[m["type"]]], "kwargs": m}
        for m in langchain(script)
    ],
    "langgraph": lambda script: {"values": {"messages": langchain(script)}, "next": []},
    "updates": lambda script: [{"node": {"messages": [m]}} for m in langchain(script)],
    "tau": lambda script: [{"task_id": 0, "reward": 1.0, "traj": openai(script)}],
    "tau2": lambda script: {"tasks": [], "simulations": [{"messages": each_turn(plain, tau2_turn)(script)}]},
    "agentdojo": lambda script: {"messages": each_turn(plain, agentdojo_turn)(script), "error": None},
    "sharegpt": sharegpt(sharegpt_turn),
    "hermes": sharegpt(hermes_turn),
    "invariant": lambda script: [{"metadata": {"name": "set"}}, openai(script)],
    "inspect": lambda script: {
        "samples": [{"epoch": 1, "input": openai(script[:1]), "messages": openai(script)}]
    },
    "claude_code": claude_code,
    "codex": codex,
    "gemini_cli": each_turn(lambda text: {"type": "user", "content": [{"text": text}]}, gemini_cli_turn),
    "copilot": each_turn(lambda text: {"type": "user.message", "data": {"content": text}}, copilot_turn),
    "opencode": lambda script: {"info": {"id": "s"}, "messages": opencode(script)},
    "pydantic_ai": pydantic_ai,
    "genai": lambda script: otlp(spans(script)),
    "genai_lines": lambda script: [otlp([each]) for each in reversed(spans(script))],
    "older_genai": lambda script: otlp(spans(script, older_genai_attributes, None)),
    "openinference": lambda script: otlp(spans(script, openinference_attributes, openinference_tool)),
}
NO_ERROR_MARKS = {
    "openai",
    "responses",
    "tau",
    "codex",
    "older_genai",
    "sharegpt",
    "hermes",
    "invariant",
    "inspect",
}


SCRIPT = [
    "Refund A1 and B2.",
    Turn(
        "Looking.",
        (
            Use("1", "lookup", {"order": "A1"}, {"total": 40.5}),
            Use("2", "lookup", {"order": "B2"}, "gone", True),
        ),
    ),
    Turn("Shall I?"),
    "yes",
    Turn("", (Use("3", "refund", {"order": "A1", "amount": 50}, [1, 2]),)),
    Turn("And again?"),
    "yes",
    Turn("", (Use("4", "lookup", {"order": "A1"}, "42"),)),
    Turn("Done."),
]
