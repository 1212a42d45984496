"""The events of agents, Graphs and Swarms. Each class's `_writable` names what a hook may set."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken, Stopped, until_cancelled
from ..interrupt._askable import Askable
from ..interrupt._ids import name_hash
from ..interrupt._question import AFTER_TOOL, BEFORE_MODEL, BEFORE_NODE, BEFORE_TOOL, BEFORE_TOOLS
from ._base_event import AgentT, BaseHookEvent, HookEvent

if TYPE_CHECKING:
    from ..interrupt import Interrupt
    from ..multiagent.base import MultiAgentBase
    from ..types._agent_result import AgentResult
    from ..types.agent import AgentInput
    from ..types.content import ContentBlock, Message, Messages
    from ..types.event_loop import StopReason
    from ..types.tools import AgentTool, ToolResult, ToolUse


@dataclass
class AgentInitializedEvent(HookEvent[AgentT]):
    """The constructor is through. Callbacks for it cannot be async."""


@dataclass
class BeforeInvocationEvent(HookEvent):
    """A call begins. `messages` is its prompt; `cancel` ends it at once, with a string as the reply."""

    _writable = ("messages", "cancel")

    invocation_state: dict[str, Any] = field(default_factory=dict)
    messages: Messages | None = None
    cancel: bool | str = False


@dataclass
class BeforeAnswerEvent(HookEvent):
    """An answer has reached the top agent, Graph or Swarm. It is fired for each new answer before any is applied.

    Attributes:
        question: The question that it answers.
        response: A copy of the answer.
        by: Who has signed it, if anyone.
        invocation_state: That of the call which brought the answer.
        cancel: Set it to True or to a reason to refuse the whole list with a `PermissionError`.
    """

    _writable = ("cancel",)

    question: Interrupt
    response: Any
    by: str | None = None
    invocation_state: dict[str, Any] = field(default_factory=dict)
    cancel: bool | str = False


@dataclass
class AfterInvocationEvent(HookEvent):
    """A call has ended, with no `result` if it raised. Setting `resume` to a prompt makes it go on with that."""

    _writable = ("resume",)
    _unwinds = True

    invocation_state: dict[str, Any] = field(default_factory=dict)
    result: AgentResult | None = None
    resume: AgentInput = None


@dataclass
class MessageAddedEvent(HookEvent[AgentT]):
    """The agent has appended a message to its history."""

    message: Message


@dataclass
class MessageUpdatedEvent(HookEvent[AgentT]):
    """The agent has replaced the message that has this tracking id."""

    tracking_id: str
    message: Message


@dataclass
class BeforeModelCallEvent(HookEvent, Askable):
    """The model is about to be called. `cancel` ends the turn instead, with a string as the reply."""

    _writable = ("cancel",)
    _asks_as = BEFORE_MODEL

    invocation_state: dict[str, Any] = field(default_factory=dict)
    projected_input_tokens: int | None = None
    cancel: bool | str = False


@dataclass
class AfterModelCallEvent(HookEvent):
    """A model call has given a `stop_response` or an `exception`. `retry` discards either and calls again."""

    @dataclass
    class ModelStopResponse:
        message: Message
        stop_reason: StopReason

    _writable = ("retry",)
    _unwinds = True

    invocation_state: dict[str, Any] = field(default_factory=dict)
    stop_response: ModelStopResponse | None = None
    exception: Exception | None = None
    retry: bool = False
    attempt_count: int = 1

    async def wait_before_retry(self, seconds: float) -> None:
        """Sleep, unless the agent is cancelled first. If a retry follows, the stream tells of the delay."""
        self.__dict__["_waited"] = seconds
        signal = getattr(self.agent, "cancel_signal", None)
        with contextlib.suppress(Stopped):
            await until_cancelled(asyncio.sleep(seconds), signal if isinstance(signal, CancelToken) else CancelToken())

    def _restart_attempts(self) -> None:
        """Have the retry count as attempt 1. A router calls this when it changes the model."""
        self.__dict__["_restarted"] = True

    @property
    def _next_attempt(self) -> int:
        return 1 if "_restarted" in self.__dict__ else self.attempt_count + 1

    @property
    def waited(self) -> float | None:
        """The seconds that `wait_before_retry` was given, if it was called."""
        return self.__dict__.get("_waited")


@dataclass
class BeforeToolsEvent(HookEvent, Askable):
    """The calls in `message` are about to run. `cancel` gives each an error result instead."""

    _writable = ("cancel",)
    _asks_as = BEFORE_TOOLS

    message: Message
    invocation_state: dict[str, Any]
    cancel: bool | str = False


@dataclass
class AfterToolsEvent(HookEvent):
    """A batch has ended, paused or failed; `message` has its results. `end_turn` replies in the model's place."""

    _writable = ("end_turn",)
    _unwinds = True

    message: Message
    invocation_state: dict[str, Any]
    end_turn: bool | str | list[ContentBlock] = False


@dataclass
class BeforeToolCallEvent(HookEvent[AgentT], Askable):
    """A tool is about to run, on a copy of the model's call. `cancel_tool` gives an error result instead."""

    _writable = ("selected_tool", "tool_use", "cancel_tool")
    _asks_as = BEFORE_TOOL

    selected_tool: AgentTool | None
    tool_use: ToolUse
    invocation_state: dict[str, Any]
    cancel_tool: bool | str = False


@dataclass
class AfterToolCallEvent(HookEvent[AgentT], Askable):
    """A call has a result, which a hook may replace. `retry` runs it again; a pause here does not."""

    _writable = ("result", "retry")
    _unwinds = True
    _asks_as = AFTER_TOOL

    selected_tool: AgentTool | None
    tool_use: ToolUse
    invocation_state: dict[str, Any]
    result: ToolResult
    exception: Exception | None = None
    cancel_message: str | None = None
    duration: float | None = None
    retry: bool = False


@dataclass
class _OrchestratorEvent(BaseHookEvent):
    source: MultiAgentBase
    invocation_state: dict[str, Any] | None = None


@dataclass
class MultiAgentInitializedEvent(_OrchestratorEvent):
    """A Graph or Swarm has been built."""


@dataclass
class BeforeMultiAgentInvocationEvent(_OrchestratorEvent):
    """A Graph or Swarm begins a call."""


@dataclass
class AfterMultiAgentInvocationEvent(_OrchestratorEvent):
    """A call of a Graph or Swarm has ended, in whatever way."""

    _unwinds = True


@dataclass
class _NodeEvent(BaseHookEvent):
    source: MultiAgentBase
    node_id: str
    invocation_state: dict[str, Any] | None = None


@dataclass
class BeforeNodeCallEvent(_NodeEvent, Askable):
    """A node is about to run. `cancel_node` fails it instead."""

    _writable = ("cancel_node",)
    _asks_as = BEFORE_NODE

    cancel_node: bool | str = False

    def _subject(self) -> str:
        return name_hash(self.node_id)


@dataclass
class AfterNodeCallEvent(_NodeEvent):
    """A node has ended."""

    _unwinds = True
