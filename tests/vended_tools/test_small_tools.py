import asyncio
import math

import pytest

from strands import tool
from strands.testing import tool_call
from strands.vended_tools import (
    HANDOFF_INTERRUPT_NAME,
    handoff_to_user,
    make_notebook,
    make_sleep,
    make_stop,
    notebook,
    sleep,
    stop,
)
from tests.tools.calls import results_in, scripted, text_of


def test_sleep_waits_within_its_limit():
    calls = [tool_call("sleep", duration=duration) for duration in (0.01, 2, -1)]
    agent = scripted(calls, tools=[make_sleep(max_duration=1)])
    agent("go")
    slept, too_long, negative = map(text_of, results_in(agent))
    assert slept == "Slept for 0.01 seconds"
    assert "exceeds maximum of 1" in too_long
    assert "non-negative" in negative


async def test_cancel_ends_a_sleep():
    agent = scripted(tool_call("sleep", duration=3600), tools=[make_sleep(max_duration=3600)])
    asyncio.get_running_loop().call_later(0.1, agent.cancel)
    assert (await agent.invoke_async("go")).stop_reason == "cancelled"
    assert asyncio.all_tasks() == {asyncio.current_task()}


def test_stop_ends_the_run_after_its_siblings():
    work = tool(name="work")(lambda: "worked")
    agent = scripted([tool_call("stop", message="Bye."), tool_call("work")], tools=[stop, work, sleep])
    result = agent("go")
    assert (result.stop_reason, str(result), len(agent.model.requests)) == ("cancelled", "Bye.\n", 1)
    assert list(map(text_of, results_in(agent))) == ["Bye.", "worked"]


def test_a_stop_message_that_is_too_long_does_not_stop():
    agent = scripted(tool_call("stop", message="12345"), tools=[make_stop(max_message_length=4)])
    assert agent("go").stop_reason == "end_turn"
    assert "shorten it to 4" in text_of(results_in(agent)[0])


def test_a_handoff_pauses_and_returns_the_answer():
    asking = [tool_call("handoff_to_user", message=message) for message in ("Which city?", " ")]
    agent = scripted(asking, tools=[handoff_to_user])
    (question,) = agent("go").interrupts
    assert (question.name, question.reason) == (HANDOFF_INTERRUPT_NAME, "Which city?")
    assert agent([question.respond("Oslo")]).stop_reason == "end_turn"
    answered, blank = results_in(agent)
    assert (text_of(answered), blank["status"]) == ("Oslo", "error")


@pytest.mark.parametrize(
    ("make", "option"),
    [(make_sleep, "max_duration"), (make_stop, "max_message_length"), (make_notebook, "max_notebook_size_bytes")],
)
@pytest.mark.parametrize("value", [0, -1, True, math.inf, "9"])
def test_bad_limits_are_refused(make, option, value):
    with pytest.raises(ValueError, match=option):
        make(**{option: value})


def use_notebook(**given):
    agent = scripted(tools=[make_notebook(max_notebook_size_bytes=20)], state={"notebooks": {"default": "a\nb\na"}})
    return agent.tool.notebook(**given), agent.state.get("notebooks")["default"]


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"new_str": "x"}, "a\nb\na\nx"),
        ({"new_str": "x", "old_str": "a"}, "x\nb\na"),
        ({"new_str": "x", "insert_line": 0}, "x\na\nb\na"),
        ({"new_str": "x", "insert_line": -1}, "a\nb\na\nx"),
        ({"new_str": "x", "insert_line": "b"}, "a\nb\nx\na"),
        ({"mode": "create", "new_str": "x"}, "x"),
        ({"mode": "clear"}, ""),
    ],
)
def test_notebook_edits(given, text):
    assert use_notebook(**{"mode": "write", **given})[1] == text


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "takes new_str"),
        ({"new_str": "x", "old_str": "z"}, "not found"),
        ({"new_str": "x", "insert_line": 4}, "give 0 to 3"),
        ({"new_str": "x", "name": "other"}, "use one of: default"),
        ({"new_str": "é" * 8}, "22 bytes"),
    ],
)
def test_a_refused_notebook_edit_changes_nothing(given, cause):
    result, text = use_notebook(mode="write", **given)
    assert (result["status"], text) == ("error", "a\nb\na")
    assert cause in text_of(result)


def test_notebook_reads():
    assert text_of(use_notebook(mode="read")[0]) == "a\nb\na"
    assert text_of(use_notebook(mode="read", read_range=[2, -1])[0]) == "2: b\n3: a"
    assert "default: 3 lines" in text_of(use_notebook(mode="list")[0])


def test_parallel_notebook_writes_all_land():
    agent = scripted([tool_call("notebook", mode="write", new_str=str(n)) for n in range(9)], tools=[notebook])
    agent("go")
    assert sorted(agent.state.get("notebooks")["default"].split()) == list("012345678")
