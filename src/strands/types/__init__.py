"""The shapes that cross the SDK's boundaries: messages, stream chunks, tools and errors."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._snapshot import Snapshot
    from .agent import Limits
    from .collections import PaginatedList

__all__ = ["Limits", "PaginatedList", "Snapshot"]

__getattr__ = lazy_exports(
    __name__, {"._snapshot": ["Snapshot"], ".agent": ["Limits"], ".collections": ["PaginatedList"]}
)
