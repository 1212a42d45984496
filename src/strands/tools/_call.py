"""One tool call, from the hooks before it to the hooks after it. It works with or without the loop."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from .._base.flow import HandlerRaised, hand_out
from ..hooks.events import AfterToolCallEvent
from ..interrupt._attempt import Attempt
from ..interrupt._doubts import Doubt, Remedy, weigh
from ..interrupt._errors import StillRunning
from ..interrupt._lifecycle import CallPhase
from ..interrupt._question import (
    AFTER_TOOL,
    BEFORE_TOOL,
    MIDDLEWARE,
    REPLAY_DIVERGED,
    Halt,
    Interrupt,
    InterruptException,
)
from ..interrupt._records import records_lock
from ..interrupt._unknown import check_earlier_attempt
from ..telemetry._run_spans import start_tool
from ..telemetry.metrics import Trace
from ..types._events import ToolCancelEvent, ToolInterruptEvent, ToolResultEvent
from ..types.exceptions import OutcomeUnknownError
from ._call_admission import Admission, admit
from ._call_approval import Gate
from ._call_body import Ending, ToolBody
from ._call_middleware import WrappedCall
from ._call_record import close_record, describe_refusal, drop_children, outcome_of, result_from_person
from ._call_site import CANCELLED, CallSite, error_result
from ._policy import at_work
from .executors._executor import wrapped_stream

if TYPE_CHECKING:
    from .._base.flow import Emit
    from ..interrupt._records import CallRecord
    from ..types.tools import AgentTool, ToolResult, ToolUse

logger = logging.getLogger(__name__)


class ToolCall:
    """A call that the model asked for. After `run` it has a `result`, or `questions`, or an `error`.

    With none of the three it waits for a sibling, or was cancelled in a resume.

    Attributes:
        tool_use: The request. Hooks and tools only ever get copies.
    """

    result: ToolResult | None = None
    error: BaseException | None = None
    questions: list[Interrupt] | tuple[()] = ()
    _gate: Gate | None = None
    failure: Exception | None = None
    _only_delegated = False
    _swallowed_cancel: asyncio.CancelledError | None = None

    def __init__(
        self, site: CallSite, tool_use: ToolUse, key: str, idempotency_key: str, keep: Callable[[ToolCall], None]
    ) -> None:
        """`key` names the call's record, and `keep` takes the call once it has its result."""
        self.tool_use = tool_use
        self.key = key
        self._site = site
        self._run = site.run
        self._idempotency_key = idempotency_key
        self._keep = keep

    @property
    def depth(self) -> int:
        """How many agents deep the call is."""
        return self._run.depth

    @property
    def is_to_agent(self) -> bool:
        """Whether the tool is a sub-agent, Graph or Swarm."""
        tool = self._site.find_tool(self.tool_use["name"])
        return tool is not None and tool.tool_type == "agent"

    async def run(self) -> None:
        """Take the call as far as it can go."""
        stream = wrapped_stream()
        await (self._run_guarded() if stream is None else self._run_through(stream))

    async def run_handing_out(self, tool_use: ToolUse, invocation_state: dict[str, Any]) -> None:
        """Run inside `ToolExecutor._stream`, with the arguments that its wrappers have passed on."""
        self.tool_use = tool_use
        self._site = replace(self._site, invocation_state=invocation_state, emit=hand_out, keeps_types=True)
        await self._run_guarded()

    async def release(self, message: str) -> None:
        """Close the pauses of the sub-agents of a call that nobody will resume."""
        await describe_refusal(self._run, self._run.state.records.get(self.key), self.tool_use["toolUseId"], message)

    async def _run_through(self, stream: Any) -> None:
        site = self._site
        results: list[ToolResult] = []
        options = {"invocation_context": site.context, "call": self}
        events = stream(self._run.host, self.tool_use, results, site.invocation_state, **options)
        try:
            async for event in events:
                if site.emit is not None and not isinstance(event, ToolResultEvent):
                    await site.show(event)
        finally:
            self._site = site
            await events.aclose()
        if self.result is None and results:  # A wrapper has answered in the tool's place.
            self._finish(results[-1], "cancelled")

    async def _run_guarded(self) -> None:
        run = self._run
        try:
            if not run.signal.is_set():
                await self._run_in(run.state.record_of(self.key))
            elif not run.policy.keeps_step_open:
                await self.refuse(CANCELLED)
        except HandlerRaised as carrier:
            self.error = carrier  # An executor's task group would take it for a cancel, and drop it.
            raise
        except (Exception, Halt) as error:
            if not run.policy.keeps_step_open:
                raise
            self.error = error  # Raising now would cancel the siblings, and lose their outcomes.
        if self._swallowed_cancel is not None:
            raise self._swallowed_cancel

    async def refuse(self, text: str, outcome: str = "cancelled") -> None:
        """Give the call an error result without running anything more."""
        record = self._run.state.records.get(self.key)
        self._finish(await describe_refusal(self._run, record, self.tool_use["toolUseId"], text), outcome)

    async def _run_in(self, record: CallRecord) -> None:
        run = self._run
        attempt = Attempt(run, record, self.tool_use)
        if not run.state.still_waits(record, has_new_answers=run.has_new_answers):
            record.waiting_on = ()
            run.raise_if_revoked()
            while (again := await self._traced_attempt(attempt)) is True:
                attempt = Attempt(run, record, self.tool_use)
                attempt.is_retry = True
            if again is False:
                if run.policy.records_steps and not self._only_delegated:
                    await run.commit()
                return
        self.questions = attempt.pause()
        if self.questions and self._site.emit is not None:
            await self._site.show(ToolInterruptEvent(copy_tree(self.tool_use), self.questions))

    async def _traced_attempt(self, attempt: Attempt) -> bool | None:
        tool = self._site.find_tool(self.tool_use["name"])
        span = start_tool(self._run.host, self.tool_use, tool)
        if span is None:
            return await self._attempt(attempt, tool)
        try:
            again = await self._attempt(attempt, tool)
        except BaseException as error:
            span.end(None, error.error if isinstance(error, Halt) else error)
            raise
        cancelled = attempt.record.outcome is not None and attempt.record.outcome.get("cancel_message") is not None
        span.end(self.result, self.failure, cancelled=cancelled, paused=again is None)
        return again

    async def _attempt(self, attempt: Attempt, tool: AgentTool | None) -> bool | None:
        """Tell whether a hook wants another attempt. None means that the call has paused."""
        record = attempt.record
        if record.phase is not CallPhase.READY and not await self._settle_earlier_attempt(attempt):
            return None
        if record.outcome is None or not record.outcome["final"]:
            admission = await admit(self._site, attempt, tool)
            self._gate = admission.gate
            tool = admission.tool
            refusal = admission.refusal
            if refusal is None and (attempt.must_wait(BEFORE_TOOL) or not await self._execute(attempt, admission)):
                refusal = attempt.refusal(REPLAY_DIVERGED)
                if refusal is None:
                    return None
            if refusal is not None:
                await self._cancel(record, admission.tool_use, refusal)
        return await self._after(attempt, tool)

    async def _settle_earlier_attempt(self, attempt: Attempt, *, may_enter_again: bool = True) -> bool:
        """Tell whether the call can go on. If not, it has asked what became of an earlier attempt."""
        attempt.idempotency_key = self._idempotency_key
        try:
            answer = check_earlier_attempt(attempt, may_enter_again=may_enter_again)
        except InterruptException:
            return False
        if answer is not None:
            result = await result_from_person(attempt, self.tool_use["toolUseId"], answer)
            self._note_outcome(attempt.record, self.tool_use, result)
        return True

    async def _cancel(self, record: CallRecord, tool_use: ToolUse, message: str) -> None:
        result = await describe_refusal(self._run, record, tool_use["toolUseId"], message)
        self._note_outcome(record, tool_use, result, cancel_message=message)
        if self._site.emit is not None:
            await self._site.show(ToolCancelEvent(tool_use, message))

    async def _execute(self, attempt: Attempt, admission: Admission) -> bool:
        """Run the middleware and the tool. Tell whether that gave a result."""
        site = self._site
        tool = admission.tool
        tool_use = admission.tool_use
        began = time.monotonic()
        if site.has_middleware:
            ending = await WrappedCall(
                site,
                attempt,
                lambda given: self._run_tool(attempt, given.tool, given.tool_use, given.invocation_state, hand_out),
            ).run(tool, tool_use)
        else:
            ending = await self._run_tool(attempt, tool, tool_use, site.invocation_state, site.emit and site.show)
        if isinstance(ending, ToolInterruptEvent) or attempt.raised:
            return False
        attempt.warn_of_unread(MIDDLEWARE)
        result = ending.tool_result if self._gate is None else self._gate.annotate(ending.tool_result)
        seconds = time.monotonic() - began
        self._note_outcome(attempt.record, tool_use, result, ending.exception, duration=seconds)
        if site.trace is not None:
            self._count(site.trace, tool_use, result, seconds)
        return True

    async def _run_tool(
        self, attempt: Attempt, tool: AgentTool | None, tool_use: ToolUse, state: dict[str, Any], emit: Emit | None
    ) -> Ending:
        record, call_id = attempt.record, tool_use["toolUseId"]
        if record.questions and attempt.must_wait(MIDDLEWARE):
            return ToolInterruptEvent(tool_use, attempt.raised)
        if record.outcome is not None:  # Middleware paused after the tool had run.
            return ToolResultEvent(copy_tree(record.outcome["result"]), record.outcome.get("exception"))
        if tool is None:
            logger.error("%r asked for the unknown tool %r", self._run.name, tool_use["name"])
            text = f"Unknown tool: {tool_use['name']}"
            return ToolResultEvent(error_result(call_id, text), Exception(text))
        if self._gate is not None and (objection := await self._gate.objection_to(tool, tool_use)):
            return ToolResultEvent(error_result(call_id, objection), PermissionError(objection))
        if record.questions:
            attempt.report("started")
        logger.debug("%r runs the tool %r for call %r", self._run.name, tool.tool_name, call_id)
        body = ToolBody(self._site, record, tool, tool_use, state)
        body.idempotency_key = self._idempotency_key
        ending = await (body.execute(emit) if self._gate is None else self._run_gated(self._gate, attempt, body, emit))
        self._swallowed_cancel = self._swallowed_cancel or body.cancel_from_above
        # All that an agent as a tool did is stored by its own calls, so its result can wait for the next write.
        self._only_delegated = body.has_one_child
        if isinstance(ending, ToolResultEvent) and emit is hand_out:
            self._note_outcome(record, tool_use, copy_tree(ending.tool_result), ending.exception, final=False)
        return ending

    async def _run_gated(self, gate: Gate, attempt: Attempt, body: ToolBody, emit: Emit | None) -> Ending:
        gate.report_start()
        body.is_strict = gate.is_strict
        if gate.approval is not None and not body.is_declared:
            if gate.is_strict:
                body.spends = gate.approval.id
            elif attempt.is_retry:
                problem = f"A hook or middleware runs {gate.tool_use['name']!r} again on one approval."
                fix = "Give the tool idempotent=True if that is safe. Otherwise give the policy strict=True."
                weigh(Doubt.RETRIED, problem, fix)
        with at_work([policy for policy, _ in attempt.policies if policy.inherit]):
            ending = await body.execute(emit)
        is_lost = isinstance(ending, ToolResultEvent) and isinstance(ending.exception, OutcomeUnknownError)
        if is_lost and gate.approval is not None and not body.repeatable:
            problem = f"The approved call of {gate.tool_use['name']!r} lost its reply, and may have run."
            fix = "A policy with strict=True asks a person what happened."
            if weigh(Doubt.REPLY_LOST, problem, fix, strict=gate.is_strict) is Remedy.ASK:
                await self._settle_earlier_attempt(attempt, may_enter_again=False)
                return ToolInterruptEvent(gate.tool_use, attempt.raised)
        return ending

    def _note_outcome(
        self, record: CallRecord, tool_use: ToolUse, result: ToolResult, error: Exception | None = None, **more: Any
    ) -> None:
        record.end({"final": True, "tool_use": tool_use, "result": result, "exception": error, **more})
        self.failure = error
        drop_children(self._run, record)

    async def _after(self, attempt: Attempt, tool: AgentTool | None) -> bool | None:
        record, outcome = attempt.record, attempt.record.outcome
        assert outcome is not None
        result = outcome["result"]
        if self._run.listens(AfterToolCallEvent):
            event = await self._review(attempt, tool, outcome)
            result = event.result
            if event.retry and self._may_retry(attempt, outcome):
                self._prepare_retry(attempt, event.tool_use, outcome["tool_use"])
                return True
        if record.questions and (asked := attempt.own_questions()):
            if (refusal := attempt.refusal(AFTER_TOOL)) is not None:
                result = error_result(result["toolUseId"], f"The tool ran, but its result was rejected: {refusal}")
            elif any(question.response is None for question in asked):
                return None
            attempt.warn_of_unread(AFTER_TOOL)
        self._finish(result, outcome_of(outcome))
        return False

    async def _review(
        self, attempt: Attempt, tool: AgentTool | None, outcome: dict[str, Any]
    ) -> AfterToolCallEvent[Any]:
        """Run the hooks after the tool. Outside a resume, their error becomes the result, and they see that once."""
        site, run = self._site, self._run

        async def fire(result: ToolResult, error: Exception | None) -> AfterToolCallEvent[Any]:
            fields = (run.host, tool, copy_tree(outcome["tool_use"]), site.invocation_state, result, error)
            details = (outcome.get("cancel_message"), outcome.get("duration"))
            site.expose(site.invocation_state)
            await run.fire(event := AfterToolCallEvent(*fields, *details, invocation_context=site.context), attempt)
            return event

        await run.commit()
        try:
            return await fire(copy_tree(outcome["result"]), outcome.get("exception"))
        except Exception as error:
            if run.policy.keeps_step_open:
                raise
            logger.exception("A hook after the tool %r failed", self.tool_use["name"])
            return await fire(error_result(self.tool_use["toolUseId"], f"Error: {error}"), error)

    def _may_retry(self, attempt: Attempt, outcome: dict[str, Any]) -> bool:
        waits = any(question.response is None for question in attempt.own_questions())
        overlaps = isinstance(outcome.get("exception"), StillRunning)
        is_cancelled = self._run.signal.is_set() or self._swallowed_cancel is not None
        return not (waits or overlaps or is_cancelled or attempt.refusal() is not None)

    def _prepare_retry(self, attempt: Attempt, wanted: ToolUse, tried: ToolUse) -> None:
        spent = attempt.own_questions(AFTER_TOOL)
        if wanted != tried:  # The hook has corrected the call, and nobody has approved that one.
            attempt.record.request = wanted
            attempt.record.edit = None
            spent += [question for question in attempt.own_questions() if question._origin.approval]
        self._run.state.forget(attempt.record, spent)
        attempt.record.start_over()

    def _count(self, cycle: Trace, tool_use: ToolUse, result: ToolResult, seconds: float) -> None:
        trace = Trace(f"Tool: {tool_use['name']}", cycle.id, time.time() - seconds)
        message: Any = {"role": "user", "content": [{"toolResult": result}]}
        succeeded = result.get("status") == "success"
        self._run.host.event_loop_metrics.add_tool_usage(tool_use, seconds, trace, succeeded, message)
        cycle.children.append(trace)

    def _finish(self, result: ToolResult, outcome: str) -> None:
        call_id = self.tool_use["toolUseId"]
        self.result = result if result.get("toolUseId") == call_id else {**result, "toolUseId": call_id}
        self.questions = ()
        with records_lock:
            self._keep(self)
            close_record(self._run, self.key, outcome)
