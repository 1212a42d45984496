"""Finding the journal entry that a child call of a later pass stands for. docs/interrupts.md has the table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import digest_of
from ._answers import holds_answers
from ._records import ChildRecord

if TYPE_CHECKING:
    from ._attempt import Attempt
    from ._child import Runnable


class Diverged(Exception):
    """A child call fits no record, though the pause depends on one."""


class Matcher:
    """Serves one pass, and `claimed` lists the entries that its calls have taken."""

    def __init__(self, owner: Attempt, claimed: list[ChildRecord]) -> None:
        self._attempt, self._record, self._claimed = owner, owner.record, claimed
        self._proven: set[tuple[str, ...]] = set()

    def child_for(self, run: Runnable[Any, Any], prompt: Any) -> ChildRecord | None:
        """Give None for a call that is new.

        Raises:
            Diverged: It fits no entry, yet may be meant for one.
        """
        kin = self._kin_of(run)
        free = [child for child in kin if child not in self._claimed]
        if self._attempt.has_one_child:  # A hook may put the time into its prompt.
            fits = free
        elif not holds_answers(prompt):
            digest = prompt_digest(prompt)
            fits = self._closest([child for child in free if child.digest in (digest, None)], run)
        elif (again := self._paused_in_this_pass(kin, free, run)) is not None:
            return again
        else:
            fits = self._closest(free, run)
            if len(fits) > 1 and any(child.is_finished for child in fits):
                fits = []
        if not fits and self.mistakable_for(run, prompt):
            raise Diverged(_divergence(run.name, holds_answers(prompt)) if free else _renamed(run.name))
        return next(iter(fits), None)

    def _kin_of(self, run: Runnable[Any, Any]) -> list[ChildRecord]:
        if self._attempt.has_one_child:
            return self._record.journal.copy()
        return [child for child in self._record.journal if child.identity in (run.identity, None)]

    def mistakable_for(self, run: Runnable[Any, Any], prompt: Any) -> list[ChildRecord]:
        """Give the unclaimed entries that a call which fits none may yet be meant for. To run it would repeat them."""
        free: list[ChildRecord] = []
        for child in self._record.journal if self._record.cascaded else ():
            if child not in self._claimed:
                free.append(child)
            elif child.is_finished and child.last_run is not None and child.last_run.parent is self._attempt:
                # The tool has seen this one through without the finished ones before it, so it skips those.
                free = [earlier for earlier in free if not earlier.is_finished]
        if kin := [child for child in self._kin_of(run) if child in free]:
            return kin
        return [child for child in free if _is_renamed(child, run, prompt)]

    def _closest(self, children: list[ChildRecord], run: Runnable[Any, Any]) -> list[ChildRecord]:
        """System prompts and tool names only break ties, since a deploy may change them."""
        instructions = instructions_digest(run)
        if alike := [child for child in children if child.instructions == instructions]:
            self._proven.add(tuple(run.identity))
        elif tuple(run.identity) in self._proven and instructions is not None:
            return []  # A namesake's has not changed, so this is another agent, and must not get that one's answers.
        children = alike or children
        if len(children) < 2:
            return children
        tools = run.tool_names()
        return [child for child in children if child.tools == tools] or children

    def _paused_in_this_pass(
        self, kin: list[ChildRecord], free: list[ChildRecord], run: Runnable[Any, Any]
    ) -> ChildRecord | None:
        """Find the child whose question the tool is answering itself."""
        paused = [child for child in reversed(kin) if child in self._claimed and child.is_paused]
        same = [child for child in paused if child.last_run is not None and child.last_run.host is run.host]
        return next(iter(same or ([] if free else paused)), None)


def instructions_digest(run: Runnable[Any, Any]) -> str | None:
    return (given := run.instructions()) and prompt_digest(given)


def _is_renamed(child: ChildRecord, run: Runnable[Any, Any], prompt: Any) -> bool:
    # A system prompt may hold the name. With no tools, nothing else tells agents apart, and a repeat has no effect.
    alike = child.tools == run.tool_names() and (bool(child.tools) or child.instructions == instructions_digest(run))
    return alike and (holds_answers(prompt) or child.digest == prompt_digest(prompt))


def prompt_digest(prompt: Any) -> str:
    if isinstance(prompt, list):  # Messages gain an id when they are used.
        prompt = [{**item, "tracking_id": None} if isinstance(item, dict) else item for item in prompt]
    return digest_of(prompt)


def _divergence(name: str, with_answers: bool) -> str:
    if with_answers:
        return (
            f"A resumed tool passed responses to {name!r}, but it had called several agents of that name, and some "
            "have finished. Pass each its first prompt again, or give each a name of its own. The pause is intact."
        )
    return (
        f"A resumed tool called {name!r} with other prompts than before the pause. Build the same prompt on every "
        "pass (wrap what changes in tool_context.once), or give each agent a name of its own. "
        "The pause is intact."
    )


def _renamed(name: str) -> str:
    return (
        f"A resumed tool called {name!r} for work that an agent with another name or agent_id had begun before the "
        "pause. Give a sub-agent the same name and agent_id on every pass (wrap generated ones in tool_context.once), "
        "and call sub-agents in the same order. The pause is intact."
    )
