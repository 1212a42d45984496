"""Each provider of the OpenAI family under a real Agent."""

import pytest

from strands import Agent, tool
from tests_integ.providers.nested_approval import ANSWERS, MODEL_CALLS, check_nested_approval, next_turn
from tests_integ.providers.wires import WIRES, Turn, as_turn, tool_names, tool_results


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize("provider", WIRES)
def test_pause_and_resume(provider, answer, server):
    wire = WIRES[provider]
    server.respond = lambda sent: wire.reply(as_turn(next_turn(tool_names(sent.json), tool_results(sent.json))), sent)
    check_nested_approval(lambda: wire.build(server.url), answer)
    assert len(server.requests) == MODEL_CALLS


@pytest.mark.parametrize("provider", WIRES)
def test_a_tool_does_not_run_on_broken_arguments(provider, server):
    ran = []

    @tool
    def clean(path: str = "everything") -> str:
        """Delete files."""
        ran.append(path)
        return "gone"

    calls = [("callone", "clean", '{"path": "tm'), ("calltwo", "clean", '{"path": "logs"}')]
    server.respond = WIRES[provider].answering(Turn(calls=calls), Turn("Sorry"))
    Agent(model=WIRES[provider].build(server.url), tools=[clean], callback_handler=None)("Tidy up")
    refusal, success = tool_results(server.requests[-1].json)
    assert ran == ["logs"]
    assert "JSON" in refusal and success == "gone"
