import asyncio
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.config import Config

from strands.storage import S3Storage
from strands.types.exceptions import StorageError
from tests.storage.contract import StorageContract
from tests_integ.servers.s3 import Fault


@pytest.fixture
def storage(bucket, boto_session):
    once = Config(retries={"total_max_attempts": 1})
    return S3Storage(bucket, prefix="app", boto_session=boto_session, boto_client_config=once)


class TestS3(StorageContract):
    pass


async def test_listing_and_deleting_follow_every_page(s3, storage, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    keys = [f"many/{number}" for number in range(5)]
    for key in keys:
        await storage.write(key, b"")
    assert await storage.list("many/") == keys
    assert sum("continuation-token" in call.query for call in s3.calls) == 2
    storage.blobs.delete("many/")
    assert await storage.list("") == []


@pytest.mark.parametrize("trouble", [{"status": 403, "code": "AccessDenied"}, {"status": 500}, {"drop": True}])
async def test_a_failure_names_the_object_and_is_never_taken_for_absence(s3, bucket, storage, trouble):
    s3.inject(Fault(times=math.inf, **trouble))
    for operation in (storage.read, storage.delete, storage.list, lambda key: storage.write(key, b"")):
        with pytest.raises(StorageError, match=f"s3://{bucket}/app/k"):
            await operation("k")


async def test_a_missing_bucket_is_an_error(s3, boto_session):
    with pytest.raises(StorageError, match="NoSuchBucket"):
        await S3Storage("never-created", boto_session=boto_session).read("k")


async def test_put_options_go_with_each_write(s3, bucket, boto_session):
    storage = S3Storage(bucket, boto_session=boto_session, put_object_kwargs={"StorageClass": "STANDARD_IA"})
    await storage.namespace("inner").write("k", b"")
    assert s3.calls[-1].headers["x-amz-storage-class"] == "STANDARD_IA"
    assert "strands-agents" in s3.calls[-1].headers["user-agent"]


def test_one_of_several_creators_wins(storage):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: storage.blobs.write("k", bytes([n]), overwrite=False), range(8)))
    assert won.count(True) == 1
    assert storage.blobs.read("k") == bytes([won.index(True)])


@pytest.mark.parametrize(("status", "code"), [(409, "ConditionalRequestConflict"), (501, "NotImplemented")])
def test_creating_outlasts_a_rival_in_flight_and_a_server_without_conditions(s3, storage, status, code):
    s3.inject(Fault("PUT", status=status, code=code))
    assert storage.blobs.write("k", b"first", overwrite=False)
    assert storage.blobs.read("k") == b"first"


async def test_a_slow_write_leaves_the_loop_free_and_does_not_trail_a_cancel(s3, storage):
    slow = s3.inject(Fault("PUT", delay=30))
    write = asyncio.create_task(storage.write("k", b"value"))
    await asyncio.to_thread(slow.reached.wait)
    write.cancel()
    assert await storage.read("k") is None
    assert not write.done()
    slow.release.set()
    with pytest.raises(asyncio.CancelledError):
        await write
    assert await storage.read("k") == b"value"
