"""The store interface, and the settings of a memory manager."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from typing_extensions import Required, TypedDict

from ..injection.types import InjectionConfig

if TYPE_CHECKING:
    from ..types.content import Message, Messages
    from ..types.tools import AgentTool
    from .extraction.types import ExtractionConfig

Metadata = dict[str, Any]


@dataclass
class MemoryEntry:
    """Something remembered. The manager fills in `store_name`."""

    content: str
    store_name: str | None = None
    metadata: Metadata | None = None


@dataclass
class AddMessagesContext:
    """One number for each message. A retry repeats the numbers; a new `Agent` starts again from 0."""

    sequence_numbers: list[int] | None = None


class SearchOptions(TypedDict, total=False):
    """What a store is told about a search."""

    max_search_results: int


class MemoryStore(Protocol):
    """A place for memories. It needs a `name` and `search`; a writable one also `add`, `add_messages` or both.

    Attributes:
        description: Shown to the model, to help it choose among stores.
        max_search_results: The limit for searches that name none.
        extraction: Whether, and how, conversations are saved here without the model asking.
    """

    name: str
    description: str | None
    max_search_results: int | None
    writable: bool
    extraction: ExtractionConfig | bool | None

    async def search(self, query: str, options: SearchOptions | None = None) -> list[MemoryEntry]:
        """Give the matching entries, best first."""

    async def add(self, content: str, metadata: Metadata | None = None) -> Any:
        """Keep one fact."""
        raise NotImplementedError(f"{type(self).__name__} does not implement add, so it cannot keep single facts")

    async def add_messages(self, messages: list[Message], context: AddMessagesContext | None = None) -> Any:
        """Take raw turns, for a service that finds the facts itself. After a failure they are offered again."""
        raise NotImplementedError(f"{type(self).__name__} does not implement add_messages, so it cannot take turns")

    async def initialize(self) -> None:
        """Prepare, while an agent is being built. The event loop that runs this does not last."""
        return None

    def get_tools(self) -> list[AgentTool]:
        """Give any tools of the store's own."""
        return []


class MemoryStoreConfig(TypedDict, total=False):
    """The attributes of a `MemoryStore`, as a base for a store's constructor options."""

    name: Required[str]
    description: str
    max_search_results: int
    writable: bool
    extraction: ExtractionConfig | bool


class MemorySearchOptions(SearchOptions, total=False):
    """The limit holds for each store. Without `stores`, all are searched."""

    stores: list[str]


class MemoryAddOptions(TypedDict, total=False):
    """Without `stores`, the entry goes to each writable store that has `add`."""

    metadata: Metadata
    stores: list[str]


class MemoryToolConfig(TypedDict, total=False):
    """How a memory tool is presented to the model."""

    name: str
    description: str


class MemoryAddToolConfig(MemoryToolConfig, total=False):
    """`stores` limits where the model may write. Without `wait_for_writes`, a failed write is only logged."""

    stores: list[str | MemoryStore]
    wait_for_writes: bool


@dataclass
class InjectionQueryContext:
    """The messages that the model is about to be sent."""

    messages: Messages


@dataclass
class InjectionFormatContext:
    """The entries that the model is about to be shown."""

    entries: list[MemoryEntry]


class InjectionQueryCallback(Protocol):
    """Chooses what to search for, or gives None for no search."""

    def __call__(self, context: InjectionQueryContext, **kwargs: Any) -> str | None: ...


class InjectionFormatCallback(Protocol):
    """Lays out entries. Escaping them is up to the callback."""

    def __call__(self, context: InjectionFormatContext, **kwargs: Any) -> str: ...


InjectionQuery = Callable[[InjectionQueryContext], str | None] | InjectionQueryCallback
InjectionFormat = Callable[[InjectionFormatContext], str] | InjectionFormatCallback


class MemoryInjectionConfig(InjectionConfig, total=False):
    """How the model is reminded. `max_entries` counts over all stores, and is 5 unless set."""

    max_entries: int
    query: InjectionQuery
    format: InjectionFormat


class MemoryManagerConfig(TypedDict, total=False):
    """The arguments of `MemoryManager`, which `Agent(memory_manager=...)` also takes as a dict."""

    stores: Required[list[MemoryStore]]
    search_tool_config: MemoryToolConfig | bool
    add_tool_config: MemoryAddToolConfig | bool
    injection: MemoryInjectionConfig | bool
