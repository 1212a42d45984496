"""The model step: hooks, the request with its retries, and what the reply leads to."""

from __future__ import annotations

import logging
from typing import Any

from .._base.codec import copy_tree
from ..hooks.events import AfterModelCallEvent, BeforeModelCallEvent
from ..interrupt._attempt import Attempt
from ..interrupt._question import BEFORE_MODEL
from ..interrupt._records import MODEL_RECORD
from ..middleware.stages import InvokeModelStage
from ..models._assembly import MessageAssembler, no_usage
from ..telemetry.metrics import Trace, new_id
from ..types.content import Message
from ..types.event_loop import StopReason
from ..types.events import ModelStopReason
from ..types.exceptions import MaxTokensReachedException
from ._asides import asides_of, forget_asides
from ._model_call import ModelCall
from ._owed_results import note_reply
from ._projection import project_tokens
from ._steps import Loop, RunTools, Step, Stop
from ._transcript import calls_in

logger = logging.getLogger(__name__)

MALFORMED = "malformed_tool_inputs"
"""The key in a message's metadata that lists the calls whose arguments could not be read."""

_TRIES_WITH_NO_TOOL_NAMED = 3


async def call_model(loop: Loop) -> Step:
    reply = await _reply_with_retries(loop)
    if isinstance(reply, Stop):
        return reply
    reason, message = reply
    logger.debug("The model of %r stopped with %r", loop.run.name, reason)
    if reason == "cancelled":
        if loop.stop_request.message:
            message["content"] = [{"text": loop.stop_request.message}]
        if loop.run.policy.keeps_step_open:
            return Stop(reason, message, unfinished=True)
    _end_step(loop, "continued")
    if not loop.offers_tools and reason == "tool_use":
        reason = "end_turn"
        message["content"] = [block for block in message["content"] if "toolUse" not in block]
    if reason != "cancelled":
        note_reply(loop.agent, message)
    if reason in ("content_filtered", "refusal"):
        return await _withhold(loop, reason, message)
    if reason == "max_tokens":
        await loop.add({**message, "content": [*map(_without_call, message["content"])]})
        raise MaxTokensReachedException(
            "The model reached its maximum token limit. What it wrote is in the history: call the agent again to go "
            "on, or raise max_tokens."
        )
    if reason == "end_turn" and loop.goal is not None and (call := loop.goal.as_call(message, f"tooluse_{new_id()}")):
        reason, message = "tool_use", call
    await loop.add(message)
    return await after_reply(loop, reason, message)


async def after_reply(loop: Loop, reason: StopReason, message: Message) -> Step:
    if reason == "tool_use":
        return RunTools(message)
    if reason == "end_turn" and loop.goal is not None:
        return await loop.goal.after_plain_reply(loop, message)
    return Stop(reason, message)


async def _reply_with_retries(loop: Loop) -> tuple[StopReason, Message] | Stop:
    attempt = 1
    unnamed = 0
    is_retry = False
    while True:
        if is_retry and loop.run.signal.is_set():
            return _noted(
                ModelStopReason("cancelled", MessageAssembler().cancelled().message, no_usage(), {"latencyMs": 0}), []
            )
        reply = await _attempt_between_hooks(loop, attempt)
        is_retry = True
        if isinstance(reply, Stop):
            return reply
        if isinstance(reply, int):
            attempt = reply
            continue
        attempt += 1
        if reply[0] != "tool_use" or calls_in(reply[1]):
            return reply
        unnamed += 1
        if unnamed == _TRIES_WITH_NO_TOOL_NAMED:
            raise ValueError(f"The model stopped to use a tool but named no tool, {unnamed} times in a row.")


async def _attempt_between_hooks(loop: Loop, attempt: int) -> tuple[StopReason, Message] | Stop | int:
    """A hook's error counts as a failed attempt: the hooks after the call see it, and may ask for a retry."""
    try:
        tokens, hindrance = await _before(loop)
        if isinstance(hindrance, Stop):
            return hindrance
        return await (_attempt(loop, tokens, attempt) if hindrance is None else _deny(loop, hindrance, attempt))
    except Exception as error:
        if next_attempt := await _after(loop, None, error, attempt):
            return next_attempt
        raise


