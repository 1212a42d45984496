"""A sub-agent that has failed is tried again on the next pass, unless its tool has built on the failure."""

import asyncio
import contextlib
import json
import sys
from contextlib import nullcontext, suppress

import pytest
from botocore.exceptions import ClientError

from strands import Agent
from strands.approvals import RequireApproval
from strands.hooks import BeforeInvocationEvent, BeforeModelCallEvent, BeforeToolCallEvent
from strands.multiagent import GraphBuilder, MultiAgentBase, MultiAgentResult, Status
from strands.testing import ScriptedModel
from strands.tools.executors import SequentialToolExecutor
from strands.types.exceptions import EventLoopException, ReplayError
from tests.pause.kit import LARGE, agent, answer, failing_once, gate, pay, payer, texts, working


class SilentOnce(ScriptedModel):
    """Never answers its first request that follows `after` replies."""

    def __init__(self, turns, after=0):
        super().__init__(turns)
        self.after, self.silent = after, asyncio.Event()

    async def stream(self, messages, *args, **kwargs):
        if len(messages) > 2 * self.after and not self.silent.is_set():
            self.silent.set()
            await asyncio.Event().wait()
        async for chunk in super().stream(messages, *args, **kwargs):
            yield chunk


async def cancel_when_silent(model, invocation):
    task = asyncio.ensure_future(invocation)
    await model.silent.wait()
    task.cancel()
    await asyncio.wait([task])


def down_once(then):
    failures = [ConnectionError("the model is down")]

    def turn(messages):
        if failures:
            raise failures.pop()
        return then

    return turn


@pytest.mark.parametrize(("decision", "paid"), [(True, [1, 500]), (False, [1])])
def test_a_child_that_a_fallback_has_replaced_fails_again(world, decision, paid):
    flaky = down_once(pay(1))

    def work(tool_context):
        try:
            return str(agent("primary", flaky, tools=[world.pay])("go"))
        except ConnectionError as error:
            return f"{error}, so " + str(agent("fallback", pay(1), pay(500), tools=[world.pay])("go"))

    world(answer(working(world, work, hooks=[LARGE]), decision))
    assert (world.paid, texts(world.seen)) == (paid, ["the model is down, so fallback is done"])


def test_a_child_stays_failed_once_the_tool_has_done_its_work_by_itself(world):
    flaky = down_once(pay(1))

    def work(tool_context):
        try:
            agent("primary", flaky, tools=[world.pay])("go")
        except ConnectionError:
            tool_context.once("by hand", lambda: world.paid.append("by hand"))
        tool_context.interrupt("send a receipt?")

    world(answer(working(world, work)))
    assert world.paid == ["by hand"]


def test_a_child_that_the_tool_stopped_waiting_for_stays_timed_out(world):
    model = SilentOnce([pay(1), "done"])

    async def work(tool_context):
        primary = Agent(model, name="primary", tools=[world.pay], callback_handler=None)
        try:
            await asyncio.wait_for(primary.invoke_async("go"), 0.05)
        except asyncio.TimeoutError:
            await agent("fallback", pay(1), pay(500), tools=[world.pay]).invoke_async("go")

    world(answer(working(world, work, hooks=[LARGE]), True))
    assert world.paid == [1, 500]


