"""Snapshots that are taken or loaded while an agent is paused or resuming."""

import threading

import pytest

from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import agent, answer, gate, pay, session_in, texts, working


def test_a_paused_snapshot_moves_to_another_session_and_an_earlier_one_rolls_back(stored, tmp_path):
    yes = answer(stored.clerk(pay(1), hooks=[gate]))
    paused = stored.top.take_snapshot(preset="session")
    moved = stored._build(session_manager=session_in("snapshot", tmp_path / "new"))
    empty = moved.take_snapshot(preset="session")
    moved.load_snapshot(paused)
    assert (moved(yes).stop_reason, stored.paid) == ("end_turn", [1])
    moved.load_snapshot(paused)
    with pytest.raises(ResumeConflictError):
        moved(yes)
    rolled_back = stored.top
    rolled_back.load_snapshot(empty)
    assert rolled_back("go").stop_reason == "interrupt"


def test_an_earlier_snapshot_of_a_pause_does_not_reopen_what_was_paid(stored):
    first, _ = stored.clerk([pay(1), pay(2)], hooks=[gate]).interrupts
    top = stored.top
    earlier = top.take_snapshot(preset="session")
    top([first.respond("yes")])
    top.load_snapshot(earlier)
    with pytest.raises(ValueError, match="acted on"):
        top([first.respond("yes")])
    assert stored.paid == [1]


def test_a_snapshot_during_which_a_child_ends_and_moves_on_holds_that_end(live):
    def dump():
        if threading.current_thread() is watcher:
            dumping.set()
            moved_on.wait(30)

    def start_watching(event: BeforeToolCallEvent):
        watcher.start()
        dumping.wait(30)

    def body(tool_context):
        child = agent("payer", pay(1), tools=[live.pay], hooks=[start_watching])
        child.add_snapshot_part("slow", dump, lambda value: None)
        child("go")
        child.messages.clear()
        moved_on.set()
        watcher.join(30)

    dumping, moved_on, taken = threading.Event(), threading.Event(), []
    watcher = threading.Thread(target=lambda: taken.append(live.top.take_snapshot(preset="session")))
    live(answer(working(live, body, [RequireApproval("work")]), True))
    [entry] = taken[0].data["interrupt_state"]["context"]["cascade"]["scopes"]["0"]["journal"]
    assert (entry["status"], texts(entry["snapshot"]["messages"])) == ("finished", ["paid 1"])
