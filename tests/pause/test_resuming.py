"""A resume that is cut short goes on with the same answers, and no call runs twice."""

import asyncio
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import (
    AfterInvocationEvent,
    AfterModelCallEvent,
    AfterToolCallEvent,
    AfterToolsEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
    MessageAddedEvent,
)
from strands.testing import tool_call
from strands.types.exceptions import ConcurrencyException, ResumeConflictError
from tests.pause.kit import agent, answer, assert_valid, delegating_to, gate, pay, session_in, texts

EVENTS = [
    BeforeInvocationEvent,
    BeforeToolsEvent,
    BeforeToolCallEvent,
    AfterToolCallEvent,
    AfterToolsEvent,
    MessageAddedEvent,
    BeforeModelCallEvent,
    AfterModelCallEvent,
    AfterInvocationEvent,
]


class Trouble:
    """Strikes once, at the n-th event after it is armed."""

    def __init__(self, strike, order=0):
        self.strike, self.order, self.countdown = strike, order, None

    def register_hooks(self, registry):
        registry.add_callback(EVENTS, self.tick, order=self.order)

    def tick(self, event):
        if self.countdown is not None:
            self.countdown -= 1
            if self.countdown == 0:
                self.strike()


def start_three_payments(world, trouble):
    free = tool(name="free")(lambda amount: world.pay(amount))
    return world.clerk([pay(1), pay(2)], tool_call("free", amount=3), tools=[free], hooks=[gate, trouble])


def assert_paid_once(world):
    assert (sorted(world.paid), texts(world.seen)) == ([1, 2, 3], ["paid 1", "paid 2", "paid 3"])
    assert_valid(world.top.messages)
    assert len(world.top.messages) == (4 if world.depth else 6)


@pytest.mark.parametrize("order", [-200, 200])
@pytest.mark.parametrize("step", range(1, 21))
def test_after_a_hook_error(nested, step, order):
    trouble = Trouble(lambda: 1 / 0, order)
    yes = answer(start_three_payments(nested, trouble))
    trouble.countdown = step
    with pytest.raises(Exception, match="division by zero"):
        nested(yes)
    assert nested(yes).stop_reason == "end_turn"
    assert_paid_once(nested)


@pytest.mark.parametrize("step", range(1, 18))
def test_after_a_cancel(nested, step):
    trouble = Trouble(lambda: top.cancel())
    yes = answer(start_three_payments(nested, trouble))
    top, trouble.countdown = nested.top, step
    assert top(yes).stop_reason == "cancelled"
    assert nested(yes).stop_reason == "end_turn"
    assert_paid_once(nested)


def test_a_new_prompt_is_taken_once_the_paused_batch_has_finished(world):
    def fail_before_free(event: BeforeToolCallEvent):
        assert event.tool_use["name"] != "free", "free"

    yes = answer(start_three_payments(world, fail_before_free))
    with pytest.raises(Exception, match="free"):
        world(yes)
    assert world("never mind").stop_reason == "end_turn"
    assert (sorted(world.paid), texts(world.seen)[2]) == ([1, 2], "Tool was interrupted.")
    with pytest.raises(ValueError, match="not in interrupt state"):
        world(yes)


class Flight:
    """A tool whose first tries are cut off after their effect."""

    def __init__(self, world, cut=1, once=False, **options):
        self.world, self.keys, self.reached = world, [], threading.Event()

        async def send(key):
            self.keys.append(key)
            if len(self.keys) <= cut:
                self.reached.set()
                await asyncio.Event().wait()
            return "sent"

        @tool(name="pay", context=True, **options)
        async def wire(amount: int, tool_context) -> str:
            key = tool_context.idempotency_key
            return str(await (tool_context.once("wire", lambda: send(key)) if once else send(key)))

        self.yes = answer(world.clerk(pay(1), tools=[wire], hooks=[gate]))

    def cut_off(self, answers):
        self.reached.clear()
        top = self.world.top
        threading.Thread(target=lambda: self.reached.wait(30) and top.cancel(force=True)).start()
        assert top(answers).stop_reason == "cancelled"


@pytest.mark.parametrize(
    ("value", "tries", "told"),
    [
        ("retry", 2, "sent"),
        ("skip", 1, "outcome is unknown"),
        ("wire 17 went out", 1, "wire 17 went out"),
        ({"wire": 17}, 1, '{"wire": 17}'),
        ({"status": "error", "content": [{"text": "bounced"}]}, 1, "bounced"),
        ({"strands_decision": "reject"}, 1, "outcome is unknown"),
    ],
)
def test_a_call_that_was_cut_off_is_asked_about(nested, value, tries, told):
    flight = Flight(nested)
    flight.cut_off(flight.yes)
    unknown = nested(flight.yes)
    [question] = unknown.interrupts
    assert (question.name, question.tool_use["name"], len(flight.keys)) == ("outcome_unknown", "pay", 1)
    assert nested(answer(unknown, value)).stop_reason == "end_turn"
    assert flight.keys == [question.reason["idempotency_key"]] * tries
    assert told in texts(nested.seen)[0]


@pytest.mark.parametrize("once", [False, True])
def test_each_lost_try_needs_an_answer_of_its_own(nested, once):
    flight = Flight(nested, cut=2, once=once, idempotent=once)
    flight.cut_off(flight.yes)
    retry = answer(nested(flight.yes), "retry")
    flight.cut_off(retry)
    again = nested(retry)
    assert (again.interrupts[0].reason["attempt"], len(flight.keys)) == (2, 2)
    assert again.interrupts[0].reason.get("once") == ("wire" if once else None)
    nested(answer(again, "it went out"))
    assert (len(flight.keys), texts(nested.seen)) == (2, ["it went out"])


