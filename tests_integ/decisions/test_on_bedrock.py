"""The default decision model, through boto3, against a loopback Bedrock."""

from strands import LLMDecisionModel
from tests_integ.bedrock.old_botocore import needs_fields
from tests_integ.servers.bedrock import USAGE, answer
from tests_integ.servers.fixtures import server  # noqa: F401


async def test_the_questions_reach_bedrock_under_their_keys(server, monkeypatch):  # noqa: F811
    needs_fields("strict")
    monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url)
    server.respond = lambda request: answer(request, '{"which team": {"answer": "billing"}}')
    questions = {"which team": {"question": "Who handles it?", "choices": ["billing", "support"]}}
    result = await LLMDecisionModel().ask("Refund me.", questions)
    assert (result.answers, result.usage) == ({"which team": "billing"}, USAGE)
    [request] = server.requests
    assert request.json["messages"] == [{"role": "user", "content": [{"text": "Refund me."}]}]
    for expected in ("which team", "Who handles it?", "support"):
        assert expected in request.body.decode()
