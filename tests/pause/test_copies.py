"""Calls, questions and answers are copied, so nothing that a caller, hook or tool holds can change what runs."""

import pytest

from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.testing import tool_call
from tests.pause.kit import agent, answer, gate, gated, hold, inflate, pay, working


@pytest.mark.parametrize("depth", [0, 1])
@pytest.mark.parametrize("edit", [None, 2])
@pytest.mark.parametrize("policy", [False, True])
async def test_nothing_that_the_caller_holds_can_change_an_approved_call(live, depth, edit, policy):
    top = gated(live, RequireApproval("pay") if policy else gate, middleware=hold)
    if depth:
        top = agent("boss", tool_call("top", input="go"), tools=[top])
    events = [event async for event in top.stream_async("go")]
    [question] = events[-1]["result"].interrupts
    inflate([question.reason, question.tool_use, [event.get("tool_interrupt_event") for event in events]])
    assert question.tool_use["input"] == {"amount": 1}
    yes = [question.approve(input=edit and {"amount": edit}) if policy else question.respond("yes")]
    held = await top.invoke_async(yes)
    inflate(yes)
    assert (await top.invoke_async(answer(held))).stop_reason == "end_turn"
    assert live.paid == [edit if policy and edit else 1]


async def test_a_reader_that_edits_the_pause_event_as_it_arrives_does_not_change_the_call(live):
    top = gated(live, gate)
    async for event in top.stream_async("go"):
        inflate(event.get("tool_interrupt_event"))
    await top.invoke_async(answer(event["result"]))
    assert live.paid == [1]


def test_a_snapshot_shares_no_question_or_answer_with_its_agent(live):
    top = gated(live, RequireApproval("pay"), middleware=hold)
    held = top([top("go").interrupts[0].approve(input={"amount": 2})])
    top.load_snapshot(snapshot := top.take_snapshot(preset="session"))
    for each in (snapshot, top.take_snapshot(preset="session")):
        inflate(each.data["interrupt_state"]["interrupts"])
    inflate(snapshot.data["interrupt_state"]["pending_tool_execution"])
    top(answer(held))
    assert live.paid == [2]


def test_a_hook_that_edits_its_answer_or_its_reason_gets_them_fresh_on_the_next_pass(live):
    def to_cents(event: BeforeToolCallEvent):
        given = event.interrupt("how much?", event.tool_use["input"])
        given["amount"] *= 100
        event.tool_use["input"].update(given)

    top = gated(live, to_cents, middleware=hold)
    top(answer(top(answer(top("go"), {"amount": 2}))))
    assert live.paid == [200]


def test_a_reason_that_is_edited_in_place_is_another_question(live):
    def body(tool_context):
        order = {}
        for order["amount"] in (1, 2):
            tool_context.interrupt("pay?", order)
            tool_context.once(str(order), lambda: live.pay(**order))

    assert (live(answer(working(live, body))).interrupts[0].reason, live.paid) == ({"amount": 2}, [1])


def test_a_reason_that_the_caller_edits_does_not_get_into_a_snapshot_or_out_of_one(live):
    top = gated(live, RequireApproval("pay"))
    inflate(top("go").interrupts[0].reason)
    top.load_snapshot(top.take_snapshot(preset="session"))
    inflate(top.pending_interrupts[0].reason)
    top([top.pending_interrupts[0].approve()])
    assert live.paid == [1]


def test_an_edit_that_is_changed_in_place_is_checked_again(live):
    top = gated(live, RequireApproval("pay"), middleware=hold)
    [question] = top("go").interrupts
    yes = answer(top([question.approve(input={"amount": 2})]))
    for _ in range(2):
        question.response["input"]["amount"] = "lots"
        with pytest.raises(ValueError, match="amount"):
            top(yes)
    assert (top(yes).stop_reason, live.paid) == ("end_turn", [2])


def test_a_tool_cannot_edit_the_approval_that_it_passes_down(live):
    def body(tool_context):
        inflate(tool_context.get_cascaded_interrupt_responses())
        agent("payer", pay(1), tools=[live.pay])("go")

    live([working(live, body, [RequireApproval("pay")]).interrupts[0].approve(input={"amount": 2})])
    assert live.paid == [2]
