"""Keys as files inside a sandbox."""

import builtins
import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..types.exceptions import StorageError
from ._blobs import HIDDEN_PREFIX

if TYPE_CHECKING:
    from ..sandbox.base import Sandbox

_NOT_THERE = (FileNotFoundError, NotADirectoryError, IsADirectoryError)


class SandboxFiles:
    """A backend as atomic and as durable as the sandbox's own file operations."""

    def __init__(self, sandbox: "Sandbox", root: str) -> None:
        self._sandbox = sandbox
        self._root = root.replace(os.sep, "/")

    async def write(self, key: str, data: bytes) -> None:
        with self._path_to("write", key) as path:
            await self._sandbox.write_file(path, data)

    async def read(self, key: str) -> bytes | None:
        with self._path_to("read", key) as path, suppress(*_NOT_THERE):
            return await self._sandbox.read_file(path)
        return None

    async def delete(self, key: str) -> None:
        with self._path_to("delete", key) as path, suppress(*_NOT_THERE):
            await self._sandbox.remove_file(path)

    async def list(self, prefix: str) -> builtins.list[str]:
        keys, folders = [], [posixpath.dirname(prefix)]
        while folders:
            folder = folders.pop()
            with self._path_to("list", folder) as path, suppress(*_NOT_THERE):
                for entry in await self._sandbox.list_files(path):
                    key = posixpath.join(folder, entry.name)
                    if not key.startswith(prefix) or entry.name.startswith(HIDDEN_PREFIX):
                        continue
                    if entry.is_dir:
                        folders.append(key)
                    else:
                        keys.append(key)
        return sorted(keys)

    @contextmanager
    def _path_to(self, verb: str, key: str) -> Iterator[str]:
        path = posixpath.normpath(posixpath.join(self._root, key))
        try:
            yield path
        except Exception as error:
            raise StorageError(f"Failed to {verb} {path} in the sandbox: {error}") from error
