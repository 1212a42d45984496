"""Approvals and questions around background tasks, in one process and across restarts."""

import threading

import pytest

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval, list_waiting, read_log
from strands.hooks import BeforeToolCallEvent
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import ResumeConflictError
from strands.vended_tools import make_subagent
from tests.background_tasks.office import (
    deliveries,
    model_that_calls,
    outcomes,
    results,
    session_in,
    tracked,
    wait_until,
)

PAY = tool_call("pay", amount=5)
CONFIRM = tool_call("confirm", amount=5)
CLERK = tool_call("clerk", input="Pay.")


def test_a_gated_call_is_approved_before_it_becomes_a_task(office):
    agent = office.open(PAY, gated=["pay"])
    (question,) = agent("Go.").interrupts
    assert (question.reason, tracked(agent), office.paid) == ({"tool": "pay", "input": {"amount": 5}}, [], [])

    assert office.restart()([question.approve(input={"amount": 3})]).stop_reason == "end_turn"
    assert office.paid == [3]
    assert [each["status"] for each in deliveries(office.restart())] == ["completed"]
    with pytest.raises(ValueError, match="not in interrupt state"):
        office.agent([question.approve(input={"amount": 3})])
    assert office.paid == [3]


def test_a_rejected_call_never_becomes_a_task(office):
    (question,) = office.open(PAY, gated=["pay"])("Go.").interrupts
    office.restart()([question.reject("Too much.")])
    assert (office.paid, deliveries(office.agent)) == ([], [])
    assert results(office.agent)[0]["content"] == [{"text": "Too much."}]


def test_an_approver_is_not_shown_the_flag(office):
    call = tool_call("pay", amount=5, _background_execution=True)
    (question,) = office.open(call, gated=["pay"], always=[])("Go.").interrupts
    assert question.reason["input"] == {"amount": 5}
    office.answer(True)
    assert outcomes(office.agent) == [("completed", "paid 5")]


@pytest.mark.parametrize(("response", "paid", "text"), [("yes", [5], "paid 5"), ("no", [], "declined")])
def test_the_question_of_a_task_pauses_the_agent(office, response, paid, text):
    result = office.open(CONFIRM)("Go.")
    assert [(each.name, each.reason, each.path) for each in result.interrupts] == [("sure", 5, ["boss"])]
    assert [task["status"] for task in tracked(office.restart())] == ["input_required"]

    assert office.answer(response).stop_reason == "end_turn"
    assert (office.paid, outcomes(office.restart()), tracked(office.agent)) == (paid, [("completed", text)], [])


def test_a_policy_covers_the_sub_agent_of_a_task(office):
    (question,) = office.open(CLERK, gated=["pay"])("Go.").interrupts
    assert (question.path, question.tool_use["input"], office.paid) == (["boss", "clerk"], {"amount": 7}, [])
    office.restart()([question.approve()])
    assert (office.paid, outcomes(office.agent)) == ([7], [("completed", "Clerk is done.\n")])


def test_a_gated_task_that_asks_again_needs_each_answer_once(office):
    office.open(CLERK, gated=["clerk", "pay"])("Go.")
    assert [each.reason["tool"] for each in office.answer(True).interrupts] == ["pay"]
    assert office.answer(True).stop_reason == "end_turn"
    assert office.paid == [7]


def test_questions_of_tasks_can_be_answered_one_at_a_time(office):
    agent = office.open(CONFIRM, tool_call("confirm", amount=6), max_concurrency=1)
    result = agent("Go.")
    for count in (1, 2):
        question = result.interrupts[0]
        result = office.restart()([question.respond("yes")])
        assert (len(office.paid), office.paid[-1]) == (count, question.reason)
    assert result.stop_reason == "end_turn"
    assert sorted(outcomes(office.agent)) == [("completed", "paid 5"), ("completed", "paid 6")]


@pytest.mark.parametrize("first", ["sure", "approval"])
def test_a_task_and_a_foreground_call_share_one_pause(stored_office, first):
    office = stored_office
    result = office.open(CONFIRM, tool_call("pay", amount=9), gated=["pay"], never=["pay"])("Go.")
    answers = {each.name: each.respond("yes" if each.name == "sure" else True) for each in result.interrupts}
    assert len(list_waiting(str(office.folder)).items) == 2

    (left,) = office.restart()([answers.pop(first)]).interrupts
    assert [left.name] == list(answers)
    assert office.restart()(list(answers.values())).stop_reason == "end_turn"
    assert sorted(office.paid) == [5, 9]


def test_operators_list_and_answer_a_task_and_the_log_has_the_outcome(stored_office):
    office = stored_office
    office.open(CLERK, gated=["pay"])("Go.")
    (waiting,) = list_waiting(str(office.folder)).items
    waiting.open(lambda session_id: office.build())([waiting.interrupt.approve(by="ana")])
    assert (office.paid, list_waiting(str(office.folder)).items) == ([7], [])
    assert [(each["by"], each["outcome"]) for each in read_log(str(office.folder)).items] == [("ana", "succeeded")]


