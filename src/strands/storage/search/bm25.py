"""Ranked search of local files, through SQLite's full-text index."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from ..._base.bridge import run_to_completion
from .._blobs import HIDDEN_PREFIX
from .._folder_blobs import FolderBlobs
from ..local_file_storage import LocalFileStorage
from ..storage import StorageSearchResult
from .keyword import STOP_WORDS, tokenize

# Every row has its folder, so that storages can share one database.
_OPEN = """
    PRAGMA secure_delete = ON;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS indexed_files (id INTEGER PRIMARY KEY, root, key, stamp, UNIQUE (root, key));
    CREATE VIRTUAL TABLE IF NOT EXISTS indexed_text USING fts5(key, body, tokenize = 'porter unicode61');
"""
_SEARCH = """
    SELECT file.key, -bm25(indexed_text) AS relevance
    FROM indexed_text JOIN indexed_files AS file ON file.id = indexed_text.rowid
    WHERE indexed_text MATCH ? AND file.root = ? ORDER BY relevance DESC, file.key
"""


@dataclass
class Bm25SearchStrategyConfig:
    """The settings of a `Bm25SearchStrategy`.

    Attributes:
        db_path: The index's file. By default that is a hidden one in the storage's folder.
    """

    db_path: str | None = None


class Bm25SearchStrategy:
    """Finds the entries that hold every word of the query, or a word that starts with it.

    A search first takes in the files that were changed behind the storage's back, so the index is safe to delete.

    Args:
        config: Says where the index is kept.
    """

    requires_host_fs: Literal[True] = True

    def __init__(self, config: Bm25SearchStrategyConfig | None = None) -> None:
        self._db_path = config and config.db_path

    async def index(self, storage: LocalFileStorage, key: str, data: bytes, **kwargs: Any) -> None:
        """Bring the index up to date with the key's file.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            key: The entry's key within that storage.
            data: Not used, since the file is read.
            **kwargs: Accepted, and not used.
        """
        await run_to_completion(self._refresh, storage.blobs, key)

    async def remove(self, storage: LocalFileStorage, key: str) -> None:
        """Drop a deleted entry from the index.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            key: The entry's key within that storage.
        """
        await run_to_completion(self._refresh, storage.blobs, key)

    async def search(self, storage: LocalFileStorage, query: str, **kwargs: Any) -> list[StorageSearchResult]:
        """Give the entries that match, best first, with scores between 0 and 1.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            query: What to look for, in plain words.
            **kwargs: Accepted, and not used.
        """
        terms = " ".join(f'"{word}"*' for word in tokenize(query) - STOP_WORDS)  # Quoted, so that none is an operator.
        return await run_to_completion(self._search, storage.blobs, terms) if terms else []

    async def close(self) -> None:
        """Do nothing, since no connection stays open between calls."""

    def _refresh(self, folder: FolderBlobs, key: str) -> None:
        with self._transaction(folder) as db:
            _reindex(db, folder, key)

    def _search(self, folder: FolderBlobs, terms: str) -> list[StorageSearchResult]:
        with self._transaction(folder) as db:
            known = dict(db.execute("SELECT key, stamp FROM indexed_files WHERE root = ?", [folder.root]))
            for key in {*known, *folder.list()}:
                if known.get(key) != _stamp(folder, key):
                    _reindex(db, folder, key)
            rows = db.execute(_SEARCH, [terms, folder.root])
            return [StorageSearchResult(key, relevance / (1 + relevance)) for key, relevance in rows]

    @contextmanager
    def _transaction(self, folder: FolderBlobs) -> Iterator[sqlite3.Connection]:
        path = self._db_path or folder.locate(HIDDEN_PREFIX + "search.sqlite")
        if not os.path.exists(path):  # SQLite would let everyone read it.
            home, name = os.path.split(path)
            FolderBlobs(home).write(name, b"", overwrite=False)
        with closing(sqlite3.connect(path, timeout=30)) as db, db:
            db.executescript(_OPEN)
            yield db


def _stamp(folder: FolderBlobs, key: str) -> str | None:
    """Give what changes whenever the file does, or None for one that is gone or is a dot file."""
    if "/." not in "/" + key:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.stat(folder.locate(key))
            return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
    return None


def _reindex(db: sqlite3.Connection, folder: FolderBlobs, key: str) -> None:
    for (row,) in db.execute("SELECT id FROM indexed_files WHERE root = ? AND key = ?", [folder.root, key]).fetchall():
        db.execute("DELETE FROM indexed_files WHERE id = ?", [row])
        db.execute("DELETE FROM indexed_text WHERE rowid = ?", [row])
    # The stamp is taken first, so a file that changes during the read is read again next time.
    if (stamp := _stamp(folder, key)) and (data := folder.read(key)) is not None:
        row = db.execute("INSERT INTO indexed_files VALUES (NULL, ?, ?, ?)", [folder.root, key, stamp]).lastrowid
        text = data.decode(errors="replace")
        db.execute("INSERT INTO indexed_text (rowid, key, body) VALUES (?, ?, ?)", [row, key, text])
