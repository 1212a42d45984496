import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from strands.storage import LocalFileStorage
from strands.vended_memory_stores import FileMemoryStore, TestMemoryStore
from tests.context.support import QueueModel, build, text

STORES = {
    "files": lambda folder, **options: FileMemoryStore(name="notes", storage=LocalFileStorage(str(folder)), **options),
    "json": lambda folder, **options: TestMemoryStore(name="notes", path=str(folder / "notes.json"), **options),
}
each_store = pytest.mark.parametrize("store", STORES.values(), ids=STORES)


@each_store
def test_one_agent_learns_and_a_later_one_is_reminded(tmp_path, store):
    notes = QueueModel('[{"content": "Drinks green tea"}]')
    build(aux_model=notes, memory_manager={"stores": [store(tmp_path, extraction=True)]})("I drink green tea")
    later = build(memory_manager={"stores": [store(tmp_path)]})
    later("Which tea?")
    assert "Drinks green tea" in text(later.model.requests[0])


@each_store
def test_writers_on_several_threads_lose_nothing(tmp_path, store):
    shared = store(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: asyncio.run(shared.add(f"# Topic\nfact{n}")), range(8)))
    assert "".join(entry.content for entry in asyncio.run(shared.search("topic"))).count("fact") == 8


@each_store
async def test_entries_in_any_script_stay_apart_and_are_kept_once(tmp_path, store):
    notes = store(tmp_path)
    long = "word " * 12
    for entry in ("日本 旅行", "Чай утром", "Чай утром", "../../x", long + "alpha", long + "beta"):
        await notes.add(entry)
    assert [entry.content for entry in await notes.search("чай")] == ["Чай утром"]
    assert [len(await notes.search(word)) for word in ("日本", "alpha", "beta")] == [1, 1, 1]


@each_store
async def test_a_read_only_store_and_a_blank_entry_are_refused(tmp_path, store):
    with pytest.raises(ValueError, match="not writable"):
        await store(tmp_path, writable=False).add("x")
    with pytest.raises(ValueError, match="empty"):
        await store(tmp_path).add(" ")


async def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "notes.json").write_text("[{")
    with pytest.raises(ValueError, match=r"notes\.json holds invalid JSON"):
        await STORES["json"](tmp_path).add("x")
    assert (tmp_path / "notes.json").read_text() == "[{"
