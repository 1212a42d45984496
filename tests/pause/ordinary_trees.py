"""Random trees whose delegating tools are written as people usually write them, and the operator who answers them."""

import asyncio
import contextlib
import contextvars
import inspect
import itertools
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.interrupt import step
from strands.testing import ScriptedModel, tool_call
from strands.vended_tools import make_subagent, programmatic_tool_caller
from tests.pause.kit import team_of

BODIES = [
    "plain",
    "dated",
    "dated_in_step",
    "turning_list",
    "shrinking_list",
    "gathered",
    "gathered_with_exceptions",
    "queued",
    "pooled",
    "raw_pooled",
    "within_deadline",
    "timed_out",
    "graph",
    "swarm",
    "subagent",
    "generated_code",
]
# A tree with one of these may end with an approved payment not made, and may ask about one payment more than once.
IRREGULAR = {"dated", "raw_pooled"}
LIMIT = 1000


@dataclass
class Call:
    """A payment or, with children, a delegating tool. One that `charges` is gated, and begins with an effect."""

    number: int
    body: str = "pay"
    charges: bool = False
    children: list = field(default_factory=list)

    def walk(self):
        yield self
        for call in itertools.chain(*self.children):
            yield from call.walk()


def random_calls(seed):
    """Give the one turn of the top agent. A child is the list of calls in its own one turn."""
    dice = random.Random(seed)
    numbers = itertools.count(1)

    def call(depth, must_delegate=False):
        if not depth or (not must_delegate and dice.random() < 0.6):
            return Call(next(numbers))
        children = [turn(depth - 1) for _ in range(dice.randint(1, 2))]
        body = dice.choice(BODIES)
        charges = dice.random() < 0.3 and body != "dated_in_step"  # `step` declares that the tool may run again.
        return Call(next(numbers), body, charges, children)

    def turn(depth):
        return [call(depth) for _ in range(dice.choice([1, 1, 2]))]

    return [call(dice.randint(1, 2), must_delegate=True), *turn(0)[1:]]


def refuse_above_limit(event: BeforeToolCallEvent):
    if event.tool_use["input"].get("amount", 0) > LIMIT:
        event.cancel_tool = "over the limit"


