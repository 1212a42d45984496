"""The server's side of the wire, through its ASGI application."""

import asyncio
import subprocess
import sys
import uuid

import httpx
import pytest
from a2a.client import ClientConfig
from a2a.server.tasks import InMemoryTaskStore

from strands import Agent, ToolContext, tool
from strands.agent.a2a_agent import A2AAgent
from strands.multiagent.a2a import A2AServer
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from tests_integ.versions import older_than

A, B = str(uuid.uuid4()), str(uuid.uuid4())  # Early releases of a2a-sdk take no other context id.


@tool(context=True)
def ask(tool_context: ToolContext) -> str:
    """Ask."""
    return tool_context.interrupt("sure?", reason={"n": 1})


def echo(messages):
    first = messages[-1]["content"][0]
    return tool_call("ask") if first.get("text") == "ask" else f"{len(messages)} messages"


def agent(context_id=None, **options):
    return Agent(ScriptedModel([echo] * 5), name="echo", description="Counts.", tools=[ask], **options)


def client(server, framework="starlette"):
    app = getattr(server, f"to_{framework}_app")()
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=server.http_url)


async def rpc(http, method, params):
    body = (await http.post("/", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).json()
    return body.get("result") or body["error"]


async def send(http, *parts, **ids):
    parts = [{"kind": "text", "text": part} if isinstance(part, str) else part for part in parts]
    message = {"role": "user", "messageId": str(uuid.uuid4()), "parts": parts, **ids}
    return await rpc(http, "message/send", {"message": message})


def answer(name, value):
    return {"kind": "data", "data": {"interruptResponse": {"interruptId": name, "response": value}}}


def question_of(task):
    return task["status"]["message"]["parts"][1]["data"]["interrupts"][0]


def text_of(task):
    return "".join(part["text"] for part in task["artifacts"][-1]["parts"])


@pytest.fixture(params=["factory", "single"])
def http(request):
    if request.param == "factory":
        return client(A2AServer(agent_factory=agent, max_contexts=2))
    with pytest.warns(DeprecationWarning, match="single 'agent'"):
        return client(A2AServer(agent(), max_contexts=2))


async def test_contexts_keep_their_own_histories(http):
    texts = [text_of(await send(http, "hi", contextId=name)) for name in (A, B, A, B)]
    assert texts == ["1 messages\n"] * 2 + ["3 messages\n"] * 2


async def test_a_paused_context_outlasts_idle_ones(http):
    task = await send(http, "ask")
    assert [text_of(await send(http, "hi", contextId=name)) for name in (A, B, A)] == ["1 messages\n"] * 3
    done = await send(http, answer(question_of(task)["interruptId"], "yes"), contextId=task["contextId"])
    assert text_of(done) == "3 messages\n"


async def test_refused_messages_leave_the_task_as_it_was():
    http = client(A2AServer(agent_factory=agent))
    task = await send(http, "ask")
    question, ids = question_of(task), {"taskId": task["id"], "contextId": task["contextId"]}
    assert (question["name"], question["reason"]) == ("sure?", {"n": 1})
    good = answer(question["interruptId"], "yes")
    for parts in (["yes"], [answer("other", 1)], [answer(question["interruptId"], None)], [good, "and"]):
        assert (await send(http, *parts, **ids))["code"] == -32602
        assert await rpc(http, "tasks/get", {"id": task["id"]}) == task
    assert (await send(http, good, **ids))["status"]["state"] == "completed"


async def test_cancelling_a_waiting_task_frees_its_context(http):
    task = await send(http, "ask")
    assert (await rpc(http, "tasks/cancel", {"id": task["id"]}))["status"]["state"] == "canceled"
    assert (await send(http, "hi", contextId=task["contextId"]))["status"]["state"] == "completed"


async def test_cancelling_a_task_at_work_stops_its_tool():
    started, stopped = asyncio.Future(), asyncio.Event()

    @tool(context=True)
    async def wait(tool_context: ToolContext) -> str:
        """Wait for ever."""
        started.set_result(tool_context.invocation_state["a2a_request_context"].task_id)
        try:
            return await asyncio.Future()
        finally:
            stopped.set()

    model = ScriptedModel([tool_call("wait")])
    http = client(A2AServer(agent_factory=lambda _: Agent(model, description="Waits.", tools=[wait])))
    sender = asyncio.create_task(send(http, "go"))
    task = {"id": await started}
    while "status" not in await rpc(http, "tasks/get", task):  # A client only learns of a task once it is stored.
        await asyncio.sleep(0.01)
    assert (await rpc(http, "tasks/cancel", task))["status"]["state"] == "canceled"
    await asyncio.wait([sender])
    if not older_than("a2a-sdk", "0.3.23"):  # Those cancel the sender's request too.
        assert sender.result()["status"]["state"] == "canceled"
    assert stopped.is_set()


async def test_a_pause_outlives_a_server_only_with_sessions(tmp_path):
    def with_session(context_id):
        return agent(session_manager=SnapshotSessionManager(context_id, storage=LocalFileStorage(str(tmp_path))))

    def started(factory):
        return A2AServer(agent_factory=factory, task_store=tasks).to_starlette_app()

    tasks = InMemoryTaskStore()
    transport = httpx.ASGITransport(started(with_session))
    remote = A2AAgent(
        "http://example.test", client_config=ClientConfig(httpx_client=httpx.AsyncClient(transport=transport))
    )
    [question] = (await remote.invoke_async("ask")).interrupts
    transport.app = started(agent)
    with pytest.raises(ValueError, match="no open question"):
        await remote.invoke_async([question.respond("yes")])
    transport.app = started(with_session)
    assert str(await remote.invoke_async([question.respond("no")])).strip() == "3 messages"


async def test_media_arrive_as_they_were_sent():
    served = agent()
    http = client(A2AServer(agent_factory=lambda _: served))
    source = {"bytes": b"\x00\xff"}
    blocks = [
        {"text": "look"},
        {"image": {"format": "jpeg", "source": source}},
        {"video": {"format": "three_gp", "source": source}},
        {"audio": {"format": "mp3", "source": source}},
        {"document": {"format": "docx", "name": "plan", "source": source}},
    ]
    await A2AAgent(str(http.base_url), client_config=ClientConfig(httpx_client=http)).invoke_async(blocks)
    assert served.messages[0]["content"] == blocks
    assert "base64" in (await send(http, {"kind": "file", "file": {"bytes": "!"}}))["message"]


@pytest.mark.parametrize("framework", ["starlette", "fastapi"])
async def test_the_card_is_served_under_the_public_path(framework):
    http = client(A2AServer(agent_factory=agent, http_url="https://example.test/team/echo"), framework)
    card = (await http.get("/.well-known/agent-card.json")).json()
    assert (card["name"], card["url"]) == ("echo", "https://example.test/team/echo/")
    assert card["skills"] == [{"id": "ask", "name": "ask", "description": "Ask.", "tags": []}]


def test_bad_arguments_name_the_way_out():
    with pytest.raises(ValueError, match="exactly one"):
        A2AServer()
    with pytest.raises(TypeError, match="goes in agent_factory"):
        A2AServer(agent)
    with pytest.raises(ValueError, match="description cannot be"):
        A2AServer(agent_factory=lambda _: Agent(ScriptedModel([]))).to_starlette_app()
    with pytest.raises(ValueError, match="Pass name="):
        Agent(ScriptedModel([]), tools=[A2AAgent("http://example.test")])


@pytest.mark.parametrize("module", ["agent.a2a_agent", "multiagent.a2a.server"])
def test_a_missing_extra_names_the_install_command(module):
    program = f"import sys; sys.modules['a2a'] = None; import strands.{module}"
    assert (
        "strands-agents[a2a]" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )
