"""The pause of an agent, Graph or Swarm: `_interrupt_state`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._ledger import Ledger
from ._lifecycle import CallEvent
from ._question import REPLAY_DIVERGED, Interrupt
from ._records import CallRecord, records_lock
from ._revision import Revision

if TYPE_CHECKING:
    from ..types.content import Message
    from ..types.tools import ToolResult
    from ._run import Run


@dataclass
class PendingToolExecution:
    """A batch of tool calls that is not through, with the results that it has.

    Attributes:
        assistant_message: The model's reply, whose `toolUse` blocks are the calls of the batch.
        completed_tool_results: The results of the calls that have finished, which do not run again.
    """

    assistant_message: Message
    completed_tool_results: list[ToolResult]


class InterruptState:
    """Everything that a pause consists of.

    Attributes:
        activated: The run is paused, so only answers can move it on.
        interrupts: The questions of the paused step, answered ones included, until that step is through.
        records: The unfinished calls by their position in the batch, or the unfinished nodes by id.
        finished: The position of each of the batch's results. Two calls may share a `toolUseId`.
        resume_answers: The answers of a resume that has neither ended nor paused again. They can be sent again.
        turn: Set if a new prompt began the work that `resume_answers` keeps open. It has the "agent", the time that it
            "began_at", and the names of its "arguments". It means nothing once that work has ended.
        notes: What else a resume needs to know of the paused call, as JSON.
        process_local: What the paused call was given and only this process can keep.
        stamp: Changes whenever the owner runs or is loaded.
        journaled_by: The ledger of the top run to which the pause was cascaded, and the stamp at that time.
    """

    def __init__(self, ledger: Ledger | None = None) -> None:
        self.activated = False
        self.interrupts: dict[str, Interrupt] = {}
        self.context: dict[str, Any] = {}
        self.pending_tool_execution: PendingToolExecution | None = None
        self.records: dict[str, CallRecord] = {}
        self.finished: list[int] = []
        self.resume_answers: dict[str, Any] | None = None
        self.turn: dict[str, Any] | None = None
        self.notes: dict[str, Any] = {}
        self.process_local: dict[str, Any] = {}
        self.ledger = ledger or Ledger()
        self.revision = Revision()
        self.stamp = 0
        self.journaled_by: tuple[Ledger, int] | None = None

    @property
    def is_live(self) -> bool:
        """Whether there is a pause or a resume to take up."""
        return self.activated or self.resume_answers is not None

    def activate(self) -> None:
        self.activated = True

    def deactivate(self) -> None:
        """Forget the pause, and any resume of it."""
        self.end_step()
        self.resume_answers = None
        self.notes = {}
        self.process_local = {}
        self.revision.loaded = False

    def end_step(self) -> None:
        """Drop a step that is through, and its answers with it."""
        with records_lock:
            self.pending_tool_execution = None
            self.activated = False
            self.interrupts = {}
            self.context = {}
            self.records = {}
            self.finished = []

    def set_pending_tool_results(self, completed_tool_results: list[ToolResult]) -> None:
        if self.pending_tool_execution is not None:
            self.pending_tool_execution.completed_tool_results = completed_tool_results

    def record_of(self, key: str) -> CallRecord:
        record = self.records.get(key)
        if record is None:
            record = self.records[key] = CallRecord()
        return record

    def close_record(self, key: str) -> CallRecord | None:
        """Drop the record of a call that has its result, and give it."""
        record = self.records.pop(key, None)
        if record is not None:
            record.advance(CallEvent.CLOSE)
        return record

    def still_waits(self, record: CallRecord, *, has_new_answers: bool) -> bool:
        """Tell whether the call has paused, and none of the questions that it paused on has an answer yet."""
        if not record.waiting_on:
            return False
        questions = [self.interrupts.get(name) for name in record.waiting_on]
        open_names = [question.name for question in questions if question is not None and question.response is None]
        # Sending the same answers again retries a match that failed, in case the code has been mended meanwhile.
        return len(open_names) == len(questions) and (has_new_answers or REPLAY_DIVERGED not in open_names)

    def running_descendants(self) -> Iterator[Run]:
        """Yield the runs of the children that are at work, at any depth."""
        for record in list(self.records.values()):
            for run in [child.run for child in record.journal]:
                if run is not None:
                    yield run
                    yield from run.state.running_descendants()

    def questions_of(self, record: CallRecord) -> list[Interrupt]:
        return [self.interrupts[name] for name in record.questions if name in self.interrupts]

    def forget(self, record: CallRecord, questions: Iterable[Interrupt]) -> None:
        for question in list(questions):
            record.questions.remove(question.id)
            self.interrupts.pop(question.id, None)

    def answers(self) -> dict[str, Any]:
        return {name: question.response for name, question in self.interrupts.items() if question.response is not None}

    def open_questions(self) -> list[Interrupt]:
        """Give the unanswered questions, in the order of the calls that they belong to."""
        in_order = [name for record in list(self.records.values()) for name in record.questions]
        known = self.interrupts.copy()
        listed = (known.get(name) for name in dict.fromkeys([*in_order, *known]))
        return [question for question in listed if question is not None and question.response is None]

    def to_dict(self) -> dict[str, Any]:
        """Give the pause as upstream stores it, with our additions under `context["cascade"]`."""
        from ._format import dump_pause

        with records_lock:
            return dump_pause(self)

    def stored(self) -> dict[str, Any]:
        """Give the entries that a session or snapshot keeps: the pause and, once it has content, the ledger."""
        from ._format import dump_ledger, dump_pause

        with records_lock:
            return {"interrupt_state": dump_pause(self), **dump_ledger(self.ledger)}

    def load(self, stored: Mapping[str, Any]) -> None:
        """Take the place of this state with what `stored` gave, here or upstream.

        Raises:
            ValueError: It is damaged, or comes from a newer release. Nothing has changed then.
        """
        from ._format import load_state

        fresh = load_state(stored, self.ledger)
        fresh.revision.succeed(self.revision)
        vars(self).update(vars(fresh), stamp=self.stamp + 1)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> InterruptState:
        state = cls()
        state.load({"interrupt_state": data})
        return state
