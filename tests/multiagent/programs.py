"""Programs that run here and on strands-agents 1.70.0 alike.

`python -m tests.multiagent.programs`, with 1.70.0 installed, prints agreed.json.
"""

import asyncio
import itertools
import json
import logging

from strands.multiagent import Status, Swarm
from tests.multiagent.cast import BeforeNode, Cast, Function, Remote, handoff

BLOCKS = [{"text": "look"}, {"image": {"format": "png", "source": {"bytes": b"png"}}}]
BOOM = RuntimeError("boom")
YES, NO = {"answer": "yes"}, {"answer": "no"}


def graph(edges, *hooks, entry="", **nodes):
    """`nodes` holds functions of the cast, conditions by edge, and the builder's settings by their method."""

    def build(cast):
        settings = {name: value for name, value in nodes.items() if "_" in name}
        parts = {name: value(cast) if len(name) == 1 else value for name, value in nodes.items() if "_" not in name}
        builder = cast.builder(edges, *hooks, **parts)
        for name in entry:
            builder.set_entry_point(name)
        for method, value in settings.items():
            getattr(builder, method)(value)
        return builder.build()

    return build


def swarm(*members, hooks=(), entry=None, **options):
    def build(cast):
        agents = [member(cast) for member in members]
        return Swarm(agents, entry_point=entry and agents[entry], hooks=[cast, *hooks], **options)

    return build


def agent(name, *lines, **options):
    return lambda cast: cast.agent(name, *lines, **options)


def payer(name, *rest):
    return lambda cast: cast.payer(name, *rest)


def fewer_than(count):
    return lambda state: len(state.execution_order) < count


def never(state):
    return False


def broken(state):
    raise LookupError("no such key")


def is_admin(state, *, invocation_state, **kwargs):
    return invocation_state.get("role") == "admin"


def all_done(*names):
    return lambda state: all(name in state.results for name in names)


PING, PONG = agent("a", handoff("b"), "a passed"), agent("b", handoff("a"), "b passed")

