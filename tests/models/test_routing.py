"""A router in the place of an agent's model."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from strands import Agent, ModelRetryStrategy, tool
from strands.decisions import DecisionMetadata, DecisionModel, DecisionResult
from strands.hooks import AfterModelCallEvent
from strands.models import ClassifierStrategy, FallbackStrategy, ModelRouter, RoutingCandidate
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import EventLoopException, ModelThrottledException
from tests.restarts import desk  # noqa: F401

DOWN = ConnectionError("down")
LOOK = tool_call("look")


@tool
def look() -> str:
    """Look."""
    return "nothing"


def routed(*models, agent_options=None, **options):
    return Agent(model=ModelRouter(models, **options), tools=[look], callback_handler=None, **(agent_options or {}))


class Picks:
    """A strategy that gives its picks in turn: positions, None or exceptions."""

    def __init__(self, *picks):
        self.picks = list(picks)
        self.asked = []

    async def select(self, context):
        self.asked.append(context)
        pick = self.picks.pop(0)
        if isinstance(pick, Exception):
            raise pick
        return context.candidates[pick] if isinstance(pick, int) else pick


def test_the_next_model_takes_over_for_the_rest_of_the_request():
    first, second = ScriptedModel([DOWN, "", "first is back"]), ScriptedModel([LOOK, "second"])
    agent = routed(first, second)
    assert str(agent("Go.")) == "second\n"
    assert (len(first.requests), len(second.requests)) == (1, 2)
    assert agent.model is first
    assert str(agent("Again.")) == "first is back\n"
    assert agent.state.get() == {}


def test_when_all_fail_the_last_error_reaches_the_caller():
    with pytest.raises(KeyError, match="last"):
        routed(ScriptedModel([DOWN]), ScriptedModel([KeyError("last")]))("Go.")


def test_each_model_gets_all_its_retries():
    models = [ScriptedModel([ModelThrottledException("busy")]) for _ in range(2)]
    counts = []
    agent = routed(*models, agent_options={"retry_strategy": ModelRetryStrategy(max_attempts=3, initial_delay=0)})
    agent.add_hook(lambda event: counts.append(event.attempt_count), AfterModelCallEvent)
    with pytest.raises(ModelThrottledException):
        agent("Go.")
    assert counts == [1, 2, 3, 1, 2, 3]
    assert [len(model.requests) for model in models] == [3, 3]


def test_a_model_that_has_failed_comes_after_one_that_has_not():
    first, second, third = ScriptedModel([DOWN, "first"]), ScriptedModel([LOOK, DOWN]), ScriptedModel(["", "third"])
    assert str(routed(first, second, third)("Go.")) == "third\n"


def test_max_switches_ends_the_fallback():
    spare = ScriptedModel(["unused"])
    with pytest.raises(ConnectionError):
        routed(ScriptedModel([DOWN]), ScriptedModel([DOWN]), spare, max_switches=1)("Go.")
    assert spare.requests == []


@pytest.mark.parametrize("second_pick", [None, 0, ValueError("broken"), "no candidate"])
def test_a_strategy_that_offers_nothing_new_lets_the_models_error_through(second_pick):
    with pytest.raises(ConnectionError):
        routed(ScriptedModel([DOWN]), ScriptedModel(["unused"]), strategy=Picks(0, second_pick))("Go.")


@pytest.mark.parametrize(
    ("pick", "error"), [("text", TypeError), (RoutingCandidate(ScriptedModel([])), ValueError), (KeyError(), KeyError)]
)
def test_a_broken_first_choice_is_raised(pick, error):
    with pytest.raises(error):
        routed(ScriptedModel(["unused"]), strategy=Picks(pick))("Go.")


def test_a_strategy_gets_copies_and_the_attempts():
    strategy = Picks(None, 1)
    agent = routed(ScriptedModel([DOWN]), ScriptedModel(["ok"]), strategy=strategy)
    agent("Go.")
    opening, after_failure = strategy.asked
    assert [(each.candidate, each.exception) for each in after_failure.attempts] == [(opening.candidates[0], DOWN)]
    after_failure.messages[0]["content"].clear()
    assert agent.messages[0]["content"] == [{"text": "Go."}]


def test_a_nested_router_is_one_candidate_and_one_that_raises_is_passed_over():
    spare = ScriptedModel(["unused"])
    group = ModelRouter([spare, ScriptedModel([DOWN])], strategy=Picks(1))
    broken = ModelRouter([ScriptedModel(["unused"])], strategy=Picks(ValueError()))
    assert str(routed(group, broken, ScriptedModel(["last"]))("Go.")) == "last\n"
    assert spare.requests == []


def test_structured_output_is_asked_for_in_the_way_of_the_chosen_model():
    class Total(BaseModel):
        amount: int

    native, plain = ScriptedModel([DOWN]), ScriptedModel(["It is 3.", tool_call("Total", amount=3)])
    native._supports_structured_output = True
    assert routed(native, plain)("Go.", structured_output_model=Total).structured_output == Total(amount=3)
    assert "structured_output_model" not in plain.requests[1]
    assert [spec["name"] for spec in plain.requests[1]["tool_specs"]] == ["Total"]


def test_a_router_that_cannot_work_is_refused():
    model, stateful = ScriptedModel([]), type("Keeping", (ScriptedModel,), {"stateful": True})([])
    twins = [RoutingCandidate(ScriptedModel([]), "a"), RoutingCandidate(ScriptedModel([]), "a")]
    for models, cause in [([], "at least one"), ([model, ModelRouter([model])], "same model"), (twins, "duplicate")]:
        with pytest.raises(ValueError, match=cause):
            ModelRouter(models)
    with pytest.raises(ValueError, match="stateful"):
        ModelRouter([stateful])
    with pytest.raises(TypeError, match="Model or ModelRouter"):
        ModelRouter(["a-model-id"])
    with pytest.raises(ValueError, match="model="):
        Agent(model=model, plugins=[ModelRouter([model])])


PAYS_TWICE = [tool_call("pay", amount=1), tool_call("pay", amount=2)]


def two_models(strategy):
    models = [ScriptedModel([*PAYS_TWICE, name, f"{name} again"], model_id=name) for name in ("small", "large")]
    return ModelRouter(models, strategy=strategy)


def test_the_choice_holds_across_pauses_and_no_longer(desk):  # noqa: F811
    strategy = Picks(1, 0)
    desk.start(lambda: {"model": two_models(strategy)})
    desk.approve()
    assert str(desk.approve()) == "large\n"
    assert len(strategy.asked) == 1
    assert desk.restart().state.get() == {}
    assert str(desk.agent("Next.")) == "small again\n"


def test_a_sub_agents_choice_holds_across_a_pause(desk):  # noqa: F811
    strategy = Picks(1)

    def options():
        clerk = desk.clerk(model=two_models(strategy), name="clerk", hooks=[])
        boss = ScriptedModel([tool_call("clerk", input="Pay."), lambda messages: str(messages[-1]["content"])])
        return {"model": boss, "tools": [clerk.as_tool()]}

    result = desk.start(options)
    while result.stop_reason == "interrupt":
        result = desk.approve()
    assert "large" in str(result)
    assert desk.paid == [1, 2]


def test_failures_and_switches_count_across_a_pause(desk):  # noqa: F811
    def options():
        models = [ScriptedModel([ValueError("key sk-1"), "first"]), ScriptedModel([PAYS_TWICE[0], DOWN])]
        return {"model": ModelRouter(models, max_switches=1)}

    desk.start(options)
    assert "sk-1" not in json.dumps(desk.agent.state.get())
    with pytest.raises(EventLoopException, match="down"):
        desk.approve()


def test_a_router_whose_models_have_changed_chooses_again(desk):  # noqa: F811
    desk.start(lambda: {"model": two_models(Picks(1))})
    agent = desk.clerk(model=ModelRouter([ScriptedModel([PAYS_TWICE[0], "new"])], strategy=FallbackStrategy()))
    agent.load_snapshot(desk.agent.take_snapshot(preset="session"))
    assert str(agent([question.approve() for question in agent.pending_interrupts])) == "new\n"


def test_after_an_abandoned_pause_a_new_prompt_is_routed_anew(desk):  # noqa: F811
    strategy = Picks(1, 0)
    desk.start(lambda: {"model": two_models(strategy)})
    desk.restart().abandon_interrupts()
    desk.restart()("Something else.")
    assert len(strategy.asked) == 2


class Classifier(DecisionModel):
    def __init__(self, answer):
        self.answer = answer

    async def _ask(self, state, questions, **kwargs):
        self.material = json.loads(state)
        self.question = questions["candidate"]
        if self.answer == "never":
            await asyncio.Event().wait()
        usage = {"inputTokens": 100, "outputTokens": 0, "totalTokens": 100}
        return DecisionResult({"candidate": self.answer}, DecisionMetadata(1), usage)


def classified(classifier, **options):
    candidates = [RoutingCandidate(ScriptedModel([name]), name, metadata={"rank": 1}) for name in ("small", "large")]
    strategy = ClassifierStrategy(classifier, **options)
    return routed(*candidates, strategy=strategy, agent_options={"system_prompt": "Be brief."})


def test_the_classifier_sees_a_bounded_request_and_its_tokens_count():
    classifier = Classifier("c1")
    secret = {"guardContent": {"text": {"text": "secret"}}}
    result = classified(classifier, max_message_chars=61, routing_policy="Prefer large.")(
        [secret, {"text": "x" * 500 + " why?"}]
    )
    assert str(result) == "large\n"
    assert classifier.material == {
        "latest_request": "[Guarded content]\n" + "x" * 9 + "\n[...]\n" + "x" * 22 + " why?",
        "agent_instructions": "Be brief.",
        "candidates": [
            {"key": "c0", "name": "small", "metadata": {"rank": 1}},
            {"key": "c1", "name": "large", "metadata": {"rank": 1}},
        ],
    }
    assert classifier.question["question"].endswith("Prefer large.")
    assert result.invocation_context.usage["inputTokens"] == 101


def test_an_ordinary_model_can_classify():
    assert str(classified(ScriptedModel(['{"candidate": {"answer": "c1"}}']))("Go.")) == "large\n"


@pytest.mark.parametrize("answer", ["c7", "never"])
def test_a_classifier_that_fails_leaves_the_default(answer, caplog):
    assert str(classified(Classifier(answer), timeout=0.01)("Go.")) == "small\n"
    assert "made no choice" in caplog.text


def test_profiles_are_never_cut():
    with pytest.raises(ValueError, match="max_candidate_chars=10"):
        classified(Classifier("c1"), max_candidate_chars=10)("Go.")
