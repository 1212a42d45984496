"""A remote agent as a node of a Graph, which is built anew for each call."""

import httpx
import pytest

from strands.hooks import BeforeNodeCallEvent
from strands.multiagent import GraphBuilder, Status
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from tests.multiagent.cast import Cast

from .bank import order, payments
from .caller import remote


@pytest.fixture
def shop(url, tmp_path):
    def was_paid(state):
        return state.results["pay"].result.state["a2a_task_state"] == "completed"

    def build(http=None, asks_before=None):
        builder = GraphBuilder()
        builder.add_node(remote(url, http=http), "pay")
        builder.add_node(Cast().agent("pack"), "pack")
        builder.add_node(Cast().agent("ship"), "ship")
        builder.add_edge("pay", "ship", was_paid)
        graph = builder.set_session_manager(SnapshotSessionManager("s", storage=LocalFileStorage(tmp_path))).build()
        graph.add_hook(lambda event: event.node_id == asks_before and event.interrupt("go on?"), BeforeNodeCallEvent)
        return graph

    return build


@pytest.mark.parametrize("fails", [False, True])
def test_a_condition_knows_after_a_restart_how_the_task_ended(shop, book, fails, caplog):
    if fails:
        book.with_suffix(".down").touch()
    [question] = shop(asks_before="pack")(order(book)).interrupts
    assert ("ship" in shop(asks_before="pack")([question.respond("yes")]).results) != fails
    assert ("The remote task of node 'pay' ended as 'failed'" in caplog.text) == fails


def test_a_resume_that_fails_on_the_server_is_continued(shop, book):
    answers, down = [shop()(order(book, [1])).interrupts[0].approve()], book.with_suffix(".down")
    down.touch()
    with pytest.raises(Exception, match="Send the same ones"):
        shop()(answers)
    down.unlink()
    assert ("ship" in shop()(answers).results, payments(book)) == (True, [1])


@pytest.mark.parametrize(("choice", "status"), [("retry", Status.COMPLETED), ("skip", Status.FAILED)])
async def test_a_request_with_no_reply_is_asked_about_once(shop, book, choice, status):
    async def lose(response):
        if response.request.method == "POST":
            raise httpx.ReadError("the line dropped")

    answers = [(await shop(asks_before="pay").invoke_async(order(book))).interrupts[0].respond("yes")]
    async with httpx.AsyncClient(event_hooks={"response": [lose]}) as http:
        with pytest.raises(Exception, match="the line dropped"):
            await shop(http, "pay").invoke_async(answers)
    [doubt] = (await shop(asks_before="pay").invoke_async(answers)).interrupts
    result = await shop(asks_before="pay").invoke_async([doubt.respond(choice)])
    assert (doubt.name, result.status, "ship" in result.results) == ("outcome_unknown", status, choice == "retry")
