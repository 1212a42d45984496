"""However a worker came by its state, it runs nothing once the store has moved on."""

import json
import os
import threading
import warnings
from types import SimpleNamespace

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolsEvent, BeforeModelCallEvent, BeforeToolCallEvent, BeforeToolsEvent
from strands.interrupt import Interrupt, InterruptException
from strands.multiagent import GraphBuilder
from strands.session import SessionManager, SnapshotSessionManager
from strands.storage import InMemoryStorage
from strands.testing import tool_call
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import (
    World,
    agent,
    answer,
    asking_by_hand,
    failing_once,
    gate,
    gate_one,
    log_of,
    pay,
    payer,
    session_in,
    texts,
    working,
)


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


def resume_in_a_fork(world, top, answers):
    """Give the number of payments that the fork has made."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        fork = os.fork()
    if not fork:
        try:
            top(answers)
        finally:
            os._exit(len(world.paid))
    return os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])


def kill_a_fork(world):
    """A hook that ends any process but this one."""
    mine = os.getpid()

    def kill(event: AfterToolsEvent):
        if os.getpid() != mine:
            os._exit(len(world.paid))

    return kill


@pytest.mark.parametrize("killed", [False, True])
def test_one_whose_fork_has_resumed(filed, killed):
    top = payer(filed, 1, 2, session_manager=session_in("file", filed.folder))
    yes = answer(top("go"))[:1]
    if killed:
        top.add_hook(kill_a_fork(filed))
    assert resume_in_a_fork(filed, top, yes) == 1
    with pytest.raises(ResumeConflictError):
        top(yes)
    fresh = payer(filed, 1, 2, session_manager=session_in("file", filed.folder))
    assert (len(fresh(yes).interrupts), filed.paid) == (1, [])


def test_a_child_whose_session_a_fork_has_used(live, tmp_path):
    options = {"tools": [live.pay], "hooks": [gate_one, kill_a_fork(live)]}
    child = agent("payer", pay(1), "Refused.", pay(2), session_manager=session_in("file", tmp_path), **options)
    child(answer(child("go"), "no"))
    yes = answer(working(live, lambda tool_context: child("more"), [RequireApproval("work")]), True)
    assert resume_in_a_fork(live, live.top, yes) == 1
    with pytest.raises(ResumeConflictError):
        live(yes)
    assert live.paid == []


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


def test_one_that_has_resumed_before_does_not_store_its_pause_again(stored):
    first = payer(stored, 1, 2, session_manager=(session := session_in(stored.store, stored.folder)))
    one, two = answer(first("go"))
    first([one])
    payer(stored, 1, 2, session_manager=session_in(stored.store, stored.folder))([two])
    first.state.set("changed", True)
    with pytest.raises(ResumeConflictError):
        session.sync_agent(first)
    last = payer(stored, 1, 2, session_manager=session_in(stored.store, stored.folder))
    assert (stored.paid, last.pending_interrupts) == ([1, 2], [])


def test_one_whose_save_was_refused_keeps_nobody_out(filed):
    one, two = answer(filed.clerk([pay(1), pay(2)], hooks=[gate]))
    late = payer(filed, session_manager=(session := session_in("file", filed.folder)))
    filed([one])
    late.state.set("changed", True)
    with pytest.raises(ResumeConflictError) as kept_alive:
        session.sync_agent(late)
    assert (filed([two]).stop_reason, filed.paid, kept_alive.value.held) == ("end_turn", [1, 2], False)


class Unclaimable:
    def __init__(self):
        inner = InMemoryStorage()
        self.read, self.write, self.delete, self.list = inner.read, inner.write, inner.delete, inner.list


def test_one_that_saves_a_pause_that_it_has_loaded_from_a_store_without_claims(live):
    storage = Unclaimable()
    sessions = [SnapshotSessionManager("s", storage=storage) for _ in range(3)]
    yes = answer(payer(live, 1, session_manager=sessions[0])("go"))
    late = payer(live, 1, session_manager=sessions[1])
    payer(live, 1, session_manager=sessions[2])(yes)
    with pytest.raises(ResumeConflictError):
        sessions[1].sync_agent(late)


def test_one_whose_tool_saves_after_the_claim_is_lost(live):
    def body():
        held.clear()
        with pytest.raises(ResumeConflictError, match="lost its claim"):
            session.sync_agent(top)
        refused.append(True)

    storage, held, refused = Unclaimable(), [True], []
    storage.acquire_claim = lambda key: SimpleNamespace(is_held=lambda: bool(held), release=lambda: None)
    session = SnapshotSessionManager("s", storage=storage)
    top = agent("top", pay(1), tools=[tool(name="pay")(body)], hooks=[gate], session_manager=session)
    with pytest.raises(ResumeConflictError):
        top(answer(top("go")))
    assert refused == [True]


def test_one_that_loaded_between_a_question_and_its_pause(tmp_path):
    def build():
        sessions.append(session_in("snapshot", tmp_path))
        return agent(
            "top", [pay(1), tool_call("work")], tools=[world.pay, work], hooks=[gate], session_manager=sessions[-1]
        )

    @tool
    def work():
        world.pay(2)
        if not late:
            sessions[0].sync_agent(first)
            late.append(build())

    world, sessions, late = World(None, None), [], []
    first = build()
    first(answer(first("go")))
    with pytest.raises(ResumeConflictError):
        late[0]()
    assert world.paid == [2, 1]


def test_answers_that_are_refused_leave_other_workers_fresh(stored):
    yes = answer(stored.clerk(pay(1), hooks=[gate]))
    other = stored.top
    with pytest.raises(KeyError):
        stored([Interrupt("other", "other").respond("yes")])
    assert (other(yes).stop_reason, stored.paid) == ("end_turn", [1])


def test_one_that_has_written_its_answer_into_the_question(stored):
    stored.clerk(pay(1), hooks=[gate])
    first, late = stored.top, stored.top
    for worker in (first, late):
        worker.pending_interrupts[0].response = "yes"
    first([])
    with pytest.raises(ResumeConflictError):
        late([])
    assert stored.paid == [1]


def test_one_with_a_new_prompt_from_before_the_pause(stored):
    def build():
        session = session_in(stored.store, stored.folder)
        return agent("top", pay(2), pay(1), tools=[stored.pay], hooks=[gate_one], session_manager=session)

    early = build()
    build()("go")
    with pytest.raises(ResumeConflictError):
        early("go")
    assert stored.paid == [2]


def test_one_with_a_new_prompt_while_a_resume_is_in_a_tool(stored):
    def rival():
        try:
            stored("go again")
        except ResumeConflictError as error:
            refused.append(error.held)

    @tool
    def wait():
        (thread := threading.Thread(target=rival)).start()
        thread.join()

    refused = []
    stored(answer(stored.clerk(pay(1), tool_call("wait"), pay(2), tools=[wait], hooks=[gate_one])))
    assert (refused, stored.paid, texts(stored.top.messages)[::2]) == ([True], [1, 2], ["paid 1", "paid 2"])


def test_one_that_missed_a_question_whose_id_was_used_before(stored):
    stored(answer(stored.clerk(pay(1), "Paid.", pay(2), hooks=[asking_by_hand()])))
    late = stored.top
    stored(answer(stored("more")))
    with pytest.raises(ResumeConflictError):
        late("more")
    assert stored.paid == [1, 2]


def test_one_whose_approved_call_upstream_has_run(filed):
    down = failing_once(BeforeToolsEvent, lambda event: event.agent.pending_interrupts)
    one, _ = answer(filed.clerk([pay(1, tool_use_id="one"), pay(2)], hooks=[gate, down]))
    with pytest.raises(Exception, match="down"):
        filed([one])
    late = filed.top
    [record] = filed.folder.rglob("agent.json")
    stored = json.loads(record.read_text())
    batch = stored["_internal_state"]["interrupt_state"]["pending_tool_execution"]
    batch["completed_tool_results"].append({"toolUseId": "one", "status": "success", "content": []})
    record.write_text(json.dumps(stored))
    with pytest.raises(ResumeConflictError):
        late([one])
    assert filed.paid == []


@pytest.mark.parametrize("ending", ["answers", "abandon"])
def test_each_of_upstreams_questions_concerns_its_own_call(filed, ending):
    one, two = filed.clerk(["Paying.", pay(1), pay(2)], hooks=[gate]).interrupts
    as_upstream_would_store(filed.folder)
    if ending == "answers":
        assert (filed([one.reject(), two.respond("yes")]).stop_reason, filed.paid) == ("end_turn", [2])
    else:
        filed.top.abandon_interrupts()
        assert [record["tool_use"]["input"]["amount"] for record in log_of(filed)] == [1, 2]


def test_a_session_that_cannot_be_read_back_refuses_no_resume(live):
    class Forgetful(SessionManager):
        initialize = append_message = redact_latest_message = sync_agent = lambda *given: None

    top = payer(live, 1, session_manager=Forgetful())
    assert (top(answer(top("go"))).stop_reason, live.paid) == ("end_turn", [1])


def test_a_graph_that_upstream_has_stored_again_repeats_no_finished_call(filed):
    def build():
        builder = GraphBuilder()
        builder.add_node(agent("payer", pay(2), pay(1), tools=[filed.pay], hooks=[gate_one]), "payer")
        builder.set_session_manager(session_in("file", filed.folder))
        return builder.build()

    yes = answer(build()("go"))
    [record] = filed.folder.rglob("multi_agent.json")
    stored = json.loads(record.read_text())
    del stored["_internal_state"]["cascade"]
    record.write_text(json.dumps(stored))
    assert (build()(yes).status.value, filed.paid) == ("completed", [2, 1])


def ask_by_hand(event: BeforeToolCallEvent):
    raise InterruptException(Interrupt("mine", "sure?"))


@pytest.mark.parametrize("hook", [gate, ask_by_hand])
def test_one_whose_pause_another_has_rolled_back(stored, hook):
    def build(session):
        return agent("top", pay(1), tools=[stored.pay], hooks=[hook], session_manager=session)

    first = build(session_in(stored.store, stored.folder))
    blank, yes = first.take_snapshot(preset="session"), answer(first("go"))
    (other := build(session := session_in(stored.store, stored.folder))).load_snapshot(blank)
    session.sync_agent(other)
    with pytest.raises(ResumeConflictError):
        first(yes)
    assert stored.paid == []


def test_a_hook_may_use_its_own_id_again_in_a_later_call(stored):
    asked = set()

    def ask(event: BeforeToolCallEvent):
        if event.tool_use["toolUseId"] not in asked:
            asked.add(event.tool_use["toolUseId"])
            raise InterruptException(Interrupt("mine", "sure?"))

    stored(answer(stored.clerk(pay(1), "Paid.", pay(2), hooks=[ask])))
    stored(answer(stored("More.")))
    assert stored.paid == [1, 2]


@pytest.mark.parametrize("second_pauses", [False, True])
def test_a_run_that_overlaps_another_workers_pause_does_not_replace_it(stored, second_pauses):
    def build(turn, **options):
        return agent("top", turn, tools=[stored.pay], hooks=[gate], **options)

    def overtaken(messages):
        first = threading.Thread(target=lambda: stored.run(lambda **options: build(pay(10), **options)))
        first.start()
        first.join()
        return pay(9999) if second_pauses else "Hello."

    stored._build = lambda **options: build(overtaken, **options)
    with pytest.raises(ResumeConflictError):
        stored("go")
    [question] = stored.top.pending_interrupts
    stored([question.respond("yes")])
    assert stored.paid == [10]


def test_a_pause_that_upstream_has_half_answered_counts_as_moved_on(stored):
    first, _ = stored.clerk([pay(1), pay(2)], hooks=[gate]).interrupts
    late = stored.top
    [record] = [path for path in stored.folder.rglob("*.json") if "interrupt_state" in path.read_text()]
    record.write_text(record.read_text().replace('"response": null', '"response": "yes"', 1))
    with pytest.raises(ResumeConflictError) as caught:
        late([first.respond("yes")])
    assert (stored.paid, caught.value.held) == ([], False)
