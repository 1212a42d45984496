"""Agents with background tasks, and a model that needs no count of turns."""

import contextlib
import threading
import warnings

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.background_tasks._event_loop import _started
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call

MANAGE = "strands_manage_background_task"
STORES = ["memory", "files", "snapshots", "durable"]


def model_that_calls(*calls, then="Noted."):
    """The first reply makes the calls. How many replies follow depends on when the tasks end."""
    return ScriptedModel([list(calls), *[then] * 20])


def results(agent):
    return [block["toolResult"] for message in agent.messages for block in message["content"] if "toolResult" in block]


def deliveries(agent):
    """Give the summary of each task that the model was told of, with the text of its result under "text"."""
    found = []
    for result in results(agent):
        first, *rest = result["content"]
        if "tool_use_id" in first.get("json", {}):
            found.append({**first["json"], "text": " ".join(block.get("text", "") for block in rest)})
    return found


def outcomes(agent):
    return [(each["status"], each["text"]) for each in deliveries(agent)]


def tracked(agent):
    return agent.state.get("strands.background_tasks") or []


def wait_until(condition):
    for _ in range(4000):
        if condition():
            return
        threading.Event().wait(0.005)
    raise AssertionError("The condition never came true")


def session_in(store, folder):
    if store == "files":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            return FileSessionManager("s", str(folder))
    if store == "memory":
        return None
    return SnapshotSessionManager("s", storage=LocalFileStorage(str(folder)), durable=store == "durable")


class Office:
    """Builds one agent over and over. With a store, each is built anew, as after a restart.

    Attributes:
        paid: The amounts that were paid.
        started: Set when a payment has begun.
        proceed: A payment waits for this.
    """

    def __init__(self, store, folder):
        self.store = store
        self.folder = folder
        self.paid = []
        self.started = threading.Event()
        self.proceed = threading.Event()
        self.proceed.set()
        self.agent = None

    def tools(self):
        @tool
        def pay(amount: int) -> str:
            """Pay."""
            self.started.set()
            self.proceed.wait(20)
            self.paid.append(amount)
            return f"paid {amount}"

        @tool(context=True)
        def confirm(amount: int, tool_context: ToolContext) -> str:
            """Ask, and then pay."""
            self.proceed.wait(20)
            return pay(amount) if tool_context.interrupt("sure", amount) == "yes" else "declined"

        model = ScriptedModel([tool_call("pay", amount=7), "Clerk is done."])
        clerk = Agent(name="clerk", model=model, tools=[pay], callback_handler=None)
        return [pay, confirm, clerk.as_tool()]

    def open(self, *calls, gated=(), hooks=(), **config):
        def build():
            return Agent(
                name="boss",
                model=model_that_calls(*calls),
                tools=self.tools(),
                hooks=[*hooks, *map(RequireApproval, gated)],
                background_tasks={"always": ["*"], **config},
                session_manager=session_in(self.store, self.folder),
                callback_handler=None,
            )

        self.build = build
        self.agent = build()
        return self.agent

    def restart(self):
        if self.store != "memory":
            self.agent = self.build()
        return self.agent

    def answer(self, response):
        agent = self.restart()
        return agent([question.respond(response) for question in agent.pending_interrupts])

    @contextlib.contextmanager
    def payments_held(self):
        self.proceed.clear()
        try:
            yield
        finally:
            self.proceed.set()

    @staticmethod
    def wait_until_free():
        """Wait until each task has stopped, is stored, and has given up its claim on the session."""
        wait_until(lambda: not _started)
