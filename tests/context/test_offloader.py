import re

import pytest

from strands import storage as key_value
from strands import tool
from strands.types.exceptions import StorageError
from strands.vended_plugins.context_offloader import ContextOffloader, FileStorage, InMemoryStorage
from tests.context.support import QueueModel, build, call, results, text

pytestmark = pytest.mark.filterwarnings("ignore:ContextOffloader is deprecated")

ITEMS = [
    {"text": "\n".join(f"row {n} é" for n in range(1, 400))},
    {"json": {"total": 7}},
    {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}},
]
STORAGES = {
    "default": lambda folder: None,
    "memory": lambda folder: InMemoryStorage(),
    "files": lambda folder: FileStorage(str(folder)),
    "key-value": lambda folder: key_value.LocalFileStorage(str(folder)),
}


@tool
def report() -> dict:
    """Give a long report."""
    return {"status": "success", "content": ITEMS}


@tool
def repeat(word: str) -> str:
    """Say a word many times."""
    return word * 1000


def run(*turns, storage=None, **options):
    plugin = ContextOffloader(storage, max_result_tokens=200, preview_tokens=20, **options)
    agent = build(QueueModel(*turns), tools=[report, repeat], plugins=[plugin])
    agent("go")
    return agent, re.findall(r"^  (\S+) \(", text(agent.messages), re.M)


def fetch(agent, reference, **arguments):
    return agent.tool.retrieve_offloaded_content(reference=reference, record_direct_tool_call=False, **arguments)


@pytest.mark.parametrize("storage", STORAGES.values(), ids=STORAGES)
def test_each_item_is_offloaded_and_comes_back(tmp_path, storage):
    agent, references = run(call("report"), storage=storage(tmp_path))
    (preview,) = results(agent.model.requests[1])[0]["content"]
    assert preview["text"].startswith("[Offloaded: 3 blocks")
    assert "row 200" not in preview["text"]
    assert [fetch(agent, each)["content"][0] for each in references] == ITEMS
    assert fetch(agent, references[0], pattern="row 200", context_lines=0)["content"][0]["text"].endswith(
        "> 200| row 200 é"
    )
    assert "binary" in fetch(agent, references[2], pattern="x")["content"][0]["text"]
    assert fetch(agent, "../" + references[0])["status"] == "error"


@pytest.mark.parametrize("storage", STORAGES.values(), ids=STORAGES)
def test_a_reused_call_id_overwrites_nothing(tmp_path, storage):
    agent, references = run(call("repeat", word="a"), call("repeat", word="b"), storage=storage(tmp_path))
    assert [fetch(agent, each)["content"][0]["text"][0] for each in references] == ["a", "b"]


def test_unused_content_expires_and_used_content_does_not():
    agent, (old, used) = run(
        call("repeat", "1", word="a"),
        call("repeat", "2", word="b"),
        storage=key_value.InMemoryStorage(),
        evict_after_cycles=2,
    )
    for _ in range(4):
        assert fetch(agent, used)["status"] == "success"
        agent("more")
    assert "reference not found" in fetch(agent, old)["content"][0]["text"]


def test_the_callback_can_spare_a_result():
    async def only_reports(tool_name, token_count):
        return tool_name == "report"

    agent, _ = run(call("repeat", word="a"), should_offload=only_reports, include_retrieval_tool=False)
    assert results(agent.messages)[0]["content"] == [{"text": "a" * 1000}]
    assert sorted(agent.tool_names) == ["repeat", "report"]


def test_a_result_that_cannot_be_stored_stays_whole(tmp_path):
    (tmp_path / "taken").write_text("")
    agent, _ = run(call("report"), storage=FileStorage(str(tmp_path / "taken")))
    assert results(agent.messages)[0]["content"] == ITEMS


@pytest.mark.parametrize("target", ["../outside.json", "inside.json", "missing.json"])
async def test_a_symlink_in_place_of_the_metadata_file_is_refused(tmp_path, target):
    folder = tmp_path / "artifacts"
    opened_earlier = FileStorage(str(folder))
    name = await opened_earlier.store("key", b"data")
    for victim in (tmp_path / "outside.json", folder / "inside.json"):
        victim.write_text("{}")
    (folder / ".metadata.json").symlink_to(target)

    with pytest.raises(StorageError, match="is a symlink"):
        FileStorage(str(folder))
    with pytest.raises(StorageError, match="is a symlink"):
        await opened_earlier.store("key", b"data", "text/html")
    with pytest.raises(StorageError, match="is a symlink"):
        await opened_earlier.retrieve(name)
    assert (tmp_path / "outside.json").read_text() == (folder / "inside.json").read_text() == "{}"


async def test_files_keep_their_type_for_another_process(tmp_path):
    types = ["text/plain", "text/html", "application/txt", "image/png"]
    names = [await FileStorage(str(tmp_path)).store("../key", b"data", each) for each in types]
    assert [(await FileStorage(str(tmp_path)).retrieve(name))[1] for name in names] == types
    assert all((tmp_path / name).read_bytes() == b"data" for name in names)
