"""The System One providers, through httpx and boto3, against a loopback server."""

import boto3
import httpx
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from strands.decisions import DecisionsAPIDecisionModel, SageMakerDecisionModel, TypeSafeDecisionModel, Uncertain
from strands.types.exceptions import ContextWindowOverflowException, ModelThrottledException, StructuredOutputException
from tests_integ.servers.fixtures import one_certificate, server  # noqa: F401
from tests_integ.servers.http import Reply, json_reply

QUESTIONS = {
    "urgent": {"question": "Is it urgent?", "choices": "boolean"},
    "team": {"question": "Who handles it?", "choices": ["billing", "support"]},
}
TEAM = {"type": "choice", "choice": "billing", "probabilities": {"billing": 0.9, "support": 0.1}, "confidence": 0.8}
REPLY = {
    "model": "jev-1",
    "answers": {"urgent": {"type": "noul", "noul": 0.625}, "team": TEAM},
    "usage": {"input_tokens": 30, "output_tokens": 2},
}


class Loopback(httpx.AsyncHTTPTransport):
    """Sends every request to the test's server. The Host header still shows where it was meant to go."""

    def __init__(self, url):
        super().__init__()
        self.url = httpx.URL(url)

    async def handle_async_request(self, request):
        request.url = request.url.copy_with(scheme="http", host=self.url.host, port=self.url.port)
        return await super().handle_async_request(request)


@pytest.fixture(scope="module")
def session():
    return boto3.Session(region_name="us-east-1")


@pytest.fixture
async def models(server, session, monkeypatch):  # noqa: F811
    monkeypatch.setenv("JEV_API_KEY", "from-environment")
    monkeypatch.setenv("AWS_ENDPOINT_URL_SAGEMAKER_RUNTIME", server.url)
    no_retries = Config(retries={"total_max_attempts": 1})
    async with httpx.AsyncClient(transport=Loopback(server.url)) as client:
        yield {
            "typesafe": TypeSafeDecisionModel(api_key="key", http_client=client),
            "decisions_api": DecisionsAPIDecisionModel(http_client=client),
            "sagemaker": SageMakerDecisionModel("decider", boto_session=session, boto_client_config=no_retries),
        }


@pytest.fixture
def ask(server, models):  # noqa: F811
    def asking(provider, reply, state="Refund me.", questions=QUESTIONS):
        server.respond = lambda request: reply if isinstance(reply, Reply) else json_reply(reply)
        return models[provider].ask(state, questions)

    return asking


@pytest.mark.parametrize(
    ("provider", "path", "model", "authorization"),
    [
        ("typesafe", "/v1/systemone", {"model": "jev-latest"}, "Bearer key"),
        ("decisions_api", "/v1/systemone", {"model": "~typesafe/jev-latest"}, "Bearer from-environment"),
        ("sagemaker", "/endpoints/decider/invocations", {}, "AWS4-HMAC-SHA256"),
    ],
)
async def test_a_request_and_its_scores(ask, server, provider, path, model, authorization):  # noqa: F811
    message = {"role": "user", "content": [{"text": "Refund me."}]}
    result = await ask(provider, REPLY, state=[{**message, "tracking_id": "private"}])
    [request] = server.requests
    assert request.path == path
    assert request.headers["authorization"].startswith(authorization)
    assert request.json == {
        "state": [message],
        **model,
        "questions": {
            "urgent": {"type": "noul", "instructions": "Is it urgent?"},
            "team": {
                "type": "choice",
                "instructions": "Who handles it?",
                "criteria": {"billing": None, "support": None},
            },
        },
    }
    assert result.answers == {"urgent": Uncertain(), "team": "billing"}
    assert result.metadata.confidence == {"urgent": 0.25, "team": 0.8}
    assert result.metadata.probabilities["urgent"] == {"true": 0.625, "false": 0.375}
    assert (result.metadata.provider_name, result.metadata.model_id) == (provider, "jev-1")
    assert result.usage == {"inputTokens": 30, "outputTokens": 2, "totalTokens": 32}


@pytest.mark.parametrize(
    ("uncertainty", "answer"), [(False, True), ({"min_confidence": 0.25}, True), ({}, Uncertain()), (True, Uncertain())]
)
async def test_a_question_can_set_its_own_threshold(ask, uncertainty, answer):
    questions = {"urgent": {**QUESTIONS["urgent"], "uncertainty": uncertainty}}
    assert (await ask("typesafe", REPLY, questions=questions)).answers == {"urgent": answer}


def with_team(**changes):
    return {**REPLY, "answers": {**REPLY["answers"], "team": {**TEAM, **changes}}}


async def test_a_reply_that_does_not_add_up_is_refused(ask):
    for reply in [
        [],
        Reply([b"<html>"]),
        {**REPLY, "model": " "},
        {**REPLY, "answers": {"team": TEAM}},
        {**REPLY, "answers": {"team": TEAM, "urgent": {"type": "noul", "noul": True}}},
        {**REPLY, "answers": {"team": TEAM, "urgent": {"type": "noul", "noul": 10**400}}},
        {**REPLY, "usage": []},
        with_team(type="noul"),
        with_team(choice="sales"),
        with_team(choice="support"),
        with_team(confidence=1.5),
        with_team(confidence=float("nan")),
        with_team(probabilities={"billing": 1.0}),
        with_team(probabilities={"billing": 0.9, "support": 0.2}),
    ]:
        with pytest.raises(StructuredOutputException):
            await ask("typesafe", reply)


async def test_the_envelope_of_decisions_api_is_opened(ask):
    result = await ask("decisions_api", {"code": 0, "data": {"result": {"answers": REPLY["answers"]}}})
    assert (result.metadata.model_id, result.usage) == ("~typesafe/jev-latest", None)
    with pytest.raises(StructuredOutputException, match="code 7: no credit"):
        await ask("decisions_api", {"code": 7, "message": "no credit"})


async def test_refusals_become_the_errors_that_agents_know(ask):
    def from_container(status, body):
        fields = {"OriginalStatusCode": status, "OriginalMessage": body}
        return json_reply(fields, 424, {"x-amzn-errortype": "ModelError"})

    for provider, reply, error in [
        ("typesafe", json_reply({"error": "slow down"}, 429), ModelThrottledException),
        (
            "typesafe",
            json_reply({"detail": {"error_type": "max_tokens_exceeded"}}, 400),
            ContextWindowOverflowException,
        ),
        ("decisions_api", Reply([b"too large"], status=413), ContextWindowOverflowException),
        ("decisions_api", json_reply({"message": "bad key"}, 401), httpx.HTTPStatusError),
        ("sagemaker", json_reply({}, 400, {"x-amzn-errortype": "ThrottlingException"}), ModelThrottledException),
        ("sagemaker", from_container(503, "busy"), ModelThrottledException),
        ("sagemaker", from_container(422, '{"detail": "beyond the context window"}'), ContextWindowOverflowException),
        ("sagemaker", from_container(422, '{"detail": ["context window"]}'), ClientError),
    ]:
        with pytest.raises(error):
            await ask(provider, reply)


async def test_what_the_service_cannot_take_is_not_sent(ask, server):  # noqa: F811
    with pytest.raises(ValueError, match="binary"):
        await ask("typesafe", REPLY, state=[{"image": {"format": "png", "source": {"bytes": b"1"}}}])
    with pytest.raises(ValueError, match="at most 8"):
        await ask("decisions_api", REPLY, questions={str(number): QUESTIONS["urgent"] for number in range(9)})
    assert server.requests == []
