import io

import pytest

from strands.session import FileSessionManager
from strands.testing import ScriptedModel, tool_call
from strands.vended_interventions.hitl import HumanInTheLoop, LLMClassifierConfig
from strands.vended_interventions.hitl.classifier import ClassifierResult

TWO_AT_ONCE = [tool_call("pay", amount=1), tool_call("pay", amount=2)]


@pytest.mark.parametrize(
    ("allowed", "asks"), [(None, True), (["pay"], False), (["*"], False), (["*", "!pay"], True), (["p*"], True)]
)
def test_which_tools_need_approval(shop, allowed, asks):
    result = shop.agent(interventions=[HumanInTheLoop(allowed_tools=allowed)])("go")
    assert [asked.reason for asked in result.interrupts or ()] == ['Approve "pay"?\n  Input: {"amount": 5}'] * asks
    assert shop.paid == ([] if asks else [5])


@pytest.mark.parametrize(("answer", "paid"), [("yes", [5]), ("n", []), (None, []), ("", []), ("t", [])])
def test_asking_inline(shop, answer, paid):
    async def ask(prompt):
        return answer

    assert shop.agent(interventions=[HumanInTheLoop(ask=ask)])("go").stop_reason == "end_turn"
    assert shop.paid == paid


def test_the_terminal_is_asked_one_question_at_a_time(shop, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    shop.agent(TWO_AT_ONCE, interventions=[HumanInTheLoop(ask="stdio")])("go")
    assert shop.paid == [1]  # The second question meets the end of the input.
    assert capsys.readouterr().out.count("(y/n)") == 2


def test_trust_covers_later_calls_and_never_overrules_a_no(shop):
    agent = shop.agent(TWO_AT_ONCE, tool_call("pay", amount=3), interventions=[HumanInTheLoop(enable_trust=True)])
    assert shop.answer(agent, agent("go"), "trust", "no").stop_reason == "end_turn"
    assert shop.paid == [1, 3]


@pytest.mark.parametrize("damaged", [["pay", 3], ["pay", None], ["pay", ["pay"]], "pay", {"pay": True}, True])
def test_a_damaged_list_of_trusted_tools_trusts_nothing_until_it_is_written_anew(shop, damaged):
    gate = HumanInTheLoop(enable_trust=True)
    agent = shop.agent(interventions=[gate], state={"hitl:trusted_tools": damaged})
    paused = agent("go")
    assert (paused.stop_reason, shop.paid) == ("interrupt", [])
    shop.answer(agent, paused, "trust")
    assert agent.state.get("hitl:trusted_tools") == ["pay"]


def test_a_no_holds_after_a_restart_in_which_the_classifier_relents(shop, tmp_path):
    def build(risky):
        gate = HumanInTheLoop(classifier=lambda event: ClassifierResult(risky))
        return shop.agent(interventions=[gate], session_manager=FileSessionManager("s", str(tmp_path)))

    paused = build(True)("go")
    assert shop.answer(build(False), paused, "no").stop_reason == "end_turn"
    assert shop.paid == []


def test_a_verdict_is_not_reused_for_another_call_with_the_same_id(shop):
    gate = HumanInTheLoop(classifier=lambda event: ClassifierResult(event.tool_use["input"]["amount"] > 10))
    assert shop.agent(interventions=[gate])("go").stop_reason == "end_turn"
    assert shop.agent(tool_call("pay", amount=99), interventions=[gate])("go").stop_reason == "interrupt"


@pytest.mark.parametrize("classifier", [lambda e: 1 / 0, lambda e: None, lambda e: ClassifierResult(None)])
def test_a_faulty_classifier_asks(shop, classifier):
    assert shop.agent(interventions=[HumanInTheLoop(classifier=classifier)])("go").stop_reason == "interrupt"


def test_a_reason_cannot_redraw_the_question(shop):
    gate = HumanInTheLoop(classifier=lambda event: ClassifierResult(True, "é\n\x1b[2K"))
    assert shop.agent(interventions=[gate])("go").interrupts[0].reason.startswith('Approve "pay" — é\\n\\x1b[2K?\n')


@pytest.mark.parametrize("risky", [True, False])
def test_a_model_classifies(shop, risky):
    judge = ScriptedModel([tool_call("RiskVerdict", requires_approval=risky, reason="money")])
    gates = {"aux_model": judge, "interventions": [HumanInTheLoop("auto")]}
    configured = {"interventions": [HumanInTheLoop(classifier=LLMClassifierConfig("Be strict.", judge))]}
    for options in (gates, configured):
        result = shop.agent(**options)("go")
        assert ["money" in asked.reason for asked in result.interrupts or ()] == [True] * risky
    assert len(judge.requests) == 2


@pytest.mark.parametrize("options", [{"ask": "stdin"}, {"allowed_tools": "pay"}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        HumanInTheLoop(**options)
