"""Where a BedrockModel's client comes from, and that the short cuts past botocore change nothing on the wire."""

import json
import os
import threading
import warnings

import boto3
import pytest
from botocore.exceptions import ParamValidationError

from strands import Agent, tool
from strands.models import BedrockModel
from tests_integ.bedrock.cases import says
from tests_integ.bedrock.test_calls import in_turn, read
from tests_integ.servers.bedrock import opening, stream
from tests_integ.vendors.content import PARALLEL_CALLS, PDF, PNG, assistant, result, use, user


def signing_key(request):
    return request.headers["authorization"].partition("Credential=")[2].split("/")[0]


async def test_each_new_model_finds_the_credentials_and_region_of_that_moment(server, monkeypatch, tmp_path):
    server.respond = says("Hi")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID", raising=False)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    models = []
    for key, region in [("first", "eu-west-1"), ("second", "us-east-2")]:
        (tmp_path / "credentials").write_text(f"[default]\naws_access_key_id={key}\naws_secret_access_key=x\n")
        monkeypatch.setenv("AWS_DEFAULT_REGION", region)
        models.append(BedrockModel(endpoint_url=server.url))
    for model in models:
        await read(model.stream([user("Hi")]))
    assert [signing_key(request) for request in server.requests] == ["first", "second"]
    assert [model.client.meta.region_name for model in models] == ["eu-west-1", "us-east-2"]


async def test_a_hook_on_one_models_client_does_not_reach_another(server):
    server.respond = says("Hi")
    seen = []
    BedrockModel(endpoint_url=server.url).client.meta.events.register("before-send", lambda **_: seen.append(1))
    await read(BedrockModel(endpoint_url=server.url).stream([user("Hi")]))
    assert seen == []


def test_a_ready_client_serves_several_models_and_its_hooks_see_the_whole_request(server):
    server.respond = says("Hi")
    client = boto3.client("bedrock-runtime", endpoint_url=server.url, aws_access_key_id="k", aws_secret_access_key="x")
    seen = []
    client.meta.events.register("before-parameter-build", lambda params, **_: seen.append(params["messages"]))
    for prompt in ("One", "Two"):
        Agent(model=BedrockModel(client=client), callback_handler=None)(prompt)
    assert seen == [[user("One")], [user("Two")]]
    assert [signing_key(request) for request in server.requests] == ["k", "k"]


def test_a_ready_client_is_refused_beside_the_arguments_that_build_one(make_model):
    with pytest.raises(ValueError, match="region_name, api_key"):
        BedrockModel(client=make_model().client, region_name="eu-west-1", api_key="key")


def test_a_run_and_the_next_one_share_a_connection(server, make_model):
    @tool
    def weather(city: str) -> str:
        """Tell the weather."""
        return "wet"

    before = set(server._connections)
    opened = set()
    reply = in_turn(*(says(use(f"call{number}")) for number in range(5)))
    server.respond = lambda request: opened.update(server._connections - before) or reply(request)
    agent = Agent(model=make_model(), tools=[weather], callback_handler=None)
    agent("One")
    agent("Two")
    assert (len(server.requests), len(opened)) == (7, 1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_opens_its_own_connection_and_leaves_the_parents_alone(server, make_model):
    connections = []
    server.respond = lambda request: connections.append(threading.current_thread()) or says("Hi")(request)
    agent = Agent(model=make_model(), callback_handler=None)
    agent("One")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The server's threads make Python warn of the fork.
        child = os.fork()
    if child == 0:
        try:
            os._exit(int(str(agent("Two")) != "Hi\n"))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    agent("Three")
    assert [connection is connections[0] for connection in connections] == [True, False, True]


@pytest.fixture
def clients(server, make_model):
    """A model's client, and one that only botocore has touched."""
    return make_model().client, boto3.client("bedrock-runtime", endpoint_url=server.url)


def test_a_request_has_the_bytes_that_botocore_would_send(server, clients):
    server.respond = says("Hi")
    messages = [*PARALLEL_CALLS, assistant(use("c")), user(result("c", PNG)), assistant("Å\ud800"), user("Read", PDF)]
    for client in clients:
        client.converse(modelId="m", messages=messages, system=[{"text": "Be brief."}])
    assert server.requests[0].body == server.requests[1].body


@pytest.mark.parametrize(
    "flawed",
    [
        user({"text": 3}),
        user({"text": "a", "extra": 1}),
        assistant(use("")),
        assistant({"toolUse": {"toolUseId": "a", "name": "n", "input": {"raw": b"x"}}}),
        user(result("a", {"hologram": 1})),
        {"role": "user"},
    ],
)
def test_a_flawed_request_gets_the_error_that_botocore_would_raise(clients, flawed):
    errors = []
    for client in clients:
        with pytest.raises(ParamValidationError) as caught:
            client.converse(modelId="m", messages=[user("Hi"), flawed])
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


async def test_events_are_those_that_botocore_would_give(server, make_model, clients):
    events = [*opening({"text": "Sö"}, use("a")), {"messageStop": {"stopReason": "tool_use"}}]
    padded = [{kind: {**body, "p": "abc"} for kind, body in event.items()} for event in events]
    server.respond = lambda request: stream(padded)
    expected = list(clients[1].converse_stream(modelId="m", messages=[user("Hi")])["stream"])
    assert await read(make_model().stream([user("Hi")])) == expected
    assert '"p"' not in json.dumps(expected)
