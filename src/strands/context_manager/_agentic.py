"""`context_manager="agentic"`: the model is told how full its window is, and gets tools to make room."""

from typing import TYPE_CHECKING, Any, Literal

from .._history.boundaries import MessageType, holds, matches_message_type
from .._history.pins import pin_message, unpin_message
from ..injection._delivery import with_trailing_text
from ..middleware.stages import InvokeModelContext, InvokeModelStage
from ..models._model_info import DEFAULT_CONTEXT_WINDOW_LIMIT
from ..tools.decorator import tool
from ..types.tools import ToolContext
from ._manager import ContextManager
from ._methods import Drop, Method, Summarize
from ._offload import standard_strategies
from ._spans import is_request, removable
from ._types import ContextState

if TYPE_CHECKING:
    from ..agent.agent import Agent

_KEEP_RECENT = 10
_KEEP_AT_LEAST = 2


class AgenticContextManager(ContextManager):
    """Steps in by itself only for very large results and a full window."""

    def __init__(self) -> None:
        super().__init__(strategies=standard_strategies(8000, 1.0))

    def init_agent(self, agent: "Agent") -> None:
        super().init_agent(agent)
        agent.add_middleware(InvokeModelStage.Input, _show_usage)

    @tool(context=True)
    async def summarize_context(
        self,
        tool_context: ToolContext,
        keep_recent: int | None = None,
        summary_ratio: float | None = None,
        message_type: MessageType | None = None,
    ) -> str:
        """Free space by condensing the oldest messages. Choose this when their gist still matters.

        Args:
            keep_recent: How many of the latest messages to leave alone; 10 unless set.
            summary_ratio: The share of the conversation to condense, from 0.1 to 0.8; 0.3 unless set.
            message_type: "tools" for tool calls and results only, "messages" for the rest only, or "all".
        """
        agent: Any = tool_context.agent
        share = 0.3 if summary_ratio is None else min(max(summary_ratio, 0.1), 0.8)
        method = Summarize({"model": agent.aux_model})
        return await self._make_room(tool_context, method, int(len(agent.messages) * share), keep_recent, message_type)

    @tool(context=True)
    async def truncate_context(
        self, tool_context: ToolContext, keep_recent: int | None = None, message_type: MessageType | None = None
    ) -> str:
        """Free space by removing older messages with no summary. Choose this when you are done with them.

        Args:
            keep_recent: How many of the latest messages to leave alone; 10 unless set.
            message_type: "tools" for tool calls and results only, "messages" for the rest only, or "all".
        """
        return await self._make_room(tool_context, Drop(), len(tool_context.agent.messages), keep_recent, message_type)

    @tool(context=True)
    async def pin_context(
        self,
        tool_context: ToolContext,
        select: Literal["last_turn"] | int | list[int],
        filter: Literal["user", "assistant", "tools"] | None = None,
        action: Literal["pin", "unpin"] = "pin",
    ) -> str:
        """Keep messages word for word, whatever is later condensed or removed. Pins take up room, so use few.

        Args:
            select: "last_turn", a number of latest messages, or a list of positions counted from 0.
            filter: Narrow that to the user's text, your own text, or tool calls and results.
            action: "unpin" lifts an earlier pin.
        """
        messages = tool_context.agent.messages
        positions = range(len(messages))
        if isinstance(select, list):
            chosen = [at for at in positions if at in select]
        elif isinstance(select, int):
            chosen = [at for at in positions if at >= len(messages) - select]
        else:
            chosen = list(positions[max((at for at in positions if is_request(messages[at])), default=0) :])
        if filter == "tools":
            chosen = [at for at in chosen if matches_message_type(messages[at], "tools")]
        elif filter:
            chosen = [at for at in chosen if messages[at]["role"] == filter and holds(messages[at], "text")]
        for at in chosen:
            (pin_message if action == "pin" else unpin_message)(messages, at)
        return f"{action.capitalize()}ned {len(chosen)} of the {len(messages)} messages."

    async def _make_room(
        self, call: ToolContext, method: Method, oldest: int, keep_recent: int | None, kind: MessageType | None
    ) -> str:
        agent: Any = call.agent
        messages, usage = agent.messages, call.invocation_context
        kept = _KEEP_RECENT if keep_recent is None else max(keep_recent, _KEEP_AT_LEAST)
        before = len(messages)
        allowed = {at for at in range(before - kept) if matches_message_type(messages[at], kind or "all")}
        steps = [step for step in removable(messages, allowed) if step.start <= oldest]
        if not steps:
            return (
                f"Nothing changed: all {before} messages are recent, pinned, of another type or needed for this turn."
            )
        state = ContextState(messages, agent, 0.0, False, self.archive_for(agent), usage and usage.auxiliary())
        if not await method.remove(state, steps):
            return f"Nothing changed: the {method.name} step could not make these messages any smaller."
        return f"Done. The conversation went from {before} messages to {len(messages)}."


def _show_usage(call: InvokeModelContext) -> InvokeModelContext:
    if (used := call.projected_input_tokens) is None:
        return call
    window = call.model.context_window_limit or DEFAULT_CONTEXT_WINDOW_LIMIT
    gauge = {
        "used": f"{used:,} / {window:,} tokens ({used / window:.1%})",
        "remaining": f"~{max(window - used, 0):,} tokens",
    }
    rows = "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in gauge.items())
    return with_trailing_text(call, f"<context-status>\n{rows}</context-status>")
