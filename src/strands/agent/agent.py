"""The agent: a model, tools and a history, with hooks around every step."""

from __future__ import annotations

import contextlib
import copy
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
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
from ..hooks.events import AgentInitializedEvent, BeforeToolCallEvent
from ..hooks.registry import HookCallback, HookOrder, HookProvider, HookRegistry
from ..interrupt._state import InterruptState
from ..interrupt._upstream import adopt_questions
from ..middleware._registry import MiddlewareRegistry
from ..plugins.registry import _PluginRegistry
from ..telemetry.metrics import EventLoopMetrics
from ..tools._direct import ToolCaller
from ..tools._policy import Policy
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
    from ..context_manager import ContextManager, ContextManagerConfig
    from ..interrupt import Interrupt
    from ..interventions import InterventionHandler
    from ..memory import MemoryManager, MemoryManagerConfig
    from ..middleware.types import MiddlewareStage, Phase
    from ..models.model import Model
    from ..models.routing import ModelRouter
    from ..plugins import Plugin
    from ..retry import ModelRetryStrategy
    from ..sandbox.base import Sandbox
    from ..session.session_manager import SessionManager
    from ..storage.storage import Storage
    from ..telemetry.tracer import Tracer
    from ..tools._source import ToolSource
    from ..tools.executors._executor import ToolExecutor
    from ..types.tools import AgentTool

T = TypeVar("T", bound="BaseModel")


