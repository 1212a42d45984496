"""Results, paging, filters, changing tools and tasks, against the server that sends what it is told to."""

import base64
import queue
import re
from datetime import timedelta

import pytest
from mcp import ClientSession
from mcp.types import ElicitResult

from strands.tools.mcp import MCPAgentTool, MCPClient, MCPCreateTaskResult
from strands.tools.mcp._compat import MCP_V2
from strands.types.exceptions import MCPClientInitializationError
from tests_integ.mcp.shop import WIRE_SERVER, eventually, seen, stdio, text_of, wire_client

NEWEST = ["modern"] if MCP_V2 else []
ALL_TOOLS = ["reply", "seen", "silent", "job", "grow", "garble"]
BRACES = base64.b64encode(b"{}").decode()
DONE = {"status": "completed", "result": {"content": [{"type": "text", "text": "done"}]}}
QUESTION = {"method": "elicitation/create", "params": {"message": "?", "requestedSchema": {"type": "object"}}}

needs_v2 = pytest.mark.skipif(not MCP_V2, reason="the tasks extension needs mcp 2.x")


@pytest.fixture(scope="module")
def client():
    with wire_client(application_name="till", application_version="3", meta={"tenant": "a"}) as client:
        yield client


def embedded(**fields):
    return {"type": "resource", "resource": {"uri": "file:///a", **fields}}


def unreadable(kind):
    return {"text": f"[The tool returned a resource that cannot be passed on: file:///a ({kind})]"}


def image(kind):
    return {"image": {"format": kind, "source": {"bytes": b"{}"}}}


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ({"type": "image", "data": BRACES, "mimeType": "IMAGE/JPG; q=1"}, [image("jpeg")]),
        (
            {"type": "image", "data": BRACES, "mimeType": "image/bmp"},
            [{"text": "[The tool returned an unreadable image: image/bmp]"}],
        ),
        (
            {"type": "audio", "data": BRACES, "mimeType": "audio/wav"},
            [{"text": "[The tool returned audio that cannot be passed on: audio/wav]"}],
        ),
        (
            {"type": "resource_link", "name": "q1", "uri": "repo://q1"},
            [{"text": '[The tool returned a link to a resource: {"name": "q1", "uri": "repo://q1"}]'}],
        ),
        (embedded(text="hi"), [{"text": "hi"}]),
        (embedded(blob=BRACES, mimeType="text/csv"), [{"text": "{}"}]),
        (embedded(blob=BRACES, mimeType="application/ld+json"), [{"text": "{}"}]),
        (embedded(blob=BRACES, mimeType="image/png"), [image("png")]),
        (embedded(blob=BRACES, mimeType="application/pdf"), [unreadable("application/pdf")]),
        (embedded(blob="a", mimeType="text/plain"), [unreadable("text/plain")]),
    ],
)
def test_content_is_translated(client, block, expected):
    result = client.call_tool_sync("t1", "reply", {"result": {"content": [block]}})
    assert (result["status"], result["content"]) == ("success", expected)


def test_a_result_keeps_its_verdict_and_metadata(client):
    reply = {"content": [], "isError": True, "_meta": {"cost": 1}, "structuredContent": {}}
    result = client.call_tool_sync("t1", "reply", {"result": reply})
    assert (result["status"], result["metadata"], result["structuredContent"]) == ("error", {"cost": 1}, {})


def test_structured_content_alone_reaches_the_model(client):
    result = client.call_tool_sync("t1", "reply", {"result": {"content": [], "structuredContent": {"total": 3}}})
    assert result["content"] == [{"text": '{"total": 3}'}]


def test_protocol_errors_become_results(client):
    refusal = client.call_tool_sync("t1", "reply", {"error": {"code": -1, "message": "no"}})
    assert refusal == {"toolUseId": "t1", "status": "error", "content": [{"text": "Tool execution failed: no"}]}
    sign_in = {"code": -32042, "message": "sign in", "data": {"elicitations": [{"url": "here"}]}}
    result = client.call_tool_sync("t1", "reply", {"error": sign_in})
    assert text_of(result) == 'MCP Elicitation required: [sign in] with data [{"url": "here"}]'


def test_a_stray_print_in_the_server_does_no_harm(client):
    assert text_of(client.call_tool_sync("t1", "garble")) == "plain"


def test_the_server_learns_the_clients_name_and_meta(client):
    client.call_tool_sync("t1", "reply")
    client.call_tool_sync("t2", "reply", meta={"own": 1})
    assert [call["_meta"] for call in seen(client, "tools/call")[-2:]] == [{"tenant": "a"}, {"own": 1}]
    assert seen(client, "initialize")[0]["clientInfo"] == {"name": "till", "version": "3"}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"allowed": ["reply"]}, ["p_reply"]),
        ({"allowed": ["p_reply", "re", re.compile("ply")]}, []),
        ({"allowed": [re.compile("se")]}, ["p_seen"]),
        ({"allowed": []}, []),
        ({"allowed": ["reply", "seen"], "rejected": [lambda tool: tool.tool_name == "p_seen"]}, ["p_reply"]),
    ],
)
def test_filters_see_the_servers_names(client, filters, expected):
    page = client.list_tools_sync(prefix="p", tool_filters=filters)
    assert ([tool.tool_name for tool in page], page.pagination_token) == (expected, "1")


