"""The lease on S3, in one process: renewed, lapsed, taken over, and with a server that fails."""

import asyncio
import json
import math

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from strands.approvals import RequireApproval
from strands.session import SnapshotSessionManager
from strands.storage import S3Storage
from strands.types.exceptions import ResumeConflictError, StorageError
from tests.pause.kit import World, agent, answer, pay
from tests_integ.servers.s3 import Fault

STATE, BESIDE, LEASE = "order/state", "order/message", r"\.claim$"


@pytest.fixture
def bucket(s3):
    return s3.new_bucket()


@pytest.fixture
def worker(bucket):
    """Each call gives another worker's storage, which does not retry."""
    config = Config(retries={"mode": "standard", "total_max_attempts": 1})
    return lambda **options: S3Storage(bucket, boto_client_config=config, **options)


@pytest.fixture
def take():
    claims = []

    def acquire(storage):
        claims.append(storage.acquire_claim(STATE))
        return claims[-1]

    yield acquire
    for claim in filter(None, claims):
        claim.release()


@pytest.fixture
def lapse(s3, bucket):
    """Ends the lease behind its holder's back, as time does while that holder is stopped."""

    def end():
        [key] = [key for key in s3.contents(bucket) if key.endswith(".claim")]
        s3.client.put_object(Bucket=bucket, Key=key, Body=json.dumps({"version": 1, "seconds": -1}))

    return end


def write(storage, key, data):
    asyncio.run(storage.write(key, data))


def read(storage, key):
    return asyncio.run(storage.read(key))


def test_one_worker_holds_it_until_it_lets_go(worker, take):
    first, second = worker(), worker()
    claim = take(first)
    assert (claim.is_held(), take(first), take(second)) == (True, None, None)
    claim.release()
    assert (claim.is_held(), take(second).is_held()) == (False, True)


def test_its_holder_writes_and_rewrites(worker, take):
    take(holder := worker())
    for data in (b"one", b"two"):
        for key in (STATE, BESIDE):
            write(holder, key, data)
            assert read(worker(), key) == data


@pytest.mark.parametrize("key", [STATE, BESIDE])
def test_a_worker_that_was_overtaken_neither_overwrites_nor_frees_its_successor(worker, take, lapse, key):
    stale = take(slow := worker())
    lapse()
    take(successor := worker())
    write(successor, key, b"the successor's")
    with pytest.raises(ResumeConflictError, match="taken over"):
        write(slow, key, b"stale")
    stale.release()
    assert (read(worker(), key), take(worker())) == (b"the successor's", None)


def test_a_renewal_that_fails_is_tried_again_and_one_that_is_refused_ends_the_claim(s3, worker, take, caplog):
    s3.inject(Fault("PUT", LEASE, status=500, skip=1))
    refused = s3.inject(Fault("PUT", LEASE, status=412, code="PreconditionFailed", skip=3, times=math.inf))
    claim = take(holder := worker(lease_seconds=0.001))
    assert refused.reached.wait(30)
    assert not claim.is_held()
    assert "Could not renew" in caplog.text
    with pytest.raises(ResumeConflictError):
        write(holder, STATE, b"late")
    assert read(worker(), STATE) is None


def test_a_write_whose_reply_was_lost_is_not_taken_for_a_rivals(s3, worker, take):
    take(holder := worker())
    s3.inject(Fault("PUT", STATE, drop=True, applied=True))
    with pytest.raises(StorageError):
        write(holder, STATE, b"one")
    write(holder, STATE, b"two")
    assert read(worker(), STATE) == b"two"


def test_a_write_that_conflicts_for_ever_gives_up(s3, worker, take):
    write(holder := worker(), STATE, b"one")
    take(holder)
    s3.inject(Fault("PUT", STATE, status=409, code="ConditionalRequestConflict", times=math.inf))
    with pytest.raises(ResumeConflictError):
        write(holder, STATE, b"two")
    assert read(worker(), STATE) == b"one"


def test_a_claim_whose_record_cannot_be_read_is_given_back(s3, worker, take):
    s3.inject(Fault("GET", f"{STATE}$", status=500))
    with pytest.raises(StorageError, match="claim"):
        take(worker())
    assert take(worker()).is_held()


def test_a_release_that_fails_leaves_the_lease_to_lapse(s3, worker, take, lapse, caplog):
    claim = take(holder := worker())
    s3.inject(Fault("PUT", LEASE, status=500))
    claim.release()
    assert ("it will lapse" in caplog.text, take(holder)) == (True, None)
    lapse()
    assert take(holder).is_held()


def test_a_conflict_with_a_write_in_flight_is_tried_again(s3, worker, take):
    s3.inject(Fault("PUT", LEASE, status=409, code="ConditionalRequestConflict", times=2))
    s3.inject(Fault("PUT", f"{STATE}$", status=409, code="ConditionalRequestConflict", times=2))
    assert take(holder := worker()).is_held()
    write(holder, STATE, b"one")
    assert read(worker(), STATE) == b"one"


@pytest.mark.parametrize("refused", [{"IfMatch"}, {"IfMatch", "IfNoneMatch"}])
def test_a_server_that_refuses_conditions_is_a_store_that_cannot_claim(s3, bucket, caplog, refused):
    def refuse(params, **_):
        if refused & params.keys():
            raise ClientError({"Error": {"Code": "NotImplemented"}}, "PutObject")

    def top():
        client = boto3.client("s3")
        client.meta.events.register("provide-client-params.s3.PutObject", refuse)
        session = SnapshotSessionManager("s", storage=S3Storage(bucket, client=client))
        return agent("top", pay(1), tools=[world.pay], hooks=[RequireApproval("pay")], session_manager=session)

    world = World(None, None)
    yes = answer(top()("go"), True)
    assert (top()(yes).stop_reason, world.paid) == ("end_turn", [1])
    assert top().pending_interrupts == [] and "S3Storage cannot claim" in caplog.text
