"""The options and results of `TestMemoryStore`. `__test__` keeps pytest from collecting them."""

from dataclasses import dataclass

from ...memory.types import MemoryStoreConfig


class TestMemoryStoreConfig(MemoryStoreConfig, total=False):
    """The file is `path`, or else `~/.strands/memory/<name>.json`. With `persist=False` there is none."""

    persist: bool
    path: str


TestMemoryStoreConfig.__test__ = False  # type: ignore[attr-defined]


@dataclass
class TestMemoryAddResult:
    """The id of the new entry, or of the one that already said the same."""

    __test__ = False

    id: str
