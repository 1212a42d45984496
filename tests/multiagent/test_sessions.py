"""What a session keeps of a Graph or Swarm."""

import copy
import json
import re
import shutil
from pathlib import Path

import pytest
from pydantic import BaseModel

from strands.approvals import list_waiting
from strands.hooks import AfterNodeCallEvent
from strands.multiagent import Status
from strands.types.exceptions import SessionException
from tests.multiagent.cast import Cast, handoff
from tests.multiagent.paused import LAYOUTS, RETURNING, TEAMS
from tests.multiagent.programs import BLOCKS, BOOM, PING, agent, graph, payer, swarm

STORED = Path(__file__).parents[1] / "data" / "upstream-teams"
STILL_TO_RUN = {"graph_tool": "bde", "graph_hook": "bc", "swarm_tool": "bc", "swarm_hook": "b"}


def speakers(cast):
    return "".join(dict.fromkeys(name for name, *_ in cast.heard))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", TEAMS)
def test_a_pause_stored_by_upstream_resumes(cast, tmp_path, layout, name):
    folder = shutil.copytree(STORED / f"{layout}_{name}", tmp_path / "store")
    team = TEAMS[name](LAYOUTS[layout](folder))(cast)
    [question] = team.pending_interrupts
    assert team([question.respond("yes")]).status == Status.COMPLETED
    assert (cast.paid, speakers(cast)) == ([["b", 5]], STILL_TO_RUN[name])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", RETURNING)
def test_a_pause_of_ours_that_upstream_has_moved_on_resumes_from_there(cast, tmp_path, layout, name):
    folder = shutil.copytree(STORED / f"{layout}_{name}", tmp_path / "store")
    [listed] = list_waiting(folder).items
    team = listed.open(lambda session_id: RETURNING[name](LAYOUTS[layout](folder))(cast))
    assert listed.interrupt.tool_use["input"] == {"amount": 6}
    assert (team([listed.interrupt.respond("yes")]).status, cast.paid) == (Status.COMPLETED, [["b", 6]])


@pytest.mark.parametrize("name", TEAMS)
def test_our_pause_has_every_field_of_upstreams(cast, name):
    def fields(stored):
        pause = stored["_internal_state"]["interrupt_state"]
        in_node = {f"b.{name}" for name in pause["context"]["b"]} - {"b.model_state"}
        return {*stored, *pause, *pause["context"], *pause["interrupts"], *in_node}

    team = TEAMS[name](None)(cast)
    team("go")
    theirs = json.loads(next((STORED / f"file_{name}").rglob("multi_agent.json")).read_text())
    assert fields(team.serialize_state()) >= fields(theirs)


def test_a_failed_graph_goes_on_from_the_failed_node(cast, session):
    with pytest.raises(RuntimeError):
        graph("ab bc", b=agent("b", BOOM), set_session_manager=session())(Cast())(BLOCKS)
    result = graph("ab bc", set_session_manager=session())(cast)("ignored")
    assert (result.status, speakers(cast)) == (Status.COMPLETED, "bc")
    assert "b'png'" in str(cast.heard[0])


@pytest.mark.parametrize(
    "build",
    [
        lambda session: graph("ab", set_session_manager=session),
        lambda session: graph("ab bc", set_session_manager=session, set_max_node_executions=2),
        lambda session: swarm(PING, agent("b"), session_manager=session),
        lambda session: swarm(PING, agent("b", BOOM), session_manager=session),
    ],
)
def test_a_run_that_cannot_go_on_makes_way_for_the_next_task(cast, session, build):
    build(session())(Cast())("one")
    team = build(session())(cast)
    team("two")
    assert (team.state.task, speakers(cast)) == ("two", "ab")


@pytest.mark.parametrize(
    "build",
    [
        graph("ab bc", ab=lambda state: True),
        swarm(PING, agent("b", handoff("c"), "ok"), agent("c")),
    ],
)
def test_a_run_goes_on_from_the_state_after_any_node(build):
    team, states = build(Cast()), []
    team.add_hook(lambda event: states.append(json.dumps(team.serialize_state())), AfterNodeCallEvent)
    team("one")
    seen = []
    for state in states:
        team = build(cast := Cast())
        team.deserialize_state(json.loads(state))
        assert team("two").status == Status.COMPLETED
        seen.append((team.state.task, speakers(cast)))
    assert seen == [("one", "bc"), ("one", "c"), ("two", "abc")]


@pytest.mark.parametrize("name", TEAMS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_resume_goes_on_from_each_of_its_writes(tmp_path, layout, name):
    cast, writes = Cast(), []
    team = TEAMS[name](LAYOUTS[layout](tmp_path))(cast)
    answers = [question.respond("yes") for question in team("go").interrupts]
    serialize = team.serialize_state
    team.serialize_state = lambda: writes.append(copy.deepcopy((serialize(), cast.paid))) or writes[-1][0]
    expected = team(answers)
    assert len(writes) > 4
    for state, paid in writes[:-1]:
        team = TEAMS[name](None)(again := Cast())
        team.deserialize_state(state)
        result = team(answers)
        if result.interrupts:
            assert (result.interrupts[0].name, again.paid) == ("outcome_unknown", [])
            result = team([result.interrupts[0].respond("paid" if paid else "retry")])
        assert (result.status, paid + again.paid) == (Status.COMPLETED, [["b", 5]])
        assert result.execution_count == expected.execution_count
        assert not set(speakers(again)) & set(state.get("completed_nodes", state.get("node_history")))


def test_a_nested_resume_goes_on_from_each_of_its_writes(tmp_path):
    def build(session):
        relay = swarm(payer("a", handoff("b"), "ok"), agent("b", ("pay", {"amount": 6}), "ok"))
        return graph("xz yz", x=relay, y=graph("pq", p=payer("p")), set_session_manager=session)

    cast, writes = Cast(), []
    team = build(LAYOUTS["file"](tmp_path))(cast)
    answers = [question.respond("yes") for question in team("go").interrupts]
    serialize = team.serialize_state
    team.serialize_state = lambda: writes.append(copy.deepcopy(serialize())) or writes[-1]
    team(answers)
    for state in (state for state in writes if state["status"] != "completed"):
        team = build(None)(again := Cast())
        team.deserialize_state(state)
        result = team(answers)
        unknown = [question.path[-1] for question in result.interrupts]
        result = team([question.respond("paid") for question in result.interrupts]) if unknown else result
        assert result.status == Status.COMPLETED
        assert sorted(node.node_id for node in result.execution_order) == ["x", "y", "z"]
        assert list(result.results["x"].result.results) == ["a", "b"]
        payers = [name for name, _ in again.paid] + unknown
        assert len(payers) == len(set(payers))
        assert not {name for name, _ in again.paid} & set(
            re.findall(r'"(\w)0", "status": "success"', json.dumps(state))
        )


class Verdict(BaseModel):
    score: int


def test_a_structured_output_outlives_a_restart(cast, session):
    judge = agent("a", ("Verdict", {"score": 9}), structured_output_model=Verdict)

    def build():
        good = lambda state: state.results["a"].result.structured_output.score > 5  # noqa: E731
        return graph("ab bc", a=judge, b=payer("b"), bc=good, set_session_manager=session())(cast)

    [question] = build()("go").interrupts
    assert "c" in build()([question.respond("yes")]).results


def test_a_pause_of_another_graph_is_refused_by_name(cast, session):
    graph("ab", b=payer("b"), set_session_manager=session())(cast)("go")
    with pytest.raises(SessionException, match=r"\['b'\]"):
        graph("ac", set_session_manager=session())(cast)("go")
