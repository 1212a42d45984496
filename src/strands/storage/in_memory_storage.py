"""Storage that ends with the process."""

import builtins
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from typing_extensions import Self

from ._built_in import Backend, BuiltInStorage
from .claims import Claim
from .storage import _EPHEMERAL, folder_prefix

if TYPE_CHECKING:
    from .search.types import SearchStrategy


class InMemoryStorage(BuiltInStorage):
    """Keeps values in a dict, which its namespaces share. Safe to use from several threads.

    Args:
        search_strategy: Ranks the hits of `search`. By default it counts shared words.
    """

    _ephemeral = _EPHEMERAL

    def __init__(self, *, search_strategy: "SearchStrategy[InMemoryStorage] | None" = None) -> None:
        super().__init__(search_strategy)
        self._table = _Table({}, "", {})

    def namespace(self, prefix: str) -> Self:
        """Give a storage of the keys under `prefix`.

        Args:
            prefix: The folder, such as "tenants/acme". Keys are then given without it.
        """
        return self._narrowed(_table=replace(self._table, scope=self._table.scope + folder_prefix(prefix)))

    def clear(self) -> None:
        """Remove every key of this storage or namespace."""
        for key in self._table.keys(""):
            self._table.values.pop(self._table.scope + key, None)

    def acquire_claim(self, key: str) -> Claim | None:
        """Take a claim, or give None at once if it is held. It binds only the users of this storage object.

        Args:
            key: Where the state that is to be claimed is stored.
        """
        claim = _Hold(self._table.holds, self._table.scope + key)
        return claim if claim.holds.setdefault(claim.key, claim) is claim else None

    def _backend(self) -> Backend:
        return self._table


@dataclass(eq=False)
class _Hold:
    holds: dict[str, "_Hold"]
    key: str

    def is_held(self) -> bool:
        return self.holds.get(self.key) is self

    def release(self) -> None:
        if self.is_held():
            del self.holds[self.key]


@dataclass
class _Table:
    """Every step on `values` is a single dict operation, so it needs no lock."""

    values: dict[str, bytes]
    scope: str
    holds: dict[str, _Hold]

    async def write(self, key: str, data: bytes) -> None:
        self.values[self.scope + key] = data

    async def read(self, key: str) -> bytes | None:
        return self.values.get(self.scope + key)

    async def delete(self, key: str) -> None:
        self.values.pop(self.scope + key, None)

    async def list(self, prefix: str) -> builtins.list[str]:
        return self.keys(prefix)

    def keys(self, prefix: str) -> builtins.list[str]:
        start = self.scope + prefix
        return sorted(key[len(self.scope) :] for key in self.values.copy() if key.startswith(start))