async def test_a_provider_loads_every_page_and_stops_with_its_last_consumer():
    client = wire_client(prefix="p", tool_filters={"rejected": ["reply", "seen"]})
    for consumer in "ab":
        client.add_consumer(consumer)
        assert [tool.tool_name for tool in await client.load_tools()] == ["p_silent", "p_job", "p_grow", "p_garble"]
    client.remove_consumer("a")
    assert [tool.tool_name for tool in client.list_tools_sync(prefix="", tool_filters={})] == ["reply", "seen"]
    client.remove_consumer("b")
    with pytest.raises(MCPClientInitializationError):
        client.list_tools_sync()


async def test_a_provider_leaves_a_with_block_its_connection(client):
    client.add_consumer("a")
    await client.load_tools()
    client.remove_consumer("a")
    assert client.list_tools_sync()
    with pytest.raises(MCPClientInitializationError, match="currently running"):
        client.start()


async def test_a_repeated_cursor_ends_the_list(caplog):
    with wire_client("endless") as client:
        assert [tool.tool_name for tool in await client.load_tools()] == ALL_TOOLS[:4]
    assert "repeats a page cursor" in caplog.text


@pytest.mark.parametrize("flags", [[], NEWEST])
@pytest.mark.parametrize("from_the_start", [True, False])
async def test_changed_tools_are_listed_anew(flags, from_the_start):
    changes = queue.Queue()

    def on_change(before, tools):
        changes.put((before, [tool.tool_name for tool in tools], text_of(client.call_tool_sync("t", "reply"))))

    with wire_client(*flags, on_tools_changed=on_change if from_the_start else None) as client:
        await client.load_tools()
        if not from_the_start:
            client.on_tools_changed = on_change
        client.call_tool_sync("t1", "grow")
        assert changes.get(timeout=60) == (ALL_TOOLS, [*ALL_TOOLS, "extra"], "plain")
        assert (await client.load_tools())[-1].tool_name == "extra"


def test_a_subclass_decides_what_the_model_reads():
    class Shouting(MCPClient):
        def map_mcp_content_to_tool_result_content(self, content):
            return {"text": content.text.upper()}

    with Shouting(stdio(WIRE_SERVER)) as client:
        assert text_of(client.call_tool_sync("t1", "reply")) == "PLAIN"


@pytest.fixture
def with_tasks():
    async def accept(context, params):
        return ElicitResult(action="accept", content={"n": 1})

    with wire_client(*NEWEST, tasks_config={}, elicitation_callback=accept) as client:
        client.list_tools_sync("1")
        yield client


@pytest.mark.parametrize(
    ("last", "status", "text"),
    [
        (DONE, "success", "done"),
        ({"status": "failed", "statusMessage": "no", "error": {"code": 1, "message": "no"}}, "error", "no"),
        ({"status": "cancelled"}, "error", "Task t1 cancelled"),
    ],
)
def test_a_task_is_followed_to_its_end(with_tasks, last, status, text):
    result = with_tasks.call_tool_sync("c", "job", {"steps": [{}, {}, last]})
    assert (result["status"], text_of(result)) == (status, text)


def test_a_task_that_takes_too_long_is_cancelled(with_tasks):
    result = with_tasks.call_tool_sync("c", "job", {"steps": [{}]}, timedelta(seconds=0.5))
    assert "Task t1 timed out after 0.5 seconds" in text_of(result)
    assert result["outcomeUnknown"]
    assert eventually(lambda: seen(with_tasks, "tasks/cancel"))[0]["taskId"] == "t1"


@needs_v2
def test_a_tasks_question_is_answered_once(with_tasks):
    asking = {"status": "input_required", "inputRequests": {"q": QUESTION}}
    assert text_of(with_tasks.call_tool_sync("c", "job", {"steps": [asking, asking, DONE]})) == "done"
    (update,) = seen(with_tasks, "tasks/update")
    assert update["inputResponses"] == {"q": {"action": "accept", "content": {"n": 1}}}


@needs_v2
def test_a_program_can_follow_a_task_by_itself(with_tasks):
    handle = with_tasks.submit_tool_sync("job", {"steps": [{}, DONE, {"status": "completed"}]})
    assert isinstance(handle, MCPCreateTaskResult)
    assert with_tasks.get_task_sync(handle.task_id).status == "working"
    assert with_tasks.update_task_sync(handle.task_id, {"q": ElicitResult(action="decline")}).result_type == "complete"
    assert with_tasks.get_task_sync(handle.task_id).result.content[0].text == "done"
    assert with_tasks.cancel_task_sync(handle.task_id).result_type == "complete"
    with pytest.raises(ValueError, match="must have result"):
        with_tasks.get_task_sync(handle.task_id)


def test_task_operations_need_to_be_turned_on(client):
    with pytest.raises(RuntimeError, match="tasks_config"):
        client.submit_tool_sync("job")


async def test_a_package_can_run_its_own_session_with_an_unstarted_client():
    """As temporalio-strands-agents does, by private names."""
    client = wire_client(prefix="p", tool_filters={"allowed": ["reply"]})
    async with (
        client._transport_callable() as (reader, writer, *_),
        ClientSession(reader, writer, elicitation_callback=client._elicitation_callback) as session,
    ):
        await session.initialize()
        tools = [
            MCPAgentTool(tool, client, f"{client._prefix}_{tool.name}") for tool in (await session.list_tools()).tools
        ]
        reply = await session.call_tool("reply", {})
    kept = [tool.tool_name for tool in tools if client._should_include_tool_with_filters(tool, client._tool_filters)]
    assert kept == ["p_reply"]
    assert text_of(client._handle_tool_result("t1", reply)) == "plain"
    assert text_of(client._handle_tool_execution_error("t1", OSError("gone"))) == "Tool execution failed: gone"
