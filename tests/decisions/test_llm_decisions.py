"""Closed questions put to an ordinary model."""

import json

import pytest

from strands import Agent, LLMDecisionModel, Uncertain
from strands.testing import ScriptedModel
from strands.types.exceptions import StructuredOutputException
from tests.telemetry.conftest import provider, spans  # noqa: F401

URGENT = {"question": "Is it urgent?", "choices": "boolean"}


class Answering(ScriptedModel):
    """Fills in the form as it is told, and reports its tokens as a provider does."""

    def __init__(self, answers):
        super().__init__([json.dumps(answers)], model_id="judge")

    async def structured_output(self, output_model, prompt, system_prompt=None, **kwargs):
        self.prompt = prompt
        yield {"event": {"metadata": {"usage": {"inputTokens": 7, "totalTokens": 7}, "metrics": {"latencyMs": 12}}}}
        async for event in super().structured_output(output_model, prompt):
            yield event


async def test_each_kind_of_answer_comes_back_under_any_key():
    replies = {
        "q1": {"answer": "false"},
        "_a key": {"answer": "true"},
        "q0": {"answer": "uncertain", "reason": "vague"},
    }
    questions = {"q1": URGENT, "_a key": {"question": "Which word?", "choices": ["true", "no"]}, "q0": URGENT}
    result = await LLMDecisionModel(Answering(replies)).ask("Help!", questions)
    assert result.answers == {"q1": False, "_a key": "true", "q0": Uncertain("vague")}
    assert result.metadata.latency_ms == 12


@pytest.mark.parametrize("replies", [{}, {"q": {"answer": "maybe"}}, {"q": {"answer": "uncertain"}}])
async def test_an_answer_that_was_not_on_offer_is_refused(replies):
    with pytest.raises(StructuredOutputException, match="invalid answer set"):
        await LLMDecisionModel(Answering(replies)).ask("Help!", {"q": {**URGENT, "uncertainty": False}})


@pytest.mark.parametrize(
    "fault",
    [
        {"question": " "},
        {"choices": []},
        {"choices": "yes"},
        {"choices": ["a", "a"]},
        {"choices": ["a", ""]},
        {"choices": ["uncertain"]},
        {"uncertainty": {"min_confidence": float("nan")}},
    ],
)
async def test_a_malformed_question_is_named(fault):
    with pytest.raises(ValueError, match="In question 'mine'"):
        await LLMDecisionModel(ScriptedModel([])).ask("Help!", {"mine": {**URGENT, **fault}})


@pytest.mark.parametrize("state", ["Help!", [{"text": "Help!"}], [{"role": "user", "content": [{"text": "Help!"}]}]])
async def test_every_form_of_state_becomes_messages(state):
    model = Answering({"q": {"answer": "true"}})
    await LLMDecisionModel(model).ask(state, {"q": URGENT})
    assert model.prompt == [{"role": "user", "content": [{"text": "Help!"}]}]


async def test_tokens_count_towards_a_request_whose_limit_is_reached():
    request = (await Agent(ScriptedModel(["Hi."])).invoke_async("Hi.", limits={"turns": 1})).invocation_context
    await LLMDecisionModel(Answering({"q": {"answer": "true"}})).ask("Help!", {"q": URGENT}, invocation_context=request)
    assert [(each.model_id, each.usage["inputTokens"]) for each in request.usage_by_model] == [
        ("scripted", 1),
        ("judge", 7),
    ]


async def test_a_decision_has_a_span_also_when_it_fails(spans):  # noqa: F811
    await LLMDecisionModel(Answering({"q": {"answer": "uncertain"}})).ask("Help!", {"q": URGENT})
    with pytest.raises(StructuredOutputException):
        await LLMDecisionModel(Answering({})).ask("Help!", {"q": URGENT})
    good, bad = spans("decision")
    assert dict(good.attributes) == {
        "gen_ai.operation.name": "decision",
        "gen_ai.decision.questions": ("q",),
        "gen_ai.decision.latency_ms": 12,
        "gen_ai.decision.answers": '{"q": {"uncertain": true}}',
        "gen_ai.usage.input_tokens": 7,
        "gen_ai.usage.output_tokens": 0,
    }
    assert not bad.status.is_ok
    assert bad.attributes["gen_ai.decision.questions"] == ("q",)
    assert [event.name for event in bad.events] == ["exception"]
