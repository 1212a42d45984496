"""The offloader's own stores, which keep a content type with each value. New code can use `strands.storage`."""

from __future__ import annotations

import json
import os
import posixpath
import re
import time
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from ..._base.bridge import run_in_thread, run_to_completion
from ..._base.overrides import ChecksOverrides
from ...sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment
from ...storage._aws import aws_client
from ...storage._s3_blobs import error_code
from ...storage.local_file_storage import LocalFileStorage
from ...types.exceptions import StorageError

if TYPE_CHECKING:
    import boto3
    from botocore.config import Config as BotocoreConfig

    from ...sandbox.base import Sandbox

__all__ = ["FileStorage", "InMemoryStorage", "S3Storage", "Storage"]

_TYPE_TABLE = ".metadata.json"
_IMAGE_SUFFIXES = ("png", "jpeg", "gif", "webp")


@runtime_checkable
class Storage(Protocol):
    """Keeps content under a reference of its own choosing."""

    async def store(self, key: str, content: bytes, content_type: str = "text/plain") -> str:
        """Keep some content, and return a reference that is new, even if the key is not.

        Args:
            key: A label that goes into the reference, such as the id of the tool call.
            content: The bytes to keep.
            content_type: Their MIME type, which `retrieve` gives back.
        """

    async def retrieve(self, reference: str) -> tuple[bytes, str]:
        """Give the content and its MIME type.

        Args:
            reference: What `store` returned.

        Raises:
            KeyError: Nothing is stored under it.
        """


class InMemoryStorage:
    """Keeps content in the process.

    Args:
        evict_after_turns: The offloader discards what has gone unused for this many cycles. None keeps everything.

    Raises:
        ValueError: The number is not positive.
    """

    def __init__(self, evict_after_turns: int | None = 20) -> None:
        if evict_after_turns is not None and evict_after_turns <= 0:
            raise ValueError("evict_after_turns must be a positive integer, or None to keep everything")
        self.evict_after_turns = evict_after_turns
        self._held: dict[str, tuple[bytes, str]] = {}
        self._serials = count(1)

    async def store(self, key: str, content: bytes, content_type: str = "text/plain") -> str:
        """Keep some content in memory, and return a new reference to it.

        Args:
            key: A label that goes into the reference, such as the id of the tool call.
            content: The bytes to keep.
            content_type: Their MIME type, which `retrieve` gives back.
        """
        self._held[reference := f"mem_{next(self._serials)}_{key}"] = content, content_type
        return reference

    async def retrieve(self, reference: str) -> tuple[bytes, str]:
        """Give the content and its MIME type.

        Args:
            reference: What `store` returned.

        Raises:
            KeyError: Nothing is stored under it.
        """
        if (found := self._held.get(reference)) is None:
            raise not_found(reference)
        return found

    async def delete(self, reference: str) -> None:
        """Discard some content. An unknown reference is no error.

        Args:
            reference: What `store` returned.
        """
        self._held.pop(reference, None)

    def clear(self) -> None:
        """Discard all content."""
        self._held.clear()


