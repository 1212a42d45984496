"""The strategy interface, and the settings of a context manager."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

from typing_extensions import TypedDict

from ._warn import warn_renamed

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..models.model import Model
    from ..storage.storage import Storage
    from ..types._invocation_context import InvocationContext
    from ..types.content import Messages
    from ._archive import Archive

ContextManagerStrategy = Literal["auto", "agentic"]
StrategyPresetName = str
OffloadTarget = Literal["*", "tool_results", "tool_result_errors", "assistant_text", "user_text", "media"] | list[str]


@dataclass
class ContextState:
    """What a strategy works on.

    Attributes:
        messages: The agent's own list. Edit it in place.
        agent: The agent whose history it is.
        utilization: The share of the context window that the next request would fill.
        overflow: The model has just refused the history as too long.
        archive: Where originals are kept, or None if they are not.
        invocation_context: Where to count the usage of any model call.
    """

    messages: Messages
    agent: Agent
    utilization: float
    overflow: bool = False
    archive: Archive | None = None
    invocation_context: InvocationContext | None = None

    @property
    def stash(self) -> Archive | None:
        """The old name of `archive`."""
        warn_renamed("ContextState.stash", "archive")
        return self.archive

    @stash.setter
    def stash(self, archive: Archive | None) -> None:
        warn_renamed("ContextState.stash", "archive")
        self.archive = archive


@runtime_checkable
class ContextStrategy(Protocol):
    """A step that runs before each model call and after an overflow. It may also have `init(agent, archive)`."""

    @property
    def name(self) -> str:
        """Identifies the strategy in logs."""

    async def apply(self, context: ContextState) -> bool:
        """Shrink the history if need be, and tell whether it changed.

        Args:
            context: The history to edit in place, and how full the window is.
        """


@runtime_checkable
class OffloadStrategy(ContextStrategy, Protocol):
    """A strategy that `Offload` builds."""

    def when(
        self,
        *,
        context_utilization: int | float | str | None = None,
        block_threshold: int | str | None = None,
        preserve_recent: int | str | None = None,
    ) -> OffloadStrategy:
        """Give a copy that acts only under these conditions. Each is a count, or a share such as `"70%"`.

        Args:
            context_utilization: Wait until the request is this large. A number up to 1 is a share too.
            block_threshold: Touch only blocks with more tokens than this.
            preserve_recent: Spare this many of the latest matching messages.

        Raises:
            ValueError: A value is out of range, such as a `context_utilization` of 80.
        """


class OffloadConditions(TypedDict, total=False):
    """When a strategy acts. Each is a count, or a share such as `"70%"`.

    Attributes:
        context_utilization: Wait until the request is this large. A number up to 1 is a share too.
        block_threshold: Touch only blocks with more tokens than this.
        preserve_recent: Spare this many of the latest matching messages.
    """

    context_utilization: int | float | str
    block_threshold: int | str
    preserve_recent: int | str


class TruncateConfig(TypedDict, total=False):
    """What stays of a block that is truncated.

    Attributes:
        preview_tokens: How much stays. The default is 1,000.
        preview: Which end stays. The default is both.
    """

    preview_tokens: int
    preview: Literal["head", "tail", "head_tail"]


class SummarizeConfig(TypedDict, total=False):
    """How a summary is written.

    Attributes:
        model: Writes the summary, in place of the agent's own.
        system_prompt: Replaces the built-in instructions.
    """

    model: Model
    system_prompt: str


class ArchiveConfig(TypedDict, total=False):
    """How the originals of offloaded content are kept.

    Attributes:
        storage: Where they go. The default is the agent's `storage`, or else memory.
        retrieval_tool: Whether the model gets a tool that fetches them.
    """

    storage: Storage
    retrieval_tool: bool


class ContextManagerConfig(TypedDict, total=False):
    """The arguments of `ContextManager`, which `Agent(context_manager=...)` also takes as a dict.

    Attributes:
        strategies: The strategies, or names of presets, in the order in which they run.
        archive: How originals are kept. False keeps none.
        stash: The old name of `archive`.
    """

    strategies: list[ContextStrategy | str]
    archive: ArchiveConfig | bool
    stash: ArchiveConfig | bool
