"""Tool calls in a conversation that cannot pause."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from ...tools._call_site import error_result
from ...tools._direct import call_alone
from ...types._events import ToolCancelEvent, ToolResultEvent, ToolStreamEvent

if TYPE_CHECKING:
    from ...types.tools import ToolResult, ToolUse
    from ._channels import Outbox
    from .agent import BidiAgent

logger = logging.getLogger(__name__)


async def run_call(agent: BidiAgent, use: ToolUse, invocation_state: dict[str, Any], outbox: Outbox) -> ToolResult:
    """Run a call with its hooks. A question ends it with an error result, and the talk goes on."""
    asked: list[str] = []

    async def emit(event: Any) -> None:
        if pause := event.get("tool_interrupt_event"):
            asked.extend(question.name for question in pause["interrupts"])
        else:
            outbox.put(_typed(event))
            await outbox.room()

    invocation_state.update(tool_state(agent))
    try:
        result = await call_alone(agent, use, invocation_state, signal=agent.cancel_signal, emit=emit)
    except RuntimeError:
        if not asked:
            raise
        logger.warning("Tool %r was stopped at the interrupts %s: a BidiAgent cannot pause", use["name"], asked)
        text = "The call was stopped: it needs an answer from a person, and a live conversation cannot ask for one."
        result = error_result(use["toolUseId"], text)
    outbox.put(ToolResultEvent(result))
    return result


def _typed(event: dict[str, Any]) -> dict[str, Any]:
    """Outputs tell events apart by class."""
    if stream := event.get("tool_stream_event"):
        return ToolStreamEvent(stream["tool_use"], stream["data"])
    if cancel := event.get("tool_cancel_event"):
        return ToolCancelEvent(cancel["tool_use"], cancel["message"])
    return event


def tool_state(agent: BidiAgent) -> dict[str, Any]:
    """Give the entries that tools expect in their invocation state."""
    specs = [{"toolSpec": spec} for spec in agent.tool_registry.get_all_tool_specs()]
    return {
        "agent": agent,
        "model": agent.model,
        "messages": agent.messages,
        "system_prompt": agent.system_prompt,
        "tool_config": {"tools": specs, "toolChoice": {"auto": {}}},
    }
