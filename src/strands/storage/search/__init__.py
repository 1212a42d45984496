"""Ways to rank what a storage holds against a query."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ..storage import StorageSearchResult
    from .keyword import KeywordSearchStrategy
    from .types import SearchStrategy

__all__ = ["KeywordSearchStrategy", "SearchStrategy", "StorageSearchResult"]

__getattr__ = lazy_exports(
    __name__,
    {"..storage": ["StorageSearchResult"], ".keyword": ["KeywordSearchStrategy"], ".types": ["SearchStrategy"]},
)
