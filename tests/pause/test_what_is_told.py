"""What the model, the stream, the log and the record of answers learn of a pause."""

import contextlib
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import (
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
)
from strands.middleware import ExecuteToolStage
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from strands.tools.tools import PythonAgentTool
from tests.pause.kit import agent, answer, delegating_to, gate, gate_one, log_of, outcomes, pay, payer, texts, working


def test_abandoning_tells_the_model_what_this_call_has_done_and_no_more(live):
    earlier = agent("payer", pay(7), tools=[live.pay])
    earlier("an earlier job")

    def body(tool_context):
        tool_context.once("ticket", lambda: "T-1")
        with contextlib.suppress(ZeroDivisionError):
            tool_context.once("failed", lambda: 1 / 0)
        turns = [pay(7), "Paid.", pay(2, note="x" * 600), pay(3), pay(1)]
        agent("payer", *turns, tools=[live.pay], hooks=[gate_one], messages=earlier.messages)("go")

    working(live, body, cascade=True)
    live.top.abandon_interrupts("Dropped.")
    head, step, two, three = texts(live.top.messages)[0].splitlines()
    assert (head, step) == ("Dropped. This had already been done:", "the step 'ticket'")
    assert two.endswith('xxx...): success, [{"text": "paid 2"}]') and len(two) < 600
    assert three == 'pay({"amount": 3}): success, [{"text": "paid 3"}]'


@pytest.mark.parametrize("step", [False, True])
def test_a_rejection_names_the_steps_that_were_done_if_there_are_any(live, step):
    def body(tool_context):
        tool_context.once("ticket", lambda: "T-1") if step else agent("helper")("go")
        tool_context.interrupt("sure?")

    live([working(live, body).interrupts[0].reject("No.")])
    assert texts(live.seen) == ["No." + " This had already been done:\nthe step 'ticket'" * step]


def test_abandoning_a_paused_cascade_claims_no_lost_outcome(live):
    live.depth = 2
    live.clerk(pay(1), hooks=[gate])
    live.top.abandon_interrupts("Dropped.")
    assert texts(live.top.messages) == ["Dropped."]


async def test_the_stream_shows_each_pause_and_each_cancel_once(live):
    async def shown(prompt, kind):
        return [event[kind] async for event in top.stream_async(prompt) if kind in event]

    top = payer(live, 1)
    [paused] = await shown("go", "tool_interrupt_event")
    assert (paused["tool_use"]["input"], paused["interrupts"]) == ({"amount": 1}, top.pending_interrupts)
    [cancelled] = await shown([top.pending_interrupts[0].respond("no")], "tool_cancel_event")
    assert cancelled["message"] == "refused"


@pytest.mark.parametrize("asker", ["middleware", "tool", "hook after"])
def test_an_answer_that_nothing_reads_is_logged(live, caplog, asker):
    def ask(place, asking):
        if place == asker and not deployed:
            asking.interrupt("sure?")
        return asking

    deployed = False
    work = tool(name="work", context=True)(lambda tool_context: ask("tool", tool_context) and "done")
    top = agent("top", tool_call("work"), tools=[work])
    top.add_middleware(ExecuteToolStage.Input, lambda context: ask("middleware", context))
    top.add_hook(lambda event: ask("hook after", event) and None, AfterToolCallEvent)
    yes, deployed = answer(top("go")), True
    top(yes)
    assert caplog.text.count("Nothing read the answer to 'sure?'") == 1


def test_an_approval_whose_policy_asks_no_more_is_not_logged_as_unread(live, caplog):
    verdicts = [True, False]
    live(answer(live.clerk(pay(1), hooks=[RequireApproval("pay", when=lambda call: verdicts.pop(0))]), True))
    assert (live.paid, caplog.text) == ([1], "")


def test_answers_for_a_child_that_is_not_called_again_are_logged_and_recorded_as_unused(live, caplog):
    def body(tool_context):
        if not tool_context.get_cascaded_interrupt_responses():
            agent("helper")("go")
            tool_context.cascade_interrupts(
                [*payer(live, 1)("go").interrupts, *payer(live, 2, name="b")("go").interrupts]
            )

    live(answer(working(live, body))[:1])
    assert caplog.messages == ["Nothing read the answers for 'payer': tool 'work' did not call it again"]
    assert (live.paid, outcomes(live)) == ([], ["unused"])


@pytest.mark.parametrize("event_type", [BeforeModelCallEvent, BeforeToolsEvent])
def test_the_record_of_a_question_that_lets_the_run_go_on(live, event_type):
    top = agent("top", pay(1), tools=[live.pay])
    top.add_hook(lambda event: live.paid or event.interrupt("go on?"), event_type)
    top(answer(top("go")))
    assert [record["outcome"] for record in top.take_snapshot(preset="session").data["cascade"]["log"]] == ["continued"]


def test_the_record_has_one_entry_for_each_answer_however_often_it_is_loaded(live):
    live(answer(live.clerk(pay(1), hooks=[gate])))
    live.top.load_snapshot(live.top.take_snapshot(preset="session"))
    assert [(record["decision"], record["response"]) for record in log_of(live)] == [("answer", "yes")]


def test_an_answer_with_the_keys_of_a_decision_is_only_an_answer(live):
    def ask(event: BeforeToolCallEvent):
        event.interrupt("who?")

    live(answer(live.clerk(pay(1), hooks=[ask]), {"by": "ana"}))
    assert log_of(live)[0]["by"] is None


def test_a_childs_reason_cannot_be_changed_through_the_question_at_the_top(live):
    [question] = live.clerk(tool_call("delegate"), tools=[delegating_to(lambda: payer(live, 1))]).interrupts
    question.reason["amount"] = 9999
    live([question.respond("yes")])
    assert log_of(live)[0]["reason"] == {"amount": 1}


def test_the_record_of_a_thread_that_has_timed_out(live):
    release = threading.Event()
    live(answer(working(live, lambda tool_context: release.wait(30), [RequireApproval("work")], timeout=0.01), True))
    release.set()
    assert outcomes(live) == ["unknown"]


def test_the_record_of_an_answer_that_a_hook_has_turned_away(live):
    def deny(event: BeforeInvocationEvent):
        event.cancel = bool(event.agent.messages)

    live(answer(live.clerk(pay(1), hooks=[gate, deny])))
    assert (outcomes(live), live.paid) == (["reopened"], [])


def test_a_policy_for_other_tools_logs_nothing(live, caplog):
    live.clerk(pay(1), hooks=[RequireApproval("other")])
    assert (live.paid, caplog.text) == ([1], "")


def test_abandoning_a_team_tells_the_model_which_nodes_have_run(live):
    builder = GraphBuilder()
    builder.add_edge(builder.add_node(agent("first")), builder.add_node(payer(live, 1)))
    top = agent("top", tool_call("team", input="go"), tools=[builder.build().as_tool(name="team")])
    top("go")
    top.abandon_interrupts()
    [told] = texts(top.messages)
    assert "the node 'first': completed" in told and "first is done" in told and "payer" not in told


@pytest.mark.parametrize("returned", [None, "text"])
def test_a_tool_that_returns_no_result_gets_an_error_result(live, returned):
    spec = {"name": "odd", "description": "Odd.", "inputSchema": {"json": {"type": "object"}}}
    live.clerk(tool_call("odd"), tools=[PythonAgentTool("odd", spec, lambda tool_use, **state: returned)])
    assert "did not return a result" in texts(live.seen)[0]
