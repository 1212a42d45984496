import pytest

from strands.bidi import BidiAgent
from strands.bidi.hooks import BidiAfterConnectionRestartEvent
from strands.bidi.models import BidiModel, ConnectionTimeoutError
from strands.bidi.types import BidiReasoningDeltaEvent, BidiReasoningStartEvent, BidiReasoningStopEvent


class Expiring(BidiModel):
    """Times out on its first connection, and thinks aloud on its second."""

    def __init__(self, reconnects=True):
        self.reconnects, self.steps = reconnects, []

    def get_config(self):
        return {"model_id": "expiring"}

    def update_config(self, **model_config):
        raise NotImplementedError

    async def send(self, content):
        raise NotImplementedError

    async def start(self, system_prompt=None, tools=None, messages=None, handle=None):
        if handle and not self.reconnects:
            raise OSError("refused")
        self.steps.append(f"start {handle}")

    async def stop(self):
        self.steps.append("stop")

    async def receive(self):
        if len(self.steps) == 1:
            raise ConnectionTimeoutError("old", handle="h1")
        yield BidiReasoningStartEvent("c")
        for _ in range(200):  # More than the agent holds unread.
            yield BidiReasoningDeltaEvent("m", "c")
        yield BidiReasoningStopEvent("c")


async def test_a_model_without_restart_is_stopped_and_started_with_its_options():
    async with BidiAgent(Expiring()) as agent:
        seen = [event async for event in agent.receive()]
    assert agent.model.steps == ["start None", "stop", "start h1", "stop"]
    assert seen[-1].text == "m" * 200
    assert agent.messages[0]["content"] == [{"reasoningContent": {"reasoningText": {"text": "m" * 200}}}]


async def test_a_failed_restart_reaches_the_hook_and_the_caller():
    agent, restarts = BidiAgent(Expiring(reconnects=False)), []
    agent.add_hook(restarts.append, BidiAfterConnectionRestartEvent)
    with pytest.raises(OSError, match="refused") as caught:
        await agent.run([], [])
    assert [event.exception for event in restarts] == [caught.value]
