"""Choosing, running, cancelling and delivering background tasks."""

import asyncio
import contextlib
import threading

import pytest
from pydantic import BaseModel

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import AfterInvocationEvent, AfterToolCallEvent, BeforeToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.testing import ScriptedModel, tool_call
from strands.tools.tools import PythonAgentTool
from tests.background_tasks.office import (
    MANAGE,
    Office,
    deliveries,
    model_that_calls,
    outcomes,
    results,
    session_in,
    tracked,
    wait_until,
)

FLAG = "_background_execution"
PAY = tool_call("pay", amount=5)


@tool
def echo(text: str = "hi") -> str:
    """Echo."""
    return text


@tool
async def hang() -> str:
    """Never end."""
    await asyncio.Event().wait()


def agent_for(*calls, tools=(echo, hang), **config):
    return Agent(model=model_that_calls(*calls), tools=list(tools), background_tasks=config, callback_handler=None)


def with_schema(schema):
    spec = {"name": "odd", "description": "Odd.", "inputSchema": {"json": schema}}
    return PythonAgentTool("odd", spec, lambda tool_use, **_: {"status": "success", "content": []})


@pytest.mark.parametrize(
    ("config", "flag", "is_offered", "is_task"),
    [
        ({}, {FLAG: True}, True, True),
        ({}, {FLAG: False}, True, False),
        ({}, {}, True, False),
        ({"always": [echo]}, {FLAG: False}, False, True),
        ({"always": ["*"]}, {}, False, True),
        ({"always": ["*"], "never": ["echo"]}, {FLAG: True}, False, False),
        ({"never": ["*"], "agentic": ["echo"]}, {FLAG: True}, True, True),
        ({"agentic": ["hang"]}, {FLAG: True}, False, False),
    ],
)
def test_the_settings_and_the_flag_choose_the_background(config, flag, is_offered, is_task):
    agent = agent_for(tool_call("echo", **flag), **config)
    agent("Go.")
    offered = {spec["name"]: spec["inputSchema"]["json"] for spec in agent.model.requests[0]["tool_specs"]}
    assert (FLAG in offered["echo"]["properties"], FLAG in offered[MANAGE]["properties"]) == (is_offered, False)
    assert FLAG not in echo.tool_spec["inputSchema"]["json"]["properties"]
    assert outcomes(agent) == ([("completed", "hi")] if is_task else [])
    assert results(agent)[-1]["content"][-1] == {"text": "hi"}


def test_a_flag_that_is_no_boolean_runs_nothing():
    agent = agent_for(tool_call("hang", **{FLAG: "true"}))
    agent("Go.")
    assert "must be a boolean" in results(agent)[0]["content"][0]["text"]


@pytest.mark.parametrize(
    ("config", "tools", "message"),
    [
        ({"always": "echo"}, [], "must be a list"),
        ({"always": [3]}, [], "is neither"),
        ({"always": [echo], "never": ["echo"]}, [], "as both"),
        ({"max_concurrency": 0}, [], "max_concurrency"),
        ({"timeout": float("nan")}, [], "timeout"),
        ({}, [with_schema({"properties": {FLAG: {"type": "string"}}})], "reserved parameter"),
        ({"agentic": ["odd"]}, [with_schema({"anyOf": [{"type": "object"}]})], "no plain object"),
        ({"always": ["boss"]}, [Agent(name="boss", model=ScriptedModel([])).as_tool(delegate=True)], "cannot run in"),
    ],
)
def test_bad_settings_are_refused(config, tools, message):
    with pytest.raises(TypeError, match=message):
        agent_for(tools=tools, **config)


def test_a_misspelled_setting_is_reported():
    with pytest.warns(UserWarning, match="time_out"):
        agent_for(time_out=3)


def test_an_agent_can_be_built_from_the_tools_of_another():
    first = agent_for()
    second = agent_for(tools=first.tool_registry.registry.values())
    assert second.tool_registry.registry[MANAGE] is not first.tool_registry.registry[MANAGE]


