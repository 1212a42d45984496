"""The optional protocol by which a store lets one worker at a time resume a pause.

A `Storage` or a `SessionRepository` joins by having `acquire_claim`. `strands.testing.ClaimSuite` tests it.
"""

from typing import Protocol, runtime_checkable

__all__ = ["Claim", "Claimable"]


class Claim(Protocol):
    """The sole right to write one agent's state. Any thread may call either method."""

    def is_held(self) -> bool:
        """Tell whether nobody else can have it. This is asked before each record of a resume is written."""

    def release(self) -> None:
        """Give it up. A second call does nothing, and never frees the claim of another holder."""


@runtime_checkable
class Claimable(Protocol):
    def acquire_claim(self, key: str) -> Claim | None:
        """Take the claim on a key, or give None at once if it is held, by this process too.

        The claim has to end when its holder dies: at once, or after a lease. With a lease, the store should also
        refuse the writes of a holder that has lost it.
        """
