"""Sending an agent back until its answer passes."""

import time

import pytest

from strands import Agent, tool
from strands.hooks import BeforeInvocationEvent
from strands.testing import ScriptedModel, tool_call
from strands.vended_plugins.goal import GoalAttempt, GoalLoop, GoalResult, JudgeConfig, ValidationOutcome
from tests.restarts import desk  # noqa: F401


def says_good(response, agent):
    text = response["content"][0]["text"]
    return text == "good" or {"passed": False, "feedback": f" not {text} "}


def pursue(loop, turns, **options):
    return Agent(model=ScriptedModel(turns), plugins=[loop], callback_handler=None, **options)


def in_order(*turns):
    """A model that goes by its number of calls, since a rewind changes the number of answers in the history."""
    remaining = list(turns)
    return ScriptedModel([lambda messages: remaining.pop(0)] * len(turns))


def outline(messages):
    return [block.get("text") or next(iter(block)) for message in messages for block in message["content"]]


def test_feedback_goes_back_until_an_answer_passes():
    loop = GoalLoop(says_good, max_attempts=5, resume_prompt_template=lambda feedback: f"<{feedback}>")
    agent = pursue(loop, ["bad", "good", "good"])
    assert str(agent("Go.")) == "good\n"
    assert outline(agent.messages) == ["Go.", "bad", "<not bad>", "good"]
    assert loop.last_result(agent) == GoalResult(
        True, "satisfied", [GoalAttempt(1, False, " not bad "), GoalAttempt(2, True)]
    )
    agent("Next.")
    assert loop.last_result(agent).attempts == [GoalAttempt(1, True)]


@pytest.mark.parametrize(("limits", "reason", "attempts"), [(None, "max_attempts", 3), ({"turns": 2}, "limit", 2)])
def test_the_loop_ends_at_its_bounds(limits, reason, attempts):
    loop = GoalLoop(says_good, max_attempts=3)
    agent = pursue(loop, ["bad"] * 9)
    agent("Go.", limits=limits)
    result = loop.last_result(agent)
    assert (result.passed, result.stop_reason, len(result.attempts)) == (False, reason, attempts)
    assert len(agent.model.requests) == attempts


@pytest.mark.parametrize("verdict", [None, "yes", KeyError("broken")])
def test_a_validator_that_gives_no_verdict_fails_the_attempt(verdict):
    async def validate(response, agent):
        if isinstance(verdict, Exception):
            raise verdict
        return verdict

    loop = GoalLoop(validate, max_attempts=1)
    agent = pursue(loop, ["good"])
    agent("Go.")
    assert loop.last_result(agent).attempts[0].feedback.startswith("Validator error")


def test_a_model_judges_a_goal_in_words():
    judge = in_order(
        tool_call("JudgeOutcome", passed=False, feedback="Shorter."), tool_call("JudgeOutcome", passed=True)
    )
    loop = GoalLoop("Be brief.", judge=JudgeConfig(judge, "You judge."), max_attempts=3)
    agent = pursue(loop, ["long", "short"])
    result = agent("Go.")
    assert loop.last_result(agent).attempts == [GoalAttempt(1, False, "Shorter."), GoalAttempt(2, True)]
    assert outline(judge.requests[0]["messages"]) == [
        "Goal:\nBe brief.\n\nConversation transcript:\n[user]\nGo.\n\n[assistant]\nlong"
    ]
    assert judge.requests[0]["system_prompt"] == "You judge."
    assert result.invocation_context.usage["outputTokens"] == 4


def test_an_error_or_a_cancel_is_not_judged_or_retried():
    @tool
    def stop(agent) -> str:
        """Cancel."""
        agent.cancel()
        return "ok"

    judged = []
    loop = GoalLoop(lambda response, agent: judged.append(response), max_attempts=3)
    agent = pursue(loop, [tool_call("stop"), "more"], tools=[stop])
    assert agent("Go.").stop_reason == "cancelled"
    with pytest.raises(ConnectionError):
        pursue(loop, [ConnectionError()])("Go.")
    assert (judged, loop.last_result(agent)) == ([], None)


def test_a_retry_that_a_hook_breaks_off_leaves_nothing_to_the_next_request():
    def refuse_retries(event: BeforeInvocationEvent):
        if "fell short" in str(event.messages):
            raise PermissionError

    loop = GoalLoop(says_good, max_attempts=2)
    agent = pursue(loop, ["bad", "good"], hooks=[refuse_retries])
    with pytest.raises(PermissionError):
        agent("Go.")
    agent("Next.")
    assert loop.last_result(agent).attempts == [GoalAttempt(1, True)]


