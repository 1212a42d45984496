"""The conversation manager interface. It lives below `agent` because the context manager supplies one too."""

from __future__ import annotations

import functools
import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypedDict

from .._base.overrides import ChecksOverrides
from ..hooks.events import BeforeModelCallEvent
from ..hooks.registry import HookProvider, HookRegistry

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types._invocation_context import InvocationContext
    from ..types.content import Message

logger = logging.getLogger(__name__)

DEFAULT_COMPRESSION_THRESHOLD = 0.7


class ProactiveCompressionConfig(TypedDict, total=False):
    """When to reduce the history ahead of a model call.

    Attributes:
        compression_threshold: The share of the context window, above 0 and up to 1, at which to reduce. The default is
            0.7.
    """

    compression_threshold: float


class ConversationManager(ChecksOverrides, ABC, HookProvider):
    """Decides what leaves `agent.messages`, and when.

    A subclass edits that list in place, and adds what it takes from the front to `removed_message_count`, which
    tells a session where the live history starts. An override of `register_hooks` has to call this one.

    Args:
        proactive_compression: Also reduce ahead of a model call that would fill much of the context window. `True`
            means 70% of it.

    Raises:
        ValueError: The threshold is not above 0 and up to 1.
    """

    # Defaults for subclasses that never call this constructor.
    removed_message_count: int = 0
    _compression_threshold: float | None = None

    def __init__(self, *, proactive_compression: bool | ProactiveCompressionConfig | None = None) -> None:
        self.removed_message_count = 0
        self._compression_threshold = _threshold(proactive_compression)

    @abstractmethod
    def apply_management(self, agent: Agent, **kwargs: Any) -> None:
        """Tidy the history at the end of an invocation.

        Args:
            agent: The agent whose `messages` are edited in place.
            **kwargs: May hold an `invocation_context`, in which to count any model call made here.
        """

    @abstractmethod
    def reduce_context(self, agent: Agent, e: Exception | None = None, **kwargs: Any) -> None:
        """Make the history smaller.

        Args:
            agent: The agent whose `messages` are edited in place.
            e: The overflow, if the model has refused the history as too long. It is asked again once this returns, so
                shrink the history or raise. With None the reduction is a precaution, and doing nothing is fine.
            **kwargs: May hold an `invocation_context`, in which to count any model call made here.

        Raises:
            ContextWindowOverflowException: There was an overflow, and nothing more can be removed.
        """

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        """Listen for model calls, to reduce ahead of them. An override has to call this.

        Args:
            registry: The callbacks of the agent that is being built.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        registry.add_callback(BeforeModelCallEvent, self._reduce_ahead)

    def get_state(self) -> dict[str, Any]:
        """Return what a session has to store, as JSON data."""
        return {"__name__": type(self).__name__, "removed_message_count": self.removed_message_count}

    def restore_from_session(self, state: dict[str, Any]) -> list[Message] | None:
        """Take back the result of `get_state`, and return any messages that go before the stored ones.

        Args:
            state: What `get_state` gave when the session was last written.

        Raises:
            ValueError: It was written by a manager of another class.
        """
        if (writer := state.get("__name__")) != type(self).__name__:
            raise ValueError(
                f"Invalid conversation manager state: it is from {writer}, and this is a {type(self).__name__}. "
                "Use the manager that the session was created with, or start a new session."
            )
        self.removed_message_count = state["removed_message_count"]
        return None

    def _reduce_ahead(self, event: BeforeModelCallEvent) -> None:
        if self._compression_threshold is None or (tokens := event.projected_input_tokens) is None:
            return
        if event.agent.model.estimate_utilization(tokens) < self._compression_threshold:
            return
        try:
            self.reduce_context(agent=event.agent, **side_call_kwargs(self.reduce_context, event.invocation_context))
        except Exception:
            logger.warning("Could not reduce the history ahead of the model call; sending it whole", exc_info=True)


class BuiltInManager(ConversationManager):
    """Listens for model calls only if it has to, since any listener makes the loop estimate each request's size."""

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        if self._compression_threshold is not None:
            super().register_hooks(registry, **kwargs)


class NullConversationManager(BuiltInManager):
    """Leaves the history alone, so an overflow reaches the caller."""

    def apply_management(self, agent: Agent, **kwargs: Any) -> None:
        return None

    def reduce_context(self, agent: Agent, e: Exception | None = None, **kwargs: Any) -> None:
        if e is not None:
            raise e


def side_call_kwargs(method: Callable[..., Any], context: InvocationContext | None) -> dict[str, Any]:
    """Offer a method a context for side calls, unless its signature has no room for one."""
    if context is None:
        return {}
    return {"invocation_context": context.auxiliary()} if _takes_context(getattr(method, "__func__", method)) else {}


@functools.lru_cache(maxsize=64)  # Reading a signature takes longer than the rest of a call.
def _takes_context(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(each.kind is each.VAR_KEYWORD or each.name == "invocation_context" for each in parameters)


def _threshold(setting: bool | ProactiveCompressionConfig | None) -> float | None:
    if setting is None or setting is False:
        return None
    if setting is True:
        return DEFAULT_COMPRESSION_THRESHOLD
    if not isinstance(setting, dict):
        raise TypeError(f'proactive_compression takes a bool or {{"compression_threshold": 0.7}}, not {setting!r}')
    share = setting.get("compression_threshold", DEFAULT_COMPRESSION_THRESHOLD)
    if not 0 < share <= 1:
        raise ValueError(f"compression_threshold must be between 0 and 1, and above 0; it is {share}")
    return share
