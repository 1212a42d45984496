"""Blobs as the rows of one table, and the queries on its index of pauses."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterator
from typing import Any

from .._blobs import HIDDEN_PREFIX
from .._lease import Lease, Leases
from .._summary import IndexedRecord, Summary, summary_of
from ..claims import Versioned
from .database import ConnectionLost, Database

_LAST_CHARACTER = "\U0010ffff"
_FIRST_BATCH = 64
_LARGEST_BATCH = 512

_SQLITE_NOW = "((julianday('now') - 2440587.5) * 86400.0)"
_POSTGRESQL_NOW = "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"

_GIVEN = ("version", *Summary._fields, "data")
_COLUMNS = ", ".join(("key", "written_at", *_GIVEN))
_VALUES = ", ".join(f":{name}" for name in _GIVEN)
_ASSIGNMENTS = ", ".join(f"{name} = :{name}" for name in _GIVEN)
_ON_CONFLICT = "ON CONFLICT (key) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in ("written_at", *_GIVEN)
)
_IN_RANGE = "key >= :start AND key < :end"


class SQLBlobs:
    """Each key is a row, whose own key starts with `prefix`. The prefix is empty or ends in `/`."""

    def __init__(self, database: Database, prefix: str, lease_seconds: float) -> None:
        self.database = database
        self.prefix = prefix
        self._leases = Leases(self, lease_seconds, self.locate, self._write_guarded)
        self._now = _SQLITE_NOW if database.is_sqlite else _POSTGRESQL_NOW
        self._insert = f"INSERT INTO strands_blobs ({_COLUMNS}) SELECT :key, {self._now}, {_VALUES}"
        self._cut_off: set[str] = set()  # The keys whose last guarded write lost its connection.

    def under(self, prefix: str) -> SQLBlobs:
        """Give the blobs under a further prefix, on the same connections."""
        return SQLBlobs(self.database, self.prefix + prefix, self._leases.seconds)

    def read(self, key: str) -> bytes | None:
        found = self.read_versioned(key)
        return None if found is None else found.data

    def read_versioned(self, key: str) -> Versioned | None:
        sql = f"SELECT data, version, {self._now} - written_at FROM strands_blobs WHERE key = :key"
        for data, version, age in self.database.run(f"read {self.locate(key)}", sql, {"key": self.prefix + key}).rows:
            return Versioned(bytes(data), version, age)
        return None

    def write(self, key: str, data: bytes, *, overwrite: bool = True) -> bool:
        if not overwrite:
            return self.write_if(key, data, None) is not None
        if (lease := self._leases.held.covering(key)) is not None:
            lease.write(key, data)
        else:
            self._store(key, data, f"{self._insert} WHERE true {_ON_CONFLICT}")
        return True

    def write_if(self, key: str, data: bytes, version: str | None) -> str | None:
        # Both statements also accept the new version, so that one which is sent twice still reports its success.
        if version is None:
            sql = f"{self._insert} WHERE true {_ON_CONFLICT} WHERE strands_blobs.version = :version"
            return self._store(key, data, sql)
        update = f"UPDATE strands_blobs SET written_at = {self._now}, {_ASSIGNMENTS}"
        return self._store(key, data, f"{update} WHERE key = :key AND version IN (:old, :version)", old=version)

    def delete(self, key: str) -> None:
        condition = _IN_RANGE if key.endswith("/") else "key = :start"
        sql = f"DELETE FROM strands_blobs WHERE {condition}"
        self.database.run(f"delete {self.locate(key)}", sql, self._range(key))

    def list(self, prefix: str = "") -> builtins.list[str]:
        sql = f"SELECT key FROM strands_blobs WHERE {_IN_RANGE} ORDER BY key"
        rows = self.database.run(f"list {self.locate(prefix)}", sql, self._range(prefix)).rows
        keys = (key.removeprefix(self.prefix) for (key,) in rows)
        return [key for key in keys if not key.rpartition("/")[2].startswith(HIDDEN_PREFIX)]

    def acquire_claim(self, key: str) -> Lease | None:
        return self._leases.acquire(key)

    def locate(self, key: str) -> str:
        return f"{self.database.label}#{self.prefix}{key}"

    def waiting_records(self, *, since: float, status: str | None, now: float) -> Iterator[IndexedRecord]:
        """See `PauseIndex`."""
        yield from self._always_read()
        if status != "unfinished":
            by_status = {None: "", "open": " AND last_expiry > :now", "expired": " AND first_expiry <= :now"}
            yield from self._in_order("first_asked", "last_asked >= :since" + by_status[status], since=since, now=now)

    def answered_records(self, *, since: float) -> Iterator[IndexedRecord]:
        """See `PauseIndex`."""
        yield from self._always_read()
        yield from self._in_order("first_answered", "last_answered >= :since", since=since)

    def _write_guarded(self, key: str, data: bytes, lease_key: str, lease_version: str) -> bool:
        # The share lock keeps a successor from taking the lease until this write is committed. SQLite has one writer.
        lock = "" if self.database.is_sqlite else "FOR SHARE"
        lease = f"FROM strands_blobs AS lease WHERE lease.key = :lease_key AND lease.version = :lease_version {lock}"
        sql = f"{self._insert} {lease} {_ON_CONFLICT}"
        was_cut_off = key in self._cut_off
        self._cut_off.discard(key)
        try:
            values = {"lease_key": self.prefix + lease_key, "lease_version": lease_version}
            return self._store(key, data, sql, retry=False, **values) is not None
        except ConnectionLost:
            if was_cut_off:
                raise
            # The statement may still be on its way, and must not land on a later write. After False, the lease is
            # renewed before the write is sent again, and the new version shuts the first statement out.
            self._cut_off.add(key)
            return False

    def _store(self, key: str, data: bytes, sql: str, *, retry: bool = True, **values: str) -> str | None:
        """Give the row's new version, or None if the statement's condition did not hold."""
        version = os.urandom(12).hex()
        row = {"key": self.prefix + key, "version": version, "data": data, **summary_of(key, data)._asdict()}
        result = self.database.run(f"write {self.locate(key)}", sql, {**row, **values}, retry=retry)
        return version if result.changed else None

    def _always_read(self) -> Iterator[IndexedRecord]:
        return (record._replace(earliest=0) for record in self._in_order("always_read", "always_read"))

    def _in_order(self, column: str, condition: str, **values: Any) -> Iterator[IndexedRecord]:
        """Read the rows in batches, each of which starts after the last row of the one before."""
        values.update(self._range(""), size=_FIRST_BATCH)
        # The empty text keeps the planner from walking the primary key, which has every row of the store.
        in_namespace = " AND key || '' >= :start AND key || '' < :end" if self.prefix else ""
        select = f"SELECT key, data, {column} FROM strands_blobs WHERE {column} IS NOT NULL AND {condition}"
        after = ""
        while True:
            sql = f"{select}{in_namespace}{after} ORDER BY {column}, key LIMIT :size"
            rows = self.database.run(f"list {self.locate('')}", sql, values).rows
            for key, data, earliest in rows:
                yield IndexedRecord(key.removeprefix(self.prefix), bytes(data), earliest)
            if len(rows) < values["size"]:
                return
            after = f" AND ({column}, key) > (:last_value, :last_key)"
            values.update(last_key=rows[-1][0], last_value=rows[-1][2], size=min(values["size"] * 2, _LARGEST_BATCH))

    def _range(self, prefix: str) -> dict[str, str]:
        return {"start": self.prefix + prefix, "end": self.prefix + prefix + _LAST_CHARACTER}
