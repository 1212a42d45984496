"""Building an agent from its settings, with its parent's tools and the gates on them."""

from __future__ import annotations

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from ..._base.settle import settled
from ...agent.agent import Agent
from ...background_tasks._plugin import manages_tasks
from ...hooks import AfterToolCallEvent, BeforeToolCallEvent, BeforeToolsEvent
from ...interrupt._attempt import current_attempt
from ...interrupt._ids import child_prefix
from ...middleware.stages import ExecuteToolStage

if TYPE_CHECKING:
    from ...multiagent.spec import AgentBuilder, AgentSpec
    from ...types.tools import AgentTool

logger = logging.getLogger(__name__)

LEVELS_LEFT = "strands.subagent_depth"
"""The key in a built agent's state that says how many more levels of sub-agents may come below it."""

_GATE_EVENTS = (BeforeToolsEvent, BeforeToolCallEvent, AfterToolCallEvent)
# These packages register their hooks and middleware for each agent that uses them, so a copy would be one too many.
_SET_UP_PER_AGENT = ("strands.interventions", "strands.vended_interventions")


async def build_agent(builder: AgentBuilder | None, parent: Any, spec: AgentSpec) -> Agent:
    """Build one agent. If that fails during a resume, the error goes to whoever resumed, and the pause stays."""
    try:
        agent: Agent = await settled((builder or partial(_agent_like, parent))(spec))
    except Exception as error:
        attempt = current_attempt.get()
        # An error result would drop the paused agent's work, and the model might order that work again.
        if attempt is not None and attempt.record.has_unfinished_child:
            attempt.halt(error)
        raise
    return agent


def name_questions_after(kind: str) -> None:
    """Have the questions that come up through the running tool call begin with `v1:<kind>:`."""
    attempt = current_attempt.get()
    if attempt is not None and attempt.tool_use is not None:
        prefix = child_prefix(attempt.tool_use["toolUseId"]).replace("agent_as_tool", kind, 1)
        attempt.child_prefix = lambda: prefix


def _agent_like(parent: Agent | None, spec: AgentSpec) -> Agent:
    if parent is None:
        raise ValueError("No agent has called this tool, so there is none to copy. Give the tool a builder.")
    model = spec.model or parent.model
    interventions = parent._intervention_registry  # noqa: SLF001
    agent = Agent(
        model,
        name=spec.name,
        system_prompt=spec.instructions or "",
        tools=_tools_of(parent, spec.tools),
        interventions=None if interventions is None else interventions.handlers,
        sandbox=parent.sandbox,
        # A stateful model keeps the history itself, and refuses a context manager.
        context_manager=None if getattr(model, "stateful", False) is True else "auto",
        callback_handler=parent.callback_handler,
        trace_attributes=parent.trace_attributes,
    )
    _copy_hooks(parent, agent)
    _copy_middleware(parent, agent)
    if (levels_left := parent.state.get(LEVELS_LEFT)) is not None:
        agent.state.set(LEVELS_LEFT, levels_left)  # A team in between does not start the count again.
    return agent


def _tools_of(parent: Agent, names: list[str] | None) -> list[AgentTool]:
    # The new agent must not be able to cancel its parent's background tasks.
    tools = {name: tool for name, tool in parent.tool_registry.registry.items() if not manages_tasks(tool)}
    if parent.context_manager is not None:  # Its tools work on the parent's history, and the new agent gets its own.
        for own in parent.context_manager._tools_for(parent):  # noqa: SLF001
            tools.pop(own.tool_name, None)
    if names is None:
        return list(tools.values())
    if missing := [name for name in names if name not in tools]:
        logger.warning("%r has no tools called %r to give to the agent that it builds", parent.name, missing)
    return [tools[name] for name in dict.fromkeys(names) if name in tools]


def _copy_hooks(parent: Agent, agent: Agent) -> None:
    """The agent holds its parent's tools. Without the hooks that guard them, delegating would be a way round a gate."""
    for event_type in _GATE_EVENTS:
        present = [hook.callback for hook in agent.hooks._hooks.get(event_type, ())]  # noqa: SLF001
        for hook in parent.hooks._hooks.get(event_type, ()):  # noqa: SLF001
            # An inheritable hook covers the agent already.
            if not (hook.inherit or hook.callback in present or _is_set_up_per_agent(hook.callback)):
                agent.hooks.add_callback(event_type, hook.callback, order=hook.order)


def _copy_middleware(parent: Agent, agent: Agent) -> None:
    for phase, handler in parent._middleware_registry.handlers_of(ExecuteToolStage):  # noqa: SLF001
        if not _is_set_up_per_agent(handler):
            agent.add_middleware(phase, handler)


def _is_set_up_per_agent(callback: object) -> bool:
    return str(getattr(callback, "__module__", "")).startswith(_SET_UP_PER_AGENT)
