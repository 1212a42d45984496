"""A session as JSON files in a folder."""

import os
from typing import Any

from typing_extensions import deprecated

from .._base.codec import dumps
from .._base.patching import is_unpatched
from .._base.warn import warn_caller
from ..storage._folder_blobs import FolderBlobs
from ..types.session import SessionAgent
from ._blob_repository import (
    AGENT_PREFIX,
    MESSAGE_FILENAME_PATTERN,
    MESSAGE_PREFIX,
    MULTI_AGENT_PREFIX,
    SESSION_PREFIX,
    messages_folder,
    multi_agent_key,
)
from ._blob_session_manager import BlobSessionManager
from ._overrides import read_json, refuse_other_layout, write_json, write_through
from ._stored import using_store

__all__ = [
    "AGENT_PREFIX",
    "MESSAGE_FILENAME_PATTERN",
    "MESSAGE_PREFIX",
    "MULTI_AGENT_PREFIX",
    "SESSION_PREFIX",
    "FileSessionManager",
]


@deprecated("FileSessionManager is deprecated; new code can pass storage=LocalFileStorage() to SnapshotSessionManager.")
class FileSessionManager(BlobSessionManager):
    """Keeps a session in files that only you can read.

    Args:
        session_id: The session's name.
        storage_dir: The folder of all sessions. By default `~/.strands/sessions`.
        durable: Claim every turn and record its steps, as a resume does.
        **kwargs: Accepted for subclasses, and not used.
    """

    def __init__(
        self, session_id: str, storage_dir: str | None = None, *, durable: bool = False, **kwargs: Any
    ) -> None:
        refuse_other_layout(self, FileSessionManager)
        self.storage_dir = storage_dir or os.path.join(os.path.expanduser("~"), ".strands", "sessions")
        if not storage_dir:
            _warn_if_shared(self.storage_dir)
        self._folder = FolderBlobs(self.storage_dir)
        super().__init__(session_id, self._folder, durable=durable)

    def create_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None:
        with using_store():  # strands-agents 1.70.0 cannot open an agent that lacks this folder.
            self._folder.make_folder(messages_folder(session_id, session_agent.agent_id))
        super().create_agent(session_id, session_agent, **kwargs)

    # Existing subclasses call the next three methods, and replace the last two.

    def _get_multi_agent_path(self, session_id: str, multi_agent_id: str) -> str:
        return os.path.dirname(self._path_of_blob(multi_agent_key(session_id, multi_agent_id)))

    def _read_file(self, path: str) -> dict[str, Any]:
        folder, name = os.path.split(path)
        if (record := read_json(FolderBlobs(folder), name)) is None:
            raise FileNotFoundError(f"{path} does not exist")
        return record

    def _write_file(self, path: str, data: dict[str, Any]) -> None:
        folder, name = os.path.split(path)
        write_json(FolderBlobs(folder), name, path, data)

    def _path_of_blob(self, key: str) -> str:
        return os.path.join(self.storage_dir, *key.rstrip("/").split("/"))

    def _read_blob(self, key: str) -> bytes | None:
        if is_unpatched(self, "_read_file"):
            return super()._read_blob(key)
        path = self._folder.path(key)
        return dumps(self._read_file(path)).encode() if os.path.isfile(path) else None

    def _write_blob(self, key: str, data: bytes, *, overwrite: bool) -> bool:
        if is_unpatched(self, "_write_file"):
            return super()._write_blob(key, data, overwrite=overwrite)
        path = self._folder.path(key)
        if not overwrite and os.path.exists(path):
            return False
        write_through(self._write_file, path, data, overwrite=overwrite)
        return True


def _warn_if_shared(folder: str) -> None:
    """Older sessions in the default folder may have been written for everyone to read."""
    if os.name == "posix" and os.path.isdir(folder) and (mode := os.stat(folder).st_mode & 0o777) & 0o077:
        warn_caller(f"Other users can look into the session folder {folder} (mode {mode:o}). Run chmod 700 on it.")
