"""What a session must not leave for others to read."""

import os

import pytest

from strands.session import FileSessionManager
from tests.pause.kit import agent, session_in


def test_a_redaction_reaches_every_record_of_the_message(tmp_path):
    manager = session_in("file", tmp_path)
    talker = agent("talker", session_manager=manager)
    message = {"role": "user", "content": [{"text": "secret"}]}
    manager.append_message(message, talker)
    manager.append_message(message, talker)
    message["content"] = [{"text": "[hidden]"}]
    manager.redact_latest_message(message, talker)
    assert ["secret" in path.read_text() for path in tmp_path.rglob("message_*.json")] == [False, False]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize(("mode", "warnings"), [(0o755, 1), (0o700, 0)])
def test_a_default_folder_that_others_can_read_is_reported(tmp_path, monkeypatch, recwarn, mode, warnings):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = tmp_path / ".strands" / "sessions"
    folder.mkdir(parents=True)
    folder.chmod(mode)
    FileSessionManager("s")
    assert sum("chmod 700" in str(warning.message) for warning in recwarn) == warnings
