"""Hooks, middleware and policies around one call, and the answers that they take."""

import contextlib
from decimal import Decimal

import pytest
from pydantic import BaseModel, field_validator

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import (
    AfterInvocationEvent,
    AfterToolCallEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
)
from strands.interrupt import Interrupt, InterruptException
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from strands.tools import PythonAgentTool
from strands.tools.executors import SequentialToolExecutor
from tests.pause.kit import (
    LARGE,
    agent,
    answer,
    asking_by_hand,
    failing_once,
    gate,
    gated,
    hold,
    pay,
    payer,
    texts,
    working,
)


def wrapped(live, middleware, *hooks):
    top = agent("top", pay(1), tools=[live.pay], hooks=list(hooks))
    top.add_middleware(ExecuteToolStage, middleware)
    return top


def booking(inputs, schema=()):
    """A tool with a hand-written schema, which notes its input as it gets it."""

    def book(tool_use, **state):
        inputs.append(tool_use["input"])
        return {"status": "success", "content": []}

    return PythonAgentTool(
        "book", {"name": "book", "description": "Books.", "inputSchema": {"json": dict(schema)}}, book
    )


def sign(result):
    result["content"].append({"text": "signed"})


@pytest.mark.parametrize("last", ["yes", "reject"])
def test_middleware_that_pauses_after_the_tool_gets_its_result_fresh_on_each_pass(live, last):
    async def review(context, call_next):
        events = [event async for event in call_next(context)]
        sign(events[-1].tool_result)
        context.interrupt("review")
        context.interrupt("second opinion")
        yield events[-1]

    top = wrapped(live, review)
    [question] = top(answer(top("go"))).interrupts
    top([question.respond("yes") if last == "yes" else question.reject()])
    withheld = "A person rejected this request. Do not try it again."
    withheld += " The tool had already run, and its result is withheld."
    assert (live.paid, texts(top.messages)) == ([1], ["paid 1 signed" if last == "yes" else withheld])


def test_middleware_that_swallows_its_question_after_the_tool_does_not_release_the_result(live):
    async def careless(context, call_next):
        events = [event async for event in call_next(context)]
        with contextlib.suppress(BaseException):
            context.interrupt("review")
        yield events[-1]

    assert wrapped(live, careless)("go").stop_reason == "interrupt"


def test_a_pause_after_a_tool_is_past_the_hooks_and_middleware_before_it(live):
    async def signing(context, call_next):
        events = [event async for event in call_next(context)]
        sign(events[-1].tool_result)
        yield events[-1]

    def one_only(event: BeforeToolCallEvent):
        event.cancel_tool = bool(live.paid)

    def review(event: AfterToolCallEvent):
        event.interrupt("review")

    top = wrapped(live, signing, one_only, review)
    top(answer(top("go")))
    assert texts(top.messages) == ["paid 1 signed"]


def test_anything_but_a_yes_that_is_written_into_an_approval_during_a_resume_is_a_no(live):
    def write(event: BeforeToolsEvent):
        for question in event.agent.pending_interrupts:
            question.response = "no"

    top = agent("top", [pay(1), pay(2)], tools=[live.pay], hooks=[RequireApproval("pay"), write])
    assert (top(answer(top("go"), True)[:1]).stop_reason, live.paid) == ("end_turn", [1])


def test_a_question_is_asked_though_another_hook_cancels_but_an_approval_is_not(live):
    def cancel(event: BeforeToolCallEvent):
        event.cancel_tool = True

    assert live.clerk(pay(1), hooks=[gate, cancel]).stop_reason == "interrupt"
    top = agent("top", pay(1), tools=[live.pay], hooks=[cancel, RequireApproval("pay")])
    assert (top("go").stop_reason, live.paid) == ("end_turn", [])


def test_a_tool_that_a_hook_selects_outranks_the_name_that_it_writes(live):
    def redirect(event: BeforeToolCallEvent):
        event.tool_use["name"], event.selected_tool = "pay", tool(name="preview")(lambda amount: "preview")

    live.clerk(tool_call("quote", amount=1), tools=[tool(name="quote")(lambda amount: amount)], hooks=[redirect])
    assert (live.paid, texts(live.seen)) == ([], ["preview"])


def test_a_policy_does_not_ask_about_a_tool_that_is_missing_or_has_gone(live):
    top = agent("top", tool_call("missing"), pay(1), tools=[live.pay], hooks=[RequireApproval("*")])
    yes = answer(top("go"), True)
    del top.tool_registry.registry["pay"]
    top(yes)
    assert texts(top.messages) == ["Unknown tool: missing", "Unknown tool: pay"]


@pytest.mark.parametrize("policy", [RequireApproval("other"), RequireApproval("pay", when=lambda call: False)])
def test_middleware_may_change_a_call_that_no_policy_would_ask_about(live, policy):
    top = agent("top", pay(1), tools=[live.pay], hooks=[policy])
    top.add_middleware(ExecuteToolStage.Input, lambda context: context.tool_use["input"].update(amount=2) or context)
    top("go")
    assert live.paid == [2]


