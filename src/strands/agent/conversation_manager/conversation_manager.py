"""The base class of conversation managers."""

from ..._history.manager import DEFAULT_COMPRESSION_THRESHOLD, ConversationManager, ProactiveCompressionConfig

__all__ = ["DEFAULT_COMPRESSION_THRESHOLD", "ConversationManager", "ProactiveCompressionConfig"]
