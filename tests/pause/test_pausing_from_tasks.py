"""A sub-agent's pause in another task stops an async tool from outside, so the tool cannot mistake it or miss it."""

import asyncio

import pytest

from tests.pause.kit import agent, approve, names, pay, strict, team_of, working


def payer(world, amount):
    return agent(f"payer{amount}", pay(amount), tools=[world.pay])


@pytest.mark.parametrize("kind", ["task", "thread", "graph", "swarm"])
def test_gather_does_not_take_a_pause_for_a_result(nested, kind):
    def start(amount):
        child = payer(nested, amount)
        if kind == "thread":
            return asyncio.to_thread(child, "go")
        return (child if kind == "task" else team_of(kind, child)).invoke_async(f"Pay {amount}.")

    async def work(tool_context):
        await asyncio.gather(start(1), start(2), return_exceptions=True)
        nested.paid.append("told")

    result = working(nested, work, [strict("pay")])
    assert nested.paid == []
    while result.interrupts:  # A thread may start too late for the first pause.
        assert "told" not in nested.paid
        result = nested(approve(result))
    assert nested.paid in ([1, 2, "told"], [2, 1, "told"])


def test_a_tool_that_reads_a_queue_does_not_wait_for_ever(nested):
    async def work(tool_context):
        queue = asyncio.Queue()

        async def produce():
            await queue.put(await payer(nested, 1).invoke_async("go"))

        producer = asyncio.create_task(produce())
        await queue.get()
        await producer

    assert (names(nested(approve(working(nested, work, [strict("pay")])))), nested.paid) == ([], [1])


def test_a_once_that_is_running_ends_before_the_tool_is_stopped(nested):
    async def ticket():
        await asyncio.sleep(0.02)
        nested.paid.append("ticket")

    async def work(tool_context):
        await asyncio.gather(tool_context.once("ticket", ticket), payer(nested, 1).invoke_async("go"))

    paused = working(nested, work, [strict("pay")])
    assert nested.paid == ["ticket"]
    assert (names(nested(approve(paused))), nested.paid) == ([], ["ticket", 1])