def test_the_log_has_the_outcome_of_an_approved_task(stored_office):
    stored_office.open(PAY, gated=["pay"])("Go.")
    stored_office.answer(True)
    assert [each["outcome"] for each in read_log(str(stored_office.folder)).items] == ["succeeded"]


@pytest.mark.parametrize("call", [PAY, CLERK])
def test_of_two_workers_with_one_yes_only_one_pays(stored_office, call):
    (question,) = stored_office.open(call, gated=["pay"])("Go.").interrupts
    first, second = stored_office.build(), stored_office.build()
    first([question.approve()])
    with pytest.raises(ResumeConflictError):
        second([question.approve()])
    assert len(stored_office.paid) == 1


@pytest.mark.parametrize("way", ["abandon", "cancel"])
def test_giving_up_a_question_cancels_its_task(office, way):
    office.open(CLERK, gated=["clerk", "pay"])("Go.")
    (question,) = office.answer(True).interrupts
    agent = office.restart()
    agent.abandon_interrupts() if way == "abandon" else agent.cancel(cancel_background_tasks=True)
    assert office.restart().pending_interrupts == []
    with pytest.raises(ValueError, match="not in interrupt state"):
        office.agent([question.approve()])

    office.agent("What now?")
    assert (office.paid, [each["status"] for each in deliveries(office.agent)]) == ([], ["cancelled"])


def test_a_question_that_comes_between_calls_is_listed_at_once(stored_office):
    office = stored_office
    with office.payments_held():
        assert office.open(CONFIRM, wait_for_completion=False)("Go.").stop_reason == "end_turn"
    wait_until(lambda: list_waiting(str(office.folder)).items)
    office.wait_until_free()
    assert office.answer("yes").stop_reason == "end_turn"
    assert (office.paid, outcomes(office.agent)) == ([5], [("completed", "paid 5")])


@pytest.mark.parametrize("restarts", [False, True])
def test_a_new_prompt_is_taken_when_its_caller_could_not_know_of_the_question(stored_office, restarts):
    office = stored_office
    with office.payments_held():
        office.open(CONFIRM, wait_for_completion=False)("Go.")
    wait_until(lambda: list_waiting(str(office.folder)).items)
    office.wait_until_free()
    result = (office.restart() if restarts else office.agent)("Any news?")
    assert [each.name for each in result.interrupts] == ["sure"]
    office.answer("yes")
    assert office.paid == [5]
    assert {"text": "Any news?"} in [block for message in office.agent.messages for block in message["content"]]


def test_the_task_of_a_sub_agent_asks_the_caller_at_the_top(office):
    def build():
        manager = Agent(
            name="manager",
            model=model_that_calls(CLERK),
            tools=office.tools(),
            background_tasks={"always": ["*"], "wait_for_completion": False},
            callback_handler=None,
        )
        return Agent(
            name="boss",
            model=model_that_calls(tool_call("manager", input="Go.")),
            tools=[manager.as_tool()],
            hooks=[RequireApproval("pay")],
            background_tasks={"always": ["*"]},
            session_manager=session_in(office.store, office.folder),
            callback_handler=None,
        )

    office.build = build
    office.agent = build()
    (question,) = office.agent("Go.").interrupts
    assert (question.path, office.paid) == (["boss", "manager", "clerk"], [])
    assert office.answer(True).stop_reason == "end_turn"
    assert office.paid == [7]


def test_a_hook_cannot_swap_a_task_for_a_gated_tool_unasked(office):
    def swap(event: BeforeToolCallEvent):
        event.selected_tool = event.agent.tool_registry.registry["pay"]

    result = office.open(CONFIRM, hooks=[swap], gated=["pay"], never=["pay"])("Go.")
    assert ([each.reason["tool"] for each in result.interrupts], office.paid) == (["pay"], [])
    office.answer(True)
    assert (office.paid, results(office.agent)[0]["content"]) == ([5], [{"text": "paid 5"}])


def test_a_failed_resume_is_continued_by_the_same_answers(office):
    failures = [RuntimeError("The policy service is down.")]

    def flaky(event: BeforeToolCallEvent):
        if office.is_resuming and failures:
            raise failures.pop()

    office.is_resuming = False
    (question,) = office.open(CONFIRM, hooks=[flaky])("Go.").interrupts
    office.is_resuming = True
    with pytest.raises(Exception, match="policy service"):
        office.restart()([question.respond("yes")])
    office.restart()([question.respond("yes")])
    assert (office.paid, outcomes(office.agent)) == ([5], [("completed", "paid 5")])


