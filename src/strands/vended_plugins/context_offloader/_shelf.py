"""One agent's offloaded content, on either kind of storage."""

from __future__ import annotations

import hashlib
import logging
import re
import struct
from typing import TYPE_CHECKING, Any

from ...storage.storage import Storage as KeyValueStorage
from ...storage.storage import _NamespacedStorage, is_namespaced
from ...types.exceptions import StorageError
from .storage import InMemoryStorage, Storage, not_found

if TYPE_CHECKING:
    from ...agent.agent import Agent

logger = logging.getLogger(__name__)

_TYPE_LENGTH = struct.Struct(">H")


class Shelf:
    """Stores and fetches, and deletes what has gone unused for `lifetime` cycles."""

    def __init__(self, storage: Any, agent: Agent, lifetime: int | None) -> None:
        own_kind = isinstance(storage, Storage)
        if own_kind:
            lifetime = storage.evict_after_turns if isinstance(storage, InMemoryStorage) else None
        elif not is_namespaced(storage):
            storage = _NamespacedStorage(storage, "offloader")
        if hasattr(storage, "for_sandbox"):
            storage = storage.for_sandbox(agent.sandbox)
        self._storage: Any = storage if own_kind else _Typed(storage)
        self._lifetime = lifetime
        self._cycle = 0
        self._last_used: dict[str, int] = {}

    async def put(self, key: str, content: bytes, content_type: str) -> str:
        reference: str = await self._storage.store(key, content, content_type)
        if self._lifetime is not None:
            self._last_used[reference] = self._cycle
        return reference

    async def get(self, reference: str) -> tuple[bytes, str]:
        found: tuple[bytes, str] = await self._storage.retrieve(reference)
        if reference in self._last_used:
            self._last_used[reference] = self._cycle
        return found

    async def next_cycle(self) -> None:
        self._cycle += 1
        for reference, cycle in list(self._last_used.items()):
            if self._cycle - cycle > (self._lifetime or 0):
                try:
                    await self._storage.delete(reference)
                    del self._last_used[reference]
                except Exception as error:
                    logger.debug(
                        "Offloaded content %r stays for now, since it could not be deleted: %s", reference, error
                    )


class _Typed:
    """A key-value storage as an offloader's. A value is the type's length in two bytes, the type, and the content."""

    def __init__(self, storage: KeyValueStorage) -> None:
        self._storage = storage
        self.delete = storage.delete

    async def store(self, key: str, content: bytes, content_type: str) -> str:
        key = re.sub(r"[/\\\0]", "_", key)
        if await self._storage.read(key) is not None:  # Models reuse call ids, and the older content is still cited.
            key += "-" + hashlib.sha256(content).hexdigest()[:16]
        kind = content_type.encode()
        await self._storage.write(key, _TYPE_LENGTH.pack(len(kind)) + kind + content)
        return key

    async def retrieve(self, reference: str) -> tuple[bytes, str]:
        if not reference or (value := await self._storage.read(reference)) is None:
            raise not_found(reference)
        try:
            (length,) = _TYPE_LENGTH.unpack_from(value)
            (kind,) = struct.unpack_from(f"{length}s", value, _TYPE_LENGTH.size)
            return value[_TYPE_LENGTH.size + length :], kind.decode()
        except (struct.error, UnicodeError):
            raise StorageError(f"The value under {reference!r} is damaged, or is not offloaded content") from None
