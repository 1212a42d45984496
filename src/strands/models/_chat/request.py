"""Builds the messages and tools of a Chat Completions request."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from .content import Block, Converters, Json, dump, flatten, is_remote, part_or_note, result_parts, text_part, to_part

_MOVED_MEDIA = {"image_url": "an image", "file": "a document"}


@dataclass(frozen=True)
class Dialect:
    """How one vendor writes the pieces of a conversation."""

    provider: str
    part: Callable[[Any], Json]
    call: Callable[[Any], Json]
    result: Callable[[Any], Json]
    # From a message's role and parts to its "content", or to None for no such field.
    pack: Callable[[str, list[Json]], Any] = lambda role, parts: parts or None
    sends_reasoning: bool = False
    # Tool messages take only text, so their media go into a user message that follows them.
    moves_media: bool = False


def parts_dialect(provider: str, converters: Converters, **differences: Any) -> Dialect:
    """Describe a vendor whose tool messages hold the same list of parts as its other messages."""
    part = partial(to_part, converters=converters, provider=provider)

    def result(tool_result: Block) -> Json:
        return tool_message(tool_result, list(result_parts(tool_result, part, provider)))

    return Dialect(provider, part, **{"call": function_call, "result": result, **differences})


def text_result(provider: str, separator: str) -> Callable[[Block], Json]:
    """Give the converter for a vendor whose tool messages hold one string."""
    part = partial(to_part, converters={}, provider=provider)
    return lambda result: tool_message(result, flatten(list(result_parts(result, part, provider)), separator))


def system_message(system_prompt: str | None) -> list[Json]:
    return [{"role": "system", "content": system_prompt}] if system_prompt else []


def function_call(tool_use: Block) -> Json:
    function = {"name": tool_use["name"], "arguments": dump(tool_use["input"])}
    return {"id": tool_use["toolUseId"], "type": "function", "function": function}


def tool_message(tool_result: Block, content: str | list[Json]) -> Json:
    return {"role": "tool", "tool_call_id": tool_result["toolUseId"], "content": content or ""}


def function_spec(spec: Block) -> Json:
    return {"name": spec["name"], "description": spec.get("description", ""), "parameters": spec["inputSchema"]["json"]}


def function_tools(tool_specs: Iterable[Block] | None) -> list[Json]:
    return [{"type": "function", "function": function_spec(spec)} for spec in tool_specs or ()]


def tool_choice_field(tool_choice: Mapping[Any, Any] | None) -> Json:
    if not tool_choice:
        return {}
    if "tool" in tool_choice:
        return {"tool_choice": {"type": "function", "function": {"name": tool_choice["tool"]["name"]}}}
    return {"tool_choice": "required" if "any" in tool_choice else "auto"}


def chat_messages(messages: Sequence[Block], dialect: Dialect, start: list[Json]) -> list[Json]:
    """Write a conversation after the system messages in `start`. Nothing in the result aliases `messages`."""
    return start + without_empty(written_messages(messages, dialect))


def written_messages(messages: Sequence[Block], dialect: Dialect) -> list[Json]:
    """Write a conversation. A message with no content or calls of its own leaves an entry that has only its role."""
    written = []
    for position, message in enumerate(messages, 1):
        written += _convert(message, dialect, is_latest=position == len(messages))
    return written


def without_empty(written: list[Json]) -> list[Json]:
    return [message for message in written if "content" in message or "tool_calls" in message]


def _convert(message: Block, dialect: Dialect, is_latest: bool) -> list[Json]:
    """Results come first, whatever their place in the message: nothing may stand between calls and their results."""
    results: list[Json] = []
    media: list[Json] = []
    parts: list[Json] = []
    calls: list[Json] = []
    for block in message["content"]:
        if "toolUse" in block:
            calls.append(dialect.call(block["toolUse"]))
        elif "toolResult" in block:
            results.append(dialect.result(block["toolResult"]))
            if dialect.moves_media:
                media += _take_media(results[-1])
        elif _is_sent(block, dialect):
            parts.append(part_or_note(block, dialect.part, dialect.provider, is_latest))

    own: Json = {"role": message["role"]}
    if (parts or calls) and (content := dialect.pack(message["role"], parts)) is not None:
        own["content"] = content
    if calls:
        own["tool_calls"] = calls
    if media:
        results.append({"role": "user", "content": media})
    return [*results, own]


def _is_sent(block: Block, dialect: Dialect) -> bool:
    if "reasoningContent" in block:
        return dialect.sends_reasoning and bool(block["reasoningContent"].get("reasoningText", {}).get("text"))
    return "cachePoint" not in block and not is_remote(block, dialect.provider)


def _take_media(result: Json) -> list[Json]:
    """Remove the media from a tool message, leave a pointer in their place, and return them."""
    if not isinstance(result["content"], list):
        return []
    media = [part for part in result["content"] if part.get("type") in _MOVED_MEDIA]
    if media:
        kinds = {part["type"] for part in media}
        pointers = [
            text_part(f"[This result includes {what}: see the next user message.]")
            for kind, what in _MOVED_MEDIA.items()
            if kind in kinds
        ]
        result["content"] = [part for part in result["content"] if part.get("type") not in kinds] + pointers
    return media
