"""Agents that work together: a Graph follows edges that you draw, and in a Swarm they hand over to each other."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .base import MultiAgentBase, MultiAgentResult, Status
    from .graph import EdgeCondition, EdgeConditionWithContext, GraphBuilder, GraphResult
    from .spec import AgentSpec, Choice, Fixed, Inherit, Open, Option, Preset
    from .swarm import Swarm, SwarmResult

__all__ = [
    "AgentSpec",
    "Choice",
    "EdgeCondition",
    "EdgeConditionWithContext",
    "Fixed",
    "GraphBuilder",
    "GraphResult",
    "Inherit",
    "MultiAgentBase",
    "MultiAgentResult",
    "Open",
    "Option",
    "Preset",
    "Status",
    "Swarm",
    "SwarmResult",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".base": ["MultiAgentBase", "MultiAgentResult", "Status"],
        ".graph": ["EdgeCondition", "EdgeConditionWithContext", "GraphBuilder", "GraphResult"],
        ".spec": ["AgentSpec", "Choice", "Fixed", "Inherit", "Open", "Option", "Preset"],
        ".swarm": ["Swarm", "SwarmResult"],
    },
)
