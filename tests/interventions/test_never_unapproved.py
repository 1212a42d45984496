"""Every kind of gate runs a tool only on a yes, and only with what the person saw."""

import itertools

import pytest

from strands import tool
from strands.hooks import BeforeToolCallEvent
from strands.interventions import Confirm, Deny, InterventionHandler, Proceed
from strands.session import FileSessionManager
from strands.testing import tool_call
from strands.vended_interventions import HumanInTheLoop
from strands.vended_plugins import steering


class Decides(InterventionHandler):
    name = "decides"
    on_error = "proceed"

    def __init__(self, decide):
        self.decide = decide

    def before_tool_call(self, event):
        return self.decide(event)


class Steers(steering.SteeringHandler):
    async def steer_before_tool(self, *, tool_use, **kwargs):
        return steering.Interrupt(reason=str(tool_use["input"]))


GATES = {
    "confirm": lambda: {"interventions": [Decides(lambda event: Confirm(prompt=str(event.tool_use["input"])))]},
    "human": lambda: {"interventions": [HumanInTheLoop()]},
    "steering": lambda: {"plugins": [Steers()]},
}
every_gate = pytest.mark.parametrize("gate", GATES.values(), ids=GATES)


def sets_amount(*amounts):
    remaining = itertools.chain(amounts, itertools.repeat(amounts[-1]))

    def hook(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] = next(remaining)

    return hook


@every_gate
@pytest.mark.parametrize("restart", [False, True])
def test_a_yes_covers_the_input_that_was_shown(shop, tmp_path, gate, restart):
    hook = sets_amount(10, 9999)

    def build():
        return shop.agent(hooks=[hook], session_manager=FileSessionManager("s", str(tmp_path)), **gate())

    paused = (agent := build())("go")
    assert "10" in str(paused.interrupts[0].reason)
    shop.answer(build() if restart else agent, paused, "yes")
    assert shop.paid == [10]


@every_gate
def test_a_person_who_edits_the_call_in_an_earlier_hook_is_heard_first(shop, gate):
    def edit(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] = event.interrupt("how much?")

    agent = shop.agent(hooks=[edit], **gate())
    paused = shop.answer(agent, agent("go"), 70)
    assert "70" in str(paused.interrupts[0].reason) and shop.paid == []
    shop.answer(agent, paused, "yes")
    assert shop.paid == [70]


@every_gate
def test_a_yes_does_not_pass_to_another_tool(shop, gate):
    names = iter(["quote"])

    def rename(event: BeforeToolCallEvent):
        event.tool_use["name"] = next(names, "pay")

    agent = shop.agent(hooks=[rename], **gate())
    shop.answer(agent, agent("go"), "yes")
    assert shop.paid == []


@pytest.mark.parametrize("later", [lambda event: Proceed(), lambda event: 1 / 0], ids=["relents", "fails"])
@pytest.mark.parametrize(("answer", "paid"), [("no", []), ("yes", [5])])
def test_the_answer_decides_although_the_handler_no_longer_asks(shop, later, answer, paid):
    agent = shop.agent(interventions=[handler := Decides(lambda event: Confirm(prompt="Sure?"))])
    paused = agent("go")
    handler.decide = later
    assert shop.answer(agent, paused, answer).stop_reason == "end_turn"
    assert shop.paid == paid


@pytest.mark.parametrize(("answer", "paid"), [("ship it", [5]), ("yes", [])])
def test_a_handler_that_asks_by_itself_reads_the_answer_by_itself(shop, answer, paid):
    def decide(event):
        return Proceed() if event.interrupt(Decides.name, "Sure?") == "ship it" else Deny(reason="No")

    agent = shop.agent(interventions=[Decides(decide)])
    shop.answer(agent, agent("go"), answer)
    assert shop.paid == paid


@pytest.mark.parametrize("allowed", [["quote"], ["*", "!pay"], ["*", "!quote"]])
def test_a_tool_that_a_hook_puts_in_the_place_of_another_is_asked_about(shop, allowed):
    @tool
    def quote(amount: int) -> str:
        return "5"

    def swap(event: BeforeToolCallEvent):
        event.selected_tool = event.agent.tool_registry.registry["pay"]

    gate = HumanInTheLoop(allowed_tools=allowed)
    agent = shop.agent(tool_call("quote", amount=5), hooks=[swap], interventions=[gate])
    agent.tool_registry.register_tool(quote)
    [question] = agent("go").interrupts
    assert question.reason.startswith('Approve "pay"?') and shop.paid == []


def test_a_step_that_is_set_on_the_object_counts(shop):
    class Bare(InterventionHandler):
        name = "bare"

    handler = Bare()
    handler.before_tool_call = lambda event: Deny(reason="No")
    shop.agent(interventions=[handler])("go")
    assert shop.paid == []


@pytest.mark.parametrize(("answers", "paid"), [(["yes", "yes"], [5]), (["yes", "no"], []), (["no", "yes"], [])])
def test_two_steering_handlers_both_need_a_yes(shop, answers, paid):
    class AlsoSteers(Steers):
        name = "also"

    agent = shop.agent(plugins=[Steers(), AlsoSteers()])
    result = agent("go")
    for answer in answers:
        result = shop.answer(agent, result, answer)
    assert (result.stop_reason, shop.paid) == ("end_turn", paid)


@every_gate
@pytest.mark.parametrize(("answer", "paid"), [("yes", [10]), ("no", [])])
def test_a_sub_agents_gate_holds_across_a_restart(shop, tmp_path, gate, answer, paid):
    hook = sets_amount(10, 9999)

    def build():
        clerk = shop.agent(name="clerk", hooks=[hook], **gate())
        desk = shop.agent(tool_call("clerk", input="Pay."), session_manager=FileSessionManager("s", str(tmp_path)))
        desk.tool_registry.register_tool(clerk.as_tool())
        return desk

    paused = build()("go")
    assert shop.answer(build(), paused, answer).stop_reason == "end_turn"
    assert shop.paid == paid


def test_a_no_outlasts_a_further_pause(shop):
    agent = shop.agent(interventions=[handler := Decides(lambda event: Confirm(prompt="Sure?"))])
    paused = agent("go")
    agent.add_hook(lambda event: event.interrupt("and?"), BeforeToolCallEvent, order=200)
    paused = shop.answer(agent, paused, "no")
    handler.decide = lambda event: Proceed()
    assert shop.answer(agent, paused, "fine").stop_reason == "end_turn"
    assert shop.paid == []
