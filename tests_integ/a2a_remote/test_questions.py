"""Questions and answers, across a server in another process."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from strands import ToolContext, tool
from strands.agent.a2a_agent import A2AAgent
from strands.multiagent import GraphBuilder
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage

from .bank import order, payments
from .caller import boss, remote


def test_an_approval_crosses_with_all_that_is_known_of_it(url, book, tmp_path, streaming):
    boss(remote(url, streaming), order(book, [10]), folder=tmp_path)("go")

    agent = boss(remote(url, streaming), folder=tmp_path)
    [question] = agent.pending_interrupts
    assert question.path == ["boss", "bank"]
    assert question.tool_use["input"] == {"book": str(book), "amount": 10}
    assert question.expires_at == pytest.approx(time.time() + 600, abs=180)
    with pytest.raises(ValueError, match="takes approve"):
        agent([question.respond("sure")])
    with pytest.raises(ValueError, match="at amount"):
        agent([question.approve(input={"book": str(book), "amount": "lots"})])
    assert payments(book) == []

    answers = [question.approve(input={"book": str(book), "amount": 7})]
    assert str(agent(answers)).startswith("success: ")
    with pytest.raises(ValueError, match="not in interrupt state"):
        agent(answers)
    assert payments(book) == [7]


def test_a_rejection_reaches_the_remote_model(url, book, streaming):
    agent = boss(remote(url, streaming), order(book, [10]))
    [question] = agent("go").interrupts
    assert "too much" in str(agent([question.reject("too much")]))
    assert payments(book) == []


def test_a_late_approval_runs_nothing(url, book):
    agent = boss(remote(url), order(book, ["rush"]))
    [question] = agent("go").interrupts
    time.sleep(0.01)
    assert "expired" in str(agent([question.approve()]))
    assert payments(book) == []


def test_an_answer_is_checked_against_the_remote_schema(url, book):
    agent = boss(remote(url), order(book, ["ship"]))
    [question] = agent("go").interrupts
    assert question.reason == {"scan": b"ok"}
    with pytest.raises(ValueError, match="at zip"):
        agent([question.respond({"zip": "north"})])
    assert str(agent([question.respond({"zip": 5})])) == "success: to 5\n"


def test_answers_come_a_few_at_a_time_and_the_task_pauses_again(url, book, tmp_path, streaming):
    def restarted():
        return boss(remote(url, streaming), order(book, [1, 2], [3]), folder=tmp_path)

    first, second = restarted()("go").interrupts
    assert [each.id for each in restarted()([first.approve()]).interrupts] == [second.id]
    [third] = restarted()([first.approve(), second.approve()]).interrupts
    assert payments(book) == [1, 2]
    assert str(restarted()([third.approve()])) == "success: paid 1; paid 2; paid 3\n"
    assert payments(book) == [1, 2, 3]


def test_parallel_calls_of_one_remote_agent_keep_their_answers_apart(url, book):
    agent = boss(remote(url), order(book, [1]), order(book, [2]))
    one, two = agent("go").interrupts
    assert str(agent([one.reject("no"), two.approve()])) == "success: no | success: paid 2\n"
    assert payments(book) == [2]


def test_a_hand_written_cascade_replays_the_finished_call(url, book, tmp_path):
    @tool(context=True)
    def bank(input: str, tool_context: ToolContext) -> str:
        """Pay one amount and then another."""
        texts = []
        for amount in (1, 2):
            result = A2AAgent(url)(order(book, [amount]))
            if result.stop_reason == "interrupt":
                tool_context.cascade_interrupts(result.interrupts)
            texts.append(str(result).strip())
        return ", ".join(texts)

    result = boss(bank, "both", folder=tmp_path)("go")
    for _ in range(2):
        result = boss(bank, folder=tmp_path)([result.interrupts[0].approve()])
    assert str(result) == "success: paid 1, paid 2\n"
    assert payments(book) == [1, 2]


def test_a_tool_may_pass_the_responses_on(url, book, tmp_path):
    @tool(context=True)
    def bank(input: str, tool_context: ToolContext) -> str:
        """Delegate."""
        result = A2AAgent(url)(tool_context.get_cascaded_interrupt_responses() or input)
        if result.stop_reason == "interrupt":
            tool_context.cascade_interrupts(result.interrupts)
        return str(result)

    [question] = boss(bank, order(book, [4]), folder=tmp_path)("go").interrupts
    assert str(boss(bank, folder=tmp_path)([question.approve()])) == "success: paid 4\n"


def test_a_tool_may_answer_for_itself(url, book):
    @tool
    def bank(input: str) -> str:
        """Approve the first of two."""
        agent = remote(url)
        [one], [two] = (agent(order(book, [amount])).interrupts for amount in (1, 2))
        return f"{agent([one.approve()])}{agent([two.reject('no')])}"

    assert str(boss(bank, "both")("go")) == "success: paid 1\nno\n"


def test_two_clients_at_once_each_get_their_own_answer(url, tmp_path, streaming):
    def client(amount):
        agent = remote(url, streaming)
        [question] = agent(order(tmp_path / str(amount), [amount])).interrupts
        assert agent.pending_interrupts == [question]
        result = agent([question.approve() if amount == 1 else question.reject("no")])
        assert (agent.pending_interrupts, result.state) == ([], {"a2a_task_state": "completed"})
        return str(result)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(client, [1, 2])) == ["paid 1\n", "no\n"]
    assert (payments(tmp_path / "1"), payments(tmp_path / "2")) == ([1], [])


async def test_a_stream_passes_on_the_responses_and_then_the_result(url, book):
    agent = A2AAgent(url)
    *events, last = [event async for event in agent.stream_async(order(book, [1]))]
    assert {event["type"] for event in events} == {"a2a_stream"}
    assert (agent.name, agent.description) == ("bank", "Pays.")
    *_, last = [event async for event in agent.stream_async([last["result"].interrupts[0].approve()])]
    assert str(last["result"]) == "paid 1\n"


async def test_a_callers_stream_carries_the_pause(url, book):
    agent = boss(remote(url), order(book, [1]))
    *_, last = [event async for event in agent.stream_async("go")]
    *_, last = [event async for event in agent.stream_async([last["result"].interrupts[0].approve()])]
    assert str(last["result"]) == "success: paid 1\n"


def test_a_remote_failure_is_an_error_result_that_hides_its_cause(url, book):
    book.with_suffix(".down").touch()
    text = str(boss(remote(url), order(book))("go"))
    assert text == "error: The task of 'bank' ended as failed: Agent execution failed\n"


async def test_a_cancel_ends_the_wait_and_the_same_answers_continue(url, book):
    agent, hold = boss(remote(url), order(book, [1])), book.with_suffix(".hold")
    answers = [(await agent.invoke_async("go")).interrupts[0].approve()]
    hold.touch()
    resume = asyncio.create_task(agent.invoke_async(answers))
    while not payments(book):
        await asyncio.sleep(0.01)
    agent.cancel()
    assert (await resume).stop_reason == "cancelled"
    hold.unlink()
    assert str(await agent.invoke_async(answers)) == "success: paid 1\n"
    assert payments(book) == [1]


def test_a_graph_node_pauses_its_graph(url, book, tmp_path):
    def restarted():
        builder = GraphBuilder()
        builder.add_node(A2AAgent(url), "payer")
        builder.set_session_manager(SnapshotSessionManager("s", storage=LocalFileStorage(str(tmp_path))))
        return builder.build()

    [question] = restarted()(order(book, [1])).interrupts
    assert (question.path[-1], question.tool_use["name"]) == ("bank", "pay")
    assert str(restarted()([question.approve()]).results["payer"].result) == "paid 1\n"
    assert payments(book) == [1]
