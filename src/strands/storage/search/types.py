"""What a storage asks of a search strategy."""

from typing import Any, Literal, Protocol

from typing_extensions import TypeVar

from ..storage import Storage, StorageSearchResult

S = TypeVar("S", bound=Storage, default=Storage, contravariant=True)


class SearchStrategy(Protocol[S]):
    """Ranks entries. One that also has `async remove(storage, key)` hears of deletions."""

    async def index(self, storage: S, key: str, data: bytes, **kwargs: Any) -> None:
        """Hear of a value that has just been stored.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            key: The entry's key within that storage.
            data: The value that has just been stored.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    async def search(self, storage: S, query: str, **kwargs: Any) -> list[StorageSearchResult]:
        """Give the entries that match, best first.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            query: What to look for, in plain words.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


class SandboxSafeSearchStrategy(SearchStrategy[S], Protocol[S]):
    """A strategy that reaches entries only through the storage, and so works when they lie in a sandbox."""

    requires_host_fs: Literal[False]
