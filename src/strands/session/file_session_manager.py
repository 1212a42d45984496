"""A session as JSON files in a folder."""

import os
from typing import Any

from typing_extensions import deprecated

from ..storage._folder_blobs import FolderBlobs
from ..types.session import SessionAgent
from ._blob_repository import (
    AGENT_PREFIX,
    MESSAGE_FILENAME_PATTERN,
    MESSAGE_PREFIX,
    MULTI_AGENT_PREFIX,
    SESSION_PREFIX,
    messages_folder,
)
from ._blob_session_manager import BlobSessionManager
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
    """Keeps a session under `storage_dir`, by default `~/.strands/sessions`, in files that only you can read."""

    def __init__(self, session_id: str, storage_dir: str | None = None, **kwargs: Any) -> None:
        self.storage_dir = storage_dir or os.path.join(os.path.expanduser("~"), ".strands", "sessions")
        self._folder = FolderBlobs(self.storage_dir)
        super().__init__(session_id, self._folder)

    def create_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None:
        with using_store():  # strands-agents 1.70.0 cannot open an agent that lacks this folder.
            self._folder.make_folder(messages_folder(session_id, session_agent.agent_id))
        super().create_agent(session_id, session_agent, **kwargs)
