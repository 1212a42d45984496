"""The tool step: run a batch, and then pause, stop, or go back to the model."""

from __future__ import annotations

import asyncio
from typing import Any

from .._base.codec import copy_tree, dumps
from ..hooks.events import AfterToolCallEvent, AfterToolsEvent, BeforeToolCallEvent, BeforeToolsEvent
from ..interrupt._attempt import Attempt
from ..interrupt._question import BEFORE_TOOLS, Halt
from ..interrupt._records import BATCH_RECORD
from ..tools._call_site import CANCELLED_BY_HOOK, CallSite
from ..tools.tools import InvalidToolUseNameException, validate_tool_use_name
from ..types.content import ContentBlock, Message
from ._batch import Batch, add_results
from ._model_step import MALFORMED
from ._owed_results import INTERRUPTED
from ._steps import CALL_MODEL, Loop, Step, Stop
from ._transcript import calls_in

_TOOL_EVENTS = (BeforeToolsEvent, BeforeToolCallEvent, AfterToolCallEvent, AfterToolsEvent)


async def run_tools(loop: Loop, message: Message) -> Step:
    run, extra_tool = loop.run, None if loop.goal is None else loop.goal.tool
    site = CallSite(run, loop.middleware, loop.invocation_state, loop.context, loop.emit, loop.trace, extra_tool)
    batch = Batch(site, message)
    site.surroundings = _surroundings(loop)
    site.expose(loop.invocation_state)
    try:
        if await _before(loop, batch):
            await _refuse_unfit_calls(site, batch)
            if loop.background is not None:
                await loop.background.route(site, batch)
            await _execute(loop, batch)
    except (Exception, asyncio.CancelledError) as error:
        await _break_off(loop, batch, error)
        raise
    if batch.unfinished:
        return await _leave_open(loop, batch)
    if not _keep_to_themselves(site, batch) or any(map(run.listens, _TOOL_EVENTS)):
        loop.outgoing.suspect_edits()
    results = batch.results()
    end_turn = await _close(loop, results)
    return await _next_step(loop, site, batch, results, end_turn)


async def _break_off(loop: Loop, batch: Batch, error: BaseException) -> None:
    """A resume keeps its batch open for another try. Any other run must not lose what its tools have done."""
    run = loop.run
    if isinstance(error, Exception):
        try:
            await _after(loop, copy_tree(batch.results()))
        finally:
            if not run.policy.keeps_step_open and batch.has_effects:
                await _add(loop, await batch.close(INTERRUPTED))
    elif loop.streaming and run.caller is None and any(call.questions for call in batch.calls):
        _keep_batch(batch)
        run.pause_for_closed_stream()
    elif not (run.policy.keeps_step_open or run.revoked):
        await _add(loop, await batch.close(INTERRUPTED))


async def _add(loop: Loop, results: Message) -> None:
    loop.exchange.append(await add_results(loop.run, loop.transcript, results, loop.context))


def _surroundings(loop: Loop) -> dict[str, Any]:
    """Module tools get the invocation state as keyword arguments, and look for these."""
    agent = loop.agent
    specs = agent.tool_registry.get_all_tool_specs() if loop.specs is None else loop.specs
    return {
        "model": agent.model,
        "messages": loop.transcript.messages,
        "system_prompt": agent.system_prompt,
        "tool_config": {"tools": [{"toolSpec": spec} for spec in specs], "toolChoice": {"auto": {}}},
    }


async def _before(loop: Loop, batch: Batch) -> bool:
    """Tell whether the batch may go ahead."""
    run = loop.run
    if not (run.listens(BeforeToolsEvent) or BATCH_RECORD in run.state.records):
        return True
    attempt = Attempt(run, run.state.record_of(BATCH_RECORD))
    event = BeforeToolsEvent(
        loop.agent, copy_tree(batch.message), loop.invocation_state, invocation_context=loop.context
    )
    await run.fire(event, attempt)
    cancel = attempt.refusal()
    if cancel is None and attempt.must_wait(BEFORE_TOOLS):
        return False
    attempt.warn_of_unread(BEFORE_TOOLS)
    cancel = cancel or (CANCELLED_BY_HOOK if event.cancel is True else event.cancel or None)
    attempt.report("cancelled" if cancel else "continued")
    edited = [] if cancel else calls_in(event.message)
    for call in batch.calls:
        request = next((each for each in edited if each["toolUseId"] == call.tool_use["toolUseId"]), None)
        if request is not None:
            edited.remove(request)
            call.tool_use = request
        elif call.result is None:
            await call.refuse(str(cancel or CANCELLED_BY_HOOK))
    return True


async def _refuse_unfit_calls(site: CallSite, batch: Batch) -> None:
    notes: Any = batch.message.get("metadata", {})
    malformed = notes.get(MALFORMED, ())
    crowded = len(batch.calls) > 1 and any(_delegates(site, call.tool_use["name"]) for call in batch.calls)
    for call in batch.unfinished:
        try:
            validate_tool_use_name(call.tool_use)
        except InvalidToolUseNameException as error:
            await call.refuse(f"Error: {error}")
            continue
        if call.tool_use["toolUseId"] in malformed and not calls_in(batch.message)[int(call.key)]["input"]:
            await call.refuse(
                "Error: the arguments were not a valid JSON object, so the tool did not run. Send them again."
            )
        elif crowded:
            await call.refuse("Not run: a delegation tool has to be the only call of its turn. Try again.")


