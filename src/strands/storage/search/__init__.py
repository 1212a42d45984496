"""Ways to rank what a storage holds against a query."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ..embeddings.embedder import Embedder
    from ..storage import StorageSearchResult
    from .bm25 import Bm25SearchStrategy, Bm25SearchStrategyConfig
    from .keyword import KeywordSearchStrategy
    from .s3_vector import S3VectorSearchStrategy
    from .types import SearchStrategy

__all__ = [
    "Bm25SearchStrategy",
    "Bm25SearchStrategyConfig",
    "Embedder",
    "KeywordSearchStrategy",
    "S3VectorSearchStrategy",
    "SearchStrategy",
    "StorageSearchResult",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "..embeddings.embedder": ["Embedder"],
        "..storage": ["StorageSearchResult"],
        ".bm25": ["Bm25SearchStrategy", "Bm25SearchStrategyConfig"],
        ".keyword": ["KeywordSearchStrategy"],
        ".s3_vector": ["S3VectorSearchStrategy"],
        ".types": ["SearchStrategy"],
    },
)
