"""The trials of `trials.py`, with the session on a Graph or Swarm that no agent is above."""

import itertools
import json
import sys
from functools import partial

from strands.approvals import RequireApproval, list_waiting
from strands.multiagent import GraphBuilder, MultiAgentBase, MultiAgentResult, Status, Swarm
from strands.testing import tool_call
from tests.pause.trees import Builder, Call, Node, Operator
from tests_integ.durability import trials
from tests_integ.durability.case import LOCAL, Case

FIRST, SECOND = Node("first", [[Call("by_policy", 1)]]), Node("second", [[Call("by_hook", 2)]])
FREE, LAST = Node("free", [[Call("free", 3)]]), Node("last", [[Call("by_policy", 4)]])


class Plain(MultiAgentBase):
    """A node of plain code. Its id is the number of its payment."""

    def __init__(self, cast, number):
        self.cast, self.number = cast, number

    async def invoke_async(self, task, invocation_state=None, **kwargs):
        self.cast.tick()
        self.cast.effect(self.number)
        self.cast.tick()
        return MultiAgentResult(Status.COMPLETED)


def graph(nodes, *edges, session=None, hooks=()):
    builder = GraphBuilder()
    for name, executor in nodes.items():
        builder.add_node(executor, name)
    for edge in edges:
        builder.add_edge(*edge)
    if len(nodes) == 1:  # An edge to itself leaves it no default.
        builder.set_entry_point(*nodes)
    return builder.set_max_node_executions(9).set_hook_providers([*hooks]).set_session_manager(session).build()


def swarm(cast, *members, session=None, hooks=()):
    handoffs = [[tool_call("handoff_to_agent", agent_name=member.name, message="yours")] for member in members[1:]]
    agents = [cast.agent(member, (), turns) for member, turns in itertools.zip_longest(members, handoffs, fillvalue=[])]
    return Swarm(agents, session_manager=session, hooks=[*hooks])


def diamond(cast, **options):
    nodes = {node.name: cast.agent(node) for node in (FIRST, SECOND, FREE, LAST)}
    return graph(nodes, ("first", "free"), ("second", "free"), ("free", "last"), **options)


def relay(cast, **options):
    return swarm(cast, FIRST, FREE, SECOND, LAST, **options)


def nested(cast, **options):
    inner = graph({"first": cast.agent(FIRST), "free": cast.agent(FREE)}, ("first", "free"))
    return graph({"inner": inner, "team": swarm(cast, SECOND, LAST)}, **options)


def plain(cast, **options):
    nodes = {"first": cast.agent(FIRST), "second": cast.agent(SECOND), "3": Plain(cast, 3), "last": cast.agent(LAST)}
    return graph(nodes, ("first", "3"), ("3", "last"), **options)


def cycle(cast, **options):
    """Each visit to "loop" makes the next payment, under the same tool call id."""
    visits = [FIRST, SECOND, FREE, LAST]

    class Loop(MultiAgentBase):
        async def invoke_async(self, task, invocation_state=None, **kwargs):
            [[call]] = visits[len(team.state.execution_order)].turns
            await cast.agent(Node("payer", [[call]], one_id=True)).invoke_async("go")
            return MultiAgentResult(Status.COMPLETED)

    again = ("loop", "loop", lambda state: len(state.execution_order) < len(visits))
    return (team := graph({"loop": Loop()}, again, **options))


SHAPES = [diamond, relay, nested, plain, cycle]


class TeamOperator(Operator):
    def answer(self, question, effects):
        if question.tool_use["input"]:
            return super().answer(question, effects)
        self.unknown.add(node := question.tool_use["name"])
        return question.respond("it went through" if node in map(str, effects) else "retry")


class TeamCase(Case):
    """Every shape makes the same four payments."""

    def __init__(self, store, place, shape, **options):
        super().__init__(store, place, Node("all", [[Call("team", 0, [FIRST, SECOND, FREE, LAST])]]), **options)
        self.shape, self.operator = shape, TeamOperator(self.tree, self.operator.dice, approving=1.0)

    def open(self, tick=lambda: None):
        team = self.shape(Builder(self._effect, tick), session=self._session(), hooks=[RequireApproval("by_policy")])
        team.pending_interrupts  # noqa: B018 - a snapshot session is loaded on first use
        return team

    def check_end(self):
        self.operator.check(self.effects, final=True)
        assert not self.open()._interrupt_state.is_live
        if self.store in LOCAL:
            found = list_waiting(self.place, session_id=self.name)
            assert (found.items, found.damaged) == ([], [])


def kills(new_case, stride):
    return trials.kills(new_case, stride, SHAPES)


def later_kills(new_case, stride):
    """The same in the last resume, which ends the run."""

    def at_last_pause(shape):
        case = new_case(shape).pause()
        while 4 not in case.operator.decided:
            case.prompt = [case.operator.answer(question, case.effects) for question in case.send_again()]
        case.pause = lambda: case
        return case

    return trials.kills(at_last_pause, stride, SHAPES)


def race(new_case, rounds):
    """Of eight workers one gets to the next pause, and the run is then finished from there."""

    def racing(shape, tree, lease):
        case = new_case(shape, lease=lease)
        check_end = case.check_end

        def finish():
            case.check_end = check_end
            case.finish()

        case.check_end = finish
        return case

    return {"rounds": sum(trials.race(partial(racing, shape), rounds)["rounds"] for shape in SHAPES)}


if __name__ == "__main__":
    trial, store, folder, bucket, number = sys.argv[1:]
    make = partial(TeamCase, store, folder, bucket=bucket)
    for warm_up in SHAPES:  # Loads every module before the first fork.
        make(warm_up).pause().finish()
    print(json.dumps(globals()[trial](make, int(number))))