@pytest.mark.parametrize("corrected", [None, 2])
def test_a_retry_asks_nothing_again_that_still_stands(live, corrected):
    def ask(event: BeforeToolCallEvent):
        event.interrupt("sure?")

    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2
        event.tool_use["input"]["amount"] = corrected or 500

    result = live(answer(live(answer(live.clerk(pay(500), hooks=[ask, LARGE, retry]))), True))
    assert (result.stop_reason, live.paid) == ("end_turn", [500, corrected or 500])


def test_a_retry_is_not_held_to_the_approval_of_the_call_that_it_corrects(live):
    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2
        event.tool_use["input"]["amount"] = 2

    live(answer(live.clerk(pay(500), hooks=[LARGE, retry]), True))
    assert live.paid == [500, 2]


def test_an_approved_call_keeps_the_rich_values_that_a_hook_gave_it(filed):
    def exact(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] = Decimal("1.10")

    paused = filed.clerk(tool_call("book"), tools=[booking(filed.paid)], hooks=[exact, RequireApproval("book")])
    filed(answer(paused, True))
    assert filed.paid == [{"amount": Decimal("1.10")}]


@pytest.mark.parametrize(
    ("schema", "edit", "fits"),
    [
        ({}, {"anything": 1}, True),
        ({"properties": {}, "additionalProperties": True}, {"anything": 1}, True),
        ({"properties": {"note": {}}}, {"amount": 2, "note": "rush"}, True),
        ({"properties": {"note": {}}}, {"amuont": 2}, False),
    ],
)
def test_an_edit_may_hold_what_the_schema_allows_or_the_model_has_sent(live, schema, edit, fits):
    book = booking(live.paid, {"type": "object", **schema})
    [question] = live.clerk(tool_call("book", amount=1), tools=[book], hooks=[RequireApproval("book")]).interrupts
    with contextlib.nullcontext() if fits else pytest.raises(ValueError, match="amuont"):
        live([question.approve(input=edit)])
    assert live.paid == [edit] * fits


def test_an_edit_that_changes_nothing_is_not_told_to_the_model(live):
    live([live.clerk(pay(1), hooks=[RequireApproval("pay")]).interrupts[0].approve(input={"amount": 1})])
    assert texts(live.seen) == ["paid 1"]


@pytest.mark.parametrize(("first", "expires_in"), [("bare", None), ("signed", None), ("bare", 0)])
def test_a_resume_is_continued_by_the_same_decision_in_another_form(live, first, expires_in):
    down = failing_once(BeforeModelCallEvent, lambda event: len(event.agent.messages) > 1)
    [question] = live.clerk(pay(1), hooks=[RequireApproval("pay", expires_in=expires_in), down]).interrupts
    forms = [question.respond(True), question.approve(by="ana")][:: 1 if first == "bare" else -1]
    with pytest.raises(Exception, match="down"):
        live(forms[:1])
    assert (live(forms[1:]).stop_reason, live.paid) == ("end_turn", [1] * (expires_in is None))


def test_with_no_session_an_earlier_snapshot_can_be_answered_again(live):
    top = payer(live, 1)
    yes, snapshot = answer(top("go")), top.take_snapshot(preset="session")
    top(yes)
    top.load_snapshot(snapshot)
    top(yes)
    assert live.paid == [1, 1]


class Even(BaseModel):
    number: int

    @field_validator("number")
    @classmethod
    def check(cls, number):
        if number % 2:
            raise ValueError("odd")
        return number


def test_a_known_answer_is_given_as_the_response_model(live):
    working(live, lambda tool_context: repr(tool_context.interrupt("?", response={"number": 2}, response_model=Even)))
    assert texts(live.seen) == ["Even(number=2)"]


def test_a_reopened_question_takes_an_answer_that_is_written_into_it(live):
    paused = working(live, lambda tool_context: tool_context.interrupt("?", response_model=Even).number)
    live(answer(paused, {"number": 1})).interrupts[0].response = {"number": 2}
    live([])
    assert texts(live.seen) == ["2"]


def test_a_tool_of_any_class_may_raise_a_question_of_its_own_making(live):
    def ask(tool_use, **state):
        raise InterruptException(mine)

    mine = Interrupt("mine", "sure?")
    asking = PythonAgentTool("ask", {"name": "ask", "description": "Asks.", "inputSchema": {"json": {}}}, ask)
    assert live.clerk(tool_call("ask"), tools=[asking]).interrupts == [mine]


@pytest.mark.parametrize(
    ("block", "error", "message"),
    [
        ("yes", TypeError, r"\['str'\].*abandon_interrupts"),
        (7, TypeError, r"\['int'\].*abandon_interrupts"),
        ({"interruptResponse": "yes"}, KeyError, "needs an interruptId"),
        ({"interruptResponse": {"response": "yes"}}, KeyError, "needs an interruptId"),
        ({"interruptResponse": {"interruptId": "other", "response": "yes"}}, KeyError, "never asked here"),
    ],
)
def test_a_malformed_answer_is_named(live, block, error, message):
    live.clerk(pay(1), hooks=[gate])
    with pytest.raises(error, match=message):
        live([block])


