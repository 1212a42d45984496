import gzip
import threading
from importlib import import_module
from ipaddress import ip_address

import httpx
import pytest

from strands import Agent
from strands.testing import ScriptedModel, tool_call
from strands.vended_tools.web_fetch import WebFetchError, make_web_fetch, web_fetch
from tests_integ.servers.http import PATIENCE, Reply, Server

pytest.importorskip("markdownify", reason="needs the web-fetch extra")


def page(body, content_type="text/html", **options):
    return Reply([body.encode() if isinstance(body, str) else body], content_type, **options)


def redirect(location):
    return Reply([], status=302, headers={"location": location})


@pytest.fixture
def site(monkeypatch):
    """Answers each path from `site.pages`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with Server(lambda request: server.pages[request.path]) as server:
        server.pages = {}
        server.other_name = server.url.replace("127.0.0.1", "localhost")
        yield server


async def fetch(site, reply, **options):
    site.pages["/docs/a"] = reply
    return await make_web_fetch(mode="markdown", **options)(url=f"{site.url}/docs/a")


async def test_a_page_becomes_markdown(site):
    html = """<!DOCTYPE html><html><head><title>Fees</title><style>p {}</style></head><body><nav>Menu</nav><form>
        <h2>2030</h2><script>track()</script>
        <ul><li><a href="b (1)">Next</a></li><li><a href=" JavaScript:x()">Run</a></li>
        <li><img src="data:image/png;base64,AAAA" alt="Logo"></li><li><img src="/c.png" alt="A] chart"></li>
        <li>[not](a-link)</li></ul><pre>x[0] = 1</pre><button>Buy</button></form></body></html>"""
    assert (await fetch(site, page(html))).splitlines() == [
        *("# Fees", "", "## 2030", ""),
        f"- [Next]({site.url}/docs/b%20%281%29)",
        "- Run",
        "- Logo",
        f"- ![A\\] chart]({site.url}/c.png)",
        "- \\[not\\](a-link)",
        *("", "```", "x[0] = 1", "```"),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "reply, text",
    [
        (page('{"a": "<b>"}', "application/json"), '{"a": "<b>"}'),
        (page("café".encode("latin-1"), "text/plain; charset=ISO-8859-1"), "café"),
        (page("café", "text/plain; charset=unheard-of"), "café"),
        (page('<?xml version="1.0"?><rss><title>News</title></rss>', "application/rss+xml"), "# News"),
        (page("<div>" * 1500 + "deep"), "deep"),
        (page(b"%PDF\0\xff", "application/pdf"), "[6 bytes of application/pdf, which cannot be shown as text]"),
    ],
)
async def test_other_bodies(site, reply, text):
    assert await fetch(site, reply) == text


async def test_the_limits(site):
    assert await fetch(site, page("abcdef"), max_content_chars=3) == "abc\n\n[content truncated]"
    assert await fetch(site, page("abc"), max_content_chars=3, max_bytes=3) == "abc"
    with pytest.raises(WebFetchError, match="exceeded the limit of 1000 bytes"):
        await fetch(site, page(gzip.compress(b"a" * 1001), headers={"content-encoding": "gzip"}), max_bytes=1000)
    for options in ({"max_bytes": 0}, {"max_content_chars": -1}, {"mode": "raw"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            make_web_fetch(**options)


@pytest.mark.parametrize(
    "reply, complaint",
    [
        (page("gone", status=404), "HTTP 404"),
        (redirect("/docs/a"), "too many times"),
        (redirect("file:///notes.txt"), "unsupported protocol"),
    ],
)
async def test_failures(site, reply, complaint):
    with pytest.raises(WebFetchError, match=complaint):
        await fetch(site, reply)


async def test_the_result_names_the_address_that_was_read(site):
    site.pages["/new/b"] = page('<a href="c">More</a>')
    assert await fetch(site, redirect("/new/b")) == (
        f"[Redirected. The address that was read is {site.url}/new/b]\n\n[More]({site.url}/new/c)"
    )


async def test_a_public_page_cannot_redirect_to_a_private_one_unless_allowed(site, monkeypatch):
    async def look_up(host):
        """Only the check is told that one name of the loopback server is public. The connections are not."""
        return [ip_address("93.184.215.14" if host == "127.0.0.1" else "127.0.0.1")]

    monkeypatch.setattr(import_module("strands.vended_tools.web_fetch._addresses"), "addresses_of", look_up)
    site.pages["/inner"] = page("internal")
    moved = redirect(f"{site.other_name}/inner")
    async with httpx.AsyncClient(follow_redirects=True) as own:
        for client in (None, own):
            with pytest.raises(WebFetchError, match="private address.*allow_private_redirects"):
                await fetch(site, moved, client=client)
    assert {request.path for request in site.requests} == {"/docs/a"}
    assert (await fetch(site, moved, allow_private_redirects=True)).endswith("/inner]\n\ninternal")


async def test_a_client_keeps_its_settings_and_its_password_stays_with_the_first_origin(site):
    site.pages |= {"/b": redirect(f"{site.other_name}/c"), "/c": page("end")}
    async with httpx.AsyncClient(auth=("me", "secret"), follow_redirects=True) as client:
        await fetch(site, redirect("/b"), client=client)
        assert ["authorization" in request.headers for request in site.requests] == [True, True, False]
        client.follow_redirects = False
        with pytest.raises(WebFetchError, match=f"redirects to {site.url}/b"):
            await fetch(site, redirect("/b"), client=client)


def test_another_model_reads_the_page_and_the_agent_gets_only_its_answer(site):
    site.pages |= {"/a": redirect("/b"), "/b": page("<p>The fee is 7, and much more.</p>")}
    reader = ScriptedModel(["It is 7."])
    model = ScriptedModel([tool_call("web_fetch", url=f"{site.url}/a", prompt="The fee?"), "Seven."])
    agent = Agent(model=model, aux_model=reader, tools=[web_fetch], callback_handler=None)
    agent("Go")

    [block] = agent.messages[2]["content"][0]["toolResult"]["content"]
    assert block["text"].strip() == f"[Redirected. The address that was read is {site.url}/b]\n\nIt is 7."
    assert "much more" not in str(agent.messages)
    assert "The fee?" in str(reader.requests) and "much more" in str(reader.requests)


async def test_agentic_mode_downloads_nothing_without_a_prompt_or_a_model(site):
    for prompt, complaint in [(" ", "non-empty prompt"), ("Why?", "requires a model")]:
        with pytest.raises(WebFetchError, match=complaint):
            await web_fetch(url=site.url, prompt=prompt)
    assert site.requests == []


def test_cancelling_the_agent_ends_a_stalled_download(site):
    finished = threading.Event()
    model = ScriptedModel([tool_call("web_fetch", url=f"{site.url}/slow")])
    agent = Agent(model=model, tools=[make_web_fetch(mode="markdown")], callback_handler=None)

    def stall():
        yield b"begun"
        agent.cancel()
        finished.wait(PATIENCE)

    site.pages["/slow"] = Reply(stall())
    assert agent("Go").stop_reason == "cancelled"
    finished.set()
    assert agent.messages[2]["content"][0]["toolResult"]["status"] == "error"
