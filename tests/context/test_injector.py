import pytest

from strands import tool
from strands.vended_plugins.context_injector import ContextInjector
from tests.context.support import QueueModel, build, call, text


@tool
def work() -> str:
    """Do something."""
    return "done"


def counter():
    numbers = iter(range(100))
    return lambda context: f"tick{next(numbers)}"


def test_the_model_reads_only_the_latest_injection():
    agent = build(plugins=[ContextInjector(counter())])
    agent("one")
    agent("two")
    assert [text(request).split() for request in agent.model.requests] == [
        ["one", "tick0"],
        ["one", "ok", "two", "tick1"],
    ]
    assert agent.messages[0]["content"][1] == {"injected": {"text": "tick0", "source": "strands:context-injector"}}


@pytest.mark.parametrize(("trigger", "seen"), [(None, []), ("everyTurn", ["tick1"]), (lambda context: True, ["tick1"])])
def test_the_trigger_decides_about_tool_results(trigger, seen):
    agent = build(QueueModel(call("work")), tools=[work], plugins=[ContextInjector(counter(), trigger=trigger)])
    agent("go")
    assert text(agent.model.requests[1]).split() == ["go", "done", *seen]


def test_injectors_add_up_and_a_failing_one_is_skipped():
    async def from_state(context):
        return context.state.get("city")

    plugins = [
        ContextInjector(lambda context: 1 / 0, name="a"),
        ContextInjector(from_state, name="b"),
        ContextInjector(counter()),
    ]
    agent = build(plugins=plugins, state={"city": "Oslo"})
    agent("go")
    assert text(agent.model.requests[0]).split() == ["go", "Oslo", "tick0"]


def test_an_unknown_trigger_is_refused():
    with pytest.raises(ValueError, match="everyTurn"):
        ContextInjector(counter(), trigger="always")
