"""Giving a history to a new connection."""

import logging
from typing import NamedTuple

from ...types.content import Message, Messages
from ...types.tools import ToolUse
from ._content import call_note

logger = logging.getLogger(__name__)

# A large tool result must not push the conversation itself out of a provider's limit.
_NOTE_CHARACTERS = 2000


class Turn(NamedTuple):
    role: str
    text: str


def without_repeated_calls(messages: Messages) -> Messages:
    """Drop the first entry of each finished tool call. The history has one for its start and one for its result."""
    kept: Messages = []
    finished: list[list[str]] = []
    skip = False
    for message in reversed(messages):
        if skip:
            skip = False
            continue
        kind = _kind(message)
        ids = [block["toolResult"]["toolUseId"] for block in message["content"] if "toolResult" in block]
        if kind == "tool_dispatch" and ids in finished:
            finished.remove(ids)
            skip = True  # The message before holds the calls.
            continue
        if kind == "tool_result":
            finished.append(ids)
        kept.append(message)
    return kept[::-1]


def text_turns(messages: Messages, *, max_bytes: int | None = None) -> list[Turn]:
    """Turn a history into turns of text whose roles alternate, for a server that takes nothing else.

    Tool calls become notes, so that the model does not do again what is already done.
    """
    pieces = _pieces(messages)
    if max_bytes is not None:
        pieces = _newest(pieces, max_bytes)
    turns: list[Turn] = []
    for role, text in pieces:
        if turns and turns[-1].role == role:
            turns[-1] = Turn(role, f"{turns[-1].text}\n{text}")
        else:
            turns.append(Turn(role, text))
    return turns


def _pieces(messages: Messages) -> list[Turn]:
    pieces: list[Turn] = []
    uses: dict[str, ToolUse] = {}
    for message in without_repeated_calls(messages):
        for block in message["content"]:
            if block.get("text"):
                pieces.append(Turn(message["role"], block["text"]))
            elif use := block.get("toolUse"):
                uses[use["toolUseId"]] = use
            elif (result := block.get("toolResult")) and result["toolUseId"] in uses:
                status = "running" if _kind(message) == "tool_dispatch" else result.get("status", "success")
                note = call_note(uses[result["toolUseId"]], status, result["content"])
                pieces.append(Turn("user", note[:_NOTE_CHARACTERS]))
    return pieces


def _newest(pieces: list[Turn], max_bytes: int) -> list[Turn]:
    """Keep the end of the conversation. The piece that crosses the limit loses its beginning."""
    kept: list[Turn] = []
    room = max_bytes
    for role, text in reversed(pieces):
        encoded = text.encode()
        if len(encoded) >= room:
            logger.warning("The model takes %d bytes of history, so it is not given the oldest part", max_bytes)
            if tail := encoded[len(encoded) - room + 1 :].decode(errors="ignore"):
                kept.append(Turn(role, tail))
            break
        kept.append(Turn(role, text))
        room -= len(encoded) + 1  # One byte is for the line break that may join two pieces.
    return kept[::-1]


def _kind(message: Message) -> object:
    return message.get("metadata", {}).get("custom", {}).get("bidi", {}).get("kind")
