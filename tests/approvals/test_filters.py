"""`status`, `since` and `limit` give the same pages on every kind of store."""

import asyncio
import itertools
from datetime import datetime, timezone

import pytest

from strands.approvals import (
    find_waiting,
    find_waiting_async,
    list_waiting,
    list_waiting_async,
    read_log,
    read_log_async,
)
from strands.session import SnapshotSessionManager
from strands.storage import InMemoryStorage, LocalFileStorage, SQLStorage
from strands.types.exceptions import ResumeConflictError
from tests.approvals.office import clerk


def open_clerk(storage, session_id, expires_in=None):
    session = SnapshotSessionManager(session_id, storage=storage)
    return clerk(session_id, expires_in, session_manager=session, callback_handler=None)


@pytest.fixture(scope="module", params=["memory", "folder", "sqlite", "sqlite namespace"])
def storage(request, tmp_path_factory):
    """Of 30 sessions, a third have open questions, a third expired ones, and a third have been rejected."""
    folder = tmp_path_factory.mktemp("store")
    if request.param == "memory":
        storage = InMemoryStorage()
    else:
        storage = LocalFileStorage(str(folder)) if request.param == "folder" else SQLStorage(f"sqlite:///{folder}/db")
    if request.param == "sqlite namespace":
        open_clerk(storage.namespace("neighbour"), "one")("Go")
        storage = storage.namespace("tenant")
    for number in range(30):
        agent = open_clerk(storage, f"two-{number * 7 % 30}", 1e-6 if number % 3 == 1 else None)
        questions = agent("Go").interrupts
        if number % 3 == 2:
            agent([question.reject(by="ana") for question in questions])
    return storage


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("strands.storage._sql.blobs._FIRST_BATCH", 2)


def test_a_page_of_questions_is_a_part_of_the_whole_listing(storage):
    everything = [item.to_dict() for item in list_waiting(storage).items]
    assert sorted(item["status"] for item in everything) == ["expired"] * 20 + ["open"] * 20
    choices = ([None, "open", "expired", "unfinished"], [0, everything[17]["asked_at"]], [None, 0, 5])
    for status, since, limit in itertools.product(*choices):
        wanted = [item["id"] for item in everything if status in (None, item["status"]) and item["asked_at"] >= since]
        page = list_waiting(storage, status=status, since=since, limit=limit)
        assert ([item.id for item in page.items], page.damaged) == (wanted[:limit], [])


def test_a_page_of_answers_is_a_part_of_the_whole_record(storage):
    everything = read_log(storage).items
    assert sorted(entry["decision"] for entry in everything) == ["expire"] * 20 + ["reject"] * 20
    decisions = {None: ("expire", "reject"), "expired": ("expire",), "rejected": ("reject",), "approved": ()}
    for status, since, limit in itertools.product(decisions, [0, everything[17]["answered_at"]], [None, 5]):
        wanted = [each for each in everything if each["decision"] in decisions[status] and each["answered_at"] >= since]
        assert read_log(storage, status=status, since=since, limit=limit).items == wanted[:limit]
    assert read_log(storage, since=datetime(2999, 1, 1, tzinfo=timezone.utc)).items == []


def test_only_a_database_is_spared_reading_every_session(storage):
    counts = []
    list_waiting(storage, limit=2, progress=counts.append)
    assert counts[-1] <= 2 if isinstance(storage, SQLStorage) else counts[-1] == 30


def test_a_question_is_found_by_its_id_and_opened(storage):
    item = find_waiting(storage, list_waiting(storage, status="open").items[-1].id)
    assert item.interrupt.id in [
        each.id for each in item.open(lambda name: open_clerk(storage, name)).pending_interrupts
    ]
    rejected = next(entry for entry in read_log(storage).items if entry["by"] == "ana")
    with pytest.raises(ResumeConflictError, match="reject by ana"):
        find_waiting(storage, rejected["id"])


async def test_the_index_keeps_a_damaged_record_and_forgets_a_deleted_one():
    storage = SQLStorage("sqlite://")
    await open_clerk(storage, "one").invoke_async("Go")
    [key] = await storage.list()
    await storage.write(key.replace("/one/", "/copy/"), await storage.read(key))
    await storage.write(key.replace("/one/", "/broken/"), b"{")
    await storage.delete(key)
    found = list_waiting(storage)
    assert [item.session_id for item in found.items] == ["copy"]
    assert [damage.session_id for damage in found.damaged] == ["broken"]


def test_a_resume_that_was_cut_short_is_listed_from_a_database(monkeypatch, tmp_path):
    monkeypatch.setenv("OFFICE_EFFECTS", str(tmp_path / "effects"))
    url = f"sqlite:///{tmp_path}/db"
    agent = open_clerk(SQLStorage(url), "one")
    [question] = agent("Go " * 20_000).interrupts
    monkeypatch.setenv("OFFICE_MISHAP", "fail in model")
    with pytest.raises(Exception, match="title"):
        agent([question.approve()])
    assert [item.session_id for item in list_waiting(url, status="unfinished").items] == ["one"]
    assert [entry["outcome"] for entry in read_log(url).items] == ["succeeded"]


@pytest.mark.parametrize("wrong", [{"status": "pending"}, {"limit": -1}])
@pytest.mark.parametrize("read", [list_waiting, read_log])
def test_a_wrong_filter_is_refused(read, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        read(InMemoryStorage(), **wrong)


async def test_the_async_forms_give_the_same(storage):
    page = await list_waiting_async(storage, status="open", limit=3)
    assert [item.id for item in page.items] == [item.id for item in list_waiting(storage, status="open").items[:3]]
    assert (await find_waiting_async(storage, page.items[0].id)).session_id == page.items[0].session_id
    assert (await read_log_async(storage, limit=3)).items == read_log(storage).items[:3]


async def test_the_async_forms_call_a_storage_on_the_callers_loop():
    class TiedToLoop(InMemoryStorage):
        async def list(self, query=""):
            loops.append(asyncio.get_running_loop())
            return await super().list(query)

    loops = []
    assert (await list_waiting_async(TiedToLoop())).items == []
    assert loops == [asyncio.get_running_loop()]


def test_the_log_tells_who_asked_and_what_ran(monkeypatch, tmp_path):
    monkeypatch.setenv("OFFICE_EFFECTS", str(tmp_path / "effects"))
    storage = InMemoryStorage()
    agent = open_clerk(storage, "one")
    [question] = agent("Go", invocation_state={"requested_by": "cy"}).interrupts
    agent([question.approve({"amount": 3}, by="ana")])
    [entry] = read_log(storage).items
    assert (entry["requested_by"], entry["ran_with"]["amount"]) == ("cy", 3)
