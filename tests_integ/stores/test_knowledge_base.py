"""The knowledge base store, through boto3, against a loopback server that stands in for Bedrock and S3."""

import json
from urllib.parse import unquote

import boto3
import pytest
from botocore.exceptions import ClientError

from strands import Agent
from strands.testing import ScriptedModel, tool_call
from strands.vended_memory_stores import BedrockKnowledgeBaseStore
from tests_integ.bedrock.old_botocore import needs_fields
from tests_integ.servers.fixtures import server  # noqa: F401
from tests_integ.servers.http import Reply, _Handler, json_reply

BASE = "/knowledgebases/KB12345678"
RULES = [{"name": "ada@example.com", "type": "USER", "access": "ALLOW"}]
SCOPE = {"type": "STRING", "stringValue": "ada"}


class Bedrock:
    """What the server answers. A test changes the attributes."""

    def __init__(self):
        self.kind = "VECTOR"
        self.pages = [{"retrievalResults": []}]
        self.ingestion = json_reply({"documentDetails": [{"status": "STARTING"}]}, 202)

    def __call__(self, request):
        if request.path.endswith("/retrieve"):
            return json_reply(self.pages[int(request.json.get("nextToken", 0))])
        if request.path.endswith("/documents"):
            return self.ingestion
        if request.path.startswith(BASE):
            return json_reply({"knowledgeBase": {"knowledgeBaseConfiguration": {"type": self.kind}}})
        return Reply([])


@pytest.fixture
def bedrock(server, boto_session, monkeypatch):  # noqa: F811
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", boto_session)
    monkeypatch.setattr(_Handler, "do_PUT", _Handler.do_POST, raising=False)
    server.respond = Bedrock()
    return server.respond


@pytest.fixture
def ingestion():
    needs_fields("IngestKnowledgeBaseDocumentsRequest", service="bedrock-agent")


def store(kind="CUSTOM", **options):
    config = {"knowledge_base_id": "KB12345678", "data_source_type": kind, "data_source_id": "DS12345678"}
    if kind == "S3":
        config["s3"] = {"bucket": "notes", "prefix": "memories"}
    return BedrockKnowledgeBaseStore(**{"name": "facts", "config": config, "writable": True, "scope": "ada", **options})


def found(text, score=None):
    return {"content": {"text": text}, **({} if score is None else {"score": score})}


@pytest.mark.parametrize(("kind", "section"), [("VECTOR", "vector"), ("MANAGED", "managed")])
async def test_a_search_keeps_to_its_scope(bedrock, server, kind, section):  # noqa: F811
    needs_fields(f"{section}SearchConfiguration", service="bedrock-agent-runtime")
    bedrock.kind = kind
    location = {"type": "S3", "s3Location": {"uri": "s3://notes/tea.txt"}}
    bedrock.pages = [{"retrievalResults": [{**found("Drinks tea", 0.5), "location": location, "metadata": {"a": 1}}]}]
    facts = store()
    await facts.search("tea")
    [entry] = await facts.search("tea", {"max_search_results": 3})
    assert (entry.content, entry.metadata) == (
        "Drinks tea",
        {"a": 1, "_source_location": location, "_relevance_score": 0.5},
    )
    assert [request.method for request in server.requests] == ["GET", "POST", "POST"]
    search = {"numberOfResults": 3, "filter": {"equals": {"key": "namespace", "value": "ada"}}}
    assert server.requests[-1].json == {
        "retrievalQuery": {"text": "tea"},
        "retrievalConfiguration": {f"{section}SearchConfiguration": search},
    }


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, ["high", "low", "unscored", "n: 4"]),
        ({"min_score": 0.9}, ["high", "unscored", "n: 4"]),
        ({"max_score": 0.1}, ["low", "unscored", "n: 4"]),
        ({"max_search_results": 3}, ["high", "low", "unscored"]),
    ],
)
async def test_results_come_from_all_pages_within_the_bounds(bedrock, options, kept):
    needs_fields("row", service="bedrock-agent-runtime")
    row = {"content": {"type": "ROW", "row": [{"columnName": "n", "columnValue": "4"}]}}
    bedrock.pages = [
        {"retrievalResults": [found("high", 0.9), found("low", 0.1)], "nextToken": "1"},
        {"retrievalResults": [found("unscored"), row]},
    ]
    assert [entry.content for entry in await store(**options).search("x")] == kept


