"""The bidirectional agent."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any, NoReturn

from ..._base.cancel import CancelToken
from ..._base.codec import copy_tree
from ..._identifier import Identifier, validate
from ...hooks.events import AgentInitializedEvent
from ...hooks.registry import HookOrder, HookRegistry
from ...sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment
from ...tools._direct import ToolCaller, call_alone, exchange_for
from ...tools.registry import ToolRegistry
from ...types._snapshot import SNAPSHOT_SCHEMA_VERSION, Snapshot, resolve_snapshot_fields
from ...types.content import split_system_prompt
from ...types.exceptions import SnapshotException
from ...types.json_dict import JSONSerializableDict
from ..hooks.events import BidiAgentStopEvent
from ..models.model import BidiModel
from ._conversation import Conversation
from ._history import History
from ._input import as_content
from ._streams import relay
from ._tools import tool_state

if TYPE_CHECKING:
    from ...hooks.registry import HookCallback, HookProvider
    from ...sandbox.base import Sandbox
    from ...session.session_manager import SessionManager
    from ...storage.storage import Storage
    from ...types._snapshot import SnapshotField, SnapshotPreset
    from ...types.content import Messages, SystemContentBlock, SystemPrompt
    from ...types.tools import ToolResult, ToolUse
    from ..types.agent import BidiAgentInput
    from ..types.events import BidiOutputEvent
    from ..types.io import InputStream, OutputStream

_DEFAULT_MODEL_ID = "amazon.nova-2-5-sonic"
_SNAPSHOT_FIELDS = {"messages", "state", "system_prompt"}


class BidiAgent:
    """Talks with a model over one open connection: `run` it, or `send` and `receive` inside `async with`.

    A live conversation cannot pause, so an interrupt fails its tool call.

    Args:
        model: A `BidiModel`, or the id of a Nova Sonic model. The default is Nova Sonic, which needs Python 3.12 and
            the `bidi` extra.
        tools: The tools that the model may call, in any form that an `Agent` takes.
        system_prompt: The model's instructions, as text or as blocks.
        messages: The history to go on from. The agent appends to this list.
        record_direct_tool_call: Whether calls through `agent.tool` enter the history.
        agent_id: Names this agent within a session.
        name: Names this agent in traces.
        description: What this agent is for.
        hooks: Hook providers, or callbacks that are annotated with their event.
        state: JSON data for tools and hooks, which the model does not see.
        session_manager: Stores and restores the history and the state.
        storage: The storage for a session manager that has none of its own.

    Raises:
        ImportError: If Nova Sonic is asked for and its SDK is not available.
        TypeError: If `model` is of another type.
        ValueError: `state` is neither a dict nor an `AgentState`.
    """

    context_manager = None

    def __init__(
        self,
        model: BidiModel | str | None = None,
        tools: list[Any] | None = None,
        system_prompt: SystemPrompt = None,
        messages: Messages | None = None,
        record_direct_tool_call: bool = True,
        agent_id: str | None = None,
        name: str | None = None,
        description: str | None = None,
        hooks: list[HookProvider | HookCallback[Any]] | None = None,
        state: JSONSerializableDict | dict[str, Any] | None = None,
        session_manager: SessionManager[Any] | None = None,
        storage: Storage | None = None,
    ) -> None:
        self.model = _as_model(model)
        self.system_prompt = system_prompt
        self.messages: Messages = [] if messages is None else messages
        self.record_direct_tool_call = record_direct_tool_call
        self.agent_id = validate(agent_id or "default", Identifier.AGENT)
        self.name = name or "Strands Agents"
        self.description = description
        if not isinstance(state, (JSONSerializableDict, dict, type(None))):
            raise ValueError(f"state must be an AgentState or a dict, not {type(state).__name__}")
        self.state = state if isinstance(state, JSONSerializableDict) else JSONSerializableDict(state)
        self.storage = storage
        self.sandbox: Sandbox = NotASandboxLocalEnvironment()
        self.session_id: str = getattr(session_manager, "session_id", None) or os.urandom(4).hex()
        self.cancel_signal = CancelToken()
        self.tool = ToolCaller(self, _call_directly)
        self.tool_registry = ToolRegistry()
        self.tool_registry.process_tools(tools or [])
        self._session_manager = session_manager
        self._conversation: Conversation | None = None
        self._stopping: asyncio.Task[None] | None = None

        self.hooks = HookRegistry()
        given: list[Any] = [*([session_manager] if session_manager else []), *(hooks or ())]
        for hook in given:
            self.add_hook(hook)
        self.hooks.invoke_callbacks(AgentInitializedEvent(self))

    @property
    def system_prompt(self) -> str | None:
        """The prompt as text. A change takes effect with the next connection."""
        return split_system_prompt(self._system_prompt)[0]

    @system_prompt.setter
    def system_prompt(self, value: SystemPrompt) -> None:
        self._system_prompt = value

    @property
    def system_prompt_content(self) -> list[SystemContentBlock] | None:
        """The prompt as blocks."""
        return split_system_prompt(self._system_prompt)[1]

    @property
    def tool_names(self) -> list[str]:
        """The tools that the model is offered."""
        return [spec["name"] for spec in self.tool_registry.get_all_tool_specs()]

    @property
    def event_loop_metrics(self) -> NoReturn:
        raise NotImplementedError("A BidiAgent keeps no metrics; add up its BidiUsageEvents")

    def add_hook(
        self, callback: Any, event_type: Any = None, *, order: float = HookOrder.DEFAULT, inherit: bool = False
    ) -> None:
        """Add a hook.

        Args:
            callback: A hook provider, or a function that takes an event.
            event_type: The event class, or a list of them. By default, the function's annotation says which.
            order: Callbacks with a lower order run first.
            inherit: Whether sub-agents get the hook too.

        Raises:
            ValueError: `callback` is neither a hook provider nor a function of an event.
        """
        if hasattr(callback, "register_hooks"):
            self.hooks.add_hook(callback, inherit=inherit)
        elif callable(callback):
            self.hooks.add_callback(event_type, callback, order=order, inherit=inherit)
        else:
            raise ValueError(f"Invalid hook {callback!r}: give a HookProvider or a function that takes an event")

    async def start(self, invocation_state: dict[str, Any] | None = None) -> None:
        """Connect.

        Args:
            invocation_state: A dict that tools and hooks share until `stop`.

        Raises:
            RuntimeError: If the agent is already started.
        """
        if self._conversation is not None:
            raise RuntimeError("agent already started: call stop() before starting again")
        shared = {} if invocation_state is None else invocation_state
        shared.setdefault("request_state", {})
        self._conversation = Conversation(self, shared)
        self._stopping = None
        try:
            await self._conversation.open()
        except BaseException:
            self._conversation = None
            raise

    async def send(self, input_data: BidiAgentInput) -> None:
        """Send a message, or a piece of audio.

        Args:
            input_data: A string, a `TextBlock`, an `ImageBlock`, a list of those, or an `AudioDelta`. Their dict
                forms work too.

        Raises:
            RuntimeError: If the agent is not started.
            ValueError: If the model cannot take this content.
        """
        await self._started().send(as_content(input_data))

    async def receive(self) -> AsyncGenerator[BidiOutputEvent, None]:
        """Yield the events of the model and the tools, until the conversation ends. Its failures are raised here."""
        outbox = self._started().outbox
        while (event := await outbox.take()) is not None:
            yield event

    def cancel(
        self, *, message: str | None = None, after_current_tools: bool = False, cancel_background_tasks: bool = False
    ) -> None:
        """End `receive` once running tools have finished. Any thread may call this.

        Args:
            message: Has no effect. Like the other two, it lets one tool cancel an `Agent` and a `BidiAgent` alike.
            after_current_tools: Has no effect, because running tools are always awaited.
            cancel_background_tasks: Has no effect, because a `BidiAgent` has no background tasks.
        """
        self.cancel_signal.set()
        if (conversation := self._conversation) is not None:
            with contextlib.suppress(RuntimeError):  # Its loop has closed.
                conversation.loop.call_soon_threadsafe(conversation.end_if_cancelled)

    async def stop(self) -> None:
        """Disconnect, and cancel running tools. The clean-up finishes even if the caller is cancelled."""
        if (conversation := self._conversation) is None:
            return
        stopping = self._stopping = self._stopping or asyncio.create_task(self._shut_down(conversation))
        if stopping is asyncio.current_task():  # Called by a hook of the clean-up itself.
            return
        try:
            await asyncio.shield(stopping)
        except asyncio.CancelledError:
            if not conversation.runs_caller:  # The clean-up waits for its own hooks and tools.
                await asyncio.gather(stopping, return_exceptions=True)
            raise

    async def run(
        self, inputs: list[InputStream], outputs: list[OutputStream], invocation_state: dict[str, Any] | None = None
    ) -> None:
        """Start, hold the conversation, and stop when its events end or anything fails.

        Args:
            inputs: Each is called again and again, and what it returns is sent.
            outputs: Each is called with every event.
            invocation_state: A dict that tools and hooks share.
        """
        await self.start(invocation_state)
        try:
            await relay(self, inputs, outputs)
        finally:
            await self.stop()

    async def __aenter__(self, invocation_state: dict[str, Any] | None = None) -> BidiAgent:
        """Connect, as `start` does. Leaving the block stops the agent.

        Args:
            invocation_state: Shared with tools for the whole conversation. `async with` cannot pass it, so call `start`
                if you need it.
        """
        await self.start(invocation_state)
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.stop()

    def take_snapshot(
        self,
        *,
        preset: SnapshotPreset | None = None,
        include: list[SnapshotField] | None = None,
        exclude: list[SnapshotField] | None = None,
        app_data: dict[str, Any] | None = None,
    ) -> Snapshot:
        """Copy any of "messages", "state" and "system_prompt".

        Args:
            preset: "session" selects the first two.
            include: Fields to add.
            exclude: Fields to leave out.
            app_data: Data of your own to keep with the snapshot.

        Raises:
            SnapshotException: If no field is selected, or one that a `BidiAgent` lacks.
        """
        fields = resolve_snapshot_fields(preset=preset, include=include, exclude=exclude) & _SNAPSHOT_FIELDS
        if not fields or not _SNAPSHOT_FIELDS.issuperset(include or ()):
            raise SnapshotException(f"A BidiAgent's snapshot can only hold {sorted(_SNAPSHOT_FIELDS)}")
        values = {"messages": self.messages, "state": self.state.get(), "system_prompt": self.system_prompt_content}
        data = {name: value for name, value in values.items() if name in fields}
        return Snapshot("agent", SNAPSHOT_SCHEMA_VERSION, copy_tree(data), copy_tree(app_data or {}))

    def load_snapshot(self, snapshot: Snapshot) -> None:
        """Restore the messages, the state and the system prompt, as far as a snapshot has them.

        Args:
            snapshot: A snapshot of a `BidiAgent` or of an `Agent`.

        Raises:
            RuntimeError: If the agent is started.
            SnapshotException: The snapshot has an unknown schema version, or is not of an agent.
        """
        snapshot.validate()
        if snapshot.scope != "agent":
            raise SnapshotException(f"Expected snapshot scope 'agent', not {snapshot.scope!r}")
        if self._conversation is not None:
            raise RuntimeError("agent started: the model already has the history, so call stop() first")
        data = copy_tree(snapshot.data)
        self.messages = data.get("messages", self.messages)
        self._system_prompt = data.get("system_prompt", self._system_prompt)
        if "state" in data:
            self.state = JSONSerializableDict(data["state"])

    def _started(self) -> Conversation:
        if self._conversation is None:
            raise RuntimeError("agent not started: call start(), or use `async with agent`")
        return self._conversation

    async def _shut_down(self, conversation: Conversation) -> None:
        self.cancel_signal.set()  # For tools on threads, which cannot be cancelled.
        try:
            await conversation.close()
        finally:
            self._conversation = None
            self.cancel_signal = CancelToken()
            await self.hooks.invoke_callbacks_async(BidiAgentStopEvent(self))


def _as_model(model: object) -> BidiModel:
    if model is None or isinstance(model, str):
        from ..models.bedrock import BedrockNovaSonicModel

        return BedrockNovaSonicModel(model_id=_DEFAULT_MODEL_ID if model is None else model)
    if not isinstance(model, BidiModel):
        raise TypeError(f"model must be a BidiModel, a Nova Sonic model id or None, not {type(model).__name__}")
    return model


async def _call_directly(
    agent: BidiAgent, use: ToolUse, state: dict[str, Any], record: bool | None, lead_in: str | None
) -> ToolResult:
    result = await call_alone(agent, use, {**state, **tool_state(agent)})
    if agent.record_direct_tool_call if record is None else record:
        await History(agent).add(*exchange_for(agent, use, result, lead_in))
    return result
