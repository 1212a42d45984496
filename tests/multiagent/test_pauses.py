"""Questions from nodes, at the top and from within tools and other teams."""

import asyncio
import contextlib

import pytest

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.hooks import AfterMultiAgentInvocationEvent, AfterNodeCallEvent, BeforeNodeCallEvent, BeforeToolCallEvent
from strands.interrupt import Interrupt
from strands.multiagent import MultiAgentBase, MultiAgentResult, Status
from strands.multiagent.base import NodeResult
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import ConcurrencyException, ResumeConflictError
from tests.multiagent.cast import BeforeNode, Function, handoff, said
from tests.multiagent.programs import PING, agent, graph, payer, swarm

PAY = ("pay", {"amount": 5})
# In each, "a" finishes, "b" asks before it pays, and "c" follows.
TEAMS = {
    "graph": lambda **more: graph("ab bc", b=payer("b"), **{f"set_{name}": more[name] for name in more}),
    "swarm": lambda **more: swarm(PING, payer("b", handoff("c"), "ok"), agent("c"), **more),
}
each_team = pytest.mark.parametrize("team", TEAMS.values(), ids=TEAMS)


def yes(result):
    return [question.respond("yes") for question in result.interrupts]


def starts(cast):
    return [name for name, length, _ in cast.heard if length == 1]


def boss(helper, *calls, **options):
    model = ScriptedModel([list(calls) or [tool_call("team", input="go")], "all done"])
    return Agent(model, name="boss", tools=[helper], callback_handler=None, **options)


def tool_results(agent):
    return [block["toolResult"] for block in agent.messages[2]["content"]]


def fail_once(errors):
    def check(*_):
        if errors:
            raise errors.pop()

    return check


@each_team
def test_a_pause_outlives_its_objects(cast, session, team):
    paused = team(session_manager=session())(cast)("go")
    reopened = team(session_manager=session())(cast)
    [question] = reopened.pending_interrupts
    assert (question.path, question.tool_use["name"]) == ([reopened.id, "b"], "pay")
    assert reopened(yes(paused)).status == Status.COMPLETED
    assert (cast.paid, starts(cast)) == ([["b", 5]], ["a", "b", "c"])
    with pytest.raises(ValueError, match="not in interrupt state"):
        team(session_manager=session())(cast)(yes(paused))


@each_team
def test_a_worker_with_stale_state_runs_nothing(cast, session, team):
    first = team(session_manager=session())(cast)
    paused = first("go")
    team(session_manager=session())(cast)([paused.interrupts[0].reject()])
    with pytest.raises(ResumeConflictError):
        first(yes(paused))
    assert cast.paid == []


@each_team
def test_a_team_in_a_graph_needs_only_the_outer_session(cast, session, team):
    def build():
        return graph("xy yz", y=team(), set_session_manager=session(), set_graph_id="outer")(cast)

    paused = build()("go")
    assert [len(question.path) for question in paused.interrupts] == [3]
    assert build()(yes(paused)).status == Status.COMPLETED
    assert (cast.paid, starts(cast)) == ([["b", 5]], ["x", "a", "b", "c", "z"])


@each_team
@pytest.mark.parametrize("way", ["as_tool", "cascading tool"])
def test_a_team_in_a_tool_pauses_its_caller(cast, session, team, way):
    @tool(name="team", cascade=True)
    def delegate(input: str) -> str:
        """Delegate."""
        first = graph("x")(cast)(input)
        return f"{first} {team()(cast)(input)}"

    def build():
        return boss(team()(cast).as_tool(name="team") if way == "as_tool" else delegate, session_manager=session())

    paused = build()("go")
    assert paused.interrupts[0].path[::2] == ["boss", "b"]
    resumed = build()
    assert str(resumed(yes(paused))) == "all done\n"
    assert "c: c done" in tool_results(resumed)[0]["content"][0]["text"]
    assert (cast.paid, starts(cast)) == ([["b", 5]], ["x", "a", "b", "c"][way == "as_tool" :])


@each_team
def test_two_calls_of_one_team_tool_stay_apart(cast, team):
    top = boss(team()(cast).as_tool(name="team"), tool_call("team", input="one"), tool_call("team", input="two"))
    first, second = top("go").interrupts
    assert top([second.respond("no")]).interrupts == [first]
    assert top([first.respond("yes")]).stop_reason == "end_turn"
    assert (cast.paid, sorted(starts(cast))) == ([["b", 5]], list("aabbcc"))


