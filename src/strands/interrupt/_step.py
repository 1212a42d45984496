"""The guarded step: the one way in which the body of a tool or a node runs.

It records the start, runs the body in a task that it owns, works out how the body ended, and records that.
"""

from __future__ import annotations

import abc
import asyncio
from contextvars import Context
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._base.owned_task import OwnedTask
from .._base.waiting import call_on
from ._attempt import Attempt, current_attempt
from ._lifecycle import ATTEMPT_TRANSITIONS, AttemptEvent, AttemptPhase, CallEvent, CallPhase
from ._question import Halt, Interrupt, questions_in
from ._records import records_lock

if TYPE_CHECKING:
    from .._base.flow import Emit

T = TypeVar("T")

_UNSET = object()


@dataclass
class Returned(Generic[T]):
    value: T


@dataclass
class Failed:
    error: Exception


@dataclass
class Paused(Generic[T]):
    """The step's `raised` has the questions. A body that returned them, or swallowed them, also gave a `value`."""

    value: T | None


@dataclass
class TimedOut(Generic[T]):
    """A body that swallowed the cancel may still have given a `value`. One that `lingers` has left a thread at work."""

    value: T | None
    lingers: bool


class Forced:
    """`cancel(force=True)` has ended the body."""


Outcome = Returned[T] | Failed | Paused[T] | TimedOut[T] | Forced


