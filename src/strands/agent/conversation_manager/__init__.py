"""Conversation managers, which keep an agent's history within the model's context window."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .conversation_manager import ConversationManager, ProactiveCompressionConfig
    from .null_conversation_manager import NullConversationManager
    from .sliding_window_conversation_manager import SlidingWindowConversationManager
    from .summarizing_conversation_manager import SummarizingConversationManager

__all__ = [
    "ConversationManager",
    "NullConversationManager",
    "ProactiveCompressionConfig",
    "SlidingWindowConversationManager",
    "SummarizingConversationManager",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".conversation_manager": ["ConversationManager", "ProactiveCompressionConfig"],
        ".null_conversation_manager": ["NullConversationManager"],
        ".sliding_window_conversation_manager": ["SlidingWindowConversationManager"],
        ".summarizing_conversation_manager": ["SummarizingConversationManager"],
    },
)
