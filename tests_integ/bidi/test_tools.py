import asyncio
import json

import pytest

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.session import FileSessionManager
from strands.testing import ScriptedModel, tool_call
from strands.types._events import ToolStreamEvent

PAY = ("pay", '{"amount": 5}')


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool(context=True)
    def pay(amount: int, tool_context: ToolContext) -> str:
        """Pay."""
        paid.append(amount)
        return f"paid for {tool_context.invocation_state.get('user')}"

    return pay


async def outputs(server, agent, *calls):
    """Have the model make calls, and return what it is told of each."""
    await agent.send("go")
    await server.heard()
    await server.respond(calls)
    return [json.loads(item["output"])[0]["text"] for item in await server.items()]


async def test_results_come_back_together_and_are_retold_once(server, pay):
    agent = server.agent(tools=[pay])
    await agent.start({"user": "Ann"})
    found, missing = await outputs(server, agent, PAY, ("absent", ""))
    await agent.stop()
    assert found == "paid for Ann" and "absent" in missing
    async with agent:
        await agent.send("again")
        kinds = [item["type"] for item in await server.items()]
    assert kinds == ["message", *["function_call"] * 2, *["function_call_output"] * 2, "message"]


async def test_a_hook_cancels_a_call(server, pay, paid):
    def refuse(event: BeforeToolCallEvent):
        event.cancel_tool = "tool rejected"

    async with server.agent(tools=[pay], hooks=[refuse]) as agent:
        assert await outputs(server, agent, PAY) == ["tool rejected"]
    assert paid == []


def ask(event: BeforeToolCallEvent):
    event.interrupt("approve")


def swallow(event: BeforeToolCallEvent):
    try:
        event.interrupt("approve")
    except BaseException:
        return


@pytest.mark.parametrize("gate", [ask, swallow, RequireApproval("pay")])
async def test_a_question_that_nobody_can_answer_keeps_the_tool_from_running(server, pay, paid, gate):
    async with server.agent(tools=[pay], hooks=[gate]) as agent:
        for _ in range(2):
            [told] = await outputs(server, agent, PAY)
            assert "cannot ask" in told
            await server.respond()
    assert paid == []


async def test_an_approval_rule_covers_sub_agents(server, pay, paid):
    @tool
    def delegate() -> str:
        """Hand the job on."""
        return str(Agent(model=ScriptedModel([tool_call("pay", amount=5), "ok"]), tools=[pay])("go"))

    async with server.agent(tools=[delegate], hooks=[RequireApproval("pay")]) as agent:
        assert "cannot ask" in (await outputs(server, agent, ("delegate", "{}")))[0]
    assert paid == []


async def test_broken_arguments_and_interrupted_responses_run_nothing(server, pay, paid):
    async with server.agent(tools=[pay]) as agent:
        assert "did not run" in (await outputs(server, agent, ("pay", '{"amount": 5')))[0]
        await server.until(agent)
        await server.finish([PAY], status="cancelled")
        assert [event["type"] for event in await server.until(agent)] == ["bidi_response_stop"]
    assert paid == []


async def test_talk_goes_on_while_a_tool_runs_and_cancel_waits_for_it(server):
    release = asyncio.Event()

    @tool
    async def slow():
        """Wait."""
        await release.wait()
        yield "late"

    async with server.agent(tools=[slow]) as agent:
        await server.heard("session.update")
        await server.respond([("slow", "{}")])
        await server.until(agent)
        await server.respond(text=["Still here"])
        assert (await server.until(agent))[-2].text == "Still here"
        await asyncio.to_thread(agent.cancel)
        release.set()
        progress, *_, results, last = [event async for event in agent.receive()]
    assert results["message"]["content"][0]["toolResult"]["content"] == [{"text": "late"}]
    assert isinstance(progress, ToolStreamEvent) and progress["tool_stream_event"]["data"] == "late"
    assert last["type"] == "bidi_connection_stop"


def test_a_direct_call_is_gated_too(server, pay, paid):
    agent = server.agent(tools=[pay])
    assert agent.tool.pay(amount=1)["status"] == "success"
    agent.add_hook(ask)
    with pytest.raises(RuntimeError):
        agent.tool.pay(amount=2)
    assert paid == [1]


async def test_tool_calls_survive_a_session(server, pay, tmp_path):
    def build():
        return server.agent(tools=[pay], session_manager=FileSessionManager("s", str(tmp_path)))

    async with build() as agent:
        await outputs(server, agent, PAY)
    assert build().messages == agent.messages
