import math
import os

import pytest

from strands.session import S3SessionManager, SnapshotSessionManager
from strands.storage import S3Storage
from strands.types.exceptions import SessionException
from tests.session.clerk import clerk, file_session, files, said, texts, yes
from tests.session.contract import SessionContract
from tests.session.kill_sweep import assert_every_kill_is_survived
from tests.session.test_subclasses import sealing
from tests_integ.servers.s3 import Fault

pytestmark = pytest.mark.filterwarnings("ignore:S3SessionManager is deprecated")


@pytest.fixture
def records(bucket, boto_session):
    return lambda name="s": S3SessionManager(name, bucket, "/app/", boto_session)


@pytest.fixture(params=["records", "snapshots"])
def open_session(request, records, bucket, boto_session):
    storage = S3Storage(bucket, boto_session=boto_session)
    return records if request.param == "records" else lambda name="s": SnapshotSessionManager(name, storage=storage)


class TestOnS3(SessionContract):
    pass


def test_the_layout_is_that_of_a_folder(s3, bucket, records, tmp_path):
    clerk(records())("hi")
    clerk(file_session(tmp_path / "app"))("hi")
    assert s3.contents(bucket).keys() == files(tmp_path).keys()


def test_a_history_of_several_pages_is_loaded_and_deleted_whole(s3, bucket, records, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "5")
    spoken = list(map(str, range(12)))
    clerk(records(), messages=[said("user", text) for text in spoken])
    assert texts(clerk(records())) == spoken
    records().delete_session("s")
    assert s3.contents(bucket) == {}


def test_a_refused_read_does_not_start_the_session_afresh(s3, bucket, open_session):
    clerk(open_session())("hi")
    before = s3.contents(bucket)
    s3.inject(Fault("GET", "default", status=403, code="AccessDenied", times=math.inf))
    with pytest.raises(SessionException, match=f"s3://{bucket}/.*AccessDenied"):
        clerk(open_session())
    s3.reset()
    assert s3.contents(bucket) == before


@pytest.mark.parametrize("key", ["session.json", "agent.json", "message_0.json"])
def test_a_write_whose_reply_is_lost_is_sent_again_without_harm(s3, records, key):
    lost = s3.inject(Fault("PUT", key, drop=True, applied=True))
    clerk(records(), messages=[said("user", "a"), said("assistant", "b")])("hi")
    assert lost.seen >= 2
    assert texts(clerk(records())) == ["a", "b", "hi", "re: hi"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_a_kill_at_any_write_leaves_a_session_that_goes_on(bucket, boto_session):
    assert_every_kill_is_survived("s3", bucket, boto_session)


def test_a_pause_goes_through_a_replaced_reader_and_writer(s3, bucket, boto_session):
    def open_sealed():
        return sealing(S3SessionManager, "_read_s3_object", "_write_s3_object")("s", bucket, "/app/", boto_session)

    effects = []
    (question,) = clerk(open_sealed(), effects)("refund A").interrupts
    assert clerk(manager := open_sealed(), effects)(yes(question.id)).stop_reason == "end_turn"
    stored = {key: data for key, data in s3.contents(bucket).items() if key.endswith(".json")}
    assert all(data.startswith(b'{"sealed"') for data in stored.values())
    assert manager._get_message_path("s", "default", 3) in stored
    assert len(effects) == 2

    manager._write_s3_object("elsewhere.json", {"a": 1})
    assert (manager._read_s3_object("elsewhere.json"), manager._read_s3_object("absent.json")) == ({"a": 1}, None)
