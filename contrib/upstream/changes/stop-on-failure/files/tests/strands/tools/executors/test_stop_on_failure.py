"""SequentialToolExecutor(stop_on_failure=True), through the public API alone."""

import pytest

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.models import Model
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.tools.executors import SequentialToolExecutor


class OneBatch(Model):
    """Answers each prompt, a comma-separated list of tool names, by calling those tools in one turn."""

    update_config = None
    structured_output = None

    def get_config(self):
        return {}

    async def stream(self, messages, *args, **kwargs):
        prompt = messages[-1]["content"][0].get("text")
        names = prompt.split(",") if prompt else []
        yield {"messageStart": {"role": "assistant"}}
        for position, name in enumerate(names):
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": f"call_{position}", "name": name}}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if names else "end_turn"}}


@pytest.fixture
def ran():
    return []


@pytest.fixture
def build_agent(ran):
    def make_tool(name):
        @tool(name=name, description="Note the call.")
        def note_call() -> str:
            ran.append(name)
            if name == "broken":
                raise OSError("the disk is full")
            return "done"

        return note_call

    def ask_before_backup(event: BeforeToolCallEvent):
        if event.tool_use["name"] == "backup" and event.interrupt("approve") == "no":
            event.cancel_tool = "refused"

    def build(executor=None, **options):
        agent = Agent(
            model=OneBatch(),
            tools=[make_tool(name) for name in ("read", "broken", "backup", "delete")],
            tool_executor=executor or SequentialToolExecutor(stop_on_failure=True),
            callback_handler=None,
            **options,
        )
        agent.hooks.add_callback(BeforeToolCallEvent, ask_before_backup)
        return agent

    return build


def results_of(agent):
    blocks = [block for message in agent.messages for block in message["content"]]
    return [block["toolResult"] for block in blocks if "toolResult" in block]


def test_calls_after_a_failure_get_an_error_that_names_it(build_agent, ran):
    agent = build_agent()
    agent("read,broken,delete,read")

    assert ran == ["read", "broken"]
    content = [{"text": "Not run, because the earlier call of 'broken' (call_1) did not succeed."}]
    assert results_of(agent)[2:] == [
        {"toolUseId": "call_2", "status": "error", "content": content},
        {"toolUseId": "call_3", "status": "error", "content": content},
    ]


def test_a_failure_does_not_stop_the_next_turn(build_agent, ran):
    agent = build_agent()
    agent("broken,delete")
    agent("read,delete")

    assert ran == ["broken", "read", "delete"]


@pytest.mark.parametrize(("response", "effects"), [("yes", ["backup", "delete"]), ("no", [])])
def test_a_refusal_stops_later_calls_after_a_restart(build_agent, ran, tmp_path, response, effects):
    def session():
        return SnapshotSessionManager("session", storage=LocalFileStorage(str(tmp_path)))

    paused = build_agent(session_manager=session())("read,backup,delete")

    agent = build_agent(session_manager=session())
    agent([{"interruptResponse": {"interruptId": paused.interrupts[0].id, "response": response}}])

    assert ran == ["read", *effects]
    assert len(results_of(agent)) == 3


@pytest.mark.parametrize("name", ["not a name", "unknown"])
def test_a_call_that_cannot_run_stops_only_the_calls_after_it(build_agent, ran, name):
    build_agent()(f"read,{name},delete")

    assert ran == ["read"]


def test_it_is_off_by_default(build_agent, ran):
    class WithOwnConstructor(SequentialToolExecutor):
        def __init__(self):
            pass

    for executor in (SequentialToolExecutor(), WithOwnConstructor()):
        assert executor.stop_on_failure is False
        build_agent(executor)("broken,delete")

    assert ran == ["broken", "delete", "broken", "delete"]
