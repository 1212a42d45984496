"""Random trees of agents, and the operator who answers them. The same seed builds the same tree in any process."""

import asyncio
import itertools
import random
from dataclasses import dataclass, field

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.hooks import AfterInvocationEvent, BeforeToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.multiagent import GraphBuilder, Swarm
from strands.testing import ScriptedModel, tool_call
from strands.tools.executors import ConcurrentToolExecutor, SequentialToolExecutor
from tests.pause.kit import assert_valid, delegating_to

GATES = ["free", "by_hook", "by_policy", "by_tool", "by_middleware"]
ONE_CHILD = ["by_hand", "streamed", "as_tool"]
MANY_CHILDREN = ["in_turn", "all_at_once", "gathered", "threaded", "graph_chain", "graph_fan", "swarm"]


@dataclass
class Call:
    kind: str
    number: int
    children: list = field(default_factory=list)


@dataclass
class Node:
    name: str
    turns: list
    sequential: bool = False
    one_id: bool = False  # Every call has the same toolUseId.

    def payments(self):
        for call in itertools.chain(*self.turns):
            yield from (each for child in call.children for each in child.payments()) if call.children else [call]


def random_tree(seed):
    dice, numbers = random.Random(seed), itertools.count(1)

    def call(depth):
        if not depth or dice.random() < 0.45:
            return Call(dice.choice(GATES), next(numbers))
        kind = dice.choice(ONE_CHILD + MANY_CHILDREN)
        return Call(
            kind, next(numbers), [node(depth - 1) for _ in range(1 if kind in ONE_CHILD else dice.randint(1, 2))]
        )

    def node(depth):
        turns = [[call(depth) for _ in range(dice.randint(1, 2))] for _ in range(dice.randint(1, 2))]
        return Node(dice.choice(["twin", f"agent{next(numbers)}"]), turns, dice.random() < 0.4, dice.random() < 0.4)

    return node(dice.randint(1, 3))


class Builder:
    """Makes the agents of a tree. `effect` is called for each payment, and `tick` wherever a crash may come."""

    def __init__(self, effect, tick=lambda: None):
        self.effect, self.tick = effect, tick

    def top(self, node, **options):
        return self.agent(node, extra_hooks=[RequireApproval("by_policy")], **options)

    def agent(self, node, extra_hooks=(), last_turns=(), name=None, **options):
        def turn(blocks):
            return lambda messages: self.tick() or blocks

        script = [[self._request(call, node) for call in calls] for calls in node.turns]
        tools = [self._delegation(call) for call in itertools.chain(*node.turns) if call.children]
        built = Agent(
            model=ScriptedModel([*map(turn, [*script, *last_turns, "done"])]),
            name=name or node.name,
            tools=[*tools, *map(self._payment, GATES)],
            hooks=[_ask_in_hook, _check_history, *extra_hooks],
            tool_executor=SequentialToolExecutor() if node.sequential else ConcurrentToolExecutor(),
            callback_handler=None,
            **options,
        )
        if any(call.kind == "by_middleware" for call in itertools.chain(*node.turns)):
            built.add_middleware(ExecuteToolStage.Input, _ask_in_middleware)
        return built

    def graph(self, call):
        builder = GraphBuilder()
        nodes = [builder.add_node(self.agent(child), f"node{position}") for position, child in enumerate(call.children)]
        for edge in itertools.pairwise(nodes) if call.kind == "graph_chain" else ():
            builder.add_edge(*edge)
        return builder.set_max_node_executions(9).build()

    def _request(self, call, node):
        name, arguments = (f"call{call.number}", {"input": "go"}) if call.children else (call.kind, {"n": call.number})
        return tool_call(name, tool_use_id="same" if node.one_id else None, **arguments)

    def _payment(self, kind):
        def pay(n: int, tool_context) -> str:
            if kind == "by_tool":
                tool_context.interrupt("sure?")
            self.tick()
            self.effect(n)
            self.tick()
            return f"paid {n}"

        async def pay_async(n: int, tool_context) -> str:
            await asyncio.sleep(0)
            return pay(n, tool_context)

        return tool(name=kind, context=True)(pay if kind in ("by_hook", "by_tool") else pay_async)

    def _delegation(self, call):
        name, first = f"call{call.number}", call.children[0]

        def jobs():
            return [(self.agent(child), f"job {position}") for position, child in enumerate(call.children)]

        def in_turn() -> str:
            return " ".join(str(child(prompt)) for child, prompt in jobs())

        def all_at_once(tool_context) -> str:
            questions = [question for child, prompt in jobs() for question in child(prompt).interrupts or ()]
            return tool_context.cascade_interrupts(questions) if questions else "done"

        async def gathered() -> str:
            return str(len(await asyncio.gather(*(child.invoke_async(prompt) for child, prompt in jobs()))))

        async def threaded() -> str:
            return str(len(await asyncio.gather(*(asyncio.to_thread(child, prompt) for child, prompt in jobs()))))

        async def streamed(tool_context):
            async for event in self.agent(first).stream_async(tool_context.get_cascaded_interrupt_responses() or "go"):
                if "result" in event and event["result"].interrupts:
                    tool_context.cascade_interrupts(event["result"].interrupts)
                yield "working"

        def swarm() -> str:
            handoffs = [[tool_call("handoff_to_agent", agent_name="member1", message="yours")]] * (
                len(call.children) - 1
            )
            members = zip(call.children, [*handoffs, []], itertools.count(), strict=False)
            team = Swarm([self.agent(child, (), turns, f"member{position}") for child, turns, position in members])
            return team("go").status.value

        if call.kind.startswith("graph"):
            return self.graph(call).as_tool(name=name)
        if call.kind == "by_hand":
            return delegating_to(lambda: self.agent(first), name)
        if call.kind == "as_tool":
            return self.agent(first).as_tool(name=name)
        body = locals()[call.kind]
        by_hand = body in (all_at_once, streamed)
        return tool(name=name, context=by_hand, cascade=not by_hand)(body)


