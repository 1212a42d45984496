"""What interventions and steering both do to a run."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from .._base.codec import copy_tree, same_value
from ..hooks.events import BeforeToolCallEvent, MessageAddedEvent
from ..interrupt._askable import bound_attempt
from ..interrupt._question import BEFORE_TOOL, Interrupt
from ..tools._call_site import chosen_tool, find_tool
from ..types.content import Message, _ensure_tracking_id

if TYPE_CHECKING:
    from ..hooks.registry import HookEvent

logger = logging.getLogger(__name__)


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
    attempt = bound_attempt(event)
    asked = attempt.own_questions(BEFORE_TOOL) if attempt else ()
    return next((question for question in asked if question.name == name and _is_same_form(question, event)), None)


def _is_same_form(question: Interrupt, event: BeforeToolCallEvent) -> bool:
    """A router's call passes the hooks twice: as the router's, and as its target's. Each has its own questions."""
    requested, _ = tool_names(event)
    shown = question._origin.tool_use
    if shown is None or "_own_hooks" not in getattr(find_tool(event.agent, requested), "__dict__", ()):
        return True
    return (shown["name"] == requested) == (event.tool_use["name"] == requested)


def unread_answer(question: Interrupt, event: BeforeToolCallEvent, otherwise: object) -> object:
    """Give the answer, or `otherwise` if its asker has read it in this attempt already."""
    attempt = bound_attempt(event)
    answer = attempt and attempt.unread_answer(question)
    return otherwise if answer is None else answer


def hold_to(question: Interrupt, event: BeforeToolCallEvent) -> None:
    """Put the call back as it was when `question` was asked, since the hooks before may have made another of it."""
    shown = question._origin.tool_use
    if shown is None or question._origin.asked_at is None:  # strands-agents stored the pause, and not what was shown.
        return
    if shown["name"] != event.tool_use["name"]:
        event.cancel_tool = f"The call was not run: a person was asked about {shown['name']}, and not about this tool."
    elif not same_value(shown["input"], event.tool_use["input"]):
        logger.warning("The input of %r changed during the pause; the one that was shown is used", shown["name"])
        event.tool_use["input"] = copy_tree(shown["input"])


def still_undecided(event: BeforeToolCallEvent) -> bool:
    """Tell whether an earlier hook has paused the call. It may yet edit it, so it is too soon to ask for approval."""
    attempt = bound_attempt(event)
    return bool(attempt and attempt.raised)


def tool_names(event: BeforeToolCallEvent) -> tuple[str, str]:
    """Name the tool that the model asked for, and the one that would run. A hook can make them differ."""
    attempt = bound_attempt(event)
    requested = (attempt and attempt.tool_use or event.tool_use)["name"]
    tool = chosen_tool(event, requested) if attempt else None
    return requested, event.tool_use["name"] if tool is None else tool.tool_name


def call_identity(event: BeforeToolCallEvent) -> object:
    """Give an object that stands for this call until it has a result, pauses included. Models reuse their ids."""
    attempt = bound_attempt(event)
    return attempt.record if attempt else None
