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

    def __call__(self, state: GraphState, *, invocation_state: dict[str, Any], **kwargs: Any) -> bool: ...


LegacyEdgeCondition = Callable[["GraphState"], bool]
EdgeCondition = LegacyEdgeCondition | EdgeConditionWithContext


@dataclass(eq=False)
class GraphNode(Node):
    """An executor, and what came of its latest visit."""

    node_id: str
    executor: AgentBase | MultiAgentBase
    dependencies: set[GraphNode] = field(default_factory=set, repr=False)
    execution_status: Status = Status.PENDING
    result: NodeResult | None = None
    execution_time: int = 0

    def reset_executor_state(self) -> None:
        super().reset_executor_state()
        self.execution_status, self.result = Status.PENDING, None


@dataclass
class GraphEdge:
    """Makes `to_node` due when `from_node` has completed and the condition, if there is one, holds."""

    from_node: GraphNode
    to_node: GraphNode
    condition: EdgeCondition | None = None

    def __hash__(self) -> int:
        return hash((self.from_node, self.to_node))

    def should_traverse(self, state: GraphState, *, invocation_state: dict[str, Any] | None = None) -> bool:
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
    """The run so far, as edge conditions and hooks see it. `execution_time` is in milliseconds."""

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
        """Tell whether more nodes may start, and why."""
        if max_node_executions is not None and len(self.execution_order) >= max_node_executions:
            return False, f"Max node executions reached: {max_node_executions}"
        if execution_timeout is not None and seconds_used(self) > execution_timeout:
            return False, f"Execution timed out: {execution_timeout}s"
        return True, "Continuing"


@dataclass
class GraphResult(MultiAgentResult):
    """`execution_order` has a node once for each visit, in the order in which the visits ended."""

    total_nodes: int = 0
    completed_nodes: int = 0
    failed_nodes: int = 0
    interrupted_nodes: int = 0
    execution_order: list[GraphNode] = field(default_factory=list)
    edges: list[tuple[GraphNode, GraphNode]] = field(default_factory=list)
    entry_points: list[GraphNode] = field(default_factory=list)
