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
    """A call begins. A hook may set `messages` and `cancel`.

    Attributes:
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        messages: The prompt, as the messages that are about to join the history. It is empty on a resume, and None in
            the deprecated `structured_output`.
        cancel: True or a string ends the call before the model is asked. The string becomes the reply.
    """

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
    """A call has ended, paused or failed. A hook may set `resume`.

    Attributes:
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        result: What the caller is about to get, or None if the call raised.
        resume: A prompt, or answers to the pause, with which the agent goes on before it returns to the caller.
    """

    _writable = ("resume",)
    _unwinds = True

    invocation_state: dict[str, Any] = field(default_factory=dict)
    result: AgentResult | None = None
    resume: AgentInput = None


@dataclass
class MessageAddedEvent(HookEvent[AgentT]):
    """The agent has appended a message to its history.

    Attributes:
        message: The very object that is now in `agent.messages`.
    """

    message: Message


@dataclass
class MessageUpdatedEvent(HookEvent[AgentT]):
    """The agent has replaced the message that has this tracking id.

    Attributes:
        tracking_id: The `tracking_id` of the message that was replaced.
        message: What now stands in its place.
    """

    tracking_id: str
    message: Message


@dataclass
class BeforeModelCallEvent(HookEvent, Askable):
    """The model is about to be called. A hook may set `cancel`, or pause the run with `interrupt`.

    Attributes:
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        projected_input_tokens: An estimate of the request's size, or None if none could be made.
        cancel: True or a string ends the turn without the call. The string becomes the reply.
    """

    _writable = ("cancel",)
    _asks_as = BEFORE_MODEL

    invocation_state: dict[str, Any] = field(default_factory=dict)
    projected_input_tokens: int | None = None
    cancel: bool | str = False


@dataclass
class AfterModelCallEvent(HookEvent):
    """A model call has succeeded or failed. A hook may set `retry`.

    Attributes:
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        stop_response: The reply, or None if the call failed.
        exception: What the call raised, or None if it succeeded.
        retry: True discards the reply or the error, and calls the model again.
        attempt_count: Which try of this request it was, from 1.
    """

    @dataclass
    class ModelStopResponse:
        """A finished reply.

        Attributes:
            message: What the model wrote. It has not joined the history yet.
            stop_reason: Why the model stopped, such as "end_turn" or "tool_use".
        """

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
        """Sleep, unless the agent is cancelled first. If a retry follows, the stream tells of the delay.

        Args:
            seconds: How long to sleep. Set `retry` as well, since this does not.
        """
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
    """A batch of tool calls is about to run. A hook may set `cancel`, or pause the run with `interrupt`.

    Attributes:
        message: The model's reply, whose `toolUse` blocks are the calls.
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        cancel: True or a string gives each call an error result, and runs none. The string is the result's text.
    """

    _writable = ("cancel",)
    _asks_as = BEFORE_TOOLS

    message: Message
    invocation_state: dict[str, Any]
    cancel: bool | str = False


@dataclass
class AfterToolsEvent(HookEvent):
    """A batch of tool calls has ended, paused or failed. A hook may set `end_turn`.

    Attributes:
        message: A user message with a `toolResult` block for each call that has finished.
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        end_turn: A true value ends the turn without another model call. Text or blocks become the reply.
    """

    _writable = ("end_turn",)
    _unwinds = True

    message: Message
    invocation_state: dict[str, Any]
    end_turn: bool | str | list[ContentBlock] = False


@dataclass
class BeforeToolCallEvent(HookEvent[AgentT], Askable):
    """A tool is about to run. A hook may set `selected_tool`, `tool_use` and `cancel_tool`, or call `interrupt`.

    Attributes:
        selected_tool: The tool that will run, or None if the agent has none of that name.
        tool_use: A copy of the model's call. Edits to its "input" reach the tool, and leave the history alone.
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        cancel_tool: True or a string gives the call an error result, and the tool does not run. The string is the
            result's text.

    Example:
        def confirm_deletes(event: BeforeToolCallEvent) -> None:
            if event.tool_use["name"] != "delete_file":
                return
            if event.interrupt("confirm", reason=event.tool_use["input"]) != "yes":
                event.cancel_tool = "The user said no."

        agent = Agent(hooks=[confirm_deletes])
    """

    _writable = ("selected_tool", "tool_use", "cancel_tool")
    _asks_as = BEFORE_TOOL

    selected_tool: AgentTool | None
    tool_use: ToolUse
    invocation_state: dict[str, Any]
    cancel_tool: bool | str = False


@dataclass
class AfterToolCallEvent(HookEvent[AgentT], Askable):
    """A tool call has a result. A hook may set `result` and `retry`. A pause here does not run the tool again.

    Attributes:
        selected_tool: The tool that was chosen, or None if the agent has none of that name.
        tool_use: The call, with any edits that hooks made before it ran.
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
        result: What the model is about to be told.
        exception: What the tool raised, if the result reports that.
        cancel_message: The text of the refusal, if the call was cancelled before it ran.
        duration: How many seconds the tool took, or None if it did not run.
        retry: True discards the result, and runs the call again.
    """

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
    """An event of a Graph or Swarm as a whole.

    Attributes:
        source: The Graph or Swarm in which it happens.
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
    """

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
    """An event of one node.

    Attributes:
        source: The Graph or Swarm that the node belongs to.
        node_id: The node's key in `source.nodes`.
        invocation_state: The dict that the caller passed, which hooks and tools share. The model never sees it.
    """

    source: MultiAgentBase
    node_id: str
    invocation_state: dict[str, Any] | None = None


@dataclass
class BeforeNodeCallEvent(_NodeEvent, Askable):
    """A node is about to run. A hook may set `cancel_node`, or pause the run with `interrupt`.

    Attributes:
        cancel_node: True or a string fails the node, which then does not run. The string is the reason.
    """

    _writable = ("cancel_node",)
    _asks_as = BEFORE_NODE

    cancel_node: bool | str = False

    def _subject(self) -> str:
        return name_hash(self.node_id)


@dataclass
class AfterNodeCallEvent(_NodeEvent):
    """A node has ended."""

    _unwinds = True
