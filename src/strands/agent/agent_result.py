"""The public path of `AgentResult`."""

from ..types._agent_result import AgentResult

__all__ = ["AgentResult"]
