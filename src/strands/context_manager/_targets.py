"""Which blocks a strategy is aimed at."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .._history.content import Block, media_kind

if TYPE_CHECKING:
    from ..types.content import Message, Messages

Selector = Callable[[Block, str, "str | None"], bool]
"""Is given a block, the role of its message and, for a tool result, the tool's name."""

_NAMED: dict[str, Selector] = {
    "*": lambda block, role, tool: True,
    "tool_results": lambda block, role, tool: block.get("toolResult", {}).get("status") == "success",
    "tool_result_errors": lambda block, role, tool: block.get("toolResult", {}).get("status") == "error",
    "assistant_text": lambda block, role, tool: role == "assistant" and "text" in block,
    "user_text": lambda block, role, tool: role == "user" and "text" in block,
    "media": lambda block, role, tool: media_kind(block) is not None,
}


def selector(target: object) -> Selector:
    """Read a target: one of the names above, or tool names, where a leading `!` leaves that tool out."""
    if isinstance(target, str) and target in _NAMED:
        return _NAMED[target]
    if not isinstance(target, list) or not all(isinstance(entry, str) for entry in target):
        raise ValueError(f"Unknown target {target!r}: use one of {list(_NAMED)}, or a list of tool names")
    refused = {entry[1:].removeprefix("tool::") for entry in target if entry.startswith("!")}
    wanted = {entry.removeprefix("tool::") for entry in target if not entry.startswith("!")}
    if not target or (wanted and wanted <= refused):
        raise ValueError(f"The target {target!r} matches nothing: name at least one tool that it does not exclude")
    return lambda block, role, tool: tool is not None and tool not in refused and (not wanted or tool in wanted)


def tool_names(messages: Messages, at: int) -> dict[str, str]:
    """Name, by id, the calls that the message at this position answers. Ids are only unique within one exchange."""
    asking = messages[at - 1]["content"] if at > 0 else []
    return {block["toolUse"]["toolUseId"]: block["toolUse"]["name"] for block in asking if "toolUse" in block}


def position_of(messages: Messages, message: Message) -> int | None:
    return next((at for at in reversed(range(len(messages))) if messages[at] is message), None)
