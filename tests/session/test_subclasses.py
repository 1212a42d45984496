"""Subclasses of the record managers that use the private methods of strands-agents 1.70.0."""

import base64
import json
import os

import pytest

from strands.session import FileSessionManager
from strands.types.exceptions import ResumeConflictError, SessionException
from strands.types.session import SessionAgent, SessionMessage
from tests.session.clerk import clerk, file_session, files, texts, yes

pytestmark = pytest.mark.filterwarnings("ignore:FileSessionManager is deprecated")

PICTURE = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}


def sealed(record):
    return {"sealed": base64.b64encode(json.dumps(record).encode()).decode()}


def unsealed(record):
    return record and json.loads(base64.b64decode(record["sealed"]))


def manager_with(**methods):
    return type("Mine", (FileSessionManager,), methods)


def sealing(base, reader, writer):
    return type(
        "Sealed",
        (base,),
        {
            reader: lambda self, path: unsealed(getattr(base, reader)(self, path)),
            writer: lambda self, path, data: getattr(base, writer)(self, path, sealed(data)),
        },
    )


def sealed_session(folder, session_id="s"):
    return sealing(FileSessionManager, "_read_file", "_write_file")(session_id, str(folder))


def test_every_record_goes_through_a_replaced_reader_and_writer(tmp_path):
    clerk(sealed_session(tmp_path))([PICTURE, {"text": "secret"}])
    assert [list(json.loads(data)) for data in files(tmp_path).values()] == [["sealed"]] * 4
    assert clerk(sealed_session(tmp_path)).messages[0]["content"] == [PICTURE, {"text": "secret"}]


def test_of_two_workers_on_sealed_records_one_resumes(tmp_path):
    effects = []
    (question,) = clerk(sealed_session(tmp_path), effects)("refund A").interrupts
    first, second = (clerk(sealed_session(tmp_path), effects) for _ in range(2))
    assert first(yes(question.id)).stop_reason == "end_turn"
    with pytest.raises(ResumeConflictError):
        second(yes(question.id))
    assert len(effects) == 2  # The email and one refund.


@pytest.mark.parametrize("rival_is_early", [True, False])
def test_a_replaced_writer_does_not_create_over_a_rival(tmp_path, rival_is_early):
    def rival():
        file_session(tmp_path).create_agent("s", SessionAgent("a", {"by": "rival"}, {}))

    def write(self, path, data):
        if path.endswith("agent.json"):
            rival()
        FileSessionManager._write_file(self, path, data)

    manager = manager_with(_write_file=write)("s", str(tmp_path))
    if rival_is_early:
        rival()
    with pytest.raises(SessionException, match="already exists"):
        manager.create_agent("s", SessionAgent("a", {"by": "us"}, {}))
    assert manager.read_agent("s", "a").state == {"by": "rival"}


def test_the_paths_and_the_reader_find_what_is_stored(tmp_path):
    clerk(manager := file_session(tmp_path))([PICTURE, {"text": "hi"}])
    assert manager._get_session_path("s") == str(tmp_path / "session_s")
    assert manager._get_multi_agent_path("s", "g") == str(tmp_path / "session_s/multi_agents/multi_agent_g")
    assert sorted(os.listdir(manager._get_agent_path("s", "default"))) == ["agent.json", "messages"]
    record = SessionMessage.from_dict(manager._read_file(manager._get_message_path("s", "default", 0)))
    assert record.to_message()["content"][0] == PICTURE
    with pytest.raises(FileNotFoundError):
        manager._read_file(manager._get_message_path("s", "default", 9))


def test_a_subclass_keeps_names_that_were_free(tmp_path):
    mine = manager_with(_read=None, _write=None, _create=None)
    clerk(mine("s", str(tmp_path)))("hi")
    assert texts(clerk(mine("s", str(tmp_path))))[0] == "hi"


def test_another_layout_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(TypeError, match="Mine overrides _get_session_path"):
        manager_with(_get_session_path=lambda self, session_id: "elsewhere")("s", str(tmp_path))
    assert files(tmp_path) == {}
