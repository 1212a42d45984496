"""No accepted value spoils a session, damage is found at every depth, and a conflict says truly what ran."""

import re
import threading

import pytest

from strands import tool
from strands.testing import tool_call
from strands.types.exceptions import ResumeConflictError, SessionException
from tests.pause.kit import agent, approve, pay, session_in, strict

DEPTHS = pytest.mark.parametrize("depth", [0, 2])


def test_data_that_looks_like_stored_bytes_comes_back_as_it_was(nested):
    lookalike = {"__bytes_encoded__": True, "data": "a"}
    nested.pay = tool(name="pay")(lambda amount: nested.paid.append(amount))
    paused = nested.clerk(pay(lookalike), hooks=[strict("pay")])
    assert nested.top.pending_interrupts[0].tool_use["input"] == {"amount": lookalike}
    nested(approve(paused))
    assert nested.paid == [lookalike]


@DEPTHS
def test_damage_to_any_copy_of_a_question_names_the_file(stored, depth):
    stored.depth = depth
    stored.clerk(pay(1), hooks=[strict("pay")])
    fields = re.compile(r'"(?:kind|approval|strict|in_flight)": ?("\w+"|true|false)')
    [record] = [path for path in stored.folder.rglob("*.json") if '"in_flight"' in path.read_text()]
    intact = record.read_text()
    for field in fields.finditer(intact):
        record.write_text(intact[: field.start(1)] + "7" + intact[field.end(1) :])
        with pytest.raises(SessionException, match=re.escape(record.name)):
            stored([])


@DEPTHS
def test_a_conflict_before_any_tool_says_that_nothing_ran(stored, depth):
    stored.depth = depth
    yes = approve(stored.clerk(pay(1), hooks=[strict("pay")]))
    stale = stored.top
    stored(yes)
    with pytest.raises(ResumeConflictError, match="Nothing ran"):
        stale(yes)
    assert stored.paid == [1]


@DEPTHS
def test_a_conflict_after_a_tool_names_that_tool(stored, depth):
    @tool
    def email():
        session = session_in(stored.store, stored.folder)
        rival = agent("rival", pay(2), pay(2), tools=[stored.pay], hooks=[strict("pay")], session_manager=session)
        thread = threading.Thread(target=rival, args=["A second message."])
        thread.start()
        thread.join()

    stored.depth = depth
    with pytest.raises(ResumeConflictError, match="email") as caught:
        stored.clerk(tool_call("email"), pay(1), tools=[email], hooks=[strict("pay")])
    assert type(caught.value) is ResumeConflictError
    assert "Nothing ran" not in str(caught.value)
