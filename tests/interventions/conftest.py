import pytest

from strands import Agent, tool
from strands.testing import ScriptedModel, tool_call


class Shop:
    """Builds agents with a `pay` tool, and notes what they pay."""

    def __init__(self):
        self.paid = []

    def agent(self, *turns, **options):
        @tool
        def pay(amount: int) -> str:
            """Pay."""
            self.paid.append(amount)
            return "paid"

        model = ScriptedModel([*(turns or [tool_call("pay", amount=5)]), "done"])
        return Agent(model=model, tools=[pay], callback_handler=None, **options)

    @staticmethod
    def answer(agent, paused, *answers):
        pairs = zip(paused.interrupts, answers, strict=True)
        return agent([{"interruptResponse": {"interruptId": asked.id, "response": said}} for asked, said in pairs])

    @staticmethod
    def told(agent):
        """The text of the first tool result."""
        return agent.messages[2]["content"][0]["toolResult"]["content"][0]["text"]


@pytest.fixture
def shop():
    return Shop()
