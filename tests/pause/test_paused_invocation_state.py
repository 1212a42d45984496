"""The paused call's invocation state outlives the pause in its process, and is never stored."""

import pytest

from strands import tool
from strands.testing import tool_call
from tests.pause.kit import agent, approve, pay, session_in, strict, team_of


def build(kind, seen, **options):
    @tool(name="pay", context=True)
    def payment(amount: int, tool_context):
        seen.append([tool_context.invocation_state.get(key) for key in ("token", "request")])

    def clerk(**more):
        return agent("clerk", pay(1), tools=[payment], hooks=[strict("pay")], **more)

    def above(make, **more):
        @tool(context=True, cascade=True)
        def delegate(tool_context):
            state = {key: tool_context.invocation_state.get(key) for key in ("token", "request")}
            make()("go", invocation_state=state)

        return agent("above", tool_call("delegate"), tools=[delegate], **more)

    if kind == "deep":
        return above(lambda: above(clerk), **options)
    return clerk(**options) if kind == "agent" else team_of(kind, clerk(), **options)


@pytest.mark.parametrize("kind", ["agent", "deep", "graph", "swarm"])
@pytest.mark.parametrize("restarts", [False, True])
def test_the_resume_gets_the_keys_that_it_does_not_give_unless_it_has_restarted(tmp_path, kind, restarts):
    seen = []
    top = build(kind, seen, session_manager=session_in("snapshot", tmp_path))
    paused = top("go", invocation_state={"token": "s3cret", "request": 1})
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    if restarts:
        top = build(kind, seen, session_manager=session_in("snapshot", tmp_path))
    top(approve(paused), invocation_state={"request": 2})
    assert seen == [[None if restarts else "s3cret", 2]]