class Agent(ChecksOverrides, AgentBase):
    """Alternates between a model and its tools until the model has an answer, or someone has a question.

    Args:
        model: A `Model`, a `ModelRouter`, a Bedrock model id, or None for Bedrock's default.
        messages: The history to start from. The agent keeps this very list, and appends to it.
        tools: Tools, tool providers, agents, modules, paths, or lists of these.
        system_prompt: Instructions that go with every model call, as text or as blocks that may include cache points.
        structured_output_model: A pydantic model that every call's answer has to fit, unless the call names another.
            The instance is `result.structured_output`.
        callback_handler: Gets each stream event as keyword arguments. It prints by default; None is silent.
        conversation_manager: Decides which messages leave the history. By default the latest 40 stay.
        record_direct_tool_call: Whether `agent.tool.name(...)` is written into the history.
        load_tools_from_directory: Load the files in `./tools`, and load them again when they change.
        trace_attributes: Added to the agent's spans. Values other than strings, numbers, booleans and lists of these
            are dropped.
        baggage_attributes: OpenTelemetry baggage that is set for the length of each call.
        sort_tools: Offer the tools in order of name and not of registration, which keeps a prompt cache valid.
        aux_model: The model for side jobs, such as summaries.
        agent_id: Its key in a session. Together with `name`, it also tells a resumed sub-agent from its siblings.
        name: Shown in traces and in the `path` of its questions. It is also its default name as a tool or a node.
        description: Tells other models what this agent is for, when it is a tool or a member of a Swarm.
        state: JSON values for tools and hooks, as `agent.state`. A session stores them, and the model never sees them.
        context_manager: Keeps the history inside the context window, in place of `conversation_manager`. "auto"
            truncates large tool results and summarizes old messages, and "agentic" gives the model tools for the job. A
            dict holds the arguments of `ContextManager`. False turns the default trimming off.
        plugins: Bundles of hooks and tools, each with a different name.
        hooks: Hook providers, such as `RequireApproval`, and functions whose parameter is annotated with an event
            class.
        interventions: Handlers that can deny, confirm, guide or change each step. They are asked in this order.
        session_manager: Restores the history, the state and any pause now, and stores them as they change.
        memory_manager: Connects the agent to long-term memory. A dict holds the arguments of `MemoryManager`.
        structured_output_prompt: What the model is told if it ends its turn without giving the structured output.
        tool_executor: Schedules the calls of one model reply. By default they all run at once.
        retry_strategy: When to call the model again. None turns retries off.
        concurrent_invocation_mode: What a second call does while one is running. By default it raises.
        checkpointing: Stop after each model reply that asks for tools, and after each batch of them.
        sandbox: Where shell and file tools work. By default that is this machine, with no isolation.
        storage: The default store for a `SnapshotSessionManager`, a context manager and a context offloader.
        background_tasks: True, or a `BackgroundTasksConfig`, lets tool calls run while the model goes on.

    Raises:
        ValueError: A tool cannot be loaded, two tools or plugins have one name, `agent_id` has a path separator, or a
            stateful model is given a manager for its history.
        TypeError: `aux_model`, `sandbox` or a plugin is of the wrong kind.
        SessionException: The stored session cannot be read.

    Example:
        @tool
        def word_count(text: str) -> int:
            '''Count the words in a text.'''
            return len(text.split())

        agent = Agent(system_prompt="Be brief.", tools=[word_count])
        result = agent("How many words are in 'to be or not to be'?")
        print(result.stop_reason, result)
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
        tools: Sequence[ToolSource] | None = None,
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
        context_manager: ContextManager | ContextManagerConfig | Literal["auto", "agentic", False] | None = None,
        plugins: list[Plugin] | None = None,
        hooks: list[HookProvider | HookCallback[Any]] | None = None,
        interventions: list[InterventionHandler] | None = None,
        session_manager: SessionManager[Any] | None = None,
        memory_manager: MemoryManager | MemoryManagerConfig | None = None,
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
        self._checkpointing = checkpointing
        self._sort_tools = sort_tools
        self._storage = storage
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

    def __add_tools(self, tools: Sequence[ToolSource]) -> None:
        self.tool_registry = registry = ToolRegistry(sort_tool_specs=self._sort_tools)
        registry.process_tools(tools)
        registry.initialize_tools(self.load_tools_from_directory)
        for offered in self._sandbox.get_tools() if self._sandbox is not None else ():
            if offered.tool_name not in registry.registry:
                registry.register_tool(offered)
        if self.load_tools_from_directory:
            from ..tools.watcher import ToolWatcher

            self.tool_watcher = ToolWatcher(registry)

    @property
    def _interventions(self) -> list[Any] | None:
        """What ag-ui-strands passes as `interventions=` when it copies an agent.

        It copies no hooks, so the approval policies go along here. Otherwise the copy would run their tools unasked.
        """
        hooks = self.hooks._hooks.get(BeforeToolCallEvent, ())  # noqa: SLF001
        owners = (getattr(hook.callback, "__self__", None) for hook in hooks)
        return [*self.__handlers, *(owner for owner in owners if isinstance(owner, Policy))] or None

    def __add_extensions(self, hooks: list[Any], interventions: list[Any], plugins: list[Any], memory: Any) -> None:
        self.hooks = HookRegistry()
        self.tool_registry._attach(self.hooks)  # noqa: SLF001
        self._plugin_registry = _PluginRegistry(self)
        # A copy of an agent gets its policies among the interventions. See `_interventions`.
        hooks = [*hooks, *(each for each in interventions if isinstance(each, Policy) and each not in hooks)]
        interventions = [each for each in interventions if not isinstance(each, Policy)]
        self.__handlers = interventions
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
            structured_output_prompt: Replaces the agent's own `structured_output_prompt` for this call.
            idempotency_token: A call with the same token as the one that is running waits for that one's result.
            limits: Caps on turns and tokens, such as `{"turns": 10}`. Reaching one ends the call with a `stop_reason`
                that begins with "limit_".
            cancel_signal: Setting it is the same as `cancel()`.
            invocation_context: Count towards the usage and limits of another call.
            while_paused: What to do with a new prompt if the agent is paused. "abandon" gives the pause up first.
                "reply" lets the model answer with no tools, and the pause stays. By default it is a `TypeError`.
            **kwargs: Deprecated. They are put into the invocation state.

        Returns:
            The last message and why the run stopped. If `stop_reason` is "interrupt", answer its `interrupts`.

        Raises:
            ValueError: The prompt is blank or has none of the forms above.
            TypeError: The agent is paused and the prompt holds no answers, or `limits` is not valid.
            ConcurrencyException: Another call is running.
            ResumeConflictError: Another worker is resuming this pause, or has moved the session on.
            PermissionError: An answer was refused by a hook or by the rules of its question.
            ContextWindowOverflowException: The history is too long for the model, and could not be shortened.
            MaxTokensReachedException: The model ran out of output tokens in the middle of its reply.
            ModelThrottledException: The provider still refused after the last retry.
            StructuredOutputException: The model would not answer in the requested structure.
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
        """The async form of calling the agent. It raises the same errors.

        Args:
            prompt: Text, content blocks, messages, the answers to a pause, or None to go on from the history.
            invocation_state: Shared with hooks and tools for this call. The model never sees it.
            structured_output_model: A pydantic model for `result.structured_output`.
            structured_output_prompt: Replaces the agent's own `structured_output_prompt` for this call.
            idempotency_token: A call with the same token as the one that is running waits for that one's result.
            limits: Caps on turns and tokens, such as `{"turns": 10}`. Reaching one ends the call with a `stop_reason`
                that begins with "limit_".
            cancel_signal: Setting it is the same as `cancel()`.
            invocation_context: Count towards the usage and limits of another call.
            while_paused: What to do with a new prompt if the agent is paused. "abandon" gives the pause up first.
                "reply" lets the model answer with no tools, and the pause stays. By default it is a `TypeError`.
            **kwargs: Deprecated. They are put into the invocation state.
        """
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
        """Make a call, and yield its events. Closing the stream cancels the call.

        It raises the same errors as calling the agent.

        Args:
            prompt: Text, content blocks, messages, the answers to a pause, or None to go on from the history.
            invocation_state: Shared with hooks and tools for this call. The model never sees it.
            structured_output_model: A pydantic model for `result.structured_output`.
            structured_output_prompt: Replaces the agent's own `structured_output_prompt` for this call.
            idempotency_token: A call with the same token as the one that is running waits for that one's result.
            limits: Caps on turns and tokens, such as `{"turns": 10}`. Reaching one ends the call with a `stop_reason`
                that begins with "limit_".
            cancel_signal: Setting it is the same as `cancel()`.
            invocation_context: Count towards the usage and limits of another call.
            while_paused: What to do with a new prompt if the agent is paused. "abandon" gives the pause up first.
                "reply" lets the model answer with no tools, and the pause stays. By default it is a `TypeError`.
            **kwargs: Deprecated. They are put into the invocation state.

        Yields:
            Dicts, which are told apart by their keys: "data" is more of the answer, "current_tool_use" a tool call that
            is being written, and "message" a finished message. The last is `{"result": AgentResult}`.

        Example:
            async for event in agent.stream_async("Tell me a story."):
                print(event.get("data", ""), end="")
        """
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
        """Deprecated: pass `structured_output_model=` to an ordinary call.

        Args:
            output_model: The pydantic model to fill in, with one model call and no tools.
            prompt: Sent after the history, and not added to it.

        Raises:
            ValueError: There is neither a history nor a prompt.
            RuntimeError: The agent is paused.
        """
        _deprecated("structured_output")
        return run_sync(lambda: self.structured_output_async(output_model, prompt))

    async def structured_output_async(self, output_model: type[T], prompt: AgentInput = None) -> T:
        """Deprecated: pass `structured_output_model=` to `invoke_async`.

        Args:
            output_model: The pydantic model to fill in, with one model call and no tools.
            prompt: Sent after the history, and not added to it.

        Raises:
            ValueError: There is neither a history nor a prompt.
            RuntimeError: The agent is paused.
        """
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
            name: What the calling model knows the tool as. By default the agent's `name`.
            description: Tells the calling model when to use it. By default the agent's `description`.
            preserve_context: Keep the history between calls. By default each starts from how the agent is now.
            delegate: Make its reply the calling agent's final answer.

        Raises:
            ValueError: The agent has a session manager, and `preserve_context` is not set.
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
        """Give the pause up, so that the agent takes a new prompt. Finished calls keep their results.

        Args:
            message: The error result that the model gets for each unfinished call. By default, that the request for
                approval was abandoned.
            by: Who gives it up, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
        run_sync(lambda: self.abandon_interrupts_async(message, by=by))

    async def abandon_interrupts_async(self, message: str | None = None, *, by: str | None = None) -> None:
        """The async form of `abandon_interrupts`.

        Args:
            message: The error result that the model gets for each unfinished call. By default, that the request for
                approval was abandoned.
            by: Who gives it up, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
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
        """The async form of `revoke_approvals`.

        Args:
            tool: The tool's name.
            by: Who revokes them, for the record.

        Raises:
            ResumeConflictError: A call is running, or another worker has moved the session on.
        """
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
        """Whether a call is running. A paused agent is not running."""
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
        """Register a callback or a hook provider.

        Args:
            callback: A sync or async function of one event, or an object with `register_hooks`.
            event_type: The event class, or a list of them. By default it is read from the callback's annotation.
            order: Callbacks with a lower number run first. `HookOrder` has landmarks. A provider sets its own orders.
            inherit: Also run it for the agents that are called within this one's tools, at any depth.

        Raises:
            ValueError: No event class is given, and the annotation names none.
        """
        assembly.add_hook(self.hooks, callback, event_type, order, inherit)

    def add_middleware(
        self, stage_or_phase: MiddlewareStage[Any, Any, Any] | Phase[Any, Any, Any], handler: Callable[..., Any]
    ) -> None:
        """Wrap model calls or tool calls.

        Args:
            stage_or_phase: `InvokeModelStage` or `ExecuteToolStage` from `strands.middleware`, or the `Input`, `Wrap`
                or `Output` of one.
            handler: For a stage or its `Wrap`, an async generator of the context and the next handler. For `Input`, a
                function from context to context. For `Output`, one from result to result.

        Raises:
            TypeError: The first argument is neither a stage nor a phase.
        """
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
        """Copy the chosen parts of the agent, for `load_snapshot` to restore.

        Args:
            preset: The fields to start from. "session" has all but the system prompt.
            include: Fields to add to the preset, such as "messages" or "system_prompt".
            exclude: Fields to leave out, even if the preset or `include` has them.
            app_data: Your own data, which is copied into the snapshot and never read.

        Raises:
            SnapshotException: A name is unknown, or no field is left.
        """
        fields = resolve_snapshot_fields(preset=preset, include=include, exclude=exclude)
        data = copy_tree(self.__parts.capture(self, fields))
        return Snapshot("agent", SNAPSHOT_SCHEMA_VERSION, data, copy.deepcopy(app_data) if app_data else {})

    def load_snapshot(self, snapshot: Snapshot) -> None:
        """Take on the fields that the snapshot has, and keep the others.

        Args:
            snapshot: What `take_snapshot` gave, on this agent or another.

        Raises:
            SnapshotException: It has an unknown schema version, or is not of an agent.
            RuntimeError: A background task is running.
        """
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
        """Have snapshots keep more JSON beside the messages.

        Args:
            name: The key in the snapshot's `data`.
            dump: Gives the value whenever the messages are captured. If that is None, the key is left out.
            load: Gets the value when a snapshot that has the key is loaded.
        """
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
        """A copy of the system prompt as a list of blocks, cache points included."""
        return None if self._system_prompt_content is None else self._system_prompt_content.copy()

    @property
    def tool_names(self) -> list[str]:
        """The names of the tools that the model is offered."""
        return list(self.tool_registry.get_all_tools_config())

    @property
    def aux_model(self) -> Model:
        """The model for side jobs, such as summaries. Unless one was given, it is `model`."""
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
        """What writes this agent's spans. Unless one is set, it is the tracer of the process."""
        from ..telemetry.tracer import get_tracer

        return self.__tracer or get_tracer()

    @tracer.setter
    def tracer(self, tracer: Tracer) -> None:
        self.__tracer = tracer

    @property
    def storage(self) -> Storage | None:
        """The default store that the agent was built with, if any."""
        return self._storage

    @property
    def context_manager(self) -> ContextManager | None:
        """The `ContextManager` that the argument of this name resolved to, if any."""
        return self._context_manager  # type: ignore[no-any-return]

    @property
    def concurrent_invocation_mode(self) -> ConcurrentInvocationMode:
        """What a second call does while one is running."""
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