@pytest.mark.parametrize(
    "error",
    [
        KeyError("k"),
        OSError(5, "io"),
        json.JSONDecodeError("bad", "x", 0),
        ClientError({"Error": {"Code": "ServiceUnavailable", "Message": "later"}}, "Converse"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_error_comes_back_with_its_text_and_attributes(stored, error):
    seen = []

    def work(tool_context):
        try:
            agent("child", error if not seen else "up again")("go")
        except type(error) as caught:
            seen.append((str(caught), caught.args, vars(caught).copy(), getattr(caught, "errno", None)))
            tool_context.once("fallback", lambda: None)
        tool_context.interrupt("go on?")

    stored(answer(working(stored, work)))
    assert seen[0] == seen[1]


def test_a_wrapped_error_comes_back_with_its_cause(stored):
    def work(tool_context):
        try:
            agent("child", pay(1), ConnectionError("down"), tools=[stored.pay])("go")
        except EventLoopException as error:
            agent("fallback", pay(500), tools=[stored.pay])(repr(error.original_exception))

    stored(answer(working(stored, work, hooks=[LARGE]), True))
    assert stored.paid == [1, 500]


@pytest.mark.parametrize("style", ["plain", "gathered", "shielded", "on a thread"])
async def test_cleaning_up_after_a_cancel_does_not_make_a_child_stay_failed(world, style):
    model = SilentOnce([pay(500), pay(2), "done"], after=1)

    async def work(tool_context):
        call = Agent(model, name="child", tools=[world.pay], callback_handler=None).invoke_async("go")
        try:
            await (asyncio.gather(call) if style == "gathered" else call)
        except asyncio.CancelledError:
            if style == "shielded":
                await asyncio.shield(agent("notifier").invoke_async("Tell them."))
            elif style == "on a thread":
                await asyncio.to_thread(tool_context.once, "unlock", lambda: None)
            else:
                tool_context.once("unlock", lambda: None)
            raise

    yes = answer(working(world, work, hooks=[LARGE]), True)
    await cancel_when_silent(model, world.top.invoke_async(yes))
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [500, 2])


@pytest.mark.skipif(sys.version_info < (3, 11), reason="tasks count their cancels since Python 3.11")
@pytest.mark.parametrize("replaced", [False, True])
async def test_cleaning_up_in_a_task_group_leaves_only_replaced_children_failed(world, replaced):
    slow, model = SilentOnce([pay(1), "done"]), SilentOnce([pay(500), pay(2), "done"], after=1)

    async def worker(tool_context):
        try:
            await Agent(model, name="child", tools=[world.pay], callback_handler=None).invoke_async("go")
        except asyncio.CancelledError:
            tool_context.once("unlock", lambda: None)
            await agent("notifier").invoke_async("Tell them.")
            raise

    async def work(tool_context):
        tool_context.interrupt("begin?")
        if replaced:
            primary = Agent(slow, name="primary", tools=[world.pay], callback_handler=None)
            task = asyncio.ensure_future(primary.invoke_async("go"))
            await slow.silent.wait()
            await asyncio.wait([task], timeout=0.05)
            task.cancel()
            await asyncio.wait([task])
        async with asyncio.TaskGroup() as group:
            group.create_task(worker(tool_context))

    yes = answer(working(world, work))
    await cancel_when_silent(model, world.top.invoke_async(yes))
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [500, 2])


async def test_cleaning_up_after_a_closed_stream_lets_the_relayed_child_go_on(live):
    async def work(tool_context):
        try:
            async for event in agent("child", pay(500), tools=[live.pay]).stream_async("go"):
                if "data" in event:
                    yield event["data"]
        except (GeneratorExit, asyncio.CancelledError):
            tool_context.once("unlock", lambda: None)
            raise

    yes = answer(working(live, work, hooks=[LARGE]), True)
    async with contextlib.aclosing(live.top.stream_async(yes)) as events:
        async for event in events:
            if "tool_stream_event" in event:
                break
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [500])


async def test_a_tool_that_swallows_one_cancel_and_gets_another_does_not_pay_twice(live):
    model, fallback_model = SilentOnce([pay(1), "done"]), SilentOnce([pay(1), "done"], after=1)

    async def work(tool_context):
        tool_context.interrupt("begin?")
        try:
            await Agent(model, name="primary", tools=[live.pay], callback_handler=None).invoke_async("go")
        except asyncio.CancelledError:
            await Agent(fallback_model, name="fallback", tools=[live.pay], callback_handler=None).invoke_async("go")
        finally:
            tool_context.once("unlock", lambda: None)

    yes = answer(working(live, work, cascade=True))
    resume = asyncio.ensure_future(live.top.invoke_async(yes))
    await model.silent.wait()
    resume.cancel()
    await cancel_when_silent(fallback_model, resume)
    with pytest.raises(ReplayError, match="abandon_interrupts"):
        live(yes)
    assert live.paid == [1]


async def test_children_that_were_at_work_side_by_side_go_on_after_a_cancel(world):
    models = {"one": SilentOnce([pay(1), "done"]), "two": SilentOnce([pay(2), "done"])}

    async def work(tool_context):
        tool_context.interrupt("begin?")
        children = [Agent(model, name=name, tools=[world.pay], callback_handler=None) for name, model in models.items()]
        await asyncio.gather(*(child.invoke_async("go") for child in children))

    yes = answer(working(world, work))
    resume = asyncio.ensure_future(world.top.invoke_async(yes))
    await models["one"].silent.wait()
    await cancel_when_silent(models["two"], resume)
    assert (world(yes).stop_reason, sorted(world.paid)) == ("end_turn", [1, 2])


