"""What a routing strategy is told, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    from ...types._invocation_context import InvocationContext
    from ...types.content import Messages, SystemPrompt
    from ...types.tools import ToolSpec
    from .router import RoutingCandidate


@dataclass(frozen=True)
class RoutingAttempt:
    """One use of a candidate in this request.

    Attributes:
        candidate: The very object from `RoutingContext.candidates`.
        exception: None if the model answered. A failure from before a pause is a `RuntimeError` that names its class.
    """

    candidate: RoutingCandidate
    exception: Exception | None = None


@dataclass(frozen=True)
class RoutingContext:
    """The request that needs a model.

    Attributes:
        messages: A copy of the conversation.
        system_prompt: A copy of the agent's system prompt.
        tool_specs: Copies of the specs of its tools.
        candidates: What there is to choose from, in the router's order.
        invocation_state: The call's own dict. Do not change it.
        attempts: The model calls of this request so far, oldest first. Empty for the first choice.
        invocation_context: Pass it to any call that you make, so that its tokens count towards the request.
    """

    messages: Messages
    system_prompt: SystemPrompt | None
    tool_specs: Sequence[ToolSpec]
    candidates: Sequence[RoutingCandidate]
    invocation_state: Mapping[str, Any]
    attempts: Sequence[RoutingAttempt] = ()
    invocation_context: InvocationContext | None = None


@runtime_checkable
class RoutingStrategy(Protocol):
    """Chooses a candidate at the start of a request, and again whenever a model has failed for good."""

    async def select(self, context: RoutingContext, **kwargs: Any) -> RoutingCandidate | None:
        """Return one of `context.candidates`, or None.

        At the start, None means the router's default model. After a failure, it lets the model's error through. So
        does an exception, or a candidate that has failed since the last success.

        Args:
            context: The request, the candidates, and the attempts so far.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