def test_a_pause_is_no_attempt_and_the_attempts_before_it_count(desk):  # noqa: F811
    loops = []

    def options():
        loops.append(GoalLoop(says_good, max_attempts=2))
        turns = ["bad", tool_call("pay", amount=1), tool_call("pay", amount=2), "worse", "good"]
        return {"model": ScriptedModel(turns), "plugins": [loops[-1]]}

    assert desk.start(options).stop_reason == "interrupt"
    assert loops[-1].last_result(desk.agent) is None
    assert desk.approve().stop_reason == "interrupt"
    assert str(desk.approve()) == "worse\n"
    assert loops[-1].last_result(desk.agent) == GoalResult(
        False, "max_attempts", [GoalAttempt(1, False, " not bad "), GoalAttempt(2, False, " not worse ")]
    )
    assert desk.paid == [1, 2]
    assert desk.restart().state.get() == {}


def test_a_sub_agents_attempts_count_across_a_pause(desk):  # noqa: F811
    def options():
        model = ScriptedModel(["bad", tool_call("pay", amount=1), "worse", "good"])
        clerk = desk.clerk(model=model, name="clerk", plugins=[GoalLoop(says_good, max_attempts=2)])
        boss = ScriptedModel([tool_call("clerk", input="Pay."), lambda messages: str(messages[-1]["content"])])
        return {"model": boss, "tools": [clerk.as_tool()]}

    result = desk.start(options)
    while result.stop_reason == "interrupt":
        result = desk.approve()
    assert "worse" in str(result)
    assert desk.paid == [1]


def test_a_checkpoint_is_no_attempt(desk):  # noqa: F811
    def options():
        model = ScriptedModel(["bad", tool_call("unknown"), "worse", "good"])
        return {"model": model, "plugins": [GoalLoop(says_good, max_attempts=2)], "checkpointing": True}

    result = desk.start(options)
    assert result.stop_reason == "checkpoint"
    while result.stop_reason == "checkpoint":
        result = desk.restart()({"checkpointResume": {"checkpoint": result.checkpoint.to_dict()}})
    assert str(result) == "worse\n"


@pytest.mark.parametrize(("work", "reason"), [(0, "satisfied"), (600, "timeout")])
def test_the_timeout_counts_the_work_on_both_sides_of_a_pause_but_not_the_wait(desk, monkeypatch, work, reason):  # noqa: F811
    real, skipped, loops = time.monotonic, [], []
    monkeypatch.setattr(time, "monotonic", lambda: real() + sum(skipped))

    def slowly(turn):
        return lambda messages: skipped.append(work) or turn

    def options():
        loops.append(GoalLoop(says_good, timeout=1000))
        return {"model": ScriptedModel([slowly(tool_call("pay", amount=1)), slowly("good")]), "plugins": [loops[-1]]}

    desk.start(options)
    skipped.append(86400)
    desk.approve()
    assert loops[-1].last_result(desk.agent).stop_reason == reason


def test_a_rewind_takes_back_words_but_no_payment(desk):  # noqa: F811
    model = in_order("bad", tool_call("pay", amount=5), "worse", "worst", "good")

    def options():
        loop = GoalLoop(says_good, max_attempts=4, preserve_context=False, resume_prompt_template=str.upper)
        return {"model": model, "plugins": [loop]}

    desk.start(options)
    desk.approve()
    assert outline(model.requests[1]["messages"]) == ["Go.", "NOT BAD"]
    assert outline(model.requests[-1]["messages"]) == ["Go.", "toolUse", "toolResult", "NOT WORST"]
    assert desk.paid == [5]


def test_a_rewind_puts_the_system_prompt_back():
    def meddle(response, agent):
        agent.system_prompt = "changed"
        return ValidationOutcome(False)

    agent = pursue(GoalLoop(meddle, max_attempts=2, preserve_context=False), ["bad"], system_prompt="original")
    agent("Go.")
    assert [request["system_prompt"] for request in agent.model.requests] == ["original", "original"]


def test_settings_that_cannot_work_are_refused():
    with pytest.warns(UserWarning, match="unbounded"):
        GoalLoop("Be brief.")
    with pytest.raises(RuntimeError, match="only one"):
        Agent(ScriptedModel([]), plugins=[GoalLoop("a", max_attempts=1), GoalLoop("b", max_attempts=1, name="b")])
    stateful = type("Keeping", (ScriptedModel,), {"stateful": True})([])
    with pytest.raises(ValueError, match="stateful"):
        Agent(stateful, plugins=[GoalLoop("a", max_attempts=1, preserve_context=False)])
