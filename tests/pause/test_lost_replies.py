"""A call whose reply was lost may have run, and is never recorded as a plain failure."""

import asyncio

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.types.exceptions import OutcomeUnknownError
from tests.pause.kit import approve, names, outcomes, pay, strict, texts


def losing_first_reply(world):
    @tool(name="pay")
    def remote(amount: int):
        world.paid.append(amount)
        if len(world.paid) == 1:
            raise OutcomeUnknownError("The request was sent, and may have run.")
        return "paid"

    world.pay = remote


def test_the_model_is_told_and_the_record_says_unknown(nested, caplog):
    losing_first_reply(nested)
    assert names(nested(approve(nested.clerk(pay(1), hooks=[RequireApproval("pay")])))) == []
    assert "may have run" in texts(nested.seen)[0]
    assert outcomes(nested) == ["unknown"]
    assert "strict=True" in caplog.text


@pytest.mark.parametrize(("reply", "paid", "told"), [("retry", [1, 1], "paid"), ("it went through", [1], "through")])
def test_a_strict_policy_asks_what_happened(nested, reply, paid, told):
    losing_first_reply(nested)
    [question] = nested(approve(nested.clerk(pay(1), hooks=[strict("pay")]))).interrupts
    assert (question.name, nested.paid) == ("outcome_unknown", [1])
    assert (names(nested([question.respond(reply)])), nested.paid) == ([], paid)
    assert told in texts(nested.seen)[0]


def test_a_timeout_is_recorded_as_unknown(nested):
    @tool(name="pay", timeout=0.01)
    async def slow(amount: int):
        await asyncio.sleep(30)

    nested.pay = slow
    nested(approve(nested.clerk(pay(1), hooks=[strict("pay")])))
    assert outcomes(nested) == ["unknown"]


def test_a_malformed_result_is_refused_as_an_answer(nested):
    losing_first_reply(nested)
    [question] = nested(approve(nested.clerk(pay(1), hooks=[strict("pay")]))).interrupts
    with pytest.raises(ValueError, match="content"):
        nested([question.respond({"status": "success", "content": ["paid"]})])
    nested([question.respond({"status": "success", "content": [{"text": "found"}]})])
    assert texts(nested.seen) == ["found"]
