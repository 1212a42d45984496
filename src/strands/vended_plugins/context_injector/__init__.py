"""A plugin that shows the model fresh text, such as the time or a to-do list, when it is called."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ...injection.types import InjectionContext, InjectionTrigger
    from .plugin import ContextInjector

__all__ = ["ContextInjector", "InjectionContext", "InjectionTrigger"]

__getattr__ = lazy_exports(
    __name__, {".plugin": ["ContextInjector"], "...injection.types": ["InjectionContext", "InjectionTrigger"]}
)
