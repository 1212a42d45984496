"""What the pause mechanism needs of the layers above it: of an agent or team, and of its session."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from .._base.forks import call_variable

if TYPE_CHECKING:
    from ._state import InterruptState

Capture = Callable[[], dict[str, Any]]
"""Gives the state of a host, with every unfinished child in it, as plain data. It runs none of the user's code."""


class Host(Protocol):
    """What a run works on: an agent, a Graph, a Swarm or a remote task."""

    _interrupt_state: InterruptState

    async def abandon_interrupts_async(self, message: str | None = None) -> None: ...


class Lease(Protocol):
    """The sole right to write one host's record, for the length of a resume."""

    async def commit(self, capture: Capture) -> None:
        """Store what `capture` gives, whole or not at all. Any thread or loop of the tree may call this.

        Raises:
            ResumeConflictError: Another worker has taken the lease over.
        """

    def check_exclusive(self, *, strict: bool) -> None:
        """Warn if the store cannot keep other workers out. With `strict`, raise instead."""

    async def close(self) -> None:
        """Store what is not stored yet, and give the lease up."""


class Store(Protocol):
    """A session, as the core sees it. `session/_store.py` puts every kind of session manager behind this."""

    @property
    def is_durable(self) -> bool:
        """Whether every turn is to be claimed and recorded, as a resume is."""

    async def acquire(self, host: Host) -> Lease:
        """Take the lease, and check that the stored record is the one that the host has loaded.

        Raises:
            ResumeConflictError: Another worker holds the lease, or has moved the record on.
        """

    async def check_fresh(self, host: Host) -> None:
        """Make that check without taking the lease."""

    @property
    def restore(self) -> Callable[[Any], Awaitable[None]]:
        """Loads a Graph or Swarm, if this session does so at its first use and not when it is built."""


_captured: Any = call_variable("strands_captured", None)


@contextmanager
def showing(host: object, data: dict[str, Any]) -> Iterator[None]:
    """Within the block, a session manager that reads the host gets this capture, and not the live objects."""
    token = _captured.set((host, data))
    try:
        yield
    finally:
        _captured.reset(token)


def captured(host: object) -> dict[str, Any] | None:
    """Give the capture that is being committed, if it is the host's."""
    shown = _captured.get()
    return shown[1] if shown is not None and shown[0] is host else None
