"""Agents joined by edges."""

from __future__ import annotations

import graphlib
import inspect
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from .._base.overrides import ChecksOverrides
from ._graph_scheduler import GraphScheduler
from ._graph_types import EdgeCondition as EdgeCondition
from ._graph_types import EdgeConditionWithContext as EdgeConditionWithContext
from ._graph_types import GraphEdge as GraphEdge
from ._graph_types import GraphNode as GraphNode
from ._graph_types import GraphResult as GraphResult
from ._graph_types import GraphState as GraphState
from ._graph_types import LegacyEdgeCondition as LegacyEdgeCondition
from ._node import check_executor, check_limits
from ._team import Team
from .base import MultiAgentBase as MultiAgentBase
from .base import MultiAgentResult as MultiAgentResult
from .base import NodeResult as NodeResult
from .base import Status as Status

if TYPE_CHECKING:
    from ..agent.base import AgentBase
    from ..hooks.registry import HookProvider
    from ..plugins import MultiAgentPlugin
    from ..session.session_manager import SessionManager


class Graph(Team[GraphResult]):
    """Runs its entry points, and then each node that an edge from a completed node leads to. See `GraphBuilder`.

    Args:
        nodes: Every node, by its id.
        edges: What leads from each node to the next.
        entry_points: The nodes that run first, side by side.
        max_node_executions: The run fails, rather than start more nodes, once this many visits have ended.
        execution_timeout: It also fails rather than start more after this many seconds of work.
        node_timeout: Seconds after which a node is cancelled, and `TimeoutError` is raised.
        reset_on_revisit: Have a node's agent forget its earlier visits.
        session_manager: Stores the progress and any pause, so that another process can go on with the run.
        hooks: Providers of callbacks for the events of the whole run and of its nodes.
        id: Its key in a session, and its name in the `path` of its questions.
        trace_attributes: Added to the span of each run.
        plugins: Bundles of hooks, each with a different name.

    Raises:
        ValueError: A limit is negative, or an executor serves two nodes or has a session manager of its own.
    """

    state: GraphState
    nodes: dict[str, GraphNode]

    def __init__(
        self,
        nodes: dict[str, GraphNode],
        edges: set[GraphEdge],
        entry_points: set[GraphNode],
        max_node_executions: int | None = None,
        execution_timeout: float | None = None,
        node_timeout: float | None = None,
        reset_on_revisit: bool = False,
        session_manager: SessionManager[Any] | None = None,
        hooks: list[HookProvider] | None = None,
        id: str = "default_graph",
        trace_attributes: Mapping[str, Any] | None = None,
        plugins: list[MultiAgentPlugin] | None = None,
    ) -> None:
        check_limits(
            max_node_executions=max_node_executions, execution_timeout=execution_timeout, node_timeout=node_timeout
        )
        seen: set[int] = set()
        for node in nodes.values():
            check_executor(node.executor, seen)
        self.nodes = nodes
        self.edges = edges
        self.entry_points = entry_points
        self.max_node_executions = max_node_executions
        self.execution_timeout = execution_timeout
        self.node_timeout = node_timeout
        self.reset_on_revisit = reset_on_revisit
        super().__init__(GraphScheduler(self), id, session_manager, hooks, plugins, trace_attributes)