@each_team
def test_a_team_tool_hands_its_nodes_the_callers_state(cast, team):
    built, tenants = team()(cast), []

    def note(event):
        tenants.append(event.invocation_state["tenant"])
        event.invocation_state["seen"] = True

    built.nodes["b"].executor.add_hook(note, BeforeToolCallEvent)
    top, state = boss(built.as_tool(name="team")), {"tenant": 7}
    top(yes(top("go", invocation_state=state)), invocation_state={"tenant": 8})
    assert (tenants[:2], "seen" in state, cast.paid) == ([7, 8], False, [["b", 5]])


def test_a_failed_team_is_an_error_result(cast):
    top = boss(graph("ab", set_max_node_executions=1)(cast).as_tool(name="team"))
    top("go")
    [result] = tool_results(top)
    assert result["status"] == "error" and "a: a done" in result["content"][0]["text"]


def test_parallel_nodes_never_share_an_id(cast):
    def twin(amount):
        return lambda cast: cast.agent("twin", ("pay", {"amount": amount}), "ok", gated=True)

    team = graph("a b", a=twin(1), b=twin(999))(cast)
    small, large = team("go").interrupts
    assert small.id != large.id
    assert team([small.respond("yes")]).interrupts == [large]
    assert cast.hooked.count("BeforeNodeCallEvent b") == 1
    assert team([large.respond("no")]).status == Status.COMPLETED
    assert cast.paid == [["twin", 1]]


def test_an_answer_does_not_cover_the_next_visit(cast):
    team = graph("aa", BeforeNode("a"), entry="a", set_max_node_executions=5)(cast)
    first = team("go")
    second = team(yes(first))
    with pytest.raises(KeyError):
        team(yes(first))
    assert second.status == Status.INTERRUPTED and starts(cast) == ["a"]


class Wrapper(MultiAgentBase):
    def __init__(self, inner):
        self.inner = inner

    async def invoke_async(self, task, invocation_state=None, **kwargs):
        return MultiAgentResult(Status.COMPLETED, {"inner": NodeResult(await self.inner.invoke_async(task))})


@pytest.mark.parametrize(
    "build",
    [
        lambda policy: graph("a", policy, a=agent("b", PAY, "ok")),
        lambda policy: graph("a", policy, a=lambda cast: Wrapper(cast.agent("b", PAY, "ok"))),
        lambda policy: graph("a", policy, a=swarm(agent("b", PAY, "ok"))),
        lambda policy: swarm(agent("b", PAY, "ok"), hooks=[policy]),
    ],
)
def test_a_teams_policy_covers_its_nodes(cast, build):
    team = build(RequireApproval("pay"))(cast)
    [question] = team("go").interrupts
    assert team([question.approve({"amount": 2}, by="ann")]).status == Status.COMPLETED
    assert cast.paid == [["b", 2]]
    [record] = team.serialize_state()["_internal_state"]["cascade"]["log"]
    assert (record["by"], record["outcome"]) == ("ann", "succeeded")


def test_a_rejected_node_ends_the_run_at_every_depth(cast):
    team = graph("x y", x=graph("a", BeforeNode("a")), y=payer("y"))(cast)
    with pytest.raises(RuntimeError, match="too risky"):
        team([team("go").interrupts[0].reject("too risky")])
    assert (team.pending_interrupts, cast.paid, starts(cast)) == ([], [], ["y"])
    assert team("again").status == Status.INTERRUPTED


def test_a_rejected_node_in_a_tool_is_an_error_result(cast):
    top = boss(graph("a", BeforeNode("a"))(cast).as_tool(name="team"))
    assert top([top("go").interrupts[0].reject("too risky")]).stop_reason == "end_turn"
    assert "too risky" in tool_results(top)[0]["content"][0]["text"]


@each_team
def test_abandoning_frees_the_team_and_its_session(cast, session, team):
    first = team(session_manager=session())(cast)
    first("go")
    first.abandon_interrupts()
    assert first.pending_interrupts == first.nodes["b"].executor.pending_interrupts == []
    reopened = team(session_manager=session())(cast)
    assert reopened("again").status == Status.INTERRUPTED
    assert (reopened.state.task, cast.paid) == ("again", [])


