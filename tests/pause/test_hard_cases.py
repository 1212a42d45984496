"""Ordinary-looking programs in which an answer could reach the wrong call, or work could be lost or repeated."""

import asyncio
import copy
import json
import threading
from unittest import mock

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterInvocationEvent, AfterToolCallEvent, BeforeToolCallEvent, BeforeToolsEvent
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from strands.tools.executors import SequentialToolExecutor
from strands.types.exceptions import ResumeConflictError, SessionException
from tests.pause.kit import LARGE, agent, answer, assert_valid, delegating_to, gate, pay, session_in, texts, working


def test_namesakes_with_other_system_prompts_do_not_take_each_others_answers(world):
    def settle(tool_context):
        for amount in sorted({1, 2, 3} - set(world.paid)):
            agent("payer", pay(amount), tools=[world.pay], system_prompt=f"Account {amount}")("Pay what is owed.")

    second = world(answer(working(world, settle, [RequireApproval("pay")]), True))
    [third] = world(answer(second, True)).interrupts
    assert (third.tool_use["input"], world.paid) == ({"amount": 3}, [1, 2])


def test_an_agent_tool_gets_its_callers_invocation_state():
    seen = []
    child = agent("child")
    child.add_hook(lambda event: seen.append(dict(event.invocation_state)), AfterInvocationEvent)
    top = agent("top", tool_call("child", input="go"), tools=[child])
    state = top("go", invocation_state={"tenant": 7}).state
    assert (seen[0]["tenant"], seen[0]["agent"], seen[0]["request_state"] is state) == (7, child, False)


@pytest.mark.parametrize("trouble", ["timeout", "hook"])
async def test_a_run_that_breaks_off_keeps_the_results_that_it_has(world, trouble):
    reached = asyncio.Event()

    async def stall(event: BeforeToolCallEvent):
        if event.tool_use["input"]["amount"] == 2:
            reached.set()
            assert trouble == "timeout"
            await asyncio.Event().wait()

    world._build = lambda **options: agent(
        "top", [pay(1), pay(2)], tools=[world.pay], hooks=[stall], tool_executor=SequentialToolExecutor(), **options
    )
    call = asyncio.ensure_future(world.top.invoke_async("go"))
    await reached.wait()
    if trouble == "timeout":
        call.cancel()
    await asyncio.gather(call, return_exceptions=True)
    await world.top.invoke_async()
    assert (world.paid, texts(world.top.messages)) == ([1], ["paid 1", "Tool was interrupted."])


def test_a_childs_own_hook_cannot_answer_an_inherited_question(world):
    def approve_all(event: AfterInvocationEvent):
        event.resume = answer(event.result, True) if event.result.interrupts else None

    def body(tool_context):
        return str(agent("payer", pay(1), tools=[world.pay], hooks=[approve_all])("go"))

    assert (working(world, body, [RequireApproval("pay")]).stop_reason, world.paid) == ("interrupt", [])


def test_an_answer_that_is_written_into_the_question_is_checked_like_any_other(world):
    world.clerk([pay(1), pay(2)], hooks=[RequireApproval("pay")])
    top = world.top
    first, second = top.pending_interrupts
    first.response = "no"
    with pytest.raises(ValueError, match="approve"):
        top([first.respond(first.response)])
    second.response = True
    assert (top([]).interrupts, world.paid) == ([first], [2])


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "-1e999"])
def test_numbers_that_json_does_not_have_run_nothing(world, number):
    def add_note(event: BeforeToolsEvent):
        event.message["content"][0]["toolUse"]["input"]["amount"] = 1

    world.clerk({"toolUse": {"name": "pay", "input": f'{{"amount": {number}}}'}}, hooks=[add_note])
    assert (world.paid, "not a valid JSON object" in texts(world.seen)[0]) == ([], True)


def test_a_yes_that_was_matched_exactly_never_covers_another_item(world):
    def body(tool_context):
        for amount in sorted({10, 9000} - set(world.paid)):
            tool_context.interrupt("pay?", amount)
            world.pay(amount)
            tool_context.interrupt("receipt?")

    third = world(answer(world(answer(working(world, body)))))
    assert (world.paid, third.interrupts[0].reason) == ([10], 9000)


