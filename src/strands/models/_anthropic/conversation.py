"""A history as the `messages` of a request.

It is read from the newest message back, because what a message becomes depends only on what follows it: the cache
point goes to the last thing that the user said, injected text lasts until the user speaks again, and a compaction
block stands for everything before it.
"""

import logging
from collections import Counter
from collections.abc import Sequence

from ...types.content import Messages
from .._blocks import log_left_out
from .._cache_points import Section
from .._chat.content import Block, Json, text_part
from .._model_info import ModelCapabilities
from .caching import Point, mark_latest, mark_placed
from .content import compaction, is_server_summary, wire_block, wire_block_or_note

logger = logging.getLogger("strands.models.anthropic")


class PlainMessages(list[Json]):
    """Messages that hold nothing for the SDK to convert, such as files to read or models to dump."""


class ConversationWriter:
    """Writes the messages of one request as new dicts and lists."""

    def __init__(
        self, able: ModelCapabilities, caching: Section, dynamic_trailing_blocks: int, assistant_documents: bool
    ) -> None:
        self._able = able
        self._caching = caching
        self._dynamic_trailing_blocks = dynamic_trailing_blocks
        self._assistant_documents = assistant_documents
        self._newest_first: list[Json] = []
        self._skipped: Counter[str] = Counter()
        self._passed_latest_prompt = False
        self._reached_compaction = False

    def write(self, messages: Messages) -> list[Json]:
        for message in reversed(messages):
            self._prepend(message["role"], message["content"])
            if self._reached_compaction:
                break
        log_left_out(logger, self._skipped)
        return PlainMessages(reversed(self._newest_first))

    def _prepend(self, role: str, content: Sequence[Block]) -> None:
        is_latest_prompt = False
        if role == "user" and not self._passed_latest_prompt:
            is_latest_prompt = self._passed_latest_prompt = any("cachePoint" not in block for block in content)
        # The user can still correct the latest prompt. An error for an older block would fail every later turn.
        convert = wire_block if is_latest_prompt else wire_block_or_note

        blocks: list[Json] = []
        points: list[Point] = []
        injected: list[Json] = []
        for block in content:
            if "cachePoint" in block:
                points.append(Point(len(blocks), block["cachePoint"].get("ttl")))
            elif "injected" in block:
                injected.append(text_part(block["injected"]["text"]))
            elif "summary" in block and self._able.server_side_summary and is_server_summary(block):
                self._reached_compaction = True
                blocks = [compaction(block["summary"])]
                points.clear()
                injected.clear()
            elif "document" in block and role == "assistant" and not self._assistant_documents:
                self._skipped["left out a document in an assistant message: this API version refuses it"] += 1
            elif written := convert(block):
                blocks.append(written)
            else:
                self._skipped["left out unsigned reasoning, or media given by location"] += 1
        if not blocks:
            return

        # With caching on, the conversation gets one point, so that old ones do not use up the four allowed.
        if points and not self._caching.enabled:
            mark_placed(blocks, points)
        elif is_latest_prompt and self._caching.enabled:
            mark_latest(blocks, points[:1], self._caching, self._dynamic_trailing_blocks)
        if injected and role == "user" and self._able.temporary_messages and not self._user_speaks_next():
            self._newest_first.append({"role": "system", "content": injected, "clear_at": "next_user_message"})
        self._newest_first.append({"role": role, "content": blocks})

    def _user_speaks_next(self) -> bool:
        """Injected text would then be cleared before the model got to answer it."""
        return bool(self._newest_first) and self._newest_first[-1]["role"] == "user"
