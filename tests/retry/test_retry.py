import asyncio
import math

import pytest

from strands import Agent, ModelRetryStrategy
from strands.retry import BackoffContext, ConstantBackoff, ExponentialBackoff, LinearBackoff, RetryDecision
from strands.testing import ScriptedModel
from strands.types.exceptions import ModelThrottledException


def delays(backoff, *attempts, last=None):
    return [backoff.next_delay(BackoffContext(attempt=n, elapsed=0, last_delay=last)) for n in attempts]


def failing(times, strategy, error=None):
    """An agent whose model fails that many times at each prompt, and then answers."""

    def turn():
        left = [error or ModelThrottledException("slow down")] * times
        return lambda messages: left.pop() if left else "ok"

    return Agent(model=ScriptedModel([turn(), turn()]), retry_strategy=strategy, callback_handler=None)


class Noting:
    def __init__(self):
        self.seen = []

    def next_delay(self, context):
        self.seen.append((context.attempt, context.last_delay))
        return context.attempt / 1000


def test_waits_grow_up_to_the_cap():
    assert delays(ConstantBackoff(delay=2), 1, 9) == [2, 2]
    assert delays(LinearBackoff(base_delay=2, max_delay=5, jitter="none"), 1, 2, 3) == [2, 4, 5]
    assert delays(ExponentialBackoff(multiplier=3, jitter="none"), 1, 2, 3, 10_000) == [1, 3, 9, 30]
    assert math.isfinite(*delays(ExponentialBackoff(max_delay=math.inf, jitter="none"), 10_000))


@pytest.mark.parametrize(("jitter", "low", "high"), [("full", 0, 8), ("equal", 4, 8), ("decorrelated", 1, 15)])
def test_jitter_spreads_over_its_range(jitter, low, high):
    drawn = delays(ExponentialBackoff(jitter=jitter), *[4] * 500, last=5)
    assert low <= min(drawn) < low + 1 < high - 1 < max(drawn) <= high


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (ConstantBackoff, {"delay": -1}),
        (LinearBackoff, {"jitter": "some"}),
        (ExponentialBackoff, {"base_delay": math.nan}),
        (RetryDecision, {"retry": True}),
        (ModelRetryStrategy, {"backoff": ConstantBackoff(), "max_delay": 1}),
    ],
)
def test_bad_settings_are_named(build, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        build(**options)


def test_throttling_is_retried_and_each_call_starts_a_new_count():
    backoff = Noting()
    agent = failing(2, ModelRetryStrategy(max_attempts=3, backoff=backoff))
    assert [str(agent("go")), str(agent("again"))] == ["ok\n", "ok\n"]
    assert backoff.seen == [(1, None), (2, 0.001)] * 2


@pytest.mark.parametrize(("strategy", "calls"), [(ModelRetryStrategy(max_attempts=3, initial_delay=0), 3), (None, 1)])
def test_the_last_failure_reaches_the_caller(strategy, calls):
    agent = failing(9, strategy)
    with pytest.raises(ModelThrottledException):
        agent("go")
    assert len(agent.model.requests) == calls


def test_other_errors_are_retried_only_by_a_subclass():
    class Patient(ModelRetryStrategy):
        def is_retryable(self, exception):
            return isinstance(exception, KeyError)

    with pytest.raises(KeyError):
        failing(1, ModelRetryStrategy(initial_delay=0), KeyError())("go")
    assert str(failing(1, Patient(initial_delay=0), KeyError())("go")) == "ok\n"


async def test_agents_that_share_a_strategy_do_not_share_its_attempts():
    shared = ModelRetryStrategy(max_attempts=3, initial_delay=0.001)
    results = await asyncio.gather(*(failing(2, shared).invoke_async("go") for _ in range(4)))
    assert [str(result) for result in results] == ["ok\n"] * 4


async def test_the_stream_reports_each_wait():
    agent = failing(2, ModelRetryStrategy(backoff=Noting()))
    key = "event_loop_throttled_delay"
    assert len([event async for event in agent.stream_async("go") if key in event]) == 2


async def test_cancel_ends_a_long_wait():
    agent = failing(1, ModelRetryStrategy(backoff=ConstantBackoff(delay=3600)))
    asyncio.get_running_loop().call_later(0.05, agent.cancel)
    assert (await agent.invoke_async("go")).stop_reason == "cancelled"
