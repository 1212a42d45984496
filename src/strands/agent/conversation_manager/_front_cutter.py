"""What the managers that cut the front of the history have in common: pins, and the count that sessions need."""

from __future__ import annotations

import json
from itertools import compress, takewhile
from operator import not_
from typing import TYPE_CHECKING, Any

from ..._base import codec
from ..._history.manager import BuiltInManager, ProactiveCompressionConfig
from ..._history.pins import apply_pin_first, is_pinned

if TYPE_CHECKING:
    from ...types.content import Message, Messages


class FrontCutter(BuiltInManager):
    """A manager whose history is a head, of pinned messages and a summary, and then the tail of the stored log.

    A session reads its log from `removed_message_count` on, which would lose pinned messages that stand before a
    cut. So these travel in the manager's state, with the log position at which the tail really starts.

    Args:
        pin_first: How many opening messages to keep for good.
        proactive_compression: Also reduce ahead of a model call that would fill much of the context window.
    """

    def __init__(self, pin_first: int | None, proactive_compression: bool | ProactiveCompressionConfig | None) -> None:
        super().__init__(proactive_compression=proactive_compression)
        self.pin_first = None if pin_first is None else max(pin_first, 0)
        self._pin_first_applied = False
        self._head: Messages = []
        self._held_back = 0  # Log entries before the tail that do not count as removed.

    def get_state(self) -> dict[str, Any]:
        state = super().get_state()
        if self._held_back or any(not self._is_summary(message) for message in self._head):
            tail_start = self.removed_message_count + self._held_back
            state["pinned_head"] = {"messages": json.loads(codec.dumps(self._head)), "tail_start": tail_start}
        return state

    def restore_from_session(self, state: dict[str, Any]) -> list[Message] | None:
        super().restore_from_session(state)
        self._head = []
        self._held_back = 0
        if stored := state.get("pinned_head"):
            self._head = codec.loads(codec.dumps(stored["messages"]))
            self.removed_message_count = stored["tail_start"]
        # Once something has been cut, the messages now in front are no longer the opening ones.
        self._pin_first_applied = self.removed_message_count > 0
        return list(self._head) or None

    def _pin_opening(self, messages: Messages) -> None:
        if self.pin_first and not self._pin_first_applied:
            apply_pin_first(messages, self.pin_first)
            self._pin_first_applied = len(messages) >= self.pin_first  # The rest of the opening may be yet to come.

    def _is_summary(self, message: Message) -> bool:
        return False

    def _cut(self, messages: Messages, end: int, summary: Message | None = None, spared: int | None = None) -> int:
        """Replace what stands before `end`, but for pins and `spared`, with any summary. Return how many went."""
        stays = [at == spared or is_pinned(messages, at) for at in range(end)]
        pinned = list(compress(messages, stays))
        dropped = list(compress(messages, map(not_, stays)))
        if not dropped:
            return 0
        old_head = sum(takewhile(bool, map(same_message, messages, self._head)))
        removed = sum(not self._is_summary(message) for message in dropped)
        self.removed_message_count += removed
        self._held_back += max(end - old_head, 0) - removed
        kept = pinned if summary is None else [*pinned, summary]
        self._head = kept + messages[end:old_head]
        messages[:end] = kept
        return len(dropped)


def same_message(one: Message, other: Message) -> bool:
    """Compare messages that may have been through a store, or shortened since."""
    tracking_id = one.get("tracking_id")
    return tracking_id == other.get("tracking_id") if tracking_id else one == other
