"""Holding a session for the length of a resume: the claim, the check for stale state, and the records."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from ..interrupt._doubts import Doubt, Remedy, remedy_for, weigh
from ..interrupt._question import HANDMADE
from ..interrupt._revision import KEY, revision_in
from ..interrupt._seams import Capture, showing
from ..interrupt._state import InterruptState
from ..storage._held import CannotClaim
from ..types.exceptions import ResumeConflictError, SessionException
from ._stored import using_store

if TYPE_CHECKING:
    from ..storage.claims import Claim
    from ._stored_record import StoredRecord

_REBUILD = "Build the agent anew to see where the session stands."

_warned_of: WeakValueDictionary[int, object] = WeakValueDictionary()


@dataclass
class RecordLocation:
    """The place of one agent, Graph or Swarm in a session. `read` and `write` block.

    Attributes:
        store: What may have `acquire_claim`.
        read: Gives what the owner's `stored()` last left there, or None if the store cannot be asked.
        record: What makes the writes small, if the manager's own reading is known to go through it.
    """

    label: str
    store: Any
    key: str
    read: Callable[[], Mapping[str, Any] | None]
    write: Callable[[], None]
    record: StoredRecord | None = None


class SessionLease:
    def __init__(
        self, location: RecordLocation, owner: Any, run: Callable[..., Awaitable[Any]], held: dict[int, SessionLease]
    ) -> None:
        """`run` calls a blocking function from async code, and `held` lists this lease while it is held."""
        self._location = location
        self._owner = owner
        self._run = run
        self._held = held
        self._claim: Claim | None = None
        # A thread lock, never kept across an await: a sync sub-agent may block the loop of whoever holds it.
        self.writing = threading.RLock()
        self._writer: int | None = None
        self._tickets = itertools.count(1)
        self._covered = 0
        self._found_as: str | None = None

    @property
    def _state(self) -> InterruptState:
        return self._owner._interrupt_state  # type: ignore[no-any-return]

    @property
    def is_committing(self) -> bool:
        """Whether this thread is inside a commit."""
        return self._writer == threading.get_ident()

    def take(self) -> None:
        """Claim the record, and then make sure that it holds what this process takes it to hold."""
        with self.failing_to("claim"):
            self._claim = self._acquire_claim()
        try:
            with self.failing_to("read"):
                check_fresh(self._location, self._state)
        except BaseException:
            self.release()
            raise
        self._found_as = self._state.revision.name
        self._held[id(self._owner)] = self
        if self._location.record is not None:
            self._location.record.set_leased(True)

    def check_exclusive(self, *, strict: bool) -> None:
        if self._claim is None:
            doubt_store(self._location.store, strict=strict)

    def _acquire_claim(self) -> Claim | None:
        """Give None if the store cannot claim."""
        if not hasattr(self._location.store, "acquire_claim"):
            return None
        try:
            claim: Claim | None = self._location.store.acquire_claim(self._location.key)
        except CannotClaim:
            return None
        if claim is None:
            problem = f"A resume of {self._location.label} is under way, or its lease has yet to lapse. {_REBUILD}"
            raise ResumeConflictError(problem, held=True)
        return claim

    def release(self) -> None:
        if self._held.get(id(self._owner)) is self:
            del self._held[id(self._owner)]
            if self._location.record is not None:
                self._location.record.set_leased(False)
        if self._claim is not None:
            self._claim.release()

    @contextmanager
    def failing_to(self, verb: str) -> Iterator[None]:
        """Whatever the store raises, the caller of a resume has one error that means "send the answers again"."""
        try:
            with using_store():
                yield
        except (SessionException, ResumeConflictError):
            raise
        except Exception as error:
            raise SessionException(f"Could not {verb} {self._location.label}: {error}") from error

    async def commit(self, capture: Capture | None = None) -> None:
        """Store the capture or, for a manager's own hook between the owner's steps, the live owner."""
        await self._run(self._commit, next(self._tickets), capture)

    async def close(self) -> None:
        await self._run(self._close)

    def _commit(self, ticket: int, capture: Capture | None = None) -> None:
        with self.writing:
            if ticket < self._covered:  # A write that began after the request has stored it too.
                return
            began = next(self._tickets)
            with self.failing_to("claim"):
                if self._held.get(id(self._owner)) is not self or not (self._claim is None or self._claim.is_held()):
                    raise ResumeConflictError(
                        f"This worker has lost its claim on {self._location.label}, and has stopped."
                    )
            self._state.revision.advance()
            with nullcontext() if capture is None else showing(self._owner, capture()):
                self._write()
            self._covered = began

    def _write(self) -> None:
        self._writer = threading.get_ident()
        try:
            with self.failing_to("store"):
                self._location.write()
        finally:
            self._writer = None

    def _close(self) -> None:
        """Store an end that the hooks did not, because one of them failed or because there were none."""
        try:
            state = self._state
            if state.revision.name != self._found_as and not self._is_stored(state):
                self._commit(next(self._tickets))
        finally:
            with self.writing:
                self.release()

    def _is_stored(self, state: InterruptState) -> bool:
        return state.resume_answers is None and state.revision.written == (state.revision.name, state.activated, False)


def doubt_store(store: object, *, strict: bool) -> None:
    """Warn, once for each store, that it cannot claim. A strict policy refuses it instead."""
    kind = type(store).__name__
    problem = f"{kind} cannot claim a session, so two workers that resume one pause may both run its tools."
    fix = "Use a built-in store with conditional writes, or give it read_versioned and write_if."
    if remedy_for(Doubt.STORE_CANNOT_CLAIM, strict=strict) is Remedy.REFUSE:
        raise SessionException(f"{problem} A policy with strict=True does not run on it. {fix}")
    if _warned_of.get(id(store)) is not store:
        with suppress(TypeError):  # A class with slots may take no weak reference.
            _warned_of[id(store)] = store
        weigh(Doubt.STORE_CANNOT_CLAIM, problem, fix)


def check_fresh(location: RecordLocation, state: InterruptState) -> None:
    stored = location.read()
    if stored is None:
        return
    revision, ledger = revision_in(stored.get("interrupt_state") or {}), stored.get(KEY) or {}
    if revision is not None:
        fresh = state.revision.confirm(revision)
    else:  # A pause that is held here is over, unless the store has never seen it.
        issued = ledger.get("issued", ())
        # A tool may use its own id again, so that one says nothing of a question that it has only just asked.
        fresh_ask = state.revision.unwritten
        asked = [name for name, each in state.interrupts.items() if not (fresh_ask and each._origin.kind == HANDMADE)]
        seen = state.revision.loaded or any(name in issued for name in (*asked, *(state.resume_answers or ())))
        if state.revision.unwritten and ledger.get("issuer") == state.ledger.own_name:
            seen = False  # Its ids were stored while its run went on.
        fresh = not (state.is_live and seen) and not state.ledger.lacks(ledger)
    if not fresh:
        raise ResumeConflictError(f"The stored {location.label} has moved on from what this agent holds. {_REBUILD}")


@contextmanager
def noting_write(owner: Any) -> Iterator[None]:
    """Wrap a write of the owner's state, so that the end of a resume does not repeat it."""
    state = getattr(owner, "_interrupt_state", None)
    if not isinstance(state, InterruptState):
        yield
        return
    captured = (state.revision.name, state.activated, state.resume_answers is not None)
    yield
    state.revision.written, state.revision.unwritten = captured, False
