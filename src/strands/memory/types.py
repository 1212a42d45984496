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
    """Something remembered.

    Attributes:
        content: The fact, as text for the model to read.
        store_name: The store in which it was found. The manager fills this in.
        metadata: Further facts that are stored with the entry, such as its source.
    """

    content: str
    store_name: str | None = None
    metadata: Metadata | None = None


@dataclass
class AddMessagesContext:
    """What a store needs in order to skip messages that it has seen.

    Attributes:
        sequence_numbers: One number for each message. A retry repeats the numbers, and a new `Agent` starts again from
            0.
    """

    sequence_numbers: list[int] | None = None


class SearchOptions(TypedDict, total=False):
    """What a store is told about a search.

    Attributes:
        max_search_results: The most entries that one store is to give.
    """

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
        """Give the matching entries, best first.

        Args:
            query: What to look for, in plain words.
            options: How many entries are wanted.
        """

    async def add(self, content: str, metadata: Metadata | None = None) -> Any:
        """Keep one fact.

        Args:
            content: The fact, in words that make sense by themselves.
            metadata: Further facts that are stored with the entry, such as its source.

        Raises:
            NotImplementedError: The store cannot keep single facts.
        """
        raise NotImplementedError(f"{type(self).__name__} does not implement add, so it cannot keep single facts")

    async def add_messages(self, messages: list[Message], context: AddMessagesContext | None = None) -> Any:
        """Take raw turns, for a service that finds the facts itself. After a failure they are offered again.

        Args:
            messages: The turns since the last save, without the blocks that the filter excludes.
            context: Numbers by which a message that is offered again can be recognised.

        Raises:
            NotImplementedError: The store cannot take turns.
        """
        raise NotImplementedError(f"{type(self).__name__} does not implement add_messages, so it cannot take turns")

    async def initialize(self) -> None:
        """Prepare, while an agent is being built. The event loop that runs this does not last."""
        return None

    def get_tools(self) -> list[AgentTool]:
        """Give any tools of the store's own."""
        return []


class MemoryStoreConfig(TypedDict, total=False):
    """The attributes of a `MemoryStore`, as a base for a store's constructor options.

    Attributes:
        name: How the model and your code choose this store. It has to be unique in a manager.
        description: Shown to the model, to help it choose among stores.
        max_search_results: The limit for searches that name none.
        writable: Whether anything may be added to it.
        extraction: Whether, and how, conversations are saved here without the model asking.
    """

    name: Required[str]
    description: str
    max_search_results: int
    writable: bool
    extraction: ExtractionConfig | bool


class MemorySearchOptions(SearchOptions, total=False):
    """Where a manager searches. The limit holds for each store.

    Attributes:
        stores: The names of the stores to search. By default, all.
    """

    stores: list[str]


class MemoryAddOptions(TypedDict, total=False):
    """Where and how a manager writes an entry.

    Attributes:
        metadata: Further facts that are stored with the entry, such as its source.
        stores: The names of the stores to write to. By default, each writable one that has `add`.
    """

    metadata: Metadata
    stores: list[str]


class MemoryToolConfig(TypedDict, total=False):
    """How a memory tool is presented to the model.

    Attributes:
        name: Replaces the built-in name, `search_memory` or `add_memory`.
        description: Replaces the built-in text that tells the model when to use the tool.
    """

    name: str
    description: str


class MemoryAddToolConfig(MemoryToolConfig, total=False):
    """How the tool that saves memories works.

    Attributes:
        stores: The stores, or their names, to which the model may write. By default, all writable ones.
        wait_for_writes: False lets the tool return before the write ends. A failed write is then only logged.
    """

    stores: list[str | MemoryStore]
    wait_for_writes: bool


@dataclass
class InjectionQueryContext:
    """The messages that the model is about to be sent.

    Attributes:
        messages: The history, from which to take the words to search for.
    """

    messages: Messages


@dataclass
class InjectionFormatContext:
    """The entries that the model is about to be shown.

    Attributes:
        entries: What the search found, cut to `max_entries`.
    """

    entries: list[MemoryEntry]


class InjectionQueryCallback(Protocol):
    """Chooses what to search for, or gives None for no search."""

    def __call__(self, context: InjectionQueryContext, **kwargs: Any) -> str | None:
        """Give the text to search for, or None for no search.

        Args:
            context: The messages of the coming model call.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


class InjectionFormatCallback(Protocol):
    """Lays out entries. Escaping them is up to the callback."""

    def __call__(self, context: InjectionFormatContext, **kwargs: Any) -> str:
        """Give the text that is added to the model call.

        Args:
            context: The entries that were found.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


InjectionQuery = Callable[[InjectionQueryContext], str | None] | InjectionQueryCallback
InjectionFormat = Callable[[InjectionFormatContext], str] | InjectionFormatCallback


class MemoryInjectionConfig(InjectionConfig, total=False):
    """How the model is reminded.

    Attributes:
        max_entries: The most entries to show, over all stores. The default is 5.
        query: Chooses what to search for, in place of the built-in choice.
        format: Lays the entries out as text, in place of the built-in layout.
    """

    max_entries: int
    query: InjectionQuery
    format: InjectionFormat


class MemoryManagerConfig(TypedDict, total=False):
    """The arguments of `MemoryManager`, which `Agent(memory_manager=...)` also takes as a dict.

    Attributes:
        stores: At least one, each with its own name.
        search_tool_config: The `search_memory` tool, which is on by default.
        add_tool_config: The `add_memory` tool, which is off by default.
        injection: The search before a model call, whose results go into that call alone. It is on by default.
    """

    stores: Required[list[MemoryStore]]
    search_tool_config: MemoryToolConfig | bool
    add_tool_config: MemoryAddToolConfig | bool
    injection: MemoryInjectionConfig | bool
