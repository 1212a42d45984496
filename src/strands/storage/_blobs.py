"""The blocking interface under every built-in durable store."""

import builtins
from typing import Protocol, runtime_checkable

from .claims import Claim

HIDDEN_PREFIX = ".__strands_"
"""Names that start so are the store's own, and are never listed."""


def claim_name(name: str) -> str:
    """Name the file that stands for the claim on its neighbour."""
    return f"{HIDDEN_PREFIX}{name}.claim"


@runtime_checkable
class Blobs(Protocol):
    """Bytes under `/`-separated keys. Safe to share between threads. A failure is a `StorageError`."""

    def read(self, key: str) -> bytes | None:
        """Give the key's value, or None if it has none."""

    def write(self, key: str, data: bytes, *, overwrite: bool = True) -> bool:
        """Store the value whole and durably, and tell whether it was stored.

        Without `overwrite` a key that has a value keeps it, so of several writers exactly one gets True.
        """

    def delete(self, key: str) -> None:
        """Remove a key, if it is there. One that ends in `/` takes all the keys under it, the last in order first."""

    def list(self, prefix: str = "") -> builtins.list[str]:
        """Give, in order, the keys that start with the prefix."""

    def acquire_claim(self, key: str) -> Claim | None:
        """See `Claimable`."""

    def locate(self, key: str) -> str:
        """Give the key's path or URL, for messages."""
