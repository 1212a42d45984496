"""A plugin with which the model keeps a to-do list."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .plugin import TodoItem, Todos

__all__ = ["TodoItem", "Todos"]

__getattr__ = lazy_exports(__name__, {".plugin": ["TodoItem", "Todos"]})
