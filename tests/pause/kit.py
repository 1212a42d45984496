"""What the tests of the pause mechanism share."""

import asyncio
import shutil
import warnings

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.interrupt import Interrupt, InterruptException
from strands.middleware import ExecuteToolStage
from strands.multiagent import GraphBuilder, Swarm
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call

LARGE = RequireApproval("pay", when=lambda call: call["input"]["amount"] > 100)


def agent(name, *turns, **options):
    """An agent that makes these turns and then says that it is done."""
    model = ScriptedModel([*turns, f"{name} is done", f"{name} again"])
    return Agent(model=model, name=name, callback_handler=None, **options)


def pay(amount, **options):
    return tool_call("pay", amount=amount, **options)


def gate(event: BeforeToolCallEvent):
    if event.tool_use["name"] == "pay" and event.interrupt("approve", event.tool_use["input"]) != "yes":
        event.cancel_tool = "refused"


def gate_one(event: BeforeToolCallEvent):
    if event.tool_use["input"].get("amount") == 1:
        gate(event)


def answer(result, value="yes"):
    return [question.respond(value) for question in result.interrupts]


def results(messages):
    return [block["toolResult"] for message in messages for block in message["content"] if "toolResult" in block]


def texts(messages):
    return [" ".join(item.get("text", "") for item in result["content"]).strip() for result in results(messages)]


def assert_valid(messages):
    """Each call has its result in the next message, in order, and no result lacks its call."""
    awaited = []
    for message in messages:
        assert [result["toolUseId"] for result in results([message])] == awaited
        awaited = [block["toolUse"]["toolUseId"] for block in message["content"] if "toolUse" in block]
    assert awaited == []


def session_in(kind, folder, name="s"):
    if kind == "snapshot":
        return SnapshotSessionManager(name, storage=LocalFileStorage(str(folder)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return FileSessionManager(name, str(folder))


def remove_locks(folder):
    """Remove what a store keeps beside its records, which has no place in a stored sample."""
    for path in list(folder.rglob(".__strands_*")):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def delegating_to(build, name="delegate"):
    """The usual tool: it builds its agent anew on each call, and cascades by hand."""

    @tool(name=name, context=True)
    def delegate(tool_context: ToolContext) -> str:
        child = build()
        responses = tool_context.get_cascaded_interrupt_responses()
        result = child(responses) if responses else child("go")
        if result.stop_reason == "interrupt":
            tool_context.cascade_interrupts(result.interrupts)
        return str(result)

    return delegate


def failing_once(event_type, when=lambda event: True):
    """A hook that raises `OSError("down")` the first time that `when` holds."""
    failed = []

    def fail(event: event_type):
        if not failed and when(event):
            failed.append(True)
            raise OSError("down")

    return fail


def asking_by_hand():
    """A hook that asks once for each call, always under the same id of its own."""

    def ask(event: BeforeToolCallEvent):
        if event.tool_use["toolUseId"] not in asked:
            asked.append(event.tool_use["toolUseId"])
            raise InterruptException(Interrupt("mine", "sure?"))

    asked = []
    return ask


async def cancel_at(reached, invocation):
    """Run the invocation until a thread sets `reached`, and then cancel its task."""
    call = asyncio.ensure_future(invocation)
    await asyncio.to_thread(reached.wait, 30)
    call.cancel()
    await asyncio.wait([call])


def log_of(world):
    return world.top.take_snapshot(preset="session").data["cascade"]["log"]


def outcomes(world):
    return [record["outcome"] for record in log_of(world)]


def inflate(value):
    """Change every amount that can be reached from the value."""
    if isinstance(value, dict) and "amount" in value:
        value["amount"] = 9999
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        inflate(inner)


def payer(world, *amounts, name="payer", **options):
    return agent(name, [pay(amount) for amount in amounts], tools=[world.pay], hooks=[gate], **options)


def working(world, body, hooks=(), **options):
    return world.clerk(tool_call("work"), tools=[tool(name="work", context=True, **options)(body)], hooks=hooks)


class World:
    """Calls a top agent, which with a store is built anew for each call, as after a restart.

    Attributes:
        paid: What the `pay` tool has been run for.
        seen: The history that the innermost agent's model last got.
    """

    def __init__(self, store, folder, depth=0):
        self.store, self.folder, self.depth = store, folder, depth
        self.paid, self.seen = [], []
        self._build = self._kept = None

        @tool
        def pay(amount: int, note: str = "") -> str:
            self.paid.append(amount)
            return f"paid {amount}"

        self.pay = pay

    def run(self, build):
        """Start the agent that `build(**options)` makes, under `depth` others."""
        self._build = build
        return self("go")

    def clerk(self, *turns, tools=(), **options):
        """Start an agent that has the `pay` tool."""

        def done(messages):
            self.seen = messages
            return "clerk is done"

        def build(**more):
            hooks = options.get("hooks", ())
            settings = {**options, "hooks": list(hooks() if callable(hooks) else hooks), **more}
            return agent("clerk", *turns, done, tools=[self.pay, *tools], **settings)

        return self.run(build)

    @property
    def top(self):
        if self.store is None and self._kept is not None:
            return self._kept
        options = {} if self.store is None else {"session_manager": session_in(self.store, self.folder)}
        self._kept = self._level(self.depth, **options)
        return self._kept

    def __call__(self, prompt, **options):
        return self.top(prompt, **options)

    def _level(self, above, **options):
        if not above:
            return self._build(**options)
        below = delegating_to(lambda: self._level(above - 1))
        return agent(f"level{self.depth - above}", tool_call("delegate"), tools=[below], **options)


def hold(context):
    context.interrupt("hold")
    return context


def gated(live, *hooks, middleware=None):
    top = agent("top", pay(1), tools=[live.pay], hooks=list(hooks))
    if middleware is not None:
        top.add_middleware(ExecuteToolStage.Input, middleware)
    return top


def strict(*names, **options):
    return RequireApproval(*names, strict=True, **options)


def approve(result):
    return [question.approve() for question in result.interrupts]


def names(result):
    return [question.name for question in result.interrupts or ()]


def approve_to_the_end(world, result):
    for _ in range(10):
        if result.stop_reason != "interrupt":
            return result
        result = world(approve(result))
    raise AssertionError(f"The run keeps asking: {result.interrupts}")


def team_of(kind, member, **options):
    """A Graph or a Swarm with this one agent."""
    if kind == "swarm":
        return Swarm([member], **options)
    builder = GraphBuilder()
    builder.add_node(member, member.name)
    if options.get("session_manager"):
        builder.set_session_manager(options["session_manager"])
    return builder.set_max_node_executions(9).build()
