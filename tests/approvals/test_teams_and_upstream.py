"""The command on Graphs and Swarms, and on what strands-agents 1.70.0 stored."""

import json
import shutil
from pathlib import Path

import pytest

from strands.approvals import list_waiting, read_log
from tests.approvals.office import effects, graph, guarded_graph, guarded_swarm, swarm
from tests.multiagent.cast import Cast
from tests.multiagent.paused import LAYOUTS, TEAMS
from tests.session.clerk import file_session, snapshot_session
from tests.session.test_upstream_sessions import tree

DATA = Path(__file__).parents[1] / "data"
pytestmark = pytest.mark.filterwarnings("ignore:FileSessionManager is deprecated")


def test_parallel_nodes_are_answered_one_by_one(counter, layout):
    left, right = counter.pause("one", graph)
    assert {(item.owner_kind, item.interrupt.path[-1]) for item in counter.waiting()} == {("multi_agent", "clerk")}
    assert (counter.run("approve", right, factory="graph").returncode, effects()) == (3, [5])
    assert (counter.run("reject", left, factory="graph").returncode, effects()) == (0, [5])
    assert [entry["outcome"] for entry in read_log(counter.store).items] == ["succeeded", "cancelled"]


def test_a_swarm_that_died_in_a_resume_is_continued(counter, layout):
    [name] = counter.pause("one", swarm)
    counter.run("approve", name, factory="swarm", mishap="die in model")
    assert [(item.id, item.status) for item in counter.waiting()] == [(name, "unfinished")]
    assert (counter.run("continue", name, factory="swarm").returncode, effects()) == (0, [5])


@pytest.mark.parametrize("command", ["continue", "abandon"])
def test_a_graph_whose_questions_expired_is_closed(counter, command):
    name, _ = counter.pause("one", graph, expires_in=0)
    assert counter.run(command, name, factory="graph").returncode == 0
    assert (counter.waiting(), effects()) == ([], [])


@pytest.mark.parametrize(("factory", "node"), [(guarded_graph, "left"), (guarded_swarm, "clerk")])
def test_a_node_is_named_and_refusing_it_is_no_error(counter, factory, node):
    name, *_ = counter.pause("one", factory)
    done = counter.run("reject", name, factory=factory.__name__)
    assert (done.returncode, counter.waiting(), effects()) == (0, [], [])
    assert f" > {node}\n" in done.stdout and "has ended (failed)" in done.stdout


@pytest.mark.parametrize("source", ["file_depth2", "snap_depth1_partial"])
def test_an_agent_that_upstream_paused(source, tmp_path):
    store = shutil.copytree(DATA / "upstream-sessions" / source / "store", tmp_path / "store")
    session_in, ran = file_session if source.startswith("file") else snapshot_session, []
    for item in list_waiting(store).items:
        item.open(lambda _: tree(session_in(store), int(source[10]), ran))([item.interrupt.respond("yes")])
        assert item.id in [entry["id"] for entry in read_log(store).items]
    assert ran == json.loads((DATA / "upstream-sessions" / source / "expect.json").read_text())["expect_on_resume"]


@pytest.mark.parametrize("team", TEAMS)
@pytest.mark.parametrize("kept_as", LAYOUTS)
def test_a_team_that_upstream_paused(kept_as, team, tmp_path):
    store, cast = shutil.copytree(DATA / "upstream-teams" / f"{kept_as}_{team}", tmp_path / "store"), Cast()
    [item] = list_waiting(store).items
    item.open(lambda _: TEAMS[team](LAYOUTS[kept_as](store))(cast))([item.interrupt.respond("yes")])
    assert (cast.paid, list_waiting(store).items) == ([["b", 5]], [])
    assert [entry["id"] for entry in read_log(store).items] == [item.id]


def test_nodes_that_share_an_id_upstream_are_listed_as_their_graph_will_take_them(tmp_path):
    store = shutil.copytree(DATA / "upstream-teams" / "file_graph_tool", tmp_path / "store")
    [path] = store.rglob("multi_agent.json")
    record = json.loads(path.read_text())
    nodes = record["_internal_state"]["interrupt_state"]["context"]
    nodes["e"] = json.loads(json.dumps(nodes["b"]).replace('"amount": 5', '"amount": 900'))
    record["interrupted_nodes"] = ["e", "b"]
    path.write_text(json.dumps(record))
    listed = {item.interrupt.id: item.interrupt.tool_use for item in list_waiting(store).items}
    team = TEAMS["graph_tool"](LAYOUTS["file"](store))(Cast())
    assert len(listed) == 2 and listed == {question.id: question.tool_use for question in team.pending_interrupts}
