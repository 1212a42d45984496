"""A request to stop after the tools holds even if the batch gave the structured output."""

from pydantic import BaseModel

from strands import Agent
from strands.hooks import AfterToolsEvent
from strands.testing import ScriptedModel, tool_call


class Verdict(BaseModel):
    score: int


def test_the_run_is_cancelled_with_the_given_message():
    agent = Agent(ScriptedModel([tool_call("Verdict", score=3)]), callback_handler=None)
    agent.hooks.add_callback(AfterToolsEvent, lambda event: agent.cancel(message="Stopped.", after_current_tools=True))
    result = agent("Judge.", structured_output_model=Verdict)

    assert (result.stop_reason, result.message["content"]) == ("cancelled", [{"text": "Stopped."}])
    assert result.structured_output == Verdict(score=3)
