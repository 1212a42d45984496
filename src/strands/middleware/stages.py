"""The two stages, with what their handlers get and give."""

from __future__ import annotations

import dataclasses
import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from ..interrupt._askable import Askable, bind
from ..interrupt._question import MIDDLEWARE
from ..types.events import ModelStopReason, ToolResultEvent, TypedEvent
from .types import MiddlewareStage

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..interrupt._attempt import Attempt
    from ..models.model import Model
    from ..types._invocation_context import InvocationContext
    from ..types.agent import LocalAgent
    from ..types.content import Messages, SystemPrompt
    from ..types.tools import AgentTool, ToolChoice, ToolSpec, ToolUse


class _Replaceable:
    def replace(self, **changes: Any) -> Self:
        """Give a shallow copy with some fields changed.

        Args:
            **changes: The new values, by field name.
        """
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]


@dataclass
class InvokeModelContext(_Replaceable):
    """One request to a model. The messages, the specs and the system prompt are copies, for this request alone.

    Attributes:
        agent: The agent that makes the call.
        messages: The history that will be sent. Edits do not reach `agent.messages`.
        system_prompt: The instructions that will be sent, as text or as blocks.
        tool_specs: The tools that the model will be offered.
        tool_choice: Forces a tool call. None leaves it to the model.
        invocation_state: The dict that the caller passed, which hooks and tools share.
        model: The model that will be called. Put another here to redirect this request alone.
        projected_input_tokens: An estimate of the request's size, if one was made.
        dynamic_trailing_blocks: How many blocks at the end of the last message differ with each request. A cache point
            is put before them.
        structured_output_model: The pydantic model that the provider is to make the reply fit, if there is one.
        invocation_context: The usage and limits of the request that the call belongs to.
    """

    agent: LocalAgent
    messages: Messages
    system_prompt: SystemPrompt
    tool_specs: list[ToolSpec]
    tool_choice: ToolChoice | None
    invocation_state: dict[str, Any]
    model: Model
    projected_input_tokens: int | None = None
    dynamic_trailing_blocks: int = 0
    structured_output_model: type[BaseModel] | None = None
    invocation_context: InvocationContext | None = field(repr=False, default=None)


@dataclass
class MiddlewareInterruptResult:
    """What `ExecuteToolContext.interrupt` gives on resume.

    Attributes:
        response: The answer to the question.
    """

    response: Any


@dataclass
class ExecuteToolContext(_Replaceable):
    """One tool call that the hooks have let through.

    Attributes:
        agent: The agent that makes the call.
        tool: The tool that will run, or None if the model named an unknown one.
        tool_use: The call's id, name and input, as the hooks have left them.
        invocation_state: The dict that the caller passed, which hooks and tools share.
        cancel_signal: Set when the call is to stop early.
        invocation_context: The usage and limits of the request that the call belongs to.
    """

    agent: LocalAgent
    tool: AgentTool | None
    tool_use: ToolUse
    invocation_state: dict[str, Any]
    cancel_signal: threading.Event = field(repr=False)
    invocation_context: InvocationContext | None = field(repr=False, default=None, kw_only=True)
    _attempt: Attempt | None = field(repr=False, default=None, kw_only=True, compare=False)

    def interrupt(
        self, name: str, *, reason: Any = None, response: Any = None, **options: Any
    ) -> MiddlewareInterruptResult:
        """Pause the call with a question, as a hook would. The answer comes back as `.response`.

        Args:
            name: Together with `reason`, it tells this question from others about the same call.
            reason: What the person needs to know to answer.
            response: An answer that is known already. The run does not pause then.
            **options: `response_model`, `expires_in` and `exact`, as for a hook's `interrupt`.
        """
        return MiddlewareInterruptResult(_Asker(self, self._attempt).interrupt(name, reason, response, **options))


class _Asker(Askable):
    _asks_as = MIDDLEWARE

    def __init__(self, context: ExecuteToolContext, current: Attempt | None) -> None:
        self.agent = context.agent
        self.tool_use = context.tool_use
        bind(self, current)


@dataclass
class InvokeModelResult:
    """What a handler of `InvokeModelStage.Output` gets and gives back.

    Attributes:
        result: The model's message, with its stop reason, usage and metrics.
    """

    result: ModelStopReason


@dataclass
class ExecuteToolResult:
    """What a handler of `ExecuteToolStage.Output` gets and gives back.

    Attributes:
        result: The event that holds the tool's result.
    """

    result: ToolResultEvent


InvokeModelStage = MiddlewareStage[InvokeModelContext, InvokeModelResult, TypedEvent](
    "invokeModel", result_type=InvokeModelResult, result_event=ModelStopReason
)
ExecuteToolStage = MiddlewareStage[ExecuteToolContext, ExecuteToolResult, TypedEvent](
    "executeTool", result_type=ExecuteToolResult, result_event=ToolResultEvent
)