def _keep_to_themselves(site: CallSite, batch: Batch) -> bool:
    """Tell whether the batch's tools have no way to the history."""
    for call in batch.calls:  # noqa: SIM110 - a generator would cost more than the checks
        if getattr(site.find_tool(call.tool_use["name"]), "_sees_agent", True) is not False:
            return False
    return True


def _delegates(site: CallSite, name: str) -> bool:
    return getattr(site.find_tool(name), "delegate", False) is True


async def _execute(loop: Loop, batch: Batch) -> None:
    waiting = len(batch.calls) + 1
    # A call may wait for a sibling that shares its agent, and then gets another go.
    while (unfinished := batch.unfinished) and len(unfinished) < waiting:
        waiting = len(unfinished)
        await loop.agent.tool_executor.run(batch.calls, streaming=loop.streaming)
        is_over = loop.run.signal.is_set()
        for call in unfinished:
            if call.error is not None and not (isinstance(call.error, Halt) and call.error.error is None):
                raise call.error
            is_over = is_over or call.error is not None or bool(call.questions)
        if is_over:
            return
    for call in batch.unfinished:
        await call.refuse("Error: the tool paused with no question to answer.")


def _keep_batch(batch: Batch) -> None:
    batch.put_in_order()
    # The caller gets the history's message and the stream's, so the pause keeps a copy of its own.
    batch.pending.assistant_message = copy_tree(batch.message)
    batch.pending.completed_tool_results = copy_tree(batch.pending.completed_tool_results)


async def _leave_open(loop: Loop, batch: Batch) -> Stop:
    run = loop.run
    run.raise_if_revoked()
    _keep_batch(batch)
    await _after(loop, batch.results())
    if run.policy.keeps_step_open and run.signal.is_set() and not all(call.questions for call in batch.unfinished):
        return Stop("cancelled", copy_tree(batch.message), unfinished=True)
    return Stop("interrupt", copy_tree(batch.message), run.state.open_questions())


async def _after(loop: Loop, results: Message) -> bool | str | list[ContentBlock]:
    if not loop.run.listens(AfterToolsEvent):
        return False
    event = AfterToolsEvent(loop.agent, results, loop.invocation_state, invocation_context=loop.context)
    await loop.run.fire(event)
    return event.end_turn


async def _close(loop: Loop, results: Message) -> bool | str | list[ContentBlock]:
    """Put the results into the history even if a hook fails: the tools have run."""
    end_turn: bool | str | list[ContentBlock] = False
    failure: Exception | None = None
    try:
        end_turn = await _after(loop, results)
    except Exception as error:
        failure = error
    try:
        await _add(loop, results)
    except Exception as error:
        if failure is not None:
            error.__notes__ = [*getattr(error, "__notes__", ()), f"AfterToolsEvent hook also failed: {failure!r}"]  # type: ignore[attr-defined, unused-ignore]
        raise
    if loop.run.policy.records_steps:
        loop.run.publish()
    loop.run.state.end_step()
    if failure is not None:
        raise failure
    return end_turn


async def _next_step(
    loop: Loop, site: CallSite, batch: Batch, results: Message, end_turn: bool | str | list[ContentBlock]
) -> Step:
    output = loop.goal and loop.goal.output_of(loop, batch.calls)
    if loop.emit is not None:
        if output is not None:
            await loop.emit({"structured_output": output})
        await loop.emit({"message": results})
    request = loop.stop_request
    if request.after_tools or loop.run.signal.is_set():
        # A reply in the history would end the turn, which the same answers are to continue.
        if loop.run.policy.keeps_step_open and output is None:
            said: Message = {"role": "assistant", "content": [{"text": request.message or ""}]}
            return Stop("cancelled", said if request.message else batch.message, unfinished=True)
        last = await loop.reply(request.message) if request.message else batch.message
        return Stop("cancelled", last, output=output)
    if not end_turn and loop.goal is None and _delegates(site, batch.calls[0].tool_use["name"]):
        end_turn = _delegated_reply(results)
    if end_turn:
        text = "Turn ended early by hook after tool execution"
        return Stop("end_turn", await loop.reply(text if end_turn is True else end_turn), output=output)
    if output is not None or loop.invocation_state["request_state"].get("stop_event_loop"):
        return Stop("tool_use", batch.message, output=output)
    return CALL_MODEL


def _delegated_reply(results: Message) -> list[ContentBlock]:
    result = results["content"][0]["toolResult"]
    items = result["content"] if result.get("status") == "success" else []
    blocks: list[Any] = [{"text": dumps(item["json"])} if "json" in item else {**item} for item in items]
    return [block for block in blocks if block.get("text", "?").strip()]
