"""How prompts, replies and tool calls are written onto a span.

OpenTelemetry's conventions for generative AI have two generations. The stable one has an event for each message.
The latest has lists of typed parts. Each is a class here, so `Tracer` never asks which is in use.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from opentelemetry.trace import Span

from ._json import serialize
from ._options import Options
from .metrics import prompt_tokens

INPUT = "gen_ai.input.messages"
OUTPUT = "gen_ai.output.messages"
_INSTRUCTIONS = "gen_ai.system_instructions"

_Shape = Mapping[str, Any]


class Conventions(ABC):
    """One generation of the conventions. Every piece of content passes `Options.mask` on its way out."""

    system_key: ClassVar[str]
    cache_keys: ClassVar[Mapping[str, Sequence[str]]]

    def __init__(self, options: Options) -> None:
        self._options = options
        self._mask = options.mask

    @staticmethod
    def chosen_by(options: Options) -> "Conventions":
        """The generation that the environment asks for."""
        return Latest(options) if options.latest else Stable(options)

    def usage(self, usage: Any) -> dict[str, Any]:
        """Token counts as attributes, each under every name that backends know it by."""
        counts = {"total_tokens": usage.get("totalTokens", 0)}
        counts["input_tokens"] = counts["prompt_tokens"] = prompt_tokens(usage)
        counts["output_tokens"] = counts["completion_tokens"] = usage.get("outputTokens", 0)
        for kind, names in self.cache_keys.items():
            if usage.get(kind) is not None:
                counts.update(dict.fromkeys(names, usage[kind]))
        return {f"gen_ai.usage.{name}": count for name, count in counts.items()}

    def note(self, span: Span, event: str, fields: dict[str, Any]) -> None:
        """Write an event, or its fields as attributes for a backend that drops events."""
        if self._options.content_as_attributes:
            span.set_attributes(fields)
        else:
            span.add_event(event, attributes=fields)

    @abstractmethod
    def instructions(self, span: Span, blocks: Sequence[_Shape], *, of_agent: bool) -> None:
        """The system prompt, on an agent's span or a model's."""

    @abstractmethod
    def history(self, span: Span, messages: Iterable[_Shape]) -> None:
        """The messages that go in."""

    @abstractmethod
    def task(self, span: Span, task: str | Sequence[_Shape]) -> None:
        """What a Graph or Swarm was asked."""

    @abstractmethod
    def reply(self, span: Span, message: _Shape, **finish: str) -> None:
        """A model's message."""

    @abstractmethod
    def answer(self, span: Span, text: str, **finish: str) -> None:
        """The final text of an agent or a Swarm."""

    @abstractmethod
    def exchange(self, span: Span, message: _Shape, results: _Shape) -> None:
        """A cycle's tool calls and their results."""

    @abstractmethod
    def tool_call(self, span: Span, tool_use: _Shape) -> None:
        """The input of a tool."""

    @abstractmethod
    def tool_result(self, span: Span, result: _Shape) -> dict[str, Any]:
        """The output of a tool. Returns the attributes that the span should end with."""


class Stable(Conventions):
    """An event for each message, holding our own content blocks as JSON."""

    system_key = "gen_ai.system"
    cache_keys = {
        "cacheReadInputTokens": ("cache_read.input_tokens", "cache_read_input_tokens"),
        "cacheWriteInputTokens": ("cache_creation.input_tokens", "cache_write_input_tokens"),
    }

    def instructions(self, span: Span, blocks: Sequence[_Shape], *, of_agent: bool) -> None:
        self._message(span, "system", _INSTRUCTIONS, serialize(blocks))

    def history(self, span: Span, messages: Iterable[_Shape]) -> None:
        for message in messages:
            role, blocks = message["role"], message["content"]
            speaker = "tool" if any("toolResult" in block for block in blocks) else role
            self._message(span, speaker, OUTPUT if role == "assistant" else INPUT, serialize(blocks))

    def task(self, span: Span, task: str | Sequence[_Shape]) -> None:
        self._message(span, "user", INPUT, task if isinstance(task, str) else serialize(task))

    def reply(self, span: Span, message: _Shape, **finish: str) -> None:
        self.answer(span, serialize(list(_without_signatures(message["content"]))), **finish)

    def answer(self, span: Span, text: str, **finish: str) -> None:
        span.add_event("gen_ai.choice", attributes={"message": self._mask(OUTPUT, text), **finish})

    def exchange(self, span: Span, message: _Shape, results: _Shape) -> None:
        self.reply(span, message, **{"tool.result": self._mask(INPUT, serialize(results["content"]))})

    def tool_call(self, span: Span, tool_use: _Shape) -> None:
        self._message(span, "tool", INPUT, serialize(tool_use.get("input")), role="tool", id=tool_use["toolUseId"])

    def tool_result(self, span: Span, result: _Shape) -> dict[str, Any]:
        self.answer(span, serialize(result.get("content", [])), id=result.get("toolUseId", ""))
        return {}

    def _message(self, span: Span, speaker: str, kind: str, text: str, **more: str) -> None:
        span.add_event(f"gen_ai.{speaker}.message", attributes={"content": self._mask(kind, text), **more})


