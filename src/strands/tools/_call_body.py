"""A tool's own code as the body of a guarded step, and the result that each way of ending gives the model."""

from __future__ import annotations

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken
from ..interrupt._errors import StillRunning, errors_within
from ..interrupt._ids import child_prefix
from ..interrupt._lifecycle import CallEvent
from ..interrupt._question import TOOL, CascadedInterruptException, Interrupt
from ..interrupt._step import Failed, Forced, GuardedStep, Outcome, Paused, Returned, TimedOut
from ..types._events import ToolInterruptEvent, ToolResultEvent, ToolStreamEvent
from ..types.events import TypedEvent
from ..types.exceptions import ConcurrencyException
from ._call_record import OUTCOME_IS_UNKNOWN, tell_what_was_done
from ._call_site import CANCELLED, CallSite, error_result

if TYPE_CHECKING:
    from .._base.flow import Emit
    from ..interrupt._records import CallRecord
    from ..types.tools import AgentTool, ToolUse

logger = logging.getLogger(__name__)

Ending = ToolResultEvent | ToolInterruptEvent

_WENT_ON = (
    "Tool %r went on to its end while its sub-agent was waiting for an answer, as it does with return_exceptions=True. "
    "It will run again. Make it `async def`, so that it is stopped at the pause."
)
_MAY_STILL_RUN = " It runs on a thread, which cannot be stopped, so it may still be running."


class PassedThroughEvent(TypedEvent):
    """An event that a tool hands to the caller's stream as it is, as if its own agent had made it."""


class ToolBody(GuardedStep[ToolResultEvent]):
    """One attempt at a tool's code."""

    def __init__(
        self, site: CallSite, record: CallRecord, tool: AgentTool, tool_use: ToolUse, invocation_state: dict[str, Any]
    ) -> None:
        super().__init__(site.run, record, tool_use)
        self.context = site.context
        # These are compared with True because a mock has every attribute.
        self.auto_cascade = getattr(tool, "cascade", False) is True
        self.repeatable = getattr(tool, "idempotent", False) is True
        self.runs_on_thread = getattr(tool, "blocking", False) is True
        if isinstance(seconds := getattr(tool, "call_timeout", None), (int, float)):
            self.timeout = seconds
            self.signal = CancelToken()  # The timeout sets it, and must not cancel the whole run.
        self.obeys_force = self.timeout is not None or not self.runs_on_thread
        self.has_one_child = self.repeatable and tool.tool_type == "agent"
        self.child_prefix = partial(child_prefix, tool_use["toolUseId"])
        self._site = site
        self._tool = tool
        self._call = tool_use
        self._invocation_state = invocation_state

    async def execute(self, emit: Emit | None) -> Ending:
        """Give the tool's result or its questions.

        Raises:
            Halt: The call is to stay unfinished.
            Exception: A resumed child failed, so the pause is to stay as it is.
        """
        unfollow = None if self.timeout is None else self.signal.follow(self.run.signal)
        try:
            return self._ending_for(await self.take_step(emit))
        finally:
            if unfollow is not None:
                unfollow()

    async def body(self, emit: Emit | None) -> ToolResultEvent:
        for run in self.run.chain():
            run.tools_run[self._tool.tool_name] = None
        self._site.expose(self._invocation_state)
        last: Any = None
        events = self._tool.stream(self._call, self._invocation_state)
        try:
            async for last in events:
                if isinstance(last, (ToolResultEvent, ToolInterruptEvent)) and _ends_with_result(self._tool):
                    await anext(events, None)  # New Relic reports a stream that is closed early as an error.
                if isinstance(last, ToolResultEvent):
                    return last if isinstance(last.tool_result, dict) else self._no_result()
                if isinstance(last, ToolInterruptEvent):
                    self.adopt(last.interrupts)
                    raise CascadedInterruptException([])
                if emit is not None:
                    is_wrapped = isinstance(last, (ToolStreamEvent, PassedThroughEvent))
                    await emit(last if is_wrapped else ToolStreamEvent(self._call, last))
        finally:
            if hasattr(type(events), "aclose"):
                await events.aclose()
        if isinstance(last, dict) and "content" in last:
            return ToolResultEvent(last)  # type: ignore[arg-type]
        return self._no_result()

    def take_questions(self, questions: list[Interrupt]) -> None:
        if not self.is_cascading:  # A cascade has filed its questions already, under this agent's ids.
            self.adopt(questions)
        if not self.is_cascading:  # The tool has asked for itself.
            self.record.declared = True

    def on_timeout(self) -> None:
        self.signal.set(force=True)

    def _ending_for(self, outcome: Outcome[ToolResultEvent]) -> Ending:
        match outcome:
            case Returned(ending):
                return self._checked(ending)
            case Paused(went_on):
                if went_on is not None and self.auto_cascade and self.runs_on_thread:
                    logger.warning(_WENT_ON, self._call["name"])
                return ToolInterruptEvent(self._call, self.raised)
            case Failed(error):
                logger.error("Tool %r failed", self._call["name"], exc_info=error)
                return self._checked(self._failure(f"Error: {error}", error))
            case TimedOut(lingers=lingers):
                return self._timed_out(lingers)
            case Forced():
                ending = self._failure(CANCELLED)
                tell_what_was_done(ending.tool_result, self.record)
                return ending

    def _checked(self, ending: ToolResultEvent) -> ToolResultEvent:
        name = self._call["name"]
        if self.raised:
            asked = ", ".join(repr(question.name) for question in self.raised)
            logger.error("Tool %r swallowed its pause on %s. Do not catch BaseException.", name, asked)
            return self._failure(f"The tool asked {asked}, did not wait for the answer, and went on unapproved.")
        if ending.exception is not None:
            if self._lost_a_resumed_child(ending.exception):
                self.record.advance(CallEvent.STOP)
                raise ending.exception
            if self.record.cascaded or any(child.error for child in self.record.journal):
                tell_what_was_done(ending.tool_result, self.record)
        if self.record.journal:
            self.journal.warn_of_loose_ends(name)
            self.opened_journal = None  # It refers back to this attempt, and cycles wait for the garbage collector.
        self.warn_of_unread(TOOL)
        return ending

    def _timed_out(self, lingers: bool) -> ToolResultEvent:
        text = f"The tool timed out after {self.timeout:g} seconds, and may have done part of its work."
        error = (StillRunning if lingers and not self.repeatable else TimeoutError)(text)
        vars(error)[OUTCOME_IS_UNKNOWN] = True
        ending = self._failure(text + _MAY_STILL_RUN if lingers else text, error)
        tell_what_was_done(ending.tool_result, self.record)
        return ending

    def _lost_a_resumed_child(self, error: BaseException) -> bool:
        """As a mere error result, this would drop the child's progress, and the model might order it all again."""
        if isinstance(error, ConcurrencyException) and self.record.cascaded and self.record.has_unfinished_child:
            return True
        journal = self.opened_journal
        return journal is not None and journal.failures.unpin_propagated([*errors_within(error)])

    def _no_result(self) -> ToolResultEvent:
        return self._failure(f"Error: tool {self._call['name']!r} did not return a result")

    def _failure(self, text: str, error: Exception | None = None) -> ToolResultEvent:
        return ToolResultEvent(error_result(self._call["toolUseId"], text), error)


def _ends_with_result(tool: AgentTool) -> bool:
    """Tell whether a tool's `stream` is one of ours, which do nothing more after their result or their questions."""
    return str(getattr(tool.stream, "__module__", "")).startswith("strands.")
