"""One request to the model, through its middleware."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing
from typing import Any

from .._base.cancel import Stopped, until_cancelled
from .._base.codec import copy_tree
from .._base.flow import Emit, Events, Shortcut, hand_out
from ..middleware.stages import InvokeModelContext, InvokeModelStage
from ..models._assembly import MessageAssembler
from ..models._outgoing import adapt_messages, outgoing_message
from ..types._agent_metadata import AgentMetadata
from ..types._events import ModelStreamChunkEvent, ModelStreamEvent
from ..types.content import Messages, split_system_prompt
from ..types.events import ModelStopReason, TypedEvent
from ._session import in_session
from ._steps import Loop

_NO_SESSION = AgentMetadata()


class ModelCall:
    """Sends the history, hands out the chunks, and counts what they cost, also if the call then fails.

    Attributes:
        malformed: The ids of the tool calls whose arguments were not a JSON object.
    """

    def __init__(self, loop: Loop, projected_tokens: int | None) -> None:
        self.malformed: list[str] = []
        self._loop = loop
        self._projected_tokens = projected_tokens
        self._reached_model = False

    async def send(self) -> ModelStopReason:
        loop = self._loop
        request = self._request()
        if loop.middleware.wraps(InvokeModelStage):
            return await self._through_middleware(request)
        messages, trailing = loop.outgoing.for_model(request.model)
        return await self._ask(request, messages, trailing, loop.emit, loop.invocation_state)

    def _request(self) -> InvokeModelContext:
        loop, agent, goal = self._loop, self._loop.agent, self._loop.goal
        specs: Any = loop.specs
        choice: Any = None
        native = None
        if goal is not None and goal.forced:
            choice = {"tool": {"name": goal.tool.tool_name}}
            if getattr(agent.model, "_supports_structured_output", False) is True:
                native = goal.model
            else:
                specs = [goal.tool.tool_spec]
        messages, system, state = loop.transcript.messages, agent.system_prompt_content, loop.invocation_state
        return InvokeModelContext(
            agent, messages, system, specs, choice, state, agent.model, self._projected_tokens, 0, native, loop.context
        )

    async def _through_middleware(self, request: InvokeModelContext) -> ModelStopReason:
        loop = self._loop
        copies = copy_tree([request.messages, request.tool_specs, request.system_prompt])
        request.messages, request.tool_specs, request.system_prompt = copies
        stop = None
        async with aclosing(loop.middleware.invoke(InvokeModelStage, request, self._terminal)) as events:
            async for event in events:
                if isinstance(event, ModelStopReason):
                    stop = event
                elif loop.emit is not None and getattr(event, "is_callback_event", True):
                    if isinstance(event, TypedEvent):
                        event.prepare(loop.invocation_state)
                    await loop.emit({**event})
        if stop is None:
            raise RuntimeError("The InvokeModelStage middleware chain did not yield a ModelStopReason. Pass it on.")
        if not self._reached_model:
            self._count(stop.usage, stop.metrics, request.model)
        return stop

    def _terminal(self, request: InvokeModelContext) -> AsyncGenerator[Any, None]:
        def typed(event: dict[str, Any]) -> Awaitable[None]:
            return hand_out(ModelStreamEvent(event) if "delta" in event else ModelStreamChunkEvent(event["event"]))

        async def ask() -> ModelStopReason:
            messages, trailing = adapt_messages([*map(outgoing_message, request.messages)], request.model)
            return await self._ask(request, messages, trailing + request.dynamic_trailing_blocks, typed, {})

        return Events(ask).read(lambda stop: stop)

    async def _ask(
        self, request: InvokeModelContext, messages: Messages, trailing: int, emit: Emit | None, shown: dict[str, Any]
    ) -> ModelStopReason:
        loop, model = self._loop, request.model
        if loop.run.signal.is_set():  # A provider sends the request, and bills it, before its first chunk.
            return MessageAssembler().cancelled()
        self._reached_model = True
        system_text, system_blocks = split_system_prompt(request.system_prompt)
        extras: dict[str, Any] = {"dynamic_trailing_blocks": trailing} if trailing else {}
        if request.structured_output_model is not None:
            extras["structured_output_model"] = request.structured_output_model
        session = loop.agent._session_manager
        assembler, stop = MessageAssembler(time.time()), None
        if loop.spans is not None:
            loop.spans.start_model(model, request.messages, system_text, system_blocks)
        try:
            chunks = model.stream(
                messages,
                request.tool_specs or None,
                system_text,
                tool_choice=request.tool_choice,
                system_prompt_content=system_blocks,
                invocation_state=request.invocation_state,
                model_state=loop.agent._model_state,
                cancel_signal=loop.run.signal,
                agent_metadata=_NO_SESSION if session is None else AgentMetadata(session_id=loop.agent.session_id),
                **extras,
            )
            reading = until_cancelled(self._read(chunks, assembler, emit, shown), loop.run.signal)
            await (Shortcut(reading) if loop.streaming else reading)
            stop = assembler.cancelled() if loop.run.signal.is_set() and not assembler.stopped else assembler.finish()
        except Stopped:
            stop = assembler.cancelled()
        except BaseException as error:
            if loop.spans is not None:
                loop.spans.end_model(None, error)
            raise
        finally:
            if stop is not None or assembler.usage is not None:
                cost = assembler.cancelled() if stop is None else stop
                self._count(cost.usage, cost.metrics, model)
        if loop.spans is not None:
            loop.spans.end_model(stop)
        await self._take_notes(assembler, stop)
        return stop

    async def _read(self, chunks: Any, assembler: MessageAssembler, emit: Emit | None, shown: dict[str, Any]) -> None:
        """The path of every token: keep it short."""
        feed, cancelled = assembler.feed, self._loop.run.signal.is_set
        try:
            async for chunk in chunks:
                if cancelled():
                    assembler.stopped = False
                    return
                delta = feed(chunk)
                if emit is hand_out and delta is not None:  # With no callback between them, one trip carries both.
                    await hand_out({"event": chunk}, {**shown, **delta})
                elif emit is not None:
                    await emit({"event": chunk})
                    if delta is not None:
                        await emit({**shown, **delta})
        finally:
            if hasattr(type(chunks), "aclose"):
                await chunks.aclose()

    async def _take_notes(self, assembler: MessageAssembler, stop: ModelStopReason) -> None:
        if assembler.malformed_inputs and stop.stop_reason != "cancelled":
            content = stop.message["content"]
            self.malformed += [content[position]["toolUse"]["toolUseId"] for position in assembler.malformed_inputs]
        if assembler.user_redaction is not None:
            agent = self._loop.agent
            message, session = (
                self._loop.transcript.redact_user_message(assembler.user_redaction),
                agent._session_manager,
            )
            if message is not None and session is not None:
                await in_session(session, session.redact_latest_message, message, agent)

    def _count(self, usage: Any, metrics: Any, model: Any) -> None:
        totals = self._loop.agent.event_loop_metrics
        totals.update_usage(usage)
        totals.update_metrics(metrics)
        self._loop.context.record_usage(usage, model)
