"""Editing a call in the form that is made from its schema."""

import pytest

from strands.approvals import read_log
from tests.approvals.inbox.desk import refund_of
from tests.approvals.inbox.pages import at, post, press, soup, text


def review(client, address, **typed):
    return press(client, client.get(at(address, "edit")), "Review changes", **typed)


def approved_input(desk):
    return read_log(desk.storage).items[-1]["response"]["input"]


@pytest.mark.parametrize("depth", [0, 2])
def test_changes_are_shown_before_they_are_sent(desk, ana, depth):
    page = review(ana, desk.ask(depth=depth), Amount="25.5", Currency="EUR", Notify="No")
    assert text(page, ".change") == "From 40 To 25.5 From USD Default To EUR From Yes Default To No"
    assert desk.record() == []
    assert "Approved with changes by ana" in text(press(ana, page, "Approve with changes"))
    assert desk.effects == [("A-1", 25.5, "EUR", False, None)]
    assert "Amount 25.5" in text(ana.get("/record"))


@pytest.mark.parametrize("memo", ["a\r\nb", "\nfirst\n", " padded ", "", "nul\0", "a\tb", "x" * 500, "\U0001f600"])
def test_a_field_that_is_not_touched_keeps_its_exact_value(desk, ana, memo):
    call = refund_of(memo=memo, lines=[{"price": 1.0, "id": 2**63}], address={"street": "1 High St", "city": "Leeds"})
    press(ana, review(ana, desk.ask(call), Amount="1"), "Approve with changes")
    assert repr(approved_input(desk)) == repr({**call["toolUse"]["input"], "amount": 1})


def test_a_call_in_which_the_model_sent_nulls_can_be_edited(desk, ana):
    press(ana, review(ana, desk.ask(refund_of(memo=None, lines=None)), Amount="1"), "Approve with changes")
    assert desk.effects == [("A-1", 1, "USD", True, None)]


def test_nested_fields_lists_and_emptied_fields(desk, ana):
    call = refund_of(currency="EUR", address={"street": "1 High St", "city": "Leeds"})
    typed = {"Address › City": "York", "Lines": '[{"sku": "X"}]', "Currency": "Default (USD)"}
    page = review(ana, desk.ask(call), **typed)
    assert "Currency USD Default" in text(page, "section:nth-of-type(2)")
    press(ana, page, "Approve with changes")
    assert approved_input(desk) == {
        "order": "A-1",
        "amount": 40,
        "address": {"street": "1 High St", "city": "York"},
        "lines": [{"sku": "X"}],
    }


@pytest.mark.parametrize(
    ("label", "typed", "error"),
    [
        ("Amount", "1,000", "Enter a number"),
        ("Amount", "nan", "Enter a number"),
        ("Amount", "1e999", "Enter a number"),
        ("Amount", "", "Fill this in"),
        ("Lines", "[{", "not valid JSON"),
        ("Lines", '"text"', "is not"),
    ],
)
def test_a_bad_value_is_marked_and_kept(desk, ana, label, typed, error):
    page = review(ana, desk.ask(), **{label: typed})
    assert page.status_code == 422
    assert error in text(page, ".error")
    [control] = soup(page).select("[aria-invalid]")
    assert control.get("value", control.get_text().strip()) == typed


def test_going_back_from_the_review_keeps_what_was_typed(desk, ana):
    page = press(ana, review(ana, desk.ask(), Amount="25"), "Keep editing")
    assert soup(page).select_one("input.short")["value"] == "25"


def test_an_edit_with_no_change_is_not_sent(desk, ana):
    assert "You have not changed anything" in text(review(ana, desk.ask()))


def test_a_policy_can_forbid_edits(desk, ana):
    address = desk.ask(allow_edit=False)
    assert "Edit first" not in text(ana.get(address))
    assert ana.post(at(address, "edit"), data={"action": "approve", "reviewed": '{"field-1": "1"}'}).status_code == 403
    assert desk.record() == []


def test_an_edit_that_needs_more_people_is_shown_to_them(desk, visitor, ana):
    address = desk.ask(quorum=lambda call: 2 if call["input"]["amount"] > 100 else 1)
    sent = press(ana, review(ana, address, Amount="900"), "Approve with changes")
    assert "A new question took its place" in text(sent)
    assert desk.effects == []
    ben = visitor("ben")
    question = ben.get(soup(sent).select_one("#following .row")["href"])
    for expected in ("An approver has edited this call", "Amount 900", "ana has approved"):
        assert expected in text(question)
    press(ben, question, "Approve")
    assert desk.effects == [("A-1", 900, "USD", True, None)]


def test_an_edit_of_a_question_that_was_settled_meanwhile_is_not_used(desk, visitor, ana):
    address = desk.ask()
    page = review(ana, address, Amount="25")
    post(visitor("ben"), address, action="reject")
    assert "ben answered first" in text(press(ana, page, "Approve with changes"))
    assert desk.effects == []
