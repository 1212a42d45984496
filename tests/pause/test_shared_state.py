"""What hooks and sub-agents see of an agent's messages and invocation state."""

import copy
import json
from unittest import mock

from strands.hooks import AfterInvocationEvent, AfterToolCallEvent
from strands.testing import tool_call
from tests.pause.kit import agent, assert_valid, gate, pay


def test_an_agent_tool_gets_its_callers_invocation_state():
    seen = []
    child = agent("child")
    child.add_hook(lambda event: seen.append(dict(event.invocation_state)), AfterInvocationEvent)
    top = agent("top", tool_call("child", input="go"), tools=[child])
    state = top("go", invocation_state={"tenant": 7}).state
    assert (seen[0]["tenant"], seen[0]["agent"], seen[0]["request_state"] is state) == (7, child, False)


def test_an_edit_through_the_invocation_state_reaches_the_model():
    def redact(event: AfterToolCallEvent):
        event.invocation_state["messages"][0]["content"] = [{"text": "[redacted]"}]

    top = agent("top", tool_call("ghost"), hooks=[redact])
    top("a secret")
    assert "secret" not in json.dumps(top.model.requests[-1]["messages"])


def test_messages_and_interrupts_behave_as_plain_attributes(world):
    top = agent("top")
    twin = copy.copy(top)
    twin.messages = []
    twin("hi")
    with mock.patch.object(top, "messages", ["patched"]):
        assert top.messages == ["patched"]
    assert (top.messages, len(twin.messages)) == ([], 2)
    assert_valid(twin.messages)
    [question] = world.clerk(pay(1), hooks=[gate]).interrupts
    assert (vars(question), copy.deepcopy(question).path) == (question.to_dict(), ["clerk"])
