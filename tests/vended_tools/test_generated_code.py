"""programmatic_tool_caller, on the real interpreter."""

import asyncio

import pytest

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent, BeforeToolsEvent
from strands.middleware import ExecuteToolStage
from strands.testing import ScriptedModel, tool_call
from tests.restarts import desk  # noqa: F401
from tests_integ.vended_tools.delegating import last_result

pytest.importorskip("pydantic_monty")

from strands.vended_tools import make_programmatic_tool_caller


class Shop:
    def __init__(self):
        self.done = []

    @tool
    def pay(self, amount: int) -> str:
        """Pay."""
        self.done.append(amount)
        return f"paid {amount}"

    @tool
    async def note(self, text: str, turns: int = 0) -> dict:
        """Take a note, after some turns of the event loop."""
        for _ in range(turns):
            await asyncio.sleep(0.001)
        self.done.append(text)
        return {"text": text}

    @tool
    async def hang(self) -> str:
        """Never end."""
        await asyncio.Event().wait()

    def options(self, code, *tools, **settings):
        model = ScriptedModel([tool_call("programmatic_tool_caller", code=code), "Done."])
        tools = [make_programmatic_tool_caller(**settings), self.pay, self.note, self.hang, *tools]
        return {"model": model, "tools": tools, "callback_handler": None}

    def run(self, code, *tools, **settings):
        agent = Agent(**self.options(code, *tools, **settings))
        agent("Go.")
        return text_of(agent)


@pytest.fixture
def shop():
    return Shop()


def text_of(agent):
    return "\n".join(block["text"] for block in last_result(agent)["content"])


def test_the_code_cannot_catch_a_pause_and_goes_on_from_it(desk, shop):  # noqa: F811
    code = """
print((await note(text="before"))["text"])
try:
    print(await pay(amount=5))
except BaseException:
    await note(text="caught")
finally:
    await note(text="receipt")
"""
    [question] = desk.start(lambda: shop.options(code)).interrupts
    assert (question.tool_use["name"], question.tool_use["input"]) == ("pay", {"amount": 5})
    assert shop.done == ["before"]
    assert desk.approve().stop_reason == "end_turn"
    assert shop.done == ["before", 5, "receipt"]
    assert text_of(desk.agent) == "before\npaid 5"


def test_equal_calls_each_need_a_yes(desk, shop):  # noqa: F811
    [first] = desk.start(lambda: shop.options("for _ in range(2):\n  await pay(amount=5)")).interrupts
    [second] = desk.approve().interrupts
    assert first.id != second.id
    desk.restart()([second.reject("Once is enough.")])
    assert shop.done == [5]
    assert "RuntimeError: Tool 'pay' error: Once is enough." in text_of(desk.agent)
    assert "This had already been done:\npay(" in text_of(desk.agent)


def test_gathered_calls_ask_together_and_take_answers_one_at_a_time(desk, shop):  # noqa: F811
    code = "import asyncio\nprint(await asyncio.gather(pay(amount=1), note(text='n', turns=5), pay(amount=2)))"
    first, second = desk.start(lambda: shop.options(code)).interrupts
    assert [each.id for each in desk.restart()([second.approve(input={"amount": 20})]).interrupts] == [first.id]
    desk.restart()([first.approve()])
    assert shop.done == ["n", 20, 1]


def test_a_rejection_in_a_gather_does_not_cut_off_the_approved_call(shop):
    code = "import asyncio\nawait asyncio.gather(pay(amount=1), note(text='slow', turns=50))"
    agent = Agent(**shop.options(code), hooks=[RequireApproval("pay", "note")])
    refused, approved = agent("Go.").interrupts
    agent([refused.reject(), approved.approve()])
    assert shop.done == ["slow"]
    assert "slow" in text_of(agent).partition("already been done")[2]