class GuardedStep(Attempt, abc.ABC, Generic[T]):
    """One attempt at a body. A subclass supplies the body, and sets the attributes that describe it.

    Attributes:
        timeout: The seconds after which the body is cancelled.
        obeys_force: `cancel(force=True)` cancels the body.
        revokes_unless_returned: Whatever the body leaves running may call no agents, unless it returned a value.
        spends: The id of the strict approval that this start of the body uses up.
        cancel_from_above: The cancel that came while the body ran. If the body swallowed it, the step gives the
            outcome all the same, and its caller raises this once that outcome is recorded.
    """

    timeout: float | None = None
    obeys_force = False
    revokes_unless_returned = False
    spends: str | None = None
    cancel_from_above: asyncio.CancelledError | None = None
    _body: OwnedTask[T] | None = None
    _wants_to_pause = False

    @abc.abstractmethod
    async def body(self, emit: Emit | None) -> T:
        """Do the work. `emit` takes its stream events, and is None if nobody wants them."""

    @abc.abstractmethod
    def take_questions(self, questions: list[Interrupt]) -> None:
        """Own the questions that came out of the body in an exception."""

    def pause_holds(self) -> bool:
        """Tell whether the call pauses even though the body has gone on."""
        return self.is_cascading

    def on_timeout(self) -> None:
        """Called just before the body is cancelled for its timeout."""

    async def take_step(self, emit: Emit | None) -> Outcome[T]:
        """Run the body once. After `Paused` the call's record is up to date; any other outcome its caller records.

        Raises:
            Halt: The call is to stay unfinished.
            CancelledError: A cancel came from above, and has ended the body.
        """
        self.wants_events = emit is not None
        await self._record_start()
        self.answer_relayed_questions()
        outcome: Outcome[T] | None = None
        try:
            ending = self._classify(await self._run_body(emit))
            if isinstance(ending, Paused) and self.opened_journal is not None:
                await self.opened_journal.wait_for_children()
            outcome = ending
        finally:
            self._end_attempt(outcome)
        if isinstance(outcome, Paused):
            self.record.advance(CallEvent.STOP)
            self.opened_journal = None  # It refers back to this attempt, and cycles wait for the garbage collector.
            if self.halted is not None:
                raise self.halted
        return outcome

    @property
    def is_being_stopped(self) -> bool:
        return self.phase is not AttemptPhase.RUNNING or (self._body is not None and self._body.owner_is_cancelled)

    @property
    def can_stop_body_from_here(self) -> bool:
        return self._body is not None and not self.runs_on_thread and asyncio.current_task() is not self._body.task

    def stop_body_when_settled(self) -> None:
        body = self._body
        if body is None or self._wants_to_pause:
            return
        self._wants_to_pause = True

        def stop_if_settled() -> None:
            if not self.over and self.journal.is_settled and self._stop_body(AttemptEvent.PAUSE):
                self.journal.release_parked()

        # The check is queued on the body's loop ahead of the result of any thread that has just settled.
        self.journal.changes.listen(lambda: call_on(body.loop, stop_if_settled))
        call_on(body.loop, stop_if_settled)

    async def _record_start(self) -> None:
        """Mark the body as started. In a resume, the mark is stored before the body has any effect."""
        record = self.record
        run = self.run
        if record.phase is CallPhase.STOPPED:
            record.advance(CallEvent.RESUME)
        spent_before = record.spent_approval
        with records_lock:
            record.advance(CallEvent.START_REPEATABLE if self.repeatable else CallEvent.START)
            record.spent_approval = self.spends
        try:
            if run.policy.records_steps:
                run.publish()  # A commit may come from anywhere in the tree while the body runs.
                await self._store_start()
        except BaseException:
            record.advance(CallEvent.START_NOT_STORED)
            record.spent_approval = spent_before
            raise

    async def _store_start(self) -> None:
        self.run.raise_if_revoked()
        if self.needs_stored_start():
            await self.run.commit()
        if self.run.signal.is_set():
            raise Halt(None)

    def needs_stored_start(self) -> bool:
        """A call that waits for a child is entered again after a crash, whether or not this start was stored."""
        return self.spends is not None or not self.record.awaits_child

    async def _run_body(self, emit: Emit | None) -> OwnedTask[T]:
        token = current_attempt.set(self)
        body = self._body = OwnedTask(self.body, emit)  # Its task takes a copy of the context variables.
        current_attempt.reset(token)
        timer = None if self.timeout is None else body.loop.call_later(self.timeout, self._time_out)
        unlisten = self.signal.listen(self._force_soon) if self.obeys_force else None
        self.run.threads_at_work += self.runs_on_thread
        try:
            await body.wait(self._cancel)
        finally:
            self.run.threads_at_work -= self.runs_on_thread
            if timer is not None:
                timer.cancel()
            if unlisten is not None:
                unlisten()
        if body.context is not None:
            _adopt_variables(body.context)
        return body

    def _stop_body(self, reason: AttemptEvent) -> bool:
        """Cancel the body, unless it has ended or is being stopped for a stronger reason. Tell whether it did."""
        if self._body is None or self._body.task.done() or reason not in ATTEMPT_TRANSITIONS[self.phase]:
            return False
        if self.opened_journal is not None:
            self.opened_journal.failures.note_stop()
        self.advance(reason)
        self._body.task.cancel()
        return True

    def _cancel(self, cancel: asyncio.CancelledError) -> None:
        self.cancel_from_above = self.cancel_from_above or cancel
        if not self._stop_body(AttemptEvent.CANCEL):
            self.advance(AttemptEvent.CANCEL)  # The body ended in the same turn of the event loop.

    def _time_out(self) -> None:
        if self._stop_body(AttemptEvent.TIME_OUT):
            self.on_timeout()

    def _force_soon(self) -> None:
        body = self._body  # This may run on another thread, while the step ends.
        if body is not None and self.signal.forced:
            # The extra turn of the loop lets a body take a result that has arrived together with the cancel.
            call_on(body.loop, body.loop.call_soon, self._stop_body, AttemptEvent.FORCE)

    def _classify(self, body: OwnedTask[T]) -> Outcome[T]:
        error = body.error
        body.error = None  # Its traceback refers to `body`, and cycles wait for the garbage collector.
        if self.phase is AttemptPhase.TIMED_OUT:
            has_busy_child = any(child.is_at_work for child in self.record.journal)
            return TimedOut(body.value, self.runs_on_thread or self.left_a_thread or has_busy_child)
        if error is None:
            pauses = self.halted is not None or (bool(self.raised) and self.pause_holds())
            return Paused(body.value) if pauses else Returned(body.value)  # type: ignore[arg-type]
        if (questions := questions_in(error)) is not None:
            self.take_questions(questions)
            return Paused(None)
        if isinstance(error, asyncio.CancelledError):
            return self._classify_cancel(error)
        if self.halted is not None or (isinstance(error, Exception) and self.pause_holds()):
            return Paused(None)
        if isinstance(error, Exception):
            return Failed(error)
        raise error

    def _classify_cancel(self, error: asyncio.CancelledError) -> Outcome[T]:
        if self.phase is AttemptPhase.PAUSING:
            self._unpin_cleanup()
            return Paused(None)
        if self.phase is AttemptPhase.FORCED:
            self._unpin_cleanup()
            if self.run.policy.keeps_step_open:
                raise Halt(None)  # The body's outcome is unknown, and the continued resume asks about that.
            return Forced()
        if self.phase is AttemptPhase.CANCELLED:
            self._unpin_cleanup()
        raise self.cancel_from_above or error

    def _unpin_cleanup(self) -> None:
        if self.opened_journal is not None:
            self.opened_journal.failures.unpin_cleanup()

    def _end_attempt(self, outcome: Outcome[T] | None) -> None:
        """`outcome` is None if the attempt was cut off."""
        self._body = None
        if self.runs_on_thread and (outcome is None or isinstance(outcome, TimedOut)):
            self._tell_callers_of_thread()
        is_done = isinstance(outcome, Returned if self.revokes_unless_returned else (Returned, Failed, Forced))
        self.advance(AttemptEvent.END if is_done or not self._bars_late_children(outcome) else AttemptEvent.REVOKE)
        if self.opened_journal is not None:
            self.opened_journal.release_parked()
            if not is_done:
                self.opened_journal.revoke()

    def _bars_late_children(self, outcome: Outcome[T] | None) -> bool:
        """A sibling of a journaled child that began now would begin again in the next attempt."""
        if self.revokes_unless_returned or self.record.cascaded or isinstance(outcome, TimedOut):
            return True
        return outcome is None and self.run.policy.keeps_step_open

    def _tell_callers_of_thread(self) -> None:
        above = self.run.parent
        while above is not None:
            above.left_a_thread = True
            above = above.run.parent


def _adopt_variables(context: Context) -> None:
    """Hooks after a tool, and later tools of a sequential batch, see the context variables that the tool has set."""
    variable: Any
    for variable, value in context.items():
        if variable is not current_attempt and variable.get(_UNSET) is not value:
            variable.set(value)
