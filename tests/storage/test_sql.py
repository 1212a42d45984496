"""`SQLStorage` on SQLite. `tests_integ/durability/test_postgresql.py` has what needs a server."""

import os
import sqlite3
import stat
import traceback
from contextlib import closing

import pytest
from sqlalchemy import create_engine

from strands import tool
from strands.approvals import RequireApproval, list_waiting
from strands.session import SnapshotSessionManager
from strands.storage import SQLStorage
from strands.testing import ClaimSuite
from strands.types.exceptions import SessionException, StorageError
from tests.pause.kit import agent, pay
from tests.storage.contract import StorageContract


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "desk.db"


@pytest.fixture
def url(path):
    return f"sqlite:///{path}"


def payer(storage, paid):
    payment = tool(name="pay")(lambda amount: paid.append(amount))
    session = SnapshotSessionManager("s", storage=storage)
    return agent("top", pay(1), tools=[payment], hooks=[RequireApproval("pay")], session_manager=session)


class TestFile(StorageContract):
    @pytest.fixture
    def storage(self, url):
        return SQLStorage(url)


class TestInMemory(StorageContract):
    @pytest.fixture
    def storage(self):
        return SQLStorage("sqlite://")


class TestEngineOfTheUser(StorageContract):
    @pytest.fixture
    def storage(self, tmp_path):
        engine = create_engine(f"sqlite:///{tmp_path}/app.db")
        yield SQLStorage(engine)
        engine.dispose()


class TestClaims(ClaimSuite):
    @pytest.fixture(autouse=True)
    def database(self, url):
        self.url = url

    def connect(self):
        return SQLStorage(self.url).namespace("tenant")


async def test_a_relative_path_is_fixed_when_the_storage_is_built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    storage = SQLStorage("sqlite:///desk.db")
    monkeypatch.chdir(tmp_path.parent)
    await storage.write("a", b"1")
    assert await SQLStorage(f"sqlite:///{tmp_path}/desk.db").read("a") == b"1"
    assert os.name != "posix" or stat.S_IMODE((tmp_path / "desk.db").stat().st_mode) == 0o600


async def test_wildcards_and_quotes_in_a_key_are_text(url):
    storage = SQLStorage(url)
    for key in ["a%/1", "ab/1", "a_/1", "A%/1", "a'; --/1"]:
        await storage.write(key, b"")
    assert [await storage.list(prefix) for prefix in ("a%", "a_", "a'")] == [["a%/1"], ["a_/1"], ["a'; --/1"]]


def test_a_locked_database_loses_nothing(url, path):
    paid = []
    storage = SQLStorage(url + "?timeout=0.05")
    [question] = payer(storage, paid)("go").interrupts
    with closing(sqlite3.connect(path, isolation_level=None)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        with pytest.raises(SessionException, match="desk.db.*database is locked"):
            payer(storage, paid)([question.approve()])
    assert paid == []
    assert (payer(storage, paid)([question.approve()]).stop_reason, paid) == ("end_turn", [1])


def test_a_read_only_database_can_be_listed_and_runs_no_tool(url, path):
    paid = []
    [question] = payer(SQLStorage(url), paid)("go").interrupts
    read_only = f"sqlite:///file:{path}?mode=ro&uri=true"
    with pytest.raises(SessionException, match="readonly database"):
        payer(SQLStorage(read_only), paid)([question.approve()])
    assert (paid, len(list_waiting(read_only).items)) == ([], 1)


def test_a_newer_schema_is_refused(url, path):
    payer(SQLStorage(url), [])("go")
    with closing(sqlite3.connect(path, isolation_level=None)) as newer_release:
        newer_release.execute("INSERT INTO strands_schema VALUES (99)")
    with pytest.raises(SessionException, match="schema version 99.*Upgrade"):
        payer(SQLStorage(url), [])


def test_a_listing_creates_no_database(url, path):
    with pytest.raises(StorageError, match="does not exist"):
        list_waiting(url)
    assert not path.parent.exists()


@pytest.mark.parametrize("use", [SQLStorage, list_waiting])
@pytest.mark.parametrize(
    "address",
    [
        "mysql://desk:hunter2@127.0.0.1/desk",
        "postgresql:/desk:hunter2@127.0.0.1/desk",
        "postgresql://desk:a@hunter2@127.0.0.1/desk",
        "postgresql://desk:hunter2/desk",
        "sqlite://desk:hunter2@desk.db",
    ],
)
def test_a_wrong_url_is_refused_without_its_password(use, address):
    with pytest.raises((ValueError, StorageError)) as caught:
        use(address)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
