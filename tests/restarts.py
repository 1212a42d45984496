"""For tests of what a plugin carries across a pause."""

import pytest

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage


class Desk:
    """Builds agents whose `pay` tool needs approval, and takes them through their pauses.

    With a store, each answer goes to an agent that is built anew, from new parts, as after a restart.
    """

    def __init__(self, store, folder):
        self.paid = []
        self.agent = None
        self._store = store
        self._folder = str(folder)

    def clerk(self, **options):
        """Build an agent with no session."""

        @tool
        def pay(amount: int) -> str:
            """Pay."""
            self.paid.append(amount)
            return f"paid {amount}"

        hooks = [RequireApproval("pay"), *options.pop("hooks", ())]
        return Agent(**{"tools": [pay], "hooks": hooks, "callback_handler": None, **options})

    def start(self, make_options, prompt="Go."):
        self._make_options = make_options
        self.agent = self._build()
        return self.agent(prompt)

    def restart(self):
        if self._store != "memory":
            self.agent = self._build()
        return self.agent

    def approve(self, **options):
        agent = self.restart()
        return agent([question.approve() for question in agent.pending_interrupts], **options)

    def _build(self):
        session = None
        if self._store == "files":
            with pytest.deprecated_call():
                session = FileSessionManager("s", self._folder)
        elif self._store == "snapshots":
            session = SnapshotSessionManager("s", storage=LocalFileStorage(self._folder))
        return self.clerk(session_manager=session, **self._make_options())


@pytest.fixture(params=["memory", "files", "snapshots"])
def desk(request, tmp_path):
    return Desk(request.param, tmp_path)
