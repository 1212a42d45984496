"""Turns the events of a Responses API reply into steps."""

import logging
from dataclasses import dataclass
from typing import Any

from .content import Json
from .errors import CUT_IN_A_CALL, NO_REPLY, ReplyError
from .responses_input import REASONING_PROVIDER, REPLAYED_FIELDS
from .steps import REASONING, TEXT, TOOL, Blocks, Step, field, list_field, new_call_id, step, stop_step, text_field

logger = logging.getLogger(__name__)

FINAL_EVENTS = ("response.completed", "response.incomplete")
_DELTAS = {
    "response.output_text.delta": TEXT,
    "response.refusal.delta": TEXT,
    "response.reasoning.delta": REASONING,
    "response.reasoning_text.delta": REASONING,
    "response.reasoning_summary_text.delta": REASONING,
}


@dataclass
class _Call:
    item_id: str
    call_id: str
    index: Any
    name: Any
    arguments: str
    done: bool = False


class ResponsesReader:
    """Text streams as it comes. Calls wait for the end, because a later event may restate their arguments."""

    def __init__(self, replay_for: str | None, model_state: Json | None) -> None:
        """Reasoning is kept for sending back, under the model id `replay_for`, unless that is None."""
        self._replay_for = replay_for
        self._model_state = model_state
        self._blocks = Blocks()
        self._calls: list[_Call] = []
        self._seen_reasoning: list[Any] = []
        self._response_id = ""
        self._has_text = False
        self._finish_reason: str | None = None
        self._usage: Any = None

    def start(self) -> list[Step]:
        return self._blocks.take()

    def feed(self, event: Any) -> list[Step]:
        match kind := text_field(event, "type"):
            case _ if kind in _DELTAS:
                self._has_text = True
                self._blocks.add(_DELTAS[kind], text_field(event, "delta"))
            case "response.created":
                self._response_id = text_field(event, "response", "id")
            case "response.output_text.annotation.added":
                self._cite(field(event, "annotation"))
            case "response.output_item.added" if field(event, "item", "type") == "function_call":
                self._add_call(field(event, "item"), field(event, "output_index"))
            case "response.function_call_arguments.delta":
                self._call_of(event).arguments += text_field(event, "delta")
            case "response.function_call_arguments.done":
                _settle(self._call_of(event), event)
            case "response.output_item.done":
                self._end_item(field(event, "item"), field(event, "output_index"))
            case "response.failed" | "error":
                error = event if kind == "error" else field(event, "response", "error")
                raise ReplyError(
                    text_field(error, "message") or "OpenAI Responses API response failed", field(error, "code")
                )
            case _ if kind in FINAL_EVENTS:
                self._end(field(event, "response"), complete=kind == "response.completed")
        return self._blocks.take()

    def finish(self) -> list[Step]:
        if self._finish_reason is None and not (self._has_text or self._calls):
            raise ReplyError(NO_REPLY)
        ending = [stop_step(self._finish_reason, bool(self._calls))]
        may_be_cut = ending[0]["data"] == "tool_calls" and self._finish_reason != "stop"
        if may_be_cut and not all(call.done or call.arguments for call in self._calls):
            raise ReplyError(CUT_IN_A_CALL)
        for call in self._calls:
            self._blocks.open(TOOL, {"id": call.call_id or new_call_id(), "function": {"name": call.name}})
            self._blocks.add(TOOL, call.arguments)
        self._blocks.close()
        # Only now: a retry after a failure must go on from the last reply that was whole.
        if self._model_state is not None and self._response_id:
            self._model_state["response_id"] = self._response_id
        if self._usage:
            ending.append(step("metadata", data=_chat_usage(self._usage)))
        return self._blocks.take() + ending

    def _add_call(self, item: Any, index: Any) -> _Call:
        ids = text_field(item, "id"), text_field(item, "call_id")
        self._calls.append(_Call(*ids, index, field(item, "name"), text_field(item, "arguments")))
        return self._calls[-1]

    def _find(self, item_id: str, call_id: str, index: Any) -> _Call | None:
        """Servers differ in which of the three they send. llama.cpp's items have no id, and go by their call id."""
        for name, value in (("item_id", item_id), ("index", index), ("call_id", call_id)):
            for call in reversed(self._calls):
                if value not in (None, "") and getattr(call, name) == value:
                    return call
        return None

    def _call_of(self, event: Any) -> _Call:
        item_id = text_field(event, "item_id")
        if call := self._find(item_id, item_id, field(event, "output_index")):
            return call
        latest = self._calls[-1] if self._calls else None
        if latest and not latest.done and not (item_id and latest.item_id):
            return latest
        return self._add_call({"id": item_id}, field(event, "output_index"))  # Its name is still to come.

    def _end_item(self, item: Any, index: Any) -> None:
        if field(item, "type") == "reasoning":
            self._keep_reasoning(item)
        elif field(item, "type") == "function_call":
            call = self._find(text_field(item, "id"), text_field(item, "call_id"), index)
            call = call or next((call for call in self._calls if not call.name), None) or self._add_call(item, index)
            call.name = call.name or field(item, "name")
            call.call_id = call.call_id or text_field(item, "call_id")
            _settle(call, item)

    def _end(self, response: Any, complete: bool) -> None:
        self._usage = field(response, "usage")
        self._finish_reason = "stop" if complete else text_field(response, "incomplete_details", "reason")
        # The whole output comes once more. It only fills gaps, so that no call is made twice.
        unstreamed = not self._calls
        for item in list_field(response, "output"):
            if field(item, "type") == "reasoning":
                self._keep_reasoning(item)
            elif field(item, "type") == "function_call" and unstreamed:
                self._add_call(item, None)
            elif field(item, "type") == "function_call":
                call = self._find(text_field(item, "id"), text_field(item, "call_id"), None)
                if call and not call.done:
                    _settle(call, item)

    def _cite(self, annotation: Any) -> None:
        if field(annotation, "type") != "url_citation":
            logger.warning("An annotation of type %r has no citation form and was left out.", field(annotation, "type"))
            return
        location = {"web": {"url": text_field(annotation, "url")}}
        self._blocks.add(TEXT, {"title": text_field(annotation, "title"), "location": location}, "citation")

    def _keep_reasoning(self, item: Any) -> None:
        """End the reasoning block with what the model needs to take its thought up again."""
        dumped = item.model_dump(exclude_none=True) if hasattr(item, "model_dump") else item
        data = {name: value for name in REPLAYED_FIELDS if (value := field(dumped, name))}
        if self._replay_for is None or data.get("id", data) in self._seen_reasoning:
            return
        self._seen_reasoning.append(data.get("id", data))
        words = "\n".join(text_field(part, "text") for part in data.get("content") or data.get("summary") or ())
        if words and self._blocks.current != REASONING:
            self._blocks.add(REASONING, words)
        if data.keys() & {"content", "encrypted_content"}:
            origin = {"provider": REASONING_PROVIDER, "modelId": self._replay_for, "data": data}
            self._blocks.add(REASONING, {"providerData": origin}, "reasoningContent")
        if self._blocks.current == REASONING:
            self._blocks.close()


def _settle(call: _Call, source: Any) -> None:
    call.arguments = text_field(source, "arguments") or call.arguments
    call.done = field(source, "status") != "incomplete"


def _chat_usage(usage: Any) -> Json:
    return {
        "prompt_tokens": field(usage, "input_tokens"),
        "completion_tokens": field(usage, "output_tokens"),
        "total_tokens": field(usage, "total_tokens"),
        "prompt_tokens_details": field(usage, "input_tokens_details"),
    }
