"""The storage protocol, the key scheme of the built-in stores, and namespaces."""

import builtins
import re
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, cast, runtime_checkable

from typing_extensions import TypeVar

from ..types.exceptions import StorageError

__all__ = ["Storage", "StorageSearchResult"]

ListQuery = TypeVar("ListQuery", default=str, contravariant=True)
SearchQuery = TypeVar("SearchQuery", default=str, contravariant=True)

# Marks, held in `_namespaced` and `_ephemeral`. They are compared by identity, so a mock never passes for marked.
_NAMESPACED: object = object()
_EPHEMERAL: object = object()


@dataclass
class StorageSearchResult:
    """One hit of a search.

    Attributes:
        key: What to `read` for the entry's value.
        score: Higher is better. The scale depends on the search strategy.
        data: The value, if the search had to read it anyway.
    """

    key: str
    score: float
    data: bytes | None = field(default=None, repr=False)


@runtime_checkable
class Storage(Protocol[ListQuery, SearchQuery]):
    """Bytes under string keys. Subclass it to inherit `search`."""

    async def write(self, key: str, data: bytes) -> None:
        """Set the key's value, whole or not at all.

        Args:
            key: A path whose parts are separated by `/`. It may hold no `..` part and no backslash.
            data: The whole value, which replaces any earlier one.

        Raises:
            StorageError: The key is not valid, or the store has failed.
        """

    async def read(self, key: str) -> bytes | None:
        """Give the key's value, or None if it has none.

        Args:
            key: A path whose parts are separated by `/`. It may hold no `..` part and no backslash.

        Raises:
            StorageError: The key is not valid, or the store has failed.
        """

    async def delete(self, key: str) -> None:
        """Remove the key. A missing one is no error.

        Args:
            key: A path whose parts are separated by `/`. It may hold no `..` part and no backslash.

        Raises:
            StorageError: The key is not valid, or the store has failed.
        """

    async def list(self, query: ListQuery) -> builtins.list[str]:
        """Give whole keys, in order.

        Args:
            query: What they have to start with. An empty string lists all.
        """

    async def search(self, query: SearchQuery) -> builtins.list[StorageSearchResult]:
        """Give the entries that match, best first. Unless overridden, this reads them all and counts shared words.

        Args:
            query: What to look for, in plain words.
        """
        from .search.keyword import KeywordSearchStrategy

        return await KeywordSearchStrategy().search(cast(Storage, self), cast(str, query))


def _normalize_prefix(prefix: str) -> str:
    """Tidy the start of a key. It may be empty, and a closing slash stays."""
    if "\\" in prefix:
        raise StorageError(f"The storage key {prefix!r} holds a backslash. Separate its parts with '/'.")
    if ".." in prefix.split("/"):
        raise StorageError(f"The storage key {prefix!r} holds a '..' part, which could lead out of the store.")
    return re.sub("//+", "/", prefix).lstrip("/")


def _normalize_key(key: str) -> str:
    """Tidy a whole key: single slashes, and none at either end."""
    if tidy := _normalize_prefix(key).rstrip("/"):
        return tidy
    raise StorageError(f"A storage key must not be empty, and {key!r} names nothing.")


def folder_prefix(prefix: str) -> str:
    """Tidy a namespace into what stands before each of its keys: `a/b/`, or nothing."""
    tidy = _normalize_prefix(prefix).rstrip("/")
    return tidy and tidy + "/"


class _NamespacedStorage:
    """The part of any storage that lies under a prefix."""

    _namespaced = _NAMESPACED

    def __init__(self, storage: Storage, prefix: str) -> None:
        from ._fenced import with_leases

        storage = with_leases(storage)
        self._storage: Storage = storage
        self._prefix = folder_prefix(prefix)
        self._ephemeral = getattr(storage, "_ephemeral", None)
        if (acquire := getattr(storage, "acquire_claim", None)) is not None:
            self.acquire_claim = lambda key: acquire(self._outer(key))

    async def write(self, key: str, data: bytes) -> None:
        await self._storage.write(self._outer(key), data)

    async def read(self, key: str) -> bytes | None:
        return await self._storage.read(self._outer(key))

    async def delete(self, key: str) -> None:
        await self._storage.delete(self._outer(key))

    async def list(self, query: str = "") -> builtins.list[str]:
        found = await self._storage.list(self._prefix + query)
        return [key.removeprefix(self._prefix) for key in found if key.startswith(self._prefix)]

    async def search(self, query: str) -> builtins.list[StorageSearchResult]:
        inside = (hit for hit in await self._storage.search(query) if hit.key.startswith(self._prefix))
        return [replace(hit, key=hit.key.removeprefix(self._prefix)) for hit in inside]

    def namespace(self, prefix: str) -> "_NamespacedStorage":
        return _NamespacedStorage(self._storage, self._prefix + prefix)

    def for_sandbox(self, sandbox: object) -> "_NamespacedStorage":
        bind = getattr(self._storage, "for_sandbox", None)
        return _NamespacedStorage(bind(sandbox), self._prefix) if bind else self

    def _outer(self, key: str) -> str:
        _normalize_key(key)  # Refuses a key that names the namespace itself, or leaves it.
        return self._prefix + key


def is_namespaced(storage: object) -> bool:
    """Tell whether the user already chose a namespace, in which case a subsystem adds none of its own."""
    return getattr(storage, "_namespaced", None) is _NAMESPACED


def _resolve_namespace(storage: Storage, prefix: str) -> Storage:
    """Give a subsystem its place in a storage: under `prefix`, unless the user chose one."""
    if is_namespaced(storage):
        return storage
    narrow: Any = getattr(storage, "namespace", None)
    return cast(Storage, narrow(prefix)) if callable(narrow) else _NamespacedStorage(storage, prefix)