def test_the_clock_random_numbers_and_the_order_of_results_repeat_after_a_pause(desk, shop):  # noqa: F811
    code = """
import asyncio, datetime, random, time
order = []
async def one(text, turns):
    order.append((await note(text=text, turns=turns))["text"])
await asyncio.gather(one("slow", 30), one("quick", 0))
await asyncio.sleep(0.001)
time.sleep(0.001)
stamp = str([order, random.random(), time.time(), datetime.datetime.now(), datetime.date.today(), time.time_ns()])
await note(text=stamp)
await pay(amount=random.randint(1, 10**9))
print(stamp)
"""
    [question] = desk.start(lambda: shop.options(code)).interrupts
    desk.approve()
    assert shop.done[2:] == [text_of(desk.agent), question.tool_use["input"]["amount"]]


def test_a_loop_that_sleeps_beside_a_gated_call_does_not_hold_the_question_back(desk, shop):  # noqa: F811
    code = """
import asyncio
paid = []
async def watch():
    while not paid:
        await asyncio.sleep(0.01)
async def work():
    paid.append(await pay(amount=1))
await asyncio.gather(watch(), work())
"""
    assert desk.start(lambda: shop.options(code)).stop_reason == "interrupt"
    desk.approve()
    assert (shop.done, text_of(desk.agent)) == ([1], "(no output)")


def test_questions_of_a_tool_and_of_a_sub_agent_come_up_through_the_code(desk, shop):  # noqa: F811
    @tool(context=True)
    def ask(tool_context: ToolContext) -> str:
        """Ask."""
        return tool_context.interrupt("name?")

    def make_options():
        model = ScriptedModel([tool_call("pay", amount=3), "Paid."])
        teller = Agent(model, name="teller", tools=[shop.pay], callback_handler=None)
        return shop.options("print(await ask(), await teller(input='Pay.'))", ask, teller.as_tool())

    [question] = desk.start(make_options).interrupts
    [question] = desk.restart()([question.respond("Ann")]).interrupts
    assert question.path[1:] == ["programmatic_tool_caller", "teller"]
    desk.approve()
    assert (shop.done, text_of(desk.agent)) == ([3], "Ann Paid.")


def test_a_policy_at_the_top_covers_the_code_of_a_sub_agent(desk, shop):  # noqa: F811
    def make_options():
        coder = Agent(name="coder", **shop.options("await note(text='n')\nawait pay(amount=1)"))
        return {"model": ScriptedModel([tool_call("coder", input="Go."), "Done."]), "tools": [coder.as_tool()]}

    desk.start(make_options)
    assert shop.done == ["n"]
    desk.approve()
    assert shop.done == ["n", 1]


def test_calls_pass_the_agents_own_hooks_and_middleware(shop):
    agent = Agent(**shop.options("print(await pay(amount=1))"))
    seen = []

    def before(event: BeforeToolCallEvent):
        if event.tool_use["name"] == "pay":
            seen.append(event.agent)
            event.tool_use["input"]["amount"] *= 100

    def after(event: AfterToolCallEvent):
        if event.tool_use["name"] == "pay":
            event.result["content"] = [{"text": event.interrupt("show?")}]

    def middleware(context):
        if context.tool_use["name"] == "pay":
            seen.append(context.agent)
        return context

    agent.add_hook(before)
    agent.add_hook(after)
    agent.add_middleware(ExecuteToolStage.Input, middleware)
    [question] = agent("Go.").interrupts
    agent([question.respond("hidden")])
    assert (seen, shop.done, text_of(agent)) == ([agent, agent], [100], "hidden")


def test_a_gate_on_whole_batches_covers_each_call(desk, shop):  # noqa: F811
    def gate(event: BeforeToolsEvent):
        [call] = [block["toolUse"] for block in event.message["content"]]
        if call["name"] == "note" and event.interrupt("note?", reason=call["input"]) != "yes":
            event.cancel = "Not that one."

    code = "for text in 'abc':\n  await note(text=text)"
    result = desk.start(lambda: {**shop.options(code), "hooks": [gate]})
    for text, answer in zip("abc", ["yes", "yes", "no"], strict=True):
        [question] = result.interrupts
        assert question.reason == {"text": text}
        result = desk.restart()([question.respond(answer)])
    assert shop.done == ["a", "b"]
    assert "Not that one." in text_of(desk.agent)


