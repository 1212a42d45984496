"""What interventions and steering both do to a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..hooks.events import BeforeToolCallEvent, MessageAddedEvent
from ..interrupt._askable import bound_pass
from ..interrupt._question import BEFORE_TOOL, Interrupt
from ..types.content import Message, _ensure_tracking_id

if TYPE_CHECKING:
    from ..hooks.registry import HookEvent


async def tell_model(event: HookEvent, text: str) -> None:
    """Add a user message to the history, and so to the session."""
    agent, message = event.agent, Message(role="user", content=[{"text": text}])
    _ensure_tracking_id(message)
    agent.messages.append(message)
    await agent.hooks.invoke_callbacks_async(
        MessageAddedEvent(agent, message, invocation_context=event.invocation_context)
    )


def earlier_question(event: BeforeToolCallEvent, name: str) -> Interrupt | None:
    """Find what this call has paused on, in any process.

    Hooks run again on resume. One that judged the call afresh might now not ask, and so never hear the person's no.
    """
    asking = bound_pass(event)
    asked = asking.own_questions(BEFORE_TOOL) if asking else ()
    return next((question for question in asked if question.name == name), None)


def call_identity(event: BeforeToolCallEvent) -> object:
    """Give an object that stands for this call until it has a result, pauses included. Models reuse their ids."""
    asking = bound_pass(event)
    return asking.scope if asking else None
