"""Running a tool's own code once: inside its scope, under its timeout, and recorded as started."""

from __future__ import annotations

import asyncio
import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken, Stopped, until_cancelled
from ..interrupt._attempt import Attempt, current_attempt, reset_variable
from ..interrupt._errors import StillRunning, errors_within
from ..interrupt._ids import child_prefix
from ..interrupt._question import CHILD, TOOL, Halt, questions_in
from ..types._events import ToolInterruptEvent, ToolResultEvent, ToolStreamEvent
from ..types.events import TypedEvent
from ..types.exceptions import ConcurrencyException
from ._call_record import tell_what_was_done
from ._call_site import CANCELLED, CallSite, error_result

if TYPE_CHECKING:
    from .._base.flow import Emit
    from ..interrupt._records import CallRecord
    from ..types.tools import AgentTool, ToolUse

logger = logging.getLogger(__name__)

Ending = ToolResultEvent | ToolInterruptEvent

_MAY_STILL_RUN = " It runs on a thread, which cannot be stopped, so it may still be running."


class PassedThroughEvent(TypedEvent):
    """An event that a tool hands to the caller's stream as it is, as if its own agent had made it."""


class Body(Attempt):
    """The pass in which a tool's code runs."""

    _timed_out = False

    def __init__(
        self, site: CallSite, record: CallRecord, tool: AgentTool, tool_use: ToolUse, idempotency_key: str
    ) -> None:
        super().__init__(site.run, record, tool_use)
        self.context = site.context
        self.idempotency_key = idempotency_key
        # Compared with True, since a mock has every attribute.
        self.auto_cascade = getattr(tool, "cascade", False) is True
        self.repeatable = getattr(tool, "idempotent", False) is True
        self.has_one_child = self.repeatable and tool.tool_type == "agent"
        self.child_prefix = partial(child_prefix, tool_use["toolUseId"])
        self._expose = site.expose
        self._tool = tool
        self._call = tool_use

    async def execute(self, invocation_state: dict[str, Any], emit: Emit | None) -> Ending:
        """Give the tool's result or its questions.

        Raises:
            Halt: The call is to stay unfinished.
            Exception: A resumed child failed, so the pause is to stay as it is.
        """
        self.wants_events, self.task = emit is not None, asyncio.current_task()
        await self._record_start()
        ending: Ending | None = None
        token = current_attempt.set(self)
        try:
            ending = await self._within_limits(invocation_state, emit)
            if self.opened_journal is not None and self._pauses(ending):
                await self.opened_journal.wait_for_children()
        finally:
            reset_variable(token)
            self._close(ending)
        try:
            return self._judged(ending)
        finally:
            self.opened_journal = None  # The two refer to each other, which would leave both to the garbage collector.

    async def _record_start(self) -> None:
        record, run = self.record, self.run
        was_in_flight, record.in_flight = record.in_flight, not self.repeatable
        if not run.resuming:
            return
        try:
            run.raise_if_revoked()
            if not record.awaits_child:  # Such a call is entered again anyway.
                await run.commit()
            if run.signal.is_set():
                raise Halt(None)
        except BaseException:
            record.in_flight = was_in_flight
            raise

    async def _within_limits(self, invocation_state: dict[str, Any], emit: Emit | None) -> Ending:
        seconds = getattr(self._tool, "call_timeout", None)
        blocking = getattr(self._tool, "blocking", False) is True
        if not isinstance(seconds, (int, float)):
            work = self._drain(invocation_state, emit)
            return await (work if blocking else self._until_forced(work))
        self.signal = CancelToken()
        unfollow = self.signal.follow(self.run.signal)
        timer = asyncio.get_running_loop().call_later(seconds, self._time_out)
        try:
            ending = await self._until_forced(self._drain(invocation_state, emit))
        finally:
            timer.cancel()
            unfollow()
        if not self._timed_out:
            return ending
        text = f"The tool timed out after {seconds:g} seconds, and may have done part of its work."
        lingers = blocking or self.left_a_thread or any(child.is_at_work for child in self.record.journal)
        error = (StillRunning if lingers and not self.repeatable else TimeoutError)(text)
        return self._failure(text + _MAY_STILL_RUN * lingers, error)

    async def _until_forced(self, work: Any) -> Ending:
        try:
            return await until_cancelled(work, self.signal, forced=True)  # type: ignore[no-any-return]
        except Stopped:
            if self.run.resuming and not self._timed_out:
                raise Halt(None) from None  # Its outcome is unknown, and the continued resume asks about that.
            return self._failure(CANCELLED)

    def _time_out(self) -> None:
        self._timed_out = True
        self.signal.set(force=True)

    async def _drain(self, invocation_state: dict[str, Any], emit: Emit | None) -> Ending:
        last: Any = None
        try:
            self._expose(invocation_state)
            events = self._tool.stream(self._call, invocation_state)
            try:
                async for last in events:
                    if isinstance(last, ToolResultEvent):
                        return last if isinstance(last.tool_result, dict) else self._no_result()
                    if isinstance(last, ToolInterruptEvent):
                        self.adopt(last.interrupts)
                        return last
                    if emit is not None:
                        wrapped = isinstance(last, (ToolStreamEvent, PassedThroughEvent))
                        await emit(last if wrapped else ToolStreamEvent(self._call, last))
            finally:
                if hasattr(type(events), "aclose"):
                    await events.aclose()
        except BaseException as error:
            return self._ended_by(error)
        if isinstance(last, dict) and "content" in last:
            return ToolResultEvent(last)  # type: ignore[arg-type]
        return self._no_result()

    def _no_result(self) -> ToolResultEvent:
        return self._failure(f"Error: tool {self._call['name']!r} did not return a result")

    def _ended_by(self, error: BaseException) -> Ending:
        if (questions := questions_in(error)) is not None:
            if not any(question._origin.kind == CHILD for question in self.raised):
                self.adopt(questions)
            return ToolInterruptEvent(self._call, questions)
        if self.halted is not None and not isinstance(error, asyncio.CancelledError):
            return ToolInterruptEvent(self._call, [])
        if not isinstance(error, Exception):
            self.note_cancelled(error)
            raise error
        logger.exception("Tool %r failed", self._call["name"])
        return self._failure(f"Error: {error}", error)

    def _pauses(self, ending: Ending) -> bool:
        """A cascade or a halt holds even if the tool has swallowed it."""
        if self._timed_out:
            return False
        if isinstance(ending, ToolInterruptEvent) or self.halted is not None:
            return True
        return bool(self.raised) and any(question._origin.kind == CHILD for question in self.raised)

    def _close(self, ending: Ending | None) -> None:
        self.over = True
        if (ending is None or self._timed_out) and getattr(self._tool, "blocking", False) is True:
            above = self.run.parent
            while above is not None:
                above.left_a_thread, above = True, above.run.parent
        if ending is not None and not self._pauses(ending) and not self._timed_out:
            return
        # A sibling of a journaled child that began now would begin again on resume.
        self.revoked = self._timed_out or self.record.cascaded or (ending is None and self.run.resuming)
        if self.opened_journal is not None:
            self.opened_journal.revoke()

    def _judged(self, ending: Ending) -> Ending:
        if self._timed_out:
            assert isinstance(ending, ToolResultEvent)
            tell_what_was_done(ending.tool_result, self.record)
            return ending
        if self._pauses(ending):
            self.record.in_flight = False
            if self.halted is not None:
                raise self.halted
            return ToolInterruptEvent(self._call, self.raised)
        assert isinstance(ending, ToolResultEvent)
        if self.raised:
            names = ", ".join(repr(question.name) for question in self.raised)
            logger.error("Tool %r swallowed its pause on %s. Do not catch BaseException.", self._call["name"], names)
            return self._failure(f"The tool asked {names}, did not wait for the answer, and went on unapproved.")
        if ending.exception is not None and self._lost_a_resumed_child(ending.exception):
            self.record.in_flight = False
            raise ending.exception
        if ending.exception is not None and (self.record.cascaded or any(each.error for each in self.record.journal)):
            tell_what_was_done(ending.tool_result, self.record)
        if self.record.journal:
            self.journal.warn_of_loose_ends(self._call["name"])
        self.warn_of_unread(TOOL)
        return ending

    def _lost_a_resumed_child(self, error: BaseException | None) -> bool:
        """As a mere error result, this would drop the child's progress, and the model might order it all again."""
        if isinstance(error, ConcurrencyException) and self.record.cascaded and self.record.has_unfinished_child:
            return True
        return self.opened_journal is not None and self.opened_journal.failures.let_out([*errors_within(error)])

    def _failure(self, text: str, error: Exception | None = None) -> ToolResultEvent:
        return ToolResultEvent(error_result(self._call["toolUseId"], text), error)
