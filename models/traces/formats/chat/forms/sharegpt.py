"""Messages in ShareGPT's form, and the calls that open models write as tags in their text."""

import re

from ......logic.errors import FormatError
from ...embedded import structure_in
from ..events import Json

_ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    **{"human": "user", "gpt": "assistant", "observation": "tool", "function_response": "tool"},
}
CLOSING_TAG = "</tool_"
"""How that of a call or of a result begins."""
_CALL, _RESULT = "tool_call", "tool_response"
_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def sharegpt_message(data: Json) -> Json | None:
    """With a role, if it is one."""
    match data:
        case {"from": "function_call", "value": written}:
            calls = structure_in(written)
            return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
        case {"from": str(role), "value": str(text)} if role in _ROLES:
            others = {key: value for key, value in data.items() if key not in ("from", "value")}
            return others | {"role": _ROLES[role], "content": text}
    return None


def with_tags_read(message: Json) -> Json:
    """Only tags that end the text count, since a model may also talk about them."""
    text = message.get("content")
    if not isinstance(text, str) or CLOSING_TAG not in text or message.get("tool_calls"):
        return message
    if message.get("role") == "assistant" and text.rstrip().endswith(f"</{_CALL}>"):
        said, calls = _split(_THOUGHT.sub("", text), _CALL)
        if not all(isinstance(call, dict) for call in calls):
            raise FormatError(f"a <{_CALL}> in this message is no JSON object")
        return message | {"content": said, "tool_calls": calls}
    # Anyone could type these tags, so they count only where a tool speaks and nothing else names its call.
    is_bare_result = message.get("role") == "tool" and message.keys().isdisjoint(("tool_call_id", "name"))
    if (
        is_bare_result
        and text.lstrip().startswith(f"<{_RESULT}>")
        and text.rstrip().endswith(f"</{_RESULT}>")
    ):
        return {"role": "tool", "content": [*map(_result, _split(text, _RESULT)[1])]}
    return message


def _split(text: str, tag: str) -> tuple[str, list[object]]:
    """The text outside the tags, and what each holds."""
    first, *others = text.split(f"<{tag}>")
    parts = [each.partition(f"</{tag}>") for each in others]
    outside = [first, *[after for _, _, after in parts]]
    return "\n".join(filter(None, map(str.strip, outside))), [structure_in(each[0].strip()) for each in parts]


def _result(written: object) -> Json:
    match written:
        case {"name": name, "content": content}:
            return {"type": "tool_result", "name": name, "content": content}
    return {"type": "tool_result", "content": written}
