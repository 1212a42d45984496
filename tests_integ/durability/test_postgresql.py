"""What only a database server can do to a resume: restart, cut connections, lock and refuse."""

import itertools
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import create_engine

from strands.approvals import list_waiting
from strands.storage import SQLStorage
from strands.testing import ClaimSuite
from strands.types.exceptions import SessionException, StorageError
from tests.storage.contract import StorageContract
from tests_integ.durability.case import Case, DurableCase, PaddedCase
from tests_integ.servers.cutting_proxy import CuttingProxy
from tests_integ.servers.postgres import PASSWORD

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def connect(postgres):
    import psycopg

    return psycopg.connect


@pytest.fixture
def full(request):
    return request.config.getoption("--full")


def paused(place, url, kind=Case):
    return kind("postgresql", place, kind.nested, url).pause()


class TestStorage(StorageContract):
    @pytest.fixture
    def storage(self, url, connect):
        storage = SQLStorage(url)
        yield storage
        with connect(url) as connection:
            connection.execute("DELETE FROM strands_blobs" if storage.blobs.list() else "SELECT")


class TestClaims(ClaimSuite):
    @pytest.fixture(autouse=True)
    def engine_of_the_user(self, url):
        self.engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        yield
        self.engine.dispose()

    def connect(self):
        return SQLStorage(self.engine)


def test_many_workers_make_the_tables_at_once(postgres):
    url = postgres.new_database()
    with pytest.raises(StorageError, match="no sessions table"):
        list_waiting(url)
    workers = [SQLStorage(f"{url}?application_name=worker{number}").blobs for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda blobs: blobs.write("key", b"", overwrite=False), workers)) == 1


def test_the_index_gives_pages(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr("strands.storage._sql.blobs._FIRST_BATCH", 1)
    url = postgres.new_database()
    names = [paused(tmp_path, url).name for _ in range(3)]
    items = list_waiting(url).items
    assert [item.session_id for item in items] == [name for name in names for _ in range(2)]
    page = list_waiting(url, status="open", since=items[2].to_dict()["asked_at"], limit=3).items
    assert [item.id for item in page] == [item.id for item in items[2:5]]
    assert len(list_waiting(SQLStorage(url).namespace("session")).items) == 6
    assert PASSWORD not in repr(items) + repr(SQLStorage(url))


def test_a_lease_holds_no_connection(url, connect):
    claim = SQLStorage(url).acquire_claim("held/state")
    with connect(url) as connection:
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        connection.execute(f"SELECT pg_terminate_backend(pid) {others}")
    assert SQLStorage(url).acquire_claim("held/state") is None
    claim.release()
    SQLStorage(url).acquire_claim("held/state").release()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda url: url.replace(PASSWORD, PASSWORD + "-wrong"), "password authentication failed"),
        (lambda url: url + "?options=-c%20default_transaction_read_only%3Don", "read-only transaction"),
        (lambda url: url + "?options=-c%20lock_timeout%3D50", "lock timeout"),
    ],
    ids=["wrong password", "read-only", "locked"],
)
def test_a_refusal_names_its_cause_and_loses_nothing(url, connect, tmp_path, change, cause):
    case = paused(tmp_path, url)
    case.bucket = change(url)
    with connect(url) as rival, pytest.raises(SessionException, match=cause) as caught:
        if cause == "lock timeout":
            rival.execute("LOCK TABLE strands_blobs IN EXCLUSIVE MODE")
        case.open()(case.prompt)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert case.effects == []
    case.bucket = url
    case.finish()


@pytest.mark.parametrize("kind", [PaddedCase, DurableCase])
@pytest.mark.parametrize("is_back_in_time", [True, False], ids=["back at once", "back later"])
def test_a_restart_of_the_server_at_any_point(postgres, url, tmp_path, full, kind, is_back_in_time):
    """A restart between two statements goes unnoticed. A longer one fails the run, which is then sent again."""
    cases = []
    failures = 0
    for step in itertools.count() if full else [2]:
        case = paused(tmp_path, url, kind)
        cases.append(case)
        points = itertools.count()

        def tick(step=step, points=points):
            if next(points) == step:
                postgres.crash()
                if is_back_in_time:
                    postgres.start()

        try:
            case.open(tick)(case.prompt)
        except SessionException as error:
            assert "connection" in str(error) and PASSWORD not in str(error)
            failures += 1
        if next(points) <= step:
            break
        if not is_back_in_time:
            postgres.start()
    for case in cases:
        case.finish()
    print(f"\nrestarts, {kind.__name__}, back in time {is_back_in_time}: {len(cases)} points, {failures} failed runs")
    assert is_back_in_time or failures > 0


@pytest.mark.parametrize("kind", [Case, PaddedCase, DurableCase])
@pytest.mark.parametrize("when", ["before", "after", "delayed"])
def test_a_connection_that_is_cut_at_any_write(postgres, url, tmp_path, full, kind, when):
    """The run goes on over a new connection, and a write that arrives late changes nothing."""
    with CuttingProxy(postgres.port) as proxy:
        for skip in itertools.count(0, 1 if full else 4):
            case = paused(tmp_path, url, kind)
            case.bucket = url.replace(f":{postgres.port}/", f":{proxy.port}/") + "?sslmode=disable"
            agent = case.open()
            proxy.cut(skip, when)
            assert agent(case.prompt).stop_reason == "end_turn"
            proxy.deliver()
            case.bucket = url
            case.check_end()
            if not proxy.has_cut:
                break
    print(f"\ncuts {when}, {kind.__name__}: {skip} writes")
    assert skip > 4
