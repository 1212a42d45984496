"""The claim protocol, on the built-in stores and on those of third parties."""

import contextlib
import json
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterModelCallEvent, AfterToolCallEvent, BeforeToolCallEvent
from strands.session import RepositorySessionManager, SessionRepository, SnapshotSessionManager
from strands.storage import Claimable, InMemoryStorage, LocalFileStorage
from strands.testing import ClaimSuite, tool_call
from strands.types.exceptions import ResumeConflictError, SessionException
from strands.types.session import Session, SessionAgent, SessionMessage
from strands.types.tools import AgentTool
from tests.pause.kit import agent, answer, assert_valid, gate, pay


class Table(SessionRepository):
    """A third party's store, which keeps JSON text."""

    def __init__(self):
        self.rows = {}

    def _put(self, key, record):
        self.rows[key] = json.dumps(record.to_dict())

    def _get(self, key, kind):
        return kind.from_dict(json.loads(self.rows[key])) if key in self.rows else None

    def create_session(self, session, **kwargs):
        self._put((session.session_id,), session)

    def read_session(self, session_id, **kwargs):
        return self._get((session_id,), Session)

    def create_agent(self, session_id, session_agent, **kwargs):
        self._put((session_id, session_agent.agent_id), session_agent)

    def read_agent(self, session_id, agent_id, **kwargs):
        return self._get((session_id, agent_id), SessionAgent)

    def create_message(self, session_id, agent_id, session_message, **kwargs):
        self._put((session_id, agent_id, session_message.message_id), session_message)

    def read_message(self, session_id, agent_id, message_id, **kwargs):
        return self._get((session_id, agent_id, message_id), SessionMessage)

    def list_messages(self, session_id, agent_id, limit=None, offset=0, **kwargs):
        keys = sorted(key for key in self.rows.copy() if len(key) == 3 and key[:2] == (session_id, agent_id))
        return [self.read_message(*key) for key in keys[offset:]]

    update_agent, update_message = create_agent, create_message


class Hold:
    def __init__(self, lock):
        self.lock = lock

    def is_held(self):
        return self.lock is not None

    def release(self):
        lock, self.lock = self.lock, None
        if lock is not None:
            lock.release()


class ClaimingTable(Table):
    def __init__(self):
        super().__init__()
        self.locks, self.holds = {}, []

    def acquire_claim(self, key):
        lock = self.locks.setdefault(key, threading.Lock())
        if not lock.acquire(blocking=False):
            return None
        self.holds.append(Hold(lock))
        return self.holds[-1]


class OneStore(ClaimSuite):
    def connect(self):
        return self.store


class TestFolder(ClaimSuite):
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path):
        self.path = str(tmp_path)

    def connect(self):
        return LocalFileStorage(self.path)


class TestMemory(OneStore):
    store = InMemoryStorage().namespace("tenant")


class TestThirdParty(OneStore):
    store = ClaimingTable()

    def test_a_worker_that_has_lost_its_claim_cannot_write(self):
        with pytest.warns(UserWarning, match="On ClaimingTable, a worker that had lost its claim overwrote"):
            super().test_a_worker_that_has_lost_its_claim_cannot_write()


def test_the_suite_catches_a_store_that_lets_everyone_in():
    class Careless(Table):
        def acquire_claim(self, key):
            lock = threading.Lock()
            lock.acquire()
            return Hold(lock)

    suite = OneStore()
    suite.store = Careless()
    assert isinstance(suite.store, Claimable)
    with pytest.raises(AssertionError, match="8 of 8"):
        suite.test_one_of_many_gets_it()


class PlainStorage:
    def __init__(self):
        inner = InMemoryStorage()
        self.read, self.write, self.delete, self.list = inner.read, inner.write, inner.delete, inner.list


@pytest.fixture(params=["repository", "storage"])
def unclaimable(request):
    table, storage = Table(), PlainStorage()
    if request.param == "repository":
        return lambda: RepositorySessionManager("s", table)
    return lambda: SnapshotSessionManager("s", storage=storage)


def paying(session, paid, *hooks):
    return agent(
        "top",
        pay(1),
        tools=[tool(name="pay")(lambda amount: paid.append(amount))],
        hooks=[gate, *hooks],
        session_manager=session,
    )


def test_a_store_that_cannot_claim_gets_a_check_for_stale_state(unclaimable):
    paid = []
    first = paying(unclaimable(), paid)
    yes = answer(first("go"))
    late = paying(unclaimable(), paid)
    paying(unclaimable(), paid)(yes)
    for stale in (first, late):
        with pytest.raises(ResumeConflictError):
            stale(yes)
    assert paid == [1]


