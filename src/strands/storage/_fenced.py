"""A third party's storage with conditional writes, given leases."""

from __future__ import annotations

import builtins
from typing import Any

from .._base.bridge import run_to_completion
from ._lease import LEASE_SECONDS, Leases


class FencedStorage:
    """While it holds a claim, it writes to that claim's folder through the lease. The rest goes straight through."""

    def __init__(self, storage: Any) -> None:
        self.storage = storage
        self._leases = Leases(storage, getattr(storage, "lease_seconds", LEASE_SECONDS))
        self.acquire_claim = self._leases.acquire

    async def write(self, key: str, data: bytes) -> None:
        lease = self._leases.held.covering(key)
        await (self.storage.write(key, data) if lease is None else run_to_completion(lease.write, key, data))

    async def read(self, key: str) -> bytes | None:
        return await self.storage.read(key)  # type: ignore[no-any-return]

    async def delete(self, key: str) -> None:
        await self.storage.delete(key)

    async def list(self, query: str) -> builtins.list[str]:
        return await self.storage.list(query)  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.storage, name)


def with_leases(storage: Any) -> Any:
    """Wrap a storage that has conditional writes. They are looked up on its class, as a mock has any attribute."""
    has_conditions = all(hasattr(type(storage), name) for name in ("read_versioned", "write_if"))
    return FencedStorage(storage) if has_conditions else storage