async def test_cleaning_up_in_a_node_does_not_make_its_child_stay_failed(world):
    model = SilentOnce([pay(500), pay(2), "done"], after=1)

    class Node(MultiAgentBase):
        async def invoke_async(self, task, invocation_state=None, **options):
            child = Agent(model, name="child", tools=[world.pay], hooks=[LARGE], callback_handler=None)
            try:
                await child.invoke_async("go")
            except asyncio.CancelledError:
                await agent("notifier").invoke_async("Tell them.")
                raise
            return MultiAgentResult(Status.COMPLETED)

    async def work(tool_context):
        builder = GraphBuilder()
        builder.add_node(Node(), "node")
        await builder.build().invoke_async("go")

    yes = answer(working(world, work, cascade=True), True)
    await cancel_when_silent(model, world.top.invoke_async(yes))
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [500, 2])


@pytest.mark.parametrize("style", ["not awaited", "in the handler", "handler cut short"])
async def test_a_child_that_the_tool_has_cancelled_does_not_do_its_fallbacks_work(world, style):
    model, fallback_model = SilentOnce([pay(1), "done"]), SilentOnce([pay(1), pay(500), "done"], after=2)

    async def work(tool_context):
        primary = Agent(model, name="primary", tools=[world.pay], callback_handler=None)
        fallback = Agent(fallback_model, name="fallback", tools=[world.pay], callback_handler=None)
        task = asyncio.ensure_future(primary.invoke_async("go"))
        await model.silent.wait()
        await asyncio.wait([task], timeout=0.05)
        task.cancel()
        if style == "not awaited":
            return await fallback.invoke_async("go")
        try:
            await task
        except asyncio.CancelledError:
            await fallback.invoke_async("go")

    yes = answer(working(world, work, hooks=[LARGE]), True)
    if style == "handler cut short":
        await cancel_when_silent(fallback_model, world.top.invoke_async(yes))
    fallback_model.silent.set()
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [1, 500])


def test_a_child_that_ends_in_spite_of_a_cancel_gets_its_answer(live):
    async def stubborn(event: BeforeInvocationEvent):
        if not waiting.is_set():
            waiting.set()
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    async def work(tool_context):
        child = agent("child", pay(500), tools=[live.pay], hooks=[stubborn])
        task, is_first_pass = asyncio.ensure_future(child.invoke_async("go")), not waiting.is_set()
        await waiting.wait()
        if is_first_pass:
            task.cancel()
        tool_context.once("note", lambda: None)
        await task

    waiting = asyncio.Event()
    assert (live(answer(working(live, work, hooks=[LARGE]), True)).stop_reason, live.paid) == ("end_turn", [500])


def test_one_deadline_for_two_children_may_run_out_again(live):
    model, passes = SilentOnce(["text"]), []

    async def take_long(event: BeforeModelCallEvent):
        await asyncio.sleep(2.2)  # Longer than the time to spare that a cancelled child gives its tool.

    async def both():
        await agent("research", hooks=[take_long]).invoke_async("go")
        await Agent(model, name="writer", callback_handler=None).invoke_async("go")

    async def work(tool_context):
        task = asyncio.ensure_future(both())
        await (asyncio.sleep(2.2) if passes else model.silent.wait())
        passes.append(None)
        task.cancel()
        await asyncio.wait([task])
        await agent("agency", pay(500), tools=[live.pay]).invoke_async("go")

    assert (live(answer(working(live, work, hooks=[LARGE]), True)).stop_reason, live.paid) == ("end_turn", [500])


def test_the_model_is_told_what_was_done_when_a_replayed_error_ends_the_tool(world):
    def work(tool_context):
        try:
            agent("child", pay(1), ConnectionError("down"), tools=[world.pay])("go")
        finally:
            agent("fine", pay(500), tools=[world.pay])("go")

    world(answer(working(world, work, hooks=[LARGE]), True))
    assert world.paid == [1, 500] and 'pay({"amount": 1}): success' in texts(world.seen)[0]


