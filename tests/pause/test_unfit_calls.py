"""Nobody is asked about a call that would not run as it is shown."""

import pytest
from pydantic import BaseModel

from strands import tool
from strands.approvals import RequireApproval
from strands.testing import tool_call
from tests.pause.kit import agent, approve, names, pay, strict, texts


def test_the_model_is_told_which_argument_is_missing_invalid_or_misspelt(nested):
    calls = [tool_call("pay"), pay("much"), pay(1, notes="misspelt")]
    assert names(nested.clerk(calls, hooks=[RequireApproval("pay")])) == []
    missing, invalid, misspelt = texts(nested.seen)
    assert "amount" in missing
    assert "amount" in invalid
    assert "Did you mean 'note'?" in misspelt
    assert nested.paid == []


def test_a_value_that_converts_is_valid_and_the_defaults_are_shown(nested):
    paused = nested.clerk(pay("7"), hooks=[strict("pay")])
    assert [question.defaults for question in nested.top.pending_interrupts] == [{"note": ""}]
    nested(approve(paused))
    assert nested.paid == [7]


@pytest.mark.parametrize("is_strict", [False, True])
def test_an_argument_that_would_be_dropped_is_a_warning_or_when_strict_an_error(nested, caplog, is_strict):
    result = nested.clerk(pay(1, currency="JPY"), hooks=[RequireApproval("pay", strict=is_strict)])
    assert names(result) == ([] if is_strict else ["approval"])
    assert "currency" in (texts(nested.seen)[0] if is_strict else caplog.text)


class Line(BaseModel):
    item: str
    amount: int = 10_000


def shop(line):
    @tool
    def order(lines: list[Line] | None = None) -> str:
        """Order."""
        return f"ordered for {Line.model_validate(lines[0]).amount}"

    return agent("shop", tool_call("order", lines=[line]), tools=[order], hooks=[strict("order")])


@pytest.mark.parametrize(("field", "said"), [("amout", "Did you mean 'lines.0.amount'?"), ("colour", "lines.0.colour")])
def test_a_field_inside_an_argument_is_checked_too(field, said):
    top = shop({"item": "pen", field: 1})
    assert names(top("go")) == []
    assert said in texts(top.messages)[0]


@pytest.mark.parametrize(("edit", "amount"), [(None, 10_000), ({"lines": [{"item": "pen", "amount": 1}]}, 1)])
def test_a_default_inside_an_argument_is_shown(edit, amount):
    top = shop({"item": "pen"})
    [question] = top("go").interrupts
    assert question.defaults == {"lines.0.amount": 10_000}
    top([question.approve(input=edit)])
    assert texts(top.messages)[0].startswith(f"ordered for {amount}")
