"""What an agent takes, and what hooks and tools may rely on it to have."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from typing_extensions import TypedDict

from .content import ContentBlock, Messages
from .interrupt import InterruptResponseContent

if TYPE_CHECKING:
    import threading

    from ..hooks.registry import HookCallback, HookRegistry
    from ..sandbox.base import Sandbox
    from ..storage.storage import Storage
    from ..telemetry.metrics import EventLoopMetrics
    from ..tools.registry import ToolRegistry
    from ._snapshot import Snapshot, SnapshotField, SnapshotPreset
    from .content import SystemContentBlock
    from .json_dict import JSONSerializableDict

AgentInput: TypeAlias = str | list[ContentBlock] | list[InterruptResponseContent] | Messages | None


class Limits(TypedDict, total=False):
    """Budgets for a call and the agents that it reaches. They are checked between cycles, so one may be overshot.

    Attributes:
        turns: The most cycles, each of which is a model call and the tools that it asks for.
        total_tokens: The most input and output tokens together.
        output_tokens: The most tokens that models may write.
        structured_output_attempts: The most tries at a structured output that may fail.
    """

    turns: int
    total_tokens: int
    output_tokens: int
    structured_output_attempts: int


class ConcurrentInvocationMode(str, Enum):
    """What a call does while the agent is busy: raise, or run on the same history with no protection."""

    THROW = "throw"
    UNSAFE_REENTRANT = "unsafe_reentrant"


class LocalAgent(Protocol):
    """What `Agent` and `BidiAgent` have in common."""

    name: str
    agent_id: str
    description: str | None
    hooks: HookRegistry
    tool_registry: ToolRegistry
    state: JSONSerializableDict
    messages: Messages
    system_prompt: str | None

    @property
    def model(self) -> Any: ...
    @property
    def event_loop_metrics(self) -> EventLoopMetrics: ...
    @property
    def system_prompt_content(self) -> list[SystemContentBlock] | None: ...
    @property
    def tool_names(self) -> list[str]: ...
    @property
    def tool(self) -> Any: ...
    @property
    def cancel_signal(self) -> threading.Event: ...
    @property
    def sandbox(self) -> Sandbox: ...
    @property
    def context_manager(self) -> Any: ...
    @property
    def storage(self) -> Storage | None: ...
    @property
    def session_id(self) -> str: ...

    def add_hook(self, callback: HookCallback[Any], event_type: Any = None, *, order: float = ...) -> None:
        """Register a callback.

        Args:
            callback: A sync or async function of one event.
            event_type: The event class, or a list of them. By default it is read from the callback's annotation.
            order: Callbacks with a lower number run first.
        """

    def load_snapshot(self, snapshot: Snapshot) -> None:
        """Take on the fields that the snapshot has, and keep the others.

        Args:
            snapshot: What `take_snapshot` gave, on this agent or another.
        """

    def cancel(
        self, *, message: str | None = None, after_current_tools: bool = False, cancel_background_tasks: bool = False
    ) -> None:
        """Stop the work in progress.

        Args:
            message: The reply with which the call ends.
            after_current_tools: Let the whole batch of tools finish first.
            cancel_background_tasks: Also stop the agent's background tasks, if it has any.
        """

    def take_snapshot(
        self,
        *,
        preset: SnapshotPreset | None = None,
        include: list[SnapshotField] | None = None,
        exclude: list[SnapshotField] | None = None,
        app_data: dict[str, Any] | None = None,
    ) -> Snapshot:
        """Copy the chosen parts of the agent.

        Args:
            preset: The fields to start from. "session" has all but the system prompt.
            include: Fields to add to the preset, such as "messages" or "system_prompt".
            exclude: Fields to leave out, even if the preset or `include` has them.
            app_data: Your own data, which is copied into the snapshot and never read.
        """
