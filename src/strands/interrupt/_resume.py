"""Taking up a pause: the claim on its session, its answers, and the ways in which it ends."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from .._base.codec import copy_tree
from .._base.waiting import now
from ._absent import check_arguments, check_caller, note_caller
from ._answers import check_answers, holds_answers, read_answers, signer_of, signers_in, take_back_unchecked
from ._decisions import refusal_in
from ._ledger import REFUSED, REVOKE
from ._lifecycle import CallEvent
from ._question import Halt, Interrupt, Origin
from ._records import records_lock
from ._rules import is_strict, objection_to
from ._run import ORDINARY, RESUME, Run
from ._seams import Host
from ._upstream import adopt_questions
from ._votes import Ballot, apply_ballots, is_overdue

H = TypeVar("H", bound=Host)

STOPPED = "stopped"
"""The note of an unfinished resume that was "cancelled" or has "raised"."""


@dataclass
class Continue:
    """The prompt of a child that is taken up from a journal: go on from wherever you are, with these answers.

    Attributes:
        cascaded: The ids of its questions that went up in an earlier attempt, and were checked against the clock there.
        counted: The ids whose answers came down from a caller, which has enforced their rules.
        signers: Who has signed the answers that the tool itself has passed.
    """

    answers: dict[str, Any]
    cascaded: list[str]
    counted: set[str]
    signers: dict[str, str]


class _Undo(NamedTuple):
    """How things stood before a list of answers was applied."""

    questions: dict[str, tuple[Any, Origin]]
    resume_answers: dict[str, Any] | None
    grants: list[dict[str, Any]]
    log_length: int


class Resumable(Run[H], abc.ABC):
    """A run whose host may be paused."""

    _before_answers: _Undo | None = None

    @abc.abstractmethod
    def replay_error(self, message: str) -> Exception: ...

    @abc.abstractmethod
    async def close_step(self, message: str | None) -> None:
        """End the step that the host is paused in, without running any more of it."""

    def argument_names(self) -> list[str]:
        """Name what the call was given that may guard it, and that no session stores."""
        return []

    async def catch_up(self) -> None:
        """Bring the pause in line with the host's other state, after a crash between two writes."""

    async def review_answer(self, question: Interrupt, response: Any, by: str | None) -> str | None:
        """Show an answer to the host's hooks, and give their reason if they refuse it."""
        return None

    async def accept(self, prompt: Any) -> bool:
        """Take the answers in a prompt, if it has any, and tell whether the run goes on from where it stopped."""
        state = self.state
        from_above = self.caller is not None and self.caller.policy.records_steps
        self._before_answers = None
        journaled = isinstance(prompt, Continue)
        is_durable = self.session is not None and self.session.is_durable
        if journaled or from_above or is_durable or state.resume_answers is not None or holds_answers(prompt):
            await self.acquire_session()
        elif self.session is not None and not state.activated:
            await self.session.check_fresh(self.host)
        if state.is_live:
            await self.catch_up()
            adopt_questions(state, self.name)
        elif journaled and prompt.cascaded and self.session is not None:
            self._check_same_session(prompt.cascaded)
        goes_on = journaled or state.activated or holds_answers(prompt) or (state.is_live and prompt in (None, []))
        if goes_on:
            given = [] if prompt is None and state.resume_answers is not None else prompt
            if not (journaled or state.is_live):
                read_answers(given)  # A malformed list is the first thing to report.
                raise ValueError(
                    "Received interrupt responses but agent is not in interrupt state. These answers ran nothing."
                )
            await self.acquire_session()
            await self._take_answers(given)
        self.policy = RESUME if goes_on or from_above or is_durable else ORDINARY
        return goes_on

    def take_back_answers(self) -> None:
        """A hook has turned the call away, so its answers must not take effect in somebody else's resume."""
        undo = self._before_answers
        if undo is None:
            return
        ledger = self.state.ledger
        self.state.resume_answers = undo.resume_answers
        ledger.grants = undo.grants
        for name, (response, origin) in undo.questions.items():
            self.state.interrupts[name].response = response
            self.state.interrupts[name]._origin = origin
        for entry in ledger.log[undo.log_length :]:
            if entry["id"] in undo.questions:
                entry["outcome"] = "reopened"

    async def acquire_for_a_change(self) -> None:
        """Hold the session for a change that is no resume. It is stored when the session is released."""
        await self.acquire_session()
        self._claim_revision()

    def begin_afresh(self) -> None:
        """Note that a new prompt has been taken on."""
        self._claim_revision()
        self.state.deactivate()
        if self.session is not None and self.session.is_durable:
            self.state.ledger.turns += 1
        self.state.turn = None
        if self.session is not None and self.policy.records_steps:
            self.state.turn = {"agent": str(self.name), "began_at": now(), "arguments": self.argument_names()}
        note_caller(self)
        self.state.resume_answers = {} if self.policy.records_steps else None

    def mark_paused(self) -> None:
        with records_lock:
            self.state.activated = True
            self.state.resume_answers = None
        self.host._interrupt_state = self.state
        if self.session is not None:
            self.state.revision.take_over()
            self.state.revision.unwritten = True

    def pause_for_closed_stream(self) -> None:
        """Keep the questions that the reader has seen, though the reader left before the run could pause on them."""
        for record in self.state.records.values():
            # Outside a resume, the children of a call that this has cut off have kept no account of their steps.
            if record.is_running and record.journal and not self.policy.records_steps:
                record.advance(CallEvent.LOSE_CHILDREN)
                record.journal = []
        self.mark_paused()

    async def revoke_grants(self, tool: str, by: str | None) -> None:
        """Forget the remembered approvals of a tool, and log that."""
        ledger = self.state.ledger
        try:
            await self.acquire_for_a_change()
            ledger.grants = [grant for grant in ledger.grants if grant["tool"] != tool]
            subject = Interrupt(f"v1:{REVOKE}:{len(ledger.log)}", "approval")
            subject._origin = Origin(path=[self.name], reason={"tool": tool})
            ledger.note(subject, now(), REVOKE, None, by or ledger.signer)
        except Halt as halt:
            raise halt.error or halt from None
        finally:
            await self.release_session()

    async def give_up(self, message: str | None, by: str | None = None) -> None:
        """Close the host's pause at every depth."""
        if not self.state.is_live:
            return
        try:
            await self._close_pause(message, by)
        except Halt as halt:
            raise halt.error or halt from None
        finally:
            await self.release_session()

    async def _close_pause(self, message: str | None, by: str | None = None) -> None:
        from ._abandon import abandon

        await self.acquire_session()
        await self.catch_up()
        adopt_questions(self.state, self.name)
        self.state.stamp += 1
        self._claim_revision()
        await abandon(self.state, message, by)
        await self.close_step(message)
        self.state.deactivate()

    async def acquire_session(self) -> None:
        """Claim the host's session, and check that it is as it was loaded."""
        if self.lease is None and self.session is not None:
            try:
                self.lease = await self.session.acquire(self.host)
            except Exception as error:
                raise Halt(error) from error

    async def release_session(self) -> None:
        lease = self.lease
        self.lease = None
        if lease is not None:
            await lease.close()

    def _check_same_session(self, asked: list[str]) -> None:
        if not any(name in self.state.ledger.issued or self.state.ledger.latest(name) for name in asked):
            raise Halt(
                self.replay_error(
                    f"A resumed tool called {self.name!r} with a session that knows nothing of its pause. Give it the "
                    "same session id every time, or no session. The pause is intact."
                )
            )

    def _claim_revision(self) -> None:
        """What is stored from here on differs from what other workers have loaded."""
        if self.lease is not None:
            self.state.revision.take_over()

    async def _take_answers(self, prompt: Any) -> None:
        """The one gate for answers. The whole list is checked, and the stored rules enforced, before any is applied."""
        state = self.state
        from_caller = isinstance(prompt, Continue)
        answers = {**take_back_unchecked(state), **(prompt.answers if from_caller else read_answers(prompt))}
        check_caller(self)
        if self.caller is not None and not from_caller:
            self._refuse_answers_for_callers(answers)
        signers = prompt.signers if from_caller else signers_in(prompt)
        counted = prompt.counted if from_caller else ()
        ballots = {
            name: Ballot(value, signers.get(name) or signer_of(value) or state.ledger.signer, name in counted)
            for name, value in check_answers(state, answers, stored=self.is_stored).items()
        }
        if self.lease is not None:
            approved = (name for name, ballot in ballots.items() if not refusal_in(ballot.response, is_approval=True))
            self.lease.check_exclusive(strict=any(is_strict(state.interrupts[name]._origin.rules) for name in approved))
        # A child's questions that went up earlier were checked against the clock there.
        keeps_time = not (from_caller and prompt.cascaded)
        moment = now()
        for name, ballot in ballots.items():
            if not (ballot.is_counted or is_overdue(state.interrupts[name], moment if keeps_time else None)):
                await self._check_permission(state.interrupts[name], ballot, moment)
        self._claim_revision()
        state.notes.pop(STOPPED, None)
        check_arguments(self)
        note_caller(self)
        if state.activated:  # The turn has paused, so what follows is a resume.
            state.turn = None
        self.has_new_answers = bool(ballots)
        if ballots and not from_caller:
            questions = {name: (state.interrupts[name].response, state.interrupts[name]._origin) for name in ballots}
            self._before_answers = _Undo(questions, state.resume_answers, state.ledger.grants, len(state.ledger.log))
        with records_lock:
            apply_ballots(state, ballots, moment, keeps_time=keeps_time)
            kept = {name: answer for name, answer in state.answers().items() if name in answers}
            state.resume_answers = {**(state.resume_answers or {}), **kept}
        if state.activated:
            state.context["responses"] = [state.interrupts[name].respond(copy_tree(kept[name])) for name in kept]

    def _refuse_answers_for_callers(self, answers: dict[str, Any]) -> None:
        questions = (question for name, question in self.state.interrupts.items() if name in answers)
        if guarded := [question.name for question in questions if question._origin.owner_distance]:
            raise ValueError(f"{guarded} can only be answered by the caller whose hook asked")

    async def _check_permission(self, question: Interrupt, ballot: Ballot, moment: float) -> None:
        objection = objection_to(question, ballot.response, ballot.by)
        if objection is None and self.caller is None:
            objection = await self.review_answer(question, copy_tree(ballot.response), ballot.by)
        if objection is not None:
            self._claim_revision()  # The refusal is part of the record, so it is stored when the session is released.
            self.state.ledger.note(question, moment, REFUSED, ballot.response, ballot.by, objection)
            raise PermissionError(f"The answer to {question.name!r} was refused, and no answer was taken. {objection}")
