"""A history as the `messages` of a request."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from ...types.content import Message, Messages
from .._blocks import log_skipped_blocks
from .._cache_points import Section
from .._chat.content import Block, Json, text_part
from .._model_info import ModelCapabilities
from .caching import Point, mark_latest, mark_placed
from .content import compaction, is_compaction, wire_block

logger = logging.getLogger("strands.models.anthropic")


@dataclass
class Turn:
    """A message, with its cache points and injected text set apart from its blocks."""

    role: str
    blocks: list[Json] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    injected: list[Json] = field(default_factory=list)
    only_points: bool = True


def read_turns(messages: Messages, able: ModelCapabilities, assistant_documents: bool) -> list[Turn]:
    skipped: Counter[str] = Counter()
    turns = []
    for message in _since_compaction(messages) if able.server_side_summary else messages:
        turn = Turn(message["role"])
        for block in message["content"]:
            if "document" in block and turn.role == "assistant" and not assistant_documents:
                skipped["left out a document in an assistant message: this API version refuses it"] += 1
            elif not _take(turn, block, able):
                skipped["left out unsigned reasoning, or media given by location"] += 1
        turns.append(turn)
    log_skipped_blocks(logger, skipped)
    return turns


def place_points(turns: list[Turn], section: Section, dynamic_trailing_blocks: int) -> None:
    """With caching on, the conversation gets one point, so that old ones do not use up the four allowed."""
    if not section.enabled:
        for turn in turns:
            mark_placed(turn.blocks, turn.points)
    elif latest := next((turn for turn in reversed(turns) if turn.role == "user" and not turn.only_points), None):
        mark_latest(latest.blocks, latest.points[:1], section, dynamic_trailing_blocks)


def wire_messages(turns: list[Turn]) -> list[Json]:
    sent: list[Json] = []
    for turn in turns:
        if not turn.blocks:
            continue
        if turn.role == "user" and sent and sent[-1]["role"] == "system":
            sent.pop()  # It would be cleared before the model got to answer it.
        sent.append({"role": turn.role, "content": turn.blocks})
        if turn.role == "user" and turn.injected:
            sent.append({"role": "system", "content": turn.injected, "clear_at": "next_user_message"})
    return sent


def _take(turn: Turn, block: Block, able: ModelCapabilities) -> bool:
    """Put a block where it belongs in the turn, and tell whether it had a place."""
    if "cachePoint" in block:
        turn.points.append(Point(len(turn.blocks), block["cachePoint"].get("ttl")))
        return True
    turn.only_points = False
    if "injected" in block:
        if able.temporary_messages:
            turn.injected.append(text_part(block["injected"]["text"]))
        return True
    written = compaction(block["summary"]) if able.server_side_summary and is_compaction(block) else wire_block(block)
    if written:
        turn.blocks.append(written)
    return written is not None


def _since_compaction(messages: Messages) -> Messages:
    """A compaction block stands for all that came before it."""
    for index in reversed(range(len(messages))):
        content = messages[index]["content"]
        for position in reversed(range(len(content))):
            if is_compaction(content[position]):
                return [Message(role=messages[index]["role"], content=content[position:]), *messages[index + 1 :]]
    return messages
