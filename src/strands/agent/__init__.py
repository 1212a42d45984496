"""The agent, its result, and the managers of its history."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ..retry import ModelRetryStrategy
    from .agent import Agent
    from .agent_metadata import AgentMetadata
    from .agent_result import AgentResult
    from .base import AgentBase
    from .conversation_manager import (
        ConversationManager,
        NullConversationManager,
        SlidingWindowConversationManager,
        SummarizingConversationManager,
    )
    from .invocation_context import InvocationContext, InvocationContextUsage, ModelUsage

__all__ = [
    "Agent",
    "AgentBase",
    "AgentMetadata",
    "AgentResult",
    "ConversationManager",
    "InvocationContext",
    "InvocationContextUsage",
    "ModelRetryStrategy",
    "ModelUsage",
    "NullConversationManager",
    "SlidingWindowConversationManager",
    "SummarizingConversationManager",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "..retry": ["ModelRetryStrategy"],
        ".a2a_agent": ["A2AAgent"],
        ".agent": ["Agent"],
        ".agent_metadata": ["AgentMetadata"],
        ".agent_result": ["AgentResult"],
        ".base": ["AgentBase"],
        ".conversation_manager": [name for name in __all__ if name.endswith("ConversationManager")],
        ".invocation_context": ["InvocationContext", "InvocationContextUsage", "ModelUsage"],
    },
)
