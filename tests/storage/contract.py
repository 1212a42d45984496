"""What holds of every built-in storage. A subclass supplies the `storage` fixture."""

import asyncio

import pytest

from strands.storage import Storage
from strands.types.exceptions import StorageError


class StorageContract:
    async def test_a_value_is_written_replaced_and_deleted(self, storage):
        assert isinstance(storage, Storage)
        assert await storage.read("a/b") is None
        for value in (bytes(range(256)), b""):
            await storage.write("a/b", value)
            assert await storage.read("a/b") == value
        assert await storage.read("a") is None
        assert await storage.read("a/b/c") is None
        await storage.delete("a/b")
        await storage.delete("a/b")
        assert await storage.list("") == []

    async def test_deleting_a_folder_name_leaves_the_keys_under_it(self, storage):
        await storage.write("a/b", b"kept")
        await storage.delete("a")
        await storage.delete("a/")
        assert await storage.read("a/b") == b"kept"

    async def test_a_listing_matches_the_start_of_whole_keys_in_order(self, storage):
        for key in ("notes/b", "notes/a/deep", "notes-old", "other/é ü+&.txt"):
            await storage.write(key, b"x")
        assert await storage.list("notes") == ["notes-old", "notes/a/deep", "notes/b"]
        assert await storage.list("notes/") == ["notes/a/deep", "notes/b"]
        assert await storage.list("notes/a/d") == ["notes/a/deep"]
        assert await storage.list("o") == ["other/é ü+&.txt"]
        assert await storage.list("none/") == []

    async def test_spare_slashes_name_the_same_key(self, storage):
        await storage.write("/a//b/", b"x")
        assert await storage.list("") == ["a/b"]

    @pytest.mark.parametrize("key", ["", "/", "..", "../out", "a/../../out", "a\\b"])
    async def test_a_key_that_names_nothing_or_leads_out_is_refused(self, storage, key):
        for operation in (storage.read, storage.delete, lambda key: storage.write(key, b"x")):
            with pytest.raises(StorageError, match="storage key"):
                await operation(key)
        assert await storage.list("") == []

    async def test_text_is_refused_with_the_way_out(self, storage):
        with pytest.raises(StorageError, match="Encode it as bytes"):
            await storage.write("a", "text")

    async def test_a_namespace_sees_only_its_own_keys(self, storage):
        await storage.write("tenant-2/secret", b"invoice")
        inner = storage.namespace("tenant").namespace("notes/")
        await inner.write("a", b"invoice")
        assert await storage.list("") == ["tenant-2/secret", "tenant/notes/a"]
        assert await inner.list("") == ["a"]
        assert [hit.key for hit in await inner.search("invoice")] == ["a"]

    async def test_a_reader_sees_whole_values_while_writers_race(self, storage):
        values = [bytes([number]) * 100_000 for number in range(4)]
        await storage.write("k", values[0])
        steps = [step for value in values for step in (storage.write("k", value), storage.read("k"))]
        assert set((await asyncio.gather(*steps))[1::2]) <= set(values)

    async def test_search_ranks_by_shared_words_whatever_their_endings(self, storage):
        await storage.write("both.md", b"The cities were cached.")
        await storage.write("city.md", b"\xff not text")
        await storage.write("neither.md", b"the weather")
        hits = await storage.search("Caching the city")
        assert [(hit.key, hit.score) for hit in hits] == [("both.md", 2), ("city.md", 1)]
        assert await storage.search("the") == []
