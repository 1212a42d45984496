"""Who is using an agent right now, and whom a cancel reaches."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken
from .._base.waiting import Turns
from ..event_loop._steps import StopRequest
from ..types.agent import ConcurrentInvocationMode
from ..types.exceptions import ConcurrencyException, IdempotencyAbortedError, ResumeConflictError

if TYPE_CHECKING:
    from ..types._agent_result import AgentResult


class Gate:
    """Lets one invocation in at a time, unless the mode says otherwise.

    Attributes:
        turns: The line in which calls of the agent as a tool wait.
    """

    def __init__(self, mode: ConcurrentInvocationMode) -> None:
        self.mode = mode
        self.signal = CancelToken()
        self.stop_request = StopRequest()
        self.turns = Turns()
        self.invocations = 0
        self._lock = threading.RLock()
        self._direct_calls: list[CancelToken] = []
        self._recording = False
        self._token: Any = None
        self._duplicates: list[Future[AgentResult]] = []

    def enter(self, token: Any, *, resumes: bool) -> asyncio.Future[AgentResult] | None:
        """Let an invocation in or, if one with the same idempotency token is running, give its future result."""
        with self._lock:
            if not (self.invocations or self._recording):
                self._token = token
                self._reset()
            elif self.mode == ConcurrentInvocationMode.THROW and token is not None and token == self._token:
                self._duplicates.append(Future())
                return asyncio.wrap_future(self._duplicates[-1])
            elif resumes:
                raise ResumeConflictError(
                    "A concurrent invocation is using this agent, so this call ran nothing.", held=True
                )
            elif self.mode == ConcurrentInvocationMode.THROW:
                raise ConcurrencyException(
                    "Agent is already processing a request, and a concurrent invocation would mix their histories. "
                    "Wait for it, or build an agent for each request."
                )
            self.invocations += 1
            return None

    def leave(self, outcome: AgentResult | BaseException) -> None:
        with self._lock:
            self.invocations -= 1
            if self.invocations:
                return
            self._reset()
            duplicates, self._duplicates, self._token = self._duplicates, [], None
        for duplicate in filter(Future.set_running_or_notify_cancel, duplicates):
            if isinstance(outcome, Exception):
                duplicate.set_exception(outcome)
            elif isinstance(outcome, BaseException):
                duplicate.set_exception(IdempotencyAbortedError("The call with the same token was aborted. Try again."))
            else:
                duplicate.set_result(outcome)

    @contextmanager
    def entered(self, *, resumes: bool) -> Iterator[None]:
        """Hold the gate for a call that has no idempotency token."""
        self.enter(None, resumes=resumes)
        try:
            yield
        finally:
            self.leave(BaseException())

    @contextmanager
    def direct_call(self, *, records: bool) -> Iterator[CancelToken]:
        """Give a direct tool call a signal of its own, so that cancelling it leaves later invocations alone."""
        signal = CancelToken()
        with self._lock:
            if records and (self.invocations or self._recording):
                raise ConcurrencyException(
                    "Direct tool call cannot be recorded while the agent is busy, as it would break the history. "
                    "Pass record_direct_tool_call=False."
                )
            self._recording = self._recording or records
            self._direct_calls.append(signal)
        try:
            yield signal
        finally:
            with self._lock:
                self._recording = self._recording and not records
                self._direct_calls.remove(signal)

    def cancel(self, message: str | None, *, after_tools: bool, force: bool) -> None:
        """Reach what is running now, and nothing that starts later."""
        with self._lock:
            signals = self._direct_calls.copy()
            if self.invocations:
                signals.append(self.signal)
                self.stop_request.message = message or self.stop_request.message
                self.stop_request.after_tools = self.stop_request.after_tools or after_tools
            for signal in signals if force or not after_tools else ():
                signal.set(force=force)

    def _reset(self) -> None:
        self.signal.clear()
        self.stop_request.message, self.stop_request.after_tools = None, False
