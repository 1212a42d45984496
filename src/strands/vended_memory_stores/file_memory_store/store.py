"""The store of Markdown files."""

import hashlib
import logging
import re

from typing_extensions import Unpack

from ...memory.extraction.model_extractor import DEFAULT_SYSTEM_PROMPT, ModelExtractor
from ...memory.extraction.types import ExtractionConfig, ExtractionResult, ExtractorContext
from ...memory.types import MemoryEntry, Metadata, SearchOptions
from ...storage.local_file_storage import LocalFileStorage
from ...storage.storage import Storage, StorageSearchResult, _resolve_namespace
from ...types.content import Message
from ...types.exceptions import StorageError
from .._base import RewritingStore
from .types import FileMemoryStoreConfig

logger = logging.getLogger(__name__)

_NAME_LENGTH = 50


class FileMemoryStore(RewritingStore):
    """An entry's first line is its topic, and names its file. A later entry on that topic adds its new lines.

    Args:
        **config: The settings that `FileMemoryStoreConfig` lists, of which `name` is required.

    Raises:
        ValueError: The name is blank, or `max_search_results` is below 1.
    """

    def __init__(self, **config: Unpack[FileMemoryStoreConfig]) -> None:
        super().__init__(config)
        given = config.get("storage")
        self._files = _resolve_namespace(LocalFileStorage() if given is None else given, f"memory/{self.name}")
        if self.extraction is not None and self.extraction is not False:
            chosen: ExtractionConfig = {} if self.extraction is True else self.extraction
            self.extraction = {**chosen, "extractor": chosen.get("extractor") or _TopicExtractor(self._files)}

    async def search(self, query: str, options: SearchOptions | None = None) -> list[MemoryEntry]:
        """Give whole files, as the storage ranks them, with `path` and `score` as metadata.

        Args:
            query: What to look for, in plain words.
            options: How many entries to give. By default the store's `max_search_results`, or else 10.
        """
        limit = self._limit(options)
        entries: list[MemoryEntry] = []
        for hit in await self._files.search(query):
            if len(entries) < limit and (text := await self._text_of(hit)):
                entries.append(MemoryEntry(text, metadata={"path": hit.key, "score": hit.score}))
        return entries

    async def add(self, content: str, metadata: Metadata | None = None) -> str:
        """Add an entry to the file of its topic, and return that file's key.

        Args:
            content: A line that names the topic, and then a line for each fact.
            metadata: Accepted, and not kept.

        Raises:
            ValueError: The content is blank, or the store is not writable.
        """
        async with self._adding(content):
            topic, *facts = content.strip().splitlines()
            key = _file_name(topic)
            known = _decoded(await self._files.read(key)).splitlines()
            # Two long first lines can share a file name, and then the second is a fact of its own.
            offered = facts if known and _words(known[0]) == _words(topic) else [topic, *facts]
            if fresh := [line for line in offered if line not in known]:
                await self._files.write(key, "\n".join([*known, *fresh]).encode(errors="replace"))
        return key

    async def _text_of(self, hit: StorageSearchResult) -> str:
        try:
            return _decoded(hit.data or await self._files.read(hit.key))
        except StorageError as error:
            logger.warning("Memory %r cannot be read, and is left out: %s", hit.key, error)
            return ""


class _TopicExtractor:
    """Shows the model the topics on file, so that it extends them and does not start near-duplicates."""

    def __init__(self, files: Storage) -> None:
        self._files = files

    async def extract(self, messages: list[Message], context: ExtractorContext | None = None) -> list[ExtractionResult]:
        topics = [key.removesuffix(".md").replace("-", " ") for key in await self._files.list("")]
        layout = 'Write one note to a topic: a title line such as "# Travel", then a line for each fact.'
        reuse = f"Where it fits, take one of the titles already in use: {'; '.join(topics)}." if topics else ""
        prompt = "\n\n".join(filter(None, (DEFAULT_SYSTEM_PROMPT, layout, reuse)))
        return await ModelExtractor(system_prompt=prompt).extract(messages, context)


def _decoded(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", errors="replace").strip()


def _words(topic: str) -> list[str]:
    return re.sub(r"[^\w\s-]|_", "", topic.lower()).split()


def _file_name(topic: str) -> str:
    stem = "-".join(_words(topic))[:_NAME_LENGTH].strip("-")
    return (stem or "entry-" + hashlib.sha256(topic.encode(errors="replace")).hexdigest()[:12]) + ".md"
