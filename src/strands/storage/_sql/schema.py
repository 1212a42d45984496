"""The tables, and making or checking them at a database's first use."""

from __future__ import annotations

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Double,
    Executable,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
    inspect,
    select,
    text,
)
from sqlalchemy.exc import IntegrityError, ProgrammingError
from sqlalchemy.schema import CreateIndex, CreateTable

_TRIES = 10
_metadata = MetaData()

versions = Table("strands_schema", _metadata, Column("version", Integer, primary_key=True, autoincrement=False))

blobs = Table(
    "strands_blobs",
    _metadata,
    # In the order of their bytes, the keys with one prefix are one range.
    Column("key", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("written_at", Double, nullable=False),
    # The fields of `Summary`. They are in the record's own row, so the two can never disagree.
    Column("always_read", Boolean),
    Column("first_asked", Double),
    Column("last_asked", Double),
    Column("first_expiry", Double),
    Column("last_expiry", Double),
    Column("first_answered", Double),
    Column("last_answered", Double),
    Column("data", LargeBinary, nullable=False),
)


def _index_of_rows_with(name: str, *others: str) -> Index:
    has_value = blobs.c[name].is_not(None)
    columns = [blobs.c[each] for each in (name, "key", *others)]
    return Index(f"strands_blobs_{name}", *columns, postgresql_where=has_value, sqlite_where=has_value)


_INDEXES = [
    _index_of_rows_with("always_read"),
    _index_of_rows_with("first_asked", "last_asked", "first_expiry", "last_expiry"),
    _index_of_rows_with("first_answered", "last_answered"),
]

# Item n brings the schema from version n to n + 1. Each statement may run twice, as several workers may start at once.
_MIGRATIONS: list[list[Executable]] = [
    [
        CreateTable(versions, if_not_exists=True),
        CreateTable(blobs, if_not_exists=True),
        *(CreateIndex(index, if_not_exists=True) for index in _INDEXES),
    ],
]
NEWEST_VERSION = len(_MIGRATIONS)


def version_in(connection: Connection) -> int:
    """Give 0 for a database without the tables."""
    if not inspect(connection).has_table(versions.name):
        return 0
    return connection.scalar(select(func.max(versions.c.version))) or 0


def migrate(connection: Connection) -> None:
    for tries_left in reversed(range(_TRIES)):
        try:
            return _apply_missing(connection)
        except (IntegrityError, ProgrammingError):
            # On PostgreSQL, IF NOT EXISTS still fails if another worker is making the same thing at that moment.
            if not tries_left:
                raise


def _apply_missing(connection: Connection) -> None:
    note_version = text("INSERT INTO strands_schema (version) VALUES (:version) ON CONFLICT DO NOTHING")
    for version in range(version_in(connection), NEWEST_VERSION):
        for statement in _MIGRATIONS[version]:
            connection.execute(statement)
        connection.execute(note_version, {"version": version + 1})
