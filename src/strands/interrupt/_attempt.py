"""One attempt at a call: its hooks, its middleware and its body run from the top each time it is resumed."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, Token
from typing import TYPE_CHECKING, Any, NoReturn

from .._base.codec import copy_tree, same_value, storable_part
from .._base.forks import call_variable
from .._base.waiting import now
from ._answers import as_model, kept_form
from ._decisions import refusal_in
from ._doubts import Doubt, weigh
from ._ids import question_id
from ._lifecycle import ATTEMPT_TRANSITIONS, AttemptEvent, AttemptPhase, next_phase
from ._question import CHILD, HANDMADE, REPLAY_DIVERGED, TOOL, Halt, Interrupt, InterruptException, Origin
from ._records import records_lock

if TYPE_CHECKING:
    from pydantic import BaseModel

    from .._base.cancel import CancelToken
    from ..tools._policy import Policy
    from ..types._invocation_context import InvocationContext
    from ..types.tools import ToolUse
    from ._journal import Journal
    from ._records import CallRecord
    from ._run import Run

logger = logging.getLogger(__name__)

current_attempt: ContextVar[Attempt | None] = call_variable("strands_pass", None)
"""Set while a tool's body runs, and hidden by each invocation inside it."""


def reset_variable(token: Token[Any]) -> None:
    with contextlib.suppress(ValueError):  # The garbage collector closes a coroutine in some other context.
        token.var.reset(token)


