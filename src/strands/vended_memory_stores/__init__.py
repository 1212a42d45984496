"""Ready-made memory stores."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .file_memory_store import FileMemoryStore
    from .test_memory_store import TestMemoryStore

__all__ = ["FileMemoryStore", "TestMemoryStore"]

__getattr__ = lazy_exports(
    __name__, {".file_memory_store": ["FileMemoryStore"], ".test_memory_store": ["TestMemoryStore"]}
)
