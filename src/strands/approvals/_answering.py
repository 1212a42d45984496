"""Answering a listed question as a named person, while other people may be answering in the same session."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_in_thread
from ..interrupt._decisions import REJECT, decision_in
from ..types.exceptions import ResumeConflictError
from ._waiting import Waiting, is_nested_turn, missing_tools

if TYPE_CHECKING:
    from ..types.interrupt import InterruptResponseContent

Factory = Callable[[str], Any]

WAIT_SECONDS = 10.0
_PAUSE_SECONDS = (0.05, 0.3)  # A random pause from this range keeps two workers from meeting again.


class MissingToolError(ValueError):
    """The factory's agent lacks a tool whose call is paused."""


def send_answer(
    item: Waiting,
    factory: Factory,
    answer: InterruptResponseContent | None,
    *,
    by: str | None,
    wait: float = WAIT_SECONDS,
) -> Any:
    """Build the agent that holds a listed question, resume it with one answer, and give the run's result.

    If another worker is busy with the session, the agent is built anew and the answer is sent again, for as long as
    the question is open. So two people who vote at the same moment both count.

    Args:
        item: From `list_waiting` or `find_waiting`.
        factory: Builds the agent, Graph or Swarm from a session id.
        answer: From `item.interrupt.approve`, `reject` or `respond`. None continues a run whose question has expired
            or whose resume or turn was cut short, and is tried once.
        by: Who answers. The question's rules are checked against this name, and the record keeps it.
        wait: For how many seconds to try again.

    Raises:
        ResumeConflictError: Somebody else has settled the question, or the session stayed busy.
        PermissionError: The question's rules or a hook refuse this person. The question is still open.
        ValueError: The answer does not fit, or the factory's agent is not the one that asked.
    """
    give_up_at = time.monotonic() + wait
    answers = _signed(answer, by)
    while True:
        owner = open_for_resume(item, factory, answer, by)
        try:
            return owner(answers)
        except ResumeConflictError as conflict:
            if not _is_worth_retrying(item, answer, conflict, give_up_at):
                raise
        time.sleep(random.uniform(*_PAUSE_SECONDS))


async def send_answer_async(
    item: Waiting,
    factory: Factory,
    answer: InterruptResponseContent | None,
    *,
    by: str | None,
    wait: float = WAIT_SECONDS,
) -> Any:
    """Do what `send_answer` does on the running loop. The factory is called on a thread, since it reads the store.

    Args:
        item: From `list_waiting` or `find_waiting`.
        factory: Builds the agent, Graph or Swarm from a session id.
        answer: From `item.interrupt.approve`, `reject` or `respond`. None continues a run whose question has expired or
            whose resume or turn was cut short, and is tried once.
        by: Who answers. The question's rules are checked against this name, and the record keeps it.
        wait: For how many seconds to try again.

    Raises:
        ResumeConflictError: Somebody else has settled the question, or the session stayed busy.
        PermissionError: The question's rules or a hook refuse this person. The question is still open.
        ValueError: The answer does not fit, or the factory's agent is not the one that asked.
    """
    give_up_at = time.monotonic() + wait
    answers = _signed(answer, by)
    while True:
        owner = await run_in_thread(open_for_resume, item, factory, answer, by)
        try:
            return await owner.invoke_async(answers)
        except ResumeConflictError as conflict:
            if not _is_worth_retrying(item, answer, conflict, give_up_at):
                raise
        await asyncio.sleep(random.uniform(*_PAUSE_SECONDS))


def open_for_resume(item: Waiting, factory: Factory, answer: InterruptResponseContent | None, by: str | None) -> Any:
    """Build the question's owner, and refuse one that would spend answers on tools that it does not have."""
    if is_nested_turn(item):
        raise ValueError(
            f"{item.id} is the turn of a sub-agent, and cannot go on without its caller. Continue the caller, or "
            "abandon this turn. Nothing ran."
        )
    owner = item.open(factory, by=by)
    missing = missing_tools(owner)
    call = item.interrupt.tool_use
    if call is not None and _is_rejection(item, answer):  # Rejecting a call does not need its tool.
        missing = [name for name in missing if name != call["name"]]
    if missing:
        raise MissingToolError(f"The factory's agent lacks the paused tool {', '.join(missing)}. Nothing ran.")
    return owner


def _is_rejection(item: Waiting, answer: InterruptResponseContent | None) -> bool:
    response = None if answer is None else answer["interruptResponse"]["response"]
    return decision_in(response, is_approval=item.interrupt._origin.approval) == REJECT


def _signed(answer: InterruptResponseContent | None, by: str | None) -> list[Any]:
    """Put the name on the block. The agent then refuses an answer that claims another name inside."""
    if answer is None:
        return []
    return [answer if by is None else {"interruptResponse": {**answer["interruptResponse"], "by": by}}]


def _is_worth_retrying(item: Waiting, answer: Any, conflict: ResumeConflictError, give_up_at: float) -> bool:
    """Opening the owner again finds out whether the question is still open."""
    return answer is not None and item.status == "open" and not conflict.tools_run and time.monotonic() < give_up_at
