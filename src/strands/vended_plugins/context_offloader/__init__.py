"""A plugin that moves large tool results to storage. Deprecated in favour of `strands.context_manager`."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .plugin import ContextOffloader, ShouldOffload
    from .storage import FileStorage, InMemoryStorage, S3Storage, Storage

__all__ = ["ContextOffloader", "FileStorage", "InMemoryStorage", "S3Storage", "ShouldOffload", "Storage"]

__getattr__ = lazy_exports(
    __name__,
    {
        ".plugin": ["ContextOffloader", "ShouldOffload"],
        ".storage": ["FileStorage", "InMemoryStorage", "S3Storage", "Storage"],
    },
)
