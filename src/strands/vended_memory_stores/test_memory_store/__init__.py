"""Memory as one JSON file, for trying things out."""

from .store import TestMemoryStore
from .types import TestMemoryAddResult, TestMemoryStoreConfig

__all__ = ["TestMemoryAddResult", "TestMemoryStore", "TestMemoryStoreConfig"]