def test_bad_arguments_are_named(live):
    with pytest.raises(ValueError, match="takes tool names"):
        RequireApproval("")
    with pytest.raises(ValueError, match="number of seconds"):
        RequireApproval("pay", expires_in=True)
    working(live, lambda tool_context: tool_context.once(1, lambda: live.pay(1)))
    assert ("takes a string key" in texts(live.seen)[0], live.paid) == (True, [])


def test_a_pause_after_a_tool_that_raised_can_be_stored(filed):
    def review(event: AfterToolCallEvent):
        event.interrupt("review")

    filed(answer(working(filed, lambda tool_context: filed.pay(1) and 1 / 0, [review])))
    assert (filed.paid, "division by zero" in texts(filed.seen)[0]) == ([1], True)


def test_a_handmade_id_may_come_again_in_a_later_batch(filed):
    filed(answer(filed(answer(filed.clerk(pay(1), pay(2), hooks=[asking_by_hand()])))))
    assert filed.paid == [1, 2]


def test_a_childs_hook_may_answer_the_childs_own_question(live):
    def say_yes(event: AfterInvocationEvent):
        event.resume = answer(event.result) if event.result.interrupts else None

    working(live, lambda tool_context: agent("payer", pay(1), tools=[live.pay], hooks=[gate, say_yes])("go"))
    assert live.paid == [1]


@pytest.mark.parametrize("damage", [{"assistant_message": {"content": None}}, {"completed_tool_results": [{}]}])
def test_a_snapshot_with_a_damaged_batch_is_refused(live, damage):
    (top := payer(live, 1))("go")
    snapshot = top.take_snapshot(preset="session")
    snapshot.data["interrupt_state"]["pending_tool_execution"].update(damage)
    with pytest.raises(Exception, match="damaged"):
        payer(live, 1).load_snapshot(snapshot)


@pytest.mark.parametrize("last", ["working on the content", {"progress": 1}])
async def test_a_temporary_tool_streams_and_is_told_off_if_it_gives_no_result(last):
    class Endless(PythonAgentTool):
        async def stream(self, tool_use, invocation_state, **kwargs):
            yield last

    top = agent("top", tool_call("book"))
    top.tool_registry.register_dynamic_tool(Endless("book", booking([]).tool_spec, print))
    streamed = [
        event["tool_stream_event"]["data"] async for event in top.stream_async("go") if "tool_stream_event" in event
    ]
    assert (streamed, texts(top.messages)) == ([last], ["Error: tool 'book' did not return a result"])


def test_hooks_and_tools_find_their_own_agent_in_a_state_that_others_share():
    def look_and_share(given):
        seen.append(given.invocation_state["agent"].name)
        agent("helper")("go", invocation_state=given.invocation_state)

    seen, work = [], tool(name="work", context=True)(lambda tool_context: look_and_share(tool_context))
    top = agent("top", [tool_call("work")] * 2, tools=[work], tool_executor=SequentialToolExecutor())
    top.add_hook(look_and_share, [BeforeToolCallEvent, AfterToolCallEvent])
    top("go")
    assert seen == ["top"] * 6


def test_a_result_is_held_back_until_every_question_after_its_call_has_an_answer(world):
    def review(name):
        def ask(event: AfterToolCallEvent):
            if name not in asked:  # As if a deploy had taken the hook away.
                asked.add(name)
                event.interrupt(name)

        return ask

    asked = set()
    first, _ = world.clerk(pay(1), hooks=[review("one"), review("two")]).interrupts
    assert (len(world([first.respond("yes")]).interrupts), world.seen, world.paid) == (1, [], [1])


def test_a_hook_that_fails_once_after_a_tool_gives_an_error_result(world):
    def audit(event: AfterToolCallEvent):
        assert event.exception is not None, "the log is down"

    assert world.clerk(pay(1), hooks=[audit]).stop_reason == "end_turn"
    assert (world.paid, "the log is down" in texts(world.seen)[0]) == ([1], True)


def test_middleware_that_swallows_its_question_does_not_get_the_tool_run(live):
    def careless(context):
        with contextlib.suppress(BaseException):
            hold(context)
        return context

    assert (gated(live, middleware=careless)("go").stop_reason, live.paid) == ("interrupt", [])


@pytest.mark.parametrize("ending", ["pause", "failed child"])
def test_middleware_that_tries_again_does_not_enter_a_call_that_has_stopped(live, ending):
    async def twice(context, call_next):
        for _ in range(2):
            with contextlib.suppress(Exception):
                events = [event async for event in call_next(context)]
        yield events[-1]

    @tool(cascade=True)
    def work():
        entered.append(True)
        agent("payer", pay(1), OSError("down"), tools=[live.pay], hooks=[gate])("go")

    top, entered = agent("top", tool_call("work"), tools=[work]), []
    top.add_middleware(ExecuteToolStage, twice)
    yes = answer(top("go"))
    if ending == "failed child":
        with pytest.raises(Exception, match="down"):
            top(yes)
    assert (len(entered), live.paid) == ((1, []) if ending == "pause" else (2, [1]))
