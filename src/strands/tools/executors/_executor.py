"""The interface of executors."""

from __future__ import annotations

import abc
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from ..._base.flow import Events
from ..._base.overrides import ChecksOverrides

if TYPE_CHECKING:
    from ...types._invocation_context import InvocationContext
    from ...types.events import TypedEvent
    from ...types.tools import ToolResult, ToolUse
    from .._call import ToolCall


class ToolExecutor(ChecksOverrides, abc.ABC):
    """Decides when the calls of one batch run. Subclass it, and implement `run`."""

    @abc.abstractmethod
    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        """Await `call.run()` for the calls whose `result` is None. After a pause, all calls are passed again.

        Args:
            calls: The batch, in the order of the model's request.
            streaming: Somebody reads the events, so a call has to be awaited directly and not in a task of yours.
        """

    @staticmethod
    async def _stream(
        agent: Any,
        tool_use: ToolUse,
        tool_results: list[ToolResult],
        invocation_state: dict[str, Any],
        *,
        invocation_context: InvocationContext | None = None,
        call: ToolCall | None = None,
    ) -> AsyncGenerator[TypedEvent, None]:
        """Run one call through the agent's hooks and middleware, and yield its events.

        Other packages call this, and instrumentors wrap it. Its last event has the result, which is also added to
        `tool_results`, or else the questions that stopped the call. The loop passes the `call` that it keeps a record
        of. Without one, the call stands alone and cannot be resumed.
        """
        from .._call_stream import run_streamed

        source = Events(lambda: run_streamed(agent, tool_use, tool_results, invocation_state, invocation_context, call))
        async with aclosing(source.read()) as events:
            async for event in events:
                yield event


_OWN_STREAM = ToolExecutor._stream  # noqa: SLF001


def wrapped_stream() -> Any:
    """Give `ToolExecutor._stream` if an instrumentor has wrapped it. Otherwise a call is spared its generator."""
    stream = ToolExecutor._stream  # noqa: SLF001
    return None if stream is _OWN_STREAM else stream
