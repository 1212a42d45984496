"""What holds for all providers of the OpenAI family, each through its real SDK."""

import asyncio
import gc
import json
import subprocess
import sys
import threading

import pytest

from strands import Agent
from strands.types.exceptions import ContextWindowOverflowException, ModelThrottledException
from tests_integ.providers.comparison import HI, PARCEL, TOOL, WITH_CLOCK, after_call, ask, failure
from tests_integ.providers.wires import WIRES, Turn, tool_results
from tests_integ.servers.http import PATIENCE, Reply
from tests_integ.vendors.content import PDF, PNG, Parcel, assistant, result, user


@pytest.fixture(params=WIRES)
def wire(request):
    return WIRES[request.param]


async def sent(wire, server, messages):
    server.respond = wire.answering(Turn("Yes"))
    await ask(wire.build(server.url), messages)
    return server.requests[-1].json


def test_repeated_sync_calls_work_and_leave_no_connection(wire, server):
    server.respond = wire.answering(Turn("Yes"))
    model = wire.build(server.url)
    assert [asyncio.run(ask(model))["text"] for _ in range(3)] == ["Yes"] * 3
    if wire in (WIRES["sagemaker"], WIRES["llamaapi"]):  # Their blocking clients live as long as the model.
        del model
        gc.collect()
    assert server.all_closed()


@pytest.mark.parametrize("how", ["close", "cancel"])
async def test_leaving_a_reply_early_hangs_up(wire, server, how):
    left, heard = threading.Event(), asyncio.Event()

    def respond(request):
        whole = wire.reply(Turn("A long answer"), request)
        chunks = list(whole.chunks)

        def stalling():
            yield from chunks[:-2]
            left.wait(PATIENCE)
            yield chunks[-2]

        return Reply(stalling(), whole.content_type)

    async def listen(events):
        async for event in events:
            if "contentBlockDelta" in event:
                heard.set()
                if how == "close":
                    return await events.aclose()

    server.respond = respond
    model = wire.build(server.url)
    listening = asyncio.create_task(listen(model.stream(HI)))
    await asyncio.wait_for(heard.wait(), PATIENCE)
    if how == "cancel":
        listening.cancel()
    await asyncio.wait([listening])
    left.set()
    assert listening.cancelled() or listening.exception() is None
    assert await asyncio.to_thread(server.all_closed)


@pytest.mark.parametrize("moment", ["before the reply", "within it"])
def test_cancelling_the_agent_ends_a_wait_for_a_silent_server(wire, server, moment):
    returned = threading.Event()

    def stall():
        threading.Timer(0.05, agent.cancel).start()  # Once the client is waiting.
        returned.wait(PATIENCE)

    def stalling(chunks):
        yield from chunks[:-2]
        stall()

    def respond(request):
        if moment == "before the reply":
            stall()
        whole = wire.reply(Turn("A long answer"), request)
        return Reply(stalling(list(whole.chunks)), whole.content_type)

    server.respond = respond
    agent = Agent(model=wire.build(server.url), callback_handler=None)
    try:
        assert agent("Hi").stop_reason == "cancelled"
    finally:
        returned.set()
    assert len(server.requests) == 1


@pytest.mark.parametrize("arguments", ['{"city": ', "{'city': 'Lund'}", "[1]"])
async def test_arguments_come_as_the_model_wrote_them(wire, server, arguments):
    server.respond = wire.answering(Turn(calls=[("callone", "weather", arguments)]))
    reply = await ask(wire.build(server.url), tool_specs=TOOL)
    assert reply["calls"] == [{"toolUseId": "callone", "name": "weather", "input": arguments}]


async def test_an_empty_result_still_answers_its_call(wire, server):
    assert tool_results(await sent(wire, server, after_call(result("a")))) == [""]


async def test_results_follow_their_calls_directly(wire, server):
    body = json.dumps(await sent(wire, server, WITH_CLOCK))
    assert body.index("dry") < body.index("It is noon")


async def test_no_text_is_lost(wire, server):
    body = json.dumps(await sent(wire, server, [user("w1", "w2"), assistant("w3", "w4"), user("w5")]))
    assert all(f"w{number}" in body for number in range(1, 6))


@pytest.mark.parametrize("block", [PNG, PDF, {"hologram": {}}], ids=["image", "document", "unknown"])
async def test_a_block_is_sent_or_refused_but_never_dropped(wire, server, block):
    (kind,) = block
    if kind == "hologram" or (kind == "document" and wire in (WIRES["writer"], WIRES["llamaapi"])):
        with pytest.raises(TypeError, match=f"content_type=<{kind}>"):
            await sent(wire, server, [user("Look", block)])
    else:
        assert ";base64,AQI=" in json.dumps(await sent(wire, server, [user("Look", block)]))


async def test_a_result_that_cannot_be_sent_becomes_a_note(wire, server):
    (text,) = tool_results(await sent(wire, server, after_call(result("a", {"text": "dry"}, {"hologram": {}}))))
    assert "dry" in text and "hologram content" in text


@pytest.mark.parametrize("provider", [name for name in WIRES if name != "llamaapi"])
async def test_cached_tokens_and_reasoning_are_reported(provider, server):
    server.respond = WIRES[provider].answering(Turn("Yes", thought="Let me see", cached=8))
    reply = await ask(WIRES[provider].build(server.url))
    assert (reply["thought"], reply["text"], reply["cacheReadInputTokens"]) == ("Let me see", "Yes", 8)


async def structured(wire, server, turn):
    def respond(request):
        by_tool = request.json.get("tools") and isinstance(turn, Turn)
        return wire.answering(Turn(calls=[("callone", "Parcel", turn.text)]) if by_tool else turn)(request)

    server.respond = respond
    return [event async for event in wire.build(server.url).structured_output(Parcel, HI)][-1]["output"]


async def test_structured_output(wire, server):
    assert await structured(wire, server, Turn(PARCEL)) == Parcel(city="Lund", kilos=2)
    with pytest.raises(ValueError, match="kilos"):
        await structured(wire, server, Turn('{"city": "Lund", "kilos": 0}'))


@pytest.mark.parametrize(
    ("reply", "raised"),
    [
        (failure(429, "Slow down"), ModelThrottledException),
        (failure(400, "This model's maximum context length is 8 tokens"), ContextWindowOverflowException),
    ],
)
async def test_errors_that_the_agent_can_act_on(wire, server, reply, raised):
    if wire is WIRES["sagemaker"]:
        body = {"Message": reply.chunks[0].decode(), "OriginalStatusCode": reply.status}
        reply = Reply([json.dumps(body).encode()], status=424, headers={"x-amzn-errortype": "ModelError"})
    with pytest.raises(raised):
        await structured(wire, server, reply)
    with pytest.raises(raised):
        await ask(wire.build(server.url))


def test_a_missing_extra_names_the_install_command():
    script = """if True:
        import sys, strands.models
        sys.modules.update(dict.fromkeys(["openai", "litellm", "mistralai", "writerai", "llama_api_client"]))
        for name in "OpenAI OpenAIResponses LiteLLM Mistral Writer LlamaAPI LlamaCpp SageMakerAI".split():
            try:
                getattr(strands.models, name + "Model")
            except ImportError as error:
                print(str(error).partition("pip install ")[2])
    """
    commands = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    extras = ("openai", "openai", "litellm", "mistral", "writer", "llamaapi")
    assert commands == [f"'strands-agents[{extra}]'" for extra in extras]
