"""One run's place in the tree of runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from typing_extensions import TypeVar

from .._base.waiting import running_loop
from ._askable import bind, bind_callers
from ._attempt import Attempt, current_attempt, reset_variable
from ._inheritance import Inherited, inherited_hooks
from ._question import Halt
from ._records import records_lock

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from .._base.cancel import CancelToken
    from ..hooks.registry import BaseHookEvent, HookRegistry
    from ._records import ChildRecord
    from ._seams import Lease, Store
    from ._state import InterruptState

MAX_DEPTH = 64
REQUESTER = "requested_by"

H = TypeVar("H", default=Any)


class StepPolicy(NamedTuple):
    """How a run treats its steps.

    Attributes:
        records_steps: The start and the end of each body are committed as they happen.
        keeps_step_open: An error or a cancel leaves the step unfinished, to be continued. Otherwise the step's open
            calls get error results.
    """

    records_steps: bool
    keeps_step_open: bool


ORDINARY = StepPolicy(records_steps=False, keeps_step_open=False)
RESUME = StepPolicy(records_steps=True, keeps_step_open=True)


class Run(Generic[H]):
    """What the calls of an agent, Graph or Swarm need from the callers above it.

    Attributes:
        parent: The attempt of the tool or node inside which this run began.
        caller: The run whose journal holds this one, while it works.
        child: This run's record in that journal.
        inherited: The registries of callers whose hooks also cover this run, each with its distance.
        policy: `RESUME` if this run, or one above it, is acting on answers.
        revoked: Its caller has gone on without it.
        threads_at_work: How many of its own sync tools are running.
        has_new_answers: Its resume brought answers that had not been sent before.
        divergence: Why a tool below has asked `replay_diverged`. The top run raises that once the pause is stored.
        task_requester: Set for a background task, which a later call with another requester may continue.
        tools_run: The names of the tools that it and its children have started.
    """

    child: ChildRecord | None = None
    caller: Run | None = None
    lease: Lease | None = None
    loop: AbstractEventLoop | None = None
    policy = ORDINARY
    _callers: tuple[Run, ...] = ()
    revoked = False
    threads_at_work = 0
    has_new_answers = False
    divergence: str | None = None
    task_requester: str | None = None

    def __init__(
        self,
        host: H,
        name: str,
        state: InterruptState,
        hooks: HookRegistry,
        signal: CancelToken,
        session: Store | None = None,
    ) -> None:
        self.host = host
        self.name = name
        self.state = state
        self.hooks = hooks
        self.signal = signal
        self.session = session
        self.parent = parent = current_attempt.get()
        self.inherited: Inherited = inherited_hooks.get()
        self.tools_run: dict[str, None] = {}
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

    def attach(self, caller: Run | None, child: ChildRecord | None) -> None:
        """Become a child in the caller's journal or, with None, stop being one."""
        self.caller = caller
        self.child = child
        self._callers = () if caller is None else caller.chain()

    def chain(self) -> tuple[Run, ...]:
        """Give this run, and then each of its callers up to the top."""
        return (self, *self._callers)

    @property
    def top(self) -> Run:
        return self.chain()[-1]

    @property
    def is_stored(self) -> bool:
        return self.session is not None or (self.caller is not None and self.caller.is_stored)

    @property
    def is_durable(self) -> bool:
        return self.lease is not None or (self.caller is not None and self.caller.is_durable)

    @property
    def requester(self) -> str | None:
        """On whose behalf the top call was made."""
        return self.top.task_requester or self.top.state.notes.get(REQUESTER)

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
        """Run the event's hooks. Their questions go to `attempt`."""
        if attempt is not None:
            bind(event, attempt)
        if self.inherited:
            bind_callers(event, self.inherited)
        _, questions = await self.hooks.invoke_callbacks_async(event)
        if questions and attempt is not None:
            attempt.adopt(questions)

    def raise_if_revoked(self) -> None:
        """Stop a run whose caller has gone on without it, as a thread's has after a timeout."""
        for run in self.chain():
            if run.revoked:
                raise Halt(None)

    def publish(self) -> None:
        """Call `read_extensions` if this is the run's own loop, where none of its hooks or async tools is running."""
        if running_loop() is self.loop:
            self.read_extensions()

    def read_extensions(self) -> None:
        """Read the parts of the host that only the user's code can give, for `capture` to use from any thread."""

    def capture(self) -> dict[str, Any]:
        """Give the host's state as plain data. The caller holds `records_lock`, so no user code may run here."""
        raise NotImplementedError("A direct tool call has no state to store")

    def capture_at_work(self) -> dict[str, Any]:
        """Like `capture`, while the run goes on. Nothing in the result is ever changed in place.

        What has not changed since the last capture is the very same object, so two captures are quick to compare.
        """
        return self.capture()

    def collect(self) -> dict[str, Any]:
        """Give what a commit holds: the host's state, with that of each unfinished child inside it."""
        with records_lock:
            return self.capture_at_work()

    async def commit(self) -> None:
        """Make the whole tree durable, if this is part of a resume with a session."""
        if not self.policy.records_steps:
            return
        self.raise_if_revoked()
        if not self.is_durable:
            return
        self.publish()
        for run in self.chain():
            if run.lease is not None:
                try:
                    await run.lease.commit(run.collect)
                except Exception as error:
                    raise Halt(error) from error

    def report(self, question_id: str, outcome: str | None, **details: Any) -> None:
        """Note what came of an answer, here and in each caller that passed it down."""
        if (entry := self.state.ledger.latest(question_id)) is not None:
            with records_lock:
                entry.update(details, outcome=outcome)
        if self.child is not None and self.caller is not None and question_id in self.child.routes:
            self.caller.report(self.child.routes[question_id], outcome, **details)


def _anyone_listens(own: HookRegistry, inherited: Inherited, event_type: type) -> bool:
    return own.listens(event_type) or any(registry.listens(event_type) for registry, _ in inherited)
