"""Building, calling and reading a Graph or Swarm, beyond what the agreed programs show."""

import asyncio
import json

import pytest

from strands.hooks import BeforeNodeCallEvent
from strands.multiagent import Choice, GraphBuilder, MultiAgentResult, Option, Status, Swarm
from strands.plugins import MultiAgentPlugin, hook
from strands.session import FileSessionManager
from tests.multiagent.cast import Function, handoff
from tests.multiagent.programs import BLOCKS, BOOM, PING, agent, graph, swarm


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda cast: GraphBuilder().build(), ValueError, "at least one node"),
        (lambda cast: GraphBuilder().add_node("a", cast.agent("a")), TypeError, "executor comes first"),
        (lambda cast: GraphBuilder().add_node(print, "a"), TypeError, "A node takes"),
        (lambda cast: cast.builder("a").add_node(cast.agent("a")), ValueError, "already exists"),
        (lambda cast: cast.builder("ab", a=(one := cast.agent("a")), b=one), ValueError, "Duplicate"),
        (lambda cast: cast.builder("a").add_edge("a", "z"), ValueError, "'z' not found"),
        (lambda cast: cast.builder("a").add_edge("a", "a", asyncio.sleep), TypeError, "sync function"),
        (lambda cast: cast.builder("ab ba").build(), ValueError, "set_entry_point"),
        (lambda cast: cast.builder("a").set_node_timeout("5").build(), ValueError, "node_timeout"),
        (lambda cast: cast.builder("a").build()({"task": 1}), TypeError, "A task is text"),
        (lambda cast: Swarm([]), ValueError, "at least one"),
        (lambda cast: Swarm([Function(str)]), TypeError, "members are Agents"),
        (lambda cast: Swarm([cast.agent("a"), cast.agent("a")]), ValueError, "not unique"),
        (lambda cast: Swarm([cast.agent("a")], entry_point=cast.agent("a")), ValueError, "Entry point"),
        (lambda cast: [Swarm([one]) for one in [cast.agent("a")] * 2], ValueError, "another Swarm"),
    ],
)
def test_a_mistake_is_named(cast, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(cast)


def test_the_session_belongs_on_the_team(cast, tmp_path):
    with pytest.raises(ValueError, match="Give the session manager to"):
        GraphBuilder().add_node(cast.agent("a", session_manager=FileSessionManager("s", storage_dir=str(tmp_path))))


def test_a_cycle_with_no_limit_is_warned_of(cast):
    with pytest.warns(UserWarning, match="cycle"):
        graph("ab ba", entry="a")(cast)


def test_a_briefing_has_the_task_the_message_the_notes_and_the_teammates(cast):
    swarm(agent("a", handoff("b", "check it", order=7), "ok", description="Sorts mail"), agent("b"))(cast)(BLOCKS)
    briefing, look, image = cast.heard[-1][2]
    assert all(part in briefing["text"] for part in ("check it", '- a: {"order": 7}', "- a: Sorts mail", "handoff_to"))
    assert (look, list(image)) == ({"text": "look"}, ["image"])


@pytest.mark.parametrize("lines", [[handoff("b", k=1, **{" ": 2}), "ok"], [handoff("b", k=1), BOOM]])
def test_a_handoff_that_fails_leaves_nothing_behind(cast, lines):
    team = swarm(agent("a", *lines), agent("b"))(cast)
    assert (list(team("go").results), team.shared_context.context) == (["a"], {})


def test_a_members_timeout_is_in_its_result(cast):
    result = swarm(agent("a", 60.0), node_timeout=0.01)(cast)("go")
    assert isinstance(result.results["a"].result, TimeoutError)


def test_a_result_survives_json(cast):
    result = graph("xy", y=swarm(PING, agent("b")))(cast)("go")
    copy = MultiAgentResult.from_dict(json.loads(json.dumps(result.to_dict())))
    assert str(copy) == "x: x done\ny: a: a passed\nb: b done"
    assert (copy.status, copy.accumulated_usage) == (Status.COMPLETED, result.accumulated_usage)


def test_a_plugin_brings_its_hooks(cast):
    class Trail(MultiAgentPlugin):
        name, seen = "trail", []

        @hook
        def note(self, event: BeforeNodeCallEvent):
            self.seen.append(event.node_id)

    graph("xy", set_plugins=[Trail()])(cast)("go")
    swarm(agent("a"), plugins=[Trail()])(cast)("go")
    assert Trail.seen == ["x", "y", "a"]


async def test_closing_the_stream_leaves_no_task_and_a_usable_graph(cast):
    team, before = graph("a b", a=agent("a", 60.0))(cast), asyncio.all_tasks()
    events = team.stream_async("go")
    while (await anext(events))["type"] != "multiagent_node_stop":
        pass
    await events.aclose()
    assert asyncio.all_tasks() == before
    team.nodes["a"].executor.model.lines = ["ok"]
    assert (await team.invoke_async("again")).status == Status.COMPLETED


def test_a_choice_gives_the_value_behind_a_name():
    choice = Choice(["plain", Option("off", None), Option("big", "model-7")])
    assert [choice.value_for(name) for name in ("plain", "off", "big", "other")] == ["plain", None, "model-7", "other"]


def test_of_two_handoffs_in_one_message_only_the_last_is_confirmed():
    from tests.pause import kit

    calls = [kit.tool_call("handoff_to_agent", agent_name=name, message="yours") for name in ("hotel", "flight")]
    triage = kit.agent("triage", calls)
    result = Swarm([triage, kit.agent("hotel"), kit.agent("flight")])("go")
    assert [each["status"] for each in kit.results(triage.messages)] == ["error", "success"]
    assert [node.node_id for node in result.node_history] == ["triage", "flight"]
