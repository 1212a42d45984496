"""One run's place in the tree of runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from ._askable import bind
from ._attempt import Attempt, current_attempt, reset_variable
from ._inheritance import Inherited, inherited_hooks
from ._question import Halt

if TYPE_CHECKING:
    from .._base.cancel import CancelToken
    from ..hooks.registry import BaseHookEvent, HookRegistry
    from ._records import ChildRecord
    from ._state import InterruptState

MAX_DEPTH = 64


class SessionLease(Protocol):
    """A session, held for the length of a resume."""

    async def commit(self) -> None:
        """Store the owner as it is now. Any thread or loop of the tree may call this."""

    async def close(self) -> None:
        """Store what is not stored yet, and let go."""


class Run:
    """What the calls of an agent, Graph or Swarm need from the callers above it.

    Attributes:
        parent: The pass of the tool or node inside which this run began.
        caller: The run whose journal holds this one, while it works.
        inherited: The registries of callers whose hooks also cover this run, each with its distance.
        resuming: This run, or one above it, is acting on answers. Its steps are then recorded as they happen.
    """

    child: ChildRecord | None = None
    caller: Run | None = None
    lease: SessionLease | None = None
    resuming = revoked = False

    def __init__(
        self, host: Any, name: str, state: InterruptState, hooks: HookRegistry, signal: CancelToken, session: Any = None
    ) -> None:
        self.host = host
        self.name = name
        self.state = state
        self.hooks = hooks
        self.signal = signal
        self.session = session
        self.parent = parent = current_attempt.get()
        self.inherited: Inherited = inherited_hooks.get()
        self.depth = 1
        if parent is not None:
            above = parent.run
            self.depth = above.depth + 1
            registries = [*above.inherited, (above.hooks, 0)] if above.hooks.has_inheritable_hooks else above.inherited
            self.inherited = tuple((registry, owner_distance + 1) for registry, owner_distance in registries)
        # Asked a dozen times a cycle, so the usual run goes straight to its registry.
        self.listens = partial(_anyone_listens, hooks, self.inherited) if self.inherited else hooks.listens
        if self.depth > MAX_DEPTH:
            raise RecursionError(
                f"{name!r} would be agent number {self.depth} in a chain of agents calling agents, and the limit is "
                f"{MAX_DEPTH}. Look for an agent that delegates to itself."
            )

    @property
    def top(self) -> Run:
        run = self
        while run.caller is not None:
            run = run.caller
        return run

    @property
    def is_stored(self) -> bool:
        run: Run | None = self
        while run is not None and run.session is None:
            run = run.caller
        return run is not None

    @property
    def is_durable(self) -> bool:
        return self.lease is not None or (self.caller is not None and self.caller.is_durable)

    @contextmanager
    def hiding_parent(self) -> Iterator[None]:
        """Agents that this run's hooks or model call are no children of the tool that has called it."""
        hidden, covered = current_attempt.set(None), inherited_hooks.set(self.inherited)
        try:
            yield
        finally:
            reset_variable(hidden)
            reset_variable(covered)

    async def fire(self, event: BaseHookEvent, attempt: Attempt | None = None) -> None:
        """Run the event's hooks. Their questions go to `asking`."""
        if attempt is not None:
            bind(event, attempt)
        if self.inherited:
            _, questions = await self.hooks._invoke_with_inherited(event, self.inherited)
        else:
            _, questions = await self.hooks.invoke_callbacks_async(event)
        if questions and attempt is not None:
            attempt.adopt(questions)

    def raise_if_revoked(self) -> None:
        """Stop a run whose caller has gone on without it, as a thread's has after a timeout."""
        run: Run | None = self
        while run is not None:
            if run.revoked:
                raise Halt(None)
            run = run.caller

    async def commit(self) -> None:
        """Make the whole tree durable, if this is part of a resume with a session."""
        if not self.resuming:
            return
        self.raise_if_revoked()
        run: Run | None = self
        while run is not None:
            if run.lease is not None:
                try:
                    await run.lease.commit()
                except Exception as error:
                    raise Halt(error) from error
            run = run.caller

    def report(self, question_id: str, outcome: str) -> None:
        """Note what came of an answer, here and in each caller that passed it down."""
        if (entry := self.state.ledger.latest(question_id)) is not None:
            entry["outcome"] = outcome
        if self.child is not None and self.caller is not None and question_id in self.child.routes:
            self.caller.report(self.child.routes[question_id], outcome)


def _anyone_listens(own: HookRegistry, inherited: Inherited, event_type: type) -> bool:
    return own.listens(event_type) or any(registry.listens(event_type) for registry, _ in inherited)
