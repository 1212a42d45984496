import pytest

from strands import tool
from strands.testing import tool_call
from strands.vended_plugins.todos import Todos
from tests.tools.calls import results_in, scripted, text_of

PLAN = [
    {"content": "Pack", "activeForm": "Packing", "status": "completed"},
    {"content": "Ship", "activeForm": "Shipping", "status": "in_progress"},
]
work = tool(name="work")(lambda: "ok")


def reminded_calls(agent):
    requests = enumerate(agent.model.requests)
    return [number for number, request in requests if "current todo list" in str(request["messages"][-1])]


def test_the_list_is_stored_shown_and_cleared():
    agent = scripted(tool_call("todo_write", todos=PLAN), plugins=[Todos(state_key="plan")])
    agent("go")
    assert agent.state.get() == {"plan": PLAN}
    assert text_of(results_in(agent)[0]) == "1 todos remaining\n  [completed] Pack\n  [in_progress] Shipping"
    assert agent.tool.todo_write(todos=[{"content": "No status"}])["status"] == "error"
    agent.tool.todo_write(todos=[])
    assert agent.state.get() == {}


def test_a_reminder_comes_each_interval_after_the_list_was_shown():
    turns = [tool_call("todo_write", todos=PLAN), *(tool_call("work") for _ in range(8))]
    agent = scripted(*turns, tools=[work], plugins=[Todos(reminder_interval=3)])
    agent("go")
    assert reminded_calls(agent) == [4, 7]


@pytest.mark.parametrize(("state", "calls"), [({"todos": PLAN}, [0]), ({}, [])])
def test_a_list_that_the_model_has_not_seen_is_shown_at_once(state, calls):
    agent = scripted(tool_call("work"), tools=[work], plugins=[Todos()], state=state)
    agent("go")
    assert reminded_calls(agent) == calls


def test_bad_setups_are_refused():
    with pytest.raises(ValueError, match="reminder_interval"):
        Todos(reminder_interval=0)
    with pytest.raises(ValueError, match="one Todos plugin"):
        scripted(plugins=[Todos(), Todos(name="second")])
