"""Blobs as objects in an S3 bucket."""

import builtins
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..types.exceptions import ResumeConflictError, StorageError
from ._blobs import HIDDEN_PREFIX
from ._s3_claim import S3Claim, error_code

LEASE_SECONDS = 30.0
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
        if not lease_seconds > 0:
            raise ValueError(f"lease_seconds has to be above 0; got {lease_seconds!r}")
        self.lease_seconds = lease_seconds
        self._claims: dict[int, dict[str, S3Claim]] = {}
        self.get_client = get_client
        self.bucket = bucket
        self.prefix = prefix
        self.put_options = put_options

    @property
    def claims(self) -> dict[str, S3Claim]:
        """The claims that this process holds. A forked child holds none of its parent's."""
        return self._claims.setdefault(os.getpid(), {})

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
        with self.failing_to("write", key):
            if not overwrite:
                return self._put_if_absent(key, data)
            claim = next((each for each in self.claims.copy().values() if key.startswith(each.folder)), None)
            if claim is None:
                self.put(key, data)
            else:
                claim.write(key, data)
            return True

    def acquire_claim(self, key: str) -> S3Claim | None:
        with self.failing_to("claim", key):
            # A holder in this process is alive, whatever its lease says, and writes go through it.
            if key in self.claims or not (claim := S3Claim(self, key)).take():
                return None
            self.claims[key] = claim
            return claim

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

    def _put_if_absent(self, key: str, data: bytes, tries: int = 5) -> bool:
        try:
            self.put(key, data, IfNoneMatch="*")
        except Exception as error:
            code = error_code(error)
            if code == "PreconditionFailed":
                return False
            if code == "ConditionalRequestConflict" and tries > 1:  # A rival's write is still in flight.
                time.sleep(0.1)
                return self._put_if_absent(key, data, tries - 1)
            if code == "NotImplemented":  # A look-alike of S3 with no conditional writes.
                return self.read(key) is None and self.write(key, data)
            raise
        return True
