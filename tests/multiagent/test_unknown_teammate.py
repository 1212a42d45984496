"""A handoff to an unknown name is an error result for the model, and no exception for hooks."""

from strands import Agent
from strands.hooks import AfterToolCallEvent
from strands.multiagent import Swarm
from strands.testing import ScriptedModel, tool_call


def test_hooks_see_an_error_result_and_no_exception():
    model = ScriptedModel([tool_call("handoff_to_agent", agent_name="nobody", message="Yours."), "Done."])
    agent = Agent(model, name="first", callback_handler=None)
    seen = []
    agent.hooks.add_callback(AfterToolCallEvent, lambda event: seen.append((event.result["status"], event.exception)))
    Swarm([agent])("Go")

    assert seen == [("error", None)]
