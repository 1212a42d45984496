"""A hook cancels a call."""

import pytest

from strands import Agent, tool
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent, BeforeToolsEvent, HookProvider
from strands.testing import ScriptedModel, tool_call
from strands.tools.executors import ConcurrentToolExecutor, SequentialToolExecutor
from tests.pause.kit import agent, answer, gate, pay, results, texts, working


class CancelHook(HookProvider):
    def register_hooks(self, registry) -> None:
        registry.add_callback(BeforeToolCallEvent, self.cancel)

    def cancel(self, event: BeforeToolCallEvent) -> None:
        if event.tool_use["name"] == "delete_tool" and event.interrupt("Tool needs approval") == "REJECT":
            event.cancel_tool = "tool rejected"


@pytest.mark.parametrize(("response", "text"), [("REJECT", "tool rejected"), ("APPROVE", "deleted")])
def test_a_hook_asks_and_then_cancels(response, text):
    ran = []

    @tool
    def delete_tool() -> str:
        ran.append(True)
        return "deleted"

    model = ScriptedModel([tool_call("delete_tool"), "Over."])
    agent = Agent(model=model, tools=[delete_tool], hooks=[CancelHook()], callback_handler=None)
    assert agent(answer(agent("Delete it"), response)).stop_reason == "end_turn"
    assert (texts(agent.messages), len(ran)) == ([text], text == "deleted")


@pytest.mark.parametrize("executor", [ConcurrentToolExecutor, SequentialToolExecutor])
@pytest.mark.parametrize(("cancel", "text"), [("tool rejected", "tool rejected"), (True, "Tool cancelled by hook")])
def test_siblings_of_a_cancelled_call_run(world, executor, cancel, text):
    after = {}

    def refuse_two(event: BeforeToolCallEvent):
        event.cancel_tool = event.tool_use["input"]["amount"] == 2 and cancel

    def note(event: AfterToolCallEvent):
        after[event.tool_use["input"]["amount"]] = (event.cancel_message, event.exception)

    world.clerk([pay(1), pay(2, tool_use_id="two"), pay(3)], hooks=[refuse_two, note], tool_executor=executor())
    assert sorted(world.paid) == [1, 3]
    assert results(world.seen)[1] == {"toolUseId": "two", "status": "error", "content": [{"text": text}]}
    assert after == {1: (None, None), 2: (text, None), 3: (None, None)}


@pytest.mark.parametrize(("stop", "paid"), [(True, []), (False, [2])])
def test_stop_on_failure_holds_across_a_pause(nested, stop, paid):
    executor = SequentialToolExecutor(stop_on_failure=stop)
    paused = nested.clerk([pay(1, tool_use_id="backup"), pay(2)], hooks=[gate], tool_executor=executor)
    assert len(paused.interrupts) == 1
    result = nested(answer(paused, "no"))
    if result.interrupts:
        nested(answer(result))
    assert nested.paid == paid
    assert ("'pay' (backup)" in texts(nested.seen)[1]) == stop


def test_stop_on_failure_follows_an_error_too(world):
    executor = SequentialToolExecutor(stop_on_failure=True)
    world.clerk([pay(1), pay("much"), pay(3), pay(4)], tool_executor=executor)
    assert world.paid == [1]
    assert [result["status"] for result in results(world.seen)] == ["success", "error", "error", "error"]


def test_cancelling_a_resumed_batch_keeps_its_finished_results(world):
    passes = []

    def cancel_later(event: BeforeToolsEvent):
        passes.append(event)
        event.cancel = len(passes) > 2 and "closed"

    paused = world.clerk([pay(1), pay(2)], hooks=[gate, cancel_later])
    world(answer(world([paused.interrupts[0].respond("yes")])))
    assert (world.paid, texts(world.seen)) == ([1], ["paid 1", "closed"])


def test_a_hook_on_the_batch_edits_and_drops_calls_once(world):
    def edit(event: BeforeToolsEvent):
        del event.message["content"][0]
        event.message["content"][0]["toolUse"]["input"]["amount"] *= 10

    world(answer(world.clerk([pay(1), pay(2)], hooks=[edit, gate])))
    assert (world.paid, texts(world.seen)) == ([20], ["Tool cancelled by hook", "paid 20"])


def test_cancelling_a_delegation_tells_what_it_had_done_and_frees_its_child(world):
    closed, children = [], []

    def limit(event: BeforeToolCallEvent):
        event.cancel_tool = bool(closed) and "Try later."

    def body(tool_context):
        tool_context.once("ticket", lambda: "T-1")
        children.append(agent("payer", [pay(1), pay(2)], tools=[world.pay], hooks=[gate]))
        return str(children[-1]("go"))

    rest = world([working(world, body, [limit], cascade=True).interrupts[0].respond("yes")])
    closed.append(True)
    world(answer(rest))
    assert all(part in texts(world.seen)[0] for part in ("Try later.", "'ticket'", "paid 1"))
    assert (world.paid, bool(children[-1].pending_interrupts)) == ([1], bool(world.store))