@pytest.mark.parametrize("way", ["sync", "async", "stream"])
def test_the_model_goes_on_and_the_result_joins_its_reply(office, way):
    def reply(messages):
        assert office.paid == []
        return "Waiting."

    async def read(stream):
        return [event async for event in stream][-1]["result"]

    agent = office.open(PAY)
    agent.model = ScriptedModel([PAY, reply, "Paid."])
    agent.callback_handler = lambda **event: event.get("data") == "Waiting." and office.proceed.set()
    office.proceed.clear()
    calls = {"async": lambda: agent.invoke_async("Go."), "stream": lambda: read(agent.stream_async("Go."))}
    result = agent("Go.") if way == "sync" else asyncio.run(calls[way]())

    assert str(result) == "Paid.\n"
    messages = office.restart().messages
    assert [message["role"] for message in messages] == ["user", "assistant"] * 3
    (task,) = deliveries(office.agent)
    call = {"name": MANAGE, "toolUseId": task["task_id"], "input": {"mode": "get", "task_id": task["task_id"]}}
    assert messages[3]["content"] == [{"text": "Waiting."}, {"toolUse": call}]
    assert f"Task ID: {task['task_id']}\n" in results(agent)[0]["content"][0]["text"]
    assert office.agent.state.get() == {}


def test_hooks_and_middleware_see_a_task_once():
    seen = []

    def before(event: BeforeToolCallEvent):
        seen.append("before")
        event.tool_use["input"]["text"] = "changed"

    def after(event: AfterToolCallEvent):
        seen.append(event.result["content"])

    def ended(event: AfterInvocationEvent):
        seen.append("ended")

    agent = agent_for(tool_call("echo"), always=["*"])
    for hook in (before, after, ended):
        agent.add_hook(hook)
    agent.add_middleware(ExecuteToolStage.Input, lambda context: seen.append("middleware") or context)
    agent("Go.")
    assert seen == ["before", "middleware", [{"text": "changed"}], "ended"]


def test_middleware_cannot_move_a_foreground_tool_to_the_background():
    agent = agent_for(tool_call("echo"), always=["echo"], never=["hang"])
    agent.add_middleware(ExecuteToolStage.Input, lambda context: context.replace(tool=hang))
    agent("Go.")
    assert "cannot run in the background" in deliveries(agent)[0]["error"]["message"]


def test_events_reach_the_callback_handler_and_errors_the_model():
    @tool
    async def report():
        """Report."""
        yield "half"
        raise ValueError("No paper.")

    updates = []
    agent = agent_for(tool_call("report"), tools=[report], always=["*"])
    agent.callback_handler = lambda **event: updates.append(event.get("tool_stream_event", {}).get("data"))
    agent("Go.")
    assert "half" in updates
    assert deliveries(agent)[0]["error"] == {"type": "tool_error", "message": "No paper."}


def test_only_so_many_tasks_run_at_once():
    running = set()
    counts = []

    @tool
    async def work(number: int) -> str:
        """Work."""
        running.add(number)
        counts.append(len(running))
        while len(tracked(agent)) < 5 and len(counts) < 5:
            await asyncio.sleep(0.001)
        await asyncio.sleep(0.01)
        running.remove(number)
        return "done"

    agent = agent_for(*[tool_call("work", number=n) for n in range(5)], tools=[work], always=["*"], max_concurrency=2)
    agent("Go.")
    assert (max(counts), outcomes(agent)) == (2, [("completed", "done")] * 5)


def test_a_timeout_says_that_the_tool_may_have_had_its_effect():
    agent = agent_for(tool_call("hang"), always=["*"], timeout=0.02)
    agent("Go.")
    (task,) = deliveries(agent)
    assert (task["status"], task["error"]["type"]) == ("failed", "timeout")
    assert "may have taken effect" in task["text"]


def test_the_timeout_also_holds_after_an_answer():
    @tool(context=True)
    async def ask(tool_context: ToolContext) -> str:
        """Ask."""
        tool_context.interrupt("sure")
        await asyncio.Event().wait()

    agent = agent_for(tool_call("ask"), tools=[ask], always=["*"], timeout=0.5)
    (question,) = agent("Go.").interrupts
    assert agent([question.respond("yes")]).stop_reason == "end_turn"
    assert deliveries(agent)[0]["error"]["type"] == "timeout"


def test_the_model_lists_reads_and_cancels_a_task():
    def manage(mode):
        return lambda messages: tool_call(MANAGE, mode=mode, task_id=tracked(agent)[0]["task_id"])

    agent = agent_for(always=["*"])
    unknown = tool_call(MANAGE, mode="get", task_id="nope")
    agent.model.turns = [tool_call("hang"), unknown, manage("list"), manage("get"), manage("cancel"), "Ok.", "Ok."]
    agent("Go.")
    _, missing, listed, read, cancelled, delivered = (result["content"][0] for result in results(agent))
    assert "was not found" in missing["text"]
    assert [row["tool_name"] for row in listed["json"]["tasks"]] == ["hang"]
    assert cancelled["json"] == {"task_id": read["json"]["task_id"], "status": "cancelled"}
    assert delivered["json"]["status"] == "cancelled"


