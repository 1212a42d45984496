"""The ways to give a provider its client, and the settings of single providers."""

import contextlib

import httpx
import openai
import pytest

from strands import models
from strands.models.mistral import MistralModel
from strands.models.openai import OpenAIModel
from tests_integ.providers.comparison import TOOL, WITH_CLOCK, ask, failure
from tests_integ.providers.wires import WIRES, Turn, chat_reply, responses_reply

BOTH = pytest.mark.parametrize(
    ("model_class", "reply"),
    [("OpenAIModel", chat_reply), ("OpenAIResponsesModel", responses_reply)],
    indirect=["model_class"],
)


@pytest.fixture
def model_class(request):
    """Loaded late, since the Responses provider needs a newer SDK than the rest of this file."""
    return getattr(models, request.param)


@contextlib.asynccontextmanager
async def diverted(server, addressed):
    """Give an HTTP client that notes where each request was meant to go, and sends it to the server instead."""

    async def divert(request):
        addressed.append(str(request.url))
        request.url = type(request.url)(server.url)

    async with openai.DefaultAsyncHttpxClient(event_hooks={"request": [divert]}, trust_env=False) as client:
        yield client


@BOTH
async def test_the_users_client_stays_open(model_class, reply, server):
    server.respond = lambda request: reply(Turn("Yes"), request)
    async with openai.AsyncOpenAI(api_key="test", base_url=server.url) as client:
        model = model_class(client=client, model_id="m")
        assert [(await ask(model))["text"] for _ in range(2)] == ["Yes", "Yes"]


@BOTH
@pytest.mark.parametrize(
    ("config", "model_id", "base"),
    [
        ({"region": "eu-west-1"}, "openai.gpt-oss-20b", "https://bedrock-mantle.eu-west-1.api.aws/v1/"),
        ({}, "openai.gpt-5.5", "https://bedrock-mantle.us-west-2.api.aws/openai/v1/"),
        ({"endpoint": "bedrock-runtime"}, "m", "https://bedrock-runtime.us-west-2.amazonaws.com/openai/v1/"),
    ],
)
async def test_bedrock_gets_a_token_and_the_users_http_client_stays_open(
    model_class, reply, server, config, model_id, base
):
    server.respond, addressed = lambda request: reply(Turn("Yes"), request), []
    async with diverted(server, addressed) as client:
        model = model_class(client_args={"http_client": client}, bedrock_mantle_config=config, model_id=model_id)
        assert [(await ask(model))["text"] for _ in range(2)] == ["Yes", "Yes"]
    assert addressed[0].startswith(base)
    assert server.requests[0].headers["authorization"].startswith("Bearer bedrock-api-key-")


@pytest.mark.parametrize(("config", "named"), [({"region": "west/"}, "region"), ({"endpoint": "mantel"}, "mantel")])
async def test_a_bad_bedrock_setting_sends_nothing(server, config, named):
    addressed = []
    async with diverted(server, addressed) as client:
        with pytest.raises(ValueError, match=named):
            await ask(OpenAIModel(client_args={"http_client": client}, bedrock_mantle_config=config, model_id="m"))
    assert addressed == []


async def test_openais_own_limits_on_tools(server):
    refusal = failure(400, "No tools")
    refusal.chunks = [b'{"error": {"message": "No tools", "param": "reasoning_effort"}}']
    server.respond = WIRES["openai"].answering(Turn("Yes"), refusal)
    async with diverted(server, []) as client:
        arguments = {"http_client": client, "api_key": "test", "base_url": "https://api.openai.com/v1"}
        with pytest.warns(UserWarning, match="reasoning_effort"):
            await ask(OpenAIModel(client_args=arguments, model_id="gpt-6-sol"), tool_specs=TOOL)
        with pytest.raises(openai.BadRequestError, match="OpenAIResponsesModel"):
            await ask(OpenAIModel(client_args=arguments, model_id="gpt-6-astra"), tool_specs=TOOL)
    assert [request.json.get("reasoning_effort") for request in server.requests] == ["none", None]


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda: OpenAIModel(client=object(), client_args={"api_key": "k"}), "client_args"),
        pytest.param(
            lambda: models.OpenAIResponsesModel(client=object(), bedrock_mantle_config={}),
            "bedrock_mantle_config",
            id="responses",
        ),
        (lambda: OpenAIModel(client_args={"api_key": "k"}, bedrock_mantle_config={}), "api_key"),
        (lambda: MistralModel(model_id="m", top_p=2), "top_p"),
    ],
)
def test_settings_that_cannot_work_are_refused(build, named):
    with pytest.raises(ValueError, match=named):
        build()


async def test_llamacpp_passes_any_param_and_reports_the_servers_reason(server):
    server.respond = lambda request: failure(500, "Failed to generate")
    with pytest.raises(httpx.HTTPStatusError, match="Failed to generate"):
        await ask(WIRES["llamacpp"].build(server.url, params={"dry_base": 2, "stream": False}))
    assert server.requests[0].json.items() >= {"dry_base": 2, "stream": True}.items()


async def test_sagemaker_can_send_results_as_the_user(server):
    server.respond = WIRES["sagemaker"].answering(Turn("Yes"))
    await ask(WIRES["sagemaker"].build(server.url, payload={"tool_results_as_user_messages": True}), WITH_CLOCK)
    assert server.requests[0].json["messages"][2] == {"role": "user", "content": "Result of tool call a: dry"}