async def _before(loop: Loop) -> tuple[int | None, Stop | str | None]:
    """Run the hooks. Give the size of the request, and the pause or the denial that keeps it from being sent."""
    run = loop.run
    _list_tools(loop)
    hooked = run.listens(BeforeModelCallEvent)
    tokens = await project_tokens(loop) if hooked or loop.middleware.wraps(InvokeModelStage) else None
    if not (hooked or run.state.activated):
        return tokens, None
    attempt = Attempt(run, run.state.record_of(MODEL_RECORD))
    event = BeforeModelCallEvent(loop.agent, loop.invocation_state, tokens, invocation_context=loop.context)
    await run.fire(event, attempt)
    cancel: bool | str | None = attempt.refusal()
    if cancel is None and attempt.must_wait(BEFORE_MODEL):
        return tokens, Stop("interrupt", copy_tree(loop.last_message()), attempt.pause())
    attempt.warn_of_unread(BEFORE_MODEL)
    if cancel := cancel or event.cancel:
        _end_step(loop, "cancelled")
        return tokens, cancel if isinstance(cancel, str) else "model call denied by hook"
    if asides := asides_of(run.state):  # The pause was before a model call, so no results could take them along.
        forget_asides(run.state)
        await loop.add({"role": "user", "content": asides}, show=False)
    _list_tools(loop)  # A hook may have added one.
    loop.outgoing.suspect_edits()
    return tokens, None


def _list_tools(loop: Loop) -> None:
    loop.specs = loop.agent.tool_registry.get_all_tool_specs() if loop.offers_tools else []
    if loop.goal is not None:
        loop.specs = [*(loop.specs or ()), loop.goal.tool.tool_spec]


async def _deny(loop: Loop, text: str, attempt: int) -> Stop | int:
    """End the turn with the denial as the reply, or give the number of the next attempt if a hook wants one."""
    message: Message = {"role": "assistant", "content": [{"text": text}]}
    if next_attempt := await _after(loop, ("end_turn", message), None, attempt):
        return next_attempt
    await loop.add(message)
    return Stop("end_turn", message)


async def _attempt(loop: Loop, tokens: int | None, attempt: int) -> tuple[StopReason, Message] | int:
    """Give the reply, or the number of the next attempt if a hook wants the call made again."""
    assert loop.trace is not None
    call, trace = ModelCall(loop, tokens), Trace("stream_messages", loop.trace.id)
    reply = _noted(await call.send(), call.malformed)
    if (next_attempt := await _after(loop, reply, None, attempt)) and reply[0] != "cancelled":
        return next_attempt
    trace.message = reply[1]
    trace.end()
    loop.trace.children.append(trace)
    return reply


async def _after(
    loop: Loop, reply: tuple[StopReason, Message] | None, error: Exception | None, attempt: int
) -> int | None:
    """Run the hooks, and give the number of the next attempt if they want one."""
    if error is None and not loop.run.listens(AfterModelCallEvent):
        return None
    response = reply and AfterModelCallEvent.ModelStopResponse(reply[1], reply[0])
    event = AfterModelCallEvent(
        loop.agent, loop.invocation_state, response, error, False, attempt, invocation_context=loop.context
    )
    await loop.run.fire(event)
    if event.retry and event.waited is not None and loop.emit is not None and not loop.run.signal.is_set():
        await loop.emit({**loop.invocation_state, "event_loop_throttled_delay": event.waited})
    return event._next_attempt if event.retry else None  # noqa: SLF001


def _noted(stop: ModelStopReason, malformed: list[str]) -> tuple[StopReason, Message]:
    reason, message, usage, metrics = stop["stop"]
    notes: dict[str, Any] = {**message.get("metadata", {}), "usage": usage, "metrics": metrics}
    if malformed:  # With the message, so that it holds across a pause or a restart.
        notes[MALFORMED] = malformed
    return reason, {**message, "metadata": notes}  # type: ignore[typeddict-item]


def _end_step(loop: Loop, outcome: str) -> None:
    state = loop.run.state
    if state.interrupts:
        Attempt(loop.run, state.record_of(MODEL_RECORD)).report(outcome)
    state.end_step()


async def _withhold(loop: Loop, reason: StopReason, message: Message) -> Stop:
    """The caller sees what was written, but the model never does: it would go on from there."""
    note = f"[A safety filter stopped this reply ({reason}), and what it had written is left out.]"
    stand_in = await loop.reply(note)
    message["tracking_id"] = stand_in["tracking_id"]
    if loop.emit is not None:
        await loop.emit({"message": message})
    return Stop(reason, message)


def _without_call(block: Any) -> Any:
    if "toolUse" not in block:
        return block
    name = block["toolUse"].get("name") or "<unknown>"
    return {"text": f"The call of {name} was cut off: tool use was incomplete due to maximum token limits."}
