"""One session with a pause in it, and the checks that follow whatever befell its resume."""

import functools
import os
import random
import time
import uuid
import warnings
from pathlib import Path

from strands.session import SnapshotSessionManager
from strands.storage import S3Storage
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import assert_valid, session_in
from tests.pause.trees import Builder, Call, Node, Operator

LOCAL, S3 = ["file", "snapshot"], ["s3", "s3-snapshot"]
SHORT_LEASE = 0.5


def chain(*kinds, turns):
    """An agent that makes these turns, under one agent for each kind of delegation."""
    node = Node("payer", turns)
    for number, kind in enumerate(reversed(kinds), 100):
        node = Node(f"above{number}", [[Call(kind, number, [node])]])
    return node


ONE_PAYMENT = [[Call("by_policy", 1)]]
THREE_PAYMENTS = [[Call("by_policy", 1), Call("by_hook", 2)], [Call("free", 3)]]
NESTED = chain("by_hand", "as_tool", "gathered", turns=THREE_PAYMENTS)
_PAIR = [Node("first", [[Call("by_policy", 1)]]), Node("second", [[Call("by_hook", 2)]])]
TEAMS = [Node("top", [[Call(kind, 100, _PAIR)]]) for kind in ("graph_fan", "graph_chain", "swarm")]


@functools.cache
def boto_session():
    import boto3

    return boto3.Session()


class Case:
    """`place` is a folder, which also takes the file of effects. `bucket` is for the stores on S3."""

    def __init__(self, store, place, tree, bucket=None, lease=SHORT_LEASE, config=None, seed=0, approving=1.0):
        self.store, self.tree, self.bucket, self.lease, self.config = store, tree, bucket, lease, config
        self.name = uuid.uuid4().hex
        self.place = Path(place)
        self.operator = Operator(tree, random.Random(seed), approving)
        self.prompt = "go"

    @property
    def effects(self):
        path = self.place / f"{self.name}.effects"
        return [*map(int, path.read_text().split())] if path.exists() else []

    def open(self, tick=lambda: None):
        return Builder(self._effect, tick).top(self.tree, session_manager=self._session())

    def pause(self):
        """Run to the first pause, and answer all of it."""
        questions = self.open()("go").interrupts
        self.prompt = [self.operator.answer(question, []) for question in questions]
        return self

    def send_again(self):
        """Send the last answers to a fresh agent, and give the questions that are open after that."""
        deadline = time.monotonic() + 30
        while True:
            agent = self.open()
            try:
                agent(self.prompt)
            except ResumeConflictError:  # A dead worker's lease has not lapsed yet.
                if self.store in LOCAL or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
                continue
            except (KeyError, ValueError) as error:  # The resume had come to its end, or to a later pause.
                assert "no interrupt found" in str(error) or "not in interrupt state" in str(error)
            self.operator.check(self.effects)
            return agent.pending_interrupts

    def finish(self):
        while questions := self.send_again():
            self.prompt = self.operator.answers(questions, self.effects)
        self.check_end()

    def check_end(self):
        self.operator.check(self.effects, final=True)
        agent = self.open()
        assert_valid(agent.messages)
        assert [message["role"] for message in agent.messages] == ["user", "assistant"] * (len(self.tree.turns) + 1)
        assert agent._interrupt_state.to_dict() == {"interrupts": {}, "context": {}, "activated": False}

    def _effect(self, number):
        descriptor = os.open(self.place / f"{self.name}.effects", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(descriptor, b"%d\n" % number)
        os.close(descriptor)

    def _session(self):
        if self.store in LOCAL:
            return session_in(self.store, self.place, self.name)
        options = {"boto_session": boto_session(), "boto_client_config": self.config, "lease_seconds": self.lease}
        if self.store == "s3-snapshot":
            return SnapshotSessionManager(self.name, storage=S3Storage(self.bucket, **options))
        from strands.session import S3SessionManager

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            return S3SessionManager(self.name, self.bucket, **options)
