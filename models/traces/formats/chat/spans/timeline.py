"""From spans to conversations. Each request to a model repeats the history, of which only the news counts."""

from __future__ import annotations

import json
from collections import ChainMap, Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from ......logic.errors import FormatError, InputError, Span
from ....header import Aspect
from ...embedded import structure_in
from ..conversation import Conversation
from ..events import ChatEvent, ChatMessage, Reply, ToolRequest, Utterance
from .conventions import ModelCall, agent_of, kind_of_span, model_call_in, session_of, tool_run_in
from .exports import OtelSpan

_OPT_IN = "Most instrumentations record it only with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT set"


def conversations_of_spans(spans: list[OtelSpan], file: str) -> list[Conversation]:
    """One for each session, or for each trace that has none, in order of their starts."""
    sessions = {span.trace: session for span in reversed(spans) if (session := session_of(span))}
    groups: dict[str, list[OtelSpan]] = {}
    for span in spans:
        if kind_of_span(span) in ("model", "tool"):
            own = next(filter(None, map(session_of, reversed([span, *span.ancestors()]))), None)
            groups.setdefault(own or sessions.get(span.trace, span.trace), []).append(span)
    if not groups:
        message = "no span here is a call of a model or a tool, in the conventions of GenAI or OpenInference"
        raise FormatError(message, Span(file))
    conversations = [Conversation(f"{file}#{index}") for index in range(len(groups))]
    for conversation, group in zip(conversations, groups.values(), strict=True):
        try:
            _fill(conversation, group)
        except InputError as error:
            conversation.error = FormatError(error.message, Span(conversation.name))
    return conversations


def _fill(conversation: Conversation, spans: list[OtelSpan]) -> None:
    timeline, calls = _SpanTimeline(), _model_calls(spans)
    runs = {span: run for span in spans if kind_of_span(span) == "tool" and (run := tool_run_in(span))}
    # Two instrumentations may each put a span around one run of a tool.
    runs = {
        s: run for s, run in runs.items() if s.parent not in runs or runs[s.parent][0].tool != run[0].tool
    }
    # A framework may run a tool before the span of the model's call has ended.
    answered = {span: span.end for span in calls}
    asked = {
        event.id: span for span in calls for event in calls[span].answer if isinstance(event, ToolRequest)
    }
    for span, (request, _) in runs.items():
        for owner in (*span.ancestors(), request.id and asked.get(request.id)):
            if isinstance(owner, OtelSpan) and owner in answered and owner.start <= span.start:
                answered[owner] = min(answered[owner], span.start)
    moments: list[tuple[int, int, int, Callable[[], None]]] = []
    for order, span in enumerate(spans):
        if span in calls:
            moments.append((span.start, order, 0, partial(timeline.prompt, span, calls[span].prompt)))
            moments.append(
                (answered[span], order, 1, partial(timeline.answer, span, answered[span], calls[span]))
            )
        elif span in runs:
            moments.append((span.start, order, 0, partial(timeline.start, span, runs[span][0])))
            moments.append((span.end, order, 1, partial(timeline.finish, span, runs[span][1])))
    for *_, happen in sorted(moments, key=lambda moment: moment[:3]):
        happen()
    if not timeline.messages:
        raise FormatError(f"these spans do not have what was said, or any call of a tool. {_OPT_IN}")
    lacks: dict[Aspect, bool] = {
        "texts": not (any(c.prompt for c in calls.values()) and any(c.answer for c in calls.values())),
        "arguments": any(call.request.arguments is None for call in timeline.calls),
        "results": any(call.lacks_result for call in timeline.calls),
    }
    conversation.cannot_show = {
        aspect: f"its spans leave that out. {_OPT_IN}" for aspect in lacks if lacks[aspect]
    }
    conversation.messages = timeline.messages
    around = [each for span in spans for each in (span, *span.ancestors())]
    sources = [span.attributes for span in dict.fromkeys(around)]
    conversation.fields = ChainMap({"trace_id": spans[0].trace}, *sources, spans[0].resource)


def _model_calls(spans: list[OtelSpan]) -> dict[OtelSpan, ModelCall]:
    """Where a framework and a client both record a call, the inner span has what the model really saw."""
    calls: dict[OtelSpan, ModelCall] = {}
    for span in spans:
        try:
            if kind_of_span(span) == "model" and any(call := model_call_in(span)):
                calls[span] = call
        except InputError as error:
            raise FormatError(f"in the span {span.id:.40}: {error.message}") from None
    for span in [*calls]:
        for outer in span.ancestors():
            if kind_of_span(outer) in ("tool", "agent"):
                break
            calls.pop(outer, None)
    return calls


@dataclass(eq=False)
class _TracedCall:
    """A call of a tool, which several spans may tell of."""

    request: ToolRequest
    """As it was logged."""
    number: str
    """Its id in the conversation, since spans may have none or reuse one."""
    is_running: bool = False
    result_at: int | None = None
    """The place of its result among the messages."""
    is_heard: bool = False
    """A model has been given its result."""
    lacks_result: bool = False


