"""The parts of an extraction: when it runs, what it sees, and what turns messages into facts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from typing_extensions import TypedDict

from ..types import Metadata

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...models.model import Model
    from ...types._invocation_context import InvocationContext
    from ...types.content import Message

MemoryContentBlockType = Literal[
    "text",
    "toolUse",
    "toolResult",
    "image",
    "document",
    "reasoningContent",
    "video",
    "guardContent",
    "citationsContent",
    "cachePoint",
]


@dataclass
class ExtractionResult:
    """One fact, as it is handed to a store's `add`.

    Attributes:
        content: The fact, in words that make sense by themselves.
        metadata: Further facts to store with it.
    """

    content: str
    metadata: Metadata | None = None


@dataclass
class ExtractorContext:
    """What the agent lends to an extractor.

    Attributes:
        default_model: The agent's `aux_model`, for an extractor that has no model of its own.
        invocation_context: Where the tokens of any model call should be counted.
    """

    default_model: Model | None = None
    invocation_context: InvocationContext | None = None


class Extractor(Protocol):
    """Finds what is worth keeping in a stretch of conversation."""

    async def extract(self, messages: list[Message], context: ExtractorContext | None = None) -> list[ExtractionResult]:
        """Give the facts. If this raises, the same messages come again with the next ones.

        Args:
            messages: The turns since the last save, without the blocks that the filter excludes.
            context: A model to fall back on, and where to count its tokens.
        """


@dataclass
class MemoryMessageFilter:
    """The kinds of block that never reach an extractor or a store.

    Attributes:
        exclude: Keys of content blocks, such as "toolResult".
    """

    exclude: list[MemoryContentBlockType]


DEFAULT_MEMORY_MESSAGE_FILTER = MemoryMessageFilter(exclude=["toolUse", "toolResult"])


class _Fire(Protocol):
    def __call__(self, invocation_context: InvocationContext | None = None) -> None: ...


@dataclass
class ExtractionTriggerContext:
    """What a trigger works with.

    Attributes:
        agent: The agent to add hooks to.
        fire: Starts saving what the agent has said and heard since the last save, and does not wait for it.
    """

    agent: Agent
    fire: _Fire


class ExtractionTrigger(ABC):
    """Decides when to save. One trigger may serve several agents and stores, so keep its state inside `attach`."""

    name: str

    @abstractmethod
    def attach(self, context: ExtractionTriggerContext) -> None:
        """Add the hooks that call `context.fire`.

        Args:
            context: One agent, and the function that saves its conversation to one store.
        """


class ExtractionConfig(TypedDict, total=False):
    """When and how a store is given the conversation.

    Attributes:
        trigger: When to save. By default, after every fifth invocation.
        extractor: Turns messages into facts. By default they go to the store's `add_messages`, or else through a
            `ModelExtractor`.
        filter: The blocks to leave out. By default, tool calls and their results.
    """

    trigger: ExtractionTrigger | list[ExtractionTrigger]
    extractor: Extractor
    filter: MemoryMessageFilter
