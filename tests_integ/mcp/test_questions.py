"""A server's requests for input: as pauses, and beside timeouts."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp.types import ElicitResult

from strands import Agent
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call
from strands.tools.mcp import MCPClient
from strands.tools.mcp._compat import MCP_V2
from tests_integ.mcp.shop import Shop, text_of, wire_client

needs_v2 = pytest.mark.skipif(not MCP_V2, reason="a question that outlasts its request needs mcp 2.x")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop("http", tmp_path_factory.mktemp("shop"))
    yield shop
    shop.close()


@pytest.fixture
def client(shop):
    (shop.folder / "payments").unlink(missing_ok=True)
    with shop.client(elicitation="interrupt", auto_reconnect=True) as client:
        yield client


def till(client, *hooks, **arguments):
    model = ScriptedModel([tool_call("pay", order="A", **arguments), "done"])
    return Agent(model=model, tools=[client], hooks=list(hooks), callback_handler=None)


def outcome(agent):
    return agent.messages[2]["content"][0]["toolResult"]


@needs_v2
def test_a_question_is_answered_in_a_new_process_with_a_new_server(tmp_path):
    def run(*answers):
        command = [sys.executable, str(Path(__file__).with_name("till.py")), str(tmp_path), *answers]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    (reason,) = run()
    assert (reason["tool"], reason["message"], reason["schema"]["required"]) == ("pay", "Who pays?", ["name"])
    assert not (tmp_path / "payments").exists()
    assert run('{"name": "Ada"}') == []
    assert (tmp_path / "payments").read_text() == "A:Ada\n"


@needs_v2
def test_each_answer_reaches_the_server_once_after_one_approval(shop, client):
    agent = till(client, RequireApproval("pay"), times=2)
    (approval,) = agent("Pay").interrupts
    (first,) = agent([approval.approve()]).interrupts
    (second,) = agent([first.respond({"name": "Ada"})]).interrupts
    assert agent([second.respond({"name": "Bo"})]).stop_reason == "end_turn"
    assert (first.name, text_of(outcome(agent))) == ("mcp_elicitation", "paid")
    assert shop.noted("payments") == ["A:Ada", "A:Bo"]


@needs_v2
@pytest.mark.parametrize("wrong", [{"name": 1}, {"name": "Ada", "nmae": "Bo"}, True, "Ada"])
def test_an_answer_that_does_not_fit_is_asked_for_again(shop, client, wrong):
    agent = till(client)
    (question,) = agent("Pay").interrupts
    (again,) = agent([question.respond(wrong)]).interrupts
    assert again.reason["problem"].startswith("The answer")
    agent([again.respond({"name": "Ada"})])
    assert shop.noted("payments") == ["A:Ada"]


@needs_v2
@pytest.mark.parametrize(("answer", "heard"), [(False, "decline"), ("cancel", "cancel")])
def test_a_no_reaches_the_server(shop, client, answer, heard):
    agent = till(client)
    (question,) = agent("Pay").interrupts
    agent([question.respond(answer)])
    assert (text_of(outcome(agent)), shop.noted("payments")) == (heard, [])


@needs_v2
def test_a_rejection_ends_the_call(shop, client):
    agent = till(client)
    (question,) = agent("Pay").interrupts
    agent([question.reject()])
    assert (outcome(agent)["status"], shop.noted("payments")) == ("error", [])


@needs_v2
@pytest.mark.parametrize("own_shop", ["stdio"], indirect=True)
def test_a_call_that_has_acted_on_an_answer_does_not_start_over(own_shop):
    client = own_shop.client(elicitation="interrupt")
    agent = till(client, times=2)
    (first,) = agent("Pay").interrupts
    (second,) = agent([first.respond({"name": "Ada"})]).interrupts
    client.stop()
    with client:  # The new server does not take the old one's state.
        assert agent([second.respond({"name": "Bo"})]).stop_reason == "end_turn"
    assert "may have acted on the earlier answers" in str(outcome(agent)["content"])
    assert own_shop.noted("payments") == ["A:Ada"]


@needs_v2
def test_a_question_outside_an_agent_is_an_error_that_names_the_way_out(client):
    assert "elicitation_callback" in text_of(client.call_tool_sync("t1", "pay", {"order": "A"}))


def test_an_older_protocol_gives_a_warning_and_its_tools_still_work():
    client = wire_client(elicitation="interrupt")
    with pytest.warns(UserWarning, match="2026-07-28"):
        client.start()
    try:
        agent = Agent(model=ScriptedModel([tool_call("reply"), "done"]), tools=[client], callback_handler=None)
        agent("Go")
    finally:
        client.stop()
    assert text_of(outcome(agent)) == "plain"


@pytest.mark.parametrize("options", [{"elicitation": "pause"}, {"elicitation": "interrupt", "tasks_config": {}}])
def test_what_cannot_pause_is_refused(options):
    with pytest.raises(ValueError, match="elicitation"):
        MCPClient(url="http://127.0.0.1/mcp", **options)


def test_no_timeout_runs_while_a_person_answers(shop):
    async def slow_person(context, params):
        await asyncio.sleep(2.1)
        return ElicitResult(action="accept", content={"name": "Ada"})

    with shop.client(elicitation_callback=slow_person, tool_timeout=2) as client:
        assert text_of(client.call_tool_sync("t1", "greet")) == "hello Ada"
