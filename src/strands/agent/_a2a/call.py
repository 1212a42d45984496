"""One call of a remote agent, as a child that a journal can keep."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from a2a.client import A2AClientError, A2AClientTimeoutError, Client
from a2a.client.errors import A2AClientJSONRPCError
from a2a.types import InvalidParamsError, Message, Task, TaskNotFoundError, TaskQueryParams, TaskState

from ..._base.cancel import CancelToken, Stopped, until_cancelled
from ..._base.codec import json_form
from ..._base.flow import hand_out
from ...hooks.registry import HookRegistry
from ...interrupt._child import Runnable
from ...interrupt._decisions import refusal_in
from ...interrupt._question import UNKNOWN_OUTCOME, Interrupt
from ...telemetry.metrics import EventLoopMetrics
from ...types._agent_result import AgentResult
from ...types.a2a import A2AStreamEvent
from ...types.event_loop import StopReason
from ...types.exceptions import ReplayError, ResumeConflictError
from . import TASK_STATE, replies
from .content import parts_for, texts_in
from .remote_task import RemoteTask
from .wire import BUSY, Details, WireQuestion, answer_part, refusal_among

logger = logging.getLogger(__name__)

_FIRST_POLL, _SLOWEST_POLL = 0.05, 1.0
_NOT_FOUND, _INVALID = TaskNotFoundError().code, InvalidParamsError().code


class RemoteCall(Runnable[RemoteTask, AgentResult]):
    _client: Client
    _prompt: Any = None
    _refusal: str | None = None

    def __init__(self, remote_task: RemoteTask, name: str, endpoint: str, timeout: float, *, streaming: bool) -> None:
        super().__init__(remote_task, name, remote_task._interrupt_state, HookRegistry(), CancelToken())
        self.inherited, self.listens = (), self.hooks.listens  # No hook crosses A2A, even within this process.
        self.invocation_state = {}
        self._endpoint = endpoint
        self._timeout = timeout
        self._streaming = streaming

    async def call(self, prompt: Any) -> AgentResult:
        if self.host.busy:
            raise ResumeConflictError("Another call is sending answers to this remote task, so these were not sent.")
        self.host.busy, self._prompt = True, prompt
        try:
            return await self.execute(prompt)
        finally:
            self.host.busy = False

    async def work(self, prompt: Any) -> AgentResult:
        goes_on = await self.accept(prompt)
        try:
            result = await until_cancelled(self._converse(goes_on), self.signal)
        except Stopped:
            if not self.policy.keeps_step_open:  # A resume is continued by the same answers, and needs its task.
                await self.host.cancel()
            return _result("cancelled", [], None)
        if result.interrupts:
            self.mark_paused()
            # Under a caller, the question has to go up again, and an error would be taken for the tool's result.
            if self._refusal is not None and self.caller is None:
                raise PermissionError(self._refusal)
        else:
            self.state.deactivate()
        return result

    async def _converse(self, goes_on: bool) -> AgentResult:
        if goes_on and self.host.task_id is None and (result := self._after_lost_start()) is not None:
            return result
        message = None if self.host.task_id else self.host.message(parts_for(self._prompt))
        async with self.host.connect() as self._client:
            return await (self._resume() if message is None else self._start(message))

    async def _start(self, message: Message) -> AgentResult:
        self.begin_afresh()
        self.host.take_questions([], None, self.name)
        if self.policy.records_steps:
            self.mark_begun()
            await self.commit()
        return self._conclude(await self._send(message))

    def _after_lost_start(self) -> AgentResult | None:
        """The prompt was sent and no task id came back, so only a person can tell whether to send it again."""
        remote_task = self.host
        if not remote_task.asked:
            reason = f"{self.name} was sent a request and its reply was lost. Answer 'retry' or 'skip'."
            details = Details(path=[self.name], schema={"enum": ["retry", "skip"]})
            question = WireQuestion(name=UNKNOWN_OUTCOME, reason=reason, strandsCascade=details)
            remote_task.take_questions([question], None, self.name)
        if questions := remote_task.open_questions():
            return _result("interrupt", [], None, questions)
        if "retry" in remote_task.answers().values():
            return None
        text = "The reply was lost and the request was not repeated. It may or may not have been carried out."
        return _result("end_turn", [text], TaskState.unknown)

    async def _resume(self) -> AgentResult:
        """Look at the task before sending anything: an earlier try may have got through."""
        reply: Task | Message = await self._fetch()
        while True:
            if isinstance(reply, Task) and not self._has_moved_on(reply):
                if (refusal := self._refusal_to_enforce()) is not None:
                    await self.host.cancel()
                    return _result("end_turn", [refusal], TaskState.canceled)
                reply = await self._deliver(reply)
            result = self._conclude(reply)
            if result.stop_reason != "interrupt" or not self.host.answers():
                return result

    def _refusal_to_enforce(self) -> str | None:
        """Find a rejection that the server would hand to its tool as just another answer, and a truthy one."""
        answers = (value for name, value in self.host.answers().items() if self.host.asked[name].details is None)
        return next(filter(None, (refusal_in(value, is_approval=False) for value in answers)), None)

    async def _deliver(self, task: Task) -> Task | Message:
        remote_task, answers = self.host, self.host.answers()
        if not answers:
            return await self._poll(task, replies.is_settled)
        parts = [answer_part(remote_task.asked[name], answers[name], self._names_behind(name)) for name in answers]
        message = remote_task.message(parts)
        under_way = replies.has_received(task, message.message_id) or not replies.is_waiting(task)
        if under_way and any(remote_task.asked[name].details is None for name in answers):
            return await self._poll(task, self._has_moved_on)  # Only our own server is known to take a repeat safely.
        fresh = [name for name in answers if name not in remote_task.sent]
        remote_task.sent = list(answers)
        self._note(fresh, "started")
        await self.commit()
        try:
            reply = await self._send(message)
        except A2AClientJSONRPCError as error:
            return await self._after_refusal(error, fresh)
        if isinstance(reply, Task) and reply.status.message and not self._has_moved_on(reply):
            raise A2AClientError(f"{self.name!r} failed while acting on the answers. Send the same ones to continue.")
        return reply

    def _names_behind(self, name: str) -> list[str]:
        """Find who gave an answer. Only the run at which it came in has the votes, so look from the top down."""
        holders = []
        for run in self.chain():
            holders.append((run.state.interrupts.get(name), run.state.ledger.latest(name)))
            if run.child is None or name not in run.child.routes:
                break
            name = run.child.routes[name]
        for question, entry in reversed(holders):
            if question is not None and entry is not None and entry["by"] is not None:
                is_rejection = refusal_in(question.response, is_approval=question._origin.approval) is not None
                others = [] if is_rejection else [each for each in question.approved_by if each != entry["by"]]
                return [*others, entry["by"]]
        return []

    async def _after_refusal(self, error: A2AClientJSONRPCError, fresh: list[str]) -> Task:
        task = await self._fetch()
        if error.error.data == BUSY or self._has_moved_on(task) or not replies.is_waiting(task):
            return await self._poll(task, self._has_moved_on)
        if error.error.code != _INVALID:
            raise error
        self.host.refusals += 1
        self.host.sent = [name for name in self.host.sent if name not in fresh]
        self._note(fresh, None)  # Other answers may take their place.
        raise ValueError(f"{self.name!r} refused the answers: {error.error.message}") from error

    async def _send(self, message: Message) -> Task | Message:
        self.raise_if_revoked()
        reply: Task | Message | None = None
        async with aclosing(self._client.send_message(message)) as events:  # type: ignore[type-var]
            async for event in events:
                reply = event if isinstance(event, Message) else event[0]
                if isinstance(reply, Task) and self.host.task_id is None:
                    self.host.task_id, self.host.context_id = reply.id, reply.context_id
                    self.mark_begun()
                    await self.commit()
                if self._streaming:
                    await hand_out(A2AStreamEvent(event))
        if reply is None:
            raise A2AClientError(f"{self.name!r} sent no response.")
        return reply if isinstance(reply, Message) else await self._poll(reply, self._has_replied)

    async def _fetch(self) -> Task:
        try:
            return await self._client.get_task(TaskQueryParams(id=str(self.host.task_id)))
        except A2AClientJSONRPCError as error:
            if error.error.code != _NOT_FOUND:
                raise
            raise A2AClientError(
                f"{self.name!r} no longer knows the task {self.host.task_id!r}, perhaps after a restart. No new task "
                "was started. Call abandon_interrupts() to give the pause up."
            ) from error

    async def _poll(self, task: Task, ready: Callable[[Task], bool]) -> Task:
        deadline, delay = time.monotonic() + self._timeout, _FIRST_POLL
        while not ready(task):
            if time.monotonic() > deadline:
                raise A2AClientTimeoutError(f"{self.name!r} has not finished task {task.id!r} in {self._timeout} s")
            await asyncio.sleep(delay)
            task, delay = await self._fetch(), min(delay * 2, _SLOWEST_POLL)
        return task

    def _has_replied(self, task: Task) -> bool:
        # Some servers leave a task waiting, with no message, while they work on its answers.
        return self._has_moved_on(task) or (replies.is_waiting(task) and task.status.message is not None)

    def _has_moved_on(self, task: Task) -> bool:
        if replies.is_waiting(task):
            return not self.host.asked or replies.pause_mark(task) != self.host.mark
        return replies.is_settled(task)

    def _conclude(self, reply: Task | Message) -> AgentResult:
        remote_task = self.host
        status = reply.status.message if isinstance(reply, Task) else None
        self._refusal = refusal_among(status.parts) if status is not None and remote_task.sent else None
        if self._refusal is not None:
            logger.warning("%r has refused the answers, and asks again: %s", self.name, self._refusal)
        self._note(remote_task.sent, "delivered" if self._refusal is None else "reopened")
        if isinstance(reply, Message):
            return _result("end_turn", texts_in(reply.parts), None)
        if not replies.is_waiting(reply):
            if remote_task.answers().keys() - remote_task.sent:
                logger.warning("Task %r of %r had ended before it was sent these answers", reply.id, self.name)
            return _result("end_turn", replies.reply_texts(reply), reply.status.state)
        remote_task.take_questions(replies.questions_of(reply), replies.pause_mark(reply), self.name)
        return _result("interrupt", replies.reply_texts(reply), reply.status.state, remote_task.open_questions())

    def _note(self, answered: list[str], outcome: Any) -> None:
        for name in answered:
            self.report(name, outcome)

    # What the pause mechanism asks of a runnable.

    @property
    def identity(self) -> list[str]:
        return ["a2a", self.name]

    def tool_names(self) -> list[str]:
        return [self._endpoint]  # It only breaks ties, so a named agent may move while it is paused.

    def capture(self) -> dict[str, Any]:
        return self.host.dump()

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.host.load(snapshot)

    def dump_result(self, result: AgentResult) -> dict[str, Any]:
        return {"stop_reason": result.stop_reason, "message": result.message, "state": result.state}

    async def replay(self, recorded: dict[str, Any], live: AgentResult | None) -> AgentResult:
        return live or AgentResult(metrics=EventLoopMetrics(), **json_form(recorded))

    def questions_in(self, result: AgentResult) -> list[Interrupt]:
        return list(result.interrupts or ())

    async def close_step(self, message: str | None) -> None:
        await self.host.cancel()

    def replay_error(self, message: str) -> Exception:
        return ReplayError(message)


def _result(
    reason: StopReason, texts: list[str], state: TaskState | None, questions: list[Interrupt] | None = None
) -> AgentResult:
    message: Any = {"role": "assistant", "content": [{"text": text} for text in texts]}
    return AgentResult(reason, message, EventLoopMetrics(), {TASK_STATE: state.value} if state else {}, questions)
