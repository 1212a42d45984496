"""A sub-agent's question reaches the top, and its answer comes back."""

import asyncio
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from strands import ToolContext, tool
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent
from strands.interrupt import CascadedInterruptException, InterruptException
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from strands.tools.executors import ConcurrentToolExecutor, SequentialToolExecutor
from strands.types._events import ToolInterruptEvent
from strands.types.exceptions import ReplayError
from tests.pause.kit import agent, answer, assert_valid, delegating_to, gate, pay, payer, results, session_in, texts


def start(world, body, **tool_options):
    """Start an agent whose one call is to this function."""
    return world.clerk(tool_call("work"), tools=[tool(name="work", context=True, **tool_options)(body)])


@pytest.mark.parametrize("depth", [1, 3])
def test_a_question_from_any_depth(world, depth):
    world.depth = depth
    paused = world.clerk([pay(1), pay(2)], hooks=[gate])
    first, second = paused.interrupts
    assert (paused.stop_reason, first.name, first.reason) == ("interrupt", "approve", {"amount": 1})
    assert first.path == [*(f"level{level}" for level in range(depth)), "clerk"]
    assert first.id.startswith("v1:agent_as_tool:call_0_0:" * depth + "v1:before_tool_call:call_0_0:")

    assert [question.id for question in world([second.respond("yes")]).interrupts] == [first.id]
    assert str(world([first.respond("no")])) == "level0 is done\n"
    assert (world.paid, texts(world.seen)) == ([2], ["refused", "paid 2"])
    assert_valid(world.top.messages)
    assert world.top._interrupt_state.to_dict() == {"interrupts": {}, "context": {}, "activated": False}


def test_what_the_tool_sees(world):
    seen = []

    def body(tool_context):
        seen.append(tool_context.get_cascaded_interrupt_responses())
        result = payer(world, 1)("go")
        seen.append(tool_context.get_cascaded_interrupt_responses())
        try:
            tool_context.cascade_interrupts(result.interrupts)
        except CascadedInterruptException as pause:
            seen.append(pause.interrupts[0].respond("yes"))
            raise
        except ValueError as error:
            return str(error)

    world(answer(start(world, body)))
    assert seen == [None, None, seen[2], [seen[2]], []]
    assert "nothing to cascade" in texts(world.seen)[0]


@pytest.mark.parametrize("first", [0, 1])
def test_children_with_one_name_and_one_call_id_get_their_own_answers(world, first):
    def body(tool_context):
        questions = []
        for amount in (1, 2):
            questions += payer(world, amount)(f"pay {amount}").interrupts or []
        return tool_context.cascade_interrupts(questions) if questions else "both"

    paused = start(world, body)
    assert [question.reason["amount"] for question in paused.interrupts] == [1, 2]
    assert len({question.id for question in paused.interrupts}) == 2
    rest = world([paused.interrupts[first].respond("yes")])
    assert world.paid == [first + 1]
    world(answer(rest, "no"))
    assert (world.paid, texts(world.seen)) == ([first + 1], ["both"])


@pytest.mark.parametrize("answered", [0, 1])
def test_forwarded_responses_never_reach_a_sibling_with_the_same_id(world, answered):
    def body(tool_context):
        questions = []
        for amount in (1, 2):
            responses = tool_context.get_cascaded_interrupt_responses()
            questions += payer(world, amount)(responses or f"pay {amount}").interrupts or []
        return tool_context.cascade_interrupts(questions)

    world([start(world, body).interrupts[answered].respond("yes")])
    assert world.paid == [answered + 1]


def test_one_list_of_responses_serves_siblings_that_are_answered_differently(world):
    def body(tool_context):
        responses = tool_context.get_cascaded_interrupt_responses()
        outcomes = [payer(world, amount)(responses or f"pay {amount}") for amount in (1, 2)]
        questions = [question for outcome in outcomes for question in outcome.interrupts or ()]
        return tool_context.cascade_interrupts(questions) if questions else "both"

    first, second = start(world, body).interrupts
    assert (world([first.respond("no"), second.respond("yes")]).stop_reason, world.paid) == ("end_turn", [2])


