"""A BidiAgent between `start` and `stop`."""

from __future__ import annotations

import asyncio
import contextlib
import copy
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from ...types._events import ToolResultMessageEvent
from ...types.content import Message
from ...types.tools import ToolResultBlock, ToolUse
from ..hooks import events as hook_events
from ..models.model import ConnectionTimeoutError, Restartable
from ..types import events
from ..types.content import BidiMessage
from ..types.media import AudioDelta
from ._channels import Outbox, WriteLock
from ._history import History, is_written
from ._tools import run_call

if TYPE_CHECKING:
    from ...telemetry._bidi_spans import ConversationSpans
    from .agent import BidiAgent

_WARNING_SECONDS = 10
_TURN_GRACE_SECONDS = 10

_within = ContextVar["Conversation | None"]("strands_bidi_conversation", default=None)


class Conversation:
    """Owns a task that listens to the model, and one for each group of tool calls. Any failure ends the stream."""

    def __init__(self, agent: BidiAgent, invocation_state: dict[str, Any]) -> None:
        self.outbox = Outbox()
        self.loop = asyncio.get_running_loop()
        self._agent = agent
        self._invocation_state = invocation_state
        self._history = History(agent)
        self._write_lock = WriteLock()
        self._spans = _start_spans(agent)
        self._tasks: set[asyncio.Task[None]] = set()
        self._handling = asyncio.Lock()  # Held over each event, so that a restart falls between two.
        self._quiet = asyncio.Event()
        self._quiet.set()
        self._groups = 0
        self._connection_id = ""
        self._restarting = False

    @property
    def runs_caller(self) -> bool:
        """Whether the current code is one of this conversation's hooks or tools."""
        return _within.get() is self

    async def open(self) -> None:
        try:
            with self._spans.connecting():
                await self._agent.model.start(**self._context())
        except BaseException as error:
            self._spans.end(error)
            raise
        self._spawn(self._listen())

    async def close(self) -> None:
        self.outbox.close()
        await end_tasks(*self._tasks)
        try:
            await self._agent.model.stop()
        finally:
            self._spans.end(self.outbox.error)
            await self._history.close_drafts()

    async def send(self, content: BidiMessage | AudioDelta) -> None:
        if isinstance(content, AudioDelta) and not self._restarting:  # Speech does not wait for a session's writes.
            return await self._agent.model.send(content)
        async with self._write_lock.held():
            if isinstance(content, BidiMessage):  # First, so that a hook that raises keeps it from the model.
                blocks: list[Any] = [block.to_dict() for block in content.content]
                await self._history.add(Message(role="user", content=blocks))
            await self._agent.model.send(content)

    def end_if_cancelled(self) -> None:
        """After `cancel`, end the stream as soon as no tool runs."""
        if self._agent.cancel_signal.is_set() and not self._groups:
            self.outbox.put(events.BidiConnectionStopEvent(self._connection_id, "user_request"))
            self.outbox.close()

    def _context(self) -> dict[str, Any]:
        agent = self._agent
        tools = agent.tool_registry.get_all_tool_specs()
        return {"system_prompt": agent.system_prompt, "tools": tools, "messages": agent.messages}

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        token = _within.set(self)
        with self._spans.as_parent():
            task = asyncio.create_task(work)
        _within.reset(token)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.outbox.close(error)
            for other in self._tasks:  # Nobody would hear of what they go on to do.
                other.cancel()

    async def _fire(self, event_type: type[Any], *fields: Any) -> None:
        await self._agent.hooks.invoke_callbacks_async(event_type(self._agent, *fields))

    # Listening

    async def _listen(self) -> None:
        while True:
            timing = self._agent.model.get_connection_config()
            automatic = timing.get("auto_restart", True)
            try:
                if not await self._read_for(timing.get("restart_after_s", 0) if automatic else 0):
                    return self.outbox.close()
            except ConnectionTimeoutError as error:
                if not automatic:
                    raise
                await self._restart("timeout", error)
            else:
                await self._restart("scheduled", None)

    async def _read_for(self, seconds: float) -> bool:
        """Read one connection, and tell whether its time ran out before its events did."""
        reader = asyncio.create_task(self._read())
        tasks = [reader, *([asyncio.create_task(self._time_restart(seconds))] if seconds > 0 else [])]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            async with self._handling:
                if not reader.done():
                    reader.cancel()
                    return True
            reader.result()
            return False
        finally:
            await end_tasks(*tasks)

    async def _time_restart(self, seconds: float) -> None:
        notice = min(seconds, _WARNING_SECONDS)
        await asyncio.sleep(seconds - notice)
        self.outbox.put(events.BidiConnectionWarningEvent(notice))
        await asyncio.sleep(notice)
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._quiet.wait(), _TURN_GRACE_SECONDS)

    async def _read(self) -> None:
        async for event in self._agent.model.receive():
            async with self._handling:
                await self._handle(event)
            await self.outbox.room()

    async def _handle(self, event: events.BidiOutputEvent) -> None:
        self._spans.record(event)
        block = None
        if isinstance(event, events.BidiConnectionStartEvent):
            self._connection_id = event.connection_id
        elif isinstance(event, events.BidiResponseStartEvent):
            self._quiet.clear()
        elif isinstance(event, events.BidiResponseStopEvent):
            self._quiet.set()
            await self._fire(hook_events.BidiResponseStopEvent, event.response_id)
        elif isinstance(event, events.BidiBargeInEvent):
            await self._fire(hook_events.BidiBargeInEvent)
        elif isinstance(event, events.BidiToolUseBlocksEvent):
            await self._dispatch(event.tool_uses)
        elif is_written(event) and not self._history.gathered(event):
            async with self._write_lock.held():
                block = await self._history.follow(event)
        self.outbox.put(event)
        if block:
            self.outbox.put(block)

    async def _restart(self, reason: events.RestartReason, timeout: ConnectionTimeoutError | None) -> None:
        self._restarting = True
        async with self._write_lock.held():
            await self._history.close_drafts()
            await self._fire(hook_events.BidiBeforeConnectionRestartEvent, reason, timeout)
            self.outbox.put(events.BidiConnectionRestartEvent(reason, timeout, not self._quiet.is_set()))
            self._quiet.set()
            failure = await self._reconnect(reason, timeout)
            self._restarting = False
        await self._fire(hook_events.BidiAfterConnectionRestartEvent, reason, failure)
        if failure:
            raise failure

    async def _reconnect(self, reason: str, timeout: ConnectionTimeoutError | None) -> Exception | None:
        model = self._agent.model
        options = timeout.restart_config if timeout else {}
        try:
            with self._spans.restarting(reason, timeout):
                if isinstance(model, Restartable):
                    await model.restart(**self._context(), **options)
                else:
                    await model.stop()
                    await model.start(**self._context(), **options)
        except Exception as error:
            return error
        return None

    # Tools

    async def _dispatch(self, uses: list[ToolUse]) -> None:
        async with self._write_lock.held():
            if uses and not self._agent.cancel_signal.is_set():
                await self._history.add_calls(uses)
                self._groups += 1
                self._spawn(self._run_group(copy.deepcopy(uses)))

    async def _run_group(self, uses: list[ToolUse]) -> None:
        calls = [asyncio.create_task(run_call(self._agent, use, self._invocation_state, self.outbox)) for use in uses]
        try:
            results = await asyncio.gather(*calls)
        finally:
            await end_tasks(*calls)
        async with self._write_lock.held():
            self.outbox.put(ToolResultMessageEvent(await self._history.add_calls(uses, results)))
            if not self._agent.cancel_signal.is_set():
                blocks = (ToolResultBlock(r["toolUseId"], r["status"], r["content"]) for r in results)
                await self._agent.model.send(BidiMessage([*blocks]))
        self._groups -= 1
        self.end_if_cancelled()


def _start_spans(agent: BidiAgent) -> ConversationSpans:
    # Some packages import BidiAgent and never use it, so OpenTelemetry is loaded only here.
    from ...telemetry._bidi_spans import ConversationSpans

    model_id = (agent.model.get_config() or {}).get("model_id")
    return ConversationSpans(agent.name, model_id, agent.tool_names, agent.system_prompt)


async def end_tasks(*tasks: asyncio.Future[Any]) -> None:
    """Cancel tasks, and wait until they are gone."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
