"""Connections are kept between requests, and never between different credentials, loops or processes."""

import asyncio
import functools
import os
import socket
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from strands import Agent, tool
from strands.models.openai import OpenAIModel
from tests_integ.providers.comparison import HI, ask, failure
from tests_integ.providers.wires import WIRES, Turn
from tests_integ.servers.http import PATIENCE
from tests_integ.vendors.exchange import vendor_module


def noting_connections(server, respond):
    """Give a list that gets, for each request, the server's thread for its connection."""
    connections = []

    def noted(request):
        connections.append(threading.current_thread())
        return respond(request)

    server.respond = noted
    return connections


def model_with(server, **arguments):
    return OpenAIModel(client_args={"base_url": server.url, "max_retries": 0, **arguments}, model_id="m")


def keys(server):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in server.requests]


@pytest.fixture
def connections(server):
    return noting_connections(server, WIRES["openai"].answering(Turn("Yes")))


@pytest.mark.parametrize("provider", ["openai", "responses"])
def test_a_run_of_many_cycles_opens_one_connection(provider, server):
    @tool
    def weather() -> str:
        """Tell the weather."""
        return "dry"

    calls = [Turn(calls=[(f"call{number}", "weather", "{}")]) for number in range(5)]
    connections = noting_connections(server, WIRES[provider].answering(*calls, Turn("Dry")))
    agent = Agent(model=WIRES[provider].build(server.url), tools=[weather], callback_handler=None)
    assert str(agent("Hi")) == "Dry\n"
    assert (len(connections), len(set(connections))) == (6, 1)


@pytest.mark.parametrize("name", ["gemini", "ollama"])
def test_other_vendors_keep_theirs_until_the_loop_ends(name, server):
    vendor = vendor_module(name)
    connections = noting_connections(server, lambda request: vendor.PLAIN)

    async def twice():
        return [(await ask(vendor.build(server.url)))["text"] for _ in range(2)]

    assert asyncio.run(twice()) == ["Hello", "Hello"]
    assert len(set(connections)) == 1
    assert server.all_closed()


async def test_models_share_a_connection_only_if_their_arguments_are_equal(server, connections):
    for key in ("one", "two", "one"):
        await ask(model_with(server, api_key=key))
    assert keys(server) == ["one", "two", "one"]
    assert connections[0] is connections[2] is not connections[1]


async def test_a_key_that_changes_in_the_environment_is_used_at_once(server, connections, monkeypatch):
    model = model_with(server)
    for key in ("one", "two"):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        await ask(model)
    assert keys(server) == ["one", "two"]
    assert len(set(connections)) == 2


async def test_arguments_that_change_in_place_are_used_at_once(server, connections):
    model = model_with(server, api_key="k", default_headers={"x-tenant": "a"})
    await ask(model)
    model.client_args["default_headers"]["x-tenant"] = "b"
    await ask(model)
    assert [request.headers["x-tenant"] for request in server.requests] == ["a", "b"]
    assert len(set(connections)) == 2


async def test_requests_at_once_do_not_wait_for_each_other(server):
    all_there = threading.Barrier(3, timeout=PATIENCE)

    def respond(request):
        all_there.wait()
        return WIRES["openai"].reply(Turn("Yes"), request)

    connections = noting_connections(server, respond)
    model = model_with(server, api_key="k")
    for _ in range(2):
        await asyncio.gather(*(ask(model) for _ in range(3)))
    assert (len(connections), len(set(connections))) == (6, 3)


async def test_a_failed_request_hangs_up(server):
    server.respond = lambda request: failure(400, "No such model")
    with pytest.raises(openai.BadRequestError):
        await ask(model_with(server, api_key="k"))
    assert await asyncio.to_thread(server.all_closed)


async def test_the_oldest_idle_connection_makes_room(server, connections, monkeypatch):
    monkeypatch.setattr("strands.models._chat.kept_clients.MAX_IDLE", 2)
    for key in ("one", "two", "three"):
        await ask(model_with(server, api_key=key))
    await asyncio.to_thread(connections[0].join, PATIENCE)
    assert [connection.is_alive() for connection in connections] == [False, True, True]


def ask_sync(model):
    return str(Agent(model=model, callback_handler=None)("Hi"))


@pytest.mark.filterwarnings("error")
def test_a_threads_sync_calls_share_a_connection_that_closes_with_the_thread(server, connections):
    with ThreadPoolExecutor(1) as thread:
        answers = thread.map(ask_sync, [model_with(server, api_key=key) for key in ("one", "two", "one")])
    assert list(answers) == ["Yes\n"] * 3
    assert connections[0] is connections[2] is not connections[1]
    assert server.all_closed()


def test_a_connection_that_the_server_closed_between_sync_calls_is_replaced(server, connections):
    model = model_with(server, api_key="k")
    ask_sync(model)
    for connection in list(server._connections):
        connection.shutdown(socket.SHUT_RDWR)
    assert server.all_closed()
    assert ask_sync(model) == "Yes\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_leaves_its_parents_connections_alone(server, connections):
    model = model_with(server, api_key="k")

    def ask_both_ways(loop):
        ask_sync(model)
        loop.run_until_complete(ask(model))

    parents_loop = asyncio.new_event_loop()
    ask_both_ways(parents_loop)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Of the server's threads.
        child = os.fork()
    if child == 0:
        try:
            ask_both_ways(asyncio.new_event_loop())
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    ask_both_ways(parents_loop)
    parents_loop.run_until_complete(parents_loop.shutdown_asyncgens())
    parents_loop.close()
    assert connections[:2] == connections[4:]
    assert len(set(connections)) == 4


@pytest.mark.parametrize("provider", ["openai", "responses"])
async def test_a_wrapper_on_the_sdk_sees_the_messages_and_its_objects_and_the_server_gets_the_same(
    provider, server, monkeypatch
):
    async with openai.AsyncOpenAI(api_key="k") as client:
        resource = type(client.chat.completions if provider == "openai" else client.responses)
    create = resource.create
    seen = []

    @functools.wraps(create)
    async def traced(self, **request):
        async def chunks():
            async for chunk in await create(self, **request):
                seen.append(chunk)
                yield chunk

        seen.append(request.get("messages") or request["input"])
        return chunks()

    server.respond = WIRES[provider].answering(Turn("Yes", [("a", "weather", "{}")], "Hm", cached=8))
    model = WIRES[provider].build(server.url, params={"extra_body": {"top_k": 1}})
    history = HI * 20
    unwrapped = await ask(model, history)
    monkeypatch.setattr(resource, "create", traced)
    assert await ask(model, history) == unwrapped
    assert server.requests[0].json == server.requests[1].json
    assert "Hi" in str(seen[0]) and isinstance(seen[1], openai.BaseModel)


async def test_a_subclass_that_formats_chunks_gets_the_sdks_objects(server, connections):
    class Model(OpenAIModel):
        def format_chunk(self, event, **kwargs):
            if event["chunk_type"] == "metadata":
                self.read = event["data"].prompt_tokens
            return super().format_chunk(event, **kwargs)

    model = Model(client_args={"base_url": server.url, "api_key": "k"}, model_id="m")
    await ask(model)
    assert model.read == 11