def test_a_loop_that_has_retried_a_child_asks_once(world):
    flaky = down_once(pay(500))

    def work(tool_context):
        for _ in range(3):
            with suppress(ConnectionError):
                return str(agent("child", flaky, tools=[world.pay])("go"))

    assert (world(answer(working(world, work, hooks=[LARGE]), True)).stop_reason, world.paid) == ("end_turn", [500])


def test_an_error_that_the_tool_lets_out_after_all_is_not_repeated(world):
    flaky = down_once("paid")

    def work(tool_context):
        try:
            return str(agent("child", pay(500), flaky, tools=[world.pay])("go"))
        except Exception:
            agent("reporter")("Tell the team.")
            raise

    yes = answer(working(world, work, hooks=[LARGE]), True)
    with pytest.raises(EventLoopException, match="is down"):
        world(yes)
    assert (world(yes).stop_reason, world.paid, texts(world.seen)) == ("end_turn", [500], ["paid"])


@pytest.mark.parametrize("cancels_again", [True, False])
def test_a_child_that_lost_a_race_runs_nothing_on_a_later_pass(live, cancels_again):
    model, passes = SilentOnce([pay(1), "late"]), []

    async def work(tool_context):
        passes.append(None)
        slow = Agent(model, name="slow", tools=[live.pay], callback_handler=None)
        racers = [asyncio.ensure_future(each.invoke_async("quote")) for each in (slow, agent("quick"))]
        first = await next(asyncio.as_completed(racers))
        if cancels_again or len(passes) == 1:
            racers[0].cancel()
        await asyncio.wait(racers)
        await agent("payer", pay(500), tools=[live.pay]).invoke_async(str(first))

    yes = answer(working(live, work, hooks=[LARGE]), True)
    with nullcontext() if cancels_again else pytest.raises(ReplayError, match="had cancelled"):
        live(yes)
    assert live.paid == [500]


def test_a_child_that_was_replaced_stays_failed_when_its_fallback_fails_too(world):
    def body(tool_context):
        try:
            agent("primary", pay(1), tools=[world.pay], hooks=[at_first])("go")
        except OSError:
            agent("fallback", pay(2), tools=[world.pay], hooks=[gate, after_paying])("go")

    at_first = failing_once(BeforeModelCallEvent)
    after_paying = failing_once(BeforeModelCallEvent, lambda event: world.paid)
    yes = answer(working(world, body, cascade=True))
    with pytest.raises(Exception, match="down"):
        world(yes)
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [2])


def test_a_repeated_error_comes_with_the_childs_state(world):
    def body(tool_context):
        primary = agent("primary", OSError("down"))
        with contextlib.suppress(OSError):
            primary("go")
        histories.append(len(primary.messages))
        payer(world, 1)("go")

    histories = []
    world(answer(working(world, body, cascade=True)))
    assert histories == [1, 1]


def test_a_child_that_was_replaced_stays_failed_when_a_resumed_sibling_fails(live):
    def body(tool_context):
        try:
            questions = agent("primary", pay(1), tools=[live.pay], hooks=[gate, before_paying])("go").interrupts
        except Exception:
            questions = agent("fallback", pay(2), tools=[live.pay])("step in").interrupts
        sibling = agent("sibling", pay(3), tools=[live.pay], hooks=[gate, after_paying])("go")
        if questions := [*(questions or ()), *(sibling.interrupts or ())]:
            tool_context.cascade_interrupts(questions)

    before_paying = failing_once(BeforeInvocationEvent, lambda event: event.agent.messages)
    after_paying = failing_once(BeforeModelCallEvent, lambda event: 3 in live.paid)
    yes = answer(working(live, body))
    with pytest.raises(Exception, match="down"):
        live(yes)
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [2, 3])


def test_the_error_of_a_child_that_began_in_the_resume_is_the_tools_error_result(world):
    def body(tool_context):
        payer(world, 1)("go")
        agent("late", OSError("down"))("go")

    assert world(answer(working(world, body, cascade=True))).stop_reason == "end_turn"
    assert texts(world.seen)[0].startswith("Error: OSError - down This had already been done")


def test_the_model_is_told_what_was_done_when_a_tool_fails_after_its_fallback(world):
    def body(tool_context):
        with suppress(OSError):
            agent("primary", OSError("down"))("go")
        agent("fallback", pay(1), tools=[world.pay])("go")
        raise ValueError("no receipt")

    working(world, body)
    assert 'pay({"amount": 1}): success' in texts(world.seen)[0]


