"""One session with a pause in it, and the checks that follow whatever befell its resume."""

import functools
import os
import random
import time
import uuid
import warnings
from pathlib import Path

from strands.session import FileSessionManager, S3SessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage, S3Storage, SQLStorage
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import assert_valid
from tests.pause.trees import Builder, Call, Node, Operator

LOCAL = ["file", "snapshot"]
S3 = ["s3", "s3-snapshot"]
SQL = ["sqlite", "postgresql"]
SHORT_LEASE = 0.5
NOTHING = object()
PADDING = "x" * 40_000  # A resume writes a record of this size once, and then only its steps.


def chain(*kinds, turns):
    """An agent that makes these turns, under one agent for each kind of delegation."""
    node = Node("payer", turns)
    for number, kind in enumerate(reversed(kinds), 100):
        node = Node(f"above{number}", [[Call(kind, number, [node])]])
    return node


ONE_PAYMENT = [[Call("by_policy", 1)]]
THREE_PAYMENTS = [[Call("by_policy", 1), Call("by_hook", 2)], [Call("free", 3)]]
NESTED = chain("by_hand", "as_tool", "gathered", turns=THREE_PAYMENTS)
FREE_PAYMENT = [[Call("free", 1)]]
UNGATED = chain("as_tool", "gathered", turns=[[Call("free", 1), Call("free", 2)], [Call("free", 3)]])
_PAIR = [Node("first", [[Call("by_policy", 1)]]), Node("second", [[Call("by_hook", 2)]])]
TEAMS = [Node("top", [[Call(kind, 100, _PAIR)]]) for kind in ("graph_fan", "graph_chain", "swarm")]


@functools.cache
def boto_session():
    import boto3

    return boto3.Session()


class Case:
    """`place` is a folder, which also takes the file of effects. `bucket` is a bucket's name, or a database's URL."""

    is_padded = False
    is_durable = False
    nested = NESTED
    one_payment = ONE_PAYMENT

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
        state = {"padding": PADDING} if self.is_padded else {}
        return Builder(self._effect, tick).top(self.tree, session_manager=self._session(), state=state)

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
                if (prompt := self._next_prompt(agent)) is not NOTHING:
                    agent(prompt)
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

    def _next_prompt(self, agent):
        return self.prompt

    def _effect(self, number):
        descriptor = os.open(self.place / f"{self.name}.effects", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(descriptor, b"%d\n" % number)
        os.close(descriptor)

    def _session(self):
        if self.store not in ("file", "s3"):
            return SnapshotSessionManager(self.name, storage=self._storage(), durable=self.is_durable)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            if self.store == "file":
                return FileSessionManager(self.name, str(self.place), durable=self.is_durable)
            return S3SessionManager(self.name, self.bucket, durable=self.is_durable, **self._s3_options())

    def _storage(self):
        if self.store in SQL:
            return SQLStorage(self.bucket, lease_seconds=self.lease)
        return S3Storage(self.bucket, **self._s3_options()) if self.store in S3 else LocalFileStorage(str(self.place))

    def _s3_options(self):
        return {"boto_session": boto_session(), "boto_client_config": self.config, "lease_seconds": self.lease}


class PaddedCase(Case):
    """The record is large enough for a resume to write steps."""

    is_padded = True


class DurableCase(PaddedCase):
    """What is disturbed is the first turn of a durable session. Its tree should ask for no approval."""

    is_durable = True
    nested = UNGATED
    one_payment = FREE_PAYMENT

    def pause(self):
        return self

    def _next_prompt(self, agent):
        """The first prompt is sent again only if it was never stored."""
        if self.prompt != "go" or not agent.messages:
            return self.prompt
        is_cut_short = agent._interrupt_state.is_live or agent.messages[-1]["role"] == "user"
        return None if is_cut_short else NOTHING
