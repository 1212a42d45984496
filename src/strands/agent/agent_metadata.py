"""The public path of `AgentMetadata`."""

from ..types._agent_metadata import AgentMetadata

__all__ = ["AgentMetadata"]