# Each is a way to build, and then the calls: a task, or one answer for the first `count` open questions.
PROGRAMS = {
    "one node": [graph("a"), "go"],
    "chain": [graph("ab bc"), "go"],
    "called twice": [graph("ab"), "go", "again"],
    "diamond": [graph("ab ac bd cd"), "go"],
    "two entries": [graph("ac bc"), "go"],
    "bypass edge": [graph("ab bc ac"), "go"],
    "uneven join": [graph("ab bc cd ad", cd=all_done("c"), ad=all_done("c")), "go"],
    "unreached node": [graph("ab c", entry="a"), "go"],
    "false condition": [graph("ab ac", ab=never), "go"],
    "join with a false edge": [graph("ac bc", ac=never), "go"],
    "broken condition": [graph("ab", ab=broken), "go"],
    "condition on the call's state": [graph("ab", ab=is_admin), "go", {"task": "go", "state": {"role": "admin"}}],
    "cycle": [graph("ab ba bc", entry="a", ba=fewer_than(4), bc=all_done("a"), set_max_node_executions=9), "go"],
    "cycle with reset": [graph("ab ba", entry="a", ba=fewer_than(4), reset_on_revisit=True), "go", "again"],
    "self loop": [graph("aa", entry="a", aa=fewer_than(3)), "go"],
    "self loop with reset": [graph("aa", entry="a", aa=fewer_than(3), reset_on_revisit=True), "go"],
    "nested cycle with reset": [graph("ab ba", entry="a", a=graph("x"), ba=fewer_than(3), reset_on_revisit=True), "go"],
    "failed branch": [graph("ab cd", a=lambda _: Function(lambda *_: "no", Status.FAILED)), "go"],
    "failed branch beside a pause": [
        graph("ab cd", a=lambda _: Function(lambda *_: "no", Status.FAILED), c=payer("c")),
        "go",
        YES,
    ],
    "execution limit": [graph("ab ba", entry="a", set_max_node_executions=3), "go"],
    "limit inside a batch": [graph("ab ac ad de", set_max_node_executions=2), "go"],
    "limit just met": [graph("ab", set_max_node_executions=2), "go"],
    "graph timeout": [graph("ab", a=agent("a", 0.05), set_execution_timeout=0.02), "go"],
    "node timeout": [graph("a", a=agent("a", 30.0), set_node_timeout=0.1), "go"],
    "content blocks": [graph("ab"), BLOCKS],
    "failing node": [graph("ab bc", b=agent("b", BOOM)), "go"],
    "failing sibling": [graph("ac bc", a=agent("a", 30.0), b=agent("b", BOOM)), "go"],
    "cancelled node": [graph("ab bc", BeforeNode("b", "not today")), "go"],
    "cancelled with True": [graph("ab", BeforeNode("a", True)), "go"],
    "custom node": [graph("ab bc", b=lambda _: Function(lambda task, state: f"{task} {state.get('role')}")), "go"],
    "custom node fails": [graph("ab bc", b=lambda _: Function(lambda *_: "no", Status.FAILED)), "go"],
    "agent stand-in": [graph("ab", a=lambda _: Remote()), "go"],
    "nested graph": [graph("ab bc", b=graph("xy")), "go"],
    "nested graph at its limit": [graph("ab", a=graph("xy", set_max_node_executions=1)), "go"],
    "nested swarm": [graph("xy", x=swarm(PING, agent("b"))), "go"],
    "turn limit": [graph("ab bc"), {"task": "go", "limits": {"turns": 2}}],
    "turn limit in a node": [graph("ab", a=agent("a", ("pay", {"amount": 1}))), {"task": "go", "limits": {"turns": 2}}],
    "node hook asks": [graph("ab bc", BeforeNode("b")), "go", YES],
    "node hook is refused": [graph("ab bc", BeforeNode("b")), "go", NO],
    "tool hook asks": [graph("ab bc", b=payer("b")), "go", YES, "again"],
    "tool hook is refused": [graph("ab", a=payer("a")), "go", NO],
    "tool asks": [graph("ab", a=agent("a", ("ask", {}), "a knows")), "go", YES],
    "node hook and then tool hook": [graph("ab", BeforeNode("a"), a=payer("a")), "go", YES, YES],
    "pause beside a finished node": [graph("ab ac bd ce", b=payer("b")), "go", YES],
    "two pauses": [graph("ac bc", a=payer("a"), b=payer("b")), "go", YES],
    "two pauses, one at a time": [graph("ac bc", a=payer("a"), b=payer("b")), "go", {**YES, "count": 1}, YES],
    "pause in a nested graph": [graph("ab", a=graph("xy", y=payer("y"))), "go", YES],
    "task while paused": [graph("a", a=payer("a")), "go", "other", YES],
    "swarm of one": [swarm(agent("a")), "go"],
    "handoff": [swarm(PING, agent("b", description="Knows b"), agent("c")), "go", "again"],
    "handoff with context": [
        swarm(agent("a", handoff("b", k=1), "ok"), agent("b", handoff("c", j=[2]), "ok"), agent("c")),
        "go",
        "again",
    ],
    "unknown target": [swarm(agent("a", handoff("z"), "alone"), agent("b")), "go"],
    "empty context key": [swarm(agent("a", handoff("b", **{"": 1}), "ok"), agent("b")), "go"],
    "two handoffs in a turn": [
        swarm(agent("a", handoff("b", "1", k=1), handoff("c", "2"), "ok"), agent("b"), agent("c")),
        "go",
    ],
    "entry point": [swarm(agent("a"), agent("b"), entry=1), "go"],
    "swarm content blocks": [swarm(PING, agent("b")), BLOCKS],
    "handoff limit": [swarm(PING, PONG, max_handoffs=3), "go"],
    "iteration limit": [swarm(PING, PONG, max_iterations=2), "go"],
    "ping-pong guard": [
        swarm(PING, PONG, repetitive_handoff_detection_window=4, repetitive_handoff_min_unique_agents=3),
        "go",
    ],
    "swarm timeout": [swarm(agent("a", handoff("b"), 0.3), agent("b"), execution_timeout=0.2), "go"],
    "swarm node timeout": [swarm(agent("a", 30.0), node_timeout=0.1), "go"],
    "swarm failure": [swarm(PING, agent("b", BOOM)), "go"],
    "failure after a handoff": [swarm(agent("a", handoff("b", k=1), BOOM), agent("b")), "go"],
    "swarm cancelled node": [swarm(PING, agent("b"), hooks=[BeforeNode("b", True)]), "go"],
    "swarm turn limit": [swarm(PING, PONG), {"task": "go", "limits": {"turns": 3}}],
    "swarm node hook asks": [swarm(PING, agent("b"), hooks=[BeforeNode("b")]), "go", YES],
    "swarm node hook is refused": [swarm(PING, agent("b"), hooks=[BeforeNode("b")]), "go", NO],
    "swarm tool hook asks": [swarm(PING, payer("b", handoff("c"), "ok"), agent("c")), "go", YES],
    "pause after a handoff": [swarm(agent("a", handoff("b", k=1), ("ask", {}), "ok"), agent("b")), "go", YES],
}


