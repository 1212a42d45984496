"""A decision model as the classifier of `HumanInTheLoop`."""

import json

import pytest

from strands import LLMDecisionModel
from strands.testing import ScriptedModel
from strands.vended_interventions import HumanInTheLoop


def gate(**answer):
    seen = []

    def reply(messages):
        seen.append(messages[0]["content"][0]["text"])
        return json.dumps({"requires_approval": answer})

    return HumanInTheLoop(classifier=LLMDecisionModel(ScriptedModel([reply]))), seen


def test_a_definite_no_lets_the_call_run(shop):
    handler, seen = gate(answer="false")
    assert shop.agent(interventions=[handler])("Go.").stop_reason == "end_turn"
    assert shop.paid == [5]
    assert '"amount": 5' in seen[0]


@pytest.mark.parametrize(
    ("answer", "headline"),
    [("true", 'Approve "pay"?'), ("uncertain", 'Approve "pay" — who is paid?'), ("nonsense", 'Approve "pay"?')],
)
def test_anything_else_asks_a_person_and_is_not_decided_again(shop, answer, headline):
    handler, seen = gate(answer=answer, reason="who is paid")
    agent = shop.agent(interventions=[handler])
    paused = agent("Go.")
    assert paused.interrupts[0].reason.splitlines()[0] == headline
    shop.answer(agent, paused, "no")
    assert (shop.paid, len(seen)) == ([], 1)
