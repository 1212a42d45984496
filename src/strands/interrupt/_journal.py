"""The child calls of one attempt: which record each call claims, and how their questions travel up."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from .._base.bridge import is_on_lent_thread
from .._base.codec import copy_tree, same_value
from .._base.forks import call_variable
from .._base.waiting import Changes
from ._answers import holds_answers, kept_form, listed_answers, signers_in
from ._decisions import refusal_in
from ._divergence import NEW, SAME, describe_mismatch, question_about, raise_doubt, take_verdict
from ._doubts import Doubt, Remedy, remedy_for, weigh
from ._failures import Failures
from ._lifecycle import ChildPhase
from ._matching import ChildCall, Matcher
from ._question import CHILD, CascadedInterruptException, Interrupt, InterruptException
from ._records import ChildRecord, records_lock
from ._resume import Continue

if TYPE_CHECKING:
    from ..types.interrupt import InterruptResponseContent
    from ._attempt import Attempt

logger = logging.getLogger(__name__)

current_once: ContextVar[tuple[Attempt, tuple[str, ...]] | None] = call_variable("strands_once", None)
"""The attempt whose `once` is running, with the keys of that `once` and of those around it, outermost first."""

# How long a call that fits no record waits for its siblings to claim theirs. Only a call beside the body's own task
# or thread is likely to have any.
_SECONDS_FOR_SIBLINGS = 5
_SECONDS_IN_OWN_FLOW = 1


class Journal:
    """The children in a call's record, as one attempt claims them.

    Attributes:
        begun_once: The keys of `once` that this attempt has started.
        running_once: Those of them whose functions have not ended.
        parked_once: Those of them whose functions wait for a parked child.
        once_errors: How many errors each key has raised in this attempt.
    """

    def __init__(self, owner: Attempt) -> None:
        self._attempt = owner
        self._record = owner.record
        self._matcher = Matcher(owner)
        self._claimed = self._matcher.claimed
        self._flows: dict[object, int] = {}
        self._first_flow = max((child.flow or 0 for child in owner.record.journal), default=0) + 1
        self._has_warned = False
        self.failures = Failures()
        self.begun_once: set[str] = set()
        self.once_errors: dict[str, int] = {}
        self.running_once: set[str] = set()
        self.changes = Changes()
        self._parked: list[asyncio.Future[None]] = []
        self.parked_once: set[str] = set()

    async def match(self, call: ChildCall) -> tuple[ChildRecord, bool]:
        """Give the record for a child call, and whether it dates from an earlier attempt."""
        has_waited = call.has_answers
        suspects: list[ChildRecord] = []
        while True:
            with records_lock:
                child = self._matcher.child_for(call)
                # What a sibling does while this call waits is no evidence about it, so earlier suspects remain so.
                remaining = [each for each in suspects if self._matcher.is_unclaimed(each) and not each.dismissed]
                suspects = [] if child is not None else remaining or self._suspects(call)
                if not suspects:
                    return self._claim(child, call)
                if (judged := next(filter(self._has_verdict, suspects), None)) is not None:
                    if take_verdict(self._attempt, judged) == SAME:
                        judged.digest = None  # Its prompt changes, so it fits any from now on.
                        return self._claim(judged, call)
                    judged.dismissed = True
                    continue
            if has_waited:
                # Siblings that all differ each get a record of their own to ask about.
                unasked = (each for each in suspects if question_about(self._attempt, each) not in self._attempt.raised)
                suspect = next(unasked, suspects[0])
                pause = self.doubt(suspect, call, describe_mismatch(suspect, call))
                await self._prepare_to_raise()
                raise pause
            await self._wait_for_siblings(suspects)
            self._attempt.check_open()
            has_waited = True

    def doubt(self, child: ChildRecord, call: ChildCall, problem: str) -> InterruptException:
        """Ask whether the call is the one that the record stands for. Give the exception that pauses on that."""
        with records_lock:
            return InterruptException(raise_doubt(self._attempt, child, call, problem, self._own_rerun()))

    def continuation(self, child: ChildRecord, prompt: Any, questions: dict[str, Interrupt], asked: bool) -> Continue:
        """Give the prompt with which a child goes on. `asked` says that its questions went up in an earlier attempt."""
        answers = self._answers_for(child, prompt, questions)
        routed = self._answered(child)
        counted = {name for name in answers.keys() & routed.keys() if same_value(answers[name], routed[name].response)}
        signers = signers_in(prompt) if holds_answers(prompt) and counted != answers.keys() else {}
        return Continue(answers, list(child.routes) if asked else [], counted, signers)

    def _answers_for(self, child: ChildRecord, prompt: Any, questions: dict[str, Interrupt]) -> dict[str, Any]:
        """Pick what a child is resumed with. `questions` are those that it has now."""
        routed = {inner: question for inner, question in self._answered(child).items() if inner in questions}
        answers = {inner: question.response for inner, question in routed.items()}
        if not holds_answers(prompt):
            return answers
        # The tool has chosen, but it cannot withhold a rejection.
        chosen = {
            inner: answer
            for inner, answer in answers.items()
            if refusal_in(answer, is_approval=routed[inner]._origin.approval) is not None
        }
        of_others = {inner for other in self._record.journal if other is not child for inner in other.routes}
        for inner, value in listed_answers(prompt):
            guarded = inner in questions and questions[inner]._origin.owner_distance > 0
            if guarded and inner not in child.routes:
                raise ValueError(f"{questions[inner].name!r} is for the caller whose hook asked it, not for this tool")
            if guarded or inner in of_others:  # Ids can collide, so such a value may be meant for a sibling.
                if inner in answers:
                    chosen.setdefault(inner, answers[inner])
            elif inner in questions or inner not in child.routes:
                chosen.setdefault(inner, value)
        return chosen

    def unclaimed_answers(self) -> list[InterruptResponseContent]:
        return [
            {"interruptResponse": {"interruptId": inner, "response": copy_tree(question.response)}}
            for child in self._record.journal
            if not child.is_finished and child not in self._claimed
            for inner, question in self._answered(child).items()
        ]

    def child_of(self, question: Interrupt, *, exactly: bool = False) -> ChildRecord | None:
        """Find the child that asked. A copy of its question will do while no other child has that id."""
        paused = [child for child in self._claimed if child.is_paused]
        found = [child for child in paused if any(question is own for own in child.questions)]
        if not found and not exactly:
            found = [child for child in paused if any(question.id == own.id for own in child.questions)]
        return found[0] if len(found) == 1 else None

    def cascade(self, questions: Sequence[Interrupt]) -> NoReturn:
        """Pause the attempt on its children's questions."""
        if not questions:
            raise ValueError("There is nothing to cascade. Call this only when stop_reason is 'interrupt'.")
        self.pass_on(questions, prefix=self._attempt.child_prefix())
        raise CascadedInterruptException(questions)

    def pass_on(self, questions: Sequence[Interrupt], prefix: str) -> None:
        """Give each question an id of the parent's, or open again the one that it has."""
        with records_lock:
            if self._attempt.over:
                return  # The child is journaled as paused, and asks again in the next attempt.
            found = [(self.child_of(question), question.id) for question in questions]
            askers = [(child, inner) for child, inner in found if child is not None]
            if len(askers) < len(found):
                raise ValueError(_NOT_A_CHILD)
            if any(inner not in child.routes for child, inner in askers):
                self._drop_spent_routes()
            for child, inner in askers:
                outer = self._outer_question(child, next(own for own in child.questions if own.id == inner), prefix)
                self._record.questions = [*(name for name in self._record.questions if name != outer.id), outer.id]
                if outer not in self._attempt.raised:
                    self._attempt.raised.append(outer)
                if child.last_run is not None:
                    child.last_run.note_cascade()
            self._record.cascaded = True
            journal = enumerate(self._record.journal)
            rank = {outer: position for position, child in journal for outer in child.routes.values()}
            self._record.questions = sorted(self._record.questions, key=lambda name: rank.get(name, -1))

    async def wait_for_children(self, *, same_loop: bool = False) -> None:
        """Wait until no child is at work. One whose stream nobody reads would never end, and does not count."""
        loop = asyncio.get_running_loop()

        def all_still() -> bool:
            runs = (child.run for child in self._claimed.copy())
            return all(run is None or run.idle or (same_loop and run.loop is not loop) for run in runs)

        await self.changes.wait_until(all_still)

    @property
    def enclosing_once(self) -> tuple[str, ...]:
        """The keys of the `once` calls inside which the asking code runs."""
        once = current_once.get()
        return once[1] if once is not None and once[0] is self._attempt else ()

    @property
    def is_settled(self) -> bool:
        """Whether the body can be cancelled without cutting off a child or a `once`."""
        return self.running_once <= self.parked_once and not any(child.is_at_work for child in self._claimed.copy())

    async def cascade_by_itself(self, questions: Sequence[Interrupt]) -> NoReturn:
        """Pause the attempt on the questions of a child whose tool has no code for that."""
        if self._attempt.can_stop_body_from_here:  # The body may be stopped before this code gets to raise.
            self.pass_on(questions, prefix=self._attempt.child_prefix())
        await self._prepare_to_raise()
        self.cascade(questions)

    async def _prepare_to_raise(self) -> None:
        """Let the siblings settle before a pause is raised. In a task beside the body's, this does not return."""
        attempt = self._attempt
        if attempt.can_stop_body_from_here:
            # An exception in another task may never reach the body, or may reach it as a mere value.
            attempt.stop_body_when_settled()
            if attempt.run.loop is asyncio.get_running_loop():
                await self._park()
        # Raising makes a task group cancel the siblings, so they first get to the end of their tools.
        if not attempt.has_one_child:
            await asyncio.sleep(0)
            await self.wait_for_children(same_loop=True)

    def release_parked(self) -> None:
        """Cancel the tasks of paused children. The body need not be waiting for them."""
        for waiter in self._parked:
            waiter.cancel()

    async def _park(self) -> None:
        """Wait to be cancelled together with the body."""
        self.parked_once.update(self.enclosing_once)
        self._parked.append(asyncio.get_running_loop().create_future())
        if self._attempt.is_being_stopped:
            self.release_parked()
        self.changes.announce()
        await self._parked[-1]

    def revoke(self) -> None:
        """Keep what running children have done so far, and let them start nothing more."""
        for child in self._claimed.copy():
            if (run := child.run) is not None:
                run.revoke()

    def drop_within(self, key: str) -> None:
        """Forget the children of a `once` that has its value: no later attempt will call them."""
        with records_lock:
            self._matcher.forget([child for child in self._record.journal if child.within == key])
            self._record.journal = [child for child in self._record.journal if child.within != key]

    def warn_of_loose_ends(self, tool_name: str) -> None:
        for child in self._record.journal:
            name = child.identity[-1] if child.identity else "a sub-agent"
            if child in self._claimed and child.is_paused:
                logger.warning(
                    "Tool %r returned while %r is paused, so nobody sees its questions. Call "
                    "tool_context.cascade_interrupts(result.interrupts), or use @tool(cascade=True).",
                    tool_name,
                    name,
                )
            elif child not in self._claimed and not child.is_finished and self._answered(child):
                logger.warning("Nothing read the answers for %r: tool %r did not call it again", name, tool_name)

    def _suspects(self, call: ChildCall) -> list[ChildRecord]:
        """Give the records about which a person has to be asked before the call may run as a new one."""
        suspects = self._matcher.suspects(call) if self._matcher.has_unclaimed else []
        if not suspects:
            return []
        is_unfinished = any(child.phase in (ChildPhase.PAUSED, ChildPhase.CUT_OFF) for child in suspects)
        doubt = Doubt.CHILD_DIVERGED if is_unfinished or self._record.cascaded else Doubt.CHILD_MAY_REPEAT
        if remedy_for(doubt, strict=self._attempt.is_strict) is Remedy.ASK:
            return suspects
        weigh(doubt, describe_mismatch(suspects[0], call), "It runs as a new call, and may repeat that one's work.")
        return []

    def _has_verdict(self, child: ChildRecord) -> bool:
        question = question_about(self._attempt, child)
        return question is not None and question.response in (SAME, NEW)

    async def _wait_for_siblings(self, suspects: list[ChildRecord]) -> None:
        """Namesakes that run side by side arrive in any order, and a call may not have begun before the pause."""

        def are_claimed() -> bool:
            return not any(map(self._matcher.is_unclaimed, suspects))

        attempt = self._attempt
        in_own_flow = is_on_lent_thread() if attempt.runs_on_thread else not attempt.can_stop_body_from_here
        seconds = _SECONDS_IN_OWN_FLOW if in_own_flow else _SECONDS_FOR_SIBLINGS
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self.changes.wait_until(are_claimed), seconds)

    def _claim(self, child: ChildRecord | None, call: ChildCall) -> tuple[ChildRecord, bool]:
        if child is not None and child.doubt is not None:
            verdict = take_verdict(self._attempt, child)
            # Such a verdict is about a child that the tool had cancelled, and does not cancel any more.
            if verdict == SAME:
                child.error = None
            elif verdict == NEW and child.error is not None:
                self._matcher.forget([child])
                self._record.journal.remove(child)
                child = None
        child = child or self._new_child(call)
        from_before = self._matcher.claim(child, call)
        self.changes.announce()
        return child, from_before

    def _new_child(self, call: ChildCall) -> ChildRecord:
        keys = self.enclosing_once
        child = ChildRecord(digest=call.digest, state=call.state, within=keys[-1] if keys else None)
        if not self._attempt.has_one_child:
            child.prompt = call.shown_prompt
            child.flow = self._matcher.flow_of(call) or self._flows.setdefault(
                call.task, self._first_flow + len(self._flows)
            )
        self._record.journal.append(child)
        self.failures.pin_failures()
        return child

    def _answered(self, child: ChildRecord) -> dict[str, Interrupt]:
        known = self._attempt.run.state.interrupts
        outers = {inner: known.get(outer) for inner, outer in child.routes.items()}
        return {inner: outer for inner, outer in outers.items() if outer is not None and outer.response is not None}

    def _outer_question(self, child: ChildRecord, inner: Interrupt, prefix: str) -> Interrupt:
        run = self._attempt.run
        outer = run.state.interrupts.get(child.routes.get(inner.id, ""))
        reason = kept_form(inner._origin.reason, f"the reason of {inner.name!r}", stored=run.is_stored)
        if outer is None:
            outer = Interrupt(run.state.ledger.issue(prefix + inner.id), inner.name)
        votes = outer._origin.votes if outer.response is None else ()  # They are counted up here.
        outer.reason = copy_tree(reason)
        outer.response = None
        path = [run.name, *inner._origin.path]
        owner_distance = max(inner._origin.owner_distance - 1, 0)
        outer._origin = inner._origin._replace(
            kind=CHILD,
            path=path,
            reason=reason,
            owner_distance=owner_distance,
            reruns=[*self._own_rerun(), *inner._origin.reruns],
            votes=votes or inner._origin.votes,
        )
        self._attempt.own(outer)
        child.routes[inner.id] = outer.id
        return outer

    def _own_rerun(self) -> list[str]:
        """Name the tool if an answer will run its body again, and its author may not expect that."""
        attempt = self._attempt
        if attempt.is_declared or attempt.tool_use is None:
            return []
        name = attempt.tool_use["name"]
        if not self._has_warned:
            self._has_warned = True
            weigh(
                Doubt.BODY_WILL_RUN_AGAIN,
                f"Tool {name!r} is paused by a sub-agent's question, and will run again from its first line.",
                "Put its own effects in tool_context.once, or use @tool(cascade=True) if it has none.",
            )
        return [name]

    def _drop_spent_routes(self) -> None:
        """Children have moved on to new questions, so answers to their earlier steps are not accepted any more."""
        state = self._attempt.run.state
        for child in self._claimed:
            if child.run is None and child.last_run is not None and (child.is_paused or child.is_finished):
                spent = [inner for inner in child.routes if inner not in child.last_run.questions_at_end]
                outers = [state.interrupts.get(child.routes.pop(inner)) for inner in spent]
                state.forget(self._record, filter(None, outers))


_NOT_A_CHILD = (
    "These interrupts do not come from a paused agent that this tool call has invoked. If it ran on a raw thread, "
    "the call's context was lost: use asyncio.to_thread, or contextvars.copy_context().run."
)
