"""Blobs as objects in an S3 bucket."""

import builtins
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..types.exceptions import StorageError

_DELETE_BATCH = 1000  # The most that DeleteObjects takes.


def error_code(error: BaseException) -> str | None:
    """Give the code of S3's refusal, or None for any other error."""
    response = getattr(error, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


class S3Blobs:
    """Each key is an object under `prefix`, which is empty or ends in `/`. `put_options` go with every write."""

    def __init__(self, get_client: Callable[[], Any], bucket: str, prefix: str, put_options: Mapping[str, Any]) -> None:
        self.get_client = get_client
        self.bucket = bucket
        self.prefix = prefix
        self.put_options = put_options

    def under(self, prefix: str) -> "S3Blobs":
        """Give the blobs under a further prefix, on the same client."""
        return S3Blobs(self.get_client, self.bucket, self.prefix + prefix, self.put_options)

    def read(self, key: str) -> bytes | None:
        with self.failing_to("read", key):
            try:
                data: bytes = self.get_client().get_object(**self.address(key))["Body"].read()
            except Exception as error:
                if error_code(error) in ("NoSuchKey", "404"):
                    return None
                raise
            return data

    def write(self, key: str, data: bytes, *, overwrite: bool = True) -> bool:
        with self.failing_to("write", key):
            if not overwrite:
                return self._put_if_absent(key, data)
            self.put(key, data)
            return True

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
            return sorted(name[len(self.prefix) :] for name in self._names(prefix) if not name.endswith("/"))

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
        except StorageError:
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
