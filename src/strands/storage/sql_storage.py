"""Storage in an SQLite or PostgreSQL database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from typing_extensions import Self

from ._built_in import BlobStorage
from ._lease import LEASE_SECONDS
from .storage import folder_prefix

if TYPE_CHECKING:
    from sqlalchemy import URL, Engine

    from ._sql.blobs import SQLBlobs
    from .search.types import SearchStrategy

__all__ = ["SQLStorage"]


class SQLStorage(BlobStorage):
    """Keeps each key as a row. The first operation connects, and makes or migrates the tables.

    It needs the extra `sql` for SQLite, or `postgres` for PostgreSQL. It may be shared by threads and used after a
    fork. An operation on a database that is down, locked, read-only or of a newer schema raises a `StorageError`, which
    a session manager passes on as a `SessionException`.

    Args:
        url_or_engine: `sqlite:///desk.db`, `postgresql://user:password@host/database`, or a sync SQLAlchemy engine.
        lease_seconds: How long the claim of a worker that died keeps others out, by the database's clock.
        search_strategy: Ranks the hits of `search`. By default it counts shared words.

    Raises:
        ValueError: The URL cannot be understood, or names another kind of database.
        ImportError: The extra is not installed.

    Example:
        session = SnapshotSessionManager("order-17", storage=SQLStorage("sqlite:///desk.db"))
        agent = Agent(session_manager=session)
    """

    blobs: SQLBlobs

    def __init__(
        self,
        url_or_engine: str | URL | Engine,
        *,
        lease_seconds: float = LEASE_SECONDS,
        search_strategy: SearchStrategy[SQLStorage] | None = None,
    ) -> None:
        super().__init__(open_blobs(url_or_engine, lease_seconds), search_strategy)
        self._label = self.blobs.database.label

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.blobs.locate('').removesuffix('#')}>"

    def namespace(self, prefix: str) -> Self:
        """Give a storage of the keys under `prefix`, on the same connections.

        Args:
            prefix: The folder, such as "tenants/acme". Keys are then given without it.
        """
        return self._narrowed(blobs=self.blobs.under(folder_prefix(prefix)))


def open_blobs(source: str | URL | Engine, lease_seconds: float = LEASE_SECONDS, *, create: bool = True) -> SQLBlobs:
    """Without `create`, a database that lacks the tables is an error at its first use."""
    try:
        from ._sql.blobs import SQLBlobs
        from ._sql.database import open_database
    except ModuleNotFoundError as error:
        raise ImportError(
            f"A database needs an extra: pip install 'strands-agents[sql]', or 'strands-agents[postgres]' ({error})"
        ) from error
    return SQLBlobs(open_database(source, may_create=create), "", lease_seconds)
