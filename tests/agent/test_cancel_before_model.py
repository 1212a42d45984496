"""A run that is already cancelled sends nothing to the model."""

import pytest

from strands import Agent
from strands.hooks import BeforeInvocationEvent, BeforeModelCallEvent
from strands.testing import ScriptedModel


@pytest.mark.parametrize("event_type", [BeforeInvocationEvent, BeforeModelCallEvent])
def test_the_prompt_does_not_reach_the_model(event_type):
    model = ScriptedModel(["Hello."])
    agent = Agent(model, callback_handler=None)
    agent.hooks.add_callback(event_type, lambda event: event.agent.cancel())

    assert agent("private").stop_reason == "cancelled"
    assert model.requests == []
