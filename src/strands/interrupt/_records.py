"""What is remembered of one tool call or node, and of the children that it has called, until it has a result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.forks import process_lock
from ._lifecycle import CALL_TRANSITIONS, CHILD_TRANSITIONS, CallEvent, CallPhase, ChildEvent, ChildPhase, next_phase

if TYPE_CHECKING:
    from ._child import Runnable
    from ._question import Interrupt

# The keys of the records that hold the questions before a model call and before a whole batch.
MODEL_RECORD = "model"
BATCH_RECORD = "tools"

# A commit holds this while it copies the records, so a change of several fields under it is stored whole or not at
# all. Nobody holds it across an await or a write. One lock for all agents leaves an agent free to be copied.
records_lock = process_lock()


@dataclass(eq=False)
class ChildRecord:
    """One call of a child, in a call's journal.

    Attributes:
        identity: Which child it was. None, like a missing `digest` of the prompt, matches any: upstream kept neither.
        tools: The names of its tools. With the digest of its `instructions`, they tell namesakes apart.
        begun: The prompt has joined the child's history.
        snapshot: The child's state when it last stopped. None for a child that has a session of its own.
        routes: The ids under which its questions were cascaded, by their own ids.
        within: The key of the `once` whose function made the call.
        prompt: The start of its prompt, to show to a person if a later call does not fit.
        state: A digest of the JSON in its invocation state, which tells namesakes with equal prompts apart.
        step: The keys of the `step` blocks around the call, outermost first.
        flow: A number that it shares with the other children which the same task called.
        doubt: The id of the `replay_diverged` question about it, until that is settled.
        dismissed: A person has said that a later call is not this one, so no call is mistaken for it any more.
        error: What the child raised, once that is pinned. A later attempt gets it again.
        run: The run that is working on it now. This and the fields after it are never stored.
        was_relayed: The tool has raised or yielded the child's own `Interrupt` objects.
    """

    identity: list[str] | None = None
    digest: str | None = None
    tools: list[str] = field(default_factory=list)
    instructions: str | None = None
    phase: ChildPhase = ChildPhase.NEW
    begun: bool = False
    snapshot: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    routes: dict[str, str] = field(default_factory=dict)
    within: str | None = None
    prompt: str | None = None
    state: str | None = None
    step: list[str] = field(default_factory=list)
    flow: int | None = None
    doubt: str | None = None
    dismissed: bool = False
    error: Exception | None = None

    run: Runnable[Any, Any] | None = None
    last_run: Runnable[Any, Any] | None = None
    questions: list[Interrupt] = field(default_factory=list)
    dumped: dict[str, Any] | None = None
    was_relayed: bool = False

    def advance(self, event: ChildEvent) -> None:
        self.phase = next_phase(CHILD_TRANSITIONS, self.phase, event)

    @property
    def is_finished(self) -> bool:
        return self.phase is ChildPhase.FINISHED

    @property
    def is_paused(self) -> bool:
        return self.phase is ChildPhase.PAUSED

    @property
    def is_at_work(self) -> bool:
        """Whether the child is running. One whose stream nobody reads is not."""
        return (run := self.run) is not None and not run.idle


class CallRecord:
    """Questions, a journal of children, and how far the work has got.

    Attributes:
        questions: Ids, in the order of asking. Their answers die with the record.
        waiting_on: The ids that were open when it last paused. It is not entered again until one has an answer.
        cascaded: A child's question has been raised here.
        tries: Counts the retries after an unknown outcome, so that each needs an answer of its own.
        once: For each key of `once`, its "attempt", the "errors" that it raised, and then its "value".
        request: The call as a hook has corrected it for a retry, in place of the model's.
        edit: An approver's edit: the "question" that it answered, the "tool", and the "input".
        declared: The body has shown that it is written to run again, by calling `once`, `interrupt` or their like.
        spent_approval: The id of the strict approval on which an undeclared body has been entered.
        outcome: What the tool gave, while the hooks after it are not through.
        writes: Gives the keys that a team as a tool has changed in its copy of the invocation state. Each has the
            digest that it "was" and, unless it was removed, its "value".
    """

    # These defaults are on the class because every call gets a record, and most never change them.
    cascaded = False
    declared = False
    spent_approval: str | None = None
    edit: dict[str, Any] | None = None
    tries = 1
    outcome: dict[str, Any] | None = None
    request: Any = None
    writes: Callable[[], dict[str, Any]] | None = None
    waiting_on: tuple[str, ...] | list[str] = ()

    def __init__(self, phase: CallPhase = CallPhase.READY) -> None:
        self.phase = phase
        self.questions: list[str] = []
        self.journal: list[ChildRecord] = []
        self.once: dict[str, dict[str, Any]] = {}

    def advance(self, event: CallEvent) -> None:
        self.phase = next_phase(CALL_TRANSITIONS, self.phase, event)

    @property
    def is_running(self) -> bool:
        return self.phase in (CallPhase.RUNNING, CallPhase.RUNNING_REPEATABLE)

    @property
    def needs_new_permission(self) -> bool:
        """Whether entering the body again would spend one strict approval twice."""
        return self.spent_approval is not None and not self.declared

    @property
    def in_flight(self) -> bool:
        """Whether a body that must not be repeated has started, and has not been seen to stop."""
        return self.phase in (CallPhase.RUNNING, CallPhase.LOST)

    @property
    def awaits_child(self) -> bool:
        """Whether the body had got no further than waiting for a child."""
        return any(child.phase not in (ChildPhase.FINISHED, ChildPhase.FAILED) for child in self.journal)

    @property
    def has_unfinished_child(self) -> bool:
        return not all(child.is_finished for child in self.journal)

    def end(self, outcome: dict[str, Any]) -> None:
        """Take the outcome. From here on the body does not run again, whatever happens to the hooks after it."""
        with records_lock:
            self.advance(CallEvent.END)
            self.outcome = outcome

    def start_over(self) -> None:
        """Let the body run again for a hook, with its answers and its `once` values but with no children."""
        with records_lock:
            self.advance(CallEvent.RETRY_BY_HOOK)
            self.outcome = None
            self.journal = []
            self.cascaded = False
            self.writes = None
            self.once = {key: entry for key, entry in self.once.items() if "value" in entry or "started" in entry}
