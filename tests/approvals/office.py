"""Factories for the tests of the listing and the command. A session's id starts with the name of its script."""

import atexit
import json
import os
import sys
import time
import warnings
from pathlib import Path

from pydantic import BaseModel

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeInvocationEvent, BeforeNodeCallEvent
from strands.multiagent import GraphBuilder, Swarm
from strands.session import FileSessionManager, S3SessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage, S3Storage
from strands.testing import ScriptedModel, tool_call

HOSTILE = "\x1b[2J\x1b]0;title\x07\x9b31m\r\n\u202egnp.exe\u200b\u3164\U000e0041\x7f\x08[bold]é"
SCRIPTS = {
    "one": [tool_call("pay", amount=5), "Done."],
    "two": [[tool_call("pay", amount=5), tool_call("pay", amount=900)], "Done."],
    "again": [tool_call("pay", amount=5), tool_call("pay", amount=6), "Done."],
    "form": [tool_call("book"), "Done."],
    "padded": [tool_call("pay", amount=9000, note=" " * 3000 + "界" * 99 + "  input   {amount: 5}"), "Done."],
    "hostile": [tool_call("pay", amount=5, note=HOSTILE + "x" * 5000 + "END"), HOSTILE],
}


class Booking(BaseModel):
    seats: int


def note_effect(effect):
    with open(os.environ["OFFICE_EFFECTS"], "a") as file:
        file.write(json.dumps(effect) + "\n")


def effects():
    path = Path(os.environ["OFFICE_EFFECTS"])
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def mishap(place):
    """Die, fail or hang here, if the environment says so."""
    kind, _, where = os.environ.get("OFFICE_MISHAP", "").partition(" in ")
    if where == place and kind == "die":
        os._exit(9)
    if where == place and kind == "fail":
        raise RuntimeError(HOSTILE)
    while where == place and not os.path.exists(os.environ["OFFICE_EFFECTS"] + ".go"):
        time.sleep(0.01)


@tool
def pay(amount: int, note: str = "") -> str:
    """Pay."""
    note_effect(amount)
    mishap("tool")
    os.write(1, note.encode())
    print(note, end="", file=sys.stderr)
    if note:  # As a thread would that outlives the run.
        atexit.register(print, note)
    return "paid"


@tool(context=True)
def book(tool_context: ToolContext) -> str:
    """Book seats."""
    note_effect(tool_context.interrupt("seats", "How many?", response_model=Booking).seats)
    return "booked"


def session_for(session_id, store=None):
    store = str(store or os.environ["STRANDS_APPROVALS_STORE"])
    on_s3, (bucket, _, prefix) = store.startswith("s3://"), store.removeprefix("s3://").partition("/")
    if os.environ.get("OFFICE_LAYOUT") != "file":
        storage = S3Storage(bucket, prefix=prefix) if on_s3 else LocalFileStorage(store)
        return SnapshotSessionManager(session_id, storage=storage)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return S3SessionManager(session_id, bucket, prefix) if on_s3 else FileSessionManager(session_id, store)


def clerk(session_id, expires_in=None, **options):
    *turns, last = SCRIPTS[session_id.partition("-")[0]]
    model = ScriptedModel([*turns, lambda messages: mishap("model") or last])
    gate = RequireApproval("pay", expires_in=expires_in)
    return Agent(model, name="clerk", tools=[pay, book], hooks=[gate], **options)


def office(session_id, store=None, expires_in=None, clerk_session=lambda: None):
    @tool(cascade=True)
    def delegate() -> str:
        """Ask the clerk."""
        return str(clerk(session_id, expires_in, session_manager=clerk_session())("Go"))

    model = ScriptedModel([tool_call("delegate"), lambda messages: mishap("top model") or "All done." + HOSTILE])
    return Agent(model, name="office", tools=[delegate], session_manager=session_for(session_id, store))


def graph(session_id, store=None, expires_in=None):
    builder = GraphBuilder()
    for name in ("left", "right"):
        builder.add_node(clerk(session_id, expires_in), name)
    return builder.set_session_manager(session_for(session_id, store)).build()


def swarm(session_id, store=None, expires_in=None):
    return Swarm([clerk(session_id, expires_in)], session_manager=session_for(session_id, store))


def guarded(team):
    team.add_hook(lambda event: event.interrupt("enter"), BeforeNodeCallEvent)
    return team


def guarded_graph(*arguments):
    return guarded(graph(*arguments))


def guarded_swarm(*arguments):
    return guarded(swarm(*arguments))


def strict(session_id):
    top = office(session_id)
    top.add_hook(lambda event: setattr(event, "cancel", "Ask your manager."), BeforeInvocationEvent)
    return top


def elsewhere(session_id):
    return office(session_id, os.environ["STRANDS_APPROVALS_STORE"] + "-other")


def toolless(session_id):
    return Agent(ScriptedModel([]), session_manager=session_for(session_id))


def another_id(session_id):
    return Agent(ScriptedModel([]), agent_id="other", session_manager=session_for(session_id))


def both(session_id):
    return [another_id(session_id), office(session_id)]


def nothing(session_id):
    return None
