"""bedrock-agentcore, through real boto3, against a loopback stand-in for AgentCore Memory."""

import pytest
from bedrock_agentcore.memory.integrations.strands.config import AgentCoreMemoryConfig, RetrievalConfig
from bedrock_agentcore.memory.integrations.strands.memorystore import AgentCoreMemoryStore
from bedrock_agentcore.memory.integrations.strands.session_manager import AgentCoreMemorySessionManager

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.memory import MemoryManager
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import ResumeConflictError
from tests_integ.servers.http import json_reply

MODES = pytest.mark.parametrize("mode", [{}, {"batch_size": 10}, {"async_mode": True}], ids=str)


class Memory:
    """CreateEvent, ListEvents (newest first, filtered by metadata) and RetrieveMemoryRecords."""

    def __init__(self):
        self.events = []

    def __call__(self, request):
        body = request.json
        if request.path.endswith("/events"):
            self.events.append({**body, "eventId": f"{len(self.events)}#0a"})
            return json_reply({"event": self.events[-1]}, 201)
        if request.path.endswith("/retrieve"):
            return json_reply({"memoryRecordSummaries": [{"content": {"text": "Likes teal."}, "score": 0.9}]})
        wanted = body.get("filter", {}).get("eventMetadata", [])
        found = [
            event
            for event in reversed(self.events)
            if request.path.endswith(f"/actor/{event['actorId']}/sessions/{event['sessionId']}")
            and all(
                event.get("metadata", {}).get(w["left"]["metadataKey"]) == w["right"]["metadataValue"] for w in wanted
            )
        ]
        return json_reply({"events": found})


@pytest.fixture(autouse=True)
def service(aws):
    aws.respond = Memory()


def restored(turns, mode, **options):
    config = AgentCoreMemoryConfig(memory_id="memory-0123456789", actor_id="ada", session_id="s1", **mode)
    manager = AgentCoreMemorySessionManager(config, region_name="us-west-2")
    return Agent(ScriptedModel(turns), session_manager=manager, callback_handler=None, **options)


def desk(paid, mode):
    @tool
    def refund(order: str) -> str:
        """Pay back."""
        paid.append(order)
        return "paid"

    clerk = Agent(ScriptedModel([tool_call("refund", order="A1"), "Refunded."]), tools=[refund], name="clerk")
    turns = [tool_call("clerk", input="Refund A1."), "Done."]
    return restored(turns, mode, tools=[clerk.as_tool()], hooks=[RequireApproval("refund")])


@MODES
def test_a_new_agent_has_the_history_and_the_state(mode):
    first = restored(["One."], mode)
    first.state.set("tier", "gold")
    first("Hello.")

    second = restored(["One.", "Two."], mode)
    assert [message["content"] for message in second.messages] == [[{"text": "Hello."}], [{"text": "One."}]]
    assert second.state.get("tier") == "gold"
    assert str(second("Again.")) == "Two.\n"


@MODES
def test_a_nested_pause_is_resumed_by_a_new_agent(mode):
    paid = []
    desk(paid, mode)("Go.")
    agent = desk(paid, mode)
    [question] = agent.pending_interrupts
    assert str(agent([question.approve()])) == "Done.\n"
    assert paid == ["A1"]

    afterwards = desk(paid, mode)
    assert afterwards.pending_interrupts == []
    assert [message["role"] for message in afterwards.messages] == ["user", "assistant"] * 2


@MODES
def test_the_agent_that_paused_can_resume(mode):
    paid = []
    agent = desk(paid, mode)
    assert str(agent([question.approve() for question in agent("Go.").interrupts])) == "Done.\n"
    assert paid == ["A1"]


@MODES
def test_a_worker_with_stale_state_runs_nothing(mode):
    paid = []
    [question] = desk(paid, mode)("Go.").interrupts
    quick, slow = desk(paid, mode), desk(paid, mode)
    quick([question.approve()])
    with pytest.raises(ResumeConflictError):
        slow([question.approve()])
    assert paid == ["A1"]


def test_long_term_memories_reach_the_model():
    agent = restored(["Teal."], {"retrieval_config": {"/likes/{actorId}/": RetrievalConfig()}})
    agent("Which colour?")
    assert "Likes teal." in agent.model.requests[0]["messages"][0]["content"][0]["text"]


def test_its_memory_store_is_searched_and_gets_the_conversation(aws):
    ids = {"memory_id": "memory-0123456789", "actor_id": "ada", "session_id": "s1"}
    store = AgentCoreMemoryStore(**ids, namespace="/likes/", writable=True, extraction=True, region_name="us-west-2")
    model = ScriptedModel([tool_call("search_memory", query="colour"), "Teal, then."])
    agent = Agent(model, memory_manager=MemoryManager(stores=[store]), callback_handler=None)
    agent("Which colour?")
    assert "Likes teal." in str(agent.messages[2])
    assert "Which colour?" in str(aws.respond.events) and "Teal, then." in str(aws.respond.events)
