"""A stored pause whose calls do not come from the model is damage."""

import json

import pytest

from strands import Agent
from strands.hooks import BeforeToolsEvent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import SessionException


def as_if_from_the_user(value):
    if "assistant_message" in value:
        value["assistant_message"]["role"] = "user"
    return value


def test_the_session_does_not_open(tmp_path):
    def build():
        session = SnapshotSessionManager("s", storage=LocalFileStorage(str(tmp_path)))
        return Agent(ScriptedModel([tool_call("pay")]), session_manager=session, callback_handler=None)

    agent = build()
    agent.hooks.add_callback(BeforeToolsEvent, lambda event: event.interrupt("approve"))
    agent("Pay.")
    for path in tmp_path.rglob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text(), object_hook=as_if_from_the_user)))

    with pytest.raises(SessionException):
        build()
