"""All that a caller does with a Graph or a Swarm alike."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._base.bridge import run_sync
from .._base.flow import Events
from .._base.patching import is_unpatched
from ..agent import _assembly as assembly
from ..agent._gate import Gate
from ..hooks.events import MultiAgentInitializedEvent
from ..hooks.registry import HookCallback, HookOrder, HookProvider, HookRegistry
from ..interrupt._ledger import Ledger
from ..interrupt._state import InterruptState
from ..plugins.multiagent_registry import _MultiAgentPluginRegistry
from ..types._events import MultiAgentResultEvent
from ..types._invocation_context import InvocationContext
from ..types.agent import ConcurrentInvocationMode, Limits
from ..types.multiagent import MultiAgentInput
from ._node import reset_point_of
from ._team_run import TeamRun
from .base import MultiAgentBase, MultiAgentResult

if TYPE_CHECKING:
    from ..interrupt import Interrupt
    from ..plugins import MultiAgentPlugin
    from ..session.session_manager import SessionManager
    from ..types.tools import AgentTool
    from ._scheduler import Scheduler

R = TypeVar("R", bound=MultiAgentResult)


class Team(MultiAgentBase, Generic[R]):
    """A Graph or a Swarm. It serves one call at a time.

    Args:
        scheduler: Decides which nodes run next. `Graph` and `Swarm` each bring their own.
        id: Its key in a session, and its name in the `path` of its questions.
        session_manager: Stores the progress and any pause, so that another process can go on with the run.
        hooks: Providers of callbacks for the events of the whole run and of its nodes.
        plugins: Bundles of hooks, each with a different name.
        trace_attributes: Added to the span of each run.
    """

    nodes: dict[str, Any]
    state: Any
    node_timeout: float | None

    def __init__(
        self,
        scheduler: Scheduler,
        id: str,
        session_manager: SessionManager[Any] | None,
        hooks: list[HookProvider] | None,
        plugins: list[MultiAgentPlugin] | None,
        trace_attributes: Mapping[str, Any] | None,
    ) -> None:
        self.id = id
        self.session_manager = session_manager
        self.trace_attributes = assembly.span_attributes(trace_attributes)
        self.hooks = HookRegistry()
        self._scheduler = scheduler
        self._gate = Gate(ConcurrentInvocationMode.THROW)
        self._interrupt_state = InterruptState()
        self._plugin_registry = _MultiAgentPluginRegistry(self)
        scheduler.clear()
        assembly.add_hooks(self.hooks, [*filter(None, [session_manager]), *(hooks or ())])
        for plugin in plugins or ():
            self._plugin_registry.add_and_init(plugin)
        event = MultiAgentInitializedEvent(self)
        if any(map(inspect.iscoroutinefunction, self.hooks.get_callbacks_for(event))):
            run_sync(lambda: self.hooks.invoke_callbacks_async(event))
        else:  # On this thread, to which a session's connection may be tied.
            self.hooks.invoke_callbacks(event)

    # Calling

    if TYPE_CHECKING:

        def __call__(self, task: MultiAgentInput, invocation_state: Any = None, **kwargs: Any) -> R: ...

    async def invoke_async(
        self,
        task: MultiAgentInput,
        invocation_state: dict[str, Any] | None = None,
        *,
        invocation_context: InvocationContext | None = None,
        limits: Limits | None = None,
        **kwargs: Any,
    ) -> R:
        """Work on a task, or on the answers to a pause.

        Args:
            task: Text or content blocks to work on, or the answers to a pause.
            invocation_state: Shared with hooks, edge conditions and every node's tools. No model sees it.
            invocation_context: Count towards the usage and limits of another call.
            limits: Caps for all the nodes together.
            **kwargs: Accepted, and not used.

        Returns:
            The result of each node, and a `status`. If that is INTERRUPTED, answer its `interrupts`.

        Raises:
            ConcurrencyException: Another call is running.
            ResumeConflictError: Another worker is resuming this pause, or has moved the session on.
        """
        event: Any = None
        if is_unpatched(self, "stream_async"):
            return await self._run(invocation_state, invocation_context, limits).call(task)  # type: ignore[return-value]
        events = self.stream_async(task, invocation_state, invocation_context=invocation_context, limits=limits)
        async for event in events:  # noqa: B007 - whoever replaced it sees every call
            pass
        return event["result"]  # type: ignore[no-any-return]

    async def stream_async(
        self,
        task: MultiAgentInput,
        invocation_state: dict[str, Any] | None = None,
        *,
        invocation_context: InvocationContext | None = None,
        limits: Limits | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[dict[str, Any]]:
        """Yield the events of a call, the last of which has the "result". Closing the stream cancels the call.

        Args:
            task: Text or content blocks to work on, or the answers to a pause.
            invocation_state: Shared with hooks, edge conditions and every node's tools. No model sees it.
            invocation_context: Count towards the usage and limits of another call.
            limits: Caps for all the nodes together.
            **kwargs: Accepted, and not used.
        """
        run = self._run(invocation_state, invocation_context, limits, streaming=True)
        source = Events(lambda: run.call(task), run.set_idle if run.parent is not None else None)
        async with aclosing(source.read(MultiAgentResultEvent)) as events:
            async for event in events:
                yield event

    def _run(self, shared: Any = None, context: Any = None, limits: Any = None, *, streaming: bool = False) -> TeamRun:
        context = InvocationContext.open(context, limits)
        return TeamRun(self._scheduler, self._gate, {} if shared is None else shared, context, streaming=streaming)

    def as_tool(self, *, name: str, description: str | None = None, preserve_context: bool = False) -> AgentTool:
        """Offer this to an agent as a tool. Its questions reach that agent's caller.

        Args:
            name: What the calling model knows the tool as.
            description: Tells the calling model when to use it.
            preserve_context: Let calls build on each other. By default each starts from how the nodes are now.

        Raises:
            ValueError: There is a session manager, and `preserve_context` is not set.
        """
        from ._as_tool import TeamAsTool

        if self.session_manager is not None and not preserve_context:
            raise ValueError(
                f"{self.id!r} has a session, so it cannot be reset for each call: use preserve_context=True."
            )
        return TeamAsTool(self, name, description, self._gate.turns, None if preserve_context else self._reset_point())

    # Pausing and stopping

    @property
    def pending_interrupts(self) -> list[Interrupt]:
        """The open questions, from any depth. Answer them by passing `[question.respond(...)]` as the task."""
        if self.session_manager is not None and not self.is_invoking:
            run_sync(self._run().load_session)
        return self._interrupt_state.open_questions() if self._interrupt_state.activated else []

    def abandon_interrupts(self, message: str | None = None, *, by: str | None = None) -> None:
        """Give the pause up, and end its run as failed.

        Args:
            message: The error result that the models of paused agents get for each unfinished call.
            by: Who gives it up, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
        run_sync(lambda: self.abandon_interrupts_async(message, by=by))

    async def abandon_interrupts_async(self, message: str | None = None, *, by: str | None = None) -> None:
        """The async form of `abandon_interrupts`.

        Args:
            message: The error result that the models of paused agents get for each unfinished call.
            by: Who gives it up, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
        await self._run().abandon(message, by)

    def revoke_approvals(self, tool: str, *, by: str | None = None) -> None:
        """Forget every approval of a tool that was given with `remember=`. Later calls are asked about again.

        Args:
            tool: The tool's name.
            by: Who revokes them, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
        run_sync(lambda: self.revoke_approvals_async(tool, by=by))

    async def revoke_approvals_async(self, tool: str, *, by: str | None = None) -> None:
        """The async form of `revoke_approvals`.

        Args:
            tool: The tool's name.
            by: Who revokes them, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
        await self._run().revoke_approvals(tool, by)

    def cancel(self, *, force: bool = False) -> None:
        """Stop the running call and its agents, from any thread.

        Args:
            force: Also cancel async tools in the middle of their work.
        """
        self._gate.cancel(None, after_tools=False, force=force)

    @property
    def is_invoking(self) -> bool:
        """Whether a call is running. A paused run is not running."""
        return self._gate.invocations > 0

    # Extending

    def add_hook(
        self,
        callback: HookCallback[Any] | HookProvider,
        event_type: type | list[type] | None = None,
        *,
        order: float = HookOrder.DEFAULT,
        inherit: bool = False,
    ) -> None:
        """Register a callback or a hook provider.

        Args:
            callback: A sync or async function of one event, or an object with `register_hooks`.
            event_type: The event class, or a list of them. By default it is read from the callback's annotation.
            order: Callbacks with a lower number run first.
            inherit: Also run it for every agent within the nodes, at any depth.

        Raises:
            ValueError: No event class is given, and the annotation names none.
        """
        assembly.add_hook(self.hooks, callback, event_type, order, inherit)

    # State

    def serialize_state(self) -> dict[str, Any]:
        return self._scheduler.dump()

    def deserialize_state(self, payload: dict[str, Any]) -> None:
        """Take on a stored run. The next call goes on with it, unless it had ended.

        Args:
            payload: What `serialize_state` gave, on this object or on one with the same nodes.
        """
        paused_here = [name for name, record in self._interrupt_state.records.items() if record.has_unfinished_child]
        self._scheduler.load(payload)
        for name in paused_here:  # Their pause is gone, and they would refuse a prompt.
            _rewind_if_paused(self.nodes[name])

    def _reset_point(self) -> Callable[[], None]:
        """Give a function that takes every node back to how it is now, and drops any pause."""
        executors = [node.executor for node in self.nodes.values()]
        resets = [each._reset_point() if isinstance(each, Team) else reset_point_of(each) for each in executors]

        def reset() -> None:
            for reset_node in resets:
                reset_node()
            self._scheduler.clear()
            self._interrupt_state.deactivate()
            if self.session_manager is None:
                self._interrupt_state.ledger = Ledger()

        return reset

    @property
    def tracer(self) -> Any:
        from ..telemetry.tracer import get_tracer

        return get_tracer()


def _rewind_if_paused(node: Any) -> None:
    executor = node.executor
    if isinstance(executor, Team):
        if executor.session_manager is None:
            executor.deserialize_state({"status": "pending"})
    elif (pause := getattr(executor, "_interrupt_state", None)) is not None and pause.is_live:
        node.reset_executor_state()
