import pytest

from strands.session import SnapshotSessionManager
from strands.storage import InMemoryStorage, LocalFileStorage
from tests.session.clerk import clerk, files, snapshot_session, texts, yes
from tests.session.contract import watch_writes

LATEST = "s/scopes/agent/default/snapshots/snapshot_latest.json"


@pytest.mark.parametrize(("when", "writes"), [("message", 3), ("invocation", 1), ("trigger", 0)])
def test_how_often_the_latest_snapshot_is_written(tmp_path, when, writes):
    storage = LocalFileStorage(str(tmp_path))
    seen = watch_writes(storage.blobs)
    clerk(SnapshotSessionManager("s", storage=storage, save_latest_on=when))("hi")
    assert [key for key, _ in seen] == ["session/" + LATEST] * writes


def test_a_pause_and_its_end_are_stored_even_when_nothing_else_is(tmp_path):
    def reopened():
        return clerk(snapshot_session(tmp_path, save_latest_on="trigger"))

    [question] = reopened()("refund O1").interrupts
    assert reopened()(yes(question.id)).stop_reason == "end_turn"
    assert reopened().pending_interrupts == []


async def test_kept_snapshots_are_listed_in_order_and_restored(tmp_path):
    session = snapshot_session(tmp_path, snapshot_trigger=lambda agent_data, **_: "skip" not in texts(agent_data)[-1])
    agent = clerk(session)
    for prompt in ("one", "skip", "three"):
        await agent.invoke_async(prompt)
    by_hand = await session.save_snapshot(agent, is_latest=False)
    first, second, third = await session.list_snapshot_ids(agent)
    assert third == by_hand
    assert await session.list_snapshot_ids(agent, start_after=first, limit=1) == [second]

    before = files(tmp_path)
    assert await session.restore_snapshot(agent, snapshot_id=first)
    assert texts(agent) == ["one", "re: one"]
    assert files(tmp_path) == before
    with pytest.raises(ValueError, match="not a valid snapshot id"):
        await session.restore_snapshot(agent, snapshot_id="../snapshot_latest")


def test_a_trigger_that_raises_loses_no_turn(tmp_path):
    clerk(snapshot_session(tmp_path, save_latest_on="trigger", snapshot_trigger=lambda **_: 1 / 0))("hi")
    assert texts(clerk(snapshot_session(tmp_path))) == ["hi", "re: hi"]


async def test_it_takes_the_agents_storage_and_respects_a_chosen_namespace():
    storage = InMemoryStorage()
    await clerk(SnapshotSessionManager("s"), storage=storage).invoke_async("hi")
    await clerk(SnapshotSessionManager("s", storage=storage.namespace("tenant"))).invoke_async("hi")
    assert await storage.list("") == ["session/" + LATEST, "tenant/" + LATEST]


async def test_deleting_takes_one_session_with_its_archive(tmp_path):
    await clerk(snapshot_session(tmp_path, "s2")).invoke_async("kept")
    before = files(tmp_path)
    session = snapshot_session(tmp_path, snapshot_trigger=lambda **_: True)
    await clerk(session).invoke_async("gone")
    await LocalFileStorage(str(tmp_path)).write("context/s/scopes/agent/default/entry", b"gone")
    await snapshot_session(tmp_path).delete_session()
    assert files(tmp_path) == before
    assert not (tmp_path / "session/s").exists()
