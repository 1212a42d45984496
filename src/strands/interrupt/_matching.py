"""Finding the record that a child call of a later attempt stands for. docs/interrupts.md has the table."""

from __future__ import annotations

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .._base.codec import digest_of, storable_part
from ._answers import holds_answers
from ._call_state import users_part
from ._keys import steps_around
from ._lifecycle import ChildPhase
from ._records import ChildRecord

if TYPE_CHECKING:
    from ._attempt import Attempt
    from ._child import Runnable

_SHOWN_CHARACTERS = 1000


class ChildCall:
    """A body's call of a child, with everything that it can be recognised by."""

    def __init__(self, attempt: Attempt, run: Runnable[Any, Any], prompt: Any) -> None:
        self.run = run
        self.prompt = prompt
        self.has_answers = holds_answers(prompt)
        self.identity = run.identity
        self.tools = run.tool_names()
        self.instructions = (given := run.instructions()) and _prompt_digest(given)
        self.step = steps_around(attempt)
        self.task = asyncio.current_task()
        state = {} if attempt.has_one_child else storable_part(users_part(run.invocation_state))
        self.state = digest_of(state) if state else None

    @cached_property
    def digest(self) -> str:
        return _prompt_digest(self.prompt)

    @property
    def shown_prompt(self) -> str:
        return (self.prompt if isinstance(self.prompt, str) else repr(self.prompt))[:_SHOWN_CHARACTERS]


class Matcher:
    """Matches the calls of one attempt.

    Attributes:
        claimed: The records that its calls have taken, in order.
    """

    def __init__(self, attempt: Attempt) -> None:
        self.claimed: dict[ChildRecord, None] = {}
        self._attempt = attempt
        self._unclaimed = dict.fromkeys(attempt.record.journal)
        self._position = {child: position for position, child in enumerate(self._unclaimed)}
        self._unchanged_instructions: set[tuple[str, ...]] = set()
        self._last_match_on_state: dict[tuple[str, ...], int] = {}
        self._matched_flows: dict[object, int | None] = {}

    def claim(self, child: ChildRecord, call: ChildCall) -> bool:
        """Give the record to the call, and tell whether it dates from an earlier attempt."""
        is_old = child in self._unclaimed
        if is_old:
            del self._unclaimed[child]
            self._matched_flows[call.task] = child.flow
            if call.state is not None and call.state == child.state:
                self._last_match_on_state[tuple(call.identity)] = self._position[child]
        self.claimed[child] = None
        child.identity = call.identity
        child.tools = call.tools
        child.instructions = call.instructions
        child.step = call.step
        return is_old

    def flow_of(self, call: ChildCall) -> int | None:
        """Give the flow of the record that the call's task has matched last, if it has matched one."""
        return self._matched_flows.get(call.task)

    def forget(self, children: list[ChildRecord]) -> None:
        for child in children:
            self._unclaimed.pop(child, None)

    def child_for(self, call: ChildCall) -> ChildRecord | None:
        """Give the record that the call fits, if there is one."""
        if self._attempt.has_one_child:  # A hook may put the time into its prompt.
            return next(iter(self._unclaimed), None)
        if call.has_answers and (again := self._paused_in_this_attempt(call)) is not None:
            return again
        if call.step and (keyed := next((each for each in self._unclaimed if each.step == call.step), None)):
            return keyed
        if not call.has_answers and (twin := self._first_twin(call)) is not None:
            return twin
        namesakes = self._namesakes(call)
        if call.has_answers:
            fits = self._closest(namesakes, call)
            return None if len(fits) > 1 and any(child.is_finished for child in fits) else next(iter(fits), None)
        fits = [child for child in namesakes if child.digest == call.digest]
        fits = self._closest(fits or [child for child in namesakes if child.digest is None], call)
        return next((child for child in fits if child.state == call.state), next(iter(fits), None))

    def suspects(self, call: ChildCall) -> list[ChildRecord]:
        """Give the records that a call which fits none may yet be meant for. To run it would repeat their work."""
        # The body has seen a child through without the finished ones before it, so it skips those.
        done_now = (child for child in reversed(self.claimed) if self._has_finished_in_this_attempt(child))
        skipped = max((self._position.get(child, len(self._position)) for child in done_now), default=-1)
        # A call that follows a matched one in its task can only be what followed that one before.
        flow = self.flow_of(call)
        free = [
            child
            for child in self._candidates(call)
            if not (child.dismissed or (child.is_finished and self._position[child] < skipped))
            and (flow is None or child.flow in (None, flow))
        ]
        namesakes = [child for child in free if child.identity in (call.identity, None)]
        return namesakes or [child for child in free if _may_be_renamed(child, call)]

    @property
    def has_unclaimed(self) -> bool:
        return bool(self._unclaimed)

    def is_unclaimed(self, child: ChildRecord) -> bool:
        return child in self._unclaimed

    def _first_twin(self, call: ChildCall) -> ChildRecord | None:
        """Find a record that is like the call in everything. In the usual replay, that is the first one left."""
        wanted: tuple[Any, ...] = (call.identity, call.digest, call.instructions, call.tools, call.state, [])
        for child in self._unclaimed:
            if (child.identity, child.digest, child.instructions, child.tools, child.state, child.step) == wanted:
                self._unchanged_instructions.add(tuple(call.identity))
                return child
        return None

    def _candidates(self, call: ChildCall) -> list[ChildRecord]:
        """Give the unclaimed records that no key and no invocation state rules out."""
        # The state tells namesakes apart only once it has matched. Until then it may just hold a request's id.
        passed = self._last_match_on_state.get(tuple(call.identity), -1)
        return [
            child
            for child in self._unclaimed
            if not child.step
            and not (child.identity == call.identity and child.state != call.state and self._position[child] < passed)
        ]

    def _namesakes(self, call: ChildCall) -> list[ChildRecord]:
        return [child for child in self._candidates(call) if child.identity in (call.identity, None)]

    def _closest(self, children: list[ChildRecord], call: ChildCall) -> list[ChildRecord]:
        """System prompts and tool names only break ties, since a deploy may change them."""
        if alike := [child for child in children if child.instructions == call.instructions]:
            self._unchanged_instructions.add(tuple(call.identity))
        elif tuple(call.identity) in self._unchanged_instructions and call.instructions is not None:
            return []  # A namesake's has not changed, so this is another agent, and must not get that one's answers.
        children = alike or children
        return [child for child in children if child.tools == call.tools] or children

    def _paused_in_this_attempt(self, call: ChildCall) -> ChildRecord | None:
        """Find the child whose question the tool is answering itself."""
        paused = [child for child in reversed(self.claimed) if child.identity == call.identity and child.is_paused]
        same = [child for child in paused if child.last_run is not None and child.last_run.host is call.run.host]
        return next(iter(same or ([] if self._namesakes(call) else paused)), None)

    def _has_finished_in_this_attempt(self, child: ChildRecord) -> bool:
        has_run = child.last_run is not None and child.last_run.parent is self._attempt
        return has_run and child.phase is ChildPhase.FINISHED


def _may_be_renamed(child: ChildRecord, call: ChildCall) -> bool:
    # A system prompt may hold the name. With no tools, nothing else tells agents apart, and a repeat has no effect.
    alike = child.tools == call.tools and (bool(child.tools) or child.instructions == call.instructions)
    return alike and (call.has_answers or child.digest in (call.digest, None))


def _prompt_digest(prompt: Any) -> str:
    if isinstance(prompt, list):  # Messages gain an id when they are used.
        prompt = [{**item, "tracking_id": None} if isinstance(item, dict) else item for item in prompt]
    return digest_of(prompt)
