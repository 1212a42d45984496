"""Opening whatever a caller names as the store, for reading."""

from __future__ import annotations

import asyncio
import builtins
import os
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from .._base.bridge import run_in_thread, run_sync
from .._base.patching import is_unpatched
from ..storage._blobs import Blobs
from ..storage._folder_blobs import FolderBlobs
from ..types.exceptions import StorageError

if TYPE_CHECKING:
    from ..storage import Storage

T = TypeVar("T")
Store: TypeAlias = "str | os.PathLike[str] | Storage"


class Reader(Protocol):
    """The part of `Blobs` that a listing uses."""

    def read(self, key: str) -> bytes | None: ...
    def list(self, prefix: str = "") -> builtins.list[str]: ...
    def locate(self, key: str) -> str: ...


def with_reader(store: Store, work: Callable[[Reader], T]) -> T:
    """Run blocking work on a store."""
    if (blobs := _open_directly(store)) is not None:
        return work(blobs)
    return run_sync(lambda: with_reader_async(store, work))


async def with_reader_async(store: Store, work: Callable[[Reader], T]) -> T:
    """Run blocking work on another thread. A storage's own methods run on this loop, as its client may need that."""
    loop = asyncio.get_running_loop()
    return await run_in_thread(lambda: work(_open_directly(store) or _StorageReader(store, loop)))


def _open_directly(store: Store) -> Blobs | None:
    """Give None for a storage that can be read only through its async methods."""
    if isinstance(store, (str, os.PathLike)):
        return _open_address(os.fspath(store))
    if not all(callable(getattr(store, name, None)) for name in ("read", "list")):
        raise TypeError(f"A store is a folder, an s3:// URL, a database URL or a Storage, not a {type(store).__name__}")
    blobs = _blobs_of(store)
    return blobs if blobs is not None and is_unpatched(store, "read") and is_unpatched(store, "list") else None


def _blobs_of(storage: Any) -> Blobs | None:
    return storage._direct_blobs() if hasattr(type(storage), "_direct_blobs") else None


def _open_address(address: str) -> Blobs:
    if address.startswith("s3://"):
        from ..storage.s3_storage import S3Storage

        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        return S3Storage(bucket, prefix=prefix).blobs
    if "://" in address:
        from ..storage.sql_storage import open_blobs

        return open_blobs(address, create=False)
    if not os.path.isdir(address):  # A typing error must not look like an empty queue.
        # A URL with a mistake in its slashes comes here, and must not show its password.
        shown = address if "@" not in address or ":" not in address else "..." + address[address.rindex("@") :]
        raise StorageError(
            f"{shown!r} is not a folder. Give the session manager's folder, s3://BUCKET/PREFIX, or a database URL."
        )
    return FolderBlobs(address)


class _StorageReader:
    """Any `Storage`, for threads other than its loop's."""

    def __init__(self, storage: Any, loop: asyncio.AbstractEventLoop) -> None:
        self._storage = storage
        self._loop = loop

    def read(self, key: str) -> bytes | None:
        return self._wait(f"read {key}", self._storage.read(key))  # type: ignore[no-any-return]

    def list(self, prefix: str = "") -> builtins.list[str]:
        return self._wait(f"list {type(self._storage).__name__}", self._storage.list(prefix))  # type: ignore[no-any-return]

    def locate(self, key: str) -> str:
        blobs = _blobs_of(self._storage)
        return key if blobs is None else blobs.locate(key)

    def _wait(self, verb: str, call: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except StorageError:
            raise
        except Exception as error:
            raise StorageError(f"Failed to {verb}: {error}") from error
