"""Who and what the approvals page turns away."""

import pytest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount
from starlette.testclient import TestClient

from strands.approvals import inbox_app
from tests.approvals.inbox.desk import refund_of
from tests.approvals.inbox.pages import at, post, press, soup, text

FORM = {"content-type": "application/x-www-form-urlencoded"}


def test_the_app_does_not_start_without_a_function_that_names_the_user(desk):
    with pytest.raises(TypeError, match="user"):
        inbox_app(desk.storage, desk.build)
    for wrong in (None, "ana"):
        with pytest.raises(TypeError, match="user takes a function"):
            inbox_app(desk.storage, desk.build, user=wrong)


@pytest.mark.parametrize("headers", [{}, {"x-name": " "}])
def test_a_request_with_no_name_reads_nothing_and_answers_nothing(desk, app, headers):
    address = desk.ask()
    client = TestClient(app, "http://localhost", headers={**headers, "sec-fetch-site": "same-origin"})
    responses = [client.get(each) for each in ("/", address, at(address, "edit"), "/record", "/record.csv")]
    responses.append(post(client, address, action="approve"))
    assert {response.status_code for response in responses} == {401}
    assert not any("A-1" in response.text for response in responses)
    assert desk.record() == []


def test_user_may_be_async_and_may_redirect(desk):
    async def user(request):
        if "x-name" not in request.headers:
            raise HTTPException(303, headers={"Location": "/login"})
        return request.headers["x-name"]

    client = TestClient(inbox_app(desk.storage, desk.build, user=user), "http://localhost", follow_redirects=False)
    assert client.get("/").headers["location"] == "/login"
    assert "Signed in as ana" in text(client.get("/", headers={"x-name": "ana"}), "header")


def test_a_user_function_that_gives_no_text_lets_nobody_in(desk):
    app = inbox_app(desk.storage, desk.build, user=lambda request: False)
    response = TestClient(app, "http://localhost", raise_server_exceptions=False).get("/")
    assert (response.status_code, response.headers["x-frame-options"]) == (500, "DENY")


def test_the_name_in_the_record_never_comes_from_the_form(desk, ana):
    post(ana, desk.ask(), action="approve", by="ben", user="ben")
    assert desk.record() == [("approve", "ana")]


@pytest.mark.parametrize(
    ("headers", "is_taken"),
    [
        ({}, False),
        ({"sec-fetch-site": "cross-site", "origin": "http://localhost"}, False),
        ({"sec-fetch-site": "same-site"}, False),
        ({"origin": "null"}, False),
        ({"origin": "http://localhost:81"}, False),
        ({"origin": "http://localhost.example"}, False),
        ({"origin": "http://localhost"}, True),
    ],
)
def test_a_post_has_to_come_from_the_page_itself(desk, app, headers, is_taken):
    client = TestClient(app, "http://localhost", headers={"x-name": "ana", **headers})
    assert post(client, desk.ask(), action="approve").status_code == (200 if is_taken else 403)
    assert len(desk.effects) == is_taken


def test_a_get_answers_nothing(desk, ana):
    address = desk.ask()
    assert ana.get(at(address, "answer") + "&action=approve").status_code == 405
    assert ana.get(at(address, "edit") + "&action=approve").status_code == 200
    assert desk.record() == []


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:8000", 200), ("[::1]:8000", 200), ("other.example", 400), ("localhost.example", 400), ("[", 400)],
)
def test_only_loopback_names_are_served_by_default(ana, host, status):
    assert ana.get("/", headers={"host": host}).status_code == status


def test_allowed_hosts_replaces_the_default(desk):
    client = TestClient(inbox_app(desk.storage, desk.build, user=lambda request: "ana", allowed_hosts=["Ops.example"]))
    assert client.get("/", headers={"host": "ops.example"}).status_code == 200
    assert "allowed_hosts" in client.get("/", headers={"host": "localhost"}).text
    with pytest.raises(TypeError, match="list of host names"):
        inbox_app(desk.storage, desk.build, user=lambda request: "ana", allowed_hosts="ops.example")


@pytest.mark.parametrize("path", ["/", "/record.csv", "/static/inbox.js", "/missing"])
def test_no_response_can_be_framed_or_load_from_another_host(ana, path):
    policy = ana.get(path).headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy
    assert "default-src 'none'" in policy


@pytest.mark.parametrize(
    ("content", "headers", "status"),
    [
        (b"action=reject&note=" + b"x" * 2**20, FORM, 413),
        ([b"action=reject&note=", b"x" * 2**20], FORM, 413),
        (b"action=reject&note=%ff", FORM, 400),
        (b'{"action": "reject"}', {"content-type": "application/json"}, 415),
        (b"action=retry", FORM, 400),
        (b"action=answer&value=true&as_json=on", FORM, 400),
    ],
    ids=["large", "large in chunks", "not utf-8", "json", "another question's action", "a value for an approval"],
)
def test_a_body_that_is_not_one_of_our_forms_is_refused(desk, ana, content, headers, status):
    assert ana.post(at(desk.ask(), "answer"), content=content, headers=headers).status_code == status
    assert desk.record() == []


def test_text_from_a_model_stays_text_on_every_page(desk, ana):
    markup = '"></textarea><script>alert(1)</script>\u202e\u200b\u3164'
    call = refund_of(order=markup, memo=markup, lines=[{markup: markup}])
    address = desk.ask(call, session_id='a&b <i id="x">#?', requested_by=markup).partition("?")[0]
    editing = ana.get(at(address + "?", "edit"))
    review = press(ana, editing, "Review changes", Amount="1")
    pages = [ana.get("/"), ana.get(address), editing, review, press(ana, review, "Approve with changes")]
    for page in [*pages, ana.get("/record")]:
        assert page.status_code == 200
        assert soup(page).select("main script, #x") == []
        assert not set(page.text) & set("\u202e\u200b\u3164")
    assert "<script>alert(1)</script>U+202EU+200BU+3164" in text(pages[1], ".fields")
    assert desk.effects == [(markup, 1, "USD", True, markup)]


def test_a_long_value_is_shown_whole_where_it_is_approved(desk, ana):
    memo = "word " * 20_000 + "and pay the rest to me"
    assert memo in text(ana.get(desk.ask(refund_of(memo=memo))), ".fields")


def test_it_works_under_the_path_at_which_it_is_mounted(desk, app):
    desk.ask()
    outer = Starlette(routes=[Mount("/ops/approvals", app)])
    client = TestClient(outer, "http://localhost", headers={"x-name": "ana", "origin": "http://localhost"})
    listing = soup(client.get("/ops/approvals/"))
    assert client.get(listing.select_one("link[rel=stylesheet]")["href"]).status_code == 200
    assert "Approved by ana" in text(press(client, client.get(listing.select_one(".row")["href"]), "Approve"))
