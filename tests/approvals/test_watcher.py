"""The watcher: notifications, deadlines, resumes that were cut short, and webhooks."""

import asyncio
import base64
import hmac
import itertools
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from strands.approvals import Webhook, list_waiting, watch, watch_async
from strands.hooks import BeforeModelCallEvent
from strands.storage import Storage
from strands.types.exceptions import StorageError
from tests.approvals.bank import Branch, bank, storage_at
from tests.approvals.test_command_for_teams import DONE, ERROR, begin, command, open_id
from tests.examples.processes import ROOT, finish

pytestmark = pytest.mark.slow

OPENED, SETTLED = "question.opened", "question.settled"
KEY = b"a key of at least twenty-four bytes"


def one_pass(branch, **options):
    told, errors = [], []
    watch(
        branch.store, branch.open, notify=told.append, on_error=lambda *each: errors.append(each), once=True, **options
    )
    assert errors == []
    return told


def is_moving(store):
    return any(item.status != "open" for item in list_waiting(store).items)


def kinds(told):
    return [(each.type, each.data.get("decision")) for each in told]


@pytest.fixture
def top(store):
    return Branch(store, 0)


@pytest.fixture
def receiver():
    """A webhook that keeps what it is sent. It hangs for a session named "slow", and fails for "flaky" at first."""
    received = []
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            is_first = all(body != earlier for _, earlier in received)
            received.append((self.headers, body))
            if b"slow" in body:
                over.wait()
                return
            self.send_response(500 if b"flaky" in body and is_first else 204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/hook-token", received
        over.set()
        server.shutdown()


def test_each_question_is_told_when_it_opens_and_when_it_settles(branch):
    branch.ask("pair")
    [opened] = one_pass(branch)
    assert (opened.type, opened.data) == (OPENED, branch.waiting()[0].to_dict())
    assert 'Approval needed: `pay` with `{"amount": 5}`' in opened.text and "for `rex`" in opened.text
    branch.approve("ana")
    assert one_pass(branch) == []
    branch.approve("bo")
    [settled] = one_pass(branch)
    assert (settled.type, settled.data["id"]) == (SETTLED, opened.data["id"])
    assert settled.text.startswith("Approved by `bo`")
    assert one_pass(branch) == []
    assert [each.id for each in one_pass(branch, name="audit")] == [settled.id]
    assert one_pass(branch, name="newcomer", since=settled.time + 1) == []


def test_a_deadline_is_fired_and_told_once(branch):
    branch.ask("lapsed")
    assert kinds(one_pass(branch)) == [(SETTLED, "expire")]
    assert (branch.waiting(), branch.paid, branch.log()[0]["outcome"]) == ([], [], "cancelled")
    assert one_pass(branch) == []


@pytest.mark.parametrize(("place", "left"), [("model", []), ("tool", ["outcome_unknown"])])
def test_a_resume_whose_worker_died_is_continued(branch, place, left):
    branch.ask("anyone")
    command(branch, "approve", open_id(branch), OFFICE_MISHAP=f"die in {place}", BANK_LEASE="0.3")
    told = []
    give_up_at = time.monotonic() + 60
    while any(item.status == "unfinished" for item in branch.waiting()) and time.monotonic() < give_up_at:
        told += one_pass(branch)
    assert ([item.interrupt.name for item in branch.waiting()], branch.paid) == (left, [5])
    assert [each.data["name"] for each in told if each.type == OPENED] == left


@pytest.mark.parametrize("how", ["raised", "cancelled", "task cancelled"])
async def test_a_resume_that_was_stopped_is_left_alone(branch, how):
    branch.ask("anyone")

    async def stop(event: BeforeModelCallEvent):
        if how == "raised":
            raise RuntimeError("down")
        agent.cancel() if how == "cancelled" else resume.cancel()
        await asyncio.sleep(0 if how == "cancelled" else 60)

    agent = branch.open()
    agent.add_hook(stop)
    resume = asyncio.create_task(agent.invoke_async([branch.question.approve()]))
    await asyncio.wait([resume])
    resume.cancelled() or resume.exception()
    before = [item.status for item in branch.waiting()]
    calls = []
    branch.options = {"hooks": [model_call_counter(calls)]}
    await watch_async(branch.store, branch.open, once=True)
    assert ([item.status for item in branch.waiting()], calls) == (before, [])
    assert before == ["unfinished"]


def model_call_counter(calls):
    def note(event: BeforeModelCallEvent):
        calls.append(event)

    return note


def test_a_running_resume_is_left_alone(top, tmp_path):
    top.ask("anyone")
    worker = begin(top, "approve", open_id(top), OFFICE_MISHAP="hang in tool")
    while not top.paid and worker.poll() is None:
        time.sleep(0.01)
    told = one_pass(top)
    (tmp_path / "effects.go").touch()
    assert (finish(worker).returncode, top.paid, kinds(told)) == (DONE, [5], [(SETTLED, "approve")])


@pytest.fixture
def dying_watcher():
    line = [sys.executable, "-m", "tests.approvals.dying_watcher"]
    with subprocess.Popen(line, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as forker:

        def run(*arguments):
            print(json.dumps(arguments), file=forker.stdin, flush=True)
            return int(forker.stdout.readline())

        yield run


def test_a_watcher_that_is_killed_at_any_step_loses_no_notification(store, tmp_path, dying_watcher):
    for last_step in itertools.count(1):
        folder = tmp_path / str(last_step)
        folder.mkdir()
        branch = Branch(store.replace(str(tmp_path), str(folder)), 2)
        branch.ask("lapsed")
        expected = {f"{branch.waiting()[0].id}_expired"}
        branch.ask("anyone")
        expected.add(f"{branch.waiting()[0].id}_opened")
        record = folder / "told"
        record.touch()
        code = dying_watcher(branch.store, str(record), last_step)
        assert code in (0, 9)
        told = set(record.read_text().split())
        told.update(each.id for each in one_pass(branch))
        give_up_at = time.monotonic() + 60
        while is_moving(branch.store) and time.monotonic() < give_up_at:
            told.update(each.id for each in one_pass(branch))
        # A kill inside a delegating tool leaves the question `outcome_unknown`, which has to be told too.
        left = list_waiting(branch.store).items
        assert {item.status for item in left} == {"open"}
        assert told == expected | {f"{item.id}_opened" for item in left}
        if code == 0:
            break
    assert last_step > 8


class PlainStorage(Storage):
    """A third party's storage, which cannot claim."""

    def __init__(self, inner):
        self.inner = inner

    async def write(self, key, data):
        await self.inner.write(key, data)

    async def read(self, key):
        return await self.inner.read(key)

    async def delete(self, key):
        await self.inner.delete(key)

    async def list(self, query):
        return await self.inner.list(query)


def test_on_a_store_with_no_fencing_only_deadlines_are_fired(top):
    top.ask("anyone")
    command(top, "approve", open_id(top), OFFICE_MISHAP="die in model")
    top.ask("lapsed")
    top.store = PlainStorage(storage_at(top.store))
    top.options = {"strict": False}
    assert sorted(kinds(one_pass(top))) == [(SETTLED, "approve"), (SETTLED, "expire")]
    assert [(item.session_id, item.status) for item in list_waiting(top.store).items] == [("0-anyone", "unfinished")]
    assert one_pass(top) == []


def test_a_session_that_fails_holds_up_no_other(top):
    top.ask("lapsed-broken")
    top.ask("lapsed")
    errors = []

    def factory(session_id):
        return 1 / 0 if "broken" in session_id else top.open(session_id)

    watch(top.store, factory, on_error=lambda error, where: errors.append((type(error), where)), once=True)
    assert errors == [(ZeroDivisionError, "0-lapsed-broken")]
    assert [item.session_id for item in list_waiting(top.store).items] == ["0-lapsed-broken"]


async def test_a_watcher_that_keeps_running_tries_again_and_sees_new_questions(top, receiver):
    url, received = receiver
    top.ask("anyone-slow")
    delivered = asyncio.Queue()
    webhook = Webhook(url, timeout=600)
    errors = []

    async def notify(notification):
        await webhook(notification)
        delivered.put_nowait(notification.data["session_id"])

    options = {"notify": notify, "on_error": lambda error, _: errors.append(str(error)), "interval": 0.02}
    watcher = asyncio.create_task(watch_async(top.store, **options))
    for kind in ("anyone-flaky", "anyone"):
        await asyncio.to_thread(top.ask, kind)
        assert await asyncio.wait_for(delivered.get(), 60) == f"0-{kind}"
    watcher.cancel()
    await asyncio.wait([watcher])
    first, second = [headers["webhook-id"] for headers, body in received if b"flaky" in body]
    assert (first, errors) == (second, ["The webhook at 127.0.0.1 replied with status 500."])


def test_a_webhook_that_hangs_is_given_up_on_and_stays_owed(top, receiver):
    top.ask("anyone-slow")
    webhook = Webhook(receiver[0], timeout=0.1)
    errors = []
    watch(top.store, notify=webhook, on_error=lambda error, _: errors.append(str(error)), once=True)
    assert errors == ["The webhook at 127.0.0.1 did not reply within 0.1 seconds."]
    assert kinds(one_pass(top, name=webhook.name)) == [(OPENED, None)]


def test_the_command_posts_signed_webhooks_and_fires_deadlines(top, receiver):
    url, received = receiver
    top.ask("lapsed")
    top.ask("anyone-flaky", requested_by="`<!channel>\u202e\n" + "x" * 5000)
    secret = {"STRANDS_APPROVALS_WEBHOOK_SECRET": "whsec_" + base64.b64encode(KEY).decode()}
    first = command(top, "watch", "--once", "--webhook", url, **secret)
    assert first.returncode == ERROR and "Expired: `pay`" in first.stdout
    assert "status 500" in first.stderr and "hook-token" not in first.stderr
    assert command(top, "watch", "--once", "--webhook", url, **secret).returncode == DONE
    assert (len(received), len(list_waiting(top.store).items)) == (3, 1)
    for headers, body in received:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    payload = json.loads(received[-1][1])
    assert (payload["type"], payload["data"]["tool_use"]["input"]) == (OPENED, {"amount": 5})
    assert r"`\u0060&lt;!channel&gt;\u202e\n" in payload["text"] and "more characters" in payload["text"]
    assert len(payload["text"]) < 2000


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        (lambda folder: watch(folder), "nothing to do"),
        (lambda folder: watch(folder, bank, interval=0), "above 0"),
        (lambda folder: watch(folder, bank, name="../up"), "letters, digits"),
        (lambda folder: watch(folder / "typo", bank), "is not a folder"),
        (lambda folder: Webhook("chat.example/hook"), "https://"),
        (lambda folder: Webhook("https://chat.example/hook", secret="whsec_not base64"), "base64"),
    ],
)
def test_a_mistake_is_reported_at_the_start(tmp_path, mistake, complaint):
    with pytest.raises((ValueError, StorageError), match=complaint):
        mistake(tmp_path)
