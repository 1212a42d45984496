"""Long-term memory: stores that an agent searches, is reminded from, and writes to."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ..injection.types import InjectionConfig, InjectionContext, InjectionTrigger
    from ..types.exceptions import AggregateMemoryError
    from .extraction.model_extractor import ModelExtractor
    from .extraction.triggers import IntervalTrigger, InvocationTrigger
    from .extraction.types import (
        ExtractionConfig,
        ExtractionResult,
        ExtractionTrigger,
        ExtractionTriggerContext,
        Extractor,
        ExtractorContext,
        MemoryContentBlockType,
        MemoryMessageFilter,
    )
    from .memory_manager import MemoryManager
    from .memory_manager import resolve_memory_manager as resolve_memory_manager
    from .types import (
        AddMessagesContext,
        InjectionFormatContext,
        InjectionQueryContext,
        MemoryAddOptions,
        MemoryAddToolConfig,
        MemoryEntry,
        MemoryInjectionConfig,
        MemoryManagerConfig,
        MemorySearchOptions,
        MemoryStore,
        MemoryStoreConfig,
        MemoryToolConfig,
        SearchOptions,
    )

__all__ = [
    "AddMessagesContext",
    "AggregateMemoryError",
    "ExtractionConfig",
    "ExtractionResult",
    "ExtractionTrigger",
    "ExtractionTriggerContext",
    "Extractor",
    "ExtractorContext",
    "InjectionConfig",
    "InjectionContext",
    "InjectionFormatContext",
    "InjectionQueryContext",
    "InjectionTrigger",
    "IntervalTrigger",
    "InvocationTrigger",
    "MemoryAddOptions",
    "MemoryAddToolConfig",
    "MemoryContentBlockType",
    "MemoryEntry",
    "MemoryInjectionConfig",
    "MemoryManager",
    "MemoryManagerConfig",
    "MemoryMessageFilter",
    "MemorySearchOptions",
    "MemoryStore",
    "MemoryStoreConfig",
    "MemoryToolConfig",
    "ModelExtractor",
    "SearchOptions",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".types": __all__,  # The home of every name that no later row claims.
        "..injection.types": ["InjectionConfig", "InjectionContext", "InjectionTrigger"],
        "..types.exceptions": ["AggregateMemoryError"],
        ".extraction.model_extractor": ["ModelExtractor"],
        ".extraction.triggers": ["IntervalTrigger", "InvocationTrigger"],
        ".extraction.types": [
            *(name for name in __all__ if name.startswith("Extract")),
            "MemoryContentBlockType",
            "MemoryMessageFilter",
        ],
        ".memory_manager": ["MemoryManager", "resolve_memory_manager"],
    },
)
