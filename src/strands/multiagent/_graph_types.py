"""The parts of a Graph, its state and its result."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from ..types.event_loop import Metrics, Usage
from ..types.multiagent import MultiAgentInput
from ._node import Node
from ._results import MultiAgentResult, NodeResult, Status, no_metrics, no_usage
from ._scheduler import seconds_used

if TYPE_CHECKING:
    from ..agent.base import AgentBase
    from ..types._invocation_context import InvocationContext
    from .base import MultiAgentBase


class EdgeConditionWithContext(Protocol):
    """A condition that also reads the call's `invocation_state`. It is known by that parameter's name."""

    def __call__(self, state: GraphState, *, invocation_state: dict[str, Any], **kwargs: Any) -> bool:
        """Tell whether the edge is to be taken.

        Args:
            state: The run so far, with the result of each node that has one.
            invocation_state: Shared with hooks, edge conditions and every node's tools. No model sees it.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


LegacyEdgeCondition = Callable[["GraphState"], bool]
EdgeCondition = LegacyEdgeCondition | EdgeConditionWithContext


@dataclass(eq=False)
class GraphNode(Node):
    """An executor, and what came of its latest visit.

    Attributes:
        node_id: Names it in edges and results. Nodes are equal if their ids are.
        executor: The agent, Graph, Swarm or custom node that does the work.
        dependencies: The nodes from which an edge leads here.
        execution_status: How far its latest visit has got.
        result: The outcome of that visit, or None before the first.
        execution_time: Milliseconds that it took.
    """

    node_id: str
    executor: AgentBase | MultiAgentBase
    dependencies: set[GraphNode] = field(default_factory=set, repr=False)
    execution_status: Status = Status.PENDING
    result: NodeResult | None = None
    execution_time: int = 0

    def reset_executor_state(self) -> None:
        super().reset_executor_state()
        self.execution_status = Status.PENDING
        self.result = None


@dataclass
class GraphEdge:
    """Makes `to_node` due when `from_node` has completed and the condition, if there is one, holds.

    Attributes:
        from_node: The source, whose result goes into the target's prompt.
        to_node: The target, which runs in the next wave.
        condition: A function of the graph's state. None always holds.
    """

    from_node: GraphNode
    to_node: GraphNode
    condition: EdgeCondition | None = None

    def __hash__(self) -> int:
        return hash((self.from_node, self.to_node))

    def should_traverse(self, state: GraphState, *, invocation_state: dict[str, Any] | None = None) -> bool:
        """Tell whether the condition holds. An edge with none always does.

        Args:
            state: The run so far, with the result of each node that has one.
            invocation_state: Passed to a condition that has a parameter of this name.
        """
        condition: Any = self.condition
        if condition is None:
            return True
        if self._takes_invocation_state:
            return bool(condition(state, invocation_state={} if invocation_state is None else invocation_state))
        return bool(condition(state))

    @cached_property
    def _takes_invocation_state(self) -> bool:
        try:
            return "invocation_state" in inspect.signature(self.condition).parameters  # type: ignore[arg-type]
        except (TypeError, ValueError):
            return False


@dataclass
class GraphState:
    """The run so far, as edge conditions and hooks see it.

    Attributes:
        task: What the graph was called with when this run began.
        status: How far the whole run has got.
        completed_nodes: Those whose latest visit succeeded.
        failed_nodes: Those whose latest visit raised or was cancelled.
        interrupted_nodes: Those that are waiting for an answer.
        execution_order: A node for each visit, in the order in which the visits ended.
        start_time: When the work began, in seconds since the epoch.
        results: The latest result of each node that has one, by its id.
        accumulated_usage: The tokens of the nodes, added up.
        accumulated_metrics: The latencies that the nodes' models reported, added up.
        execution_count: How many executions have ended, those inside nested Graphs and Swarms included.
        execution_time: Milliseconds of work. Time spent paused is left out.
        total_nodes: How many nodes the graph has, whether or not they ran.
        edges: Every edge, as a pair of its source and its target.
        entry_points: The nodes that run first.
        invocation_context: The usage and limits of the current call.
    """

    task: MultiAgentInput = ""
    status: Status = Status.PENDING
    completed_nodes: set[GraphNode] = field(default_factory=set)
    failed_nodes: set[GraphNode] = field(default_factory=set)
    interrupted_nodes: set[GraphNode] = field(default_factory=set)
    execution_order: list[GraphNode] = field(default_factory=list)
    start_time: float = field(default_factory=time.time)
    results: dict[str, NodeResult] = field(default_factory=dict)
    accumulated_usage: Usage = field(default_factory=no_usage)
    accumulated_metrics: Metrics = field(default_factory=no_metrics)
    execution_count: int = 0
    execution_time: int = 0
    total_nodes: int = 0
    edges: list[tuple[GraphNode, GraphNode]] = field(default_factory=list)
    entry_points: list[GraphNode] = field(default_factory=list)
    invocation_context: InvocationContext | None = field(default=None, repr=False, compare=False)

    def should_continue(self, max_node_executions: int | None, execution_timeout: float | None) -> tuple[bool, str]:
        """Tell whether more nodes may start, and why.

        Args:
            max_node_executions: The cap on visits that have ended, or None for no cap.
            execution_timeout: The cap on seconds of work, or None for no cap.
        """
        if max_node_executions is not None and len(self.execution_order) >= max_node_executions:
            return False, f"Max node executions reached: {max_node_executions}"
        if execution_timeout is not None and seconds_used(self) > execution_timeout:
            return False, f"Execution timed out: {execution_timeout}s"
        return True, "Continuing"


@dataclass
class GraphResult(MultiAgentResult):
    """The outcome of a call of a Graph.

    Attributes:
        total_nodes: How many nodes the graph has, whether or not they ran.
        completed_nodes: How many succeeded on their latest visit.
        failed_nodes: How many failed on their latest visit.
        interrupted_nodes: How many are waiting for an answer.
        execution_order: A node for each visit, in the order in which the visits ended.
        edges: Every edge, as a pair of its source and its target.
        entry_points: The nodes that run first.
    """

    total_nodes: int = 0
    completed_nodes: int = 0
    failed_nodes: int = 0
    interrupted_nodes: int = 0
    execution_order: list[GraphNode] = field(default_factory=list)
    edges: list[tuple[GraphNode, GraphNode]] = field(default_factory=list)
    entry_points: list[GraphNode] = field(default_factory=list)
