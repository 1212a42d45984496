"""The tasks of one agent, and their copy in `agent.state`, which sessions and snapshots keep."""

from __future__ import annotations

import base64
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._base.codec import json_form
from .._base.waiting import Changes
from ..interrupt._records import records_lock
from ._task import CANCELLED, INPUT_REQUIRED, Task

if TYPE_CHECKING:
    from ..agent.agent import Agent

TASKS_KEY = "strands.background_tasks"
"""The list of summaries, as 1.70.0 stores it."""
CALLS_KEY = "strands.background_calls"
"""What is needed to go on with each unfinished task, by its id."""

_BYTES_KEY = "__strands_background_task_bytes__"

MAY_HAVE_RUN = "It had started, so it may have taken effect or may still be running. Check before you repeat it."
_NOT_RESTORABLE = f"This task was stored without its call, and cannot be continued. {MAY_HAVE_RUN}"


class Board:
    """Any thread may use it.

    Attributes:
        changes: Announces each change of a task.
        version: Counts the changes that were written to the agent's state.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent = weakref.ref(agent)
        self._tasks: dict[str, Task] = {}
        self._loaded_from: object = None
        self.changes = Changes()
        self.version = 0

    @property
    def agent(self) -> Agent:
        agent = self._agent()
        if agent is None:
            raise ReferenceError("The agent that these background tasks belong to no longer exists")
        return agent

    @property
    def tasks(self) -> list[Task]:
        """The tasks whose results the model has not been given yet, oldest first."""
        with records_lock:
            if self.agent.state is not self._loaded_from:  # A session or a snapshot has replaced it.
                self.load()
            return list(self._tasks.values())

    @property
    def has_running(self) -> bool:
        return any(task.is_running for task in self.tasks)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wrap each change of a task. A commit then stores all of the change or none of it."""
        with records_lock:
            yield
            self._write()
        self.changes.announce()

    def add(self, task: Task) -> None:
        with self.changing():
            self._tasks[task.id] = task

    def remove(self, task: Task) -> None:
        with self.changing():
            self._tasks.pop(task.id, None)

    def cancel(self, task: Task) -> None:
        """Stop a task. An async tool is cancelled, and a sync one is asked to stop through its cancel signal."""
        with self.changing():
            if task.has_ended:
                return
            is_paused = task.status == INPUT_REQUIRED
            task.set_status(CANCELLED)
            if task.has_started and not is_paused:
                task.add_to_result([{"text": MAY_HAVE_RUN}])
        task.signal.set(force=True)

    def load(self) -> None:
        """Take the tasks from the agent's state. Those that this process is running stay as they are."""
        with records_lock:
            state = self.agent.state
            calls = _with_bytes(state.get(CALLS_KEY) or {})
            summaries = _with_bytes(state.get(TASKS_KEY) or [])
            stored = [self._restore(summary, calls.get(summary["task_id"])) for summary in summaries]
            running = [task for task in self._tasks.values() if task.is_running]
            self._tasks = {task.id: task for task in (*stored, *running)}
            self._loaded_from = state
            if self._tasks:
                self._write_state()

    def _restore(self, summary: dict[str, Any], call: dict[str, Any] | None) -> Task:
        task = Task(summary)
        if call is not None:
            task.idempotency_key = call["idempotency_key"]
        if task.has_ended:
            return task
        if call is None or "request" not in call:
            self._drop_questions(task)
            task.fail(_NOT_RESTORABLE)
            return task
        task.request = call["request"]
        task.repeatable = call["repeatable"]
        task.requester = call["requester"]
        task.stored_state = call["state"]
        if task.stored_state is not None:
            task.load_state()
        return task

    def _drop_questions(self, task: Task) -> None:
        """1.70.0 keeps a task's questions in the agent's pause, with nothing that an answer could continue."""
        pause = self.agent._interrupt_state
        dropped = [pause.interrupts.pop(question["id"], None) for question in task.summary.get("interrupts", ())]
        if any(dropped) and not pause.interrupts:
            pause.deactivate()

    def _write(self) -> None:
        self._write_state()
        self.version += 1

    def _write_state(self) -> None:
        state = self.agent.state
        if not self._tasks:
            state.delete(TASKS_KEY)
            state.delete(CALLS_KEY)
            return
        state.set(TASKS_KEY, [_as_json(task.summary) for task in self._tasks.values()])
        state.set(CALLS_KEY, {task.id: _as_json(_call_of(task)) for task in self._tasks.values()})


def _call_of(task: Task) -> dict[str, Any]:
    call: dict[str, Any] = {"idempotency_key": task.idempotency_key}
    if not task.has_ended:
        call.update(request=task.request, repeatable=task.repeatable, requester=task.requester, state=task.stored_state)
    return call


def _as_json(value: Any) -> Any:
    """Give the form for `agent.state`, which takes no bytes."""
    if isinstance(value, bytes):
        return {_BYTES_KEY: base64.b64encode(value).decode("ascii")}
    if isinstance(value, (list, tuple)):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return dict(zip(map(str, value), map(_as_json, value.values()), strict=True))
    try:
        plain = json_form(value)
    except TypeError:
        # With a session, such reasons and answers are refused earlier. A result must not be lost for one odd value.
        return repr(value)
    return _as_json(plain) if isinstance(plain, (bytes, dict, list)) else plain


def _with_bytes(stored: Any) -> Any:
    """Undo what `_as_json` did to bytes."""
    match stored:
        case list():
            return list(map(_with_bytes, stored))
        case dict() if list(stored) == [_BYTES_KEY]:
            return base64.b64decode(stored[_BYTES_KEY])
        case dict():
            return dict(zip(stored, map(_with_bytes, stored.values()), strict=True))
    return stored
