"""Serving an agent over the A2A protocol. `strands.agent.a2a_agent.A2AAgent` is the client."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .executor import AgentFactory, StrandsA2AExecutor
    from .server import A2AServer

__all__ = ["A2AServer", "AgentFactory", "StrandsA2AExecutor"]

__getattr__ = lazy_exports(__name__, {".executor": ["AgentFactory", "StrandsA2AExecutor"], ".server": ["A2AServer"]})
