"""A copy of the store after each write stands for a process that was killed before the next one."""

import shutil
import threading

import pytest

from strands.hooks import MessageAddedEvent
from strands.storage._folder_blobs import FolderBlobs
from strands.testing import tool_call
from tests.background_tasks.office import STORES, Office, deliveries, results, tracked


def copies_of_a_resume(office, folder, monkeypatch):
    """Answer yes, and give each state of the store with the payments that were made before it was replaced."""
    copies = []
    lock = threading.Lock()
    write = FolderBlobs.write

    def copy():
        target = folder / str(len(copies))
        shutil.copytree(office.folder, target)
        copies.append((target, len(office.paid)))

    def copy_and_write(*args, **kwargs):
        with lock:
            copy()
            return write(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(FolderBlobs, "write", copy_and_write)
        office.answer(True)
        office.wait_until_free()
    copy()
    return copies


def recover(agent, question):
    """Do what the docs tell an operator to do, and never allow a retry."""
    try:
        result = agent([question.approve()])
    except (ValueError, KeyError):  # The end of the resume had been stored.
        result = agent("Any news?")
    for _ in range(3):
        if result.interrupts:
            assert [each.name for each in result.interrupts] == ["outcome_unknown"]
            result = agent([result.interrupts[0].respond("skip")])
    return result


@pytest.mark.parametrize("store", STORES[1:])
@pytest.mark.parametrize("call", [tool_call("pay", amount=5), tool_call("clerk", input="Pay.")], ids=["pay", "clerk"])
def test_one_yes_pays_at_most_once_and_the_model_hears_of_it_once(store, call, tmp_path, monkeypatch):
    office = Office(store, tmp_path / "store")

    def pay_after_the_reply(event: MessageAddedEvent):
        if event.message["content"] == [{"text": "Noted."}]:
            office.proceed.set()

    (question,) = office.open(call, gated=["pay"], hooks=[pay_after_the_reply])("Go.").interrupts
    if call["toolUse"]["name"] == "pay":  # The result then joins a reply that is stored already.
        office.proceed.clear()
    copies = copies_of_a_resume(office, tmp_path, monkeypatch)
    assert len(office.paid) == 1
    assert len(copies) > 3

    for folder, paid_before in copies:
        survivor = Office(store, folder)
        assert recover(survivor.open(call, gated=["pay"]), question).stop_reason == "end_turn", folder
        assert paid_before + len(survivor.paid) <= 1, folder
        agent = survivor.restart()
        assert (len(deliveries(agent)), tracked(agent)) == (1, []), folder
        calls = [block["toolUse"] for each in agent.messages for block in each["content"] if "toolUse" in block]
        ids = [each["toolUseId"] for each in calls]
        assert ids == [result["toolUseId"] for result in results(agent)] == list(dict.fromkeys(ids)), folder
