"""strands-harness with its defaults: Bedrock (a loopback stand-in), a session, memory and background sub-agents."""

import json
import warnings

import pytest

from strands.approvals import RequireApproval, list_waiting
from tests_integ.servers.bedrock import answer
from tests_integ.servers.http import json_reply

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "strands.experimental.context_manager is deprecated")  # The harness imports it.
    from strands_harness import create_harness


def call(name, **arguments):
    """Give a prompt that makes the stand-in for the model call a tool."""
    return json.dumps({"name": name, "input": arguments})


def obey(request):
    """Call the tool that the first prompt describes, and from then on only talk."""
    if request.path.endswith("/count-tokens"):
        return json_reply({"inputTokens": 100})
    messages = request.json["messages"]
    orders = [block["text"] for block in messages[0]["content"] if block.get("text", "").startswith('{"name"')]
    if len(messages) > 1 or not orders:
        return answer(request, "Done.")
    return answer(request, {"toolUse": {"toolUseId": "call_1", **json.loads(orders[0])}})


def result_texts(agent):
    results = [block["toolResult"] for each in agent.messages for block in each["content"] if "toolResult" in block]
    return [block["text"] for result in results for block in result["content"] if "text" in block]


@pytest.fixture(autouse=True)
def workspace(aws, tmp_path, monkeypatch):
    aws.respond = obey
    monkeypatch.chdir(tmp_path)  # The harness keeps its sessions and memories under the working directory.


@pytest.fixture
def note(tmp_path):
    return tmp_path / "note.txt"


@pytest.fixture
def write(note):
    return call("write", path=str(note), content="hello")


def test_the_built_in_tools_work(note, write):
    assert str(create_harness()(write)) == "Done.\n"
    reads = [
        call("read", path=str(note)),
        call("shell", command="cat note.txt"),
        call("programmatic_tool_caller", code=f"print(await read(path={str(note)!r}))"),
    ]
    for prompt in reads:
        agent = create_harness()
        agent(prompt)
        assert "hello" in json.dumps(agent.messages[2]["content"]), prompt


def test_the_model_sends_a_call_to_the_background(note):
    agent = create_harness()
    agent(call("write", path=str(note), content="hello", _background_execution=True))
    assert note.read_text() == "hello"
    assert "Task ID: " in result_texts(agent)[0]
    assert str(note) in result_texts(agent)[-1]


def test_a_sub_agent_works_in_the_background(note, write):
    agent = create_harness()
    agent(call("subagent", task=write))
    assert note.read_text() == "hello"
    assert result_texts(agent)[-1] == "Done.\n"


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("delegates", [False, True])
def test_its_own_gate_is_approved(note, write, delegates, restarts):
    def build():
        return create_harness(interventions="ask", session={"id": "s"})

    agent = build()
    result = agent(call("subagent", task=write) if delegates else write)
    for name in ["subagent", "write"] if delegates else ["write"]:
        (question,) = result.interrupts
        assert (question.tool_use["name"], note.exists()) == (name, False)
        agent = build() if restarts else agent
        result = agent([question.respond("yes")])
    assert (result.stop_reason, note.read_text()) == ("end_turn", "hello")


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("approves", [False, True])
def test_a_policy_covers_a_sub_agent_in_the_background(note, write, approves, restarts):
    def build():
        return create_harness(hooks=[RequireApproval("write")], session={"id": "s"})

    agent = build()
    agent(call("subagent", task=write))
    (waiting,) = list_waiting(".agent/sessions").items
    assert (waiting.interrupt.reason["input"]["content"], note.exists()) == ("hello", False)

    agent = build() if restarts else agent
    assert agent([waiting.interrupt.respond(approves)]).stop_reason == "end_turn"
    assert (note.exists(), result_texts(agent)[-1]) == (approves, "Done.\n")


def test_generated_code_cannot_get_round_a_policy(note):
    agent = create_harness(hooks=[RequireApproval("write")])
    agent(call("programmatic_tool_caller", code=f"await write(path={str(note)!r}, content='hello')"))
    assert not note.exists()
    assert "needs approval" in " ".join(result_texts(agent))