def test_a_finished_child_is_replayed_with_its_state_and_output(world):
    class Total(BaseModel):
        value: int

    seen = []

    async def body(tool_context):
        counter = agent("counter", [pay(5)], tool_call("Total", value=7), tools=[world.pay])
        counted = await counter.invoke_async("count", structured_output_model=Total)
        talker = agent("talker")
        said = [event["data"] async for event in talker.stream_async("talk") if "data" in event]
        seen.append((counted.structured_output, len(counter.messages), said))
        seen.append(len(counter.model.requests) + len(talker.model.requests))
        return str(await payer(world, 1).invoke_async("go"))

    world(answer(start(world, body, cascade=True)))
    assert world.paid == [5, 1]
    assert seen == [(Total(value=7), 5, ["talker is done"]), 3, seen[0], 0]


def test_a_replay_counts_no_usage(world):
    def body(tool_context):
        agent("talker")("talk", invocation_context=tool_context.invocation_context)
        return str(payer(world, 1)("go"))

    assert world(answer(start(world, body, cascade=True))).invocation_context.usage["outputTokens"] == 1


def test_once_runs_plain_code_once(nested):
    ran, values = [], []

    async def later(name):
        ran.append(name)
        return [name]

    async def body(tool_context):
        async def direct():
            return await later("async")

        values.append(tool_context.once("sync", lambda: ran.append("sync") or {"n": 1}))
        values.append(await tool_context.once("async", direct))
        values.append(await tool_context.once("lambda", lambda: later("lambda")))
        tool_context.once("child", lambda: str(payer(nested, 3)("first")))
        return str(await payer(nested, 1).invoke_async("second"))

    assert nested(answer(nested(answer(start(nested, body, cascade=True))))).stop_reason == "end_turn"
    assert (ran, nested.paid) == (["sync", "async", "lambda"], [3, 1])
    assert values == [{"n": 1}, ["async"], ["lambda"]] * 3


def test_once_tries_again_after_an_error_and_refuses_what_it_cannot_keep(world):
    def body(tool_context):
        with pytest.raises(ZeroDivisionError):
            tool_context.once("job", lambda: 1 / 0)
        with pytest.raises(TypeError, match="string key"):
            tool_context.once("job", 5)
        with pytest.raises(TypeError, match="cannot keep"):
            tool_context.once("odd", object)
        with pytest.raises(RuntimeError, match="has begun"):
            tool_context.once("odd", lambda: world.pay(9))
        return tool_context.once("job", lambda: "second try")

    start(world, body)
    assert (texts(world.seen), world.paid) == (["second try"], [])


@pytest.mark.parametrize("group", ["gather", "threads", "taskgroup"])
def test_a_pause_waits_for_running_siblings(world, group):
    if group == "taskgroup" and sys.version_info < (3, 11):
        pytest.skip("TaskGroup came with Python 3.11")

    @tool
    async def slow() -> str:
        world.paid.append("slow")
        await asyncio.sleep(0.05)
        return "slept"

    async def body(tool_context):
        children = [payer(world, 1), agent("sleeper", tool_call("slow"), tools=[slow])]
        if group == "taskgroup":
            async with asyncio.TaskGroup() as tasks:
                for child in children:
                    tasks.create_task(child.invoke_async("go"))
        else:
            call = (
                (lambda child: asyncio.to_thread(child, "go")) if group == "threads" else lambda c: c.invoke_async("go")
            )
            await asyncio.gather(*map(call, children))
        return texts(children[1].messages)[0]

    assert world(answer(start(world, body, cascade=True))).stop_reason == "end_turn"
    assert (sorted(world.paid, key=str), texts(world.seen)) == ([1, "slow"], ["slept"])


def test_a_streaming_tool_cascades_from_within_its_loop(world):
    async def body(tool_context):
        async for event in payer(world, 1).stream_async("go"):
            if "result" in event and event["result"].interrupts:
                tool_context.cascade_interrupts(event["result"].interrupts)
            yield "working"

    world(answer(start(world, body)))
    assert world.paid == [1]


