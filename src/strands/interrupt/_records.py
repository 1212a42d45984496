"""What is remembered of one tool call or node until it has a result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ._child import Runnable
    from ._question import Interrupt

MODEL_RECORD, BATCH_RECORD = "model", "tools"


class Diverged(Exception):
    """A child call fits no entry, though the pause depends on one."""


@dataclass(eq=False)
class ChildRecord:
    """One call of a child, in a scope's journal.

    Attributes:
        identity: Which child it was. None, like a missing `digest` of the prompt, matches any: upstream kept neither.
        status: "running" with no `run` means that the child has `raised`, or was cut off.
        begun: The prompt has joined the child's history.
        snapshot: The child's state. None for a child that has a session of its own.
        routes: The ids under which its questions were cascaded, by their own ids.
        within: The key of the `once` whose function made the call.
        error: What the child raised, once the tool has gone on to call another. A later pass gets it again.
    """

    identity: list[str] | None = None
    digest: str | None = None
    tools: list[str] = field(default_factory=list)
    instructions: str | None = None
    status: Literal["running", "paused", "finished"] = "running"
    raised: bool = False
    begun: bool = False
    snapshot: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    routes: dict[str, str] = field(default_factory=dict)
    within: str | None = None
    error: Exception | None = None

    # The rest is never stored.
    run: Runnable[Any] | None = None
    last_run: Runnable[Any] | None = None
    questions: list[Interrupt] = field(default_factory=list)

    @property
    def is_at_work(self) -> bool:
        """Whether the child is running. One whose stream nobody reads is not."""
        return (run := self.run) is not None and not run.idle


class CallRecord:
    """Questions, a journal of child calls, and how far the work has got.

    Attributes:
        questions: Ids, in the order of asking. Their answers die with the scope.
        waiting_on: The ids that were open when it last paused. It is not entered again until one has an answer.
        cascaded: A child's question has been raised here.
        in_flight: The tool has started and has not been seen to stop.
        attempt: Counts the retries after an unknown outcome, so that each needs an answer of its own.
        once: For each key of `once`, its "attempt", the "errors" that it raised, and then its "value".
        request: What a hook has asked to try again, in place of the model's call.
        outcome: What the tool gave, while the hooks after it are not through.
        writes: Gives the keys that a team as a tool has changed in its copy of the invocation state. Each has the
            digest that it "was" and, unless it was removed, its "value".
    """

    # Class-level defaults: most scopes see one plain call, and are made for every call.
    cascaded = False
    in_flight = False
    attempt = 1
    outcome: dict[str, Any] | None = None
    request: Any = None
    writes: Callable[[], dict[str, Any]] | None = None
    waiting_on: tuple[str, ...] | list[str] = ()

    def __init__(self) -> None:
        self.questions: list[str] = []
        self.journal: list[ChildRecord] = []
        self.once: dict[str, dict[str, Any]] = {}

    @property
    def awaits_child(self) -> bool:
        """Whether the body had got no further than waiting for a child."""
        return any(child.status != "finished" and not child.raised for child in self.journal)

    @property
    def has_unfinished_child(self) -> bool:
        return any(child.status != "finished" for child in self.journal)

    def start_over(self) -> None:
        """Let the body run again, with its answers and its `once` values but with no children."""
        self.outcome, self.journal, self.cascaded, self.writes = None, [], False, None
        self.once = {key: entry for key, entry in self.once.items() if "value" in entry or "started" in entry}
