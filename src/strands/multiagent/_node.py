"""What the nodes of a Graph and of a Swarm have in common."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from ..agent.state import AgentState


class Node:
    """An executor under an id, by which nodes are compared."""

    node_id: str
    executor: Any

    def __post_init__(self) -> None:
        self._rewind = reset_point_of(self.executor)

    def reset_executor_state(self) -> None:
        """Take the executor back to how it was when the node was made."""
        self._rewind()

    def __hash__(self) -> int:
        return hash(self.node_id)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.node_id == self.node_id


def reset_point_of(executor: Any) -> Callable[[], None]:
    """Give a function that takes an executor's history, state and system prompt back to how they are now."""
    if hasattr(executor, "system_prompt_content") and hasattr(executor, "_reset_point"):
        reset_agent, system_prompt = executor._reset_point(), copy.deepcopy(executor.system_prompt_content)

        def reset() -> None:
            reset_agent()
            executor.system_prompt = copy.deepcopy(system_prompt)

        return reset
    kinds = {"messages": list, "state": AgentState}
    kept = {name: value for name, kind in kinds.items() if isinstance(value := getattr(executor, name, None), kind)}
    kept = copy.deepcopy(kept)

    def reset_attributes() -> None:
        for name, value in copy.deepcopy(kept).items():
            setattr(executor, name, value)

    return reset_attributes


def check_executor(executor: Any, seen: set[int]) -> None:
    """Refuse what cannot be a node, and note the executor in `seen`."""
    if isinstance(executor, type) or not hasattr(executor, "stream_async"):
        raise TypeError(f"A node takes an Agent, a Graph, a Swarm or a MultiAgentBase of your own, not {executor!r}")
    if id(executor) in seen:
        raise ValueError("Duplicate node instance detected: one object cannot serve two nodes. Build one for each.")
    if getattr(executor, "_session_manager", None) is not None:
        raise ValueError(
            "Session persistence is not supported for Graph or Swarm nodes. Give the session manager to the Graph "
            "or Swarm, which stores its paused agents."
        )
    seen.add(id(executor))


def check_limits(**limits: Any) -> None:
    for name, value in limits.items():
        if value is not None and (isinstance(value, bool) or not isinstance(value, (int, float)) or not value >= 0):
            raise ValueError(f"{name} takes a number that is not negative; got {value!r}")