def test_an_error_that_is_let_out_frees_the_sibling_that_it_cancelled_and_no_replaced_child(live):
    slow, sibling_model = SilentOnce([pay(1), "done"]), SilentOnce([pay(2), "done"])
    flaky, failing = down_once(pay(3)), failing_once(BeforeModelCallEvent, lambda event: 500 in live.paid)

    def start(name, model):
        child = Agent(model, name=name, tools=[live.pay], callback_handler=None)
        return asyncio.ensure_future(child.invoke_async(f"Go, {name}."))

    async def stop(task, model):
        await model.silent.wait()
        await asyncio.wait([task], timeout=0.05)
        task.cancel()
        await asyncio.wait([task])

    async def work(tool_context):
        if is_resume := tool_context.get_cascaded_interrupt_responses() is not None:
            await stop(start("replaced", slow), slow)
            sibling = start("sibling", sibling_model)
            await sibling_model.silent.wait()
        try:
            await agent("payer", pay(500), tools=[live.pay], hooks=[failing]).invoke_async("go")
        except Exception:
            sibling.cancel()
            await asyncio.wait([sibling])
            with suppress(ConnectionError):
                await agent("reporter", flaky, tools=[live.pay]).invoke_async("Report.")
            tool_context.once("reported by hand", lambda: None)
            raise
        if is_resume:
            await sibling
            with suppress(ConnectionError):
                await agent("reporter", flaky, tools=[live.pay]).invoke_async("Report.")

    yes = answer(working(live, work, hooks=[LARGE]), True)
    with pytest.raises(Exception, match="down"):
        live(yes)
    assert (live(yes).stop_reason, sorted(live.paid)) == ("end_turn", [2, 500])


def test_a_cancel_ends_the_wait_for_a_child_to_be_cancelled_again(live):
    model, passes = SilentOnce([pay(1), "done"]), []

    async def work(tool_context):
        passes.append(None)
        task = asyncio.ensure_future(Agent(model, name="slow", callback_handler=None).invoke_async("go"))
        if len(passes) > 1:
            asyncio.get_running_loop().call_later(0.01, live.top.cancel)
            await task
        await model.silent.wait()
        task.cancel()
        await asyncio.wait([task])
        await agent("payer", pay(500), tools=[live.pay]).invoke_async("go")

    assert (live(answer(working(live, work, hooks=[LARGE]), True)).stop_reason, live.paid) == ("cancelled", [])


async def test_cleaning_up_in_a_task_of_its_own_lets_the_child_go_on(world):
    model = SilentOnce([pay(500), pay(2), "done"], after=1)

    async def worker(tool_context):
        try:
            await Agent(model, name="child", tools=[world.pay], callback_handler=None).invoke_async("go")
        except asyncio.CancelledError:
            tool_context.once("unlock", lambda: None)
            raise

    async def work(tool_context):
        await asyncio.ensure_future(worker(tool_context))

    yes = answer(working(world, work, hooks=[LARGE]), True)
    await cancel_when_silent(model, world.top.invoke_async(yes))
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [500, 2])


def test_a_cancel_that_is_still_on_its_way_when_the_fallback_starts_is_seen(world):
    model = SilentOnce([pay(1), "done"])

    async def work(tool_context):
        primary = Agent(model, name="primary", tools=[world.pay], callback_handler=None)
        task = asyncio.ensure_future(asyncio.wait_for(primary.invoke_async("go"), 30))
        await model.silent.wait()
        await asyncio.wait([task], timeout=0.05)
        task.cancel()
        await agent("fallback", pay(1), pay(500), tools=[world.pay]).invoke_async("go")

    world(answer(working(world, work, hooks=[LARGE]), True))
    assert world.paid == [1, 500]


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


def test_a_child_that_broke_off_in_its_batch_does_not_repeat_its_finished_call(live):
    def body(tool_context):
        options = {"tools": [live.pay], "hooks": [fail_once], "tool_executor": SequentialToolExecutor()}
        with contextlib.suppress(Exception):
            agent("payer", [pay(1), pay(2)], **options)("go")
        tool_context.interrupt("try again?")

    fail_once = failing_once(BeforeToolCallEvent, lambda event: live.paid)
    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [1])
