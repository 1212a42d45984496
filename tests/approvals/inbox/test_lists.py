"""The list of what is waiting, the record, and its export."""

import csv
import io

import pytest
from starlette.testclient import TestClient

from strands.approvals import inbox_app
from strands.storage import LocalFileStorage
from strands.testing import tool_call
from tests.approvals.inbox.desk import Desk, refund_of
from tests.approvals.inbox.pages import post, soup, text


def orders(response):
    return [order.get_text() for order in soup(response).select(".facts > span:first-child > bdi")]


def exported(client, query=""):
    return list(csv.DictReader(io.StringIO(client.get(f"/record.csv{query}").content.decode("utf-8-sig"))))


def test_the_most_urgent_come_first_and_filters_narrow_the_list(desk, ana):
    desk.ask(refund_of("expired"), expires_in=0)
    desk.ask(refund_of("oldest"))
    desk.ask(refund_of("later"), expires_in=9000, approvers=["ben"])
    desk.ask(refund_of("soon"), expires_in=900, requested_by="Zoë")
    desk.ask(tool_call("choose_payout"))
    assert orders(ana.get("/")) == ["soon", "later", "oldest", "expired"]
    assert orders(ana.get("/?view=mine&tool=refund")) == ["soon", "oldest"]
    assert orders(ana.get("/?view=expired")) == ["expired"]
    assert orders(ana.get("/?q=ZOË+refund")) == ["soon"]
    assert text(ana.get("/?tool=choose_payout"), ".row strong") == "Choose payout"
    assert "Nothing matches" in text(ana.get("/?q=unheard"))


def test_pages_keep_their_filters_and_the_export_has_every_page(desk, ana):
    desk.ask([refund_of(f"A-{number}") for number in range(27)] + [refund_of("B-1")], expires_in=0)
    first = ana.get("/?q=A-+refund&view=expired")
    second = ana.get(soup(first).select_one("#next")["href"])
    assert (len(orders(first)), second.url.params["view"]) == (25, "expired")
    assert {f"A-{number}" for number in range(27)} <= set(orders(first) + orders(second))
    assert orders(ana.get("/?page=99")) == orders(ana.get("/?page=2"))
    assert orders(ana.get("/?page=x")) == orders(ana.get("/"))
    assert len(exported(ana)) == 28


def test_the_record_is_searchable_with_the_newest_first(desk, visitor, ana):
    assert "Nothing is on record yet" in text(ana.get("/record"))
    post(ana, desk.ask(refund_of("A-1")), action="approve")
    post(visitor("ben"), desk.ask(refund_of("A-2")), action="reject", note="Paid in March.")
    assert orders(ana.get("/record?from=2020-01-01")) == ["A-2", "A-1"]
    assert orders(ana.get("/record?q=march")) == ["A-2"]
    assert orders(ana.get("/record?decision=approve")) == ["A-1"]
    assert orders(ana.get("/record?to=2020-01-01")) == []
    assert orders(ana.get("/record?from=2999-01-01")) == []
    assert ana.get("/record?to=soon").status_code == 400
    [row] = exported(ana, "?q=march")
    assert (row["Decision"], row["By"], row["Note"]) == ("Rejected", "ben", "Paid in March.")
    assert row["Input asked"] == '{"order": "A-2", "amount": 40}'
    assert row["Requested by"] == "sam"
    assert exported(ana, "?decision=approve")[0]["Input that ran"].startswith('{"order": "A-1", "amount": 40')


@pytest.mark.parametrize(
    ("note", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("\uff1d1+1", "'\uff1d1+1"),
        ("00123", "'00123"),
        ("no;=1+1", "no;'=1+1"),
        ('Said "no",\nthen left', 'Said "no",\nthen left'),
        ("Zoë\u202e", "Zoë[U+202E]"),
    ],
)
def test_text_stays_text_in_the_export(desk, ana, note, cell):
    post(ana, desk.ask(), action="reject", note=note)
    assert [row["Note"] for row in exported(ana)] == [cell]


def test_a_damaged_session_is_named_and_hides_no_other(tmp_path):
    desk = Desk(LocalFileStorage(str(tmp_path)))
    broken = desk.ask(session_id="broken")
    [file] = tmp_path.rglob("snapshot_latest.json")
    file.write_text("{")
    desk.ask(refund_of("A-2"))
    client = TestClient(inbox_app(tmp_path, desk.build, user=lambda request: "ana"), "http://localhost")
    assert "Session broken" in text(client.get("/"), ".notice.bad")
    assert orders(client.get("/")) == ["A-2"]
    assert "damaged" in text(client.get(broken))
    assert [(row["Decision"], row["Session"]) for row in exported(client)] == [("Unreadable", "broken")]


def test_a_store_that_cannot_be_read_does_not_look_empty(desk, tmp_path):
    app = inbox_app(tmp_path / "mistyped", desk.build, user=lambda request: "ana")
    page = TestClient(app, "http://localhost").get("/")
    assert (page.status_code, text(page, "h1")) == (503, "The store cannot be read")