def test_a_tool_may_ask_while_its_child_is_in_mid_stream(world):
    async def body(tool_context):
        async for event in agent("talker", [pay(1)], tools=[world.pay]).stream_async("go"):
            if "data" in event:
                tool_context.interrupt("go on?")
        return "read"

    world(answer(start(world, body)))
    assert (world.paid, texts(world.seen)) == ([1], ["read"])


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_tool_may_answer_its_child_itself(world, rebuilt):
    def body(tool_context):
        def build():
            return agent("payer", pay(1), pay(500), tools=[world.pay], hooks=[gate])

        child = build()
        result = child("go")
        while result.interrupts:
            if result.interrupts[0].reason["amount"] > 100:
                tool_context.cascade_interrupts(result.interrupts)
            result = (build() if rebuilt else child)(answer(result))
        return str(result)

    paused = start(world, body)
    assert world.paid == [1]
    world(answer(paused))
    assert world.paid == [1, 500]


def test_a_tool_may_translate_or_withhold_answers_but_not_a_rejection(world):
    def body(tool_context):
        given = tool_context.get_cascaded_interrupt_responses() or []
        blocks = [block["interruptResponse"] for block in given]
        said = [{"interruptResponse": {**block, "response": "yes"}} for block in blocks if block["response"] != "yes"]
        return str(payer(world, 1, 2, 3)(said or "go"))

    one, two, three = start(world, body, cascade=True).interrupts
    assert world([one.respond("ja"), two.respond("yes"), three.reject()]).interrupts == [two]
    assert world.paid == [1]


def test_a_changed_prompt_is_a_replay_error_and_the_pause_stays(nested):
    prompts = ["first"]
    paused = start(nested, lambda tool_context: str(payer(nested, 1)(prompts[-1])), cascade=True)
    prompts.append("second")
    with pytest.raises(ReplayError, match="same prompt"):
        nested(answer(paused))
    prompts.pop()
    assert (nested(answer(paused)).stop_reason, nested.paid) == ("end_turn", [1])


def test_responses_for_one_of_several_namesakes_are_a_replay_error_that_no_tool_can_swallow(world):
    def body(tool_context):
        for amount in (1, 2):
            try:
                payer(world, amount)(tool_context.get_cascaded_interrupt_responses() or f"pay {amount}")
            except BaseException:
                return "swallowed"

    second = world(answer(start(world, body, cascade=True)))
    with pytest.raises(ReplayError, match="its first prompt again"):
        world(answer(second))
    assert world.paid == [1]


def test_without_a_cascade_a_changed_prompt_runs_live(world):
    asked = []

    def body(tool_context):
        asked.append(str(agent("talker")(f"pass {len(asked)}")))
        return tool_context.interrupt("sure?")

    assert (world(answer(start(world, body))).stop_reason, len(asked)) == ("end_turn", 2)


def test_tool_names_break_ties_and_a_deploy_may_add_one(world):
    extra = []

    def body(tool_context):
        if not tool_context.get_cascaded_interrupt_responses():
            agent("payer")("classify")
        child = payer(world, 1)
        child.tool_registry.process_tools(extra)
        return str(child(tool_context.get_cascaded_interrupt_responses() or "go"))

    world(answer(start(world, body, cascade=True)))
    assert world.paid == [1]


def test_a_child_with_its_own_session_is_not_rewound(world, tmp_path):
    def build():
        return payer(world, 1, 2, session_manager=session_in("file", tmp_path / "child"))

    first, second = world.clerk(tool_call("delegate"), tools=[delegating_to(build)]).interrupts
    build()([build().pending_interrupts[0].respond("yes")])
    assert world([first.respond("yes"), second.respond("yes")]).stop_reason == "end_turn"
    assert world.paid == [1, 2]
    assert_valid(build().messages)


def test_a_retry_starts_a_fresh_journal(world):
    retried = []

    def retry_once(event: AfterToolCallEvent):
        event.retry = not retried
        retried.append(True)

    paused = world.clerk(tool_call("delegate"), tools=[delegating_to(lambda: payer(world, 1))], hooks=[retry_once])
    again = world(answer(paused))
    assert (world.paid, again.interrupts[0].id) == ([1], paused.interrupts[0].id + ":2")


