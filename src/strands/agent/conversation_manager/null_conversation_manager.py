"""The conversation manager that manages nothing."""

from ..._history.manager import NullConversationManager

__all__ = ["NullConversationManager"]
