"""The parts of a Swarm, its state and its result."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..types.event_loop import Metrics, Usage
from ..types.multiagent import MultiAgentInput
from ._node import Node
from ._results import MultiAgentResult, NodeResult, Status, no_metrics, no_usage
from ._scheduler import seconds_used

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types._invocation_context import InvocationContext
    from .swarm import Swarm


@dataclass(eq=False)
class SwarmNode(Node):
    """A member of a Swarm, under its agent's name."""

    node_id: str
    executor: Agent = field(repr=False)
    swarm: Swarm | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.node_id


@dataclass
class SharedContext:
    """What each member has left for the others, by its name."""

    context: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add_context(self, node: SwarmNode, key: str, value: Any) -> None:
        check_note(key, value)
        self.context.setdefault(node.node_id, {})[key] = value


def check_note(key: Any, value: Any) -> None:
    if not isinstance(key, str):
        raise ValueError("Key cannot be None" if key is None else f"Key must be a string, not {key!r}")
    if not key.strip():
        raise ValueError("Key cannot be empty")
    try:
        json.dumps(value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Value is not JSON serializable, so {key!r} cannot be shared: {error}") from None


@dataclass
class SwarmState:
    """The run so far. `handoff_node` is the member that gets the next turn, once the current one has asked for it."""

    current_node: SwarmNode | None
    task: MultiAgentInput
    completion_status: Status = Status.PENDING
    shared_context: SharedContext = field(default_factory=SharedContext)
    node_history: list[SwarmNode] = field(default_factory=list)
    start_time: float = field(default_factory=time.time)
    results: dict[str, NodeResult] = field(default_factory=dict)
    accumulated_usage: Usage = field(default_factory=no_usage)
    accumulated_metrics: Metrics = field(default_factory=no_metrics)
    execution_time: int = 0
    handoff_node: SwarmNode | None = None
    handoff_message: str | None = None
    invocation_context: InvocationContext | None = field(default=None, repr=False, compare=False)

    def should_continue(
        self,
        *,
        max_handoffs: int,
        max_iterations: int,
        execution_timeout: float,
        repetitive_handoff_detection_window: int,
        repetitive_handoff_min_unique_agents: int,
    ) -> tuple[bool, str]:
        """Tell whether another turn may start, and why."""
        turns, window = len(self.node_history), repetitive_handoff_detection_window
        for name, cap in (("handoffs", max_handoffs), ("iterations", max_iterations)):
            if cap is not None and turns >= cap:
                return False, f"Max {name} reached: {cap}"
        if execution_timeout is not None and seconds_used(self) > execution_timeout:
            return False, f"Execution timed out: {execution_timeout}s"
        if (
            0 < window <= turns
            and (few := len(set(self.node_history[-window:]))) < repetitive_handoff_min_unique_agents
        ):
            return False, f"Repetitive handoff: the last {window} turns went to only {few} agents"
        return True, "Continuing"


@dataclass
class SwarmResult(MultiAgentResult):
    """`node_history` has the member of each completed turn, so the last one gave the answer."""

    node_history: list[SwarmNode] = field(default_factory=list)
