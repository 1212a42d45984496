"""The adapter that puts any session manager behind the core's one seam to a store."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from ..interrupt._state import InterruptState
from ._lease import RecordLocation, SessionLease, check_fresh, doubt_store, noting_write


@dataclass
class SessionStore:
    """Takes leases for the core, and guards the writes that the manager's own hooks make.

    Attributes:
        locate: Gives the place of an agent, Graph or Swarm in the session.
        run_blocking: Calls a blocking function from async code.
        restore: Loads a Graph or Swarm at its first use.
        leases: Those that this process holds in the session, by the `id` of their owner.
        is_durable: Every turn is claimed and recorded, as a resume is.
    """

    locate: Callable[[Any], RecordLocation]
    run_blocking: Callable[..., Awaitable[Any]]
    restore: Callable[[Any], Awaitable[None]]
    leases: dict[int, SessionLease]
    is_durable: bool

    async def acquire(self, host: Any) -> SessionLease:
        lease = self._new_lease(host)
        try:
            await self.run_blocking(lease.take)
        except BaseException:
            lease.release()  # A cancelled caller may have got it all the same.
            raise
        return lease

    async def check_fresh(self, host: Any) -> None:
        if self._can_claim(host):
            await self.run_blocking(self.check_fresh_now, host)

    def check_fresh_now(self, owner: Any) -> None:
        """The blocking form of `check_fresh`."""
        if self.lease_of(owner) is None and self._can_claim(owner):
            check_fresh(self.locate(owner), owner._interrupt_state)

    def refuse_unless_exclusive(self, owner: Any) -> None:
        """A strict policy calls this when a run starts."""
        if not hasattr(store := self.locate(owner).store, "acquire_claim"):
            doubt_store(store, strict=True)

    def lease_of(self, owner: Any) -> SessionLease | None:
        return self.leases.get(id(owner))

    def needs_lease(self, owner: Any) -> bool:
        """Tell whether a write has to take the lease. A pause written from stale state could be answered twice."""
        state = getattr(owner, "_interrupt_state", None)
        if not isinstance(state, InterruptState) or self.lease_of(owner) is not None:
            return False
        return state.is_live and (not state.revision.unwritten or self._can_claim(owner))

    def in_turn(self, owner: Any) -> AbstractContextManager[Any]:
        """During a resume, an older capture must not land on the record of a call that has started since."""
        lease = self.lease_of(owner)
        return nullcontext() if lease is None else lease.writing

    @contextmanager
    def storing(self, owner: Any) -> Iterator[None]:
        """Wrap a blocking write of an owner's state."""
        lease = self._new_lease(owner) if self.needs_lease(owner) else None
        if lease is None:
            self.check_fresh_now(owner)
        else:
            lease.take()
        try:
            with noting_write(owner):
                yield
        finally:
            if lease is not None:
                lease.release()

    def resume_errors(self, owner: Any) -> AbstractContextManager[None]:
        """During a resume, whatever the store raises inside the block becomes a `SessionException`."""
        lease = self.lease_of(owner)
        return nullcontext() if lease is None else lease.failing_to("store")

    def _new_lease(self, owner: Any) -> SessionLease:
        return SessionLease(self.locate(owner), owner, self.run_blocking, self.leases)

    def _can_claim(self, owner: Any) -> bool:
        """A store that cannot claim may be slow or behind, so it is only checked where a pause is at stake."""
        has_pause = isinstance(getattr(owner, "_interrupt_state", None), InterruptState)
        return has_pause and hasattr(self.locate(owner).store, "acquire_claim")
