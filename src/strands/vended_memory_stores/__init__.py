"""Ready-made memory stores."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .bedrock_knowledge_base import BedrockKnowledgeBaseStore
    from .file_memory_store import FileMemoryStore
    from .test_memory_store import TestMemoryStore

__all__ = ["BedrockKnowledgeBaseStore", "FileMemoryStore", "TestMemoryStore"]

__getattr__ = lazy_exports(
    __name__,
    {
        ".bedrock_knowledge_base": ["BedrockKnowledgeBaseStore"],
        ".file_memory_store": ["FileMemoryStore"],
        ".test_memory_store": ["TestMemoryStore"],
    },
)
