"""The options of `FileMemoryStore`."""

from ...memory.types import MemoryStoreConfig
from ...storage.storage import Storage


class FileMemoryStoreConfig(MemoryStoreConfig, total=False):
    """The files go under `memory/<name>/` in `storage`, or straight into it if it is a namespace."""

    storage: Storage