@each_team
@pytest.mark.parametrize("event", [BeforeNodeCallEvent, AfterNodeCallEvent, AfterMultiAgentInvocationEvent])
def test_the_same_answers_continue_after_a_hook_error(cast, team, event):
    built = team()(cast)
    paused = built("go")
    built.add_hook(fail_once([OSError("down")]), event)
    with pytest.raises(OSError):
        built(yes(paused))
    assert built(yes(paused)).status == Status.COMPLETED
    assert (cast.paid, starts(cast)) == ([["b", 5]], ["a", "b", "c"])


def test_a_custom_node_goes_on_after_a_model_error_in_the_agent_that_it_paused_on(cast):
    inner = payer("b", OSError("down"))(cast)
    team = graph("a", a=lambda _: Wrapper(inner))(cast)
    answers = yes(team("go"))
    with pytest.raises(Exception, match="down"):
        team(answers)
    inner.model.lines = ["ok"]
    [doubt] = team(answers).interrupts  # The node's own code may have caught the error, and acted on it.
    assert (team([doubt.respond("retry")]).status, cast.paid) == (Status.COMPLETED, [["b", 5]])


@pytest.mark.parametrize("build", [lambda b: graph("b", b=b), swarm])
def test_the_same_answers_continue_after_a_model_error(cast, build):
    team = build(payer("b", OSError("down")))(cast)
    paused = team("go")
    with pytest.raises(Exception, match="down"):
        team(yes(paused))
    team.nodes["b"].executor.model.lines = ["ok"]
    assert team(yes(paused)).status == Status.COMPLETED
    assert cast.paid == [["b", 5]]


def test_a_failure_in_a_resume_lets_siblings_finish(cast):
    team = graph("a b", a=payer("a", OSError("down")), b=payer("b", 0.05))(cast)
    with pytest.raises(Exception, match="down"):
        team(yes(team("go")))
    assert str(team.state.results["b"]) == "late\n"
    team.abandon_interrupts()
    team.nodes["a"].executor.model.lines = ["ok"]
    assert team("again").status == Status.COMPLETED


def test_a_failure_beside_a_first_pause_frees_the_paused_agent(cast):
    errors = [OSError("down")]

    class Late(Function):
        async def invoke_async(self, *args, **kwargs):
            while errors and not team.state.interrupted_nodes:
                await asyncio.sleep(0)
            return await super().invoke_async(*args, **kwargs)

    team = graph("a b", a=payer("a"), b=lambda _: Late(lambda *_: fail_once(errors)() or "ok"))(cast)
    with pytest.raises(OSError):
        team("go")
    assert (team("again").status, cast.paid) == (Status.COMPLETED, [])


async def until_heard(cast, count):
    while len(cast.heard) < count:
        await asyncio.sleep(0)


@pytest.mark.parametrize("build", [graph("ab", a=agent("a", 60.0)), swarm(agent("a", 60.0))])
async def test_cancel_stops_the_nodes_and_a_second_call_is_refused(cast, build):
    team = build(cast)
    call = asyncio.create_task(team.invoke_async("go"))
    await until_heard(cast, 1)
    with pytest.raises(ConcurrencyException):
        await team.invoke_async("too")
    team.cancel()
    assert ((await call).status, starts(cast)) == (Status.FAILED, ["a"])


@pytest.mark.parametrize("build", [lambda b: graph("b", b=b), swarm])
async def test_the_same_answers_continue_after_a_cancel(cast, build):
    team = build(payer("b", 60.0))(cast)
    answers = yes(await team.invoke_async("go"))
    call = asyncio.create_task(team.invoke_async(answers))
    await until_heard(cast, 2)
    team.cancel()
    assert (await call).status == Status.FAILED
    team.nodes["b"].executor.model.lines = ["ok"]
    assert ((await team.invoke_async(answers)).status, cast.paid) == (Status.COMPLETED, [["b", 5]])


class Asker(MultiAgentBase):
    """Asks a question of its own making, and keeps its task meanwhile."""

    task = None

    async def invoke_async(self, task, invocation_state=None, **kwargs):
        if "interruptResponse" not in task[0]:
            self.task = task[0]["text"]
            return MultiAgentResult(Status.INTERRUPTED, interrupts=[Interrupt("size", "size", "Which?")])
        answer = task[0]["interruptResponse"]
        reply = said(f"{self.task} {answer['interruptId']}={answer['response']}")
        return MultiAgentResult(Status.COMPLETED, {"asker": NodeResult(reply)})

    def serialize_state(self):
        return {"task": self.task}

    def deserialize_state(self, payload):
        self.task = payload["task"]


