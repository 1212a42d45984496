"""A worker that has lost its claim cannot write, and a store that cannot claim says so."""

import asyncio
import threading
import time

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage, Versioned
from strands.types.exceptions import ResumeConflictError, SessionException
from tests.pause.kit import agent, answer, gate, pay, session_in


class Plain:
    def __init__(self):
        self.rows = {}

    async def write(self, key, data):
        self.rows[key] = Versioned(data, str(time.monotonic_ns()), 0)

    async def read(self, key):
        return self.rows[key].data if key in self.rows else None

    async def delete(self, key):
        self.rows.pop(key, None)

    async def list(self, query):
        return sorted(key for key in self.rows if key.startswith(query))


class Conditional(Plain):
    lock = threading.Lock()

    def read_versioned(self, key):
        return self.rows.get(key)

    def write_if(self, key, data, version):
        with self.lock:
            if version != (self.rows[key].version if key in self.rows else None):
                return None
            self.rows[key] = Versioned(data, f"{version}+", 0)
            return self.rows[key].version

    def let_leases_lapse(self):
        self.rows.update({key: row._replace(age=1000) for key, row in self.rows.items()})


def worker(session, paid, *hooks, padding="."):
    payment = tool(name="pay")(lambda amount: paid.append(amount))
    return agent("top", [padding, pay(1)], pay(2), tools=[payment], hooks=hooks, session_manager=session)


@pytest.mark.parametrize("padding", [".", "." * 50_000], ids=["whole", "steps"])
@pytest.mark.parametrize("overtaken_before", [1, 2])
@pytest.mark.parametrize("store", ["file", "snapshot", "third party"])
def test_a_worker_that_is_overtaken_starts_no_tool(store, overtaken_before, padding, tmp_path):
    def session():
        return SnapshotSessionManager("s", storage=table) if store == "third party" else session_in(store, tmp_path)

    def overtake(event: BeforeToolCallEvent):
        if event.tool_use["input"]["amount"] == overtaken_before:
            table.let_leases_lapse()
            for lock in tmp_path.rglob("*.claim"):
                lock.unlink()
            successor = threading.Thread(target=lambda: worker(session(), paid, policy, padding=padding)(yes))
            successor.start()
            successor.join()

    table, paid = Conditional(), []
    policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] == 1, strict=True)
    yes = answer(worker(session(), paid, policy, padding=padding)("go"), True)
    with pytest.raises(ResumeConflictError) as caught:
        worker(session(), paid, policy, overtake, padding=padding)(yes)
    assert (paid, caught.value.tools_run) == ([1, 2], ["pay"] * (overtaken_before - 1))
    assert worker(session(), paid).messages[-1]["content"] == [{"text": "top is done"}]


def test_a_folder_refuses_the_write_of_a_holder_that_has_lost_its_lock(tmp_path):
    first, second = LocalFileStorage(str(tmp_path)), LocalFileStorage(str(tmp_path))
    lost = first.acquire_claim("order/state")
    next(tmp_path.rglob("*.claim")).unlink()
    held = second.acquire_claim("order/state")
    for key in ("order/state", "order/messages/1"):
        asyncio.run(second.write(key, b"the successor's"))
        with pytest.raises(ResumeConflictError, match="taken over"):
            asyncio.run(first.write(key, b"stale"))
        assert asyncio.run(second.read(key)) == b"the successor's"
    lost.release()
    assert held.is_held()
    held.release()


def test_the_first_resume_on_a_store_that_cannot_claim_warns(caplog):
    table, paid = Plain(), []
    result = worker(SnapshotSessionManager("s", storage=table), paid, gate)("go")
    assert caplog.messages == []
    while result.interrupts:
        result = worker(SnapshotSessionManager("s", storage=table), paid, gate)(answer(result))
    assert paid == [1, 2] and ["Plain cannot claim" in message for message in caplog.messages] == [True]


def test_a_strict_policy_does_not_start_on_a_store_that_cannot_claim():
    paid = []
    top = worker(SnapshotSessionManager("s", storage=Plain()), paid, RequireApproval("pay", strict=True))
    with pytest.raises(SessionException, match="Plain cannot claim.*write_if"):
        top("go")
    assert (paid, top.messages) == ([], [])


async def test_many_resumes_at_once_share_a_few_threads(tmp_path):
    @tool(name="pay")
    async def counting(amount: int):
        peak.append(threading.active_count())
        await asyncio.sleep(0)

    def build(name):
        return agent(
            "top", pay(1), tools=[counting], hooks=[gate], session_manager=session_in("snapshot", tmp_path, name)
        )

    peak, before = [], threading.active_count()
    tops = [build(f"s{number}") for number in range(100)]
    pauses = await asyncio.gather(*(top.invoke_async("go") for top in tops))
    await asyncio.gather(*(top.invoke_async(answer(pause)) for top, pause in zip(tops, pauses, strict=True)))
    assert len(peak) == 100 and max(peak) - before <= 64
