"""Knowing an A2AAgent and its results, without importing the optional A2A SDK."""

from __future__ import annotations

from typing import Any

from .._base import replay
from ..agent._a2a import TASK_STATE


def is_remote_agent(executor: Any) -> bool:
    module = replay.loaded("strands.agent.a2a_agent")
    return issubclass(type(executor), getattr(module, "A2AAgent", ()))


def remote_task_state(outcome: Any) -> str | None:
    state = getattr(outcome, "state", None)
    return state.get(TASK_STATE) if isinstance(state, dict) else None
