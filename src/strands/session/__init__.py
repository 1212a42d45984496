"""Sessions keep an agent's history, state and pause, so that another process can go on with them."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .file_session_manager import FileSessionManager
    from .repository_session_manager import RepositorySessionManager
    from .s3_session_manager import S3SessionManager
    from .session_manager import SessionManager
    from .session_repository import SessionRepository
    from .snapshot_session_manager import (
        BidiAgentSaveLatestStrategy,
        MultiAgentSaveLatestStrategy,
        SaveLatestStrategy,
        SnapshotSessionManager,
        SnapshotTrigger,
    )

__all__ = [
    "BidiAgentSaveLatestStrategy",
    "FileSessionManager",
    "MultiAgentSaveLatestStrategy",
    "RepositorySessionManager",
    "S3SessionManager",
    "SaveLatestStrategy",
    "SessionManager",
    "SessionRepository",
    "SnapshotSessionManager",
    "SnapshotTrigger",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".file_session_manager": ["FileSessionManager"],
        ".repository_session_manager": ["RepositorySessionManager"],
        ".s3_session_manager": ["S3SessionManager"],
        ".session_manager": ["SessionManager"],
        ".session_repository": ["SessionRepository"],
        ".snapshot_session_manager": [
            "BidiAgentSaveLatestStrategy",
            "MultiAgentSaveLatestStrategy",
            "SaveLatestStrategy",
            "SnapshotSessionManager",
            "SnapshotTrigger",
        ],
    },
)