class _SpanTimeline:
    """The messages of one conversation, each once, from the starts and ends of its spans in order."""

    def __init__(self) -> None:
        self.messages: list[ChatMessage] = []
        self.calls: list[_TracedCall] = []
        self._said: Counter[Utterance] = Counter()
        self._last: tuple[Utterance | None, str] = None, ""
        """The latest words of a user or an assistant, and their trace."""
        self._alike: dict[tuple[str, str], list[_TracedCall]] = {}
        self._by_id: dict[str | None, _TracedCall] = {}
        self._waiting: list[_TracedCall] = []
        """Those whose results no model has been given."""
        self._running: dict[OtelSpan, _TracedCall] = {}

    def prompt(self, span: OtelSpan, events: list[ChatEvent]) -> None:
        counts: Counter[object] = Counter()
        quoted: list[tuple[ToolRequest, _TracedCall]] = []
        for at, event in enumerate(events):
            if isinstance(event, Utterance):
                counts[event] += 1
                is_turn = at == len(events) - 1 and self._is_new_turn(span, event, events[:at])
                if is_turn or counts[event] > self._said[event]:
                    self._say(span, span.start, event)
            elif isinstance(event, ToolRequest):
                counts[key := _likeness(event)] += 1
                alike = self._alike.get(key, [])[counts[key] - 1 :]
                known = next((call for call in alike if event.id and call.request.id == event.id), None)
                same_id = self._by_id.get(event.id) if event.id else None
                known = known or next(iter(alike), None)
                if not known and same_id and same_id.request.tool == event.tool and same_id in self._waiting:
                    known = same_id
                quoted.append((event, known or self._call(span, span.start, event)))
            else:
                self._hear(span, event, quoted)

    def _is_new_turn(self, span: OtelSpan, last: Utterance, before: list[ChatEvent]) -> bool:
        """A user may say the same again after the history that had it was cut."""
        latest, trace = self._last
        if last.role != "user" or not latest or latest.role != "assistant":
            return False
        return before[-1:] == [latest] or trace != span.trace

    def _hear(self, span: OtelSpan, reply: Reply, quoted: list[tuple[ToolRequest, _TracedCall]]) -> None:
        call_id = reply.call_id or reply.id
        candidates = quoted or [(call.request, call) for call in self._waiting]
        by_id = [pair for pair in candidates if call_id and pair[0].id == call_id][-1:]
        fits = by_id or [
            p for p in candidates if reply.tool in (None, p[0].tool) and not (call_id and p[0].id)
        ]
        if not fits:
            return
        if quoted:
            quoted.remove(fits[0])
        if (call := fits[0][1]).is_heard:
            return
        call.is_heard, call.lacks_result = True, False
        self._waiting.remove(call)
        if call.result_at is None:
            self._result(call, span.start, reply)
        else:
            # What the model was given is the result, as in a log of messages.
            events = self.messages[call.result_at].events
            assert isinstance(events[0], Reply)
            events[0] = replace(
                events[0], content=reply.content, is_error=events[0].is_error or bool(reply.is_error)
            )

    def answer(self, span: OtelSpan, time: int, call: ModelCall) -> None:
        for event in call.answer:
            if isinstance(event, Utterance):
                self._say(span, time, event)
            elif isinstance(event, ToolRequest):
                self._call(span, time, event)
            else:
                self._hear(span, event, [])

    def start(self, span: OtelSpan, request: ToolRequest) -> None:
        asked = [c for c in self._waiting if c.request.tool == request.tool and not c.is_running]
        by_id = [call for call in asked if request.id and call.request.id == request.id]
        asked = [call for call in asked if not (request.id and call.request.id)]
        alike = [call for call in asked if _likeness(call.request) == _likeness(request)]
        call = next(iter(by_id or alike or asked), None) or self._call(span, span.start, request)
        call.is_running, self._running[span] = True, call

    def finish(self, span: OtelSpan, reply: Reply) -> None:
        if (call := self._running.pop(span)).result_at is None:
            call.lacks_result = reply.content is None and not reply.is_error
            self._result(call, span.end, reply)

    def _say(self, span: OtelSpan, time: int, said: Utterance) -> None:
        self._said[said] += 1
        self._last = (said, span.trace) if said.role in ("user", "assistant") else self._last
        self._add(time, said, agent_of(span) if said.role == "assistant" else None)

    def _call(self, span: OtelSpan, time: int, request: ToolRequest) -> _TracedCall:
        self.calls.append(call := _TracedCall(request, str(len(self.calls))))
        self._waiting.append(call)
        self._alike.setdefault(_likeness(request), []).append(call)
        self._by_id[request.id] = call
        self._add(time, replace(request, id=call.number), agent_of(span))
        return call

    def _result(self, call: _TracedCall, time: int, reply: Reply) -> None:
        call.result_at = len(self.messages)
        self._add(time, replace(reply, call_id=call.number), None)

    def _add(self, time: int, event: ChatEvent, author: str | None) -> None:
        self.messages.append(ChatMessage(len(self.messages) + 1, [event], author, time))


def _likeness(request: ToolRequest) -> tuple[str, str]:
    return request.tool, json.dumps(structure_in(request.arguments) or {}, sort_keys=True, default=str)
