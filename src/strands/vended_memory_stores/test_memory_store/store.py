"""The store in one JSON file."""

import json
import os
import re
import uuid
from datetime import datetime, timezone
from typing import Any

from typing_extensions import Unpack

from ...memory.types import MemoryEntry, Metadata, SearchOptions
from ...storage.in_memory_storage import InMemoryStorage
from ...storage.local_file_storage import LocalFileStorage
from ...storage.search.keyword import token_overlap_score, tokenize
from .._base import DEFAULT_MAX_SEARCH_RESULTS as DEFAULT_MAX_SEARCH_RESULTS
from .._base import RewritingStore
from .types import TestMemoryAddResult, TestMemoryStoreConfig

RELEVANCE_SCORE_KEY = "_relevanceScore"


class TestMemoryStore(RewritingStore):
    """Ranks entries by the words they share with the query. Every call reads the whole file, so keep it small.

    Args:
        **store_config: The settings that `TestMemoryStoreConfig` lists, of which `name` is required.

    Raises:
        ValueError: The name is blank, or `path` names no file.
    """

    __test__ = False

    def __init__(self, **store_config: Unpack[TestMemoryStoreConfig]) -> None:
        super().__init__(store_config)
        plain_name = re.sub(r"\.\.|[^\w.-]", "_", self.name, flags=re.ASCII)
        path = store_config.get("path")
        self._path = os.path.expanduser(f"~/.strands/memory/{plain_name}.json" if path is None else path)
        folder, self._file = os.path.split(self._path)
        if not self._file.strip():
            raise ValueError(f"path must not be empty, and has to name a file: {path!r}")
        self._folder = LocalFileStorage(folder or ".") if store_config.get("persist", True) else InMemoryStorage()

    async def search(self, query: str, options: SearchOptions | None = None) -> list[MemoryEntry]:
        """Give the best matches, and of equal ones the newest first.

        Args:
            query: What to look for, in plain words.
            options: How many entries to give. By default the store's `max_search_results`, or else 10.
        """
        limit = self._limit(options)
        words = tokenize(query)
        records = sorted(await self._records(), key=lambda record: record["createdAt"])
        ranked = sorted((token_overlap_score(words, record["content"]), age) for age, record in enumerate(records))
        return [
            MemoryEntry(
                records[age]["content"], None, {**(records[age].get("metadata") or {}), RELEVANCE_SCORE_KEY: score}
            )
            for score, age in ranked[: -limit - 1 : -1]
            if score
        ]

    async def add(self, content: str, metadata: Metadata | None = None) -> TestMemoryAddResult:
        """Keep an entry, unless one says the same already.

        Args:
            content: The fact. Space around it does not make it a different one.
            metadata: JSON values that searches give back with the entry.

        Raises:
            ValueError: The content is blank, the store is not writable, or its file is damaged.
        """
        async with self._adding(content):
            records = await self._records()
            record = next((each for each in records if each["content"].strip() == content.strip()), None)
            if record is None:
                now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
                record = {"id": str(uuid.uuid4()), "content": content, "createdAt": now}
                records.append(record if metadata is None else record | {"metadata": metadata})
                await self._folder.write(self._file, json.dumps(records, ensure_ascii=False, indent=2).encode())
        return TestMemoryAddResult(record["id"])

    async def _records(self) -> list[dict[str, Any]]:
        try:
            records = json.loads(await self._folder.read(self._file) or b"[]")
        except ValueError as error:
            raise ValueError(f"{self._path} holds invalid JSON: {error}") from error
        if not isinstance(records, list):
            raise ValueError(f"{self._path} is no memory file: expected a JSON array")
        if not all(map(_is_record, records)):
            raise ValueError(f"In {self._path}, each record must have string id, content and createdAt fields")
        return records


def _is_record(value: Any) -> bool:
    match value:
        case {"id": str(), "content": str(), "createdAt": str()}:
            return isinstance(value.get("metadata") or {}, dict)
    return False


def _entry(record: dict[str, Any], score: int) -> MemoryEntry:
    return MemoryEntry(record["content"], metadata={**(record.get("metadata") or {}), RELEVANCE_SCORE_KEY: score})
