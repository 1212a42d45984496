"""The places at which a history can be cut without parting a tool call from its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ..types.exceptions import ContextWindowOverflowException

if TYPE_CHECKING:
    from ..types.content import Message, Messages

MessageType = Literal["tools", "messages", "all"]


def holds(message: Message, kind: str) -> bool:
    """Tell whether a message has a block of that kind."""
    return any(kind in block for block in message["content"])


def answers(reply: Message, request: Message) -> bool:
    """Tell whether `reply` has the result of a tool call in `request`."""
    called = {block["toolUse"].get("toolUseId") for block in request["content"] if "toolUse" in block}
    return any(block["toolResult"].get("toolUseId") in called for block in reply["content"] if "toolResult" in block)


def awaits_results(messages: Messages) -> bool:
    """Tell whether the history ends in tool calls, as it does while they run or are paused."""
    return bool(messages) and holds(messages[-1], "toolUse")


def matches_message_type(message: Message, filter: MessageType) -> bool:
    """Tell whether a message passes a filter.

    Args:
        message: Only the kinds of its blocks matter.
        filter: "tools" takes messages with tool calls or results, "messages" takes the rest, and "all" takes both.
    """
    if filter == "all":
        return True
    return filter == ("tools" if holds(message, "toolUse") or holds(message, "toolResult") else "messages")


def find_valid_trim_point(messages: Messages, start_index: int) -> int:
    """Find the first user turn from `start_index` on that can open a history, or else `len(messages)`.

    Args:
        messages: The history, normally `agent.messages`.
        start_index: The earliest position to consider.
    """
    candidates = range(start_index, len(messages))
    return next((at for at in candidates if messages[at]["role"] == "user" and _can_open(messages, at)), len(messages))


def find_tool_exchange(messages: Messages, start_index: int) -> int:
    """Find the first tool call from `start_index` on that is followed by results, or else `len(messages)`."""
    candidates = range(start_index, len(messages) - 1)
    return next((at for at in candidates if holds(messages[at], "toolUse") and _can_open(messages, at)), len(messages))


def adjust_split_point_for_tool_pairs(messages: Messages, split_point: int) -> int:
    """Move a split forward until what follows it has no half of a tool exchange at its front.

    Args:
        messages: The history, normally `agent.messages`.
        split_point: The position of the first message that is meant to stay.

    Raises:
        ContextWindowOverflowException: There is no such place.
    """
    if split_point > len(messages):
        raise ContextWindowOverflowException(f"Split point exceeds message array length ({len(messages)})")
    if split_point == len(messages):
        return split_point
    for at in range(split_point, len(messages)):
        if _can_open(messages, at):
            return at
    raise ContextWindowOverflowException("Unable to trim conversation context: every cut would split a tool exchange")


def _can_open(messages: Messages, at: int) -> bool:
    if holds(messages[at], "toolResult"):
        return False
    # Calls at the very end are still waiting for their results.
    return at == len(messages) - 1 or not holds(messages[at], "toolUse") or holds(messages[at + 1], "toolResult")
