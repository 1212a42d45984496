"""The agent: a model, tools and a history, with hooks around every step."""

from __future__ import annotations

import contextlib
import copy
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from typing_extensions import Self

from .._base.bridge import run_sync
from .._base.codec import copy_tree
from .._base.flow import Events
from .._base.overrides import ChecksOverrides
from .._base.patching import is_unpatched
from .._base.replay import load, unique_hex
from .._identifier import Identifier, validate
from ..event_loop._transcript import History
from ..handlers.callback_handler import PrintingCallbackHandler, null_callback_handler
from ..hooks.events import AgentInitializedEvent
from ..hooks.registry import HookCallback, HookOrder, HookProvider, HookRegistry
from ..interrupt._state import InterruptState
from ..interrupt._upstream import adopt_questions
from ..middleware._registry import MiddlewareRegistry
from ..plugins.registry import _PluginRegistry
from ..telemetry.metrics import EventLoopMetrics
from ..tools._direct import ToolCaller
from ..tools.executors.concurrent import ConcurrentToolExecutor
from ..tools.registry import ToolRegistry
from ..types._agent_result import AgentResult
from ..types._invocation_context import InvocationContext
from ..types._snapshot import SNAPSHOT_SCHEMA_VERSION, Snapshot, SnapshotField, SnapshotPreset, resolve_snapshot_fields
from ..types.agent import AgentInput, ConcurrentInvocationMode, Limits
from ..types.content import Messages, SystemContentBlock, split_system_prompt
from ..types.exceptions import SnapshotException
from . import _assembly as assembly
from ._as_tool import AgentAsTool, check_delegation
from ._direct_call import call_directly
from ._gate import Gate
from ._invocation import Invocation
from ._parts import Parts
from ._request import Request, given_options
from .base import AgentBase
from .state import AgentState

if TYPE_CHECKING:
    from opentelemetry.trace import Span
    from pydantic import BaseModel

    from .._history.manager import ConversationManager
    from ..background_tasks import BackgroundTasksConfig
    from ..context_manager import ContextManager
    from ..interrupt import Interrupt
    from ..interventions import InterventionHandler
    from ..memory import MemoryManager
    from ..models.model import Model
    from ..models.routing import ModelRouter
    from ..plugins import Plugin
    from ..retry import ModelRetryStrategy
    from ..sandbox.base import Sandbox
    from ..session.session_manager import SessionManager
    from ..storage.storage import Storage
    from ..telemetry.tracer import Tracer
    from ..tools.executors._executor import ToolExecutor
    from ..types.tools import AgentTool

T = TypeVar("T", bound="BaseModel")


