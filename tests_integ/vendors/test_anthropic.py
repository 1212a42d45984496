"""What only Claude's provider does, seen from an agent."""

import asyncio

import anthropic
import pytest

from strands import Agent, tool
from strands.models.anthropic import AnthropicModel
from tests_integ.vendors.anthropic_cases import NO_FORCING, PARCEL, PLAIN, SEARCHING, answer, build, call, text
from tests_integ.vendors.content import Parcel, user
from tests_integ.vendors.replies import in_turn
from tests_integ.versions import older_than


@pytest.fixture
def shipped():
    return []


@pytest.fixture
def agent(server, shipped):
    @tool
    def ship(city: str = "the default") -> str:
        """Ship a parcel."""
        shipped.append(city)
        return "shipped"

    return Agent(model=build(server.url), tools=[ship], callback_handler=None)


def raw_call(call_id, *pieces):
    return [call(call_id, "ship", {})[0], *({"type": "input_json_delta", "partial_json": piece} for piece in pieces)]


FLAWED = [('{"city": ', "Oslo", "}"), ("city=Oslo",), ('{"city": "Os',), ('{"city": "Å. JSON: "', ",,", "}"), ("[1]",)]


@pytest.mark.parametrize("pieces", FLAWED)
async def test_flawed_arguments_are_passed_on_as_they_came(server, pieces):
    server.respond = in_turn([answer(text("So"), raw_call("a", *pieces), stop="tool_use")])
    events = [event async for event in build(server.url).stream([user("Hi")])]
    deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
    passed = [delta["toolUse"]["input"] for delta in deltas[1:]]
    stand_in = "\0" if older_than("anthropic", "1") else None  # Those keep the flawed piece to themselves.
    assert all(got in (piece, stand_in) for got, piece in zip(passed, pieces, strict=True))
    assert events[-2] == {"messageStop": {"stopReason": "tool_use"}}
    assert events[-1]["metadata"]["usage"]["outputTokens"] == 3


@pytest.mark.parametrize("pieces", FLAWED)
def test_a_flawed_call_does_not_run_and_its_sibling_does(server, agent, shipped, pieces):
    server.respond = in_turn(
        [answer(raw_call("a", *pieces), call("b", "ship", {"city": "Bern"}), stop="tool_use"), PLAIN]
    )
    agent("Ship")
    results = server.requests[1].json["messages"][-1]["content"]
    assert [(result["tool_use_id"], result["is_error"]) for result in results] == [("a", True), ("b", False)]
    assert shipped == ["Bern"]


def test_arguments_may_come_whole_with_the_start_of_the_call(server, agent, shipped):
    whole = {"type": "tool_use", "id": "a", "name": "ship", "input": {"city": "Bern"}}
    server.respond = in_turn([answer([whole], stop="tool_use"), PLAIN])
    agent("Ship")
    assert shipped == ["Bern"]


def test_redacted_thinking_goes_back_unchanged(server, agent):
    hidden = {"type": "redacted_thinking", "data": "AGhpZA+/"}
    server.respond = in_turn([answer([hidden], call("a", "ship", {}), stop="tool_use"), PLAIN])
    agent("Ship")
    assert server.requests[1].json["messages"][1]["content"][0] == hidden


def test_structured_output_from_a_model_that_cannot_be_forced(server, agent):
    server.respond = in_turn([PLAIN, NO_FORCING, answer(text('{"city": "Oslo", "kilos": 2}'))])
    assert agent("Ship", structured_output_model=Parcel).structured_output == Parcel(**PARCEL)


async def test_a_server_that_pauses_for_ever_is_given_up(server):
    server.respond = lambda request: answer(SEARCHING, stop="pause_turn")
    with pytest.raises(RuntimeError, match="10 continuations"):
        _ = [event async for event in build(server.url).stream([user("Hi")])]
    assert len(server.requests) == 11


async def test_a_loop_keeps_its_connection_until_the_client_is_closed(server, agent):
    server.respond = lambda request: PLAIN
    await agent.invoke_async("One")
    first = set(server._connections)
    await agent.invoke_async("Two")
    assert len(first) == 1 and server._connections == first
    await agent.model.client.close()
    assert await asyncio.to_thread(server.all_closed)


def test_a_users_client_works_across_sync_calls_and_stays_open(server):
    server.respond = lambda request: PLAIN
    client = anthropic.AsyncAnthropic(base_url=server.url, api_key="test", max_retries=0)
    agent = Agent(model=AnthropicModel(client=client, model_id="m", max_tokens=9), callback_handler=None)
    assert [str(agent("Hi")).strip() for _ in range(3)] == ["Hello"] * 3
    assert not client.is_closed()
    assert server.all_closed()


@pytest.mark.parametrize(("headers", "expected"), [({}, "strands-agents/"), ({"User-Agent": "mine/1"}, "mine/1")])
def test_the_user_agent_names_the_library_unless_the_user_set_one(server, headers, expected):
    server.respond = lambda request: PLAIN
    Agent(model=build(server.url, headers), callback_handler=None)("Hi")
    assert server.requests[0].headers["user-agent"].split()[-1].startswith(expected)


@pytest.mark.parametrize("pieces", [('{"city": ', '"Oslo"}'), *FLAWED[:2]])
def test_a_stream_that_an_instrumentor_has_wrapped_is_read_through_the_wrapper(
    server, agent, shipped, monkeypatch, pieces
):
    seen = []

    class Watched(anthropic.lib.streaming.AsyncMessageStream):
        async def __aiter__(self):
            async for event in super().__aiter__():
                seen.append(event.type)
                yield event

    monkeypatch.setattr("anthropic.lib.streaming._messages.AsyncMessageStream", Watched)
    calls = answer(raw_call("a", *pieces), call("b", "ship", {"city": "Bern"}), stop="tool_use")
    server.respond = in_turn([calls, PLAIN])
    assert agent("Ship").metrics.accumulated_usage["outputTokens"] == 6
    assert sorted(shipped) == (["Bern"] if pieces in FLAWED else ["Bern", "Oslo"])
    assert seen.count("message_start") == 2