def kind_of(error):
    """An error may be of a narrower class here."""
    return next(kind.__name__ for kind in (LookupError, RuntimeError, TypeError, Exception) if isinstance(error, kind))


def outline(result):
    """Give what a result says, without its times."""
    if isinstance(result, Exception):
        return kind_of(result)
    if hasattr(result, "stop_reason"):
        return [result.stop_reason, str(result)]
    latency = (
        None if isinstance(getattr(result, "result", None), Exception) else result.accumulated_metrics["latencyMs"]
    )
    counts = [result.execution_count, result.accumulated_usage["totalTokens"], latency]
    common = [result.status.value, counts, [question.id for question in result.interrupts]]
    if hasattr(result, "result"):
        return [*common, outline(result.result)]
    order = [node.node_id for node in getattr(result, "execution_order", getattr(result, "node_history", []))]
    tally = [getattr(result, f"{kind}_nodes", None) for kind in ("total", "completed", "failed", "interrupted")]
    return [*common, order, tally, {name: outline(each) for name, each in result.results.items()}]


def shape(event):
    kind = event.get("type", "").removeprefix("multiagent_")
    if kind == "node_stop":
        return f"node_stop {event['node_id']} {event['node_result'].status.value}"
    if kind == "node_interrupt":
        return f"node_interrupt {event['node_id']} {[question.name for question in event['interrupts']]}"
    if kind == "node_stream":
        return f"node_stream {event['node_id']}" if "result" in event["event"] else None
    return " ".join([kind, *(str(value) for name, value in event.items() if name not in ("type", "result"))])


def by_node(shapes):
    """Parallel nodes may interleave in any way, so sort what lies between two handoffs by node."""
    stretches = itertools.groupby(shapes, key=lambda each: each.startswith("node_"))
    return [each for _, stretch in stretches for each in sorted(stretch, key=lambda each: each.split()[1:2])]


async def observe(build, *calls):
    cast, seen, questions = Cast(), [], []
    team = build(cast)
    for call in calls:
        call = call if isinstance(call, dict) else {"task": call}
        asked = questions[: call.get("count")]
        answers = [{"interruptResponse": {"interruptId": each.id, "response": call.get("answer")}} for each in asked]
        events = []
        try:
            async for event in team.stream_async(
                call.get("task", answers), call.get("state"), limits=call.get("limits")
            ):
                events.append(shape(event))
            outcome, questions = outline(event["result"]), sorted(event["result"].interrupts, key=lambda each: each.id)
        except Exception as error:
            outcome = kind_of(error)
        stored = None if outcome == "LookupError" else team.serialize_state()  # 1.70.0 would ask the condition again.
        stored = stored and [stored["status"], stored["status"] != "completed" and stored["next_nodes_to_execute"]]
        seen.append({"result": outcome, "events": by_node(filter(None, events)), "stored": stored})
    # A Swarm's briefing and its tool's replies are worded differently here.
    has_swarm = any(isinstance(each, Swarm) for each in [team, *(node.executor for node in team.nodes.values())])
    heard = [request[:2] for request in cast.heard] if has_swarm else cast.heard
    return {"calls": seen, "heard": heard, "paid": cast.paid, "hooks": cast.hooked}


if __name__ == "__main__":
    logging.disable()
    lines = [f"{json.dumps(name)}: {json.dumps(asyncio.run(observe(*program)))}" for name, program in PROGRAMS.items()]
    print("{\n" + ",\n".join(lines) + "\n}")
