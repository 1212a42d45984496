"""What the ready-made stores have in common."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..memory.types import MemoryStore, MemoryStoreConfig, SearchOptions

DEFAULT_MAX_SEARCH_RESULTS = 10


def search_limit(store: MemoryStore, options: SearchOptions | None) -> int:
    limit = (options or {}).get("max_search_results", store.max_search_results)
    if limit is not None and limit <= 0:
        raise ValueError(f"max_search_results must be at least 1, not {limit}")
    return limit or DEFAULT_MAX_SEARCH_RESULTS


def check_new_entry(store: MemoryStore, content: str) -> None:
    if not store.writable:
        raise ValueError(f"Memory store {store.name!r} is not writable: it was built with writable=False")
    if not content.strip():
        raise ValueError("An entry's content must not be empty")


class RewritingStore(MemoryStore):
    """Takes the common settings, and lets one writer through at a time, whichever thread or event loop it is on.

    Args:
        config: The name and the other common settings. The store is writable unless they say otherwise.

    Raises:
        ValueError: The name is blank, or `max_search_results` is below 1.
    """

    def __init__(self, config: MemoryStoreConfig) -> None:
        self.name = config.get("name", "")
        if not self.name.strip():
            raise ValueError(f"{type(self).__name__}: name must not be empty, since it says where entries are kept")
        self.description = config.get("description")
        self.max_search_results = config.get("max_search_results")
        self.writable = config.get("writable", True)
        self.extraction = config.get("extraction")
        self._writing = threading.Lock()
        self._limit(None)

    def _limit(self, options: SearchOptions | None) -> int:
        return search_limit(self, options)

    @asynccontextmanager
    async def _adding(self, content: str) -> AsyncIterator[None]:
        check_new_entry(self, content)
        while not self._writing.acquire(blocking=False):
            await asyncio.sleep(0.002)
        try:
            yield
        finally:
            self._writing.release()
