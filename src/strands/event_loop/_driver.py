"""The loop: one flat run of steps, with a gate between them. Resuming only picks another first step."""

from __future__ import annotations

from .._history.manager import side_call_kwargs
from ..interrupt._question import Halt
from ..telemetry.metrics import Trace, new_id
from ..types._checkpoint import Checkpoint
from ..types.exceptions import (
    ContextWindowOverflowException,
    EventLoopException,
    MaxTokensReachedException,
    ResumeConflictError,
    SessionException,
    StructuredOutputException,
)
from ._model_step import after_reply, call_model
from ._session import in_session
from ._steps import CALL_MODEL, CallModel, Loop, RunTools, Step, Stop
from ._tool_step import run_tools
from ._transcript import calls_in

_RAISED_AS_THEY_ARE = (
    ContextWindowOverflowException,
    EventLoopException,
    MaxTokensReachedException,
    ResumeConflictError,
    StructuredOutputException,
)


async def drive(loop: Loop, *, continuing: bool) -> Stop:
    """Run cycles until one stops. `continuing` means that no new prompt was added."""
    step, first = await _first_step(loop, continuing), True
    while not isinstance(step, Stop):
        if isinstance(step, CallModel) and (limit := loop.context.exhausted()) is not None:
            return _limit_stop(loop, limit)
        if loop.background and isinstance(step, CallModel) and (pause := await loop.background.before_model(loop)):
            return pause
        try:
            step = await _cycle(loop, step, first)
        except ContextWindowOverflowException as overflow:
            await _shorten_history(loop, overflow)
            step, first = CALL_MODEL, True
            continue
        if not isinstance(step, Stop):
            first = False
            loop.invocation_state["event_loop_parent_cycle_id"] = loop.invocation_state["event_loop_cycle_id"]
            if loop.emit is not None:
                await loop.emit({"start": True})
    return step


async def _first_step(loop: Loop, continuing: bool) -> Step:
    state, last = loop.run.state, loop.transcript.last
    if state.pending_tool_execution is not None:
        return RunTools(state.pending_tool_execution.assistant_message)
    if last is not None and calls_in(last):
        return RunTools(last)
    if continuing and not state.activated and last is not None and last["role"] == "assistant":
        return await after_reply(loop, "end_turn", last)  # All that was lost is the note that the run had ended.
    return CALL_MODEL


def _limit_stop(loop: Loop, limit: str) -> Stop:
    message = loop.last_message()
    if limit == "limit_structured_output_attempts":
        message = next((each for each in reversed(loop.transcript.messages) if each["role"] == "assistant"), message)
    return Stop(limit, message)  # type: ignore[arg-type]


async def _cycle(loop: Loop, step: Step, first: bool) -> Step:
    metrics, state = loop.agent.event_loop_metrics, loop.invocation_state
    attributes = {"event_loop_cycle_id": new_id()}
    began, trace = metrics.start_cycle(attributes)
    loop.context.count("turns_taken")
    loop.trace, loop.exchange = trace, []
    state.update(attributes, event_loop_cycle_trace=trace, event_loop_cycle_span=None)
    if loop.spans is not None:
        loop.spans.start_cycle(state)
    wrap_errors = not first
    try:
        if loop.emit is not None:
            await loop.emit({"start": True})
            await loop.emit({"start_event_loop": True})
        if isinstance(step, CallModel):
            step = await call_model(loop)
            if isinstance(step, RunTools) and loop.checkpoint_index is not None and not loop.run.signal.is_set():
                step = Stop("checkpoint", step.message, checkpoint=Checkpoint("after_model", loop.checkpoint_index))
        if isinstance(step, RunTools):
            wrap_errors, asked = True, step.message
            step = await run_tools(loop, asked)
            if isinstance(step, CallModel) and loop.checkpoint_index is not None:
                step = Stop("checkpoint", asked, checkpoint=Checkpoint("after_tools", loop.checkpoint_index))
    except BaseException as error:
        if loop.spans is not None:
            loop.spans.end_cycle(None, None, error.error if isinstance(error, Halt) else error)
        if loop.emit is not None and isinstance(error, ContextWindowOverflowException) and isinstance(step, CallModel):
            await loop.emit({"force_stop": True, "force_stop_reason": str(error)})
        if not isinstance(error, Exception) or isinstance(error, _RAISED_AS_THEY_ARE):
            raise
        if loop.emit is not None:
            await loop.emit({"force_stop": True, "force_stop_reason": str(error)})
        if wrap_errors and not (loop.run.policy.keeps_step_open and isinstance(error, SessionException)):
            raise EventLoopException(error, state.get("request_state")) from error
        raise
    finally:
        metrics.end_cycle(began, trace, attributes)
    if not isinstance(step, Stop):
        trace.children.append(going_on := Trace("Recursive call", trace.id))  # Upstream's name for it.
        going_on.end_time = going_on.start_time
    if loop.spans is not None:
        by_role = {message["role"]: message for message in reversed(loop.exchange)}
        loop.spans.end_cycle(by_role.get("assistant"), by_role.get("user"))
    return step


async def _shorten_history(loop: Loop, overflow: ContextWindowOverflowException) -> None:
    """The manager raises if it cannot."""
    agent = loop.agent
    reduce = agent.conversation_manager.reduce_context
    reduce(agent, e=overflow, **side_call_kwargs(reduce, loop.context))
    if (session := agent._session_manager) is not None:
        await in_session(session, session.sync_agent, agent)
