"""The approvals page in a real browser. Each page that a test reaches is also checked with axe."""

import os
import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from strands.approvals import inbox_app
from strands.storage import SQLStorage
from strands.testing import tool_call
from tests.approvals.inbox.desk import Crash, Desk, Payout, refund_of
from tests.approvals.inbox.pages import at

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="axe-playwright-python is not installed")
expect = playwright.expect

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 60_000  # Milliseconds. Only a failing test waits that long.
DESKTOP = {"width": 1200, "height": 800}
PHONE = {"width": 320, "height": 640}

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH, and CHROMIUM does not name it")


# Playwright keeps an event loop running on this thread, so it must be gone before any other file's async tests start.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def serve():
    """Give a function that serves an ASGI app on loopback until the test ends, and returns its address."""
    with ExitStack() as cleanup:

        def start(app):
            listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning", log_config=None, ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start


@pytest.fixture
def desk(tmp_path):
    desk = Desk(SQLStorage(f"sqlite:///{tmp_path}/desk.db"))
    yield desk
    desk.may_finish.set()


@pytest.fixture
def site(desk, serve):
    return serve(inbox_app(desk.storage, desk.build, user=lambda request: request.cookies.get("name")))


@pytest.fixture
def visit(browser, site):
    """Give a function that opens a path in a browser of that person's own."""
    errors = []
    with ExitStack() as cleanup:

        def open_as(name, path, **options):
            context = cleanup.enter_context(browser.new_context(base_url=site, viewport=DESKTOP, **options))
            context.set_default_timeout(PATIENCE)
            context.add_cookies([{"name": "name", "value": name, "url": site}])
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(path)
            return page

        yield open_as
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def come_back_to(page):
    """A tab that is shown again refreshes at once, so the test need not wait for the timer."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def sees(page, words):
    """Wait for these words. Then check the page on a light desktop and on a dark phone."""
    expect(page.locator("main")).to_contain_text(words, use_inner_text=True)
    page.wait_for_load_state()
    for viewport, scheme in ((PHONE, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme)
        violations = axe.Axe().run(page).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_approve_with_the_keyboard_alone(desk, visit):
    desk.ask(depth=2, expires_in=900)
    page = visit("ana", "/")
    sees(page, "Expires in")

    def tab_to(words):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.innerText").startswith(words):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {words!r}")

    tab_to("Refund")
    sees(page, "What will run")
    tab_to("Approve")
    sees(page, "The call ran and succeeded")
    assert desk.effects == [("A-1", 40, "USD", True, None)]
    page.goto("/")
    sees(page, "Nothing is waiting")


def test_edit_a_call_with_awkward_values(desk, visit):
    memo = "\nfirst line\n" + "x" * 400
    order = "A\u202e-1\r<img src=x>"
    page = visit("ana", desk.ask(refund_of(order, memo=memo, lines=[{"sku": "X", "size": {"width": [1]}}])))
    sees(page, "AU+202E-1U+000D<img src=x>")
    page.get_by_role("link", name="Edit first").click()
    page.get_by_label("Amount").fill("12,50")
    press(page, "Review changes")
    sees(page, "Enter a number")
    expect(page.get_by_label("Amount")).to_be_focused()
    page.get_by_label("Amount").fill("12.50")
    page.get_by_label("Currency").select_option("EUR")
    press(page, "Review changes")
    sees(page, "What changes")
    expect(page.locator(".after")).to_have_text(["To 12.5", "To EUR"])
    assert desk.effects == []
    press(page, "Approve with changes")
    sees(page, "Approved with changes by ana")
    assert desk.effects == [(order, 12.5, "EUR", True, memo)]


def test_reject_with_a_note_and_export_the_record(desk, visit):
    page = visit("ana", desk.ask())
    page.get_by_label("Note for a rejection").fill("=Paid in March")
    press(page, "Reject")
    sees(page, "Rejected by ana")
    page.get_by_role("link", name="Record").click()
    sees(page, "1 entry")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert '"\'=Paid in March"' in download.value.path().read_text("utf-8-sig")
    assert desk.effects == []


def test_a_quorum_of_two_and_a_vote_that_arrives_while_somebody_types(desk, visit):
    address = desk.ask(depth=2, approvers=["ana", "ben"], quorum=2)
    ana = visit("ana", address)
    ben = visit("ben", address)
    ben.get_by_label("Note for a rejection").fill("I am not sure")
    press(ana, "Approve")
    sees(ana, "Your vote is counted")
    sees(ben, "ana has approved")  # This comes by the page's own timer.
    expect(ben.get_by_label("Note for a rejection")).to_have_value("I am not sure")
    expect(ben.get_by_label("Note for a rejection")).to_be_focused()
    assert desk.effects == []
    press(ben, "Approve")
    expect(ben.locator("#state")).to_contain_text("The call ran and succeeded")
    come_back_to(ana)
    sees(ana, "Approved by ana and ben")
    expect(ana.get_by_role("button", name="Reject")).to_be_disabled()
    assert len(desk.effects) == 1


def test_lose_a_race_in_a_browser_with_no_script(desk, visit):
    address = desk.ask()
    ana = visit("ana", address, java_script_enabled=False)
    ben = visit("ben", address)
    press(ben, "Approve")
    expect(ben.locator("#state")).to_contain_text("The call ran and succeeded")
    press(ana, "Reject")
    expect(ana.locator("#state")).to_contain_text("ben answered first")
    assert (len(desk.effects), desk.record()) == (1, [("approve", "ben")])


def test_see_an_expiry(desk, visit):
    page = visit("ana", desk.ask(expires_in=0))
    sees(page, "counts as rejected")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    press(page, "Tell the agent")
    sees(page, "The agent’s reply")
    assert desk.effects == []


def test_the_list_keeps_a_search_that_is_being_typed_and_says_when_it_is_stale(desk, visit):
    page = visit("ana", "/")
    page.get_by_label("Search").fill("half a wor")
    desk.ask(refund_of("A-77"))
    come_back_to(page)
    expect(page.locator(".row")).to_contain_text("A-77")
    expect(page.get_by_label("Search")).to_have_value("half a wor")
    page.context.clear_cookies()
    come_back_to(page)
    sees(page, "may be out of date")
    page.reload()
    sees(page, "You are not signed in")


def test_a_slow_resume_goes_on_when_its_tab_is_closed(desk, visit):
    desk.may_finish.clear()
    page = visit("ana", desk.ask())
    press(page, "Approve")
    sees(page, "You can close this tab")
    address = page.url
    page.close()
    page = visit("ana", address)
    desk.may_finish.set()
    expect(page.locator("#state")).to_contain_text("Refunded 40.0 for A-1.")
    assert len(desk.effects) == 1


def test_a_typed_question(desk, visit):
    page = visit("ana", desk.ask(tool_call("choose_payout")))
    sees(page, "How should we pay?")
    page.get_by_label("Method").select_option("credit")
    page.get_by_label("Days").fill("5")
    press(page, "Send answer")
    sees(page, "Answered by ana")
    assert desk.effects == [Payout(method="credit", days=5)]


def test_an_unknown_outcome(desk, visit):
    desk.failures.append(Crash())
    page = visit("ana", desk.ask())
    press(page, "Approve")
    sees(page, "The agent stopped with an error")
    press(page, "Continue the work")
    page.get_by_role("link", name="Outcome unknown").click()
    sees(page, "its result was lost")
    page.get_by_label("What was the result?").fill("Paid, reference 77.")
    press(page, "Record this result")
    expect(page.locator(".reply")).to_contain_text("Paid, reference 77.")
    assert len(desk.effects) == 1


def test_a_diverged_replay(desk, visit):
    page = visit("ana", desk.ask(tool_call("delegate")))
    press(page, "Approve")
    page.get_by_role("link", name="Request changed").click()
    sees(page, "Refund it, attempt 2.")
    press(page, "Go on with the earlier one")
    expect(page.locator(".reply")).to_contain_text("Refunded")
    assert len(desk.effects) == 1


def test_a_page_on_another_port_can_neither_post_nor_frame(desk, site, serve, visit):
    address = site + desk.ask()
    html = f"""<iframe src="{address}"></iframe>
        <form method="post" action="{at(address, "answer")}"><button name="action" value="approve">Go</button></form>"""
    page = visit("ana", serve(Starlette(routes=[Route("/", lambda request: HTMLResponse(html))])))
    assert "A-1" not in page.frames[1].content()
    press(page, "Go")
    expect(page.locator("body")).to_contain_text("was not sent from the approvals page")
    assert desk.record() == []
