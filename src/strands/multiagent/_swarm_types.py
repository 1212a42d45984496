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
    """A member of a Swarm, under its agent's name.

    Attributes:
        node_id: The agent's name, by which the others hand over to it.
        executor: The agent that takes this member's turns.
        swarm: The Swarm that it belongs to.
    """

    node_id: str
    executor: Agent = field(repr=False)
    swarm: Swarm | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.node_id


@dataclass
class SharedContext:
    """What each member has left for the others, by its name.

    Attributes:
        context: For each member's name, the notes that it has left, by key.
    """

    context: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add_context(self, node: SwarmNode, key: str, value: Any) -> None:
        """Leave a note for the members that have later turns.

        Args:
            node: The member that it is from.
            key: Its label. An earlier note of that member with this label is replaced.
            value: Anything that `json.dumps` takes.

        Raises:
            ValueError: The key is blank or no string, or the value has no JSON form.
        """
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
    """The run so far.

    Attributes:
        current_node: The member whose turn it is or last was, or None before the first run.
        task: What the Swarm was called with when this run began.
        completion_status: How far the whole run has got.
        shared_context: The notes that members have left for each other.
        node_history: The member of each completed turn, in order.
        start_time: When the work began, in seconds since the epoch.
        results: The latest result of each node that has one, by its id.
        accumulated_usage: The tokens of the nodes, added up.
        accumulated_metrics: The latencies that the nodes' models reported, added up.
        execution_time: Milliseconds of work. Time spent paused is left out.
        handoff_node: The member that gets the next turn, once the current one has asked for it.
        handoff_message: What that member is to be told.
        invocation_context: The usage and limits of the current call.
    """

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
        """Tell whether another turn may start, and why.

        Args:
            max_handoffs: The run fails rather than start a turn after this many.
            max_iterations: A second cap on the same count of turns. The lower one applies.
            execution_timeout: The cap on seconds of work.
            repetitive_handoff_detection_window: How many of the latest turns to look at. 0 turns that check off.
            repetitive_handoff_min_unique_agents: How many different agents those turns have to include.
        """
        turns = len(self.node_history)
        window = repetitive_handoff_detection_window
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
    """The outcome of a call of a Swarm.

    Attributes:
        node_history: The member of each completed turn, so the last one gave the answer.
    """

    node_history: list[SwarmNode] = field(default_factory=list)