def test_an_idempotent_tool_is_tried_again_unasked(nested):
    flight = Flight(nested, idempotent=True)
    flight.cut_off(flight.yes)
    assert nested(flight.yes).stop_reason == "end_turn"
    assert flight.keys == [flight.keys[0]] * 2


def test_calls_have_keys_of_their_own(world):
    keys = []
    note = tool(name="note", context=True)(lambda tool_context: keys.append(tool_context.idempotency_key))
    world.clerk([tool_call("note", tool_use_id="x")] * 2, tool_call("note", tool_use_id="x"), tools=[note])
    assert len(set(keys)) == 3


def test_abandoning_says_that_an_outcome_is_unknown(nested):
    flight = Flight(nested)
    flight.cut_off(flight.yes)
    nested.top.abandon_interrupts()
    assert "outcome is unknown" in texts(nested.top.messages)[0]


async def test_after_a_timeout_the_threads_that_linger_start_nothing(nested):
    reached, release = threading.Event(), threading.Event()

    @tool(name="pay")
    def slow(amount: int) -> str:
        nested.paid.append(amount)
        reached.set()
        release.wait(30)
        return "paid"

    free = tool(name="free")(lambda: nested.paid.append("free"))
    yes = answer(nested.clerk(pay(1), tool_call("free"), tools=[slow, free], hooks=[gate]))
    resume = asyncio.ensure_future(nested.top.invoke_async(yes))
    await asyncio.to_thread(reached.wait, 30)
    resume.cancel()
    await asyncio.wait([resume])
    lingering = [thread for thread in threading.enumerate() if thread.name == "strands-worker"]
    release.set()
    for thread in lingering:
        thread.join(30)
    assert nested.paid == [1]
    assert [question.name for question in nested(yes).interrupts] == ["outcome_unknown"]


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("first", ["yes", "no"])
def test_a_worker_with_stale_state_runs_and_writes_nothing(stored, depth, first):
    stored.depth = depth
    paused = stored.clerk([pay(1), pay(2)], hooks=[gate])
    late, later = stored.top, stored.top
    later.state.set("changed", True)
    stored([paused.interrupts[0].respond(first)])
    with pytest.raises(ResumeConflictError, match="moved"):
        late(answer(paused))
    stored([paused.interrupts[1].respond(first)])
    for attempt in (
        lambda: later(answer(paused)),
        later.abandon_interrupts,
        lambda: later._session_manager.sync_agent(later),
    ):
        with pytest.raises(ResumeConflictError):
            attempt()
    assert (stored.paid, stored.top.pending_interrupts) == ([1, 2] if first == "yes" else [], [])
    assert issubclass(ResumeConflictError, ConcurrencyException)


def test_a_worker_from_before_the_pause_does_not_write_over_it(stored):
    stored._build = lambda **options: agent("top", pay(1), tools=[stored.pay], hooks=[gate], **options)
    early, earlier = stored.top, stored.top
    paused = stored("go")
    with pytest.raises(ResumeConflictError):
        early("another request")
    stored(answer(paused))
    with pytest.raises(ResumeConflictError):
        earlier("go")  # Its history lacks the payment.


def test_a_resume_keeps_others_out_while_it_runs(nested):
    refused = []

    @tool(name="pay")
    def pay_and_race(amount: int) -> str:
        def rival():
            try:
                nested(yes)
            except ResumeConflictError as error:
                refused.append(error)

        thread = threading.Thread(target=rival)
        thread.start()
        thread.join()
        return nested.pay(amount)

    yes = answer(nested.clerk(pay(1), tools=[pay_and_race], hooks=[gate]))
    nested(yes)
    assert (nested.paid, len(refused)) == ([1], 1)


def test_a_child_with_its_own_session_continues_after_an_error(world, tmp_path):
    trouble = Trouble(lambda: 1 / 0)

    def build():
        session = session_in("snapshot", tmp_path / "child")
        return agent("payer", pay(1), tools=[world.pay], hooks=[gate, trouble], session_manager=session)

    yes = answer(world.clerk(tool_call("delegate"), tools=[delegating_to(build)]))
    trouble.countdown = 7
    with pytest.raises(Exception, match="division by zero"):
        world(yes)
    assert (world(yes).stop_reason, world.paid, texts(world.seen)) == ("end_turn", [1], ["payer is done"])


def test_a_finished_cascade_leaves_no_transcript_behind(stored):
    stored.depth = 2
    stored(answer(stored.clerk(["a secret of the clerk", pay(1)], hooks=[gate])))
    kept = b"".join(path.read_bytes() for path in stored.folder.rglob("*.json"))
    assert b"level0 is done" in kept
    assert b"a secret" not in kept


def test_a_reentrant_agent_does_not_continue_a_resume_that_it_is_in(live):
    def work(tool_context):
        with pytest.raises(ResumeConflictError):
            tool_context.agent([])
        return "refused"

    tools = [tool(name="work", context=True)(work)]
    options = {"hooks": [RequireApproval("work")], "concurrent_invocation_mode": "unsafe_reentrant"}
    live(answer(live.clerk(tool_call("work"), tools=tools, **options), True))
    assert texts(live.seen) == ["refused"]


@pytest.mark.parametrize("message", [None, "Stopped."])
def test_a_resume_that_is_cancelled_after_its_tools_can_be_continued(world, message):
    def stop(event: AfterToolCallEvent):
        event.agent.cancel(message=message, after_current_tools=True)

    yes = answer(world.clerk(pay(1), hooks=[gate, stop]))
    cancelled = world(yes)
    assert (cancelled.stop_reason, str(cancelled).strip()) == ("cancelled", message or "")
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [1])
