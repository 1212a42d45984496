"""A remote question keeps its rules, whoever the client is."""

import pytest
from a2a.client import ClientConfig

from strands import Agent
from strands.agent.a2a_agent import A2AAgent
from strands.approvals import read_log
from strands.hooks import BeforeAnswerEvent
from strands.multiagent.a2a import A2AServer
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from tests.a2a_local.test_server import answer, client, question_of, send
from tests.approvals.bank import bank
from tests.approvals.office import effects


def refuse_cy(event: BeforeAnswerEvent):
    event.cancel = event.by == "cy" and "Cy is on leave."


@pytest.fixture(params=[0, 2], ids=["top", "nested"])
def http(request, tmp_path, monkeypatch):
    monkeypatch.setenv("OFFICE_EFFECTS", str(tmp_path / "effects"))

    def factory(context_id):
        agent = bank(f"{request.param}-pair-{context_id}", str(tmp_path / "server"), hooks=[refuse_cy])
        agent.description = "Pays."
        return agent

    return client(A2AServer(agent_factory=factory))


def story(tmp_path):
    return [(entry["decision"], entry["by"]) for entry in read_log(tmp_path / "server").items]


def remote(http):
    return A2AAgent(str(http.base_url), name="bank", description="Pays.", client_config=ClientConfig(httpx_client=http))


async def test_the_server_enforces_the_rule(http, tmp_path):
    task = await send(http, "5")
    name = question_of(task)["interruptId"]

    async def vote(**fields):
        part = answer(name, True)
        part["data"]["interruptResponse"].update(fields)
        return await send(http, part, taskId=task["id"], contextId=task["contextId"])

    for fields in ({}, {"by": "eve"}, {"by": "ana", "votes": ["eve"]}):
        refused = await vote(**fields)
        assert (refused["status"]["state"], question_of(refused)["interruptId"]) == ("input-required", name)
        assert "was refused" in refused["status"]["message"]["parts"][-1]["data"]["refused"]
    assert (await vote(by="ana", votes="bo"))["code"] == (await vote(by=7))["code"] == -32602
    voted = await vote(by="ana", votes=["ana"])
    assert (question_of(voted)["strandsCascade"]["votes"], effects()) == ([{"by": "ana", "response": None}], [])
    assert (await vote(by="bo"))["status"]["state"] == "completed"
    assert (effects(), story(tmp_path)[-2:]) == ([5], [("vote", "ana"), ("approve", "bo")])


async def test_a_client_is_refused_and_the_question_stays_open(http, tmp_path):
    agent = remote(http)
    [question] = (await agent.invoke_async("5")).interrupts
    assert question.defaults == {"currency": "EUR"}
    with pytest.raises(PermissionError, match="not among"):
        await agent.invoke_async([question.approve(by="eve")])
    [voted] = (await agent.invoke_async([question.respond(True, by="ana")])).interrupts
    assert (voted.id, voted.approved_by) == (question.id, ["ana"])
    with pytest.raises(PermissionError, match="on leave"):
        await agent.invoke_async([question.approve(by="cy")])
    [again] = agent.pending_interrupts
    assert (again.approved_by, effects()) == (["ana"], [])
    await agent.invoke_async([again.approve(by="bo")])
    assert (effects(), story(tmp_path)) == ([5], [("vote", "ana"), ("refused", "cy"), ("approve", "bo")])


@pytest.mark.parametrize(("last", "paid"), [("approve", [5]), ("reject", [])])
async def test_a_caller_collects_the_votes_across_restarts(http, tmp_path, last, paid):
    def desk():
        session = SnapshotSessionManager("desk", storage=LocalFileStorage(str(tmp_path / "desk")))
        model = ScriptedModel([tool_call("bank", input="5"), "Done."])
        return Agent(model, tools=[remote(http).as_tool()], session_manager=session, callback_handler=None)

    [question] = (await desk().invoke_async("Pay.")).interrupts
    with pytest.raises(PermissionError):
        await desk().invoke_async([question.approve(by="eve")])
    await desk().invoke_async([question.approve(by="ana")])
    [again] = (await desk().invoke_async([question.approve(by="cy")])).interrupts
    assert (again.approved_by, effects()) == (["ana"], [])
    assert (await desk().invoke_async([getattr(again, last)(by="bo")])).stop_reason == "end_turn"
    assert (effects(), story(tmp_path)[-1]) == (paid, (last, "bo"))
