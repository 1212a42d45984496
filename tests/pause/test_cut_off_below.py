"""A resume that is cut off inside sub-agents whose tools know nothing of pauses, and is continued after a restart."""

import asyncio
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call
from tests.pause.kit import agent, answer, assert_valid, pay, session_in, texts


class Office:
    """`depth` plain tools lie between the approved call and the payment. `stall` names what hangs once."""

    def __init__(self, store, folder, depth, stall, **pay_options):
        self.store, self.folder, self.depth, self.stall, self.pay_options = store, folder, depth, stall, pay_options
        self.log, self.reached = [], threading.Event()
        self.yes = answer(self.top()("go"), True)

    def top(self):
        options = {"hooks": [RequireApproval("level0")], "session_manager": session_in(self.store, self.folder)}
        return agent("top", tool_call("level0"), tools=[self.plain_tool(0)], **options)

    def cut_off(self, **options):
        top = self.top()
        threading.Thread(target=lambda: self.reached.wait(30) and top.cancel(**options)).start()
        assert top(self.yes).stop_reason == "cancelled"

    async def hang_at(self, place):
        if place == self.stall and not self.reached.is_set():
            self.reached.set()
            await asyncio.Event().wait()

    def plain_tool(self, level):
        async def delegate() -> str:
            below = f"level{level + 1}"
            last = level + 1 == self.depth
            child = self.clerk() if last else agent(below, tool_call(below), tools=[self.plain_tool(level + 1)])
            result = await child.invoke_async("go")
            self.log.append(f"after {level}")
            return str(result)

        return tool(name=f"level{level}")(delegate)

    def clerk(self):
        office = self

        class Slow(ScriptedModel):
            async def stream(self, messages, *args, **kwargs):
                if len(messages) > 1:
                    await office.hang_at("model")
                async for chunk in super().stream(messages, *args, **kwargs):
                    yield chunk

        @tool(name="pay", **self.pay_options)
        async def wire(amount: int) -> str:
            self.log.append("pay")
            await self.hang_at("pay")
            return "paid"

        clerk = agent("clerk", tools=[wire])
        clerk.model = Slow([pay(1), lambda messages: texts(messages)[0]])
        return clerk

    @property
    def one_whole_run(self):
        return ["pay", *(f"after {level}" for level in reversed(range(self.depth)))]


@pytest.fixture(params=["file", "snapshot"])
def store(request):
    return request.param


@pytest.mark.parametrize("depth", [1, 2])
def test_a_lost_outcome_is_asked_of_the_person_at_the_top(store, tmp_path, depth):
    office = Office(store, tmp_path, depth, "pay")
    office.cut_off(force=True)
    unknown = office.top()(office.yes)
    [question] = unknown.interrupts
    assert (question.name, question.path[0], question.path[-1]) == ("outcome_unknown", "top", "clerk")
    assert office.log == ["pay"]
    top = office.top()
    assert top(answer(unknown, "it went out")).stop_reason == "end_turn"
    assert office.log == office.one_whole_run
    assert_valid(top.messages)


@pytest.mark.parametrize("depth", [1, 2])
def test_a_cancel_ends_the_wait_on_a_silent_model_and_the_same_answers_continue(store, tmp_path, depth):
    office = Office(store, tmp_path, depth, "model")
    office.cut_off()
    assert office.top()(office.yes).stop_reason == "end_turn"
    assert office.log == office.one_whole_run


def test_a_timeout_after_a_restart_gives_an_error_result(store, tmp_path):
    office = Office(store, tmp_path, 1, "pay", timeout=0.02)
    top = office.top()
    assert top(office.yes).stop_reason == "end_turn"
    assert "timed out" in texts(top.messages)[0]
    assert office.log == office.one_whole_run
