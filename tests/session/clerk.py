"""The agent that session tests store, and the check on its history."""

import warnings

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call


def file_session(folder, session_id="s"):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return FileSessionManager(session_id, str(folder))


def snapshot_session(folder, session_id="s", **options):
    return SnapshotSessionManager(session_id, storage=LocalFileStorage(str(folder)), **options)


class AskBeforeRefunds:
    def register_hooks(self, registry):
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event):
        if event.tool_use["name"] == "refund" and event.interrupt("approve", event.tool_use["input"]) != "yes":
            event.cancel_tool = True


def reply(messages):
    said = messages[-1]["content"][-1].get("text", "")
    if said.startswith("refund "):
        return [tool_call("email"), tool_call("refund", order=said.split()[1])]
    return f"re: {said}" if said else "done"


def model(turn=reply):
    return ScriptedModel([turn] * 100)


def clerk(session=None, effects=None, **options):
    effects = [] if effects is None else effects

    @tool
    def email() -> str:
        """Write to the customer."""
        effects.append("email")
        return "sent"

    @tool
    def refund(order: str, amount: int = 10) -> str:
        """Pay an order back."""
        effects.append(f"{order}:{amount}")
        return "paid"

    defaults = {"name": "clerk", "model": model(), "tools": [email, refund], "hooks": [AskBeforeRefunds()]}
    return Agent(session_manager=session, callback_handler=None, **defaults | options)


def yes(*ids):
    return [{"interruptResponse": {"interruptId": id_, "response": "yes"}} for id_ in ids]


def said(role, text):
    return {"role": role, "content": [{"text": text}], "tracking_id": f"{role} {text}"}


def texts(agent):
    return [block["text"] for message in agent.messages for block in message["content"] if "text" in block]


def assert_valid(history):
    """It starts with the user, and each call but the last message's has its one result in the next message."""
    assert not history or history[0]["role"] == "user"
    calls = []
    for message in history:
        assert [block["toolResult"]["toolUseId"] for block in message["content"] if "toolResult" in block] == calls
        calls = [block["toolUse"]["toolUseId"] for block in message["content"] if "toolUse" in block]


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
