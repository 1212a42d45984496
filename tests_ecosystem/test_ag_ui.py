"""ag-ui-strands, over HTTP."""

import json
import socket
import threading
import uuid
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from ag_ui_strands import StrandsAgent, StrandsAgentConfig, ToolBehavior, create_strands_app
from fastapi.testclient import TestClient

from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.multiagent import GraphBuilder
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.vended_interventions import HumanInTheLoop

REFUND = tool_call("refund", order="A1")
GATED = {"refund": ToolBehavior(interrupt_on_call=True)}
PICK_COLOUR = {"name": "pick_colour", "description": "Runs in the browser.", "parameters": {"type": "object"}}
STORES = {
    "file": lambda folder: lambda run: FileSessionManager(run.thread_id, storage_dir=str(folder)),
    "snapshot": lambda folder: lambda run: SnapshotSessionManager(run.thread_id, storage=LocalFileStorage(str(folder))),
}


@pytest.fixture
def paid():
    return []


@pytest.fixture
def refund(paid):
    @tool
    def refund(order: str) -> str:
        """Pay back."""
        paid.append(order)
        return f"paid {order}"

    return refund


def results(messages):
    return " and ".join(block["toolResult"]["content"][0]["text"].strip() for block in messages[-1]["content"])


def ask(event: BeforeToolCallEvent):
    if event.tool_use["name"] == "refund" and event.interrupt("refund?") != {"response": "yes"}:
        event.cancel_tool = True


def template(turns, *tools, **options):
    return Agent(ScriptedModel(turns), tools=list(tools), callback_handler=None, **options)


@contextmanager
def serving(agent, hooks=None, **config):
    app = create_strands_app(
        StrandsAgent(agent, "desk", config=StrandsAgentConfig(**config), hooks=hooks), cors_enabled=False
    )
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False, timeout=60
            ) as client:
                yield lambda **fields: post(client, **fields)
        finally:
            server.should_exit = True
            thread.join()


def post(client, **fields):
    run = {"threadId": "t1", "runId": str(uuid.uuid4()), "state": {}, "tools": [], "context": [], "forwardedProps": {}}
    run["messages"] = [{"id": "m1", "role": "user", "content": "Go."}]
    lines = client.post("/", json=run | fields).raise_for_status().text.splitlines()
    return [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]


def text_of(events):
    assert events[-1]["type"] == "RUN_FINISHED", events[-1]
    return "".join(event["delta"] for event in events if event["type"] == "TEXT_MESSAGE_CONTENT")


def answer(events, payload):
    [question] = events[-1]["outcome"]["interrupts"]
    return [{"interruptId": question["id"], "status": "resolved", "payload": payload}]


def with_result(events, content):
    """Give the history that a browser sends once it has run its own tool."""
    *_, history = (event["messages"] for event in events if event["type"] == "MESSAGES_SNAPSHOT")
    [call] = (event["toolCallId"] for event in events if event.get("toolCallName") == "pick_colour")
    return [*history, {"id": "m9", "role": "tool", "toolCallId": call, "content": content}]


def test_a_run_streams_its_tool_call_and_its_text(refund):
    with serving(template([REFUND, results], refund)) as run:
        events = run()
    kinds = [event["type"] for event in events if event["type"].startswith("TOOL_CALL")]
    assert kinds == ["TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END", "TOOL_CALL_RESULT"]
    assert text_of(events) == "paid A1"


def test_the_clients_context_reaches_the_model_in_every_cycle(refund):
    mentions = []

    def counting(turn):
        return lambda messages: mentions.append(str(messages).count("platinum")) or turn

    with serving(template([counting(REFUND), counting("Done.")], refund)) as run:
        run(context=[{"description": "Tier", "value": "platinum"}])
    assert mentions == [1, 1]


@pytest.mark.parametrize("approved", [True, False])
def test_an_interrupt_and_its_resume(refund, paid, approved):
    with serving(template([REFUND, results], refund), tool_behaviors=GATED) as run:
        resume = answer(run(), {"approved": approved})
        assert paid == []
        assert (text_of(run(resume=resume)) == "paid A1") is approved
        assert text_of(run(resume=resume)) == ""
    assert paid == ["A1"] * approved


@pytest.mark.parametrize("store", STORES)
def test_a_sub_agents_question_is_answered_after_a_restart(refund, paid, store, tmp_path):
    class AskAtAnyDepth:
        def register_hooks(self, registry, **kwargs):
            registry.add_callback(BeforeToolCallEvent, ask, inherit=True)

    @tool
    def clerk() -> str:
        """Delegate."""
        return str(template([REFUND, results], refund)("Go on."))

    def server():
        agent = template([tool_call("clerk"), results], clerk)
        return serving(agent, hooks=[AskAtAnyDepth()], session_manager_provider=STORES[store](tmp_path))

    with server() as run:
        resume = answer(run(), "yes")
    with server() as run:
        assert text_of(run(resume=resume)) == "paid A1"
    assert paid == ["A1"]


