"""Real boto3 clients, against a stand-in for Bedrock's embeddings and for S3 Vectors."""

import math

import pytest

from strands.storage import S3Storage
from strands.storage.search import S3VectorSearchStrategy
from strands.types.exceptions import StorageError
from tests_integ.servers.http import Server, json_reply
from tests_integ.versions import needs

S3_VECTORS = "botocore", "1.39.5", "there is no S3 Vectors client"


class Vectors:
    """A text's vector counts its cats and dogs. A query is answered one result to a page."""

    def __init__(self):
        self.stored = {}

    def __call__(self, request):
        body = request.json
        if request.path.endswith("/invoke"):
            return json_reply({"embedding": [body["inputText"].count(word) for word in ("cat", "dog")]})
        assert (body["vectorBucketName"], body["indexName"]) == ("vectors", "notes")
        self.stored |= {entry["key"]: entry["data"]["float32"] for entry in body.get("vectors", ())}
        for key in body.get("keys", ()):
            self.stored.pop(key, None)
        return json_reply(self.query(body) if request.path == "/QueryVectors" else {})

    def query(self, body):
        ranked = sorted((math.dist(at, body["queryVector"]["float32"]), key) for key, at in self.stored.items())
        start = int(body.get("nextToken", 0))
        page = {"vectors": [{"key": key, "distance": distance} for distance, key in ranked[start : start + 1]]}
        return page | {"nextToken": str(start + 1)} if start + 1 < min(body["topK"], len(ranked)) else page


@pytest.fixture
def aws(monkeypatch):
    with Server(Vectors()) as server:
        for service in ("BEDROCK_RUNTIME", "S3VECTORS"):
            monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", server.url)
        yield server


@pytest.fixture
def storage(aws, bucket, boto_session):
    strategy = S3VectorSearchStrategy(vector_bucket_name="vectors", index_name="notes")
    return S3Storage(bucket, prefix="app", boto_session=boto_session, search_strategy=strategy)


async def test_the_nearest_entries_of_the_namespace_come_first(storage):
    needs(*S3_VECTORS)
    mine = storage.namespace("mine")
    await mine.write("far", b"cat dog")
    await mine.write("near", b"a cat")
    await storage.write("theirs", b"cat")
    assert [(hit.key, hit.score) for hit in await mine.search("cat")] == [("near", 1), ("far", 0.5)]
    assert await mine.search(" ") == []


async def test_an_entry_that_is_deleted_or_no_longer_text_loses_its_vector(aws, storage):
    needs(*S3_VECTORS)
    for key in ("kept", "deleted", "binary", "blank"):
        await storage.write(key, b"cat")
    await storage.delete("deleted")
    await storage.write("binary", b"\xff")
    await storage.write("blank", b"")
    assert aws.respond.stored == {"app/kept": [1, 0]}


async def test_a_model_with_another_reply_format_is_named(aws, storage):
    aws.respond = lambda request: json_reply({"embeddings": [[1.0]]})
    with pytest.raises(StorageError, match="titan-embed.*Titan-shaped `embedding`"):
        await storage.search("cat")
