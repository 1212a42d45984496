"""What a Swarm's models read: the briefing that starts a turn, and the tool that names the next member."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from ..event_loop._transcript import calls_in
from ..interrupt._records import records_lock
from ..tools.decorator import tool
from ..types.tools import ToolContext
from ._results import Status
from ._swarm_types import SwarmNode, check_note

if TYPE_CHECKING:
    from ..types.content import ContentBlock
    from ..types.tools import AgentTool
    from ._swarm_scheduler import SwarmScheduler
    from .swarm import Swarm

TOOL_NAME = "handoff_to_agent"

_HOW_TO_END = (
    f"If a teammate is better placed for what remains, call {TOOL_NAME} and then end your turn. "
    "Otherwise finish the task yourself: your reply is then the team's answer."
)


def briefing(swarm: Swarm, node: SwarmNode) -> list[ContentBlock]:
    state = swarm.state
    notes = [f"- {name}: {_as_text(left)}" for name, left in state.shared_context.context.items() if left]
    teammates = [_introduce(other) for other in swarm.nodes.values() if other is not node]
    sections = {
        "Task": state.task if isinstance(state.task, str) else "It follows this briefing.",
        "Message from the teammate who handed over to you": state.handoff_message,
        "Turns so far": ", ".join(map(str, state.node_history)),
        "Notes that the team has shared": "\n".join(notes),
        "Teammates": "\n".join(teammates),
    }
    paragraphs = [f"{title}:\n{text}" for title, text in sections.items() if text]
    blocks: list[Any] = [] if isinstance(state.task, str) else list(state.task)
    return [{"text": "\n\n".join([*paragraphs, _HOW_TO_END] if teammates else paragraphs)}, *blocks]


def handoff_tool(scheduler: SwarmScheduler) -> AgentTool:
    swarm = scheduler.team

    @tool(name=TOOL_NAME, idempotent=True, context=True)
    async def hand_off(
        tool_context: ToolContext, agent_name: str, message: str, context: dict[str, Any] | None = None
    ) -> Any:
        """Give the next turn to a teammate, who starts when you have ended yours.

        Args:
            agent_name: The teammate's name, as your briefing lists it.
            message: What the teammate should do. They do not see your conversation.
            context: Facts for every later turn, by name.
        """
        state = swarm.state
        if state.completion_status != Status.EXECUTING or state.current_node is None:
            raise RuntimeError("The swarm is not running, so there is nobody to hand over to")
        if agent_name not in swarm.nodes:
            text = f"Error: Agent {agent_name!r} not found in swarm. Its members are {list(swarm.nodes)}"
            return {"status": "error", "content": [{"text": text}]}  # The model's mistake is no exception for hooks.
        last = _last_handoff(tool_context, swarm)
        if last is not None and last != agent_name:
            raise ValueError(f"Only one teammate can take over, and your last handoff, to {last}, is the one to count.")
        for key, value in (context or {}).items():
            check_note(key, value)
        with records_lock:
            replaced = state.handoff_node
            for key, value in (context or {}).items():
                state.shared_context.add_context(state.current_node, key, value)
            state.handoff_node, state.handoff_message = swarm.nodes[agent_name], message
        instead = "" if replaced in (None, state.handoff_node) else f" (instead of {replaced})"
        return f"Handing off to {agent_name}{instead}: {message}"

    return hand_off


def _last_handoff(tool_context: ToolContext, swarm: Swarm) -> str | None:
    """Name the member that the last handoff of the running batch is for, if the model has asked for several."""
    batch = tool_context.agent._interrupt_state.pending_tool_execution
    calls = calls_in(batch and batch.assistant_message)
    targets = [call["input"].get("agent_name") for call in calls if call["name"] == TOOL_NAME]
    members = [name for name in targets if isinstance(name, str) and name in swarm.nodes]
    return members[-1] if len(members) > 1 else None


def _introduce(node: SwarmNode) -> str:
    description = getattr(node.executor, "description", None)
    return f"- {node.node_id}: {description}" if description else f"- {node.node_id}"


def _as_text(notes: dict[str, Any]) -> str:
    return json.dumps(notes, ensure_ascii=False, default=str)
