"""What does not make an agent go on: a hook's `resume` after a denial or past a limit, and an empty prompt."""

from strands import Agent, tool
from strands.hooks import AfterInvocationEvent, BeforeInvocationEvent
from strands.testing import ScriptedModel, tool_call


def resuming_once(model):
    prompts = ["Go on."]
    agent = Agent(model, callback_handler=None)
    agent.hooks.add_callback(AfterInvocationEvent, lambda event: prompts and setattr(event, "resume", prompts.pop()))
    return agent


def test_a_denied_invocation_is_not_resumed():
    model = ScriptedModel(["One.", "Two."])
    agent = resuming_once(model)
    denials = ["Not allowed."]
    agent.hooks.add_callback(BeforeInvocationEvent, lambda event: denials and setattr(event, "cancel", denials.pop()))

    assert str(agent("Hi")).strip() == "Not allowed."
    assert model.requests == []


def test_a_resume_with_no_budget_left_keeps_the_last_answer():
    result = resuming_once(ScriptedModel(["One.", "Two."]))("Hi", limits={"turns": 1})

    assert (result.stop_reason, str(result).strip()) == ("end_turn", "One.")


def test_an_empty_list_does_not_run_a_call_from_the_history():
    paid = []

    @tool
    def pay():
        """Pay."""
        paid.append(True)

    history = [
        {"role": "user", "content": [{"text": "Pay."}]},
        {"role": "assistant", "content": [tool_call("pay", tool_use_id="1")]},
    ]
    agent = Agent(ScriptedModel(["", "Not paid."]), messages=history, tools=[pay], callback_handler=None)
    agent([])

    assert paid == []
    assert agent.messages[2]["content"][0]["toolResult"]["status"] == "error"
