"""One background task: what the model is told of it, and what is needed to go on with its call."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken
from .._base.codec import copy_tree
from .._base.waiting import now
from ..interrupt._lifecycle import CallEvent, CallPhase
from ..interrupt._question import MIDDLEWARE
from ..interrupt._records import records_lock
from ..interrupt._state import InterruptState

if TYPE_CHECKING:
    from ..interrupt import Interrupt
    from ..types.tools import ToolResult, ToolResultContent, ToolUse

QUEUED = "queued"
WORKING = "working"
INPUT_REQUIRED = "input_required"
COMPLETED = "completed"
FAILED = "failed"
CANCELLED = "cancelled"


@dataclass(eq=False)
class Task:
    """A call that has left its batch.

    Until the task ends, its call record and its questions are in one of two places. They are in `own_state`, or they
    are lent to the agent's pause, where callers list and answer them like any other.

    Attributes:
        summary: What the management tool shows, in the form that 1.70.0 stores.
        request: The call as the model made it. None for a task that was restored after its end.
        idempotency_key: The key of the call in its batch, which also shows when a batch is run a second time.
        own_state: Holds the call record while it is not lent.
        stored_state: `own_state` as it was when the task started or paused. None while the record is lent.
        repeatable: The tool is declared safe to run again if its outcome is lost.
        requester: On whose behalf the call of the agent that started it was made.
        is_at_work: This process is running the call.
        has_started: The call has got past the line of waiting tasks, so it may have had an effect.
    """

    summary: dict[str, Any]
    request: ToolUse | None = None
    idempotency_key: str = ""
    own_state: InterruptState = field(default_factory=InterruptState)
    stored_state: dict[str, Any] | None = None
    repeatable: bool = False
    requester: str | None = None
    is_at_work: bool = False
    has_started: bool = True
    signal: CancelToken = field(default_factory=CancelToken)

    @classmethod
    def for_call(cls, task_id: str, request: ToolUse, idempotency_key: str) -> Task:
        moment = _timestamp()
        summary = {
            "task_id": task_id,
            "tool_use_id": request["toolUseId"],
            "tool_name": request["name"],
            "status": QUEUED,
            "created_at": moment,
            "last_updated_at": moment,
        }
        return cls(summary, request, idempotency_key, has_started=False)

    @property
    def id(self) -> str:
        return str(self.summary["task_id"])

    @property
    def key(self) -> str:
        """The name of its call record."""
        return f"background:{self.id}"

    @property
    def status(self) -> str:
        return str(self.summary["status"])

    @property
    def has_ended(self) -> bool:
        return self.status in (COMPLETED, FAILED, CANCELLED)

    @property
    def is_running(self) -> bool:
        """Whether a result is still expected from this process. A cancelled task's thread does not count."""
        return self.is_at_work and not self.has_ended

    @property
    def is_lost(self) -> bool:
        """Whether it was started, and nothing in this process will see how it ends."""
        return self.status in (QUEUED, WORKING) and not self.is_at_work and self.stored_state is not None

    @property
    def is_asking(self) -> bool:
        """Whether it has questions that are not in the agent's pause yet."""
        return self.status == INPUT_REQUIRED and not self.is_at_work and self.stored_state is not None

    def report(self) -> list[ToolResultContent]:
        """Give the content of a `get`: the summary, and then the tool's own result."""
        summary = copy_tree(self.summary)
        result = summary.pop("result", {"content": []})
        return [{"json": summary}, *result["content"]]

    def set_status(self, status: str, **details: Any) -> None:
        """Replace the summary as a whole, so that other threads never read half of a change."""
        kept = {name: value for name, value in self.summary.items() if name not in ("result", "error", "interrupts")}
        self.summary = {**kept, "status": status, "last_updated_at": _timestamp(), **details}

    def finish(self, result: ToolResult) -> None:
        outcome = {"content": list(result.get("content", ()))}
        if result.get("status") == "success":
            self.set_status(COMPLETED, result=outcome)
            return
        text = next((block["text"] for block in outcome["content"] if block.get("text")), "The tool gave no reason.")
        self.set_status(FAILED, result=outcome, error={"type": "tool_error", "message": text.removeprefix("Error: ")})

    def fail(self, message: str, kind: str = "execution_error") -> None:
        self.set_status(FAILED, error={"type": kind, "message": message})

    def add_to_result(self, content: list[ToolResultContent]) -> None:
        """Tell the model more about a task that was cancelled or has timed out."""
        self.summary = {**self.summary, "result": {"content": content}}

    def pause(self) -> None:
        """Note that the call in `own_state` is waiting for answers."""
        questions = [_describe(question) for question in self.own_state.open_questions()]
        self.keep_state()
        self.set_status(INPUT_REQUIRED, interrupts=questions)

    def keep_state(self) -> None:
        self.own_state.activate()  # The stored form of a state holds call records only if it is paused.
        self.stored_state = self.own_state.to_dict()

    def load_state(self) -> None:
        """Go back to the stored state. If the task had not paused there, its call counts as cut off in flight."""
        assert self.stored_state is not None
        self.own_state = InterruptState.from_dict(self.stored_state)
        if self.status == INPUT_REQUIRED or self.repeatable:
            return
        record = self.own_state.record_of(self.key)
        if record.phase in (CallPhase.READY, CallPhase.STOPPED):
            record.advance(CallEvent.LOSE_TASK)

    def lend(self, state: InterruptState) -> None:
        """Make the task's questions part of the agent's pause."""
        move_record(self.own_state, self.key, state, self.key)
        self.stored_state = None

    def take_back(self, state: InterruptState) -> None:
        self.own_state = InterruptState(state.ledger)
        move_record(state, self.key, self.own_state, self.key)
        self.pause()


def share_record(source: InterruptState, source_key: str, target: InterruptState, target_key: str) -> None:
    """Put a call's record and its questions into a second state too."""
    with records_lock:
        if (record := source.records.get(source_key)) is not None:
            target.interrupts.update((question.id, question) for question in source.questions_of(record))
            target.records[target_key] = record


def drop_record(state: InterruptState, key: str) -> None:
    """Take a call's record and its questions out of a state, and leave them as they are."""
    with records_lock:
        if (record := state.records.pop(key, None)) is not None:
            for name in record.questions:
                state.interrupts.pop(name, None)


def move_record(source: InterruptState, source_key: str, target: InterruptState, target_key: str) -> None:
    with records_lock:
        share_record(source, source_key, target, target_key)
        drop_record(source, source_key)


def _describe(question: Interrupt) -> dict[str, Any]:
    source = "middleware" if question._origin.kind == MIDDLEWARE else "tool"
    return {"id": question.id, "name": question.name, "reason": question.reason, "source": source}


def _timestamp() -> str:
    return datetime.fromtimestamp(now(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
