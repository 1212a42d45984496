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
    """One fact, as it is handed to a store's `add`."""

    content: str
    metadata: Metadata | None = None


@dataclass
class ExtractorContext:
    """The agent's `aux_model`, and the context that any model usage should be counted in."""

    default_model: Model | None = None
    invocation_context: InvocationContext | None = None


class Extractor(Protocol):
    """Finds what is worth keeping in a stretch of conversation."""

    async def extract(self, messages: list[Message], context: ExtractorContext | None = None) -> list[ExtractionResult]:
        """Give the facts. If this raises, the same messages come again with the next ones."""


@dataclass
class MemoryMessageFilter:
    """The kinds of block that never reach an extractor or a store."""

    exclude: list[MemoryContentBlockType]


DEFAULT_MEMORY_MESSAGE_FILTER = MemoryMessageFilter(exclude=["toolUse", "toolResult"])


class _Fire(Protocol):
    def __call__(self, invocation_context: InvocationContext | None = None) -> None: ...


@dataclass
class ExtractionTriggerContext:
    """`fire` starts saving what the agent has said and heard since the last save, and does not wait for it."""

    agent: Agent
    fire: _Fire


class ExtractionTrigger(ABC):
    """Decides when to save. One trigger may serve several agents and stores, so keep its state inside `attach`."""

    name: str

    @abstractmethod
    def attach(self, context: ExtractionTriggerContext) -> None:
        """Add the hooks that call `context.fire`."""


class ExtractionConfig(TypedDict, total=False):
    """By default: every fifth invocation, without tool traffic, to `add_messages` or else through `ModelExtractor`."""

    trigger: ExtractionTrigger | list[ExtractionTrigger]
    extractor: Extractor
    filter: MemoryMessageFilter
