"""A model that gives a program's replies in order, and records each request."""

import json

from strands.models import Model
from strands.types.exceptions import ContextWindowOverflowException, ModelThrottledException

from .trace import Planned, mark, messages_of, text_of

# More calls than 1.70.0 can make before it reaches Python's recursion limit.
ENDLESS = 400
RECORDED_REQUESTS = 20
ERRORS = {"throttled": ModelThrottledException, "overflow": ContextWindowOverflowException, "error": Planned}
STOP_REASONS = {
    "max_tokens": "max_tokens",
    "redact_input": "guardrail_intervened",
    "redact_output": "guardrail_intervened",
    "content_filtered": "content_filtered",
    "stop_sequence": "stop_sequence",
    "tool_use_without_call": "tool_use",
    "call_with_end_turn": "end_turn",
}
INPUTS = {
    None: '{"amount": 5}',
    "wrong_type": '{"amount": "many"}',
    "absent": "",
    "extra": '{"amount": 5, "colour": "red"}',
    "numeric_text": '{"amount": "7"}',
    "not_json": '{"amount": 5',
}


class Endless(BaseException):
    """The agent would have gone on for ever."""


class ProgramModel(Model):
    def __init__(self, name, spec, trace):
        self.agent = None
        self._name = name
        self._spec = spec
        self._trace = trace
        self._calls = 0

    @property
    def stateful(self):
        return self._spec.get("stateful", False)

    def get_config(self):
        return {}

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, *, tool_choice=None, **kwargs):
        self._calls += 1
        if self._calls > ENDLESS:
            raise Endless
        reply = self._next_reply(tool_choice)
        odd = reply.get("odd")
        if self._calls <= RECORDED_REQUESTS:
            request = {
                "messages": messages_of(messages),
                "tools": sorted(spec["name"] for spec in tool_specs or []),
                "system": text_of(system_prompt),
                "forced": tool_choice is not None,
            }
            self._trace.add(self._name, "model", **request, reply=reply)
        if odd in ERRORS:
            raise ERRORS[odd](mark("model error"))
        yield {"messageStart": {"role": "assistant"}}
        for event in self._content(reply):
            yield event
        if odd == "error_midway":
            raise Planned(mark("model error"))
        if odd == "cancel_midway":
            self.agent.cancel()
        if odd == "redact_input":
            yield {"redactContent": {"redactUserContentMessage": mark("input hidden")}}
        if odd == "redact_output":
            yield {"redactContent": {"redactAssistantContentMessage": mark("output hidden")}}
        yield {"messageStop": {"stopReason": STOP_REASONS.get(odd, "tool_use" if reply.get("calls") else "end_turn")}}
        usage = {"inputTokens": 7, "outputTokens": 6, "totalTokens": 13}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}

    def _next_reply(self, tool_choice):
        replies = self._spec.get("replies", [])
        if self._calls <= len(replies):
            return replies[self._calls - 1]
        verdict = {"id": f"verdict{self._calls}", "tool": "Verdict"}
        if self._spec.get("never_valid"):
            return {"calls": [{**verdict, "input": "wrong_type"}], "silent": True}
        return {"calls": [verdict]} if tool_choice else {}

    def _content(self, reply):
        odd = reply.get("odd")
        if odd == "reasoning":
            yield from _block({"reasoningContent": {"text": "thinking"}}, {"reasoningContent": {"signature": "s"}})
        if odd == "blank":
            yield from _block({"text": " "})
        elif odd != "empty" and not reply.get("silent"):
            yield from _block({"text": mark(f"{self._name} says {self._calls}")})
        for call in [] if odd == "tool_use_without_call" else reply.get("calls", []):
            start = {"toolUse": {"toolUseId": call["id"], "name": call["tool"]}}
            yield from _block({"toolUse": {"input": _arguments(call)}}, start=start)


def _arguments(call):
    if call["tool"] == "handoff_to_agent":
        return json.dumps({"agent_name": call.get("to", "b"), "message": mark("over to you")})
    if call["tool"] == "helper":
        return json.dumps({"input": mark("help me")})
    return INPUTS[call.get("input")]


def _block(*deltas, start=None):
    yield {"contentBlockStart": {"start": start or {}}}
    for delta in deltas:
        yield {"contentBlockDelta": {"delta": delta}}
    yield {"contentBlockStop": {}}
