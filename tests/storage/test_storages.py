import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from strands.storage import InMemoryStorage, LocalFileStorage
from strands.storage.search import StorageSearchResult
from strands.types.exceptions import StorageError
from tests.storage.contract import StorageContract

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and symlinks")


class TestInMemory(StorageContract):
    @pytest.fixture
    def storage(self):
        return InMemoryStorage()

    async def test_clearing_a_namespace_leaves_its_neighbours(self, storage):
        await storage.write("a/1", b"")
        await storage.write("ab/1", b"")
        storage.namespace("a").clear()
        assert await storage.list("") == ["ab/1"]


class TestLocalFiles(StorageContract):
    @pytest.fixture
    def storage(self, tmp_path):
        return LocalFileStorage(str(tmp_path / "store"))

    @posix_only
    async def test_only_the_owner_can_reach_what_is_created(self, storage, tmp_path):
        before = os.umask(0)
        try:
            await storage.write("a/b/c", b"x")
        finally:
            os.umask(before)
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
        assert modes == {"store": 0o700, "a": 0o700, "b": 0o700, "c": 0o600}

    @posix_only
    async def test_a_symlink_does_not_lead_out(self, storage, tmp_path):
        (tmp_path / "outside").mkdir()
        (tmp_path / "outside/file").write_bytes(b"private")
        await storage.write("a", b"")
        (tmp_path / "store/link").symlink_to(tmp_path / "outside")
        for operation in (storage.read, storage.delete, lambda key: storage.write(key, b"x")):
            with pytest.raises(StorageError, match="symlink"):
                await operation("link/file")
        assert (tmp_path / "outside/file").read_bytes() == b"private"

    async def test_a_failed_write_names_the_file_and_leaves_no_draft(self, storage, tmp_path):
        await storage.write("folder/a", b"")
        with pytest.raises(StorageError, match="Failed to write .*folder"):
            await storage.write("folder", b"x")
        assert os.listdir(tmp_path / "store") == ["folder"]

    async def test_the_folder_stays_put_when_the_process_changes_directory(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        storage = LocalFileStorage()
        monkeypatch.chdir(tmp_path.parent)
        await storage.write("a", b"x")
        assert (tmp_path / ".strands/a").read_bytes() == b"x"

    def test_one_of_several_creators_wins(self, storage):
        with ThreadPoolExecutor(8) as pool:
            won = list(pool.map(lambda n: storage.blobs.write("a/k", bytes([n]), overwrite=False), range(8)))
        assert won.count(True) == 1
        assert storage.blobs.read("a/k") == bytes([won.index(True)])


class TestLocalFilesInASandbox(StorageContract):
    @pytest.fixture
    def storage(self, tmp_path):
        from strands.sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment

        return LocalFileStorage(str(tmp_path)).for_sandbox(NotASandboxLocalEnvironment())

    test_a_reader_sees_whole_values_while_writers_race = None  # That is up to the sandbox.


class ExactIndex:
    def __init__(self):
        self.entries = {}

    async def index(self, storage, key, data, **kwargs):
        self.entries[key] = data.decode()

    async def remove(self, storage, key):
        del self.entries[key]

    async def search(self, storage, query, **kwargs):
        return [StorageSearchResult(key, 1) for key, text in self.entries.items() if text == query]


async def test_a_search_strategy_hears_of_writes_and_deletes():
    storage = InMemoryStorage(search_strategy=ExactIndex())
    await storage.write("a", b"same")
    await storage.write("b", b"same")
    await storage.delete("a")
    assert [hit.key for hit in await storage.search("same")] == ["b"]


async def test_a_failed_index_says_that_the_value_is_stored():
    storage = InMemoryStorage(search_strategy=ExactIndex())
    with pytest.raises(StorageError, match="is stored, but indexing failed"):
        await storage.write("a", b"\xff")
    assert await storage.read("a") == b"\xff"
