"""The options and results of `TestMemoryStore`. `__test__` keeps pytest from collecting them."""

from dataclasses import dataclass

from ...memory.types import MemoryStoreConfig


class TestMemoryStoreConfig(MemoryStoreConfig, total=False):
    """The arguments of `TestMemoryStore`.

    Attributes:
        persist: False keeps the entries in memory, and writes no file.
        path: The JSON file. By default `~/.strands/memory/<name>.json`.
    """

    persist: bool
    path: str


TestMemoryStoreConfig.__test__ = False  # type: ignore[attr-defined]


@dataclass
class TestMemoryAddResult:
    """What `TestMemoryStore.add` returns.

    Attributes:
        id: The id of the new entry, or of the one that already said the same.
    """

    __test__ = False

    id: str