def test_a_store_that_cannot_claim_still_records_each_step(unclaimable):
    def crash(event: AfterToolCallEvent):
        raise SystemExit

    paid = []
    yes = answer(paying(unclaimable(), paid)("go"))
    with pytest.raises(SystemExit):
        paying(unclaimable(), paid, crash)(yes)
    last = paying(unclaimable(), paid)
    assert (last(yes).stop_reason, paid) == ("end_turn", [1])
    assert_valid(last.messages)


def test_a_store_that_is_behind_its_own_worker_causes_no_conflict():
    class Buffering(Table):
        def update_agent(self, session_id, session_agent, **kwargs):
            """Not flushed yet."""

    paid = []
    top = paying(RepositorySessionManager("s", Buffering()), paid)
    assert (top(answer(top("go"))).stop_reason, paid) == ("end_turn", [1])


def test_a_worker_that_has_lost_its_claim_starts_no_tool():
    def lose(event: BeforeToolCallEvent):
        for hold in table.holds:
            hold.release()

    table, paid = ClaimingTable(), []
    top = paying(RepositorySessionManager("s", table), paid, lose)
    with pytest.raises(ResumeConflictError, match="lost its claim"):
        top(answer(top("go")))
    assert paid == []


@pytest.mark.parametrize("method", ["read_agent", "update_agent"])
def test_a_store_that_fails_in_a_resume_starts_no_tool_and_gives_the_claim_back(method):
    def fail(*args, **kwargs):
        raise OSError("the database is down")

    def break_store(event: BeforeToolCallEvent):
        setattr(table, method, fail)

    table, paid = ClaimingTable(), []
    yes = answer(paying(RepositorySessionManager("s", table), paid)("go"))
    top = paying(RepositorySessionManager("s", table), paid, break_store)
    if method == "read_agent":
        break_store(None)
    with pytest.raises(SessionException, match="is down"):
        top(yes)
    assert paid == []
    delattr(table, method)
    assert (paying(RepositorySessionManager("s", table), paid)(yes).stop_reason, paid) == ("end_turn", [1])


def test_a_message_that_cannot_be_stored_in_a_resume_is_a_session_error():
    def fail(*args, **kwargs):
        raise OSError("the database is down")

    table, paid = ClaimingTable(), []
    yes = answer(paying(RepositorySessionManager("s", table), paid)("go"))
    table.create_message = fail
    with pytest.raises(SessionException, match="is down"):
        paying(RepositorySessionManager("s", table), paid)(yes)
    del table.create_message
    assert (paying(RepositorySessionManager("s", table), paid)(yes).stop_reason, paid) == ("end_turn", [1])


def test_a_step_whose_start_cannot_be_stored_does_not_run():
    def fail_once(*args, **kwargs):
        del table.update_agent
        raise OSError("the database is down")

    @tool(context=True)
    def work(tool_context):
        table.update_agent = fail_once
        tool_context.once("pay", lambda: paid.append(1))

    table, paid = ClaimingTable(), []
    options = {"hooks": [RequireApproval("work")], "session_manager": RepositorySessionManager("s", table)}
    top = agent("top", tool_call("work"), tools=[work], **options)
    with pytest.raises(SessionException):
        top(answer(top("go"), True))
    assert paid == []


def test_from_the_rows_after_any_write_a_tool_of_any_class_runs_once():
    class Recording(Table):
        def _put(self, key, record):
            super()._put(key, record)
            moments.append((self.rows.copy(), paid.copy()))

    class Pay(AgentTool):
        tool_name, tool_type = "pay", "custom"
        tool_spec = {"name": "pay", "description": "Pays.", "inputSchema": {"json": {}}}

        async def stream(self, tool_use, invocation_state, **kwargs):
            paid.append(1)
            moments.append((table.rows.copy(), paid.copy()))
            yield {"toolUseId": tool_use["toolUseId"], "status": "success", "content": []}

    def worker():
        return agent("top", pay(1), tools=[Pay()], hooks=[gate], session_manager=RepositorySessionManager("s", table))

    table, paid, moments = Recording(), [], []
    yes = answer(worker()("go"))
    moments.clear()
    worker()(yes)
    for table.rows, paid in moments.copy():
        with contextlib.suppress(ValueError):  # The end was stored.
            if (result := worker()(yes)).interrupts:
                worker()(answer(result, "skip" if paid else "retry"))
        assert paid == [1]
        assert_valid(worker().messages)


def test_a_worker_that_has_lost_its_claim_does_not_store_its_end():
    def lose(event: AfterModelCallEvent):
        if paid:
            claims.holds[-1].release()

    storage, claims, paid = PlainStorage(), ClaimingTable(), []
    storage.acquire_claim = claims.acquire_claim
    top = paying(SnapshotSessionManager("s", storage=storage), paid, lose)
    with pytest.raises(ResumeConflictError, match="lost its claim"):
        top(answer(top("go")))
    assert len(paying(SnapshotSessionManager("s", storage=storage), paid).messages) < len(top.messages)
