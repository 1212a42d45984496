"""The span of a Graph or Swarm."""

import pytest
from opentelemetry.trace import StatusCode

from tests.multiagent.cast import Cast
from tests.multiagent.programs import BOOM, PING, agent, graph, payer, swarm


@pytest.mark.parametrize(("kind", "build"), [("graph", graph("a b", b=payer("b"))), ("swarm", swarm(PING, payer("b")))])
def test_agents_are_its_children_and_a_resume_links_to_the_pause(spans, kind, build):
    team = build(Cast())
    team([team("go").interrupts[0].respond("yes")])
    paused, resumed = spans(f"invoke_{kind}")
    parents = [span.parent.span_id for span in spans("invoke_agent")]
    assert parents == [paused.context.span_id] * 2 + [resumed.context.span_id]
    assert paused.attributes["strands.interrupt.names"] == ("approve",)
    assert [link.context.span_id for link in resumed.links] == [paused.context.span_id]


def test_a_failed_run_is_an_error(spans):
    swarm(agent("a", BOOM), trace_attributes={"tenant": "t1"})(Cast())("go")
    [span] = spans("invoke_swarm")
    assert (span.status.status_code, span.attributes["tenant"]) == (StatusCode.ERROR, "t1")
