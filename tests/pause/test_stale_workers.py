"""However a worker came by its state, it runs nothing once the store has moved on."""

import json
import os
import threading

import pytest

from strands.hooks import BeforeModelCallEvent, BeforeToolsEvent
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import World, agent, answer, gate, gate_one, pay, session_in


@pytest.fixture
def filed(tmp_path):
    return World("file", tmp_path)


def as_upstream_would_store(folder, finished=False):
    """Take our additions out of the record."""
    [record] = folder.rglob("agent.json")
    stored = json.loads(record.read_text())
    pause = {**stored["_internal_state"]["interrupt_state"], "context": {}}
    kept = {"interrupts": {}, "context": {}, "activated": False} if finished else pause
    record.write_text(json.dumps({**stored, "_internal_state": {"interrupt_state": kept}}))


def test_one_that_loaded_in_the_middle_of_a_resume(stored):
    def load(event: BeforeModelCallEvent):
        if stored.paid == [1]:
            late.append(stored.top)

    late = []
    yes = answer(stored.clerk(pay(1), pay(2), OSError("down"), hooks=[gate_one, load]))
    with pytest.raises(Exception, match="down"):
        stored(yes)
    with pytest.raises(ResumeConflictError):
        late[0](yes)
    assert stored.paid == [1, 2]


def test_one_whose_resume_another_has_finished(stored):
    def fail(event: BeforeModelCallEvent):
        assert not stored.paid, "down"

    def build(*hooks):
        session = session_in(stored.store, stored.folder)
        return agent("top", pay(1), pay(2), tools=[stored.pay], hooks=[gate_one, *hooks], session_manager=session)

    first = build(fail)
    yes = answer(first("go"))
    with pytest.raises(Exception, match="down"):
        first(yes)
    build()(yes)
    stored.paid.clear()
    with pytest.raises(ResumeConflictError):
        first(yes)
    assert stored.paid == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_one_whose_fork_has_resumed(filed):
    top = agent(
        "top", [pay(1), pay(2)], tools=[filed.pay], hooks=[gate], session_manager=session_in("file", filed.folder)
    )
    yes = answer(top("go"))[:1]
    if not (fork := os.fork()):
        try:
            top(yes)
        finally:
            os._exit(len(filed.paid))
    assert os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]) == 1
    with pytest.raises(ResumeConflictError):
        top(yes)
    assert filed.paid == []


def test_one_whose_pause_upstream_has_finished(filed):
    yes = answer(filed.clerk(pay(1), hooks=[gate]))
    late = filed.top
    as_upstream_would_store(filed.folder, finished=True)
    with pytest.raises(ResumeConflictError):
        late(yes)
    assert filed.paid == []


def test_an_answer_to_upstreams_question_does_not_fit_the_next_call_with_its_id(filed):
    yes = answer(filed.clerk(pay(1, tool_use_id="x"), pay(9999, tool_use_id="x"), hooks=[gate]))
    as_upstream_would_store(filed.folder)
    filed(yes)
    with pytest.raises(KeyError):
        filed(yes)
    assert filed.paid == [1]


def test_a_rejection_of_upstreams_batch_holds_when_its_hook_is_gone(filed):
    def ask(event: BeforeToolsEvent):
        event.interrupt("all of these?")

    hooks = [ask]
    [question] = filed.clerk(pay(1), hooks=hooks).interrupts
    as_upstream_would_store(filed.folder)
    hooks.clear()
    assert (filed([question.reject()]).stop_reason, filed.paid) == ("end_turn", [])


@pytest.mark.parametrize("call_id", ["same", "another"])
def test_one_that_pauses_after_another_has_paused_and_finished(tmp_path, call_id):
    def overtaken(messages):
        rival = threading.Thread(target=lambda: world(answer(world.clerk(pay(1, tool_use_id="same"), hooks=[gate]))))
        rival.start()
        rival.join()
        return pay(9999, tool_use_id=call_id)

    world = World("snapshot", tmp_path)
    with pytest.raises(ResumeConflictError):
        world.clerk(overtaken, hooks=[gate])
    assert (world.paid, world.top.pending_interrupts) == ([1], [])