class FileStorage(ChecksOverrides):
    """Keeps content as plain files, which the agent's other tools can read. A reference is a file's name.

    A suffix tells the type. The few types that theirs would not are listed in `.metadata.json`.

    Args:
        artifact_dir: The folder, which is made at the first write.
        sandbox: Where the folder is. By default, the offloader uses its agent's sandbox.

    Raises:
        StorageError: `.metadata.json` is a symlink.
    """

    def __init__(self, artifact_dir: str = "./artifacts", *, sandbox: Sandbox | None = None) -> None:
        self._folder = os.fspath(artifact_dir)
        self._sandbox = sandbox
        self._on_this_machine = sandbox is None or isinstance(sandbox, NotASandboxLocalEnvironment)
        self._files = LocalFileStorage(self._folder, sandbox=sandbox)
        self._refuse_linked_table()

    def for_sandbox(self, sandbox: Sandbox) -> FileStorage:
        """Give a storage of the same folder inside the sandbox, unless this one was given its own.

        Args:
            sandbox: Normally that of the agent whose results are offloaded.
        """
        return FileStorage(self._folder, sandbox=sandbox) if self._sandbox is None else self

    async def store(self, key: str, content: bytes, content_type: str = "text/plain") -> str:
        """Write some content to a new file, and return the file's name.

        Args:
            key: A label that goes into the reference, such as the id of the tool call.
            content: The bytes to keep.
            content_type: Their MIME type, which `retrieve` gives back.
        """
        self._refuse_linked_table()
        suffix = "txt" if content_type == "text/plain" else _harmless(content_type.rpartition("/")[2])
        name = f"{_fresh_name(key)}.{suffix}"
        if _type_by_suffix(name) != content_type:
            await self._files.write(
                _TYPE_TABLE, json.dumps({**await self._listed_types(), name: content_type}).encode()
            )
        await self._files.write(name, content)
        return name

    async def retrieve(self, reference: str) -> tuple[bytes, str]:
        """Give a file's content and its MIME type.

        Args:
            reference: The file's name, with or without its suffix or this folder's path.

        Raises:
            KeyError: This folder has no such file.
        """
        folder, name = os.path.split(reference)
        inside = not folder or os.path.abspath(folder) == os.path.abspath(self._folder)
        if inside and re.fullmatch(r"\w[\w.-]*", name):
            self._refuse_linked_table()
            with suppress(StorageError):
                files = [each for each in await self._files.list(name) if name in (each, posixpath.splitext(each)[0])]
                if files and (content := await self._files.read(files[0])) is not None:
                    return content, (await self._listed_types()).get(files[0]) or _type_by_suffix(files[0])
        raise not_found(reference)

    def _refuse_linked_table(self) -> None:
        """Whoever can write in the folder could otherwise have us read or overwrite a file of their choice."""
        path = os.path.join(self._folder, _TYPE_TABLE)
        if self._on_this_machine and os.path.islink(path):
            raise StorageError(f"{path} is a symlink. Remove it, or choose another artifact_dir.")

    async def _listed_types(self) -> dict[str, str]:
        with suppress(ValueError):
            if isinstance(table := json.loads(await self._files.read(_TYPE_TABLE) or b"{}"), dict):
                return table
        return {}


class S3Storage:
    """Keeps content as objects under `prefix`. A reference is an `s3://` URL, and none outside the prefix is read.

    Args:
        bucket: The bucket's name. It must exist.
        prefix: The folder inside the bucket.
        boto_session: Gives the credentials and the region. By default, a new session is made.
        boto_client_config: Settings of the S3 client, such as retries.
        region_name: The region of that new session.
    """

    def __init__(
        self,
        bucket: str,
        prefix: str = "",
        boto_session: boto3.Session | None = None,
        boto_client_config: BotocoreConfig | None = None,
        region_name: str | None = None,
    ) -> None:
        import boto3

        self._bucket = bucket
        self._prefix = (prefix.strip("/") + "/").lstrip("/")
        self._client = aws_client(boto_session or boto3.Session(region_name=region_name), "s3", boto_client_config)

    async def store(self, key: str, content: bytes, content_type: str = "text/plain") -> str:
        """Write some content to a new object, and return its `s3://` URL.

        Args:
            key: A label that goes into the reference, such as the id of the tool call.
            content: The bytes to keep.
            content_type: Their MIME type, which `retrieve` gives back.
        """
        name = self._prefix + _fresh_name(key)
        await run_to_completion(
            self._client.put_object, Bucket=self._bucket, Key=name, Body=content, ContentType=content_type
        )
        return f"s3://{self._bucket}/{name}"

    async def retrieve(self, reference: str) -> tuple[bytes, str]:
        """Give the content and its MIME type.

        Args:
            reference: What `store` returned.

        Raises:
            KeyError: Nothing is stored under it.
        """
        name = reference.removeprefix(f"s3://{self._bucket}/")
        if not name or name.startswith("s3://") or not name.startswith(self._prefix):
            raise not_found(reference)
        try:
            return await run_in_thread(self._download, name)
        except Exception as error:
            if error_code(error) == "NoSuchKey":
                raise not_found(reference) from error
            raise

    def _download(self, name: str) -> tuple[bytes, str]:
        found: Any = self._client.get_object(Bucket=self._bucket, Key=name)
        return found["Body"].read(), found.get("ContentType") or "application/octet-stream"


def not_found(reference: str) -> KeyError:
    return KeyError(f"Reference not found: {reference}")


def _harmless(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:100]


def _fresh_name(key: str) -> str:
    """Sorts by time, and is unique among processes that share a folder or a bucket."""
    return f"{time.time_ns() // 1_000_000}_{os.urandom(4).hex()}_{_harmless(key)}"


def _type_by_suffix(name: str) -> str:
    suffix = posixpath.splitext(name)[1][1:] or "octet-stream"
    if suffix == "txt":
        return "text/plain"
    return f"{'image' if suffix in _IMAGE_SUFFIXES else 'application'}/{suffix}"
