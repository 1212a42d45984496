"""The a2a_client tool, against a server in another process."""

import json
import multiprocessing
import time

import pytest

from strands import Agent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.vended_tools import make_a2a_client
from tests_integ.a2a_remote.bank import order, payments
from tests_integ.vended_tools.delegating import last_result


def clerk(url, book, *turns, operation="send_message"):
    """Each is built anew on the same session, as after a restart."""
    call = tool_call("a2a_client", operation=operation, endpoint=url, message=order(book, *turns))
    return Agent(
        ScriptedModel([call, "Done."]),
        tools=[make_a2a_client(allowed_endpoints=[url])],
        session_manager=SnapshotSessionManager("s", storage=LocalFileStorage(f"{book}.store")),
        callback_handler=None,
    )


def resume(url, book, answers):
    return clerk(url, book)(answers)


def test_discover_gives_the_card(url, book):
    agent = clerk(url, book, operation="discover")
    agent("Go.")
    assert json.loads(last_result(agent)["content"][0]["text"])["name"] == "bank"


def test_remote_questions_come_up_and_answers_continue_the_task(url, book):
    [first] = clerk(url, book, [1], [999])("Go.").interrupts
    assert first.tool_use["input"]["amount"] == 1
    [second] = resume(url, book, [first.approve()]).interrupts
    resume(url, book, [second.reject("Too much.")])
    assert payments(book) == [1]
    assert "paid 1; Too much." in last_result(clerk(url, book))["content"][0]["text"]


def test_a_caller_that_is_killed_during_the_payment_does_not_order_it_again(url, book):
    answers = [question.approve() for question in clerk(url, book, [5])("Go.").interrupts]
    hold = book.with_suffix(".hold")
    hold.touch()
    worker = multiprocessing.get_context("spawn").Process(target=resume, args=(url, book, answers))
    worker.start()
    while worker.is_alive() and not payments(book):
        time.sleep(0.01)
    worker.kill()
    worker.join()
    hold.unlink()
    assert payments(book) == [5]
    assert resume(url, book, answers).stop_reason == "end_turn"
    assert payments(book) == [5]
    assert "paid 5" in last_result(clerk(url, book))["content"][0]["text"]


def test_a_failed_task_is_an_error_result(url, book):
    book.with_suffix(".down").touch()
    agent = clerk(url, book)
    agent("Go.")
    assert "did not complete (failed)" in last_result(agent)["content"][0]["text"]


@pytest.mark.parametrize("suffix", ["/", "/other", "?to=other"])
async def test_only_the_very_url_is_permitted(url, suffix):
    with pytest.raises(RuntimeError, match="not in the allowed endpoints"):
        await make_a2a_client(allowed_endpoints=[url])(operation="discover", endpoint=url + suffix)