@pytest.mark.parametrize("with_tasks", [False, True])
def test_a_cancel_ends_the_wait_and_reaches_tasks_only_if_told_to(office, with_tasks):
    def cancel_when_waiting():
        wait_until(lambda: len(agent.messages) == 4 and office.started.is_set())
        agent.cancel(cancel_background_tasks=with_tasks)

    agent = office.open(PAY)
    with office.payments_held():
        threading.Thread(target=cancel_when_waiting).start()
        assert agent("Go.").stop_reason == "end_turn"
        assert [task["status"] for task in tracked(agent)] == ["cancelled" if with_tasks else "working"]
    office.wait_until_free()
    agent("Any news?")
    ((status, text),) = outcomes(office.agent)
    assert status == ("cancelled" if with_tasks else "completed")
    assert text.endswith("paid 5")  # A thread cannot be stopped, and the model has to know what it did.


def test_a_task_that_is_cancelled_in_the_line_never_starts():
    office = Office("memory", None)
    agent = office.open(PAY, tool_call("pay", amount=6), max_concurrency=1, wait_for_completion=False)
    with office.payments_held():
        agent("Go.")
        assert office.started.wait(20)
        with pytest.raises(RuntimeError, match="background tasks are running"):
            agent.load_snapshot(agent.take_snapshot(preset="session"))
        agent.cancel(cancel_background_tasks=True)
    office.wait_until_free()
    assert office.paid == [5]


def test_bytes_in_a_result_outlive_a_restart(tmp_path):
    picture = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}
    proceed = threading.Event()

    @tool
    def draw():
        """Draw."""
        proceed.wait(20)
        return {"status": "success", "content": [picture]}

    def build():
        config = {"always": [draw], "wait_for_completion": False}
        options = {"background_tasks": config, "session_manager": session_in("files", tmp_path)}
        return Agent(model=model_that_calls(tool_call("draw")), tools=[draw], callback_handler=None, **options)

    build()("Go.")
    proceed.set()
    Office.wait_until_free()
    agent = build()
    agent("Any news?")
    assert results(agent)[-1]["content"][-1] == picture


def test_structured_output_is_given_after_the_results():
    class Answer(BaseModel):
        seen: int

    def answer(messages):
        office.proceed.set()
        return tool_call("Answer", seen=len(deliveries(agent)))

    office = Office("memory", None)
    office.proceed.clear()
    agent = office.open()
    agent.model.turns = [PAY, *[answer] * 3]
    assert agent("Go.", structured_output_model=Answer).structured_output == Answer(seen=1)


def test_a_direct_call_stays_in_the_foreground():
    agent = agent_for(always=["*"])
    assert (agent.tool.echo(text="now")["content"], tracked(agent)) == ([{"text": "now"}], [])


def test_tasks_start_in_the_order_of_the_request(office):
    office.open(*[tool_call("pay", amount=amount) for amount in range(6)], max_concurrency=1)("Go.")
    assert office.paid == list(range(6))


def test_a_stateful_model_gets_no_result_for_a_call_that_its_server_has_not_seen():
    class Stateful(ScriptedModel):
        stateful = True

    model = Stateful([tool_call("echo"), "Noted.", "Noted."])
    Agent(model=model, tools=[echo], background_tasks={"always": ["*"]}, callback_handler=None)("Go.")
    last = model.requests[-1]["messages"][-1]
    assert (last["role"], last["content"][-1]) == ("user", {"text": "hi"})
    assert all("toolResult" not in block for block in last["content"])


def test_closing_a_stream_leaves_the_task_to_a_later_call(office):
    async def scenario():
        async with contextlib.aclosing(agent.stream_async("Go.")) as events:
            async for event in events:
                if event.get("data") == "Noted.":
                    break
        office.proceed.set()
        return await agent.invoke_async("Any news?")

    agent = office.open(PAY)
    office.proceed.clear()
    assert asyncio.run(scenario()).stop_reason == "end_turn"
    assert (office.paid, outcomes(office.restart())) == ([5], [("completed", "paid 5")])


def test_an_approved_task_that_times_out_is_recorded_as_unknown():
    agent = agent_for(tool_call("hang"), always=["*"], timeout=0.02)
    agent.hooks.add_hook(RequireApproval("hang"))
    (question,) = agent("Go.").interrupts
    agent([question.approve()])

    def recorded():
        return [entry["outcome"] for entry in agent.take_snapshot(preset="session").data["cascade"]["log"]]

    wait_until(lambda: recorded() != ["started"])  # The model is told of the timeout before the tool has stopped.
    assert recorded() == ["unknown"]
