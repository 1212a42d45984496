"""The options of `FileMemoryStore`."""

from ...memory.types import MemoryStoreConfig
from ...storage.storage import Storage


class FileMemoryStoreConfig(MemoryStoreConfig, total=False):
    """The arguments of `FileMemoryStore`.

    Attributes:
        storage: The files go under `memory/<name>/` in it, or straight into it if it is a namespace. By default it is
            the folder `./.strands/`.
    """

    storage: Storage