def test_custom_nodes_get_their_own_answers_and_state_back(cast, session):
    def build():
        return graph("a b", a=lambda _: Asker(), b=lambda _: Asker(), set_session_manager=session())(cast)

    sizes = [question.respond(question.path[-1].upper()) for question in build()("go").interrupts]
    assert sorted(str(build()(sizes)).splitlines()) == ["a: asker: go size=A", "b: asker: go size=B"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("error", [Killed, ConnectionError])
@pytest.mark.parametrize(
    ("answer", "tries", "text"), [("retry", 2, "a: inner: sent"), ("by hand", 1, "a: by hand"), ("skip", 1, "unknown")]
)
def test_a_custom_node_that_was_cut_off_is_not_repeated_unasked(cast, session, error, answer, tries, text):
    sent, errors = [], [error()]

    def build():
        node = Function(lambda *_: sent.append(1) or fail_once(errors)() or "sent")
        return graph("a", BeforeNode("a"), a=lambda _: node, set_session_manager=session())(cast)

    answers = yes(build()("go"))
    with pytest.raises(error):
        build()(answers)
    [question] = build()(answers).interrupts
    assert (question.name, question.path) == ("outcome_unknown", ["default_graph", "a"])
    assert text in str(build()([question.respond(answer)])) and len(sent) == tries


def test_a_custom_node_that_was_cut_off_in_a_helper_agent_is_not_repeated_unasked(cast, session):
    class Pays(MultiAgentBase):
        async def invoke_async(self, task, invocation_state=None, **kwargs):
            cast.paid.append(5)
            await cast.agent("receipt", OSError("down")).invoke_async("Write one.")

    def build():
        return graph("a", BeforeNode("a"), a=lambda _: Pays(), set_session_manager=session())(cast)

    answers = yes(build()("go"))
    with pytest.raises(Exception, match="down"):
        build()(answers)
    assert ([question.name for question in build()(answers).interrupts], cast.paid) == (["outcome_unknown"], [5])


def test_the_next_task_does_not_run_a_node_that_was_skipped(cast, session):
    sent, errors = [], [Killed()]

    def build():
        node = Function(lambda *_: sent.append(1) or fail_once(errors)() or "sent")
        return graph("ab", BeforeNode("a"), b=lambda _: node, set_session_manager=session())(cast)

    answers = yes(build()("go"))
    with pytest.raises(Killed):
        build()(answers)
    [doubt] = build()(answers).interrupts
    assert build()([doubt.respond("skip")]).status == Status.FAILED
    team = build()
    assert (team("another").status, team.state.task, sent) == (Status.INTERRUPTED, "another", [1])


@pytest.mark.parametrize("kind", ["graph", "swarm"])
def test_a_tool_that_a_node_timeout_cuts_off_is_not_repeated_unasked(cast, session, kind):
    @tool
    async def wire() -> str:
        """Pay, and hang."""
        cast.paid.append(5)
        await asyncio.Future()

    def build(seconds=None):
        def member(_):
            model = ScriptedModel([tool_call("wire"), "ok"])
            return Agent(model, name="a", tools=[wire], hooks=[RequireApproval("wire")], callback_handler=None)

        if kind == "swarm":
            return swarm(member, node_timeout=seconds, session_manager=session())(cast)
        return graph("a", a=member, set_node_timeout=seconds, set_session_manager=session())(cast)

    answers = [question.approve() for question in build()("go").interrupts]
    while not cast.paid:  # On a busy machine the time may be up before the tool starts.
        with contextlib.suppress(TimeoutError):
            answers = [build(0.2)(answers).interrupts[0].respond("retry")]
    [question] = build()(answers).interrupts
    assert question.name == "outcome_unknown"
    assert (build()([question.respond("paid")]).status, cast.paid) == (Status.COMPLETED, [5])


def test_each_visit_in_a_cycle_needs_its_own_approval(cast, session):
    def build():
        again = lambda state: len(state.execution_order) < 3  # noqa: E731
        options = {"entry": "a", "reset_on_revisit": True, "set_session_manager": session()}
        return graph("aa", a=payer("a"), aa=again, set_max_node_executions=10, **options)(cast)

    result, spent = build()("go"), []
    while result.interrupts:
        for answers in spent:
            with pytest.raises(KeyError):
                build()(answers)
        assert len(cast.paid) == len(spent)
        spent.append(yes(result))
        result = build()(spent[-1])
    assert (result.status, len(cast.paid)) == (Status.COMPLETED, 3)
