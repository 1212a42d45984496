"""The tool calls of one message pause and finish independently, and their results stay in order."""

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolsEvent
from strands.testing import tool_call
from tests.pause.kit import answer, gate, pay


def test_no_direct_call_is_recorded_into_the_middle_of_a_batch(world):
    def cancel(event: BeforeToolsEvent):
        if world.paid:
            event.agent.cancel()

    assert world(answer(world.clerk(pay(1), pay(2), hooks=[gate, cancel]))).stop_reason == "cancelled"
    with pytest.raises(RuntimeError, match="Continue or abandon"):
        world.top.tool.pay(amount=3)


def test_a_later_batch_keeps_the_places_of_its_own_results(world):
    policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] == 2)
    world(answer(world.clerk(pay(1), [pay(2), pay(3)], hooks=[policy]), True))
    assert world.paid == [1, 3, 2]


def test_a_call_is_not_entered_again_for_a_siblings_answer(world):
    @tool(context=True)
    def work(tool_context):
        world.pay(2)
        tool_context.interrupt("sure?")

    first, second = world.clerk([pay(1), tool_call("work")], tools=[work], hooks=[gate]).interrupts
    assert (world([first.respond("yes")]).interrupts, world.paid) == ([second], [2, 1])