@pytest.mark.parametrize("anew", [True, False], ids=["factory", "instance"])
def test_a_graph_pauses_and_resumes(refund, paid, anew):
    def graph():
        builder = GraphBuilder()
        clerk = builder.add_node(template([REFUND, results], refund, hooks=[ask]), "clerk")
        builder.add_edge(clerk, builder.add_node(template([" Sent."]), "mailer"))
        return builder.build()

    with serving(graph if anew else graph()) as run:
        events = run(resume=answer(run(), "yes"))
    assert text_of(events) == "paid A1 Sent."
    assert [event["stepName"] for event in events if event["type"] == "STEP_STARTED"] == ["agent:clerk", "agent:mailer"]
    assert paid == ["A1"]


def desk_over_clerks(refund, **options):
    @tool(cascade=True)
    def clerk() -> str:
        """Delegate."""
        return str(template([REFUND, results], refund)("Go on."))

    @tool(cascade=True)
    def manager() -> str:
        """Delegate."""
        return str(template([tool_call("clerk"), results], clerk)("Go on."))

    return template([tool_call("manager"), results], manager, **options)


@pytest.mark.parametrize("reply", [True, False, "cancelled"])
def test_a_nested_approval_is_answered_after_a_restart(refund, paid, reply, tmp_path):
    def server():
        hooks = [RequireApproval("refund", strict=True)]
        return serving(desk_over_clerks(refund), hooks=hooks, session_manager_provider=STORES["snapshot"](tmp_path))

    with server() as run:
        [resume] = answer(run(), reply)
    if reply == "cancelled":
        resume = {"interruptId": resume["interruptId"], "status": "cancelled"}
    with server() as run:
        assert ("paid A1" if reply is True else "rejected") in text_of(run(resume=[resume]))
    assert paid == ["A1"] * (reply is True)


def test_a_browser_cannot_get_round_a_rule(refund, paid):
    def signed(name):
        return {"strands_decision": "approve", "by": name}

    policy = RequireApproval("refund", strict=True, approvers=["ana", "bo"], quorum=2)
    with serving(desk_over_clerks(refund), hooks=[policy]) as run:
        asked = run()
        for payload in (True, signed("eve")):
            assert run(resume=answer(asked, payload))[-1]["type"] == "RUN_ERROR"
        voted = run(resume=answer(asked, signed("ana")))
        assert paid == []
        assert text_of(run(resume=answer(voted, signed("bo")))) == "paid A1"
    assert paid == ["A1"]


@pytest.mark.parametrize("given", ["to the template", "with add_hook", "to both"])
def test_a_policy_on_the_template_covers_each_thread(refund, paid, given):
    policy = RequireApproval("refund", strict=True)
    agent = desk_over_clerks(refund, hooks=[] if given == "with add_hook" else [policy])
    if given == "with add_hook":
        agent.hooks.add_hook(policy)
    with serving(agent, hooks=[policy] if given == "to both" else None) as run:
        resume = answer(run(), True)
        assert paid == []
        assert text_of(run(resume=resume)) == "paid A1"
    assert paid == ["A1"]


@pytest.mark.parametrize(("reads_wrapping", "said"), [(True, "yes"), (True, "no"), (False, "yes")])
def test_human_in_the_loop_has_to_read_the_wrapped_answer(refund, paid, reads_wrapping, said):
    gate = HumanInTheLoop(evaluate=(lambda given: given == {"response": "yes"}) if reads_wrapping else None)
    with serving(template([REFUND, results], refund, interventions=[gate])) as run:
        assert text_of(run(resume=answer(run(), said)))
    assert paid == ["A1"] * (reads_wrapping and said == "yes")


@pytest.mark.parametrize("store", [None, *STORES])
@pytest.mark.parametrize("behaviours", [{}, {"pick_colour": ToolBehavior()}], ids=["placeholder", "waiting"])
def test_a_tool_that_runs_in_the_browser(store, behaviours, tmp_path):
    sessions = store and STORES[store](tmp_path)
    agent = template([tool_call("pick_colour"), results])
    with serving(agent, session_manager_provider=sessions, tool_behaviors=behaviours) as run:
        history = with_result(run(tools=[PICK_COLOUR]), "teal")
        assert text_of(run(tools=[PICK_COLOUR], messages=history)) == "teal"


@pytest.mark.parametrize("store", STORES)
def test_a_browser_tool_beside_a_gated_one(refund, paid, store, tmp_path):
    agent = template([[tool_call("pick_colour"), REFUND], results], refund)
    with serving(agent, session_manager_provider=STORES[store](tmp_path), tool_behaviors=GATED) as run:
        events = run(tools=[PICK_COLOUR])
        events = run(
            tools=[PICK_COLOUR], messages=with_result(events, "teal"), resume=answer(events, {"approved": True})
        )
    assert text_of(events) == "teal and paid A1"
    assert paid == ["A1"]


def test_each_thread_gets_the_templates_settings(refund, paid):
    window = SlidingWindowConversationManager(window_size=7)
    agent = template([REFUND], refund, name="Ada", conversation_manager=window, interventions=[HumanInTheLoop()])
    threads = {}
    adapter = StrandsAgent(agent, "desk", agents_by_thread=threads)
    assert adapter._unforwardable_params == StrandsAgent(template([]), "plain")._unforwardable_params == []

    events = post(TestClient(create_strands_app(adapter, cors_enabled=False)))
    assert events[-1]["outcome"]["type"] == "interrupt" and paid == []
    assert (threads["t1"].name, threads["t1"].conversation_manager.window_size) == ("Ada", 7)
