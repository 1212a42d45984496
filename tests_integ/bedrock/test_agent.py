"""Agents on real boto3, against a service that throttles and breaks."""

import pytest

from strands import Agent, ModelRetryStrategy
from tests_integ.bedrock.cases import GUARDED, NO_FORCING, SHIPPED, breaks, guardrail_trace, refuses, says
from tests_integ.bedrock.old_botocore import needs_fields
from tests_integ.providers.nested_approval import ANSWERS, MODEL_CALLS, build_parent, check_nested_approval, next_turn
from tests_integ.servers.bedrock import answer
from tests_integ.vendors.content import Parcel, assistant, thought, use, user

THROTTLE = refuses("Too many requests", "ThrottlingException")
HALF_A_CALL = {"toolUse": {"toolUseId": "lost", "name": "delete_tool", "input": {"path": "other.txt"}}}


def clerk(request):
    body = request.json
    tools = [tool["toolSpec"]["name"] for tool in body["toolConfig"]["tools"]]
    blocks = [block for message in body["messages"] for block in message["content"]]
    turn = next_turn(tools, [block["toolResult"]["content"][0]["text"] for block in blocks if "toolResult" in block])
    if isinstance(turn, str):
        return answer(request, turn)
    return answer(request, {"toolUse": {"toolUseId": turn.id, "name": turn.name, "input": turn.input}})


def with_faults(server, faults, otherwise=clerk):
    """Answer the requests with these numbers, from 1, in another way."""
    server.respond = lambda request: faults.get(len(server.requests), otherwise)(request)


def approval(paused):
    return [{"interruptResponse": {"interruptId": paused.interrupts[0].id, "response": "APPROVE"}}]


@pytest.fixture
def no_backoff(monkeypatch):
    """Agents that a tool builds have the default strategy, which would wait for seconds."""
    build = ModelRetryStrategy.__init__
    monkeypatch.setattr(ModelRetryStrategy, "__init__", lambda self, **_: build(self, initial_delay=0, max_delay=0))


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("reply", ANSWERS)
def test_cascaded_approval(server, make_model, reply, streaming):
    server.respond = clerk
    check_nested_approval(lambda: make_model(streaming=streaming), reply)
    assert len(server.requests) == MODEL_CALLS


@pytest.mark.usefixtures("no_backoff")
@pytest.mark.parametrize("reply", ANSWERS)
def test_cascaded_approval_when_every_call_is_throttled_first(server, make_model, reply):
    cut_off = breaks("throttlingException", "Slow down", HALF_A_CALL)
    with_faults(server, {1: THROTTLE, 3: cut_off, 5: THROTTLE, 7: cut_off})
    check_nested_approval(make_model, reply)

    bodies = [request.json for request in server.requests]
    assert len(bodies) == 2 * MODEL_CALLS
    assert bodies[0::2] == bodies[1::2]


def test_a_stream_that_breaks_after_the_approval_does_not_repeat_the_tool(server, make_model):
    with_faults(server, {4: breaks("modelStreamErrorException", "The model failed", {"text": "parent s"})})
    deleted = []
    parent = build_parent(make_model, deleted)
    with pytest.raises(Exception, match="The model failed"):
        parent(approval(parent("Tidy up")))

    assert str(parent("Carry on")).strip() == "parent saw: child saw: deleted notes.txt"
    assert deleted == ["notes.txt"]


def test_a_call_that_was_cut_off_is_neither_asked_about_nor_run(server, make_model):
    with_faults(server, {2: breaks("modelStreamErrorException", "The model failed", HALF_A_CALL)})
    deleted = []
    done = build_parent(make_model, deleted)("Tidy up")
    assert (done.stop_reason, deleted) == ("end_turn", [])
    assert "The model failed" in str(done)


def test_bedrock_is_the_default_model(server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url)
    server.respond = says("Hello")
    done = Agent(callback_handler=None)("Hi")
    assert str(done).strip() == "Hello"
    assert done.metrics.accumulated_usage["totalTokens"] == 18
    assert server.requests[0].path == "/model/global.anthropic.claude-sonnet-4-6/converse-stream"


def test_an_overflow_shortens_the_history(server, make_model):
    with_faults(server, {1: refuses("prompt is too long: 9 tokens > 8 maximum")}, says("Fine"))
    history = [user("One"), assistant("a"), user("Two"), assistant("b")]
    assert str(Agent(model=make_model(), messages=history, callback_handler=None)("Three")).strip() == "Fine"
    refused, taken = (len(request.json["messages"]) for request in server.requests)
    assert taken < refused


def test_a_blocked_prompt_is_not_sent_again(server, make_model):
    with_faults(
        server, {1: says("No.", stop_reason="guardrail_intervened", trace=guardrail_trace("BLOCKED"))}, says("Hi")
    )
    agent = Agent(model=make_model(**GUARDED), callback_handler=None)
    assert agent("Some gossip").stop_reason == "guardrail_intervened"
    agent("Hello")
    assert server.requests[1].json["messages"] == [user("[User input redacted.]"), assistant("No."), user("Hello")]


def test_signed_reasoning_goes_back_as_it_came(server, make_model):
    needs_fields("reasoningContent")
    with_faults(server, {1: says(thought("hm", "c2ln"), use("a"))}, says("Done"))
    Agent(model=make_model(), callback_handler=None)("Weather?")
    assert server.requests[1].json["messages"][1] == assistant(thought("hm", "c2ln"), use("a"))


@pytest.mark.parametrize(
    "after_prose",
    [{2: says(SHIPPED)}, {2: NO_FORCING, 3: says('{"city": "Oslo", "kilos": 2}')}],
    ids=["tool", "native"],
)
def test_structured_output(server, make_model, after_prose):
    with_faults(server, after_prose, says("It goes to Oslo."))
    done = Agent(model=make_model(), callback_handler=None)("Ship it", structured_output_model=Parcel)
    assert done.structured_output == Parcel(city="Oslo", kilos=2)
