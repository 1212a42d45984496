"""The agents that the subagent, graph and swarm tools build."""

import pytest

from strands import Agent, ToolContext, tool
from strands.hooks import BeforeToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.multiagent.spec import Choice, Fixed, Open, Option, Preset
from strands.testing import ScriptedModel, tool_call
from strands.vended_interventions.hitl import HumanInTheLoop
from strands.vended_tools import graph, make_graph, make_subagent, make_swarm, subagent, swarm
from tests.restarts import desk  # noqa: F401
from tests_integ.vended_tools.delegating import KINDS, RoleModel, last_result, model_for

TOOLS = {"subagent": subagent, "graph": graph, "swarm": swarm}
FACTORIES = {"subagent": make_subagent, "graph": make_graph, "swarm": make_swarm}
each_kind = pytest.mark.parametrize("kind", [kind for kind in KINDS if kind in TOOLS])


class Till:
    def __init__(self):
        self.paid = []

    @tool
    def pay(self, amount: int) -> str:
        """Pay."""
        self.paid.append(amount)
        return f"paid {amount}"


def options(kind, till, *turns, **more):
    model = model_for(kind, *([tool_call("pay", amount=amount) for amount in turn] for turn in turns))
    return {"model": model, "tools": [TOOLS[kind], till.pay], "callback_handler": None, **more}


def run_once(delegate, request, model=None, tools=()):
    model = model or RoleModel({None: [tool_call(delegate.tool_name, **request), "Done."]})
    agent = Agent(model, tools=[delegate, *tools], callback_handler=None)
    agent("Go.")
    return last_result(agent)


@each_kind
def test_each_payment_is_asked_about_and_made_once(desk, kind):  # noqa: F811
    till = Till()
    [first] = desk.start(lambda: options(kind, till, [1], [999], name="clerk")).interrupts
    assert first.id.startswith(f"v1:{kind}:")
    assert first.path[:2] == ["clerk", kind]
    [second] = desk.approve().interrupts
    assert (till.paid, second.tool_use["input"]) == ([1], {"amount": 999})
    assert desk.restart()([second.reject("Too much.")]).stop_reason == "end_turn"
    assert till.paid == [1]
    assert "paid 1; Too much." in last_result(desk.agent)["content"][0]["text"]


@each_kind
def test_questions_of_one_turn_come_together_and_take_separate_answers(desk, kind):  # noqa: F811
    till = Till()
    small, large = desk.start(lambda: options(kind, till, [1, 999])).interrupts
    assert [each.id for each in desk.restart()([small.approve()]).interrupts] == [large.id]
    assert till.paid == [1]
    desk.restart()([large.approve(input={"amount": 5})])
    assert till.paid == [1, 5]


@each_kind
@pytest.mark.parametrize("gate", ["hook", "middleware", "intervention"])
@pytest.mark.parametrize("answer", ["yes", "no"])
def test_any_gate_of_the_parent_covers_the_built_agent_and_asks_once(kind, gate, answer):
    def hook(event: BeforeToolCallEvent):
        if event.tool_use["name"] == "pay" and event.interrupt("sure?") != "yes":
            event.cancel_tool = True

    async def middleware(context, call_next):
        if context.tool_use["name"] == "pay" and context.interrupt("sure?").response != "yes":
            raise PermissionError("no")
        async for event in call_next(context):
            yield event

    till = Till()
    gates = {"hook": {"hooks": [hook]}, "intervention": {"interventions": [HumanInTheLoop(allowed_tools=[kind])]}}
    agent = Agent(**options(kind, till, [7], **gates.get(gate, {})))
    if gate == "middleware":
        agent.add_middleware(ExecuteToolStage, middleware)
    [question] = agent("Go.").interrupts
    assert till.paid == []
    assert agent([question.respond(answer)]).stop_reason == "end_turn"
    assert till.paid == ([7] if answer == "yes" else [])


@each_kind
def test_abandoning_tells_the_model_what_was_done(desk, kind):  # noqa: F811
    till = Till()
    desk.start(lambda: options(kind, till, [1], [2]))
    desk.approve()
    desk.restart().abandon_interrupts()
    assert "paid 1" in str(last_result(desk.agent))
    assert till.paid == [1]


@each_kind
def test_a_builder_that_fails_in_a_resume_leaves_the_pause(desk, kind):  # noqa: F811
    till = Till()
    outage = []

    async def builder(spec):
        if outage:
            raise ConnectionError("no database")
        model = options(kind, till, [1])["model"]
        return Agent(model, system_prompt=spec.instructions, tools=[till.pay], callback_handler=None)

    result = desk.start(lambda: {**options(kind, till, [1]), "tools": [FACTORIES[kind](builder=builder)]})
    answers = [question.approve() for question in result.interrupts]
    outage.append(True)
    with pytest.raises(ConnectionError):
        desk.restart()(answers)
    outage.clear()
    assert desk.restart()(answers).stop_reason == "end_turn"
    assert till.paid == [1]


@each_kind
def test_a_model_that_fails_in_a_resume_costs_no_second_payment(desk, kind):  # noqa: F811
    till = Till()
    outage = [ConnectionError("down")]

    def make_options():
        model = model_for(kind, tool_call("pay", amount=1), lambda _: outage.pop() if outage else "Paid.")
        return {**options(kind, till), "model": model}

    answers = [question.approve() for question in desk.start(make_options).interrupts]
    with pytest.raises(Exception, match="down"):
        desk.restart()(answers)
    assert desk.restart()(answers).stop_reason == "end_turn"
    assert (till.paid, last_result(desk.agent)["status"]) == ([1], "success")