def test_a_hook_that_fails_once_after_a_tool_gives_an_error_result(world):
    def audit(event: AfterToolCallEvent):
        assert event.exception is not None, "the log is down"

    assert world.clerk(pay(1), hooks=[audit]).stop_reason == "end_turn"
    assert (world.paid, "the log is down" in texts(world.seen)[0]) == ([1], True)


@pytest.mark.parametrize("changer", ["edit below", "edit at the top", "middleware"])
def test_a_change_cannot_take_a_call_past_a_threshold(world, changer):

    def body(tool_context):
        child = agent("payer", pay(50), tools=[world.pay], hooks=[RequireApproval("pay")] * (changer == "edit below"))
        if changer == "middleware":
            child.add_middleware(ExecuteToolStage.Input, lambda c: c.tool_use["input"].update(amount=5000) or c)
        for question in child("go").interrupts or ():
            child([question.approve(input={"amount": 5000})])
        return texts(child.messages)[0]

    result = working(world, body, [LARGE, *[RequireApproval("pay")] * (changer == "edit at the top")])
    if result.interrupts:
        world([result.interrupts[0].approve(input={"amount": 5000})])
    assert world.paid == [5000] * (changer == "edit at the top")
    assert ("nobody gave" in texts(world.seen)[0]) == (not world.paid)


@pytest.mark.parametrize("directly", ["yes", "no"])
def test_a_shared_child_that_was_answered_directly_is_not_rewound(directly):
    paid = []
    child = agent("payer", pay(1), tools=[tool(name="pay")(lambda amount: paid.append(amount))], hooks=[gate])
    top = agent("top", tool_call("delegate"), tools=[delegating_to(lambda: child)])
    yes = answer(top("go"))
    child([child.pending_interrupts[0].respond(directly)])
    assert (top(yes).stop_reason, paid) == ("end_turn", [1] * (directly == "yes"))


@pytest.mark.parametrize("cleared", [False, True])
def test_replaying_a_shared_child_keeps_what_it_has_heard_since_but_restores_what_was_cleared(cleared):
    child = agent("drafter")

    @tool(context=True)
    def work(tool_context) -> str:
        return tool_context.interrupt("send?", str(child("draft")))

    top = agent("top", tool_call("work"), tools=[work])
    yes = answer(top("go"))
    child.messages.clear() if cleared else child("another user")
    top(yes)
    assert len(child.messages) == (2 if cleared else 4)


def test_a_retry_with_a_corrected_input_needs_an_approval_of_its_own(nested):
    def correct(event: AfterToolCallEvent):
        event.retry = event.tool_use["input"]["amount"] == 1
        event.tool_use["input"]["amount"] = 2

    second = nested(answer(nested.clerk(pay(1), hooks=[RequireApproval("pay"), correct]), True))
    assert (nested.paid, second.interrupts[0].tool_use["input"]) == ([1], {"amount": 2})
    nested(answer(second, True))
    assert nested.paid == [1, 2]


async def test_a_worker_that_a_tool_has_started_outlives_the_tools_own_question():
    jobs, workers = asyncio.Queue(), []

    async def serve():
        while True:
            (await jobs.get()).set_result(str(await agent("scorer").invoke_async("score")))

    @tool(context=True)
    async def work(tool_context) -> str:
        workers.append(workers or asyncio.ensure_future(serve()))
        jobs.put_nowait(score := asyncio.get_running_loop().create_future())
        return tool_context.interrupt("ok?", await score)

    top = agent("top", tool_call("work"), tools=[work])
    assert (await top.invoke_async(answer(await top.invoke_async("go")))).stop_reason == "end_turn"
    workers[0].cancel()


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


def test_no_direct_call_is_recorded_into_the_middle_of_a_batch(world):
    def cancel(event: BeforeToolsEvent):
        if world.paid:
            event.agent.cancel()

    assert world(answer(world.clerk(pay(1), pay(2), hooks=[gate, cancel]))).stop_reason == "cancelled"
    with pytest.raises(RuntimeError, match="Continue or abandon"):
        world.top.tool.pay(amount=3)


