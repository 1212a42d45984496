"""Running the call of one task: its hooks, its turn in the line, its timeout, and what its end means."""

from __future__ import annotations

import asyncio
import copy
import logging
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken
from ..interrupt._question import Halt
from ..interrupt._run import ORDINARY
from ..middleware._registry import MiddlewareRegistry
from ..tools._call import ToolCall
from ..tools._call_site import CallSite
from . import _event_loop as event_loop
from ._board import MAY_HAVE_RUN
from ._middleware import HeldMiddleware
from ._services import Services
from ._task import CANCELLED, WORKING, Task

if TYPE_CHECKING:
    from ..interrupt._state import InterruptState
    from ..types.tools import AgentTool

logger = logging.getLogger(__name__)

_NO_QUESTION = "The tool paused with no question to answer."


class Execution:
    """An ordinary `ToolCall`, made by a copy of the agent's run that has a cancel signal of its own.

    The call meets every hook and approval as it would in the foreground. After them, and before any middleware, it is
    held until `release` is called and the task has a place in the line.

    Attributes:
        tool: The tool that the hooks have let through. None until the call has got that far.
        error: What the call raised.
        early_events: The stream events from before the release, which belong to the batch.
    """

    def __init__(self, services: Services, task: Task, site: CallSite, state: InterruptState) -> None:
        """`state` has the task's call record."""
        assert task.request is not None
        self.task = task
        self.tool: AgentTool | None = None
        self.error: BaseException | None = None
        self.early_events: list[Any] = []
        self.is_over = False
        self._services = services
        self._board = services.board
        self._is_released = False
        self._timer: asyncio.TimerHandle | None = None
        self._agent = site.run.host
        self._agents_run = site.run
        self._run = copy.copy(site.run)
        self._run.state = state
        self._run.signal = task.signal = CancelToken()
        self._run.threads_at_work = 0
        self._run.task_requester = task.requester
        middleware = HeldMiddleware(site.middleware or MiddlewareRegistry(), self._hold, services.policy)
        own_site = replace(site, run=self._run, middleware=middleware, emit=self._emit, keeps_types=False)
        self.call = ToolCall(own_site, task.request, task.key, task.idempotency_key, self._keep_result)

    async def start_apart(self) -> None:
        """Start the call outside the agent's run, and return once it is held or has ended."""
        agents_state = self._agents_run.state
        self._run.state.ledger = agents_state.ledger  # One ledger keeps question ids apart, and has every answer.
        self._run.state.notes = agents_state.notes.copy()
        # Only the start and the end of a task are stored, so no other worker can continue it from a step in between.
        self._run.policy = ORDINARY
        self._run.lease = None
        self._run.threads_at_work = 1  # The agent goes on beside this run, so the run must not read its extensions.
        self.task.is_at_work = True
        self._services.line.join(self.task)  # Joining before the hooks keeps the order of the model's request.
        event_loop.start(self._run_apart())
        try:
            await self._board.changes.wait_until(lambda: self.is_over or self.tool is not None)
        except BaseException:
            self.withdraw()
            raise

    async def run_in_resume(self) -> None:
        """Go on with an answered task as a part of the agent's resume, which stores each of its steps."""
        self._is_released = True
        self.task.is_at_work = True
        try:
            await self._run_call()
            if self.call.result is None and self.task.has_ended:  # A cancel or the timeout has cut it off.
                self.call.error = None
                await self.call.refuse(MAY_HAVE_RUN)
            elif not (self.call.result or self.call.questions or self.call.error or self.task.signal.is_set()):
                await self.call.refuse(_NO_QUESTION)
        finally:
            self.task.is_at_work = False
            self._agents_run.divergence = self._agents_run.divergence or self._run.divergence

    def release(self) -> None:
        self._is_released = True
        self._board.changes.announce()

    def withdraw(self) -> None:
        """End a call that has not been released. Its tool never starts."""
        self.task.signal.set(force=True)

    async def _run_apart(self) -> None:
        try:
            await self._run_call()
        except BaseException as error:
            self.error = error
        if self._is_released:
            self._note_end()
        else:
            self.task.is_at_work = False
        self.is_over = True
        self._board.changes.announce()
        if (self._is_released or self.task in self._board.tasks) and not isinstance(self.error, GeneratorExit):
            await self._services.keeper.store_news(self._agent)

    async def _run_call(self) -> None:
        self._run.loop = asyncio.get_running_loop()
        unlisten = self.task.signal.listen(self._board.changes.announce)
        try:
            await self.call.run()
        finally:
            unlisten()
            if self._timer is not None:
                self._timer.cancel()
            self._services.line.leave(self.task)

    async def _hold(self, tool: AgentTool | None) -> None:
        task = self.task
        line = self._services.line
        if not self._is_released and tool is not None:
            self.tool = tool
            self._board.changes.announce()
            await self._board.changes.wait_until(lambda: self._is_released or task.signal.is_set())
        if not self._is_released:
            raise Halt(None)
        line.join(task)
        await self._board.changes.wait_until(lambda: line.has_place(task) or task.signal.is_set())
        with self._board.changing():
            if task.signal.is_set() or task.has_ended:
                raise Halt(None)
            task.has_started = True
            task.set_status(WORKING)
        seconds = self._services.policy.timeout
        if self._timer is None and seconds != math.inf:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._time_out)

    def _time_out(self) -> None:
        with self._board.changing():
            if not self.task.has_ended:
                self.task.fail(f"Timed out after {self._services.policy.timeout}s", "timeout")
                self.task.add_to_result([{"text": MAY_HAVE_RUN}])
        self.task.signal.set(force=True)
        event_loop.start(self._services.keeper.store_news(self._agent))  # A thread may take long to end.

    def _keep_result(self, call: ToolCall) -> None:
        assert call.result is not None
        if not self._is_released:
            return
        task = self.task
        with self._board.changing():
            if not task.has_ended:
                task.finish(call.result)
            elif call.result.get("status") == "success":
                task.add_to_result([{"text": "The tool ran to its end all the same."}, *call.result["content"]])
            elif task.has_started:
                others = [block for block in call.result["content"] if block.get("text") != MAY_HAVE_RUN]
                task.add_to_result([*others, {"text": MAY_HAVE_RUN}])
                self._report_unknown(call)
            task.stored_state = None
            self._note_in_ledger()

    def _report_unknown(self, call: ToolCall) -> None:
        """The tool was cut off, so the record of answers must not say that it has failed."""
        state = self._run.state
        for question in state.questions_of(state.record_of(call.key)):
            if (state.ledger.latest(question.id) or {}).get("outcome") == "started":
                self._run.report(question.id, "unknown")

    def _note_end(self) -> None:
        task = self.task
        with self._board.changing():
            task.is_at_work = False
            if task.has_ended:
                return
            if self.call.questions:
                task.pause()
            elif isinstance(self.error, Exception):
                logger.error("The background task of %r failed", task.summary["tool_name"], exc_info=self.error)
                task.fail(f"{self.error or type(self.error).__name__}. {MAY_HAVE_RUN}")
            elif self.error is None:
                task.fail(_NO_QUESTION)
            elif task.has_started:  # Its event loop has closed, so the task is lost.
                task.load_state()
            else:
                task.set_status(CANCELLED)
            self._note_in_ledger()

    def _note_in_ledger(self) -> None:
        """A worker that loaded the session while the task ran lacks this entry, and so is found to be stale."""
        if self._run.session is not None:
            self._run.state.ledger.issue(self.task.key)

    async def _emit(self, event: dict[str, Any]) -> None:
        if not self._is_released:
            self.early_events.append(event)
            return
        try:
            self._agent.callback_handler(**event)
        except Exception:
            logger.exception("The callback handler failed on an event of a background task")
