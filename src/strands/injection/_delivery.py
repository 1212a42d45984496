"""Rendering text for a model call, and adding it to that call alone."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from .._base.settle import settled
from .types import InjectionContext, InjectionTriggerPredicate

if TYPE_CHECKING:
    from ..middleware.stages import InvokeModelContext
    from ..types.content import Messages

logger = logging.getLogger(__name__)


class RenderContentCallback(Protocol):
    """Produces the text to add, or nothing to skip this call."""

    def __call__(self, context: InjectionContext, **kwargs: Any) -> str | None | Awaitable[str | None]: ...


RenderContent = Callable[[InjectionContext], str | None | Awaitable[str | None]] | RenderContentCallback


def is_user_turn(messages: Messages) -> bool:
    """Tell whether the model is about to answer a person, not tool results."""
    if not messages or messages[-1]["role"] != "user":
        return False
    return all("toolResult" not in block for block in messages[-1]["content"])


_TRIGGERS: dict[str, Callable[[InjectionContext], bool]] = {
    "userTurn": lambda context: is_user_turn(context.messages),
    "everyTurn": lambda context: True,
}


class Renderer:
    """A trigger and a render callback. Added context is optional, so a failure of either is logged and skipped."""

    def __init__(self, render: RenderContent, trigger: InjectionTriggerPredicate | None = None) -> None:
        if not callable(render):
            raise TypeError(f"render_content has to be a function of the context, not {type(render).__name__}")
        fires = trigger if callable(trigger) else _TRIGGERS.get(trigger or "userTurn")
        if fires is None:
            raise ValueError(f'Unknown trigger {trigger!r}: use "userTurn", "everyTurn" or a function of the context')
        self._render = render
        self._fires = fires

    async def text_for(self, call: InvokeModelContext) -> str | None:
        context = InjectionContext(messages=list(call.messages), state=call.agent.state, agent=call.agent)
        try:
            if not await settled(self._fires(context)):
                return None
            text: str | None = await settled(self._render(context))
            return text if text and text.strip() else None
        except Exception:
            logger.warning("An injection callback failed, so the model is called without its text", exc_info=True)
            return None


def injection_middleware(
    render: RenderContent, *, trigger: InjectionTriggerPredicate | None = None
) -> Callable[[InvokeModelContext], Awaitable[InvokeModelContext]]:
    """Build an `InvokeModelStage.Input` handler whose text reaches the model and never the history."""
    renderer = Renderer(render, trigger)

    async def inject(call: InvokeModelContext) -> InvokeModelContext:
        text = await renderer.text_for(call)
        return call if text is None else with_trailing_text(call, text)

    return inject


def with_trailing_text(call: InvokeModelContext, text: str) -> InvokeModelContext:
    """Copy a call, with text at the end of its latest user message: after tool results and any cached prefix."""
    messages = list(call.messages)
    for back, message in enumerate(reversed(messages), start=1):
        if message["role"] == "user":
            # Some providers run adjacent texts together.
            gap = "\n\n" if any("toolResult" not in block for block in message["content"]) else ""
            messages[-back] = message.copy()
            messages[-back]["content"] = [*message["content"], {"text": gap + text}]
            return replace(call, messages=messages, dynamic_trailing_blocks=call.dynamic_trailing_blocks + (back == 1))
    return call
