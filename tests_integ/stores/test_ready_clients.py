"""The S3 stores take a client that the user has built."""

import pytest

from strands.session import S3SessionManager
from strands.storage import S3Storage

pytestmark = pytest.mark.filterwarnings("ignore:S3SessionManager is deprecated")


@pytest.fixture
def client(bucket, boto_session):
    ready = boto_session.client("s3")
    ready.operations = []
    ready.meta.events.register("before-call.s3", lambda model, **_: ready.operations.append(model.name))
    return ready


async def test_a_storage_uses_a_ready_client(bucket, client):
    storage = S3Storage(bucket, client=client)
    await storage.write("note", b"kept")
    assert await storage.read("note") == b"kept"
    assert client.operations == ["PutObject", "GetObject"]
    assert storage.region_name == "us-east-1"


def test_a_session_manager_uses_a_ready_client(bucket, client):
    assert S3SessionManager("s", bucket, client=client).read_session("s") is not None
    assert "PutObject" in client.operations


def test_a_ready_client_is_refused_beside_the_arguments_that_build_one(bucket, client):
    with pytest.raises(ValueError, match="region_name"):
        S3Storage(bucket, client=client, region_name="eu-west-1")
    with pytest.raises(ValueError, match="endpoint_url"):
        S3SessionManager("s", bucket, client=client, endpoint_url="http://127.0.0.1:1")
