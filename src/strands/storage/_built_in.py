"""What the built-in storages share: tidy keys, search, and the step off the event loop."""

import builtins
import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from typing_extensions import Self

from .._base.bridge import run_in_thread, run_to_completion
from .._base.overrides import ChecksOverrides
from .._base.patching import is_unpatched
from ..types.exceptions import StorageError
from ._blobs import Blobs
from .claims import Claim
from .storage import _NAMESPACED, StorageSearchResult, _normalize_key, _normalize_prefix

if TYPE_CHECKING:
    from .search.types import SearchStrategy


class Backend(Protocol):
    """The four operations, on keys that are already tidy."""

    async def write(self, key: str, data: bytes) -> None: ...
    async def read(self, key: str) -> bytes | None: ...
    async def delete(self, key: str) -> None: ...
    async def list(self, prefix: str) -> builtins.list[str]: ...


class BuiltInStorage(ChecksOverrides, ABC):
    """A `Storage` over a backend, which keeps a search strategy informed.

    Args:
        search_strategy: Ranks the hits of `search`. By default it counts shared words.
    """

    _namespaced: object = None
    _label = "the storage"

    def __init__(self, search_strategy: "SearchStrategy[Any] | None" = None) -> None:
        self._search_strategy = search_strategy

    async def write(self, key: str, data: bytes) -> None:
        """Set the key's value, whole or not at all.

        Args:
            key: A path whose parts are separated by `/`. It may hold no `..` part and no backslash.
            data: The whole value, which replaces any earlier one.

        Raises:
            StorageError: The key is not valid, the value is not bytes, or the store or its search index has failed.
        """
        key = _normalize_key(key)
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise StorageError(f"The value for {key!r} is a {type(data).__name__}. Encode it as bytes first.")
        data = bytes(data)
        await self._backend().write(key, data)
        if (strategy := self._indexer()) is not None:
            with _failing_with(f"{key!r} is stored, but indexing failed"):
                await strategy.index(self, key, data)

    async def read(self, key: str) -> bytes | None:
        """Give the key's value, or None if it has none.

        Args:
            key: A path whose parts are separated by `/`. It may hold no `..` part and no backslash.

        Raises:
            StorageError: The key is not valid, or the store has failed.
        """
        return await self._backend().read(_normalize_key(key))

    async def delete(self, key: str) -> None:
        """Remove the key. A missing one is no error.

        Args:
            key: A path whose parts are separated by `/`. It may hold no `..` part and no backslash.

        Raises:
            StorageError: The key is not valid, or the store has failed.
        """
        key = _normalize_key(key)
        await self._backend().delete(key)
        if (forget := getattr(self._indexer(), "remove", None)) is not None:
            with _failing_with(f"{key!r} is deleted, but removing its search index entry failed"):
                await forget(self, key)

    async def list(self, query: str = "") -> builtins.list[str]:
        """Give whole keys, in order.

        Args:
            query: What they have to start with. An empty string lists all.
        """
        return await self._backend().list(_normalize_prefix(query))

    async def search(self, query: str) -> builtins.list[StorageSearchResult]:
        """Give the entries that match, best first, as the search strategy ranks them.

        Args:
            query: What to look for, in plain words.

        Raises:
            StorageError: The search strategy has failed.
        """
        from .search.keyword import KeywordSearchStrategy

        strategy = KeywordSearchStrategy() if self._search_strategy is None else self._search_strategy
        with _failing_with(f"Failed to search {self._label}"):
            return await strategy.search(self, query)

    @abstractmethod
    def _backend(self) -> Backend: ...

    def _indexer(self) -> "SearchStrategy[Any] | None":
        return self._search_strategy

    def _but(self, **changes: Any) -> Self:
        """Copy this storage, subclass and all, with some attributes changed."""
        twin = copy.copy(self)
        # A method replaced on this instance would still act on this instance, outside the copy's namespace.
        for name in ("write", "read", "delete", "list", "search"):
            vars(twin).pop(name, None)
        vars(twin).update(changes)
        return twin

    def _narrowed(self, **changes: Any) -> Self:
        return self._but(_namespaced=_NAMESPACED, **changes)


class BlobStorage(BuiltInStorage):
    """A `Storage` whose every operation is one call to `blobs`, on a thread.

    Args:
        blobs: Does the blocking reads and writes, in a folder, a bucket or a database.
        search_strategy: Ranks the hits of `search`. By default it counts shared words.
    """

    def __init__(self, blobs: Blobs, search_strategy: "SearchStrategy[Any] | None" = None) -> None:
        super().__init__(search_strategy)
        self.blobs = blobs

    def _direct_blobs(self) -> Blobs | None:
        """Give blocking access to this storage's keys, if its operations do go to `blobs`."""
        return self.blobs

    @property
    def _needs_no_loop(self) -> bool:
        """Whether reads and writes go straight to `blobs`, past no override and no search index."""
        own = is_unpatched(self, "read") and is_unpatched(self, "write")
        return own and self._indexer() is None and self._direct_blobs() is not None

    @property
    def acquire_claim(self) -> Callable[[str], Claim | None]:
        """See `Claimable`. A storage whose keys lie in a sandbox cannot claim, and lacks this."""
        if (blobs := self._direct_blobs()) is None:
            raise AttributeError("acquire_claim")
        return lambda key: blobs.acquire_claim(_normalize_key(key))

    def _backend(self) -> Backend:
        return _OffLoop(self.blobs)


class _OffLoop:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    async def write(self, key: str, data: bytes) -> None:
        await run_to_completion(self._blobs.write, key, data)

    async def read(self, key: str) -> bytes | None:
        return await run_in_thread(self._blobs.read, key)

    async def delete(self, key: str) -> None:
        await run_to_completion(self._blobs.delete, key)

    async def list(self, prefix: str) -> builtins.list[str]:
        return await run_in_thread(self._blobs.list, prefix)


@contextmanager
def _failing_with(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise StorageError(f"{message}: {error}") from error
