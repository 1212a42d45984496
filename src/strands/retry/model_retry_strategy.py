"""Retries of model calls, as an ordinary hook provider."""

import time
from typing import Any

from .._base.overrides import ChecksOverrides
from ..hooks.events import AfterInvocationEvent, AfterModelCallEvent
from ..hooks.registry import HookProvider, HookRegistry
from ..types.exceptions import ModelNetworkException, ModelThrottledException
from .backoff_strategy import BackoffContext, BackoffStrategy, ExponentialBackoff
from .retry_strategy import RetryDecision


class _Streak:
    """One agent's failures since its last successful call."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.failures = 0
        self.last_delay: float | None = None


class ModelRetryStrategy(ChecksOverrides, HookProvider):
    """Calls the model again after throttling or a network error.

    By default it waits 4, 8, 16, 32 and 64 seconds, and lets the sixth failure through. A success, or the end of the
    invocation, starts the count afresh. Agents that share one strategy each have their own count.

    Args:
        max_attempts: How many calls to make in all, the first included.
        initial_delay: The first wait, which then doubles. 4 seconds unless given.
        max_delay: The longest wait. 240 seconds unless given.
        backoff: Another way to choose the waits, in place of the two arguments above.

    Raises:
        ValueError: `backoff` is given together with `initial_delay` or `max_delay`.
    """

    def __init__(
        self,
        *,
        max_attempts: int = 6,
        initial_delay: float | None = None,
        max_delay: float | None = None,
        backoff: BackoffStrategy | None = None,
    ) -> None:
        self._max_attempts = max_attempts
        self._initial_delay = 4 if initial_delay is None else initial_delay
        self._max_delay = 240 if max_delay is None else max_delay
        if backoff is None:
            backoff = ExponentialBackoff(base_delay=self._initial_delay, max_delay=self._max_delay, jitter="none")
        elif (initial_delay, max_delay) != (None, None):
            raise ValueError("initial_delay and max_delay cannot be combined with backoff, which has its own delays")
        self._backoff = backoff
        self._streaks: dict[int, _Streak] = {}

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(AfterModelCallEvent, self._after_call)
        registry.add_callback(AfterInvocationEvent, self._end_streak)
        for event_type in (AfterModelCallEvent, AfterInvocationEvent):  # A failed call is announced in any case.
            registry._stand_by(event_type, self._is_retrying)

    def is_retryable(self, exception: Exception) -> bool:
        """Override this to retry other errors on the same schedule.

        Args:
            exception: What the model call raised. By default, throttling and network errors are retried.
        """
        return isinstance(exception, (ModelThrottledException, ModelNetworkException))

    async def compute_retry_decision(self, event: AfterModelCallEvent) -> RetryDecision:
        """Count a failed call and decide what follows. Override this for a policy of your own.

        Args:
            event: The failed call, with its `exception` and `attempt_count`.
        """
        if event.exception is not None and self.is_retryable(event.exception):
            streak = self._streaks.setdefault(id(event.agent), _Streak())
            streak.failures += 1
            if streak.failures < self._max_attempts:
                so_far = BackoffContext(
                    attempt=streak.failures, elapsed=time.monotonic() - streak.began, last_delay=streak.last_delay
                )
                streak.last_delay = self._backoff.next_delay(so_far)
                return RetryDecision(retry=True, wait=streak.last_delay)
        return RetryDecision(retry=False)

    async def _after_call(self, event: AfterModelCallEvent) -> None:
        if event.retry:  # Another hook has taken charge of this call.
            return
        if event.exception is None or event.stop_response is not None:
            self._end_streak(event)
            return
        decision = await self.compute_retry_decision(event)
        if decision.retry:
            await event.wait_before_retry(decision.wait or 0)
            event.retry = True

    def _is_retrying(self) -> bool:
        return bool(self._streaks)

    def _end_streak(self, event: AfterModelCallEvent | AfterInvocationEvent) -> None:
        self._streaks.pop(id(event.agent), None)
