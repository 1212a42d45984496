"""Keeping an agent's session up to date with its tasks, during its calls and between them."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from .._base.waiting import Turns
from ..interrupt._answers import holds_answers
from ..interrupt._question import Halt
from ..tools._call_record import close_record, describe_refusal
from ._board import MAY_HAVE_RUN
from ._task import CANCELLED, Task

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..interrupt._resume import Resumable
    from ..interrupt._seams import Lease
    from ._board import Board

logger = logging.getLogger(__name__)

PAUSED_BETWEEN_CALLS = "paused_between_calls"
"""A note on a pause that no caller has been given, so that a new prompt is no mistake."""

_CANCELLED = "The task was cancelled while it waited for an answer."


class Keeper:
    """Holds the session's lease for as long as a task runs, passing it from one call of the agent to the next.

    So no other worker takes a running task for lost, and a worker that has lost its claim stores nothing.

    Attributes:
        run: The call of the agent that is looking after the tasks now, if there is one.
    """

    def __init__(self, board: Board, new_run: Callable[[Agent], Resumable[Any]]) -> None:
        """`new_run` makes a run that does no work, through which the agent is stored between calls."""
        self.run: Resumable[Any] | None = None
        self._board = board
        self._new_run = new_run
        self._turns = Turns()
        self._idle_lease: Lease | None = None
        self._stored_version = 0

    @asynccontextmanager
    async def serving(self, run: Resumable[Any], prompt: Any) -> AsyncIterator[None]:
        """Wrap a call of the agent. A reentrant call leaves the tasks to the call that came first."""
        async with self._turns:
            is_first = self.run is None
            if is_first:
                self.run = run
                self._hand_lease_to(run)
        if not is_first:
            yield
            return
        try:
            await self._begin(run, prompt)
            yield
        except BaseException:
            await self._end_quietly(run)
            raise
        await self._end(run)

    async def claim(self, run: Resumable[Any]) -> None:
        """Take the lease before a task starts.

        Raises:
            Halt: Another worker has the session, or has moved it on.
        """
        await run.acquire_session()
        run.publish()

    async def store(self, run: Resumable[Any]) -> None:
        """Store the agent during a call. A sub-agent with no session is stored only as a part of a resume.

        Raises:
            Halt: The write has failed.
        """
        if run.policy.records_steps:
            await run.commit()
        elif run.lease is not None:
            run.publish()
            try:
                await run.lease.commit(run.collect)
            except Exception as error:
                raise Halt(error) from error

    async def store_news(self, agent: Agent, *, may_claim: bool = False) -> None:
        """Store a change that no call of the agent has made. Nobody is there to be given an error.

        Without `may_claim`, nothing is written once the lease is gone, since other workers may have added turns.
        """
        try:
            async with self._turns:
                if self.run is not None:
                    await self.store(self.run)
                    return
                run = self._new_run(agent)
                self._hand_lease_to(run)
                try:
                    await self._wind_up(run, may_claim=may_claim)
                finally:
                    await run.release_session()
        except (Exception, Halt) as error:
            _warn_of_failed_store(agent, error)

    async def close_ended(self, run: Resumable[Any]) -> None:
        """Drop the questions of tasks that were cancelled while they waited, and release their sub-agents."""
        state = run.state
        for task in self._board.tasks:
            if task.is_at_work:
                continue
            if task.has_ended and task.stored_state is not None:
                task.lend(state)
            if task.has_ended and task.key in state.records:
                await self.give_up(run, task, _CANCELLED, "cancelled")
                is_only_paused = state.activated and state.resume_answers is None
                if is_only_paused and not state.open_questions() and state.pending_tool_execution is None:
                    state.deactivate()
            elif not task.has_ended and task.stored_state is None and task.key not in state.records:
                with self._board.changing():  # The pause that held its record was replaced or dropped.
                    task.set_status(CANCELLED, result={"content": [{"text": MAY_HAVE_RUN}]})

    async def give_up(self, run: Resumable[Any], task: Task, message: str, outcome: str) -> None:
        """End a task whose record is in the agent's pause. The model is told what it had done by then."""
        result = await describe_refusal(run, run.state.records[task.key], task.id, message)
        with self._board.changing():
            close_record(run, task.key, outcome)
            if not task.has_ended:
                task.set_status(CANCELLED)
            task.add_to_result(result["content"])

    def _hand_lease_to(self, run: Resumable[Any]) -> None:
        if self._idle_lease is not None:
            run.lease = self._idle_lease
            self._idle_lease = None

    async def _begin(self, run: Resumable[Any], prompt: Any) -> None:
        state = run.state
        tasks = self._board.tasks
        if any(not task.has_ended or task.key in state.records for task in tasks):
            await self.claim(run)
            run.read_extensions()
        await self.close_ended(run)
        if state.notes.get(PAUSED_BETWEEN_CALLS) and prompt != [] and not holds_answers(prompt):
            with self._board.changing():
                for task in tasks:
                    if task.key in state.records:
                        task.take_back(state)
                state.deactivate()

    async def _end(self, run: Resumable[Any]) -> None:
        try:
            async with self._turns:
                await self._wind_up(run, may_claim=False)
                self.run = None
        finally:
            if self.run is run:
                self.run = None

    async def _end_quietly(self, run: Resumable[Any]) -> None:
        """The error that has ended the call says more than a failed write would."""
        try:
            await self._end(run)
        except (Exception, Halt) as error:
            _warn_of_failed_store(run.host, error)

    async def _wind_up(self, run: Resumable[Any], *, may_claim: bool) -> None:
        """Leave the tasks and the session ready for a time with no call of the agent."""
        board = self._board
        if run.caller is not None:  # A sub-agent may be dropped or reset now, and nobody would hear of its tasks.
            for task in board.tasks:
                if task.is_running:
                    board.cancel(task)
        # This is read once. A task that ends during the write below still needs the lease, to store its end.
        is_needed = board.has_running
        try:
            if may_claim or is_needed:
                await run.acquire_session()
            await self.close_ended(run)
            self._show_questions(run)
            version = board.version
            if run.lease is not None and (version != self._stored_version or is_needed):
                run.read_extensions()
                await run.lease.commit(run.collect)
            self._stored_version = version
        finally:
            if is_needed:
                self._idle_lease = run.lease
                run.lease = None

    def _show_questions(self, run: Resumable[Any]) -> None:
        """Pause a stored agent on questions that came too late for its result, so that operators can list them."""
        asking = [task for task in self._board.tasks if task.is_asking]
        if not asking or run.lease is None or run.caller is not None or run.state.resume_answers is not None:
            return
        with self._board.changing():
            if not run.state.activated:
                run.state.notes[PAUSED_BETWEEN_CALLS] = True
            for task in asking:
                task.lend(run.state)
            run.mark_paused()


def _warn_of_failed_store(agent: Agent, error: BaseException) -> None:
    logger.warning(
        "Could not store the background tasks of %r, so a restart will find their outcome unknown: %s",
        agent.name,
        error.error if isinstance(error, Halt) else error,
    )
