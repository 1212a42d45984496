"""A claim as a lease, on any store with conditional writes: S3, SQL, or a third party's.

The lease's time only keeps workers from wasting effort. Safety rests on the conditional writes, and so on no clock.
"""

from __future__ import annotations

import json
import logging
import os
import threading
import time
from collections.abc import Callable

from . import _renewals
from ._blobs import claim_name
from ._held import HeldClaims, folder_of, taken_over
from .claims import ConditionalWrites, Versioned

logger = logging.getLogger(__name__)

LEASE_SECONDS = 30.0
_TRIES = 3

GuardedWrite = Callable[[str, bytes, str, str], bool]
"""Writes a key and its data if the lease's key still has the given version, all in one transaction."""


class Leases:
    """Gives out the leases of one storage object.

    Args:
        store: Where the leases and the records are.
        seconds: How long a lease lasts unless it is renewed.
        locate: Names a key in messages.
        guarded_write: For a store with transactions, which then checks the lease inside each write.
    """

    def __init__(
        self,
        store: ConditionalWrites,
        seconds: float,
        locate: Callable[[str], str] = str,
        guarded_write: GuardedWrite | None = None,
    ) -> None:
        if not seconds > 0:
            raise ValueError(f"lease_seconds has to be above 0; got {seconds!r}")
        self.store = store
        self.seconds = seconds
        self.locate = locate
        self.guarded_write = guarded_write
        self.held = HeldClaims[Lease]()

    def acquire(self, key: str) -> Lease | None:
        # A holder in this process is alive, whatever its lease says, and this object's writes go through it.
        if key in self.held or not (lease := Lease(self, key)).take():
            return None
        self.held.add(lease)
        return lease


class _Watched:
    """A key that is written only if nobody else has written it since it was read."""

    def __init__(self, store: ConditionalWrites, key: str) -> None:
        self.key = key
        self.found = store.read_versioned(key)
        self.version = None if self.found is None else self.found.version
        self.lock = threading.Lock()
        self._store = store
        self._maybe_landed: list[bytes] = []

    def replace(self, data: bytes) -> bool:
        with self.lock:
            self._maybe_landed.append(data)
            for _ in range(_TRIES):
                if (version := self._store.write_if(self.key, data, self.version)) is not None:
                    self.version = version
                    self._maybe_landed.clear()
                    return True
                # A write whose reply was lost makes the next one fail, and that includes a client's own retry.
                found = self._store.read_versioned(self.key)
                if found is None or (found.version != self.version and found.data not in self._maybe_landed):
                    break
                self.version = found.version
            return False


class Lease:
    """Holds one key, and guards the writes to everything in its folder."""

    _record: _Watched

    def __init__(self, leases: Leases, key: str) -> None:
        self.key = key
        self._leases = leases
        folder = folder_of(key)
        self._lease = _Watched(leases.store, folder + claim_name(key.removeprefix(folder)))
        self._process = os.getpid()
        self._renewed_at = 0.0
        self._is_over = False
        self._renewing = threading.Lock()

    def take(self) -> bool:
        if _is_running(self._lease.found) or not self._renew():
            return False
        _renewals.start(self._keep_alive, self._leases.seconds / 3)
        try:
            if self._leases.guarded_write is None:
                self._record = _Watched(self._leases.store, self.key)
        except BaseException:
            self.release()
            raise
        return True

    def is_held(self) -> bool:
        if self._is_over or self._process != os.getpid():
            return False
        # After a stall, the lease may have gone to another.
        return time.monotonic() - self._renewed_at < self._leases.seconds / 2 or self._renew()

    def release(self) -> None:
        with self._renewing:
            was_held = not self._is_over and self._process == os.getpid()
            self._is_over = True
        _renewals.stop(self._keep_alive)
        try:
            if was_held:
                self._lease.replace(_lease_text(0))
        except Exception as error:
            logger.warning("Could not release the claim on %s; it will lapse: %s", self._place, error)
        finally:
            self._leases.held.remove(self)

    def write(self, key: str, data: bytes) -> None:
        if not (self.is_held() and self._write(key, data)):
            raise taken_over(self._place)

    @property
    def _place(self) -> str:
        return self._leases.locate(self.key)

    def _write(self, key: str, data: bytes) -> bool:
        if (guarded_write := self._leases.guarded_write) is not None:
            # If a renewal's reply was lost, the version is behind, and another renewal finds that out.
            return self._write_guarded(guarded_write, key, data) or (
                self._renew() and self._write_guarded(guarded_write, key, data)
            )
        # A successor's first write is to the record, and only one of the two workers' writes to that can land.
        return self._record.replace(data) if key == self.key else self._write_beside(key, data)

    def _write_guarded(self, guarded_write: GuardedWrite, key: str, data: bytes) -> bool:
        with self._lease.lock:
            return guarded_write(key, data, self._lease.key, self._lease.version or "")

    def _write_beside(self, key: str, data: bytes) -> bool:
        store = self._leases.store
        if store.write_if(key, data, None) is not None:
            # The write counts only if the lease was still ours after it. Then any successor will read it.
            return self._renew()
        # A key that exists is our own, a dead worker's leftover, or a successor's work. The lease tells which.
        existing = _Watched(store, key)
        return self._renew() and existing.replace(data) and self._renew()

    def _renew(self) -> bool:
        with self._renewing:
            asked_at = time.monotonic()
            if not self._is_over and self._lease.replace(_lease_text(self._leases.seconds)):
                self._renewed_at = asked_at
            else:
                self._is_over = True
            return not self._is_over

    def _keep_alive(self) -> None:
        try:
            if not self._renew():
                _renewals.stop(self._keep_alive)
        except Exception as error:
            logger.warning("Could not renew the claim on %s: %s", self._place, error)


def _lease_text(seconds: float) -> bytes:
    # The nonce gives each value a version of its own, also where the version is a hash of the content.
    return json.dumps({"version": 1, "seconds": seconds, "nonce": os.urandom(8).hex()}).encode()


def _is_running(lease: Versioned | None) -> bool:
    """Go by the store's clock alone, so that the workers' clocks need not agree."""
    seconds = 0 if lease is None else json.loads(lease.data)["seconds"]
    return lease is not None and seconds > 0 and lease.age < seconds
