"""Lost replies, killed callers and rival callers."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from strands.approvals import RequireApproval
from strands.types.exceptions import EventLoopException

from .bank import order, payments
from .caller import boss, remote


class Line(httpx.AsyncHTTPTransport):
    """Notes the requests, and can lose the next message or its reply."""

    def __init__(self):
        super().__init__()
        self.lose, self.calls = None, []

    async def handle_async_request(self, request):
        call = json.loads(request.content or "{}")
        self.calls.append(call)
        if not (self.lose and call.get("method", "").startswith("message/")):
            return await super().handle_async_request(request)
        lost, self.lose = self.lose, None
        if lost == "reply":
            await (await super().handle_async_request(request)).aread()
        raise httpx.ReadError("the line dropped")

    def tasks_started(self):
        messages = [call["params"]["message"] for call in self.calls if "message" in call.get("params", {})]
        return sum("taskId" not in message for message in messages)


@pytest.fixture
def line():
    return Line()


@pytest.fixture
async def http(line):
    async with httpx.AsyncClient(transport=line, timeout=60) as client:
        yield client


@pytest.mark.parametrize("lost", ["request", "reply"])
async def test_the_same_answers_again_pay_once(url, book, tmp_path, streaming, line, http, lost):
    def restarted():
        return boss(remote(url, streaming, http), order(book, [1], [2]), folder=tmp_path)

    result = await restarted().invoke_async("go")
    for _ in range(2):  # The first lost reply is a new question, and the second is the end.
        [question], line.lose = result.interrupts, lost
        with pytest.raises(EventLoopException, match="the line dropped"):
            await restarted().invoke_async([question.approve()])
        with pytest.raises(ValueError, match="earlier answer"):
            await restarted().invoke_async([question.reject()])
        result = await restarted().invoke_async([question.approve()])
    assert str(result) == "success: paid 1; paid 2\n"
    assert (payments(book), line.tasks_started()) == ([1, 2], 1)


async def test_more_answers_may_join_those_whose_reply_was_lost(url, book, line, http):
    agent = remote(url, http=http)
    one, two = (await agent.invoke_async(order(book, [1, 2]))).interrupts
    line.lose = "reply"
    with pytest.raises(httpx.ReadError):
        await agent.invoke_async([one.approve()])
    assert str(await agent.invoke_async([one.approve(), two.approve()])) == "paid 1; paid 2\n"
    assert payments(book) == [1, 2]


def test_a_caller_killed_while_the_remote_tool_runs_picks_up_its_result(url, book, tmp_path, streaming):
    boss(remote(url), order(book, [1]), folder=tmp_path)("go")
    agent, hold = boss(remote(url), folder=tmp_path), book.with_suffix(".hold")
    answers = [agent.pending_interrupts[0].approve()]
    hold.touch()
    command = [sys.executable, str(Path(__file__).with_name("caller.py")), url, str(tmp_path), str(streaming)]
    with subprocess.Popen(command) as worker:
        while not payments(book) and worker.poll() is None:
            time.sleep(0.01)
        worker.kill()

    async def release(request):
        if b"interruptResponse" in request.content:  # The server is then still at work on the first copy.
            asyncio.get_running_loop().call_later(0.2, hold.unlink)

    http = httpx.AsyncClient(event_hooks={"request": [release]}, timeout=60)
    assert str(boss(remote(url, streaming, http), folder=tmp_path)(answers)) == "success: paid 1\n"
    assert payments(book) == [1]


async def test_rival_callers_with_copies_of_one_pause_pay_once(url, book, streaming):
    agents = [boss(remote(url, streaming), order(book, [1])) for _ in range(3)]
    [question] = (await agents[0].invoke_async("go")).interrupts
    for rival in agents[1:]:
        rival.load_snapshot(agents[0].take_snapshot(preset="session"))
    results = await asyncio.gather(*(agent.invoke_async([question.approve()]) for agent in agents))
    assert [str(result) for result in results] == ["success: paid 1\n"] * 3
    assert payments(book) == [1]


def test_a_resume_that_fails_on_the_server_is_continued(url, book, streaming):
    agent, down = boss(remote(url, streaming), order(book, [1])), book.with_suffix(".down")
    answers = [agent("go").interrupts[0].approve()]
    down.touch()
    with pytest.raises(EventLoopException, match="Send the same ones"):
        agent(answers)
    down.unlink()
    assert str(agent(answers)) == "success: paid 1\n"
    assert payments(book) == [1]


@pytest.mark.parametrize(("choice", "tasks", "status"), [("retry", 2, "success"), ("skip", 1, "error")])
async def test_an_approved_call_with_no_reply_is_not_repeated_unasked(url, book, line, http, choice, tasks, status):
    agent = boss(remote(url, http=http), order(book), hooks=[RequireApproval("bank")])
    [question] = (await agent.invoke_async("go")).interrupts
    sent = asyncio.Event()

    async def hang(response):
        if response.request.method == "POST" and not sent.is_set():
            sent.set()
            await asyncio.Future()

    http.event_hooks["response"].append(hang)
    resume = asyncio.create_task(agent.invoke_async([question.approve()]))
    await sent.wait()
    resume.cancel()
    await asyncio.gather(resume, return_exceptions=True)

    [doubt] = (await agent.invoke_async([question.approve()])).interrupts
    assert (doubt.name, line.tasks_started()) == ("outcome_unknown", 1)
    assert str(await agent.invoke_async([doubt.respond(choice)])).startswith(status)
    assert line.tasks_started() == tasks


async def test_abandoning_cancels_the_remote_task(url, book, line, http):
    agent = boss(remote(url, http=http), order(book, [1]))
    await agent.invoke_async("go")
    await agent.abandon_interrupts_async()
    assert line.calls[-1]["method"] == "tasks/cancel"
    task = (await http.post(url, json={**line.calls[-1], "method": "tasks/get"})).json()["result"]
    assert (task["status"]["state"], payments(book)) == ("canceled", [])
