"""Memory in an Amazon Bedrock knowledge base."""

from .store import BedrockKnowledgeBaseStore
from .types import (
    BedrockKnowledgeBaseAccessControlEntry,
    BedrockKnowledgeBaseAddResult,
    BedrockKnowledgeBaseConfig,
    BedrockKnowledgeBaseS3Config,
    BedrockKnowledgeBaseStoreConfig,
)

__all__ = [
    "BedrockKnowledgeBaseAccessControlEntry",
    "BedrockKnowledgeBaseAddResult",
    "BedrockKnowledgeBaseConfig",
    "BedrockKnowledgeBaseS3Config",
    "BedrockKnowledgeBaseStore",
    "BedrockKnowledgeBaseStoreConfig",
]
