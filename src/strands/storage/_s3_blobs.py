"""Blobs as objects in an S3 bucket."""

import builtins
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from typing import Any

from ..types.exceptions import ResumeConflictError, StorageError
from ._blobs import HIDDEN_PREFIX
from ._held import CannotClaim
from ._lease import LEASE_SECONDS as LEASE_SECONDS
from ._lease import Lease, Leases
from .claims import Versioned

# Servers differ in what they say to a condition on a missing key.
_CONDITION_FAILED = ("PreconditionFailed", "NoSuchKey", "412", "404")
# A 409 means that a rival's write is still in flight, and says nothing of the condition.
_TRY_AGAIN = ("ConditionalRequestConflict", "OperationAborted", "409")
_TRIES_AFTER_A_CONFLICT = 5
_SECONDS_AFTER_A_CONFLICT = 0.05
_CLOCK_STEP = 1  # S3 tells the time in whole seconds.
_DELETE_BATCH = 1000  # The most that DeleteObjects takes.


class S3Blobs:
    """Each key is an object under `prefix`, which is empty or ends in `/`. `put_options` go with every write."""

    def __init__(
        self,
        get_client: Callable[[], Any],
        bucket: str,
        prefix: str,
        put_options: Mapping[str, Any],
        lease_seconds: float,
    ) -> None:
        self.lease_seconds = lease_seconds
        self._leases = Leases(self, lease_seconds, self.locate)
        self._takes_conditions = True
        self.get_client = get_client
        self.bucket = bucket
        self.prefix = prefix
        self.put_options = put_options

    def under(self, prefix: str) -> "S3Blobs":
        """Give the blobs under a further prefix, on the same client."""
        return S3Blobs(self.get_client, self.bucket, self.prefix + prefix, self.put_options, self.lease_seconds)

    def read(self, key: str) -> bytes | None:
        with self.failing_to("read", key):
            found = self.fetch(key)
            return None if found is None else bytes(found["Body"])

    def fetch(self, key: str) -> dict[str, Any] | None:
        """Give the reply to one GetObject with its body read, or None if there is no such key."""
        try:
            reply = self.get_client().get_object(**self.address(key))
        except Exception as error:
            if error_code(error) in ("NoSuchKey", "404"):
                return None
            raise
        return {**reply, "Body": reply["Body"].read()}

    def write(self, key: str, data: bytes, *, overwrite: bool = True) -> bool:
        if not overwrite:
            return self.write_if(key, data, None) is not None
        if (lease := self._leases.held.covering(key)) is not None:
            lease.write(key, data)
            return True
        with self.failing_to("write", key):
            self.put(key, data)
            return True

    def read_versioned(self, key: str) -> Versioned | None:
        with self.failing_to("check the claim on", key):
            found = self.fetch(key)
            return None if found is None else Versioned(found["Body"], found["ETag"], _age_of(found))

    def write_if(self, key: str, data: bytes, version: str | None) -> str | None:
        condition = {"IfNoneMatch": "*"} if version is None else {"IfMatch": version}
        with self.failing_to("write", key):
            for _ in range(_TRIES_AFTER_A_CONFLICT if self._takes_conditions else 0):
                try:
                    return self.put(key, data, **condition)
                except Exception as error:
                    if error_code(error) in _CONDITION_FAILED:
                        return None
                    if _refuses_conditions(error):
                        self._takes_conditions = False
                        break
                    if error_code(error) not in _TRY_AGAIN:
                        raise
                time.sleep(_SECONDS_AFTER_A_CONFLICT)
            return None if self._takes_conditions else self._check_and_put(key, data, version)

    def acquire_claim(self, key: str) -> Lease | None:
        """See `Claimable`. Raises `CannotClaim` on a look-alike of S3 that refuses conditional writes."""
        with self.failing_to("claim", key):
            lease = self._leases.acquire(key) if self._takes_conditions else None
        if self._takes_conditions:
            return lease
        if lease is not None:
            lease.release()
        raise CannotClaim(f"The server of the bucket {self.bucket!r} refuses conditional writes.")

    def delete(self, key: str) -> None:
        with self.failing_to("delete", key):
            if not key.endswith("/"):
                self.get_client().delete_object(**self.address(key))
                return
            doomed = [{"Key": name} for name in sorted(self._names(key), reverse=True)]
            for start in range(0, len(doomed), _DELETE_BATCH):
                batch = {"Objects": doomed[start : start + _DELETE_BATCH], "Quiet": True}
                # The call succeeds even when objects were refused.
                if refused := self.get_client().delete_objects(Bucket=self.bucket, Delete=batch).get("Errors"):
                    raise StorageError(f"Failed to delete {len(refused)} under {self.locate(key)}, first {refused[0]}")

    def list(self, prefix: str = "") -> builtins.list[str]:
        with self.failing_to("list", prefix):
            # A name that ends in a slash is a folder drawn by the console, and no key.
            keys = (name[len(self.prefix) :] for name in self._names(prefix) if not name.endswith("/"))
            return sorted(key for key in keys if not key.rpartition("/")[2].startswith(HIDDEN_PREFIX))

    def locate(self, key: str) -> str:
        return f"s3://{self.bucket}/{self.prefix}{key}"

    def address(self, key: str) -> dict[str, str]:
        """Give the arguments by which boto3 knows the key's object."""
        return {"Bucket": self.bucket, "Key": self.prefix + key}

    def put(self, key: str, data: bytes, **conditions: str) -> str:
        """Send one PutObject and give its ETag. boto3's errors come out as they are."""
        reply = self.get_client().put_object(**{**self.put_options, **conditions}, **self.address(key), Body=data)
        return str(reply.get("ETag", ""))

    @contextmanager
    def failing_to(self, verb: str, key: str) -> Iterator[None]:
        """Turn what boto3 raises, which has no common base, into a `StorageError`."""
        try:
            yield
        except (StorageError, ResumeConflictError):
            raise
        except Exception as error:
            raise StorageError(f"Failed to {verb} {self.locate(key)}: {error}") from error

    def _names(self, prefix: str) -> Iterator[str]:
        pages = self.get_client().get_paginator("list_objects_v2")
        for page in pages.paginate(Bucket=self.bucket, Prefix=self.prefix + prefix):
            yield from (item["Key"] for item in page.get("Contents", ()))

    def _check_and_put(self, key: str, data: bytes, version: str | None) -> str | None:
        """The nearest thing to a conditional write on a server that has none. It does not keep a rival out."""
        found = self.fetch(key)
        return self.put(key, data) if version == (found and found["ETag"]) else None


def error_code(error: BaseException) -> str | None:
    """Give the code of S3's refusal, or None for any other error."""
    response = getattr(error, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


def _refuses_conditions(error: BaseException) -> bool:
    names_a_condition = any(word in str(error).lower() for word in ("if-match", "if-none-match", "conditional"))
    code = error_code(error)
    return code in ("NotImplemented", "501") or (code in ("InvalidRequest", "InvalidArgument") and names_a_condition)


def _age_of(found: dict[str, Any]) -> float:
    """Give the least time that can have passed since an object was written, by the server's clock."""
    # Some servers send the header twice.
    told = ",".join(found["ResponseMetadata"]["HTTPHeaders"].get("date", "").split(",")[:2])
    now = parsedate_to_datetime(told).timestamp() if told else time.time()
    return float(now - found["LastModified"].timestamp() - _CLOCK_STEP)
