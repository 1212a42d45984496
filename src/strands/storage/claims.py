"""The optional protocols by which a store lets one worker at a time resume a pause.

A `Storage` joins by having the two methods of `ConditionalWrites`, on which the SDK keeps a lease and fences every
write. A `Storage` or a `SessionRepository` may instead have `acquire_claim`, and keep the claim itself.
`strands.testing.ClaimSuite` tests either.
"""

from typing import NamedTuple, Protocol, runtime_checkable

__all__ = ["Claim", "Claimable", "ConditionalWrites", "Versioned"]


class Versioned(NamedTuple):
    """A stored value, as `ConditionalWrites.read_versioned` gives it.

    Attributes:
        data: The value.
        version: Differs from the version of every other value that the key has had.
        age: The seconds since it was written, by the store's clock.
    """

    data: bytes
    version: str
    age: float


@runtime_checkable
class ConditionalWrites(Protocol):
    """Two blocking methods on the keys of a `Storage`, which any thread may call.

    A lease lasts for the storage's `lease_seconds`, or for 30 seconds if it has no such attribute.
    """

    def read_versioned(self, key: str) -> Versioned | None:
        """Give the value of `key` with its version, or None if it has none.

        Args:
            key: Where to read. The version is the one to pass to `write_if`.
        """

    def write_if(self, key: str, data: bytes, version: str | None) -> str | None:
        """Compare and write, in one atomic step. Give the new version, or None if nothing was written.

        Args:
            key: Where to write.
            data: The new value.
            version: The version that the key has to have. None means that it has to have no value.
        """


class Claim(Protocol):
    """The sole right to write one agent's state. Any thread may call either method."""

    def is_held(self) -> bool:
        """Tell whether nobody else can have it. This is asked before each record of a resume is written."""

    def release(self) -> None:
        """Give it up. A second call does nothing, and never frees the claim of another holder."""


@runtime_checkable
class Claimable(Protocol):
    """A store that keeps claims itself."""

    def acquire_claim(self, key: str) -> Claim | None:
        """Take the claim on `key`, or give None at once if it is held, by this process too.

        The claim has to end when its holder dies: at once, or after a lease. The store should also refuse the writes
        of a holder that has lost it, or that holder may repeat an effect.

        Args:
            key: Where the state that is to be claimed is stored.
        """
