"""The `swarm` tool."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any
from weakref import WeakSet

from ...multiagent._handoff import TOOL_NAME as HANDOFF_TOOL
from ...multiagent._node import check_limits
from ...multiagent.spec import AgentBuilder, Choice, Fixed, Inherit, Open, Preset
from ...multiagent.swarm import Swarm
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._delegation.building import build_agent
from .._delegation.settings import AgentSettings
from .._delegation.teams import remove_tools, run_team
from .._limits import check_limit

DEFAULT_SWARM_DESCRIPTION = (
    "Give a task to new agents who decide among themselves who works next. One works at a time, and either passes "
    "the task to a teammate or ends the run with its answer. They cannot set up swarms of their own. You get the "
    "last answer of every agent that worked, under its name, or an error with the answers so far."
)

_swarm_tools: WeakSet[Any] = WeakSet()


def make_swarm(
    *,
    name: str = "swarm",
    description: str = DEFAULT_SWARM_DESCRIPTION,
    builder: AgentBuilder | None = None,
    presets: Mapping[str, Preset] | None = None,
    default_preset: str | None = None,
    instructions: Open | Choice | Fixed | None = None,
    tools: Choice | Fixed | Inherit | None = None,
    model: Inherit | Choice | Fixed | None = None,
    max_agents: int = 20,
    max_handoffs: int | None = None,
    max_iterations: int | None = None,
    execution_timeout: float | None = None,
    node_timeout: float | None = None,
    repetitive_handoff_detection_window: int | None = None,
    repetitive_handoff_min_unique_agents: int | None = None,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that runs a `Swarm` of new agents. Their questions reach whoever called the top agent.

    Args:
        name: The tool's name.
        description: What the model is told of the tool.
        builder: Makes each agent from an `AgentSpec`, as for `make_subagent`.
        presets: Roles that the model picks by name. By default there are none.
        default_preset: The role of an agent that has neither a role nor instructions. By default, the first.
        instructions: Who decides each system prompt. By default the model writes it.
        tools: Who decides each agent's tools. By default it gets the calling agent's, but for swarm tools.
        model: Who decides each agent's model. By default it is the calling agent's.
        max_agents: The most agents in one call.
        max_handoffs: This and the arguments after it go to `Swarm`. None keeps its default.
        max_iterations: The most turns.
        execution_timeout: Seconds of work after which no further turn starts.
        node_timeout: Seconds after which a turn is cancelled.
        repetitive_handoff_detection_window: How many of the latest turns are checked for going round in circles.
        repetitive_handoff_min_unique_agents: How many different agents those turns must have had.

    Raises:
        ValueError: A limit is out of range, or a setting offers nothing.
        TypeError: A setting is not one of the classes that it takes.
    """
    check_limit("max_agents", max_agents)
    given = {
        "max_handoffs": max_handoffs,
        "max_iterations": max_iterations,
        "execution_timeout": execution_timeout,
        "node_timeout": node_timeout,
        "repetitive_handoff_detection_window": repetitive_handoff_detection_window,
        "repetitive_handoff_min_unique_agents": repetitive_handoff_min_unique_agents,
    }
    limits: dict[str, Any] = {limit: value for limit, value in given.items() if value is not None}
    check_limits(**limits)
    settings = AgentSettings(presets or {}, default_preset, instructions, tools, model)

    async def swarm_tool(
        task: str, agents: list[dict[str, Any]], tool_context: ToolContext, entry_point: str | None = None
    ) -> AsyncGenerator[Any, None]:
        specs = settings.read_team(agents, 1, max_agents)
        names = [spec.name for spec in specs]
        first = names[0] if entry_point is None else entry_point.strip()
        if first not in names:
            raise ValueError(f"entry_point is {entry_point!r}, but the agents are {names}.")
        members = [await build_agent(builder, tool_context.agent, spec) for spec in specs]
        for member, spec in zip(members, specs, strict=True):
            member.name = str(spec.name)  # Handoffs go by name, and a builder need not have set it.
            remove_tools(member, _swarm_tools)
            member.tool_registry.remove(HANDOFF_TOOL)  # The calling agent may be in a swarm itself.
        team = Swarm(members, entry_point=members[names.index(first)], id=name, **limits)
        async with aclosing(run_team("swarm", team, task, tool_context)) as events:
            async for event in events:
                yield event

    properties = {
        "task": {"type": "string", "description": "What the team as a whole is to do."},
        "agents": settings.team_property("The members of the team.", 1, max_agents),
        "entry_point": {"type": "string", "description": "Who works first, if not the first in the list."},
    }
    schema = {"json": {"type": "object", "properties": properties, "required": ["task", "agents"]}}
    built = tool(name=name, description=description, inputSchema=schema, context=True, cascade=True, idempotent=True)(
        swarm_tool
    )
    _swarm_tools.add(built)
    return built


swarm = make_swarm()