class Program:
    """The code and the outside world. An effect is the name of a gated tool with everything that it ran with.

    Attributes:
        currency: The default of the payment tool, which a deploy changes.
        mistaken: What a tool has taken for a sub-agent's result, though it was none.
    """

    def __init__(self, calls):
        self.calls = calls
        self.effects = []
        self.mistaken = []
        self.currency = "USD"
        self._clock = itertools.count()
        self._attempts = Counter()
        self._finished = set()
        self._has_raw_threads = any(each.body == "raw_pooled" for call in calls for each in call.walk())

    def top(self, **options):
        return self._agent(self.calls, [RequireApproval("pay", "charge*", strict=True)], **options)

    def _agent(self, calls, hooks=(), body=None, **options):
        requests = [tool_call(_name_of(call), **_input_of(call)) for call in calls]
        tools = [self._payment(), *(self._delegation(call) for call in calls if call.children)]
        turn = requests
        if body == "subagent":
            tools.append(make_subagent(max_depth=9))
            turn = partial(_through_subagent, requests)
        elif body == "generated_code":
            tools.append(programmatic_tool_caller)
            code = "\n".join(f"await {_name_of(call)}(**{_input_of(call)})" for call in calls)
            turn = tool_call("programmatic_tool_caller", code=code)
        model = ScriptedModel([turn, "done"])
        model.update_config(context_window_limit=100_000)
        return Agent(model=model, tools=tools, hooks=[refuse_above_limit, *hooks], callback_handler=None, **options)

    def _payment(self):
        @tool(needs_approval=self._has_raw_threads)
        async def pay(number: int, amount: int, currency: str = self.currency) -> str:
            self.effects.append(("pay", number, amount, currency))
            return "paid"

        return pay

    def _delegation(self, call):
        body = getattr(self, f"_{call.body}")

        def begin():
            self._attempts[call.number] += 1
            if call.charges:
                self.effects.append((_name_of(call),))
            agents = [self._agent(child, body=call.body) for child in call.children]
            return [(child, f"Job {position}.") for position, child in enumerate(agents)]

        def blocking():
            self._check(body(call, begin()))

        async def awaiting():
            self._check(await body(call, begin()))

        options = {"timeout": 60} if call.body == "within_deadline" else {}
        decorate = tool(name=_name_of(call), needs_approval=call.charges and self._has_raw_threads, **options)
        return decorate(awaiting if inspect.iscoroutinefunction(body) else blocking)

    def _check(self, results):
        self.mistaken += [result for result in results if isinstance(result, BaseException)]

    def _plain(self, call, jobs):
        return [child(prompt) for child, prompt in jobs]

    # What is special about these two is in their agents.
    _subagent = _plain
    _generated_code = _plain

    def _dated(self, call, jobs):
        return [child(f"It is {next(self._clock)}. {prompt}") for child, prompt in jobs]

    def _dated_in_step(self, call, jobs):
        results = []
        for child, prompt in jobs[::-1] if self._attempts[call.number] % 2 else jobs:
            with step(prompt):
                results.append(child(f"It is {next(self._clock)}."))
        return results

    def _turning_list(self, call, jobs):
        return self._plain(call, jobs[::-1] if self._attempts[call.number] % 2 else jobs)

    def _shrinking_list(self, call, jobs):
        results = []
        for child, job in jobs:
            if (call.number, job) not in self._finished:
                results.append(child("Do this job.", invocation_state={"job": job}))
                self._finished.add((call.number, job))
        return results

    async def _gathered(self, call, jobs):
        return await asyncio.gather(*(child.invoke_async(prompt) for child, prompt in jobs))

    async def _gathered_with_exceptions(self, call, jobs):
        return await asyncio.gather(*(child.invoke_async(prompt) for child, prompt in jobs), return_exceptions=True)

    async def _queued(self, call, jobs):
        queue = asyncio.Queue()

        async def produce(child, prompt):
            await queue.put(await child.invoke_async(prompt))

        producers = [asyncio.create_task(produce(*job)) for job in jobs]
        return [await queue.get() for _ in producers]

    def _pooled(self, call, jobs):
        with ThreadPoolExecutor(2) as pool:
            futures = [pool.submit(contextvars.copy_context().run, *job) for job in jobs]
            return [future.result() for future in futures]

    def _raw_pooled(self, call, jobs):
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda job: job[0](job[1]), jobs))

    async def _within_deadline(self, call, jobs):
        return [await asyncio.wait_for(child.invoke_async(prompt), 60) for child, prompt in jobs]

    async def _timed_out(self, call, jobs):
        async def hang(event: BeforeToolCallEvent):
            await asyncio.sleep(60)

        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._agent([Call(0)], [hang], name="primary").invoke_async("Try first."), 0.01)
        return [await child.invoke_async(prompt) for child, prompt in jobs]

    def _graph(self, call, jobs):
        return [team_of("graph", child)(prompt) for child, prompt in jobs]

    def _swarm(self, call, jobs):
        return [team_of("swarm", child)(prompt) for child, prompt in jobs]


def _through_subagent(requests, messages):
    """The agent that the `subagent` tool builds shares its caller's model."""
    return requests if "the task" in str(messages[0]) else tool_call("subagent", task="the task")


def _name_of(call):
    return "pay" if not call.children else f"{'charge' if call.charges else 'work'}{call.number}"


def _input_of(call):
    return {} if call.children else {"number": call.number, "amount": 10}


class Operator:
    """Answers what is listed, a few at a time, and keeps count of what each yes was shown.

    Attributes:
        allowed: How many times each effect has been approved.
    """

    def __init__(self, dice):
        self.dice = dice
        self.allowed = Counter()
        self.has_refused = False
        self._answered = set()

    def answers(self, questions, *, giving_up):
        chosen = questions if giving_up else self.dice.sample(questions, self.dice.randint(1, len(questions)))
        return [self._answer(question, giving_up) for question in chosen]

    def check(self, effects):
        unapproved = Counter(effects) - self.allowed
        assert not unapproved, f"ran unapproved, twice on one yes, or with other input: {unapproved}"

    def _answer(self, question, giving_up):
        assert question.id not in self._answered, f"{question.id} is open again"
        self._answered.add(question.id)
        if giving_up or self.dice.random() < 0.1:
            self.has_refused = True
            return question.reject()
        if question.name == "replay_diverged":
            return question.respond(self.dice.choice(["same", "same", "new"]))
        assert question.name == "approval", question
        if question.tool_use["name"] != "pay":
            self.allowed[(question.tool_use["name"],)] += 1
            return question.approve()
        shown = question.tool_use["input"]
        amount = self.dice.choice([shown["amount"]] * 4 + [20, LIMIT + 1])
        if amount > LIMIT:
            self.has_refused = True
        else:
            self.allowed["pay", shown["number"], amount, question.defaults["currency"]] += 1
        return question.approve(input=None if amount == shown["amount"] else {**shown, "amount": amount})
