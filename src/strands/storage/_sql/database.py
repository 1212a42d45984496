"""Running single statements on a database: its first use, lost connections, forks and errors.

Each statement is a transaction of its own, which the server ends without waiting for the worker. So a worker that is
stopped holds no lock on PostgreSQL, and a transaction pooler may send each statement over any connection.
"""

from __future__ import annotations

import functools
import os
import weakref
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

from sqlalchemy import URL, Engine, SingletonThreadPool, TextClause, text
from sqlalchemy.exc import DBAPIError, OperationalError, SQLAlchemyError, StatementError

from ..._base.forks import after_fork, process_lock
from ...types.exceptions import StorageError
from . import engines, schema

_databases: weakref.WeakSet[Database] = weakref.WeakSet()


def _before_fork() -> None:
    for database in list(_databases):
        database.close_file()


def _after_fork() -> None:
    for database in list(_databases):
        database.forget_connections()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)
after_fork(_after_fork)
# A fork takes this lock before it runs `_before_fork`, because the lock is registered later.
_sqlite_lock = process_lock()


class ConnectionLost(StorageError):
    """The connection ended while a statement was on it. The statement may have run, or may yet run."""


class Result(NamedTuple):
    rows: Sequence[Sequence[Any]]
    changed: int


class Database:
    """One engine, which any thread may use.

    Args:
        is_own: The engine was made from a URL, so its connections are ours to close.
        may_create: False for a reader, to which a database without the tables is a typing error.
    """

    def __init__(self, engine: Engine, *, is_own: bool, may_create: bool = True) -> None:
        self.is_sqlite = engine.dialect.name == "sqlite"
        self.label = engines.label_of(engine.url)
        self._engine = engine
        self._autocommit = engine if is_own else engine.execution_options(isolation_level="AUTOCOMMIT")
        self._own_file = engines.file_of(engine.url) if is_own else None
        self._may_create = may_create
        self._is_ready = False
        with _sqlite_lock:
            _databases.add(self)
        if is_own:
            weakref.finalize(self, engine.dispose)

    def run(self, verb: str, sql: str, values: Mapping[str, Any], *, retry: bool = True) -> Result:
        """Run a statement. With `retry` it is sent again if its connection was lost, as all are after a restart."""
        try:
            return self._run(verb, sql, values)
        except ConnectionLost:
            if not retry:
                raise
        return self._run(verb, sql, values)

    def close_file(self) -> None:
        """An open SQLite file must not cross a fork: the child would believe that it holds its parent's locks."""
        if self._own_file is not None:
            self._engine.dispose()

    def forget_connections(self) -> None:
        """Leave the inherited connections to the parent process, without closing them."""
        if not engines.is_in_memory(self._engine.url):
            self._engine.dispose(close=False)

    def _run(self, verb: str, sql: str, values: Mapping[str, Any]) -> Result:
        try:
            with _sqlite_lock if self.is_sqlite else nullcontext():
                if not self._is_ready:
                    self._prepare()
                with self._autocommit.connect() as connection:
                    result = connection.execute(_statement(sql), values)
                    return Result(result.all(), 0) if result.returns_rows else Result((), result.rowcount)
        except (SQLAlchemyError, OSError, UnicodeError) as error:
            self._is_ready = False
            # SQLAlchemy's own message repeats the statement's values, which are the user's conversation.
            cause = error.orig if isinstance(error, StatementError) else error
            is_lost = isinstance(error, DBAPIError) and error.connection_invalidated
            message = f"Failed to {verb}: {' '.join(str(cause).split())}"
            raise (ConnectionLost if is_lost else StorageError)(message) from cause

    def _prepare(self) -> None:
        is_new_file = False
        if self._own_file is not None and not os.path.exists(self._own_file):
            if not self._may_create:
                raise StorageError(f"{self.label} does not exist. Give the URL that the session manager uses.")
            is_new_file = engines.create_file(self._own_file)
        with self._autocommit.connect() as connection:
            if is_new_file:
                # With a write-ahead log, readers do not block the writer. The default mode is only slower.
                with suppress(OperationalError):
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
            version = schema.version_in(connection)
            if version > schema.NEWEST_VERSION:
                raise StorageError(
                    f"{self.label} has schema version {version}, which is newer than this release's "
                    f"{schema.NEWEST_VERSION}. Upgrade strands-agents. The database is left as it is."
                )
            if version == 0 and not self._may_create:
                raise StorageError(f"{self.label} has no sessions table. Give the URL that the session manager uses.")
            if version < schema.NEWEST_VERSION:
                schema.migrate(connection)
        self._is_ready = True


def open_database(source: str | URL | Engine, *, may_create: bool = True) -> Database:
    """Nothing connects until the first statement."""
    if isinstance(source, Engine):
        if source.dialect.name not in ("sqlite", "postgresql") or source.dialect.is_async:
            raise ValueError(f"SQLStorage needs a sync engine on SQLite or PostgreSQL, not {source.url.drivername}.")
        if isinstance(source.pool, SingletonThreadPool):
            raise ValueError("This engine gives each thread a database of its own. Pass the URL sqlite:// instead.")
        return Database(source, is_own=False)
    if not isinstance(source, (str, URL)):
        raise TypeError(f"SQLStorage takes a URL or a sync SQLAlchemy Engine, not a {type(source).__name__}.")
    url = engines.parse(source if isinstance(source, str) else source.render_as_string(hide_password=False))
    if url.get_backend_name() == "sqlite":
        return Database(engines.new_engine(url), is_own=True, may_create=may_create)
    return _shared_server(url, may_create)


@functools.lru_cache(maxsize=16)
def _shared_server(url: URL, may_create: bool) -> Database:
    """A program that builds a storage for each request still has one pool of connections."""
    return Database(engines.new_engine(url), is_own=True, may_create=may_create)


@functools.cache
def _statement(sql: str) -> TextClause:
    return text(sql)
