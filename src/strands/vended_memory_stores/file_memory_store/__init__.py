"""Memory as Markdown files, one to a topic."""

from .store import FileMemoryStore
from .types import FileMemoryStoreConfig

__all__ = ["FileMemoryStore", "FileMemoryStoreConfig"]
