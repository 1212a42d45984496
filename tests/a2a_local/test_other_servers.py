"""A2AAgent with a server that knows only the official SDK."""

import httpx
import pytest
from a2a.client import A2AClientError, ClientConfig
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part, TextPart
from a2a.utils import new_task

from strands.agent.a2a_agent import A2AAgent


class Travel(AgentExecutor):
    def __init__(self):
        self.heard, self.cancelled, self.tasks = [], [], InMemoryTaskStore()

    async def execute(self, context, event_queue):
        self.heard.append(context.get_user_input())
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        if context.current_task is None:
            await event_queue.enqueue_event(new_task(context.message))
            await updater.requires_input(updater.new_agent_message([Part(TextPart(text="Where to?"))]), final=True)
        else:
            await updater.add_artifact([Part(TextPart(text=f"Booked {self.heard[-1]}"))])
            await updater.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@pytest.fixture
def travel():
    return Travel()


@pytest.fixture(params=[{}, {"streaming": False}, {"streaming": False, "polling": True}], ids=str)
def remote(request, travel):
    url, modes = "http://example.test", {"default_input_modes": [], "default_output_modes": []}
    card = AgentCard(
        name="t", description="", url=url, version="1", capabilities={"streaming": True}, skills=[], **modes
    )
    app = A2AStarletteApplication(card, DefaultRequestHandler(travel, travel.tasks)).build()
    http = httpx.AsyncClient(transport=httpx.ASGITransport(app))
    return A2AAgent(url, client_config=ClientConfig(httpx_client=http, **request.param))


async def test_a_question_in_plain_text_is_answered_in_plain_text(remote):
    [question] = (await remote.invoke_async("a trip")).interrupts
    assert (question.name, question.reason) == ("input_required", "Where to?")
    assert str(await remote.invoke_async([question.respond("Oslo")])) == "Booked Oslo\n"


async def test_a_rejection_cancels_the_task_and_is_not_sent_as_an_answer(remote, travel):
    [question] = (await remote.invoke_async("a trip")).interrupts
    result = await remote.invoke_async([question.reject("stay home")])
    assert (str(result), result.state) == ("stay home\n", {"a2a_task_state": "canceled"})
    assert (travel.heard, len(travel.cancelled)) == (["a trip"], 1)


async def test_a_forgotten_task_is_not_started_anew(remote, travel):
    [question] = (await remote.invoke_async("a trip")).interrupts
    travel.tasks.tasks.clear()
    with pytest.raises(A2AClientError, match="no longer knows"):
        await remote.invoke_async([question.respond("Oslo")])
    assert travel.heard == ["a trip"]