def _ask_in_hook(event: BeforeToolCallEvent):
    if event.tool_use["name"] == "by_hook" and event.interrupt("approve") != "yes":
        event.cancel_tool = True


def _ask_in_middleware(context):
    if context.tool_use["name"] == "by_middleware":
        context.interrupt("approve")
    return context


def _check_history(event: AfterInvocationEvent):
    if event.result is not None and event.result.stop_reason == "end_turn":
        assert_valid(event.agent.messages)


class Operator:
    """Answers in random order and portions, and knows what may have run."""

    def __init__(self, tree, dice, approving=0.7):
        self.dice, self.approving = dice, approving
        self.payments = {call.number: call.kind for call in tree.payments()}
        self.allowed = {number for number, kind in self.payments.items() if kind == "free"}
        self.ids, self.decided, self.unknown = {}, set(), set()

    def answers(self, questions, effects):
        assert len({question.id for question in questions}) == len(questions)
        chosen = self.dice.sample(questions, self.dice.randint(1, len(questions)))
        return [self.answer(question, effects) for question in chosen]

    def check(self, effects, *, final=False):
        assert len(set(effects)) == len(effects), f"an effect happened twice: {effects}"
        assert set(effects) == self.allowed if final else set(effects) <= self.allowed
        assert not final or self.decided == {number for number, kind in self.payments.items() if kind != "free"}

    def answer(self, question, effects):
        number = question.tool_use["input"].get("n")
        if question.name == "outcome_unknown":
            # As a person would, look at what really happened. To retry a delegation only replays it.
            self.unknown.add(number)
            return question.respond("it went through" if number in effects else "retry")
        assert self.ids.setdefault(question.id, number) == number
        assert number not in self.decided, f"payment {number} was asked about twice"
        self.decided.add(number)
        if self.dice.random() >= self.approving:
            return question.reject()
        self.allowed.add(number)
        return question.approve() if question.name == "approval" else question.respond("yes")


def answer_to_the_end(build, tree, dice, effects):
    """Start the tree, and answer it with a restart before each resume, checking the effects as they come."""
    operator = Operator(tree, dice)
    agent = build()
    result = agent("go")
    while result.interrupts:
        operator.check(effects)
        agent = build()
        assert agent.pending_interrupts == result.interrupts
        result = agent(operator.answers(result.interrupts, effects))
    operator.check(effects, final=True)
    assert (result.stop_reason, operator.unknown) == ("end_turn", set())
    assert_valid(agent.messages)
