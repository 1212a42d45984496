"""A copy of the store at any moment of a resume is what a kill would leave. From each, nothing runs twice."""

import contextlib
import shutil

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeModelCallEvent, BeforeToolCallEvent
from strands.testing import tool_call
from strands.tools.executors import SequentialToolExecutor
from strands.types.exceptions import SessionException
from tests.pause.kit import agent, answer, pay, session_in


class Shop:
    """Pays 1 and 2 in the way that `work` names, and then 3.

    Attributes:
        moments: For each, a copy of the store, what had been paid, and whether a payment was in flight.
    """

    def __init__(self, folder, work, paid=(), watched=None):
        self.folder, self.work, self.paid, self.watched, self.moments = folder, work, list(paid), watched, []
        self.pay = tool(name="pay")(lambda amount: self.effect(amount))

    def effect(self, amount):
        self.paid.append(amount)
        self.moment(in_flight=True)

    def moment(self, event=None, in_flight=False):
        if self.watched is not None:
            copy = shutil.copytree(self.folder, self.folder.with_name(f"moment{len(self.moments)}"))
            self.moments.append((copy, self.paid.copy(), in_flight))

    def agent(self, name, *turns, tools=(), **options):
        built = agent(name, *turns, tools=[self.pay, *tools], tool_executor=SequentialToolExecutor(), **options)
        for event in self.watched or ():
            built.add_hook(self.moment, event)
        return built

    def __call__(self, prompt):
        options = {"hooks": [RequireApproval("work")], "session_manager": session_in("snapshot", self.folder)}
        return self.agent("top", [tool_call("work", input="go"), pay(3)], tools=[self.work(self)], **options)(prompt)


def in_once(shop):
    def body(input, tool_context):
        for amount in (1, 2):
            tool_context.once(str(amount), lambda amount=amount: shop.effect(amount))
            shop.moment()

    return tool(name="work", context=True, cascade=True, idempotent=True)(body)


def in_async_once(shop):
    async def second():
        shop.effect(2)

    async def body(input, tool_context):
        await shop.agent("helper", tool_call("first"), tools=[first]).invoke_async("go")
        await tool_context.once("second", second)
        shop.moment()

    @tool(context=True, idempotent=True)
    def first(tool_context):
        tool_context.once("first", lambda: shop.effect(1))

    return tool(name="work", context=True, cascade=True, idempotent=True)(body)


def after_a_child(shop):
    def body(input, tool_context):
        shop.agent("payer", pay(1))("go")
        shop.effect(2)

    return tool(name="work", context=True, cascade=True)(body)


def after_a_child_that_failed(shop):
    def body(input, tool_context):
        with contextlib.suppress(Exception):
            shop.agent("payer", pay(1), OSError("down"))("go")
        shop.effect(2)

    return tool(name="work", context=True, cascade=True)(body)


def in_a_child_with_its_own_session(shop):
    def turn(messages):
        return "Paid." if shop.paid else [pay(1), pay(2)]

    def body(input):
        shop.agent("payer", turn, turn, session_manager=session_in("file", shop.folder / "child"))("go")

    return tool(name="work", cascade=True)(body)


def in_an_agent_tool(shop):
    return shop.agent("payer", [pay(1), pay(2)]).as_tool(name="work")


def carry_on(shop, answers):
    """Tell whether an outcome had to be asked about."""
    if asked := (result := shop(answers)).interrupts:
        assert [question.name for question in asked] == ["outcome_unknown"]
        result = shop(answer(result, "It went out." if shop.paid else "retry"))
    assert result.stop_reason == "end_turn"
    return bool(asked)


@pytest.mark.parametrize(
    "watched", [[BeforeToolCallEvent, BeforeModelCallEvent], [AfterToolCallEvent]], ids=["before", "after"]
)
@pytest.mark.parametrize(
    "work",
    [
        in_once,
        in_async_once,
        after_a_child,
        after_a_child_that_failed,
        in_a_child_with_its_own_session,
        in_an_agent_tool,
    ],
)
def test_only_what_was_in_flight_is_asked_about(tmp_path, work, watched):
    folder = tmp_path / "store"
    yes = answer(Shop(folder, work)("go"), True)
    first = Shop(folder, work, watched=watched)
    assert (carry_on(first, yes), first.paid) == (False, [1, 2, 3])
    for copy, paid, in_flight in first.moments:
        successor = Shop(copy, work, paid)
        asked = carry_on(successor, yes)
        assert successor.paid == [1, 2, 3], copy.name
        assert asked == in_flight or not paid, copy.name  # At first, `work` itself is in flight.


def test_a_message_whose_write_failed_is_written_before_the_next(tmp_path):
    session = session_in("file", tmp_path)
    top = agent("top", session_manager=session)
    blocker = next(tmp_path.rglob("messages")) / "message_0.json"
    blocker.mkdir()
    with pytest.raises(SessionException):
        top("first")
    blocker.rmdir()
    top()
    assert agent("top", session_manager=session_in("file", tmp_path)).messages == top.messages