class Agent(ChecksOverrides, AgentBase):
    """Alternates between a model and its tools until the model has an answer, or someone has a question.

    Args:
        model: A `Model`, a `ModelRouter`, a Bedrock model id, or None for Bedrock's default.
        tools: Tools, tool providers, agents, modules, paths, or lists of these.
        callback_handler: Gets each stream event as keyword arguments. It prints by default; None is silent.
        record_direct_tool_call: Whether `agent.tool.name(...)` is written into the history.
        load_tools_from_directory: Load the files in `./tools`, and load them again when they change.
        aux_model: The model for side jobs, such as summaries.
        agent_id: Its key in a session. Together with `name`, it also tells a resumed sub-agent from its siblings.
        retry_strategy: When to call the model again. None turns retries off.
        checkpointing: Stop after each model reply that asks for tools, and after each batch of them.
        background_tasks: True, or a `BackgroundTasksConfig`, lets tool calls run while the model goes on.
    """

    ToolCaller = ToolCaller
    if TYPE_CHECKING:  # Where mypy checks a type argument, it does not look through a descriptor.
        messages: Messages
    else:
        messages = History()

    def __init__(
        self,
        model: Model | str | ModelRouter | None = None,
        messages: Messages | None = None,
        tools: list[Any] | None = None,
        system_prompt: str | list[SystemContentBlock] | None = None,
        structured_output_model: type[BaseModel] | None = None,
        callback_handler: Callable[..., Any] | None = assembly.DEFAULT,
        conversation_manager: ConversationManager | None = None,
        record_direct_tool_call: bool = True,
        load_tools_from_directory: bool = False,
        trace_attributes: Mapping[str, Any] | None = None,
        *,
        baggage_attributes: Mapping[str, str] | None = None,
        sort_tools: bool = False,
        aux_model: Model | str | None = None,
        agent_id: str | None = None,
        name: str | None = None,
        description: str | None = None,
        state: AgentState | dict[str, Any] | None = None,
        context_manager: Any = None,
        plugins: list[Plugin] | None = None,
        hooks: list[HookProvider | HookCallback[Any]] | None = None,
        interventions: list[InterventionHandler] | None = None,
        session_manager: SessionManager[Any] | None = None,
        memory_manager: Any = None,
        structured_output_prompt: str | None = None,
        tool_executor: ToolExecutor | None = None,
        retry_strategy: ModelRetryStrategy | None = assembly.DEFAULT,
        concurrent_invocation_mode: ConcurrentInvocationMode = ConcurrentInvocationMode.THROW,
        checkpointing: bool = False,
        sandbox: Sandbox | None = None,
        storage: Storage | None = None,
        background_tasks: bool | BackgroundTasksConfig | None = None,
    ) -> None:
        self.agent_id = validate(agent_id or "default", Identifier.AGENT)
        self.name = name or "Strands Agents"
        self.description = description
        self._model_router = assembly.router_from(model)
        self.model = assembly.model_from(model) if self._model_router is None else self._model_router.default_model
        self.messages = [] if messages is None else messages
        self._system_prompt_content = split_system_prompt(system_prompt)[1]  # A subclass may shadow the property.
        self.state = assembly.state_from(state)
        self.record_direct_tool_call = record_direct_tool_call
        self.load_tools_from_directory = load_tools_from_directory
        self.trace_attributes = assembly.span_attributes(trace_attributes)
        self.baggage_attributes = dict(baggage_attributes or {})
        self.trace_span: Span | None = None
        self.event_loop_metrics = EventLoopMetrics()
        self.tool_executor = tool_executor or ConcurrentToolExecutor()
        if isinstance(callback_handler, assembly.Default):
            callback_handler = PrintingCallbackHandler()
        self.callback_handler: Callable[..., Any] = (
            null_callback_handler if callback_handler is None else callback_handler
        )
        self.conversation_manager: ConversationManager
        self.conversation_manager, self._context_manager = assembly.history_keepers(
            self.model, conversation_manager, context_manager, session_manager
        )

        # Packages that clone an agent find each argument under its own name, or one of these forms of it.
        self._aux_model = assembly.aux_model_from(aux_model)
        self._default_structured_output_model = structured_output_model
        self._structured_output_prompt = structured_output_prompt
        self._retry_strategy = assembly.retry_strategy_from(retry_strategy)
        self._sandbox = assembly.checked_sandbox(sandbox)
        self._session_manager = session_manager
        self._checkpointing, self._sort_tools, self._storage = checkpointing, sort_tools, storage
        self._background_tasks = background_tasks
        self.__tracer: Tracer | None = None
        self._session_id: str | None = None

        self._interrupt_state = InterruptState()
        self._model_state: dict[str, Any] = {}
        gate = Gate(ConcurrentInvocationMode(concurrent_invocation_mode))
        # Two underscores keep a name out of the way of subclasses that were written for 1.70.0.
        self._middleware_registry = MiddlewareRegistry()
        self.__parts = Parts(gate, self._middleware_registry)
        self.__add_tools(tools or [])
        self.__add_extensions(hooks or [], interventions or [], plugins or [], memory_manager)
        check_delegation(self)
        self.hooks.invoke_callbacks(AgentInitializedEvent(self))

    def __add_tools(self, tools: list[Any]) -> None:
        self.tool_registry = registry = ToolRegistry(sort_tool_specs=self._sort_tools)
        registry.process_tools(tools)
        registry.initialize_tools(self.load_tools_from_directory)
        for offered in self._sandbox.get_tools() if self._sandbox is not None else ():
            if offered.tool_name not in registry.registry:
                registry.register_tool(offered)
        if self.load_tools_from_directory:
            from ..tools.watcher import ToolWatcher

            self.tool_watcher = ToolWatcher(registry)

    def __add_extensions(self, hooks: list[Any], interventions: list[Any], plugins: list[Any], memory: Any) -> None:
        self.hooks = HookRegistry()
        self.tool_registry._attach(self.hooks)  # noqa: SLF001
        self._plugin_registry = _PluginRegistry(self)
        self._interventions = interventions or None
        self._intervention_registry: Any = None
        self.memory_manager: MemoryManager | None = None
        providers: list[Any] = [self._session_manager, self.conversation_manager, self._retry_strategy]
        for provider in providers:
            if provider is not None:
                self.hooks.add_hook(provider)
        assembly.add_hooks(self.hooks, hooks)
        if interventions:
            from ..interventions.registry import InterventionRegistry

            self._intervention_registry = InterventionRegistry(interventions, self.hooks)
        if memory is not None:
            from ..memory import resolve_memory_manager

            self.memory_manager = resolve_memory_manager(memory)
        if self._background_tasks is not None and self._background_tasks is not False:
            from ..background_tasks._plugin import BackgroundTasks

            new_run = partial(Agent.__invocation, options={}, streaming=False)
            self.__parts.background = BackgroundTasks(self._background_tasks, new_run)
        background = self.__parts.background
        for plugin in (self._model_router, self._context_manager, *plugins, self.memory_manager, background):
            if plugin is not None:
                self._plugin_registry.add_and_init(plugin)

    # Calling

    def __call__(
        self,
        prompt: AgentInput = None,
        *,
        invocation_state: dict[str, Any] | None = None,
        structured_output_model: type[BaseModel] | None = None,
        structured_output_prompt: str | None = None,
        idempotency_token: Any = None,
        limits: Limits | None = None,
        cancel_signal: threading.Event | None = None,
        invocation_context: InvocationContext | None = None,
        while_paused: Literal["abandon", "reply"] | None = None,
        **kwargs: Any,
    ) -> AgentResult:
        """Work on a prompt until there is an answer or a question.

        Args:
            prompt: Text, content blocks, messages, the answers to a pause, or None to go on from the history.
            invocation_state: Shared with hooks and tools for this call. The model never sees it.
            structured_output_model: A pydantic model for `result.structured_output`.
            idempotency_token: A call with the same token as the one that is running waits for that one's result.
            cancel_signal: Setting it is the same as `cancel()`.
            invocation_context: Count towards the usage and limits of another call.
            while_paused: What to do with a new prompt if the agent is paused. "abandon" gives the pause up first.
                "reply" lets the model answer with no tools, and the pause stays. By default it is a `TypeError`.
        """
        options = given_options(locals())

        async def call() -> AgentResult:
            try:
                return await self.invoke_async(prompt, **_LEFT_OUT | options)
            finally:
                if self.memory_manager is not None:  # Its background work would die with this event loop.
                    await self.memory_manager.flush()

        return run_sync(call)

    async def invoke_async(
        self,
        prompt: AgentInput = None,
        *,
        invocation_state: dict[str, Any] | None = None,
        structured_output_model: type[BaseModel] | None = None,
        structured_output_prompt: str | None = None,
        idempotency_token: Any = None,
        limits: Limits | None = None,
        cancel_signal: threading.Event | None = None,
        invocation_context: InvocationContext | None = None,
        while_paused: Literal["abandon", "reply"] | None = None,
        **kwargs: Any,
    ) -> AgentResult:
        """The async form of calling the agent."""
        options = given_options(locals())
        if is_unpatched(self, "stream_async"):
            return await self.__invocation(options, streaming=False).call(prompt)
        event: Any = None
        # Whoever replaced it sees every call.
        async for event in self.stream_async(prompt, **_LEFT_OUT | options):  # noqa: B007
            pass
        return event["result"]  # type: ignore[no-any-return]

    async def stream_async(
        self,
        prompt: AgentInput = None,
        *,
        invocation_state: dict[str, Any] | None = None,
        structured_output_model: type[BaseModel] | None = None,
        structured_output_prompt: str | None = None,
        idempotency_token: Any = None,
        limits: Limits | None = None,
        cancel_signal: threading.Event | None = None,
        invocation_context: InvocationContext | None = None,
        while_paused: Literal["abandon", "reply"] | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[Any]:
        """Yield the events of a call as dicts, and last `{"result": ...}`. Closing the stream cancels the call."""
        run = self.__invocation(given_options(locals()), streaming=True)
        source = Events(lambda: run.call(prompt), run.set_idle if run.parent is not None else None)
        async with aclosing(source.read(lambda result: {"result": result})) as events:
            async for event in events:
                yield event

    def __invocation(self, options: dict[str, Any], *, streaming: bool) -> Invocation:
        handler = options.get("callback_handler")
        handler = self.callback_handler if handler is None else handler
        request = Request.read(
            options, self._default_structured_output_model, self._structured_output_prompt, self._checkpointing
        )
        return Invocation(self, self.__parts, request, handler, streaming=streaming)

    def structured_output(self, output_model: type[T], prompt: AgentInput = None) -> T:
        """Deprecated: pass `structured_output_model=` to an ordinary call."""
        _deprecated("structured_output")
        return run_sync(lambda: self.structured_output_async(output_model, prompt))

    async def structured_output_async(self, output_model: type[T], prompt: AgentInput = None) -> T:
        """Deprecated: pass `structured_output_model=` to `invoke_async`."""
        from ._direct_output import ask_for_output

        _deprecated("structured_output_async")
        return await ask_for_output(self, output_model, prompt)

    @property
    def tool(self) -> Any:
        """Call a tool with no model: `agent.tool.name(argument=...)`."""
        return self.tool_caller

    @cached_property
    def tool_caller(self) -> Any:
        # Made on first use: it refers back to the agent, which then lives until the next garbage collection.
        return ToolCaller(self, partial(call_directly, self.__parts))

    def as_tool(
        self,
        *,
        name: str | None = None,
        description: str | None = None,
        preserve_context: bool = False,
        delegate: bool = False,
    ) -> AgentTool:
        """Offer this agent to another as a tool. Its questions reach that one's caller.

        Args:
            preserve_context: Keep the history between calls. By default each starts from how the agent is now.
            delegate: Make its reply the calling agent's final answer.
        """
        if self._session_manager is not None and not preserve_context:
            raise ValueError(
                "An agent with a session manager cannot be reset for each call: use preserve_context=True."
            )
        reset = None if preserve_context else self._reset_point()
        turns = self.__parts.gate.turns
        return AgentAsTool(self, name or self.name, description or self.description, turns, reset, delegate)

    # Pausing and stopping

    @assembly.Overridable
    def pending_interrupts(self) -> list[Interrupt]:
        """The open questions, from any depth. Answer them by passing `[question.respond(...)]` as the prompt."""
        state = self._interrupt_state
        if not state.activated:
            return []
        adopt_questions(state, self.name)
        return state.open_questions()

    def abandon_interrupts(self, message: str | None = None, *, by: str | None = None) -> None:
        """Give the pause up. Finished calls keep their results, and the model is told `message` of the others."""
        run_sync(lambda: self.abandon_interrupts_async(message, by=by))

    async def abandon_interrupts_async(self, message: str | None = None, *, by: str | None = None) -> None:
        """The async form of `abandon_interrupts`."""
        await self.__invocation({}, streaming=False).abandon(message, by)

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
        """The async form of `revoke_approvals`, with the same `tool` and `by`."""
        await self.__invocation({}, streaming=False).revoke_approvals(tool, by)

    def cancel(
        self,
        *,
        message: str | None = None,
        after_current_tools: bool = False,
        cancel_background_tasks: bool = False,
        force: bool = False,
    ) -> None:
        """Stop the running call and its sub-agents, from any thread. With no call running, nothing happens.

        Args:
            message: The reply with which the call ends.
            after_current_tools: Let the whole batch of tools finish first.
            cancel_background_tasks: Also cancel every unfinished background task, even with no call running.
            force: Also cancel async tools in the middle of their work.
        """
        self.__parts.gate.cancel(message, after_tools=after_current_tools, force=force)
        if cancel_background_tasks and self.__parts.background is not None:
            self.__parts.background.cancel_all()

    @property
    def cancel_signal(self) -> threading.Event:
        """Set while the running call is being cancelled."""
        return self.__parts.gate.signal

    @property
    def is_invoking(self) -> bool:
        return self.__parts.gate.invocations > 0

    # Extending

    def add_hook(
        self,
        callback: HookCallback[Any] | HookProvider,
        event_type: type[Any] | list[type[Any]] | None = None,
        *,
        order: float = HookOrder.DEFAULT,
        inherit: bool = False,
    ) -> None:
        """Register a callback or a provider. With `inherit`, it also covers the agents called within our tools."""
        assembly.add_hook(self.hooks, callback, event_type, order, inherit)

    def add_middleware(self, stage_or_phase: Any, handler: Any) -> None:
        """Wrap model calls or tool calls. `strands.middleware` has the stages."""
        self.__parts.middleware.add_middleware(stage_or_phase, handler)

    # State

    def take_snapshot(
        self,
        *,
        preset: SnapshotPreset | None = None,
        include: list[SnapshotField] | None = None,
        exclude: list[SnapshotField] | None = None,
        app_data: dict[str, Any] | None = None,
    ) -> Snapshot:
        """Copy the chosen fields. The "session" preset has all but the system prompt."""
        fields = resolve_snapshot_fields(preset=preset, include=include, exclude=exclude)
        data = copy_tree(self.__parts.capture(self, fields))
        return Snapshot("agent", SNAPSHOT_SCHEMA_VERSION, data, copy.deepcopy(app_data) if app_data else {})

    def load_snapshot(self, snapshot: Snapshot) -> None:
        """Take on the fields that the snapshot has, and keep the others."""
        snapshot.validate()
        if snapshot.scope != "agent":
            raise SnapshotException(f"Expected snapshot scope 'agent', got {snapshot.scope!r}")
        background = self.__parts.background
        if background is not None:
            background.refuse_snapshot_if_running()
        self.__parts.restore(self, snapshot.data)
        if background is not None and "state" in snapshot.data:
            background.load()
        self._interrupt_state.revision.loaded = False  # It need not come from this agent's session.

    def add_snapshot_part(self, name: str, dump: Callable[[], Any], load: Callable[[Any], None]) -> None:
        """Have snapshots keep more JSON beside the messages. If `dump` gives None, the key is left out."""
        self.__parts.snapshot_parts[name] = (dump, load)

    def _reset_point(self) -> Callable[[], None]:
        """Give a function that takes the history and the state back to how they are now, and drops any pause."""
        return self.__parts._reset_point(self)

    @property
    def system_prompt(self) -> str | None:
        """The text of the system prompt. It may be set to text or to blocks."""
        return split_system_prompt(self._system_prompt_content)[0]

    @system_prompt.setter
    def system_prompt(self, value: str | list[SystemContentBlock] | None) -> None:
        self._system_prompt_content = split_system_prompt(value)[1]

    @property
    def system_prompt_content(self) -> list[SystemContentBlock] | None:
        return None if self._system_prompt_content is None else self._system_prompt_content.copy()

    @property
    def tool_names(self) -> list[str]:
        return list(self.tool_registry.get_all_tools_config())

    @property
    def aux_model(self) -> Model:
        return self.model if self._aux_model is None else self._aux_model

    @aux_model.setter
    def aux_model(self, aux_model: Model | str | None) -> None:
        self._aux_model = assembly.aux_model_from(aux_model)

    @property
    def session_id(self) -> str:
        """The session manager's id, or else a random one that stays with this object."""
        if (stored := getattr(self._session_manager, "session_id", None)) is not None:
            return stored  # type: ignore[no-any-return]
        self._session_id = self._session_id or unique_hex()[:8]
        return self._session_id

    @property
    def sandbox(self) -> Sandbox:
        """Where shell and file tools work. Unless one was given, that is this machine, with no isolation."""
        if self._sandbox is None:
            from ..sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment

            self._sandbox = NotASandboxLocalEnvironment()
        return self._sandbox

    @property
    def tracer(self) -> Tracer:
        from ..telemetry.tracer import get_tracer

        return self.__tracer or get_tracer()

    @tracer.setter
    def tracer(self, tracer: Tracer) -> None:
        self.__tracer = tracer

    @property
    def storage(self) -> Storage | None:
        return self._storage

    @property
    def context_manager(self) -> ContextManager | None:
        return self._context_manager  # type: ignore[no-any-return]

    @property
    def concurrent_invocation_mode(self) -> ConcurrentInvocationMode:
        return self.__parts.gate.mode

    # Ending

    def cleanup(self) -> None:
        """Release the tool providers, such as MCP clients. Garbage collection does this too."""
        self.tool_registry.cleanup()

    def shutdown(self) -> None:
        """Finish background work, such as saving memories."""
        run_sync(self.shutdown_async)

    async def shutdown_async(self) -> None:
        """The async form of `shutdown`."""
        if self.memory_manager is not None:
            await self.memory_manager.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.shutdown()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.shutdown_async()

    def __del__(self) -> None:
        with contextlib.suppress(Exception):  # The constructor may have failed, or Python may be exiting.
            self.tool_registry.cleanup()


# An override is passed every option that 1.70.0 has, and may count on that.
_LEFT_OUT = {name: None for name in Agent.__call__.__kwdefaults__ or () if name != "while_paused"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name != "BedrockModel":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return load("strands.models.bedrock").BedrockModel  # Not at the top, since it loads boto3.


def _deprecated(method: str) -> None:
    warnings.warn(
        f"Agent.{method} method is deprecated: pass structured_output_model= to an ordinary call instead.",
        DeprecationWarning,
        stacklevel=3,
    )
