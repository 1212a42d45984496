"""A tool that runs again finds each sub-agent where it left it, and does not take one for another."""

import pytest

from strands import tool
from strands.approvals import RequireApproval
from tests.pause.kit import agent, answer, gate, pay, payer, results, working


def test_namesakes_with_other_system_prompts_do_not_take_each_others_answers(world):
    def settle(tool_context):
        for amount in sorted({1, 2, 3} - set(world.paid)):
            agent("payer", pay(amount), tools=[world.pay], system_prompt=f"Account {amount}")("Pay what is owed.")

    second = world(answer(working(world, settle, [RequireApproval("pay")]), True))
    [third] = world(answer(second, True)).interrupts
    assert (third.tool_use["input"], world.paid) == ({"amount": 3}, [1, 2])


@pytest.mark.parametrize("difference", ["name", "system_prompt", "tools"])
def test_children_that_change_places_keep_their_answers(live, difference):
    def child(bank):
        tools = [tool(name="pay")(lambda amount: live.paid.append(bank))]
        tools += [tool(name=bank)(lambda: None)] * (difference == "tools")
        name, prompt = (bank if difference == each else "payer" for each in ("name", "system_prompt"))
        return agent(name, pay(1), tools=tools, hooks=[gate], system_prompt=prompt)

    def body(tool_context):
        questions = [question for bank in banks for question in child(bank)("go").interrupts or ()]
        return questions and tool_context.cascade_interrupts(questions)

    banks = ["north", "south"]
    north, south = working(live, body).interrupts
    banks.reverse()
    assert (live([north.respond("yes"), south.respond("no")]).stop_reason, live.paid) == ("end_turn", ["north"])


def test_a_tool_that_answers_one_of_two_namesakes_reaches_that_one(live):
    def body(tool_context):
        small, large = payer(live, 1), payer(live, 9999)
        yes = answer(small("small"))
        large("large")
        small(yes)

    working(live, body)
    assert live.paid == [1]


def test_a_prompt_of_messages_is_known_again_whatever_its_ids_and_the_order_of_its_keys(live):
    def body(tool_context):
        agent("payer", pay(1), tools=[live.pay])([prompts.pop()])
        tool_context.interrupt("sure?")

    content = [{"text": "go"}]
    prompts = [{"role": "user", "content": content, "tracking_id": "a"}, {"content": content, "role": "user"}]
    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [1])


@pytest.mark.parametrize(
    ("before", "after"), [(["a"], ["b"]), (["a", "b"], ["a", None]), ([None, None], [None, None])], ids=str
)
def test_a_deploy_that_changes_system_prompts_and_tools_repeats_no_finished_child(live, before, after):
    def body(tool_context):
        prompts, more = deploys.pop(0)
        for prompt in prompts:
            agent("payer", pay(1), tools=[live.pay, *more], system_prompt=prompt)("go")
        tool_context.interrupt("sure?")

    deploys = [(before, []), (after, [tool(name="new")(lambda: None)])]
    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [1] * len(before))
    assert [result["status"] for result in results(live.seen)] == ["success"]
