"""A policy that looks mistyped is reported, and a strict one asks."""

import pytest

from strands.approvals import RequireApproval
from tests.pause.kit import approve, names, pay, texts

SLIPS = pytest.mark.parametrize(
    ("name", "when", "told"), [("pays", None, "'pays'"), ("pay", lambda call: None, "no bool")], ids=["name", "when"]
)


@SLIPS
def test_a_slip_is_a_warning(nested, caplog, name, when, told):
    assert (names(nested.clerk(pay(1), hooks=[RequireApproval(name, when=when)])), nested.paid) == ([], [1])
    assert told in caplog.text


@SLIPS
def test_a_strict_policy_asks_and_says_why(nested, name, when, told):
    paused = nested.clerk(pay(1), hooks=[RequireApproval(name, when=when, strict=True)])
    [question] = paused.interrupts
    assert told in question.reason["doubt"]
    assert (names(nested(approve(paused))), nested.paid) == ([], [1])


def test_a_bare_rejection_tells_the_model_not_to_try_again(nested):
    [question] = nested.clerk(pay(1), hooks=[RequireApproval("pay")]).interrupts
    nested([question.reject()])
    assert "not try" in texts(nested.seen)[0]