class Latest(Conventions):
    """One kind of event, holding messages as lists of typed parts."""

    system_key = "gen_ai.provider.name"
    cache_keys = {kind: names[:1] for kind, names in Stable.cache_keys.items()}

    def instructions(self, span: Span, blocks: Sequence[_Shape], *, of_agent: bool) -> None:
        if of_agent:
            span.set_attributes(self._field(_INSTRUCTIONS, _parts(blocks)))
        else:
            self._details(span, _INSTRUCTIONS, _parts(blocks))

    def history(self, span: Span, messages: Iterable[_Shape]) -> None:
        self._details(span, INPUT, [_turn(message["role"], message["content"]) for message in messages])

    def task(self, span: Span, task: str | Sequence[_Shape]) -> None:
        self._details(span, INPUT, [_turn("user", [{"text": task}] if isinstance(task, str) else task)])

    def reply(self, span: Span, message: _Shape, **finish: str) -> None:
        self._details(span, OUTPUT, [_turn(message["role"], message["content"]) | finish])

    def answer(self, span: Span, text: str, **finish: str) -> None:
        self._details(span, OUTPUT, [_turn("assistant", [{"text": text}]) | finish])

    def exchange(self, span: Span, message: _Shape, results: _Shape) -> None:
        self.history(span, [results])

    def tool_call(self, span: Span, tool_use: _Shape) -> None:
        span.set_attributes(self._field("gen_ai.tool.call.arguments", tool_use.get("input")))
        self._details(span, INPUT, [_turn("tool", [{"toolUse": tool_use}])])

    def tool_result(self, span: Span, result: _Shape) -> dict[str, Any]:
        self._details(span, OUTPUT, [_turn("tool", [{"toolResult": result}])])
        if result.get("status") == "error":
            return {}
        return self._field("gen_ai.tool.call.result", result.get("content", []))

    def _field(self, kind: str, value: Any) -> dict[str, Any]:
        return {kind: self._mask(kind, serialize(value))}

    def _details(self, span: Span, kind: str, value: Any) -> None:
        self.note(span, "gen_ai.client.inference.operation.details", self._field(kind, value))


def _thought(reasoning: _Shape) -> str | None:
    """The readable part of a reasoning block. Its signature and encrypted content are never exported."""
    readable = reasoning.get("reasoningText")
    return readable.get("text") if readable else None


def _without_signatures(blocks: Iterable[_Shape]) -> Iterator[_Shape]:
    for block in blocks:
        if "reasoningContent" not in block:
            yield block
        elif thought := _thought(block["reasoningContent"]):
            yield {"type": "reasoning", "text": thought}


def _turn(role: str, blocks: Iterable[_Shape]) -> dict[str, Any]:
    return {"role": role, "parts": _parts(blocks)}


def _parts(blocks: Iterable[_Shape]) -> list[_Shape]:
    return [_part(kind, body) for block in blocks for kind, body in block.items()]


def _part(kind: str, body: Any) -> _Shape:
    match kind:
        case "toolUse":
            return {"type": "tool_call", "name": body["name"], "id": body["toolUseId"], "arguments": body.get("input")}
        case "toolResult":
            return {"type": "tool_call_response", "id": body.get("toolUseId", ""), "response": body.get("content", [])}
        case "interruptResponse":
            return {"type": "interrupt_response", "id": body["interruptId"], "response": body["response"]}
        case "injected":
            return _part("text", body["text"])
        case "reasoningContent":
            return _part("reasoning", thought) if (thought := _thought(body)) else {"type": kind}
    return {"type": kind, "content": body}
