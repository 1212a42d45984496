"""What a client does with a healthy server, over each transport."""

import asyncio
import threading
from datetime import timedelta

import pytest
from mcp.types import ElicitResult

from tests_integ.mcp.shop import eventually, once, text_of


async def answer_slowly(context, params):
    assert params.message == "Who is there?"
    await asyncio.sleep(1.5)  # Longer than the client's silence_timeout.
    return ElicitResult(action="accept", content={"name": "Ada"})


@pytest.fixture(scope="module")
def client(shop):
    with shop.client(elicitation_callback=answer_slowly, silence_timeout=1) as client:
        yield client


def test_tools_are_listed_with_their_specs(client):
    specs = {tool.tool_name: tool.tool_spec for tool in client.list_tools_sync()}
    assert client.server_instructions == "Refund with care."
    assert specs["refund"]["description"] == "Refund an order."
    assert specs["refund"]["inputSchema"]["json"]["required"] == ["order"]
    assert specs["refund"]["outputSchema"]["json"]["required"] == ["result"]
    assert specs["look_up"]["annotations"] == {"readOnlyHint": True}


def test_a_call_gives_text_and_structured_content(client):
    result = client.call_tool_sync("t1", "refund", {"order": "A"})
    result.pop("metadata", None)  # A 2.x server names itself there.
    assert result == {
        "toolUseId": "t1",
        "status": "success",
        "content": [{"text": "refunded A"}],
        "structuredContent": {"result": "refunded A"},
        "isError": False,
    }


def test_a_tool_that_raises_gives_its_own_error(client):
    result = client.call_tool_sync("t1", "broken")
    assert (result["status"], result["isError"]) == ("error", True)


async def test_concurrent_calls_get_their_own_results(client):
    calls = [client.call_tool_async(str(n), "refund", {"order": str(n), "seconds": (9 - n) / 100}) for n in range(10)]
    assert [text_of(result) for result in await asyncio.gather(*calls)] == [f"refunded {n}" for n in range(10)]


def test_prompts_and_resources(client):
    assert [prompt.name for prompt in client.list_prompts_sync().prompts] == ["apology"]
    assert client.get_prompt_sync("apology", {"name": "Bo"}).messages[0].content.text == "Say sorry to Bo"
    (policy,) = client.list_resources_sync().resources
    assert client.read_resource_sync(policy.uri).contents[0].text == "30 days"
    templates = client.list_resource_templates_sync().model_dump(by_alias=True)["resourceTemplates"]
    assert [template["uriTemplate"] for template in templates] == ["shop://orders/{number}"]
    assert client.read_resource_sync("shop://orders/7").contents[0].text == "order 7"


def test_progress_is_reported_and_a_callback_cannot_deadlock_its_client(client):
    steps = []

    async def on_progress(progress, total, message):
        with pytest.raises(RuntimeError, match="cannot wait for its own client"):
            client.list_tools_sync()
        steps.append((progress, total, message))

    client.call_tool_sync("t1", "count", progress_callback=on_progress)
    eventually(lambda: steps == [(1, 2, "step 1"), (2, 2, "step 2")])


async def test_neither_slow_work_nor_a_slow_person_counts_as_silence(client):
    slow = await client.call_tool_async("t1", "refund", {"order": "slow", "seconds": 1.5})
    assert text_of(slow) == "refunded slow"
    assert text_of(await client.call_tool_async("t2", "greet")) == "hello Ada"


def test_arguments_that_cannot_be_written_fail_only_their_own_call(client):
    assert "was not sent" in text_of(client.call_tool_sync("t1", "refund", {"order": "\ud83d"}))
    assert text_of(client.call_tool_sync("t2", "refund", {"order": "B"}, read_timeout_seconds=60)) == "refunded B"


def test_a_signal_stops_the_call_on_both_sides(client, shop):
    signal = threading.Event()
    once(lambda: "signalled" in shop.noted("refunds"), signal.set)
    result = client.call_tool_sync("t1", "refund", {"order": "signalled", "seconds": 600}, cancel_signal=signal)
    assert (result["status"], result["cancelled"]) == ("error", True)
    eventually(lambda: "signalled" in shop.noted("stopped"))

    assert client.call_tool_sync("t2", "refund", {"order": "unsent"}, cancel_signal=signal)["cancelled"]
    assert client.call_tool_sync("t3", "refund", {"order": "next"})["status"] == "success"
    assert "unsent" not in shop.noted("refunds")


async def test_cancelling_the_task_stops_the_call_on_both_sides(client, shop):
    call = asyncio.ensure_future(client.call_tool_async("t1", "refund", {"order": "dropped", "seconds": 600}))
    await asyncio.to_thread(eventually, lambda: "dropped" in shop.noted("refunds"))
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    eventually(lambda: "dropped" in shop.noted("stopped"))


def test_a_timeout_is_an_error_result(client):
    result = client.call_tool_sync("t1", "refund", {"order": "late", "seconds": 600}, timedelta(seconds=0.2))
    assert "timed out" in text_of(result).lower()
    assert "isError" not in result
