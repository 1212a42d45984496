"""Turning a URL, as people type it, into an engine, and naming a database without its password."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from sqlalchemy import URL, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

_LOCK_SECONDS = 15
_POOL_SIZE = 10
# The settings of libpq that turn a silent server into an error. A URL's own values replace them.
_TIMEOUTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}
_FORMS = "Give sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE."


def parse(address: str) -> URL:
    """Check a URL and fill in its driver. No error repeats the URL, which may hold a password."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise ValueError(f"The database URL cannot be understood. {_FORMS}") from None
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.drivername not in ("sqlite", "sqlite+pysqlite", "postgresql+psycopg", "postgresql+psycopg2"):
        raise ValueError(f"SQLStorage cannot use a {url.drivername}:// URL. {_FORMS}")
    if url.get_backend_name() == "postgresql":
        if "@" in f"{url.host}{url.database}":  # Then a part of the password has been taken for the host.
            raise ValueError("The database URL has more than one @. Write an @ in a password as %40.")
        return url
    if url.host or url.username or url.password:
        raise ValueError("An SQLite URL has three slashes before a relative path, and four before an absolute one.")
    path = file_of(url)
    return url if path is None else url.set(database=path)


def is_in_memory(url: URL) -> bool:
    is_named_so = url.database in (None, "", ":memory:", "file::memory:") or url.query.get("mode") == "memory"
    return url.get_backend_name() == "sqlite" and is_named_so


def file_of(url: URL) -> str | None:
    """Give the path of an SQLite database. None for one in memory, or one that is named by a `file:` URI."""
    if url.get_backend_name() != "sqlite" or is_in_memory(url) or "uri" in url.query:
        return None
    return os.path.realpath(os.path.expanduser(str(url.database)))


def label_of(url: URL) -> str:
    """Name the database in the same way whatever the driver, the user and the options are."""
    if url.get_backend_name() == "sqlite":
        return f"sqlite:///{file_of(url) or url.database or ':memory:'}"
    host = url.host or url.query.get("host", "")
    return f"postgresql://{host}:{url.port or url.query.get('port', 5432)}/{url.database or ''}"


def new_engine(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        # One connection is enough, since the process runs one SQLite statement at a time.
        url = url.update_query_dict({"timeout": str(_LOCK_SECONDS), **url.query})
        return _create(url, poolclass=StaticPool, connect_args={"check_same_thread": False})
    url = url.update_query_dict({**_TIMEOUTS, **url.query})
    # A transaction pooler gives each statement another server connection, which lacks what was prepared on the last.
    unprepared = {"prepare_threshold": None} if url.get_driver_name() == "psycopg" else {}
    try:
        engine = _create(url, pool_size=_POOL_SIZE, max_overflow=0, connect_args=unprepared)
    except ImportError as error:
        raise ImportError(f"PostgreSQL needs a driver: pip install 'strands-agents[postgres]' ({error})") from error
    event.listen(engine, "do_connect", _connect_with_lock_timeout)
    return engine


def create_file(path: str) -> bool:
    """Make an empty file that only its owner can read, and tell whether this call made it."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        return True
    return False


def _create(url: URL, **options: Any) -> Engine:
    return create_engine(url, isolation_level="AUTOCOMMIT", hide_parameters=True, **options)


def _connect_with_lock_timeout(dialect: Any, record: Any, arguments: Any, parameters: dict[str, Any]) -> Any:
    """Have the server give up on a lock. A pooler may refuse that option, and then its own timeout applies."""
    given = parameters.get("options", os.environ.get("PGOPTIONS", ""))
    try:
        return dialect.connect(*arguments, **{**parameters, "options": f"-c lock_timeout={_LOCK_SECONDS}s {given}"})
    except dialect.loaded_dbapi.OperationalError as error:
        if "options" not in str(error):
            raise
    return dialect.connect(*arguments, **parameters)
