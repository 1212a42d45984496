"""What a model is told of the agent that calls it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class AgentMetadata:
    """`session_id` is set only if the agent has a session manager. Providers may key their caches by it."""

    session_id: str | None = None
