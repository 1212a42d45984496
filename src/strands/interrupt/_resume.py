"""Taking up a pause: the claim on its session, its answers, and the ways in which it ends."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import Any, TypeVar

from .._base.codec import copy_tree
from ._answers import apply_answers, check_answers, holds_answers, read_answers, take_back_unchecked
from ._question import Halt
from ._records import records_lock
from ._run import ORDINARY, RESUME, Run
from ._seams import Host
from ._upstream import adopt_questions

H = TypeVar("H", bound=Host)


@dataclass
class Continue:
    """The prompt of a child that is taken up from a journal: go on from wherever you are, with these answers.

    Attributes:
        cascaded: The ids of its questions that went up in an earlier pass, and were checked against the clock there.
    """

    answers: dict[str, Any]
    cascaded: list[str]


class Resumable(Run[H], abc.ABC):
    """A run whose host may be paused."""

    _before_answers: tuple[dict[str, Any], dict[str, Any] | None] | None = None

    @abc.abstractmethod
    def replay_error(self, message: str) -> Exception: ...

    @abc.abstractmethod
    async def close_step(self, message: str | None) -> None:
        """End the step that the host is paused in, without running any more of it."""

    async def catch_up(self) -> None:
        """Bring the pause in line with the host's other state, after a crash between two writes."""

    async def accept(self, prompt: Any) -> bool:
        """Take the answers in a prompt, if it has any, and tell whether the run goes on from where it stopped."""
        state = self.state
        from_above = self.caller is not None and self.caller.policy.records_steps
        self._before_answers = None
        journaled = isinstance(prompt, Continue)
        if journaled or from_above or state.resume_answers is not None or holds_answers(prompt):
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
            carries_on = prompt is None and state.resume_answers is not None
            answers = prompt.answers if journaled else read_answers([] if carries_on else prompt)
            if not (journaled or state.is_live):
                raise ValueError("Received interrupt responses but agent is not in interrupt state. Nothing ran.")
            await self.acquire_session()
            self._apply(answers, from_caller=journaled, keeps_time=not (journaled and prompt.cascaded))
        self.policy = RESUME if goes_on or from_above else ORDINARY
        return goes_on

    def take_back_answers(self) -> None:
        """A hook has turned the call away, so its answers must not take effect in somebody else's resume."""
        if self._before_answers is not None:
            responses, self.state.resume_answers = self._before_answers
            for name, response in responses.items():
                self.state.interrupts[name].response = response
                self.report(name, "reopened")

    def begin_afresh(self) -> None:
        """Note that a new prompt has been taken on."""
        self._claim_revision()
        self.state.deactivate()
        self.state.resume_answers = {} if self.policy.records_steps else None

    def mark_paused(self) -> None:
        with records_lock:
            self.state.activated = True
            self.state.resume_answers = None
        self.host._interrupt_state = self.state
        if self.session is not None:
            self.state.revision.take_over()
            self.state.revision.unwritten = True

    async def give_up(self, message: str | None) -> None:
        """Close the host's pause at every depth."""
        if not self.state.is_live:
            return
        try:
            await self._close_pause(message)
        except Halt as halt:
            raise halt.error or halt from None
        finally:
            await self.release_session()

    async def _close_pause(self, message: str | None) -> None:
        from ._abandon import abandon

        await self.acquire_session()
        await self.catch_up()
        adopt_questions(self.state, self.name)
        self.state.stamp += 1
        self._claim_revision()
        await abandon(self.state, message)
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
                    "same session id on every pass, or no session. The pause is intact."
                )
            )

    def _claim_revision(self) -> None:
        """What is stored from here on differs from what other workers have loaded."""
        if self.lease is not None:
            self.state.revision.take_over()

    def _apply(self, answers: dict[str, Any], *, from_caller: bool, keeps_time: bool) -> None:
        """The one place where a question gets its answer."""
        state = self.state
        answers = {**take_back_unchecked(state), **answers}
        guarded = [
            each.name for name, each in state.interrupts.items() if name in answers and each._origin.owner_distance
        ]
        if guarded and self.caller is not None and not from_caller:
            raise ValueError(f"{guarded} can only be answered by the caller whose hook asked")
        news = check_answers(state, answers, stored=self.is_stored)
        self._claim_revision()
        if news and not from_caller:
            self._before_answers = ({name: state.interrupts[name].response for name in news}, state.resume_answers)
        apply_answers(state, news, keeps_time=keeps_time)
        kept = {name: state.interrupts[name].response for name in answers if name in state.interrupts}
        state.resume_answers = {**(state.resume_answers or {}), **kept}
        if state.activated:
            state.context["responses"] = [state.interrupts[name].respond(copy_tree(kept[name])) for name in kept]
