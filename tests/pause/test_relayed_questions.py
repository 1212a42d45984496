"""A tool that keeps its paused sub-agent and yields that one's own questions, as strands-harness does."""

import pytest

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call
from strands.types._events import ToolInterruptEvent, ToolResultEvent
from strands.types.tools import AgentTool


class Relay(AgentTool):
    tool_name = "relay"
    tool_type = "agent"
    tool_spec = {"name": "relay", "description": "Delegate.", "inputSchema": {"json": {"type": "object"}}}

    def __init__(self, child):
        super().__init__()
        self.child = child

    async def stream(self, tool_use, invocation_state, **kwargs):
        pause = self.child._interrupt_state
        answers = [each.respond(each.response) for each in pause.interrupts.values() if each.response is not None]
        result = await self.child.invoke_async(answers if pause.activated else "Pay.")
        if result.interrupts:
            yield ToolInterruptEvent(tool_use, list(result.interrupts))
        else:
            yield ToolResultEvent({"toolUseId": tool_use["toolUseId"], "status": "success", "content": []})


@pytest.mark.parametrize("quorum", [1, 2])
def test_the_answers_appear_on_the_objects_that_the_tool_yielded(quorum):
    paid = []

    @tool
    def pay(amount: int) -> str:
        """Pay."""
        paid.append(amount)
        return "paid"

    calls = [tool_call("pay", amount=amount) for amount in (1, 2, 3)]
    policy = RequireApproval("pay", quorum=quorum)
    child = Agent(model=ScriptedModel([calls, "Done."]), tools=[pay], hooks=[policy], callback_handler=None)
    boss = Agent(model=ScriptedModel([tool_call("relay"), "Done."]), tools=[Relay(child)], callback_handler=None)
    first, second, third = boss("Go.").interrupts
    for question in (first, third):
        for name in ["ana", "bo"][:quorum]:
            boss([question.approve(by=name)])
    assert boss([second.reject()]).stop_reason == "end_turn"
    assert paid == [1, 3]
