"""Running a tool inside the handlers of `ExecuteToolStage`, which can change a call but not hide its pause."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from .._base.flow import Events
from ..interrupt._errors import StillRunning
from ..interrupt._question import Halt, questions_in
from ..middleware.stages import ExecuteToolContext, ExecuteToolStage
from ..types._events import ToolInterruptEvent, ToolResultEvent
from ._call_body import Ending
from ._call_site import CallSite, error_result

if TYPE_CHECKING:
    from ..interrupt._attempt import Attempt
    from ..types.tools import AgentTool, ToolUse


class WrappedCall:
    def __init__(self, site: CallSite, attempt: Attempt, run_tool: Callable[[ExecuteToolContext], Awaitable[Ending]]):
        self._site = site
        self._asking = attempt
        self._run_tool = run_tool
        self._ending: Ending | None = None
        self._escaped: BaseException | None = None

    async def run(self, tool: AgentTool | None, tool_use: ToolUse) -> Ending:
        try:
            ending = await self._drain(tool, tool_use)
        except BaseException as error:
            if (questions := questions_in(error)) is not None:
                ending = ToolInterruptEvent(tool_use, questions)
            elif isinstance(error, Exception):
                ending = ToolResultEvent(error_result(tool_use["toolUseId"], f"Error: {error}"), error)
            else:
                raise
        if self._escaped is not None:
            raise self._escaped
        if isinstance(self._ending, ToolInterruptEvent):
            return self._ending
        if isinstance(ending, ToolInterruptEvent):
            self._asking.adopt(ending.interrupts)
        return ending

    async def _drain(self, tool: AgentTool | None, tool_use: ToolUse) -> Ending:
        site, ending = self._site, None
        assert site.middleware is not None
        fields: Any = (site.run.host, tool, {**tool_use}, site.invocation_state, site.run.signal)
        context = ExecuteToolContext(*fields, invocation_context=site.context, _attempt=self._asking)
        async with aclosing(site.middleware.invoke(ExecuteToolStage, context, self._terminal)) as chain:
            async for event in chain:
                if isinstance(event, (ToolResultEvent, ToolInterruptEvent)):
                    ending = event
                elif site.emit is not None:
                    await site.show(event)
        if ending is None:
            raise RuntimeError("The ExecuteToolStage middleware did not yield a ToolResultEvent. Pass it on.")
        return ending

    def _terminal(self, context: ExecuteToolContext) -> Any:
        return Events(lambda: self._try(context)).read(lambda ending: ending)

    async def _try(self, context: ExecuteToolContext) -> Ending:
        """A handler may try again, unless the last try has paused, halted, or may still be running."""
        last = self._ending
        if self._escaped is not None:
            raise self._escaped
        if isinstance(last, ToolInterruptEvent) or (last is not None and isinstance(last.exception, StillRunning)):
            return last
        if last is not None or self._asking.record.is_running:  # A handler may have cancelled the last try.
            self._asking.record.start_over()
            self._asking.is_retry = True
        try:
            self._ending = await self._run_tool(context)
        except (Exception, Halt) as error:
            self._escaped = error
            raise
        return self._ending
