"""A claim on S3: a lease that is renewed, and writes that fail once another worker has written.

The lease only keeps workers from wasting effort. Safety rests on the second part, and so on no clock.
"""

from __future__ import annotations

import json
import logging
import os
import threading
import time
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from ..types.exceptions import ResumeConflictError
from ._blobs import claim_name

if TYPE_CHECKING:
    from ._s3_blobs import S3Blobs

logger = logging.getLogger(__name__)

# Servers differ in what they say to a condition on a missing key.
_CONDITION_FAILED = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey", "412", "404")
_CLOCK_STEP = 1  # S3 tells the time in whole seconds.


def error_code(error: BaseException) -> str | None:
    """Give the code of S3's refusal, or None for any other error."""
    response = getattr(error, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


class _Watched:
    """An object that is written only if nobody else has written it since it was read."""

    def __init__(self, blobs: S3Blobs, key: str) -> None:
        self._blobs, self._key = blobs, key
        self._lock = threading.Lock()
        self._maybe_landed: list[bytes] = []
        self.found = blobs.fetch(key)
        self._etag: str | None = None if self.found is None else self.found["ETag"]

    def replace(self, data: bytes) -> bool:
        with self._lock:
            self._maybe_landed.append(data)
            for _ in range(3):
                if self._put(data):
                    return True
                # A put whose reply was lost makes the next one fail, boto3's own retry included.
                found = self._blobs.fetch(self._key)
                if found is None or (found["ETag"] != self._etag and found["Body"] not in self._maybe_landed):
                    break
                self._etag = found["ETag"]
            return False

    def _put(self, data: bytes) -> bool:
        condition = {"IfNoneMatch": "*"} if self._etag is None else {"IfMatch": self._etag}
        try:
            self._etag = self._blobs.put(self._key, data, **condition)
        except Exception as error:
            if error_code(error) in _CONDITION_FAILED:
                return False
            raise
        self._maybe_landed.clear()
        return True


class S3Claim:
    """Holds one key, and guards the writes to everything in its folder."""

    _state: _Watched

    def __init__(self, blobs: S3Blobs, key: str) -> None:
        self.folder = key[: key.rfind("/") + 1]
        self._blobs, self._key = blobs, key
        self._lease = _Watched(blobs, self.folder + claim_name(key[len(self.folder) :]))
        self._renewed_at = 0.0
        self._lost = False
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_alive, name="strands-lease", daemon=True)

    def take(self) -> bool:
        if _is_running(self._lease.found) or not self._renew():
            return False
        self._renewer.start()
        try:
            self._state = _Watched(self._blobs, self._key)
        except BaseException:
            self.release()
            raise
        return True

    def is_held(self) -> bool:
        if self._lost or self._released.is_set():
            return False
        with self._blobs.failing_to("renew the claim on", self._key):
            # After a stall, the lease may have gone to another.
            return time.monotonic() - self._renewed_at < self._blobs.lease_seconds / 2 or self._renew()

    def release(self) -> None:
        if self._released.is_set():
            return
        self._released.set()
        self._renewer.join()
        try:
            if not self._lost:
                self._lease.replace(_lease_text(0))
        except Exception as error:
            logger.warning("Could not release the claim on %s; it will lapse: %s", self._blobs.locate(self._key), error)
        finally:
            self._blobs.claims.pop(self._key, None)

    def write(self, key: str, data: bytes) -> None:
        if not (self.is_held() and (self._state.replace(data) if key == self._key else self._write_beside(key, data))):
            raise ResumeConflictError(
                f"Another worker has taken over {self._blobs.locate(self._key)}, so this one has stopped. "
                "Build the agent anew to see where the session stands."
            )

    def _write_beside(self, key: str, data: bytes) -> bool:
        """A message that exists is a dead worker's leftover or a successor's work. The lease tells which."""
        if self._blobs.write(key, data, overwrite=False):
            return True
        existing = _Watched(self._blobs, key)
        return self._renew() and existing.replace(data)

    def _renew(self) -> bool:
        asked_at = time.monotonic()
        if self._lease.replace(_lease_text(self._blobs.lease_seconds)):
            self._renewed_at = asked_at
        else:
            self._lost = True
        return not self._lost

    def _keep_alive(self) -> None:
        while not self._lost and not self._released.wait(self._blobs.lease_seconds / 3):
            try:
                self._renew()
            except Exception as error:
                logger.warning("Could not renew the claim on %s: %s", self._blobs.locate(self._key), error)


def _lease_text(seconds: float) -> bytes:
    # The nonce gives each version an ETag of its own.
    return json.dumps({"version": 1, "seconds": seconds, "nonce": os.urandom(8).hex()}).encode()


def _is_running(lease: dict[str, Any] | None) -> bool:
    """Go by the server's clock alone, so that the workers' clocks need not agree."""
    if lease is None or not (seconds := json.loads(lease["Body"])["seconds"]):
        return False
    # Some servers send the header twice.
    told = ",".join(lease["ResponseMetadata"]["HTTPHeaders"].get("date", "").split(",")[:2])
    now = parsedate_to_datetime(told).timestamp() if told else time.time()
    return bool(now - lease["LastModified"].timestamp() < seconds + _CLOCK_STEP)
