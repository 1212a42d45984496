"""A commit stores what each run has published, and calls none of the user's code."""

import threading

from strands import tool
from strands.approvals import RequireApproval
from strands.testing import tool_call
from tests.pause.kit import agent, answer, pay


def test_a_part_is_not_dumped_while_its_agents_tool_is_at_work(stored):
    at_work, sibling_done, dumps = threading.Event(), threading.Event(), []

    @tool
    def busy():
        at_work.set()
        sibling_done.wait(30)
        at_work.clear()

    @tool(cascade=True)
    def first():
        child = agent("child", tool_call("busy"), tools=[busy])
        child.add_snapshot_part("notes", lambda: dumps.append(at_work.is_set()), lambda value: None)
        child("go")

    @tool(cascade=True)
    def second():
        at_work.wait(30)
        agent("payer", pay(1), tools=[stored.pay])("go")  # Each of its steps is a commit of the whole tree.
        sibling_done.set()

    calls = [tool_call("first"), tool_call("second")]
    stored(answer(stored.clerk(calls, tools=[first, second], hooks=[RequireApproval("first", "second")]), True))
    assert stored.paid == [1] and dumps and not any(dumps)


def test_a_dump_that_raises_fails_the_child_and_does_not_hang_its_caller():
    is_broken = []

    @tool
    async def work() -> str:
        """Break the dump."""
        is_broken.append(True)
        return "done"

    def dump():
        if is_broken:
            raise ValueError("The dump has failed.")
        return 1

    @tool(context=True)
    async def delegate(tool_context) -> str:
        """Ask a person if the child fails."""
        try:
            return str(await child.invoke_async("go"))
        except ValueError as error:
            return tool_context.interrupt("what now?", reason=str(error))

    child = agent("child", tool_call("work"), tools=[work])
    child.add_snapshot_part("part", dump, lambda value: None)
    [question] = agent("top", tool_call("delegate"), tools=[delegate])("go").interrupts
    assert question.reason == "The dump has failed."