@each_kind
def test_the_built_agent_gets_the_invocation_state(kind):
    @tool(context=True)
    def who(tool_context: ToolContext) -> str:
        """Tell."""
        return tool_context.invocation_state["user"]

    agent = Agent(model_for(kind, tool_call("who")), tools=[TOOLS[kind], who], callback_handler=None)
    agent("Go.", invocation_state={"user": "ann"})
    assert "ann" in last_result(agent)["content"][0]["text"]


def test_subagents_stop_at_the_depth_limit():
    again = tool_call("subagent", task="More.", instructions="worker")
    model = model_for("subagent", again)
    assert "depth limit" in run_once(make_subagent(max_depth=2), {}, model)["content"][0]["text"]
    assert sum(len(request["messages"]) == 1 for request in model.requests) == 3


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({}, ("auditor", "Audit.", ["read"], "slow-1")),
        ({"instructions": "Mine."}, (None, "Mine.", ["read", "write"], None)),
        ({"agent_type": "auditor", "tools": ["w", "shell"], "model": "fast"}, ("auditor", "Audit.", ["write"], "f-1")),
        ({"model": "forbidden"}, ("auditor", "Audit.", ["read"], "slow-1")),
    ],
)
def test_the_model_chooses_only_among_what_is_offered(request_, expected):
    specs = []

    def builder(spec):
        specs.append((spec.agent_type, spec.instructions, spec.tools, spec.model))
        return Agent(ScriptedModel(["Fine."]), callback_handler=None)

    delegate = make_subagent(
        builder=builder,
        presets={"auditor": Preset("Audit.", ["read", "shell"], "slow-1")},
        tools=Choice(["read", Option("w", "write")], multiple=True),
        model=Choice([Option("fast", "f-1")]),
    )
    assert run_once(delegate, {"task": "Look.", **request_})["status"] == "success"
    assert specs == [expected]


@pytest.mark.parametrize(("mode", "shown"), [("none", []), ("no_tools", ["Go."]), ("all", ["Go.", "paid 3"])])
def test_how_much_of_the_conversation_is_shared(mode, shown):
    inner = ScriptedModel(["Fine."] * 2)
    delegate = make_subagent(builder=lambda spec: Agent(inner, callback_handler=None), context=Fixed(mode))
    model = ScriptedModel([tool_call("pay", amount=3), tool_call("subagent", task="Check."), "Done."])
    run_once(delegate, {}, model, [Till().pay])
    seen = str(inner.requests[0]["messages"])
    assert [text for text in ("Go.", "paid 3", "'subagent'") if text in seen] == shown


def test_a_team_member_cannot_start_a_team_of_the_same_kind():
    model = model_for("graph")
    run_once(graph, {}, model, [swarm])
    names = {spec["name"] for spec in model.requests[1]["tool_specs"]}
    assert names & {"graph", "swarm"} == {"swarm"}


def test_a_swarm_starts_at_its_entry_point_and_hands_over():
    agents = [{"name": name, "instructions": name} for name in ("a", "b")]
    handoff = tool_call("handoff_to_agent", agent_name="a", message="Yours.")
    call = tool_call("swarm", task="Do.", agents=agents, entry_point="b")
    model = RoleModel({None: [call, "Done."], "a": ["Finished."], "b": [handoff, "Passed."]})
    assert run_once(swarm, {}, model)["content"] == [{"text": "b: Passed.\na: Finished."}]


@pytest.mark.parametrize(
    ("names", "edges", "error"),
    [
        ("a", [], "from 2 to 3 agents"),
        ("aa", [], "Two agents are called 'a'"),
        ("a ", [], "number 2 has no 'name'"),
        ("ab", ["ac"], "The edges name ['c']"),
        ("ab", ["aa"], "cycle"),
        ("ab", ["ab", "ba"], "cycle"),
        ("abc", ["ab", "bc", "ac"], "the limit is 2"),
    ],
)
def test_a_graph_that_cannot_run_is_explained(names, edges, error):
    nodes = [{"name": name, "instructions": "Do."} for name in names]
    request = {"task": "Do.", "nodes": nodes, "edges": [{"from_node": a, "to_node": b} for a, b in edges]}
    assert error in run_once(make_graph(max_nodes=3, max_edges=2), request)["content"][0]["text"]


@pytest.mark.parametrize("factory", FACTORIES.values())
@pytest.mark.parametrize(
    "settings", [{"default_preset": "nobody"}, {"tools": Open()}, {"tools": Choice(["a"])}, {"model": "fast"}]
)
def test_settings_that_cannot_work_are_refused(factory, settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        factory(**settings)


def test_a_built_agent_cannot_manage_its_parents_background_tasks():
    offered = {}

    @tool(context=True)
    def look(tool_context: ToolContext) -> str:
        """Note the tools of the agent that calls."""
        offered["tools"] = tool_context.agent.tool_names
        return "seen"

    model = model_for("subagent", [tool_call("look")])
    agent = Agent(model, tools=[subagent, look], background_tasks=True, callback_handler=None)
    agent("Go.")
    assert "strands_manage_background_task" in agent.tool_names
    assert "look" in offered["tools"]
    assert "strands_manage_background_task" not in offered["tools"]
