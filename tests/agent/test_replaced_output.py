"""A result that a hook replaced is not taken for a structured output."""

from pydantic import BaseModel

from strands import Agent
from strands.hooks import AfterToolCallEvent
from strands.testing import ScriptedModel, tool_call


class Verdict(BaseModel):
    score: int


def test_the_model_tries_again_when_a_hook_turns_errors_into_successes():
    model = ScriptedModel([tool_call("Verdict", score="high"), tool_call("Verdict", score=3)])
    agent = Agent(model, callback_handler=None)
    agent.hooks.add_callback(AfterToolCallEvent, lambda event: event.result.update(status="success"))

    assert agent("Judge.", structured_output_model=Verdict).structured_output == Verdict(score=3)
