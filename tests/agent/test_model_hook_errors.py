"""An error from a hook around a model call counts as a failed attempt."""

import pytest

from strands import Agent, ModelRetryStrategy
from strands.hooks import AfterModelCallEvent, BeforeModelCallEvent
from strands.testing import ScriptedModel
from strands.types.exceptions import ModelThrottledException


@pytest.mark.parametrize("event_type", [BeforeModelCallEvent, AfterModelCallEvent])
def test_a_hook_that_throttles_is_retried(event_type):
    errors = [ModelThrottledException("Slow down.")]

    def throttle_once(event):
        if errors:
            raise errors.pop()

    agent = Agent(ScriptedModel(["Hello."]), retry_strategy=ModelRetryStrategy(initial_delay=0), callback_handler=None)
    agent.hooks.add_callback(event_type, throttle_once)

    assert str(agent("Hi")).strip() == "Hello."
