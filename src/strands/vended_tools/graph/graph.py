"""The `graph` tool."""

from __future__ import annotations

import graphlib
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any
from weakref import WeakSet

from typing_extensions import TypedDict

from ...multiagent.graph import GraphBuilder
from ...multiagent.spec import AgentBuilder, Choice, Fixed, Inherit, Open, Preset
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._delegation.building import build_agent
from .._delegation.settings import AgentSettings
from .._delegation.teams import remove_tools, run_team
from .._limits import check_limit, check_seconds

DEFAULT_GRAPH_DESCRIPTION = (
    "Split a task among new agents whose order you fix in advance. List the agents in `nodes`, and in `edges` say "
    "whose output each one needs. Every agent gets the task and the output of those that lead to it. Agents that "
    "need nothing from each other work at the same time. No chain of edges may lead back to where it began. You get "
    "every agent's answer under its name, or an error with the answers so far."
)

_LEAST_NODES = 2
_graph_tools: WeakSet[Any] = WeakSet()


class EdgeSpec(TypedDict):
    """An edge of the graph: `to_node` waits for `from_node`, and gets its output."""

    from_node: str
    """The name of the agent that goes first."""
    to_node: str
    """The name of the agent that needs its output."""


def make_graph(
    *,
    name: str = "graph",
    description: str = DEFAULT_GRAPH_DESCRIPTION,
    builder: AgentBuilder | None = None,
    presets: Mapping[str, Preset] | None = None,
    default_preset: str | None = None,
    instructions: Open | Choice | Fixed | None = None,
    tools: Choice | Fixed | Inherit | None = None,
    model: Inherit | Choice | Fixed | None = None,
    max_nodes: int = 20,
    max_edges: int = 50,
    max_node_executions: int | None = None,
    execution_timeout: float | None = 900.0,
    node_timeout: float | None = 300.0,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that runs a `Graph` of new agents. Their questions reach whoever called the top agent.

    Args:
        name: The tool's name.
        description: What the model is told of the tool.
        builder: Makes each agent from an `AgentSpec`, as for `make_subagent`.
        presets: Roles that the model picks by name. By default there are none.
        default_preset: The role of an agent that has neither a role nor instructions. By default, the first.
        instructions: Who decides each system prompt. By default the model writes it.
        tools: Who decides each agent's tools. By default it gets the calling agent's, but for graph tools.
        model: Who decides each agent's model. By default it is the calling agent's.
        max_nodes: The most agents in one call.
        max_edges: The most edges in one call.
        max_node_executions: The graph fails rather than start a node after this many have run.
        execution_timeout: The graph fails rather than start a node after this many seconds of work.
        node_timeout: Seconds after which a node is cancelled, and the graph fails.

    Raises:
        ValueError: A limit is too small, or a setting offers nothing.
        TypeError: A setting is not one of the classes that it takes.
    """
    check_limit("max_nodes", max_nodes)
    if max_nodes < _LEAST_NODES:
        raise ValueError(f"max_nodes must be at least {_LEAST_NODES}. For one agent, use make_subagent.")
    check_limit("max_edges", max_edges)
    if max_node_executions is not None:
        check_limit("max_node_executions", max_node_executions)
    check_seconds("execution_timeout", execution_timeout)
    check_seconds("node_timeout", node_timeout)
    settings = AgentSettings(presets or {}, default_preset, instructions, tools, model)

    async def graph_tool(
        task: str, nodes: list[dict[str, Any]], edges: list[dict[str, Any]], tool_context: ToolContext
    ) -> AsyncGenerator[Any, None]:
        specs = settings.read_team(nodes, _LEAST_NODES, max_nodes)
        links = _read_edges(edges, [str(spec.name) for spec in specs], max_edges)
        layout = GraphBuilder().set_graph_id(name)
        for spec in specs:
            agent = await build_agent(builder, tool_context.agent, spec)
            remove_tools(agent, _graph_tools)
            layout.add_node(agent, spec.name)
        for source, target in links:
            layout.add_edge(source, target)
        team = layout.build()
        team.max_node_executions = max_node_executions
        team.execution_timeout = execution_timeout
        team.node_timeout = node_timeout
        async with aclosing(run_team("graph", team, task, tool_context)) as events:
            async for event in events:
                yield event

    schema = {"json": _input_schema(settings, max_nodes, max_edges)}
    built = tool(name=name, description=description, inputSchema=schema, context=True, cascade=True, idempotent=True)(
        graph_tool
    )
    _graph_tools.add(built)
    return built


def _input_schema(settings: AgentSettings, max_nodes: int, max_edges: int) -> dict[str, Any]:
    ends = {
        "from_node": {"type": "string", "description": "The agent that goes first."},
        "to_node": {"type": "string", "description": "The agent that needs its output."},
    }
    edge = {"type": "object", "properties": ends, "required": list(ends), "additionalProperties": False}
    about_edges = "Who waits for whom, by name. With no edges, all agents work at once."
    properties = {
        "task": {"type": "string", "description": "What the team as a whole is to do."},
        "nodes": settings.team_property("The agents.", _LEAST_NODES, max_nodes),
        "edges": {"type": "array", "description": about_edges, "items": edge, "maxItems": max_edges},
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def _read_edges(edges: list[dict[str, Any]], names: list[str], most: int) -> list[tuple[str, str]]:
    """Check the edges before any agent is built, and give each as a pair of names."""
    if len(edges) > most:
        raise ValueError(f"The graph has {len(edges)} edges, and the limit is {most}.")
    if not all(isinstance(edge.get(end), str) for edge in edges for end in EdgeSpec.__annotations__):
        raise ValueError("Each edge needs the names of two agents, as from_node and to_node.")
    links = [(edge["from_node"].strip(), edge["to_node"].strip()) for edge in edges]
    if unknown := sorted({end for link in links for end in link}.difference(names)):
        raise ValueError(f"The edges name {unknown}, but the nodes are {names}.")
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for source, target in links:
        order.add(target, source)
    try:
        order.prepare()
    except graphlib.CycleError as cycle:
        raise ValueError(f"The edges go round in a cycle, {' -> '.join(cycle.args[1])}. Remove one of them.") from None
    return list(dict.fromkeys(links))


graph = make_graph()
