"""Bytes under keys: where snapshots, archives and memories are kept."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .claims import Claim, Claimable, ConditionalWrites, Versioned
    from .in_memory_storage import InMemoryStorage
    from .local_file_storage import LocalFileStorage
    from .s3_storage import S3Storage
    from .sql_storage import SQLStorage
    from .storage import Storage

__all__ = [
    "Claim",
    "Claimable",
    "ConditionalWrites",
    "Versioned",
    "InMemoryStorage",
    "LocalFileStorage",
    "S3Storage",
    "SQLStorage",
    "Storage",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".claims": ["Claim", "Claimable", "ConditionalWrites", "Versioned"],
        ".in_memory_storage": ["InMemoryStorage"],
        ".local_file_storage": ["LocalFileStorage"],
        ".s3_storage": ["S3Storage"],
        ".sql_storage": ["SQLStorage"],
        ".storage": ["Storage"],
    },
)
