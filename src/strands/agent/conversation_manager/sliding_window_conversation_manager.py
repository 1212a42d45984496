"""The default conversation manager, which keeps the latest messages."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from ..._history.boundaries import awaits_results, find_tool_exchange, find_valid_trim_point, holds
from ..._history.manager import ProactiveCompressionConfig, side_call_kwargs
from ..._history.pins import is_pinned
from ...hooks.events import BeforeInvocationEvent, BeforeModelCallEvent
from ...types.exceptions import ContextWindowOverflowException
from ._front_cutter import FrontCutter

if TYPE_CHECKING:
    from ...hooks.registry import HookRegistry
    from ...types.content import Message, Messages
    from ..agent import Agent

logger = logging.getLogger(__name__)


class SlidingWindowConversationManager(FrontCutter):
    """Drops the oldest messages, but never half of a tool exchange, a pinned message or a call that is still open.

    Args:
        window_size: How many messages to keep. With 0, the history is cleared.
        should_truncate_results: On an overflow, shorten tool results, oldest first, before dropping anything.
        per_turn: Also apply the window before each model call (`True`), or before every Nth.
        pin_first: How many opening messages to keep for good.
        proactive_compression: Also reduce ahead of a model call that would fill much of the context window. `True`
            means 70% of it.

    Raises:
        ValueError: `window_size` is negative, or `per_turn` is a number below 1.
    """

    def __init__(
        self,
        window_size: int = 40,
        should_truncate_results: bool = True,
        *,
        per_turn: bool | int = False,
        pin_first: int | None = None,
        proactive_compression: bool | ProactiveCompressionConfig | None = None,
    ) -> None:
        if window_size < 0:
            raise ValueError(f"window_size counts messages, so it cannot be {window_size}")
        if per_turn is not False and per_turn < 1:
            raise ValueError(f"per_turn takes True, False or a number of model calls from 1 up, not {per_turn}")
        super().__init__(pin_first, proactive_compression)
        self.window_size = window_size
        self.should_truncate_results = should_truncate_results
        self.per_turn = per_turn
        self._model_call_count = 0

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        super().register_hooks(registry, **kwargs)
        counting = False

        def count_once_asked(event: BeforeInvocationEvent | None = None) -> None:
            nonlocal counting
            if self.per_turn and not counting:
                counting = True
                registry.add_callback(BeforeModelCallEvent, self._count_model_call)

        count_once_asked()
        if not counting:  # `per_turn` may be set later.
            registry.add_callback(BeforeInvocationEvent, count_once_asked)
            registry._stand_by(BeforeInvocationEvent, lambda: self.per_turn)

    def get_state(self) -> dict[str, Any]:
        return {**super().get_state(), "model_call_count": self._model_call_count}

    def restore_from_session(self, state: dict[str, Any]) -> list[Message] | None:
        head = super().restore_from_session(state)
        self._model_call_count = state.get("model_call_count", 0)
        return head

    def apply_management(self, agent: Agent, **kwargs: Any) -> None:
        if len(agent.messages) > self.window_size:
            self.reduce_context(agent)

    def reduce_context(self, agent: Agent, e: Exception | None = None, **kwargs: Any) -> None:
        messages = agent.messages
        self._pin_opening(messages)
        if e is not None and self.should_truncate_results and self.window_size:
            from ..._history.shorten import shorten_oldest_results

            if shorten_oldest_results(messages):
                return
        if self._slide(messages, must_shrink=e is not None):
            return
        if e is not None:
            raise ContextWindowOverflowException(
                "Unable to trim conversation context: what is left is pinned, or is the current turn. "
                "Send less at once, or use a model with a larger context window."
            ) from e
        logger.debug("The history of %d messages has no safe place to cut", len(messages))

    def _slide(self, messages: Messages, must_shrink: bool) -> int:
        """Cut at the first safe place, and return how many messages went."""
        size = len(messages)
        # A turn that will go on, now or after a pause, needs its request: to know its task, and to open the history.
        going_on = size > 0 and (
            awaits_results(messages)
            or holds(messages[-1], "toolResult")
            or (must_shrink and messages[-1]["role"] == "user")
        )
        request = _latest_request(messages) if going_on else None
        if self.window_size == 0:
            return self._cut(messages, (request or 0) if going_on else size)
        earliest = size - self.window_size if size > self.window_size else 2
        if must_shrink:
            droppable = (at for at in range(size) if at != request and not is_pinned(messages, at))
            earliest = max(earliest, next(droppable, size) + 1)
        # A long run of tool calls has no user turn in it, and is cut between two exchanges.
        for find in (find_valid_trim_point, find_tool_exchange):
            if (point := find(messages, earliest)) < size:
                return self._cut(messages, point, spared=request)
        return 0

    def _count_model_call(self, event: BeforeModelCallEvent) -> None:
        if not self.per_turn:
            return
        self._model_call_count += 1
        if self._model_call_count % self.per_turn:
            return
        if self.window_size == 0:  # The model cannot be sent nothing.
            self._pin_opening(event.agent.messages)
            self._cut(event.agent.messages, _latest_request(event.agent.messages) or 0)
        else:
            self.apply_management(event.agent, **side_call_kwargs(self.apply_management, event.invocation_context))


def _latest_request(messages: Messages) -> int | None:
    from_user = (at for at in reversed(range(len(messages))) if messages[at]["role"] == "user")
    return next((at for at in from_user if not holds(messages[at], "toolResult")), None)