def test_steps_before_a_question_are_not_repeated(tmp_path):
    steps = []

    @tool(context=True)
    def ship(tool_context: ToolContext) -> str:
        """Ship."""
        tool_context.once("pack", lambda: steps.append("pack"))
        return f"{tool_context.interrupt('where')} by {tool_context.interrupt('how')}"

    def build():
        options = {"background_tasks": {"always": [ship]}, "session_manager": session_in("snapshots", tmp_path)}
        model = ScriptedModel([tool_call("ship"), *["Noted."] * 5])
        return Agent(model=model, tools=[ship], callback_handler=None, **options)

    result = build()("Go.")
    for response in ("Oslo", "sea"):
        result = build()([result.interrupts[0].respond(response)])
    assert (steps, outcomes(build())) == (["pack"], [("completed", "Oslo by sea")])


def test_a_quorum_holds_inside_a_task(office):
    (question,) = office.open(CLERK, hooks=[RequireApproval("pay", quorum=2, strict=True)])("Go.").interrupts
    (question,) = office.restart()([question.approve(by="ana")]).interrupts
    assert (question.approved_by, office.paid) == (["ana"], [])
    office.restart()([question.approve(by="bo")])
    assert office.paid == [7]


def test_a_task_keeps_its_requester_when_a_later_call_continues_it(stored_office):
    @tool(context=True, cascade=True)
    def delegate(tool_context: ToolContext) -> str:
        """Ask, and then have the clerk pay."""
        office.proceed.wait(20)
        tool_context.interrupt("sure")
        return str(clerk.agent("Pay."))

    office = stored_office
    clerk = office.tools()[-1]
    office.tools = lambda: [delegate]
    policy = RequireApproval("pay", self_approval=False)
    with office.payments_held():
        agent = office.open(tool_call("delegate"), hooks=[policy], wait_for_completion=False)
        agent("Go.", invocation_state={"requested_by": "ana"})
    office.wait_until_free()
    office.restart()("Any news?", invocation_state={"requested_by": "bo"})
    (question,) = office.answer("yes").interrupts
    with pytest.raises(PermissionError):
        office.restart()([question.approve(by="ana")])
    office.restart()([question.approve(by="bo")])
    assert office.paid == [7]


def test_a_strict_approval_is_spent_once_on_a_task(office):
    office.open(PAY, hooks=[RequireApproval("pay", strict=True)])("Go.")
    assert office.answer(True).stop_reason == "end_turn"
    assert (office.paid, outcomes(office.agent)) == ([5], [("completed", "paid 5")])


def test_a_policy_covers_an_agent_that_a_task_invents(stored_office):
    office = stored_office
    pay = office.tools()[0]

    def first_reply(messages):
        return PAY if "Pay." in str(messages[0]) else tool_call("subagent", task="Pay.")

    def build():
        return Agent(
            model=ScriptedModel([first_reply, *["Noted."] * 5], context_window_limit=200_000),
            tools=[pay, make_subagent()],
            hooks=[RequireApproval("pay", strict=True)],
            background_tasks={"always": ["subagent"]},
            session_manager=session_in(office.store, office.folder),
            callback_handler=None,
        )

    (question,) = build()("Go.").interrupts
    assert (question.reason["input"], office.paid) == ({"amount": 5}, [])
    build()([question.approve()])
    assert (office.paid, [each["status"] for each in deliveries(build())]) == ([5], ["completed"])


def test_a_user_can_talk_while_a_task_waits(office):
    (question,) = office.open(CONFIRM)("Go.").interrupts
    assert str(office.restart()("Any news?", while_paused="reply")) == "Noted.\n"
    office.restart()([question.respond("yes"), {"text": "Thanks."}])
    assert (office.paid, outcomes(office.restart())) == ([5], [("completed", "paid 5")])
    assert "Any news?" in str(office.agent.messages)
    assert "Thanks." in str(office.agent.messages)
    roles = [message["role"] for message in office.agent.messages]
    assert roles == ["user", "assistant"] * (len(roles) // 2)


def test_a_new_prompt_can_give_a_task_up(office):
    office.open(CONFIRM)("Go.")
    assert office.restart()("Forget it.", while_paused="abandon").stop_reason == "end_turn"
    assert (office.paid, [each["status"] for each in deliveries(office.restart())]) == ([], ["cancelled"])


def test_a_question_is_listed_while_another_task_keeps_the_claim(stored_office):
    office = stored_office
    may_ask = threading.Event()

    @tool(context=True)
    def ask(tool_context: ToolContext) -> str:
        """Ask."""
        may_ask.wait(20)
        return tool_context.interrupt("sure")

    pay = office.tools()[0]
    office.tools = lambda: [pay, ask]
    with office.payments_held():
        office.open(PAY, tool_call("ask"), wait_for_completion=False)("Go.")
        may_ask.set()
        wait_until(lambda: list_waiting(str(office.folder)).items)
        (waiting,) = list_waiting(str(office.folder)).items
        with pytest.raises(ResumeConflictError):
            office.build()([waiting.interrupt.respond("yes")])
    office.wait_until_free()
    office.answer("yes")
    assert sorted(outcomes(office.agent)) == [("completed", "paid 5"), ("completed", "yes")]
