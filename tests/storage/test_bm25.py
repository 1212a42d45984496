import asyncio
import os

import pytest

from strands.storage import LocalFileStorage
from strands.storage.search import Bm25SearchStrategy, Bm25SearchStrategyConfig


@pytest.fixture
def storage(tmp_path):
    return LocalFileStorage(str(tmp_path), search_strategy=Bm25SearchStrategy())


async def found(storage, query):
    return [hit.key for hit in await storage.search(query)]


async def test_every_word_must_match_and_the_denser_entry_comes_first(storage):
    notes = {"long": b"cats were running through the long wet grass", "short": b"cats run", "dogs.md": b"they run"}
    await asyncio.gather(*(storage.write(key, text) for key, text in notes.items()))
    assert await found(storage, "the cat runs") == ["short", "long"]
    assert await found(storage, "gra") == ["long"]
    assert await found(storage, "dog") == ["dogs.md"]
    assert await found(storage, "cats dogs") == await found(storage, "the") == []
    assert await storage.list("") == sorted(notes)


@pytest.mark.parametrize("query", ['cats" OR "x', "key:cats", "NEAR(cats", "_", "*", "cats\0 -é"])
async def test_a_query_is_only_ever_words(storage, query):
    await storage.write("a", b"dogs")
    assert await found(storage, query) == []


async def test_results_follow_the_files_however_they_change(storage, tmp_path):
    for key in "abcd":
        await storage.write(key, b"cats")
    await storage.delete("a")
    await storage.write("b", b"dogs")
    (tmp_path / "c").unlink()
    (tmp_path / "by-hand").write_text("more cats here")
    (tmp_path / ".hidden").write_text("cats")
    assert await found(storage, "cats") == ["d", "by-hand"]


async def test_namespaces_can_share_one_owner_only_database(tmp_path):
    database = tmp_path / "new/index.db"
    strategy = Bm25SearchStrategy(Bm25SearchStrategyConfig(str(database)))
    storage = LocalFileStorage(str(tmp_path / "store"), search_strategy=strategy)
    await storage.namespace("a").write("mine", b"cats")
    await storage.namespace("b").write("theirs", b"cats")
    assert await found(storage.namespace("a"), "cats") == ["mine"]
    assert await found(storage, "cats") == ["a/mine", "b/theirs"]
    assert os.name != "posix" or database.stat().st_mode & 0o777 == 0o600
