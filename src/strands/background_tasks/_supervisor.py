"""The loop of an agent with background tasks: the few points at which it differs from the plain loop."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ..event_loop._driver import drive
from ..event_loop._steps import Loop, Stop
from ..event_loop._tool_step import _surroundings
from ..interrupt._question import Halt
from ..tools._call_site import CallSite
from ._delivery import deliver
from ._dispatch import Dispatch
from ._execution import Execution
from ._keeper import PAUSED_BETWEEN_CALLS
from ._services import Services
from ._task import Task

if TYPE_CHECKING:
    from ..event_loop._batch import Batch


@dataclass
class _TaskIsAsking(Stop):
    """The loop has stopped only because of a task."""


class Supervisor:
    """Serves one run of the loop."""

    def __init__(self, services: Services, *, has_tasks: bool) -> None:
        """Without `has_tasks`, as in a reentrant call, every tool runs in the foreground."""
        self._services = services
        self._board = services.board
        self._keeper = services.keeper
        self._has_tasks = has_tasks

    async def drive(self, loop: Loop, *, continuing: bool) -> Stop:
        """Run the loop until the model has seen every result that it is to wait for, or somebody has a question."""
        loop.background = self
        if not self._has_tasks:
            return await drive(loop, continuing=continuing)
        if (cut_short := await self._continue_answered(loop)) is not None:
            return cut_short
        while True:
            stop = await drive(loop, continuing=continuing)
            continuing = False
            await self._wait(loop, stop)
            if stop.reason != "interrupt":
                if not self._goes_on(loop, stop):
                    return stop
                continue
            await self._lend_questions(loop)
            questions = loop.run.state.open_questions()
            if questions or not isinstance(stop, _TaskIsAsking):  # Else the task was cancelled during the wait.
                return replace(stop, interrupts=questions)

    async def route(self, site: CallSite, batch: Batch) -> None:
        """Take the model's flag out of each call, and replace those calls that go to the background."""
        for position, call in enumerate(batch.calls):
            if call.result is not None:
                continue
            tool = site.find_tool(call.tool_use["name"])
            try:
                call.tool_use, is_background = self._services.policy.route(tool, call.tool_use)
            except TypeError as fault:
                await call.refuse(str(fault))
                continue
            if is_background and self._has_tasks:
                await self._keeper.claim(_run_of(site))
                batch.calls[position] = Dispatch(call, self._services)

    async def before_model(self, loop: Loop) -> Stop | None:
        """Stop the loop if a task has a question. Otherwise put the results of ended tasks into the history."""
        if not self._has_tasks or loop.run.signal.is_set():
            return None
        for task in self._board.tasks:
            if task.is_lost:
                await self._take_up_lost(loop, task)
        if any(task.is_asking for task in self._board.tasks):
            return _TaskIsAsking("interrupt", copy_tree(loop.last_message()))
        await self._keeper.close_ended(_run_of(loop))
        for task in [task for task in self._board.tasks if task.has_ended]:
            await deliver(loop, task, self._services.policy.manage_tool_name)
            self._board.remove(task)
        return None

    async def _continue_answered(self, loop: Loop) -> Stop | None:
        """Run the tasks in the agent's pause as far as their answers take them, and take them out of the pause."""
        run = loop.run
        run.state.notes.pop(PAUSED_BETWEEN_CALLS, None)
        lent = [task for task in self._board.tasks if task.key in run.state.records and not task.has_ended]
        if not lent:
            return None
        run.publish()
        executions = [Execution(self._services, task, _site_of(loop), run.state) for task in lent]
        unfollow = [task.signal.follow(run.signal) for task in lent]
        try:
            errors = await asyncio.gather(*(each.run_in_resume() for each in executions), return_exceptions=True)
        finally:
            for stop_following in unfollow:
                stop_following()
        for error in (*errors, *(execution.call.error for execution in executions)):
            is_cancel = isinstance(error, Halt) and error.error is None and run.signal.is_set()
            if error is not None and not is_cancel:
                raise error
        if any(each.call.result is None and not each.call.questions for each in executions) and run.signal.is_set():
            return Stop("cancelled", copy_tree(loop.last_message()), unfinished=True)
        await self._keeper.close_ended(_run_of(loop))
        with self._board.changing():
            for task in lent:
                if task.key in run.state.records:
                    task.take_back(run.state)
        return None

    async def _take_up_lost(self, loop: Loop, task: Task) -> None:
        """Make the call again from its stored record. It asks `outcome_unknown`, unless its tool is idempotent."""
        await self._keeper.claim(_run_of(loop))
        execution = Execution(self._services, task, _site_of(loop), task.own_state)
        await execution.start_apart()
        if execution.tool is not None:
            execution.release()
            return
        with self._board.changing():
            if execution.call.questions:
                task.pause()
            elif execution.call.result is not None:
                task.finish(execution.call.result)
            else:
                task.fail(f"The task was lost, and could not be started again: {execution.error or 'no such tool'}")

    async def _wait(self, loop: Loop, stop: Stop) -> None:
        run = loop.run
        board = self._board
        if not (self._services.policy.waits or run.caller is not None) or stop.reason == "checkpoint":
            return
        # Answers to a stored agent or a sub-agent may reach another object, which cannot see the tasks of this one.
        may_pause_early = run.session is None and run.caller is None

        def is_over() -> bool:
            is_pausing = stop.reason == "interrupt" or any(task.is_asking for task in board.tasks)
            return run.signal.is_set() or not board.has_running or (may_pause_early and is_pausing)

        unlisten = run.signal.listen(board.changes.announce)
        try:
            await board.changes.wait_until(is_over)
        finally:
            unlisten()

    def _goes_on(self, loop: Loop, stop: Stop) -> bool:
        """Tell whether a model that has ended its turn is to hear of a task after all."""
        has_answered = stop.reason in ("end_turn", "stop_sequence") or stop.output is not None
        if not has_answered or loop.run.signal.is_set() or loop.stop_request.after_tools:
            return False
        if loop.context.exhausted() is not None:
            return False
        return any(not task.is_running for task in self._board.tasks)

    async def _lend_questions(self, loop: Loop) -> None:
        state = loop.run.state
        asking = [task for task in self._board.tasks if task.is_asking]
        if asking:
            with self._board.changing():
                for task in asking:
                    task.lend(state)
                state.activate()


def _site_of(loop: Loop) -> CallSite:
    site = CallSite(loop.run, loop.middleware, loop.invocation_state, loop.context)
    site.surroundings = _surroundings(loop)
    return site


def _run_of(holder: Loop | CallSite) -> Any:
    """An agent's run is always one that can take a lease, which the loop's own types do not say."""
    return holder.run