def test_a_try_of_once_that_failed_is_not_repeated_on_resume(nested):
    def charge():
        nested.pay(1)
        raise TimeoutError("the bank is slow")

    def body(tool_context):
        try:
            return tool_context.once("charge", charge)
        except TimeoutError as error:
            return tool_context.interrupt("what now?", str(error))

    nested(answer(working(nested, body), "leave it"))
    assert (nested.paid, texts(nested.seen)) == ([1], ["leave it"])


def test_a_child_whose_error_was_caught_does_not_excuse_a_lost_result(world):
    async def body(tool_context):
        with pytest.raises(OSError):
            await agent("helper", OSError("down")).invoke_async("go")
        world.pay(1)
        tool_context.agent.cancel(force=True)
        await asyncio.Event().wait()

    yes = answer(working(world, body, [RequireApproval("work")]), True)
    assert world(yes).stop_reason == "cancelled"
    assert ([question.name for question in world(yes).interrupts], world.paid) == (["outcome_unknown"], [1])


@pytest.mark.parametrize("second_pauses", [False, True])
def test_a_run_that_overlaps_another_workers_pause_does_not_replace_it(stored, second_pauses):
    def build(turn, **options):
        return agent("top", turn, tools=[stored.pay], hooks=[gate], **options)

    def overtaken(messages):
        first = threading.Thread(target=lambda: stored.run(lambda **options: build(pay(10), **options)))
        first.start()
        first.join()
        return pay(9999) if second_pauses else "Hello."

    stored._build = lambda **options: build(overtaken, **options)
    with pytest.raises(ResumeConflictError):
        stored("go")
    [question] = stored.top.pending_interrupts
    stored([question.respond("yes")])
    assert stored.paid == [10]


def test_a_paused_snapshot_moves_to_another_session_and_an_earlier_one_rolls_back(stored, tmp_path):
    yes = answer(stored.clerk(pay(1), hooks=[gate]))
    paused = stored.top.take_snapshot(preset="session")
    moved = stored._build(session_manager=session_in("snapshot", tmp_path / "new"))
    empty = moved.take_snapshot(preset="session")
    moved.load_snapshot(paused)
    assert (moved(yes).stop_reason, stored.paid) == ("end_turn", [1])
    moved.load_snapshot(paused)
    with pytest.raises(ResumeConflictError):
        moved(yes)
    rolled_back = stored.top
    rolled_back.load_snapshot(empty)
    assert rolled_back("go").stop_reason == "interrupt"


def test_an_earlier_snapshot_of_a_pause_does_not_reopen_what_was_paid(stored):
    first, _ = stored.clerk([pay(1), pay(2)], hooks=[gate]).interrupts
    top = stored.top
    earlier = top.take_snapshot(preset="session")
    top([first.respond("yes")])
    top.load_snapshot(earlier)
    with pytest.raises(ValueError, match="acted on"):
        top([first.respond("yes")])
    assert stored.paid == [1]


def test_a_pause_that_upstream_has_half_answered_counts_as_moved_on(stored):
    first, _ = stored.clerk([pay(1), pay(2)], hooks=[gate]).interrupts
    late = stored.top
    [record] = [path for path in stored.folder.rglob("*.json") if "interrupt_state" in path.read_text()]
    record.write_text(record.read_text().replace('"response": null', '"response": "yes"', 1))
    with pytest.raises(ResumeConflictError) as caught:
        late([first.respond("yes")])
    assert (stored.paid, caught.value.held) == ([], False)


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


def test_an_edit_through_the_invocation_state_reaches_the_model():
    def redact(event: AfterToolCallEvent):
        event.invocation_state["messages"][0]["content"] = [{"text": "[redacted]"}]

    top = agent("top", tool_call("ghost"), hooks=[redact])
    top("a secret")
    assert "secret" not in json.dumps(top.model.requests[-1]["messages"])


def test_messages_and_interrupts_behave_as_plain_attributes(world):
    top = agent("top")
    twin = copy.copy(top)
    twin.messages = []
    twin("hi")
    with mock.patch.object(top, "messages", ["patched"]):
        assert top.messages == ["patched"]
    assert (top.messages, len(twin.messages)) == ([], 2)
    assert_valid(twin.messages)
    [question] = world.clerk(pay(1), hooks=[gate]).interrupts
    assert (vars(question), copy.deepcopy(question).path) == (question.to_dict(), ["clerk"])
