"""Agents that hand a task to each other."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._handoff import TOOL_NAME, handoff_tool
from ._node import check_executor, check_limits
from ._swarm_scheduler import GUARDS, SwarmScheduler
from ._swarm_types import SharedContext as SharedContext
from ._swarm_types import SwarmNode as SwarmNode
from ._swarm_types import SwarmResult as SwarmResult
from ._swarm_types import SwarmState as SwarmState
from ._team import Team
from .base import Status as Status

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..hooks.registry import HookProvider
    from ..plugins import MultiAgentPlugin
    from ..session.session_manager import SessionManager


class Swarm(Team[SwarmResult]):
    """Gives each agent a `handoff_to_agent` tool, and ends with the first turn that does not use it.

    Args:
        nodes: Agents with different names. Each starts every turn from how it is now.
        entry_point: The agent that has the first turn. By default, the first in the list.
        max_handoffs: The run fails rather than start a turn after this many.
        max_iterations: A second cap on the same count of turns. The lower one applies.
        execution_timeout: It also fails rather than start one after this many seconds of work.
        node_timeout: Seconds after which a turn is cancelled, and the run fails.
        repetitive_handoff_detection_window: It fails if this many turns in a row went to fewer different agents than
            `repetitive_handoff_min_unique_agents`. 0 turns the check off.
        repetitive_handoff_min_unique_agents: How many different agents have to take part in each such run of turns.
        session_manager: Stores the progress and any pause, so that another process can go on with the run.
        hooks: Providers of callbacks for the events of the whole run and of its nodes.
        id: Its key in a session, and its name in the `path` of its questions.
        trace_attributes: Added to the span of each run.
        plugins: Bundles of hooks, each with a different name.

    Raises:
        ValueError: There is no agent, two have one name, one has a session manager or a `handoff_to_agent` tool, or the
            entry point is no member.
        TypeError: A member is not an `Agent`.

    Example:
        triage = Agent(name="triage", system_prompt="Hand each request to the right colleague.")
        billing = Agent(name="billing", description="Handles invoices and refunds.")
        result = Swarm([triage, billing])("I was charged twice.")
        print(result.status, [node.node_id for node in result.node_history])
    """

    state: SwarmState
    shared_context: SharedContext
    nodes: dict[str, SwarmNode]

    def __init__(
        self,
        nodes: list[Agent],
        *,
        entry_point: Agent | None = None,
        max_handoffs: int = 20,
        max_iterations: int = 20,
        execution_timeout: float = 900.0,
        node_timeout: float = 300.0,
        repetitive_handoff_detection_window: int = 0,
        repetitive_handoff_min_unique_agents: int = 0,
        session_manager: SessionManager[Any] | None = None,
        hooks: list[HookProvider] | None = None,
        id: str = "default_swarm",
        trace_attributes: Mapping[str, Any] | None = None,
        plugins: list[MultiAgentPlugin] | None = None,
    ) -> None:
        self.entry_point = entry_point
        self.max_handoffs = max_handoffs
        self.max_iterations = max_iterations
        self.execution_timeout = execution_timeout
        self.node_timeout = node_timeout
        self.repetitive_handoff_detection_window = repetitive_handoff_detection_window
        self.repetitive_handoff_min_unique_agents = repetitive_handoff_min_unique_agents
        check_limits(node_timeout=node_timeout, **{name: getattr(self, name) for name in GUARDS})
        _check_members(nodes, entry_point)
        self.nodes = {agent.name: SwarmNode(agent.name, agent, self) for agent in nodes}
        scheduler = SwarmScheduler(self)
        handoff = handoff_tool(scheduler)
        for agent in nodes:
            agent.tool_registry.process_tools([handoff])
        super().__init__(scheduler, id, session_manager, hooks, plugins, trace_attributes)


def _check_members(agents: list[Agent], entry_point: Agent | None) -> None:
    if not agents:
        raise ValueError("A Swarm needs at least one agent.")
    seen: set[int] = set()
    names: list[str] = []
    for agent in agents:
        if not hasattr(agent, "tool_registry"):
            raise TypeError(f"A Swarm's members are Agents, since each gets a tool to hand over with; got {agent!r}")
        check_executor(agent, seen)
        if agent.name in names:
            raise ValueError(f"Node ID {agent.name!r} is not unique. Handoffs go by name, so give each its own name=.")
        if TOOL_NAME in agent.tool_registry.registry:
            raise ValueError(
                f"Agent {agent.name!r} already has a tool named {TOOL_NAME}, which would conflict with the swarm's. "
                "Rename that tool or, if the agent is in another Swarm, build a new agent."
            )
        names.append(agent.name)
    if entry_point is not None and id(entry_point) not in seen:
        raise ValueError(f"Entry point agent not found in swarm nodes. Pass the very agent object of one of {names}.")
