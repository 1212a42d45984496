"""Running, replaying or resuming an agent, Graph or Swarm: at the top, or as the child of a tool or node."""

from __future__ import annotations

import abc
import asyncio
import logging
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._base.cancel import Stopped, until_cancelled
from .._base.threads import keeping_threads
from ._answers import holds_answers
from ._attempt import Attempt
from ._call_state import users_part
from ._errors import CutOff
from ._lifecycle import ChildEvent
from ._matching import ChildCall
from ._question import REPLAY_DIVERGED, Halt, Interrupt
from ._records import ChildRecord, records_lock
from ._resume import STOPPED, Resumable
from ._run import REQUESTER, Run
from ._seams import Host

if TYPE_CHECKING:
    from collections.abc import Collection

logger = logging.getLogger(__name__)

H = TypeVar("H", bound=Host)
R = TypeVar("R")

_SPARE_SECONDS = 2
_INVOCATION_STATE = "invocation state"


class Runnable(Resumable[H], Generic[H, R]):
    """One invocation. A subclass supplies the work, and the way to capture its host and its result.

    Attributes:
        invocation_state: The one that the call was given.
        idle: Its stream waits for a reader.
        failed_for_good: Its error is its last word, so a caller's pause need not be kept for another try.
        final_result: Kept so that a replay in this process gives the very same object.
    """

    invocation_state: dict[str, Any]
    idle = False
    failed_for_good = False
    final_result: R | None = None
    questions_at_end: Collection[str] = ()
    process_local_at_end: dict[str, Any] | None = None
    _stamp_when_paused: int | None = None

    @property
    @abc.abstractmethod
    def identity(self) -> list[str]:
        """What tells the host from a sibling after a restart. Its name comes last."""

    def tool_names(self) -> list[str]:
        return []

    def instructions(self) -> Any:
        """What else tells namesakes apart."""
        return None

    def remembers(self, snapshot: dict[str, Any]) -> bool:
        """Tell whether the host still has the very history that a snapshot was taken of."""
        return False

    @abc.abstractmethod
    async def work(self, prompt: Any) -> R:
        """Do the job. It has to begin with `accept(prompt)`."""

    @abc.abstractmethod
    def restore(self, snapshot: dict[str, Any]) -> None: ...

    @abc.abstractmethod
    def dump_result(self, result: R) -> dict[str, Any]: ...

    @abc.abstractmethod
    async def replay(self, recorded: dict[str, Any], live: R | None) -> R:
        """Give an earlier result again, without running anything."""

    @abc.abstractmethod
    def questions_in(self, result: R) -> list[Interrupt]: ...

    async def execute(self, prompt: Any) -> R:
        self.loop = asyncio.get_running_loop()
        parent = self.parent
        if parent is None:
            with keeping_threads():
                return await self._at_the_top(prompt)
        with self.hiding_parent():
            parent.check_open()
            # A task that a finished tool left behind has no call to pause.
            return await (self._at_the_top(prompt) if parent.over else self._as_child(parent, prompt))

    def argument_names(self) -> list[str]:
        keys = (key for key in users_part(self.invocation_state) if key != REQUESTER)
        return [f"invocation_state[{key!r}]" for key in keys]

    def begin_afresh(self) -> None:
        super().begin_afresh()
        if (requester := self.invocation_state.get(REQUESTER)) is not None:
            self.state.notes[REQUESTER] = str(requester)

    def mark_paused(self) -> None:
        super().mark_paused()
        # The invocation state may hold secrets, so it is never stored.
        self.state.process_local[_INVOCATION_STATE] = users_part(self.invocation_state)

    async def accept(self, prompt: Any) -> bool:
        goes_on = await super().accept(prompt)
        for key, value in self.state.process_local.get(_INVOCATION_STATE, {}).items() if goes_on else ():
            self.invocation_state.setdefault(key, value)
        return goes_on

    def mark_begun(self) -> None:
        if self.child is not None and (self.session is not None or not self.revoked):  # Else its snapshot is older.
            self.publish()
            self.child.begun = True

    def still_holds_pause(self) -> bool:
        """Tell whether the host is paused just as this run left it."""
        return self._stamp_when_paused == self.state.stamp and self.host._interrupt_state is self.state

    def note_cascade(self) -> None:
        """A caller's journal now has the pause too, and whoever resumes that caller restores it from there."""
        if self.session is None and self.parent is not None and self.still_holds_pause():
            self.state.journaled_by = (self.parent.run.top.state.ledger, self.state.stamp)

    def set_idle(self, idle: bool) -> None:
        self.idle = idle
        if idle and self.child is not None and self.parent is not None:
            self.parent.journal.changes.announce()

    def revoke(self) -> None:
        self.revoked = True
        self._leave_record(ChildEvent.CUT_OFF)
        self.signal.set()

    async def _at_the_top(self, prompt: Any) -> R:
        try:
            result = await self._work_and_release(prompt)
            if self.inherited:
                await self._refuse_questions_for_callers(result)
            if self.divergence is not None and any(each.name == REPLAY_DIVERGED for each in self.questions_in(result)):
                raise self.replay_error(self.divergence)
            return result
        except Halt as halt:
            if halt.error is None:
                raise
            failure = halt.error
        raise failure

    async def _refuse_questions_for_callers(self, result: R) -> None:
        if names := [question.name for question in self.questions_in(result) if question._origin.owner_distance]:
            await self.give_up(None)
            raise RuntimeError(
                f"{self.name!r} has met {names}, which only a caller further up may answer, but no running tool has "
                "called it, so there is nothing to pause. Call it from a tool, and wait for it there."
            )

    async def _work_and_release(self, prompt: Any) -> R:
        self.state.stamp += 1
        try:
            result = await self.work(prompt)
        except BaseException as error:
            is_cancel = isinstance(error, asyncio.CancelledError) or (isinstance(error, Halt) and error.error is None)
            self._note_stop("cancelled" if is_cancel else "raised")
            if not self.state.is_live:
                self._keep_progress_for_caller()
                self.state.deactivate()
            await self._release_after_failure()
            raise
        if self.lease is not None:
            self._note_stop("cancelled")
            await self.release_session()
        return result

    def _note_stop(self, cause: str) -> None:
        """Tell whoever reads the store that an unfinished resume was stopped on purpose, and did not die."""
        if self.lease is not None and self.policy.records_steps and self.state.resume_answers is not None:
            self.state.notes[STOPPED] = cause

    async def _release_after_failure(self) -> None:
        try:
            await self.release_session()
        except Exception as error:  # The first failure says more, and the store is behind at worst.
            logger.warning("Could not store the state of %r after its failure: %s", self.name, error)

    def _keep_progress_for_caller(self) -> None:
        if self.child is not None and self.session is None:
            self.state.resume_answers = {}  # Only then does a snapshot hold an unfinished step.
            self._leave_record(ChildEvent.CUT_OFF)

    async def _as_child(self, parent: Attempt, prompt: Any) -> R:
        call = ChildCall(parent, self, prompt)
        child, from_before = await parent.journal.match(call)
        if child.is_finished:
            earlier = child.last_run
            self._take_over(child)
            return await self.replay(child.result or {}, None if earlier is None else earlier.final_result)
        if child.error is not None:
            self._take_over(child)
            if isinstance(child.error, CutOff):
                await self._wait_to_be_cancelled(parent, *child.error.args)
                problem = (
                    f"A resumed tool keeps waiting for {self.name!r}, which it had cancelled before the pause. "
                    "Cancel it every time, or wrap that part in tool_context.once."
                )
                raise parent.journal.doubt(child, call, problem)
            raise child.error
        result = await self._work_for(parent, child, prompt, from_before)
        is_for_caller_above = any(question._origin.owner_distance for question in child.questions)
        if child.questions and (parent.auto_cascade or is_for_caller_above):
            await parent.journal.cascade_by_itself(child.questions)
        return result

    async def _work_for(self, parent: Attempt, child: ChildRecord, prompt: Any, from_before: bool) -> R:
        failures = parent.journal.failures
        failures.note_start(child)
        unfollow = self.signal.follow(parent.signal)
        try:
            result = await self._work_and_release(await self._enter(parent, child, prompt, from_before))
            failures.forget(child)
            await self._record(parent, child, result)
        except BaseException as error:
            self._leave_record(ChildEvent.CUT_OFF)
            await self._note_failure(parent, child, error, from_before)
            raise
        finally:
            unfollow()
            # The record keeps this run, and a cycle of references would wait for the garbage collector.
            self.attach(None, None)
        return result

    async def _note_failure(self, parent: Attempt, child: ChildRecord, error: BaseException, from_before: bool) -> None:
        if isinstance(error, Halt):
            parent.halt(error.error)
        if parent.over:  # A later attempt may be working on the record by now.
            return
        failures = parent.journal.failures
        if from_before and not self.failed_for_good:
            failures.of_resumed.append(error)
        if isinstance(error, Exception):
            child.advance(ChildEvent.FAIL)
            failures.note_error(child, error)
            if not parent.repeatable:  # The tool may catch this, and go on to effects of its own.
                await parent.run.commit()
        elif isinstance(error, asyncio.CancelledError) and not (self.idle or parent.signal.is_set()):
            is_ending = parent.is_being_stopped or parent.is_cascading or parent.halted is not None
            failures.note_cancel(child, by_its_tool=not is_ending)

    async def _wait_to_be_cancelled(self, parent: Attempt, seconds: float) -> None:
        """Run nothing, and let the tool's own timeout or race end as it did before."""
        try:
            await until_cancelled(asyncio.sleep(2 * seconds + _SPARE_SECONDS), parent.signal)
        except Stopped:
            parent.halt(None)

    async def _enter(self, parent: Attempt, child: ChildRecord, prompt: Any, from_before: bool) -> Any:
        """Put the host in the state that the child's record calls for, and give the prompt that it is to work on."""
        if child.begun:
            self._take_over(child)
        elif parent.prepare_child is not None:
            parent.prepare_child()
        if child.begun or (holds_answers(prompt) and self.state.is_live):
            prompt = parent.journal.continuation(child, prompt, self.state.interrupts, from_before)
            child.begun = True
        elif self.state.activated and self._was_abandoned(parent.run):
            await self._close_pause(None)
        elif self._holds_pause_of_another_run(parent.run):
            self.state.deactivate()
        self.attach(parent.run, child)
        if child.begun:
            self.publish()
        with records_lock:
            child.advance(ChildEvent.ENTER)
            child.questions = []
            child.run = self
        parent.check_open()  # If another thread has ended the attempt, it did not see this run to revoke it.
        return prompt

    def _take_over(self, child: ChildRecord) -> None:
        """Load the record's snapshot, unless the host knows better: from a session of its own, or from memory."""
        earlier = child.last_run
        if child.snapshot is not None and self.session is None and not self._is_up_to_date(child):
            self.state.ledger.replace_log([])  # It may have served another call since, with the same ids.
            self.restore(child.snapshot)
        if earlier is not None and earlier.process_local_at_end:
            self.host._interrupt_state.process_local = earlier.process_local_at_end

    def _is_up_to_date(self, child: ChildRecord) -> bool:
        earlier = child.last_run
        if earlier is None or earlier.host is not self.host:
            return False
        answered = [each for each in child.questions if each.response is not None]
        if any((self.state.ledger.latest(each.id) or {}).get("asked_at") == each._origin.asked_at for each in answered):
            return True  # Someone has answered the child itself. To rewind it would repeat what it did then.
        return self.remembers(child.snapshot or {}) and (child.is_finished or earlier.still_holds_pause())

    def _holds_pause_of_another_run(self, caller: Run) -> bool:
        """An agent that many runs share would else stay paused for good, once another worker has resumed that run."""
        ledger, stamp = self.state.journaled_by or (None, None)
        return stamp == self.state.stamp and ledger is not caller.top.state.ledger

    def _was_abandoned(self, caller: Run | None) -> bool:
        mine = [[*self.identity, question.id] for question in self.state.open_questions()]
        while caller is not None:
            notes = caller.state.ledger.abandoned
            if found := [note for note in notes if note in mine]:
                caller.state.ledger.abandoned = [note for note in notes if note not in found]
                return True
            caller = caller.caller
        return False

    async def _record(self, parent: Attempt, child: ChildRecord, result: R) -> None:
        self.raise_if_revoked()
        if self.state.resume_answers is not None and parent.run.policy.keeps_step_open and parent.signal.is_set():
            raise Halt(None)  # The cancel came from above, and the same answers are to continue this child.
        self.final_result = result
        if questions := self.questions_in(result):
            child.questions = questions
            self._leave_record(ChildEvent.PAUSE)
            return
        child.result = self.dump_result(result)
        self._leave_record(ChildEvent.FINISH)
        if not parent.repeatable:  # From here on, the tool's own code may have effects.
            await parent.run.commit()

    def _publish_if_possible(self) -> None:
        """A child that is cut off has to leave its record in any case, or its caller would wait for it for ever."""
        try:
            self.publish()
        except Exception as error:
            logger.warning("Could not read the snapshot parts of %r, so older ones are kept: %s", self.name, error)

    def _leave_record(self, event: ChildEvent) -> None:
        """Put the host's state into the child's record, and stop working on that."""
        child = self.child
        parent = self.parent
        if child is None or parent is None or child.run is not self:
            return
        # An agent that is reset for each call has no use for its state once it has finished.
        is_spent = event is ChildEvent.FINISH and parent.has_one_child and parent.prepare_child is not None
        needs_snapshot = self.session is None and not is_spent
        if needs_snapshot and event is ChildEvent.CUT_OFF:
            self._publish_if_possible()
        elif needs_snapshot:
            self.publish()
        with records_lock:
            if child.run is self:
                self.questions_at_end = set(self.state.interrupts)
                self.process_local_at_end = self.state.process_local
                self._stamp_when_paused = self.state.stamp if event is ChildEvent.PAUSE else None
                child.advance(event)
                child.snapshot = self.capture() if needs_snapshot else None
                child.last_run = self
                child.run = None
        parent.journal.changes.announce()
