"""Pins, which keep a message in the history. A pin is `metadata.custom.pinned`, so it is stored with its message."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .boundaries import answers

if TYPE_CHECKING:
    from ..types.content import Message, Messages


def pin_message(messages: Messages, index: int) -> None:
    """Protect a message from trimming, truncation and summaries.

    Args:
        messages: The history, normally `agent.messages`.
        index: The message's position. A negative one counts from the end.
    """
    message = messages[index]
    metadata = message.get("metadata") or {}
    message["metadata"] = {**metadata, "custom": {**(metadata.get("custom") or {}), "pinned": True}}


def unpin_message(messages: Messages, index: int) -> None:
    """Remove a pin, along with any metadata that held nothing else.

    Args:
        messages: The history, normally `agent.messages`.
        index: The message's position. A negative one counts from the end.
    """
    message = messages[index]
    metadata = message.pop("metadata", {}).copy()
    if custom := {key: value for key, value in metadata.pop("custom", {}).items() if key != "pinned"}:
        metadata["custom"] = custom
    if metadata:
        message["metadata"] = metadata


def apply_pin_first(messages: Messages, count: int) -> None:
    """Pin the opening `count` messages, or as many of them as exist.

    Args:
        messages: The history, normally `agent.messages`.
        count: How many messages, from the very first.
    """
    for index in range(len(messages))[: max(count, 0)]:
        pin_message(messages, index)


def is_pinned(messages: Messages, index: int) -> bool:
    """Tell whether a message is protected. A pin on a tool call covers its result, and the other way round.

    Args:
        messages: The history, normally `agent.messages`.
        index: The message's position. A negative one counts from the end.
    """
    index = range(len(messages))[index]
    message = messages[index]
    if carries_pin(message):
        return True
    if index > 0 and carries_pin(messages[index - 1]) and answers(message, messages[index - 1]):
        return True
    return index + 1 < len(messages) and carries_pin(messages[index + 1]) and answers(messages[index + 1], message)


def partition_pinned(messages: Messages, start: int, end: int) -> tuple[list[Message], list[Message]]:
    """Split `messages[start:end]` into the protected ones and the others.

    Args:
        messages: The history, normally `agent.messages`.
        start: The position of the first message to sort.
        end: The position after the last.
    """
    sides: dict[bool, list[Message]] = {True: [], False: []}
    for index in range(start, end):
        sides[is_pinned(messages, index)].append(messages[index])
    return sides[True], sides[False]


def carries_pin(message: Message) -> bool:
    """Tell whether the pin is on this very message."""
    metadata = message.get("metadata")
    return bool(metadata and (metadata.get("custom") or {}).get("pinned") is True)