class GraphBuilder(ChecksOverrides):
    """Collects nodes, edges and settings, and checks them.

    Example:
        builder = GraphBuilder()
        builder.add_node(Agent(system_prompt="Write a draft."), "write")
        builder.add_node(Agent(system_prompt="Shorten the draft."), "edit")
        builder.add_edge("write", "edit")
        result = builder.build()("Announce the new release.")
        print(result.status, result.results["edit"])
    """

    def __init__(self) -> None:
        self.nodes: dict[str, GraphNode] = {}
        self.edges: set[GraphEdge] = set()
        self.entry_points: set[GraphNode] = set()
        self._executors: set[int] = set()
        self._settings: dict[str, Any] = {}

    def add_node(self, executor: AgentBase | MultiAgentBase, node_id: str | None = None) -> GraphNode:
        """Add a step to the graph.

        Args:
            executor: An agent, a Graph, a Swarm, or a `MultiAgentBase` of your own.
            node_id: Names the node in edges and results. By default the executor's id or name.

        Raises:
            ValueError: The id is taken, or the executor serves another node or has a session manager of its own.
            TypeError: The executor cannot be a node, or the id is not a string.
        """
        if node_id is None:
            node_id = getattr(executor, "id", None) or getattr(executor, "name", None) or f"node_{len(self.nodes)}"
        if not isinstance(node_id, str):
            raise TypeError(
                f"A node's id is text, not {node_id!r:.80}. The executor comes first: add_node(agent, 'id')."
            )
        if node_id in self.nodes:
            raise ValueError(f"Node {node_id!r} already exists. Give this one another node_id.")
        check_executor(executor, self._executors)
        node = self.nodes[node_id] = GraphNode(node_id, executor)
        return node

    def add_edge(
        self, from_node: str | GraphNode, to_node: str | GraphNode, condition: EdgeCondition | None = None
    ) -> GraphEdge:
        """Run `to_node` after each completion of `from_node` at which the condition holds.

        Args:
            from_node: The node, or its id, whose result is handed on.
            to_node: The node, or its id, that gets it. One edge is enough to start it: to wait for several nodes, use a
                condition.
            condition: A sync function of the `GraphState`. It also gets `invocation_state` if it has a parameter of
                that name.

        Raises:
            ValueError: One of the nodes has not been added.
            TypeError: The condition is async, or is no function.
        """
        if condition is not None and (not callable(condition) or inspect.iscoroutinefunction(condition)):
            raise TypeError(f"A condition is a sync function of the graph's state, not {condition!r}")
        edge = GraphEdge(self._find(from_node, "Source node"), self._find(to_node, "Target node"), condition)
        self.edges.add(edge)
        edge.to_node.dependencies.add(edge.from_node)
        return edge

    def set_entry_point(self, node_id: str) -> Self:
        """Add a node to those that run first. By default these are all that no edge leads to.

        Args:
            node_id: The id of a node that has been added.

        Raises:
            ValueError: There is no such node.
        """
        self.entry_points.add(self._find(node_id, "Node"))
        return self

    def reset_on_revisit(self, enabled: bool = True) -> Self:
        """Have a node's agent forget its earlier visits.

        Args:
            enabled: True starts each visit from the history and the state that the agent had when it was added.
        """
        return self._set(reset_on_revisit=enabled)

    def set_max_node_executions(self, max_executions: int) -> Self:
        """Fail the run, rather than start more nodes, once this many visits have ended.

        Args:
            max_executions: The count over all nodes together. A graph with a cycle should have one.
        """
        return self._set(max_node_executions=max_executions)

    def set_execution_timeout(self, timeout: float) -> Self:
        """Fail the run, rather than start more nodes, after this many seconds of work.

        Args:
            timeout: Seconds for the whole run, pauses left out. Nodes that are running are not cut short.
        """
        return self._set(execution_timeout=timeout)

    def set_node_timeout(self, timeout: float) -> Self:
        """Cancel a node after this many seconds, and raise `TimeoutError`.

        Args:
            timeout: Seconds for each visit by itself.
        """
        return self._set(node_timeout=timeout)

    def set_graph_id(self, graph_id: str) -> Self:
        """Name the graph in its session, and in the `path` of its questions.

        Args:
            graph_id: Replaces "default_graph". Graphs that share a session need different ones.
        """
        return self._set(id=graph_id)

    def set_session_manager(self, session_manager: SessionManager[Any]) -> Self:
        """Store the graph's progress and any pause, so that another process can go on with the run.

        Args:
            session_manager: It also stores the paused agents, which must have no manager of their own.
        """
        return self._set(session_manager=session_manager)

    def set_hook_providers(self, hooks: list[HookProvider]) -> Self:
        """Give the graph callbacks for its own events and those of its nodes.

        Args:
            hooks: The providers, which replace any that were set before.
        """
        return self._set(hooks=hooks)

    def set_plugins(self, plugins: list[MultiAgentPlugin]) -> Self:
        """Give the graph bundles of hooks.

        Args:
            plugins: Each with a different name. They replace any that were set before.
        """
        return self._set(plugins=plugins)

    def build(self) -> Graph:
        """Check what was collected, and make the graph. A cycle with no limit gives a warning.

        Raises:
            ValueError: There is no node or no entry point, or a limit is negative.
        """
        if not self.nodes:
            raise ValueError("Graph must contain at least one node. Call add_node first.")
        entry_points = self.entry_points or {node for node in self.nodes.values() if not node.dependencies}
        if not entry_points:
            raise ValueError("No entry points found: an edge leads to every node. Name one with set_entry_point.")
        bounded = any(self._settings.get(name) is not None for name in ("max_node_executions", "execution_timeout"))
        if not bounded and self._has_cycle():
            warnings.warn("This graph has a cycle and no limit. Call set_max_node_executions.", stacklevel=2)
        return Graph(self.nodes.copy(), self.edges.copy(), entry_points.copy(), **self._settings)

    def _set(self, **settings: Any) -> Self:
        self._settings.update(settings)
        return self

    def _find(self, node: str | GraphNode, role: str) -> GraphNode:
        name = node.node_id if isinstance(node, GraphNode) else node
        if name not in self.nodes:
            raise ValueError(f"{role} {name!r} not found. Add it with add_node first.")
        return self.nodes[name]

    def _has_cycle(self) -> bool:
        try:
            graphlib.TopologicalSorter({node: node.dependencies for node in self.nodes.values()}).prepare()
        except graphlib.CycleError:
            return True
        return False
