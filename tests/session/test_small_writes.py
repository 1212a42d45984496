"""A resume writes what it adds, and the record of answers is kept apart."""

import shutil

import pytest

from strands import Agent, tool
from strands.approvals import list_waiting, read_log
from strands.hooks import AfterToolCallEvent
from strands.storage._folder_blobs import FolderBlobs
from strands.testing import ScriptedModel
from strands.types.exceptions import SessionException
from tests.pause.kit import World, answer, assert_valid, gate, gate_one, pay, session_in

PADDING = "x" * 50_000


@pytest.fixture
def written(monkeypatch):
    """The sizes of the files that are written."""
    sizes, write = [], FolderBlobs.write
    monkeypatch.setattr(FolderBlobs, "write", lambda *args, **more: sizes.append(len(args[2])) or write(*args, **more))
    return sizes


def long_resume(world, cycles, hooks=()):
    """The padding is in the history of the innermost agent."""
    turns = [[PADDING, pay(1)], *(pay(number) for number in range(2, cycles + 1))]
    return answer(world.clerk(*turns, hooks=[gate_one, *hooks]))


@pytest.mark.parametrize(("store", "depth"), [("snapshot", 0), ("snapshot", 2), ("file", 2)])
def test_an_old_message_is_written_at_most_twice(store, depth, tmp_path, written):
    world = World(store, tmp_path, depth)
    yes = long_resume(world, 10)
    written.clear()
    world(yes)
    assert world.paid == [*range(1, 11)] and 1 <= sum(size > len(PADDING) for size in written) <= 2
    assert list(tmp_path.rglob("step_*")) == []


@pytest.mark.parametrize(("store", "depth"), [("snapshot", 0), ("snapshot", 2), ("file", 2)])
def test_a_resume_goes_on_from_its_steps(store, depth, tmp_path):
    def copy_store(event: AfterToolCallEvent):
        if world.folder.name == "store":
            copies.append(shutil.copytree(world.folder, tmp_path / f"after {len(world.paid)}"))

    world, copies = World(store, tmp_path / "store", depth), []
    yes = long_resume(world, 4, [copy_store])
    world(yes)
    for done, world.folder in enumerate(copies.copy(), 1):
        assert list(world.folder.rglob("step_*")) and [each.status for each in list_waiting(world.folder).items]
        world.paid.clear()
        world(yes)
        assert world.paid == [*range(done + 1, 5)]
        assert_valid(world.top.messages)
        assert list(world.folder.rglob("step_*")) == []


@pytest.mark.parametrize("store", ["file", "snapshot"])
def test_the_record_of_answers_is_whole_and_a_turn_does_not_rewrite_it(store, tmp_path, written):
    @tool(name="pay")
    async def quiet(amount: int): ...

    def turn(messages):
        text = messages[-1]["content"][0].get("text", "")
        return [pay(number, tool_use_id=f"id{number}") for number in range(int(text))] if text.isdigit() else "ok"

    def build():
        options = {"callback_handler": None, "session_manager": session_in(store, tmp_path)}
        return Agent(ScriptedModel([turn] * 99), tools=[quiet], hooks=[gate], **options)

    ids = []
    for count in (150, 3, 90, 2):
        questions = build()(str(count))
        ids += [question.id for question in questions.interrupts]
        build()(answer(questions))
    log = build().take_snapshot(preset="session").data["cascade"]["log"]
    assert [entry["id"] for entry in log] == ids and len(set(ids)) == 245
    assert len(read_log(tmp_path).items) == 245

    pages = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("answers_*.json")}
    build()("Hello.")
    [record] = [*tmp_path.rglob("agent.json"), *tmp_path.rglob("snapshot_latest.json")]
    assert len(pages) == 2 and record.read_text().count("answered_at") == 2
    assert pages == {path: path.stat().st_mtime_ns for path in pages}

    min(pages).unlink()
    with pytest.raises(SessionException, match="answers_0.json"):
        build()


def test_an_edit_of_an_old_message_is_in_the_next_step(tmp_path):
    def scrub(event: AfterToolCallEvent):
        if world.paid == [1, 2]:
            event.agent.messages[0]["content"][0]["text"] = "[scrubbed]"
        if world.paid == [1, 2, 3]:
            shutil.copytree(world.folder, tmp_path / "copy")

    world = World("snapshot", tmp_path / "store")
    world(long_resume(world, 3, [scrub]))
    world.folder = tmp_path / "copy"
    assert list(world.folder.rglob("step_*")) and world.top.messages[0]["content"] == [{"text": "[scrubbed]"}]
