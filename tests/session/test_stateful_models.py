"""A model that keeps the history itself gets a result for each call that it has asked for, whatever happens."""

import contextlib

import pytest

from strands import Agent
from strands.hooks import BeforeModelCallEvent, BeforeToolsEvent
from strands.testing import ScriptedModel
from tests.pause.kit import World, answer, failing_once, gate, pay, results, texts


class Server(ScriptedModel):
    """Like OpenAI Responses, it refuses a request that lacks the result of its last call."""

    stateful = True

    def __init__(self):
        super().__init__([])
        self.heard = []

    async def stream(self, messages, *args, model_state, **kwargs):
        new = texts(messages)[-1:]
        assert new or model_state.get("response") != "call", "400: no tool output found"
        assert not new or model_state["response"] == "call", "400: no tool call found"
        self.heard += new
        is_first = "response" not in model_state
        async for chunk in ScriptedModel([pay(1) if is_first else "ok"]).stream([]):
            yield chunk
        model_state["response"] = "call" if is_first else "text"


@pytest.mark.parametrize("store", [None, "file", "snapshot"])
@pytest.mark.parametrize(
    ("mishap", "heard"), [("abandon", "abandoned"), ("resume", "paid 1"), ("run", "paid 1"), ("batch", "interrupted")]
)
def test_the_next_prompt_brings_the_owed_results(store, tmp_path, mishap, heard):
    world, server = World(store, tmp_path), Server()
    after_paying = failing_once(BeforeModelCallEvent, lambda event: results(event.agent.messages))
    hooks = {"abandon": [gate], "resume": [gate, after_paying], "run": [after_paying]}.get(mishap)
    hooks = hooks or [failing_once(BeforeToolsEvent)]
    with contextlib.suppress(Exception):
        first = world.run(lambda **more: Agent(server, tools=[world.pay], hooks=hooks, callback_handler=None, **more))
        world(answer(first)) if mishap == "resume" else world.top.abandon_interrupts()
    assert [str(world(prompt)) for prompt in ("Hello?", "Bye.")] == ["ok\n", "ok\n"]
    assert len(server.heard) == 1 and heard in server.heard[0]
