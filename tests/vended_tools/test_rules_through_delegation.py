"""Who may approve, and what an approval covers, holds in built agents and in generated code."""

import pytest

from strands import Agent, ToolContext, tool, vended_tools
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call
from tests.pause.kit import session_in
from tests_integ.vended_tools.delegating import KINDS, model_for


class Office:
    """Its agent pays 1 and then 2, through one of the ready-made tools."""

    def __init__(self, kind, folder):
        self.kind = kind
        self.folder = folder
        self.paid = []
        self.users = []

    def agent(self, needs_approval=False, **rules):
        @tool(context=True, needs_approval=needs_approval)
        def pay(amount: int, tool_context: ToolContext) -> str:
            """Pay."""
            self.paid.append(amount)
            self.users.append(tool_context.invocation_state.get("user"))
            return "paid"

        if self.kind == "programmatic_tool_caller":
            model = ScriptedModel([tool_call(self.kind, code="await pay(amount=1)\nawait pay(amount=2)"), "Done."])
        else:
            model = model_for(self.kind, tool_call("pay", amount=1), tool_call("pay", amount=2))
        return Agent(
            model,
            tools=[getattr(vended_tools, self.kind), pay],
            hooks=[] if needs_approval else [RequireApproval("pay", strict=True, **rules)],
            session_manager=session_in("snapshot", self.folder),
            callback_handler=None,
        )


@pytest.fixture(params=KINDS)
def office(request, tmp_path, caplog):
    if request.param == "programmatic_tool_caller":
        pytest.importorskip("pydantic_monty")
    yield Office(request.param, tmp_path)
    assert caplog.get_records("call") == []


def test_a_quorum_without_the_requester(office):
    rules = {"quorum": 2, "self_approval": False}
    [question] = office.agent(**rules)("Go.", invocation_state={"requested_by": "ana"}).interrupts
    assert question.reruns == []
    with pytest.raises(PermissionError):
        office.agent(**rules)([question.approve(by="ana")])
    office.agent(**rules)([question.approve(by="ben")])
    assert office.paid == []
    office.agent(**rules)([question.approve(by="cy")])
    assert office.paid == [1]


def test_a_remembered_approval_covers_the_next_call(office):
    [question] = office.agent(allow_remember=True)("Go.").interrupts
    result = office.agent(allow_remember=True)([question.approve(by="ana", remember="tool")])
    assert (result.stop_reason, office.paid) == ("end_turn", [1, 2])


def test_a_tool_that_needs_approval_takes_that_along(office):
    [question] = office.agent(needs_approval=True)("Go.").interrupts
    assert len(office.agent(needs_approval=True)([question.approve()]).interrupts) == 1
    assert office.paid == [1]


def test_the_invocation_state_outlives_a_pause(office):
    agent = office.agent()
    [question] = agent("Go.", invocation_state={"user": "ana"}).interrupts
    agent([question.approve()])
    assert office.users == ["ana"]
