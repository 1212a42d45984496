"""A call as a stream of typed events, which is how `ToolExecutor._stream` shows it to other packages."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.flow import hand_out
from ..types._events import ToolResultEvent
from ._direct import lone_call

if TYPE_CHECKING:
    from ..types._invocation_context import InvocationContext
    from ..types.tools import ToolResult, ToolUse
    from ._call import ToolCall


async def run_streamed(
    agent: Any,
    tool_use: ToolUse,
    results: list[ToolResult],
    invocation_state: dict[str, Any],
    context: InvocationContext | None,
    call: ToolCall | None,
) -> None:
    if call is None:
        middleware = getattr(agent, "_middleware_registry", None)
        async with lone_call(agent, tool_use, invocation_state, middleware=middleware, context=context) as call:
            await call.run_handing_out(tool_use, invocation_state)
    else:
        await call.run_handing_out(tool_use, invocation_state)
    if call.result is not None:
        results.append(call.result)
        await hand_out(ToolResultEvent(call.result, call.failure))