def test_a_tool_that_drops_a_pause_is_warned(world, caplog):
    with caplog.at_level(logging.WARNING):
        assert start(world, lambda tool_context: str(payer(world, 1)("go"))).stop_reason == "end_turn"
    assert "cascade_interrupts" in caplog.text
    assert world.paid == []


def test_a_raw_thread_is_told_that_it_lost_the_context(world):
    def body(tool_context):
        with ThreadPoolExecutor() as pool:
            tool_context.cascade_interrupts(pool.submit(payer(world, 1), "go").result().interrupts)

    start(world, body)
    assert "asyncio.to_thread" in texts(world.seen)[0]


def test_a_tool_that_yields_its_childs_questions_is_served_too(world):
    @tool
    def work() -> str:
        return "replaced below"

    async def stream(tool_use, invocation_state, **kwargs):
        result = await payer(world, 1).invoke_async("go")
        done = {"toolUseId": "x", "status": "success", "content": [{"text": "through"}]}
        yield ToolInterruptEvent(tool_use, result.interrupts) if result.interrupts else done

    work.stream = stream
    world(answer(world.clerk(tool_call("work"), tools=[work])))
    assert (world.paid, texts(world.seen)) == ([1], ["through"])


@pytest.mark.parametrize("executor", [ConcurrentToolExecutor, SequentialToolExecutor])
@pytest.mark.parametrize("preserve", [False, True])
def test_one_agent_tool_serves_several_calls_of_a_turn(world, executor, preserve):
    def turn(messages):
        prompt = messages[-1]["content"][0]
        return pay(int(prompt["text"]), tool_use_id="same") if "text" in prompt else "paid up"

    def build(**options):
        child = agent("payer", *[turn] * 6, tools=[world.pay], hooks=[gate]).as_tool(preserve_context=preserve)
        calls = [tool_call("payer", input=str(amount)) for amount in (1, 2, 3)]
        return agent("top", calls, tools=[child], tool_executor=executor(), **options)

    result = world.run(build)
    while result.interrupts:
        last = result.interrupts[-1]
        result = world([last.respond("no" if last.reason["amount"] == 2 else "yes")])
    assert sorted(world.paid) == [1, 3]
    assert texts(world.top.messages) == ["paid up"] * 3


def test_except_exception_lets_a_pause_through():
    assert not issubclass(InterruptException, Exception)
    assert not issubclass(CascadedInterruptException, Exception)


def test_a_swallowed_pause_holds(nested):
    def careless_hook(event: BeforeToolCallEvent):
        try:
            event.interrupt("hook")
        except BaseException:
            return

    async def careless_middleware(context, call_next):
        try:
            context.interrupt("middleware")
        except BaseException:
            logging.info("swallowed")
        async for event in call_next(context):
            if not isinstance(event, ToolInterruptEvent):
                yield event

    @tool(cascade=True)
    def work() -> str:
        try:
            return str(payer(nested, 1)("go"))
        except BaseException:
            return "swallowed"

    def build(**options):
        built = agent("clerk", tool_call("work"), tools=[work], hooks=[careless_hook], **options)
        built.add_middleware(ExecuteToolStage, careless_middleware)
        return built

    result, names = nested.run(build), []
    while result.interrupts:
        assert nested.paid == []
        names += [question.name for question in result.interrupts]
        result = nested(answer(result))
    assert (names, nested.paid) == (["hook", "middleware", "approve"], [1])


def test_a_tool_that_swallows_its_own_question_is_not_run_again(nested):
    def body(tool_context: ToolContext):
        try:
            tool_context.interrupt("sure?")
        except BaseException:
            return nested.pay(1)

    assert (start(nested, body).stop_reason, nested.paid) == ("end_turn", [1])
    assert results(nested.seen)[0]["status"] == "error"
    assert "went on unapproved" in texts(nested.seen)[0]