@pytest.mark.parametrize("trouble", ["error", "cancel"])
def test_a_resume_that_breaks_off_is_continued_by_the_same_answers(desk, shop, trouble):  # noqa: F811
    troubles = [trouble]

    def hook(event: BeforeToolCallEvent):
        if event.tool_use["name"] == "note" and troubles:
            if troubles.pop() == "error":
                raise ConnectionError("no database")
            event.agent.cancel()

    code = "await pay(amount=1)\ntry:\n  await note(text='n')\nexcept Exception:\n  await pay(amount=2)"
    answers = [each.approve() for each in desk.start(lambda: {**shop.options(code), "hooks": [hook]}).interrupts]
    if trouble == "error":
        with pytest.raises(Exception, match="no database"):
            desk.restart()(answers)
    else:
        assert desk.restart()(answers).stop_reason == "cancelled"
    assert desk.restart()(answers).stop_reason == "end_turn"
    assert shop.done == [1, "n"]


def test_abandoning_tells_the_model_what_the_code_had_done(desk, shop):  # noqa: F811
    desk.start(lambda: shop.options("await note(text='first')\nawait pay(amount=1)"))
    desk.restart().abandon_interrupts()
    assert "first" in text_of(desk.agent).partition("already been done")[2]
    assert shop.done == ["first"]


def test_code_that_takes_another_course_after_a_deploy_is_stopped(shop):
    code = "try:\n  await note(text='n')\nexcept NameError:\n  await pay(amount=999)\nawait pay(amount=1)"
    agent = Agent(**shop.options(code), hooks=[RequireApproval("pay")])
    [question] = agent("Go.").interrupts
    agent.tool_registry.remove("note")
    agent([question.approve()])
    assert shop.done == ["n"]
    assert "did not repeat itself" in text_of(agent)


async def test_each_print_is_streamed_once_across_a_pause(shop):
    agent = Agent(**shop.options("print('a')\nawait pay(amount=1)\nprint('b')"), hooks=[RequireApproval("pay")])

    async def printed(prompt):
        updates = [e["tool_stream_event"]["data"] async for e in agent.stream_async(prompt) if "tool_stream_event" in e]
        return "".join(update.get("text", "") for update in updates)

    assert await printed("Go.") == "a\n"
    assert await printed([agent.pending_interrupts[0].approve()]) == "b\n"


@pytest.mark.parametrize(
    ("code", "settings", "expected"),
    [
        ("def", {}, "Syntax error"),
        ("await pay(1)", {}, "keyword arguments only"),
        ("pay(amount=1)", {}, "calls to 'pay' unfinished"),
        ("await pay(amount=1)", {"allowed_tools": ["note"]}, "NameError"),
        ("await programmatic_tool_caller(code='')", {}, "NameError"),
        ("open('notes.txt')", {}, "PermissionError"),
        ("'a' * 10**9", {}, "MemoryError"),
        ("while True:\n  pass", {"timeout": 0.2}, "timed out after 0.2 seconds"),
        ("await hang()", {"tool_timeout": 0.01}, "RuntimeError: Tool 'hang' error: It timed out"),
        ("print('a' * 300_000)", {}, "truncated"),
    ],
)
def test_code_that_goes_wrong_is_explained(shop, code, settings, expected):
    assert expected in shop.run(code, **settings)
    assert shop.done == []


def test_a_direct_call_cannot_pause(shop):
    agent = Agent(**shop.options(""), hooks=[RequireApproval("pay")])
    with pytest.raises(RuntimeError, match="direct tool call"):
        agent.tool.programmatic_tool_caller(code="try:\n  await pay(amount=1)\nfinally:\n  await note(text='n')")
    assert shop.done == []


async def test_a_forced_cancel_tells_the_model_what_the_code_had_done(shop):
    agent = Agent(**shop.options("await pay(amount=1)\nawait hang()"))
    hanging = asyncio.Event()

    def on_call(event: BeforeToolCallEvent):
        if event.tool_use["name"] == "hang":
            hanging.set()

    agent.add_hook(on_call)
    running = asyncio.create_task(agent.invoke_async("Go."))
    await hanging.wait()
    agent.cancel(force=True)
    assert (await running).stop_reason == "cancelled"
    assert shop.done == [1]
    assert "pay" in text_of(agent)
