"""`strands-approvals serve` and the demo, each as a process of its own."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from strands.approvals import read_log
from tests.approvals.inbox.pages import press, soup, text

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "strands.cli"]
FACTORY = ["--agent", f"{EXAMPLES / 'refund_desk.py'}:open_desk"]


@contextmanager
def started(*command, links):
    """Give a server's process, and the links that it prints."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = (link for line in process.stdout for link in re.findall(r"http://\S+", line))
            yield process, [next(printed) for _ in range(links)]
        finally:
            process.kill()


@contextmanager
def running(*command, links):
    """Give the links, and afterwards check that Ctrl+C ends the server cleanly."""
    with started(*command, links=links) as (process, printed):
        yield printed
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def browser_for(link):
    origin = link.partition("/?")[0]
    return httpx.Client(base_url=origin, headers={"origin": origin}, follow_redirects=True, trust_env=False, timeout=60)


def open_question(client, link, words):
    [row] = [row for row in soup(client.get(link)).select(".row") if words in row.get_text()]
    return client.get(row["href"])


def test_serve_lets_in_only_whoever_has_its_link(tmp_path):
    subprocess.run(
        [sys.executable, EXAMPLES / "refund_desk.py", "--session", tmp_path], check=True, capture_output=True
    )
    with (
        running(*COMMAND, "--store", tmp_path, *FACTORY, "--by", "ana", "serve", links=1) as [link],
        browser_for(link) as ana,
        browser_for(link) as stranger,
    ):
        assert link.startswith("http://127.0.0.1:")
        question = open_question(ana, link, "A-1001")
        assert "token" not in str(ana.get(link).url)
        for address in ("/", "/?token=wrong", "/?token=é", question.url):
            assert stranger.get(address).status_code == 401
        assert press(stranger, question, "Approve").status_code == 401
        assert ana.get(question.url, headers={"host": "other.example"}).status_code == 400
        assert "Approved by ana" in text(press(ana, question, "Approve"))
    assert [(entry["by"], entry["outcome"]) for entry in read_log(tmp_path).items] == [("ana", "succeeded")]


SLOW_DESK = """
import os, sys
from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call

@tool
def refund(order: str) -> str:
    "Pay once the test writes a line."
    return sys.stdin.readline()

def build(session_id):
    session = SnapshotSessionManager(session_id, storage=LocalFileStorage(os.path.dirname(__file__)))
    model = ScriptedModel([tool_call("refund", order="A-1"), "Done."])
    return Agent(model=model, tools=[refund], hooks=[RequireApproval("refund")], session_manager=session)

if __name__ == "__main__":
    build("ticket")("Settle it.")
"""


def test_a_double_click_joins_a_slow_resume_and_a_stop_waits_for_it(tmp_path):
    program = tmp_path / "slow_desk.py"
    program.write_text(SLOW_DESK)
    subprocess.run([sys.executable, program], check=True, capture_output=True)
    command = [*COMMAND, "--store", tmp_path, "--agent", f"{program}:build", "--by", "ana", "serve"]
    with started(*command, links=1) as (process, [link]), browser_for(link) as ana:
        action = soup(open_question(ana, link, "A-1")).select_one("#answer form")["action"]
        first = ana.post(action, data={"action": "approve"})
        second = ana.post(action, data={"action": "approve"})
        assert "You can close this tab" in text(first)
        assert second.url == first.url
        process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.communicate("Paid.\n", timeout=60)
    assert [(entry["by"], entry["outcome"]) for entry in read_log(tmp_path).items] == [("ana", "succeeded")]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--store", "missing", *FACTORY, "serve"], "is not a folder"),
        (["--store", ".", "serve"], "--agent"),
        (["--store", ".", *FACTORY, "serve", "--port", "70000"], "is not a port"),
        (["--store", ".", *FACTORY, "serve", "--session", "one"], "takes no --session"),
    ],
)
def test_serve_does_not_start_on_a_wrong_command_line(tmp_path, arguments, error):
    done = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert error in done.stderr


def test_two_people_approve_the_largest_refund_of_the_demo():
    with running(sys.executable, EXAMPLES / "inbox_demo.py", links=3) as links, browser_for(links[0]) as client:
        assert len(soup(client.get(links[0])).select(".row")) == 5
        assert "Your vote is counted" in text(press(client, open_question(client, links[0], "A-1002"), "Approve"))
        done = press(client, open_question(client, links[1], "A-1002"), "Approve")
        assert "Approved by Ana and Ben" in text(done)
        assert "Refunded 4200.00 EUR" in text(done)