class Attempt:
    """One run of a call's hooks, or of its body, from the top. It asks on behalf of the call.

    It notes each pause itself, so user code that swallows the exception changes nothing.

    Attributes:
        raised: The open questions that this attempt has run into.
        halted: The halt that has passed through it.
        policies: The approval policies that cover the call, each with the distance to its owner.
        is_retry: A hook or middleware has asked for this try, after an earlier one.

    These describe a body, and `GuardedStep` sets them:
        auto_cascade: A child's pause is raised at once, as with `@tool(cascade=True)`.
        has_one_child: The body only ever calls one agent, so its name, id and prompt do not matter.
        repeatable: The body may simply run again after a crash.
        runs_on_thread: The body is a blocking function, which a cancel cannot stop.
        child_prefix: Makes what goes before the ids of cascaded questions.
        prepare_child: Called with a child that is about to start afresh, once it is sure not to be busy.
        is_strict: A strict policy covers the call.
        wants_events: Somebody reads what the body streams.
        left_a_thread: A sync tool somewhere inside it was cut off, and may still be running.
    """

    phase = AttemptPhase.RUNNING
    halted: Halt | None = None
    policies: tuple[tuple[Policy, int], ...] = ()
    opened_journal: Journal | None = None
    is_retry = False

    auto_cascade = False
    has_one_child = False
    repeatable = False
    runs_on_thread = False
    child_prefix: Callable[[], str] = str
    prepare_child: Callable[[], None] | None = None
    is_strict = False
    wants_events = False
    left_a_thread = False
    idempotency_key = ""
    context: InvocationContext | None = None

    def __init__(self, run: Run, record: CallRecord, tool_use: ToolUse | None = None) -> None:
        self.run = run
        self.record = record
        self.tool_use = tool_use
        self.signal: CancelToken = run.signal
        self.raised: list[Interrupt] = []
        self._reasons_used: dict[str, Any] = {}

    def advance(self, event: AttemptEvent) -> None:
        self.phase = next_phase(ATTEMPT_TRANSITIONS, self.phase, event)

    @property
    def over(self) -> bool:
        return self.phase in (AttemptPhase.ENDED, AttemptPhase.REVOKED)

    @property
    def revoked(self) -> bool:
        return self.phase is AttemptPhase.REVOKED

    @property
    def is_cascading(self) -> bool:
        """Whether a question of a child, or about one, has been raised in this attempt."""
        return any(question._origin.kind in (CHILD, REPLAY_DIVERGED) for question in self.raised)

    @property
    def is_declared(self) -> bool:
        """Whether the body's author knows that it may run again."""
        return self.auto_cascade or self.repeatable or self.record.declared

    @property
    def is_being_stopped(self) -> bool:
        """Whether the step has cancelled the body, or is about to. If not, a cancel inside it is the body's own."""
        return False

    @property
    def can_stop_body_from_here(self) -> bool:
        """Whether the body is async, and the code that asks runs in another task than the body does."""
        return False

    def stop_body_when_settled(self) -> None:
        """Have the step cancel the body for a pause, as soon as its running children and `once` calls have ended."""

    @property
    def journal(self) -> Journal:
        """The child calls of this attempt."""
        with records_lock:
            if self.opened_journal is None:
                from ._journal import Journal

                self.opened_journal = Journal(self)
            return self.opened_journal

    def ask(
        self,
        name: str,
        origin: Origin,
        subject: str | None,
        *,
        preset: Any = None,
        response_model: type[BaseModel] | None = None,
        by_name: bool = True,
    ) -> Any:
        """Return the stored answer, or record the question and raise.

        A stored question fits if its reason is equal. With `by_name`, a name's only question also fits its first
        use in an attempt, so that a reason may hold a timestamp.
        """
        if origin.kind == TOOL:
            self.record.declared = True
        with records_lock:
            question = self._stored_question(name, origin, by_name and not origin.exact)
            if question is None and preset is not None:
                return preset if response_model is None else response_model.model_validate(preset)
            if question is None:
                if response_model is not None:
                    origin = origin._replace(schema=response_model.model_json_schema())
                question = self.new_question(name, origin, subject)
            self._reasons_used.setdefault(question.id, copy_tree(origin.reason))
        if question.response is None:
            self._tighten(question, origin)
            self.pause_on(question)
        if refusal_in(question.response, is_approval=question._origin.approval) is not None:
            raise InterruptException(question)  # Ends the asker, which might take a rejection for a yes.
        if response_model is None:
            return copy_tree(question.response)
        try:
            return as_model(response_model, question.response)
        except ValueError as refusal:
            logger.warning("The answer to %r was refused, so the question is open again: %s", name, refusal)
        self.run.report(question.id, "reopened")
        question.response = None
        self.pause_on(question)

    def adopt(self, questions: Iterable[Interrupt]) -> None:
        """Own the questions that came out of user code, which may have made them by hand."""
        state = self.run.state
        for question in questions:
            if any(question is known for known in self.raised):
                continue
            if self.opened_journal is not None and (child := self.opened_journal.child_of(question, exactly=True)):
                child.was_relayed = True
                self.opened_journal.pass_on([question], prefix="")
                continue
            if question._origin.kind in ("", HANDMADE):
                question.response = None
                question._origin = self._placed(question.name, Origin(HANDMADE, (), self.tool_use, question.reason))
            if question.response is None:  # Else it is a rejected one, which has only ended its asker.
                state.ledger.issued.setdefault(question.id, 1)
                self.own(question)
                self.raised.append(question)

    def unread_answer(self, question: Interrupt) -> Any:
        """Give the answer to a stored question whatever its reason, or None if this attempt has read it already."""
        if question.id in self._reasons_used:
            return None
        return self.ask(question.name, question._origin, None)

    def answer_relayed_questions(self) -> None:
        """A tool that has passed on a child's own `Interrupt` objects looks for the answers in their `response`."""
        for child in self.record.journal:
            for question in child.questions if child.was_relayed else ():
                outer = self.run.state.interrupts.get(child.routes.get(question.id, ""))
                if outer is not None and outer.response is not None:
                    question.response = copy_tree(outer.response)

    def own(self, question: Interrupt) -> None:
        self.run.state.interrupts[question.id] = question
        if question.id not in self.record.questions:
            self.record.questions.append(question.id)

    def own_questions(self, *kinds: str) -> list[Interrupt]:
        """Give the call's questions of these kinds or, with none named, all but those of its children."""
        if not self.record.questions:
            return []
        known = map(self.run.state.interrupts.get, self.record.questions)
        if kinds:
            return [each for each in known if each is not None and each._origin.kind in kinds]
        return [each for each in known if each is not None and each._origin.kind != CHILD]

    def refusal(self, *kinds: str) -> str | None:
        """Give the message of a rejection. It holds even if its asker is gone."""
        refusals = (refusal_in(each.response, is_approval=each._origin.approval) for each in self.own_questions(*kinds))
        return next(filter(None, refusals), None)

    def must_wait(self, kind: str) -> bool:
        """Tell whether a question bars the way: one from this attempt, or an older one that nobody asks any more."""
        return bool(self.raised) or any(question.response is None for question in self.own_questions(kind))

    def warn_of_unread(self, *kinds: str) -> None:
        for question in self.own_questions(*kinds):
            if question.response is None or question._origin.approval or question.id in self._reasons_used:
                continue
            if question._origin.exact:  # Its reason has changed, and a new question has taken its place.
                self.run.report(question.id, "superseded")
            else:
                logger.warning("Nothing read the answer to %r (%s): its asker is gone", question.name, question.id)

    def pause(self) -> list[Interrupt]:
        """End the attempt as paused, and give the call's open questions."""
        questions = [each for each in self.run.state.questions_of(self.record) if each.response is None]
        self.record.waiting_on = [question.id for question in questions]
        return questions

    def report(self, outcome: str, kinds: Sequence[str] = ()) -> None:
        """Note in the record what came of this call's own answers."""
        for question in self.own_questions(*kinds):
            is_superseded = (self.run.state.ledger.latest(question.id) or {}).get("outcome") == "superseded"
            if question.response is not None and not is_superseded:
                self.run.report(question.id, outcome)

    def check_open(self) -> None:
        if self.revoked:
            raise RuntimeError(
                "This code was started by a tool call that has since paused or timed out, so it may not call agents. "
                "Start long-lived workers outside of tools, or in an empty contextvars.Context()."
            )

    def halt(self, error: Exception | None) -> NoReturn:
        self.halted = self.halted or Halt(error)
        raise self.halted

    def _stored_question(self, name: str, origin: Origin, by_name: bool) -> Interrupt | None:
        # An answer that a nearer caller could have given does not serve a hook from further up.
        namesakes = [
            question
            for question in self.own_questions(origin.kind)
            if question.name == name
            and question._origin.approval == origin.approval
            and (question.response is None or question._origin.owner_distance >= origin.owner_distance)
        ]
        for question in namesakes:
            if same_value(self._reasons_used.get(question.id, question._origin.reason), origin.reason):
                if question.id not in self._reasons_used and not question._origin.repeated:
                    question._origin = question._origin._replace(repeated=True)
                return question
        if not by_name or len(namesakes) != 1:
            return None
        [question] = namesakes
        if question._origin.repeated or question._origin.exact or question.id in self._reasons_used:
            return None
        if question.response is not None:
            self._note_changed_reason(question, origin.reason)
        return question

    def _note_changed_reason(self, question: Interrupt, reason: Any) -> None:
        problem = f"The answer to {question.name!r} was given for another reason than the one that it is now used for."
        weigh(Doubt.REASON_CHANGED, problem, "Pass exact=True to interrupt() to ask again when the reason changes.")
        outcome = (self.run.state.ledger.latest(question.id) or {}).get("outcome")
        self.run.report(question.id, outcome, reason_when_used=storable_part({"": reason}).get("", repr(reason)))

    def new_question(self, name: str, origin: Origin, subject: str | None) -> Interrupt:
        if self.over:
            raise RuntimeError(f"{name!r} was asked after its call had ended, so nobody could be asked")
        origin = self._placed(name, origin)
        new_id = self.run.state.ledger.issue(question_id(origin.kind, subject, name))
        question = Interrupt(new_id, name, copy_tree(origin.reason))
        question._origin = origin
        self.own(question)
        return question

    def _placed(self, name: str, origin: Origin) -> Origin:
        stored = self.run.is_stored
        return origin._replace(
            path=[self.run.name],
            reason=kept_form(origin.reason, f"the reason of {name!r}", stored=stored),
            tool_use=kept_form(origin.tool_use, f"the call that {name!r} is about", stored=stored),
            asked_at=now(),
        )

    def _tighten(self, question: Interrupt, again: Origin) -> None:
        """Two hooks share a question: it goes to the higher of their callers, and has the earlier deadline."""
        first = question._origin
        deadlines = [moment for moment in (first.expires_at, again.expires_at) if moment is not None]
        owner_distance, deadline = max(first.owner_distance, again.owner_distance), min(deadlines, default=None)
        if (owner_distance, deadline) != (first.owner_distance, first.expires_at):
            question._origin = first._replace(owner_distance=owner_distance, expires_at=deadline)

    def pause_on(self, question: Interrupt) -> NoReturn:
        if not any(question is known for known in self.raised):
            self.raised.append(question)
        raise InterruptException(question)
