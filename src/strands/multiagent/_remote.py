"""Knowing an A2AAgent and its results, without importing the optional A2A SDK."""

from __future__ import annotations

import logging
from typing import Any

from .._base import replay
from ..agent._a2a import TASK_STATE

logger = logging.getLogger(__name__)


def is_remote_agent(executor: Any) -> bool:
    module = replay.loaded("strands.agent.a2a_agent")
    return issubclass(type(executor), getattr(module, "A2AAgent", ()))


def remote_task_state(outcome: Any) -> str | None:
    state = getattr(outcome, "state", None)
    return state.get(TASK_STATE) if isinstance(state, dict) else None


def warn_if_task_failed(node_id: str, outcome: Any) -> None:
    """Such a node counts as completed, because programs choose the next node by the state of its task."""
    if (state := remote_task_state(outcome)) in ("failed", "rejected", "canceled"):
        logger.warning(
            "The remote task of node %r ended as %r, but the node counts as completed. To keep the next node from "
            "running, give its edge a condition on result.state[%r].",
            node_id,
            state,
            TASK_STATE,
        )
