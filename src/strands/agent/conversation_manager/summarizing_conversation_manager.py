"""The conversation manager that replaces old messages with a summary."""

from __future__ import annotations

import logging
import uuid
from typing import TYPE_CHECKING, Any

from ..._base.bridge import run_sync
from ..._base.codec import copy_tree
from ..._history.boundaries import adjust_split_point_for_tool_pairs, awaits_results
from ..._history.manager import ProactiveCompressionConfig, side_call_kwargs
from ..._history.pins import partition_pinned
from ..._history.shorten import shorten_longest_texts
from ..._history.summary import DEFAULT_SUMMARIZATION_PROMPT, SUMMARY_REQUEST, as_user_summary, generate_summary
from ...hooks.events import AfterModelCallEvent
from ...types.exceptions import ContextWindowOverflowException
from ._front_cutter import FrontCutter, same_message

if TYPE_CHECKING:
    from ...hooks.registry import HookRegistry
    from ...types._invocation_context import InvocationContext
    from ...types.content import Message, Messages
    from ..agent import Agent

__all__ = ["DEFAULT_SUMMARIZATION_PROMPT", "SummarizingConversationManager"]

logger = logging.getLogger(__name__)


class SummarizingConversationManager(FrontCutter):
    """On an overflow, swaps the oldest messages for a summary of them.

    When no summary can help, because the history is short or the summary call overflows too, the longest texts lose
    their middle: one at first, and twice as many with each overflow in a row.

    Args:
        summary_ratio: The share of the messages to summarize, held to between 0.1 and 0.8.
        preserve_recent_messages: How many of the latest messages stay out of a summary.
        summarization_agent: Writes the summary, with its own prompt and tools, in place of `agent.aux_model`.
        summarization_system_prompt: Replaces the default prompt for `agent.aux_model`.
        pin_first: How many opening messages to keep for good.
        proactive_compression: Also summarize ahead of a model call that would fill much of the context window. `True`
            means 70% of it.

    Raises:
        ValueError: Both `summarization_agent` and `summarization_system_prompt` are given.
    """

    def __init__(
        self,
        summary_ratio: float = 0.3,
        preserve_recent_messages: int = 10,
        summarization_agent: Agent | None = None,
        summarization_system_prompt: str | None = None,
        *,
        pin_first: int | None = None,
        proactive_compression: bool | ProactiveCompressionConfig | None = None,
    ) -> None:
        if summarization_agent is not None and summarization_system_prompt is not None:
            raise ValueError(
                "Cannot provide both summarization_agent and summarization_system_prompt: set the prompt on that agent"
            )
        super().__init__(pin_first, proactive_compression)
        self.summary_ratio = min(max(summary_ratio, 0.1), 0.8)
        self.preserve_recent_messages = preserve_recent_messages
        self.summarization_agent = summarization_agent
        self.summarization_system_prompt = summarization_system_prompt
        self._summary_message: Message | None = None
        self._overflows_in_a_row = 0
        self._refused: Messages | None = None  # What the summarizer last found too long; not worth a second call.

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        super().register_hooks(registry, **kwargs)
        registry.add_callback(AfterModelCallEvent, self._after_model_call)

    def get_state(self) -> dict[str, Any]:
        return {"summary_message": self._summary_message, **super().get_state()}

    def restore_from_session(self, state: dict[str, Any]) -> list[Message] | None:
        head = super().restore_from_session(state)
        self._summary_message = state.get("summary_message")
        if head is None and self._summary_message:
            self._head = [self._summary_message]
        return list(self._head) or None

    def apply_management(self, agent: Agent, **kwargs: Any) -> None:
        self._forget_overflows()

    def reduce_context(self, agent: Agent, e: Exception | None = None, **kwargs: Any) -> None:
        self._pin_opening(agent.messages)
        try:
            self._summarize_front(agent, kwargs.get("invocation_context"))
        except Exception as failure:
            if e is None:
                logger.warning("The history stays as it is, since it could not be summarized: %s", failure)
            elif isinstance(failure, ContextWindowOverflowException) and self._shorten(agent.messages):
                logger.info("Shortened long texts, since the history could not be summarized: %s", failure)
            else:
                raise failure from e

    def _summarize_front(self, agent: Agent, context: InvocationContext | None) -> None:
        messages = agent.messages
        end = self._split_point(messages)
        _, old = partition_pinned(messages, 0, end)
        if all(map(self._is_summary, old)):
            raise ContextWindowOverflowException(
                "There are insufficient messages for summarization, once recent, pinned and summarized ones are aside"
            )
        if old == self._refused:
            raise ContextWindowOverflowException("The oldest messages are too long for the summarizer as well")
        try:
            summary = self._generate_summary(old, agent, **side_call_kwargs(self._generate_summary, context))
        except ContextWindowOverflowException:
            self._refused = copy_tree(old)
            raise
        summary.setdefault("tracking_id", str(uuid.uuid4()))
        self._cut(messages, end, summary)
        self._summary_message = summary

    def _split_point(self, messages: Messages) -> int:
        spared = max(self.preserve_recent_messages, awaits_results(messages))
        wanted = min(max(int(len(messages) * self.summary_ratio), 1), len(messages) - spared)
        return adjust_split_point_for_tool_pairs(messages, wanted) if wanted > 0 else 0

    def _generate_summary(
        self, messages: Messages, agent: Agent, invocation_context: InvocationContext | None = None
    ) -> Message:
        if self.summarization_agent is not None:
            return _ask_agent(self.summarization_agent, messages, invocation_context)
        prompt = self.summarization_system_prompt
        return run_sync(lambda: generate_summary(messages, agent.aux_model, prompt, invocation_context))

    def _is_summary(self, message: Message) -> bool:
        return self._summary_message is not None and same_message(message, self._summary_message)

    def _shorten(self, messages: Messages) -> bool:
        shortened = shorten_longest_texts(messages, 2**self._overflows_in_a_row) > 0
        self._overflows_in_a_row += shortened
        return shortened

    def _after_model_call(self, event: AfterModelCallEvent) -> None:
        if not isinstance(event.exception, ContextWindowOverflowException):
            self._forget_overflows()

    def _forget_overflows(self) -> None:
        self._overflows_in_a_row = 0
        self._refused = None


def _ask_agent(summarizer: Agent, messages: Messages, context: InvocationContext | None) -> Message:
    """Lend the summarizer a copy of the messages for one call, with any structured output switched off."""
    loan = {"messages": copy_tree(messages), "_default_structured_output_model": None}
    own = {name: getattr(summarizer, name) for name in loan if hasattr(summarizer, name)}
    try:
        for name in own:
            setattr(summarizer, name, loan[name])
        result = summarizer(SUMMARY_REQUEST, **side_call_kwargs(summarizer.__call__, context))
    finally:
        for name, value in own.items():
            setattr(summarizer, name, value)
    return as_user_summary(result.message)
