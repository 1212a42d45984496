"""A sub-agent's reply that a safety filter stopped is no success."""

import pytest

from strands import Agent
from strands.testing import ScriptedModel, tool_call


class Filtered(ScriptedModel):
    async def stream(self, *args, **kwargs):
        async for event in super().stream(*args, **kwargs):
            yield {"messageStop": {"stopReason": "content_filtered"}} if "messageStop" in event else event


@pytest.mark.parametrize("delegate", [False, True])
def test_the_parent_gets_an_error_and_answers_itself(delegate):
    child = Agent(Filtered(["Half of an"]), name="child", callback_handler=None)
    model = ScriptedModel([tool_call("child", input="Help."), "It was blocked."])
    parent = Agent(model, tools=[child.as_tool(delegate=delegate)], callback_handler=None)

    assert str(parent("Go")).strip() == "It was blocked."
    assert parent.messages[2]["content"][0]["toolResult"]["status"] == "error"