@pytest.mark.usefixtures("ingestion")
async def test_a_custom_entry_goes_inline_and_cannot_leave_its_scope(bedrock, server, caplog):  # noqa: F811
    metadata = {"sure": True, "cups": 2, "tags": ["a"], "nested": {}, "namespace": "bob"}
    added = await store(access_control_list=RULES).add("Drinks tea", metadata)
    [request] = server.requests
    assert request.path == f"{BASE}/datasources/DS12345678/documents"
    [document] = request.json["documents"]
    assert document["content"]["custom"] == {
        "customDocumentIdentifier": {"id": added.document_id},
        "sourceType": "IN_LINE",
        "inlineContent": {"type": "TEXT", "textContent": {"data": "Drinks tea"}},
    }
    assert {each["key"]: each["value"] for each in document["metadata"]["inlineAttributes"]} == {
        "sure": {"type": "BOOLEAN", "booleanValue": True},
        "cups": {"type": "NUMBER", "numberValue": 2},
        "tags": {"type": "STRING_LIST", "stringListValue": ["a"]},
        "namespace": SCOPE,
    }
    assert document["metadata"]["accessControlList"] == RULES
    assert "'nested' is left out" in caplog.text


@pytest.mark.usefixtures("ingestion")
async def test_an_s3_entry_is_uploaded_after_its_metadata(bedrock, server):  # noqa: F811
    uri = (await store("S3", access_control_list=RULES).add("Drinks thé")).document_id
    sidecar, text, ingestion = server.requests
    assert uri.startswith("s3://notes/memories/")
    assert [f"s3:/{unquote(each.path)}" for each in (sidecar, text)] == [f"{uri}.metadata.json", uri]
    assert text.body.decode() == "Drinks thé"
    assert json.loads(sidecar.body) == {
        "metadataAttributes": {"namespace": {"value": SCOPE, "includeForEmbedding": False}},
        "accessControlList": [{"Name": "ada@example.com", "Type": "USER", "Access": "ALLOW"}],
    }
    assert ingestion.json["documents"] == [
        {
            "content": {"dataSourceType": "S3", "s3": {"s3Location": {"uri": uri}}},
            "metadata": {"type": "S3_LOCATION", "s3Location": {"uri": f"{uri}.metadata.json"}},
        }
    ]


@pytest.mark.usefixtures("ingestion")
async def test_an_entry_that_bedrock_does_not_take_is_an_error(bedrock):
    def invalid(message):
        return json_reply({"message": message}, 400, {"x-amzn-errortype": "ValidationException"})

    failed = json_reply({"documentDetails": [{"status": "FAILED", "statusReason": "too long"}]}, 202)
    for reply, error, cause in [
        (failed, RuntimeError, "too long"),
        (invalid("accessControlList is required"), ValueError, "access_control_list"),
        (invalid("no such data source"), ClientError, "no such data source"),
    ]:
        bedrock.ingestion = reply
        with pytest.raises(error, match=cause):
            await store().add("Drinks tea")


@pytest.mark.usefixtures("ingestion")
def test_an_agent_is_reminded_and_adds(bedrock, server):  # noqa: F811
    bedrock.pages = [{"retrievalResults": [found("Drinks tea")]}]
    model = ScriptedModel([tool_call("add_memory", entries=["Lives in Oslo"]), "Noted."])
    Agent(model, memory_manager={"stores": [store()], "add_tool_config": True}, callback_handler=None)("I moved.")
    assert "Drinks tea" in str(model.requests[0]["messages"])
    assert sum(b"Lives in Oslo" in request.body for request in server.requests) == 1


async def test_settings_that_cannot_work_send_nothing(bedrock, server):  # noqa: F811
    with pytest.raises(TypeError, match="scpoe"):
        store(scpoe="ada")
    with pytest.raises(TypeError, match="knowledge_base_id"):
        store(config={})
    with pytest.raises(ValueError, match="data_source_type"):
        store("OTHER")
    with pytest.raises(ValueError, match="mutually exclusive"):
        store(min_score=0, max_score=1)
    with pytest.raises(ValueError, match="not writable"):
        await store(writable=False).add("Drinks tea")
    with pytest.raises(ValueError, match="Set a scope"):
        await store(scope=None, access_control_list=RULES).add("Drinks tea")
    assert server.requests == []
