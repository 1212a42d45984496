"""Types for adding just-in-time text to a model call, as `ContextInjector` and `MemoryManager` do."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .types import InjectionConfig, InjectionContext, InjectionTrigger

__all__ = ["InjectionConfig", "InjectionContext", "InjectionTrigger"]

__getattr__ = lazy_exports(__name__, {".types": __all__})
