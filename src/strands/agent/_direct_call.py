"""An agent's side of `agent.tool.name(...)`: taking its turn, and writing the call into the history."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..event_loop._transcript import Transcript
from ..interrupt._run import Run
from ..tools._direct import call_alone, exchange_for

if TYPE_CHECKING:
    from ..types.tools import ToolResult, ToolUse
    from ._parts import Parts
    from .agent import Agent


async def call_directly(
    parts: Parts, agent: Agent, tool_use: ToolUse, shared: dict[str, Any], record: bool | None, lead_in: str | None
) -> ToolResult:
    record = agent.record_direct_tool_call if record is None else record
    shared.update(model=agent.model, messages=agent.messages, system_prompt=agent.system_prompt)
    shared["tool_config"] = {"tools": [{"toolSpec": spec} for spec in agent.tool_registry.get_all_tool_specs()]}
    with parts.gate.direct_call(records=record) as signal:
        if record and agent._interrupt_state.pending_tool_execution is not None:
            raise RuntimeError("A resume was cut short in a batch of tools. Continue or abandon it first.")
        result = await call_alone(agent, tool_use, shared, signal=signal, middleware=parts.middleware)
        if record:
            run = Run(agent, agent.name, agent._interrupt_state, agent.hooks, signal)
            for message in exchange_for(agent, tool_use, result, lead_in):
                await Transcript(agent).add(message, run, None)
            agent.conversation_manager.apply_management(agent)
    return result
