"""What a model is told of the agent that calls it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class AgentMetadata:
    """Facts about the calling agent.

    Attributes:
        session_id: Set only if the agent has a session manager. Providers may key their caches by it.
    """

    session_id: str | None = None
