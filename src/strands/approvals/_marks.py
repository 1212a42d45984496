"""The marks by which watchers know which notifications have been delivered. They are kept in the watched store."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from ..storage import LocalFileStorage

if TYPE_CHECKING:
    from ..storage import Storage
    from ._stores import Store


class Marks:
    """One key for each notification that the watchers of one name have delivered."""

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._prefix = f"_notified/{name}/"

    @functools.cached_property
    def _storage(self) -> Storage:
        """Opened after the first listing, which refuses a mistyped address where a storage would create it."""
        return _storage_at(self._store)

    async def delivered(self) -> set[str]:
        return {key.removeprefix(self._prefix) for key in await self._storage.list(self._prefix)}

    async def has(self, notification_id: str) -> bool:
        return await self._storage.read(self._prefix + notification_id) is not None

    async def add(self, notification_id: str) -> None:
        await self._storage.write(self._prefix + notification_id, b"delivered")


def _storage_at(store: Store) -> Storage:
    if not isinstance(store, (str, os.PathLike)):
        return store
    address = os.fspath(store)
    if address.startswith("s3://"):
        from ..storage import S3Storage

        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        return S3Storage(bucket, prefix=prefix)
    if "://" in address:
        from ..storage import SQLStorage

        return SQLStorage(address)
    return LocalFileStorage(address)
