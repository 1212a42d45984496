"""A bank whose payments need named people. A session's id is `DEPTH-POLICY` and whatever follows."""

import os

from strands import Agent, tool
from strands.approvals import RequireApproval, list_waiting, read_log, send_answer
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage, SQLStorage
from strands.testing import ScriptedModel, tool_call
from tests.approvals.office import effects, mishap, note_effect

STAFF = ["ana", "bo", "cy"]
POLICIES = {
    "anyone": [{}],
    "lapsed": [{"expires_in": 0}],
    "one": [{"approvers": STAFF}],
    "pair": [{"approvers": STAFF, "quorum": 2}],
    "others": [{"self_approval": False}],
    "both": [{"approvers": ["ana"]}, {"approvers": ["bo"]}],
    "tiered": [{"approvers": STAFF, "quorum": lambda call: 2 if call["input"]["amount"] > 100 else 1}],
    "habit": [{"approvers": STAFF, "allow_remember": True}],
    "pairhabit": [{"approvers": STAFF, "quorum": 2, "allow_remember": True}],
    "moody": [{"approvers": STAFF}],
    "careless": [{}],
}


@tool
def pay(amount: int, currency: str = "EUR") -> str:
    """Pay."""
    note_effect(amount)
    mishap("tool")
    return "paid"


def last_text(messages):
    return next(block["text"] for each in reversed(messages) for block in each["content"] if "text" in block)


def relay(call_for):
    """Script an agent that makes one call for each prompt."""

    def turn(messages):
        if "toolResult" in messages[-1]["content"][0]:
            mishap("model")
            return "Done."
        return call_for(last_text(messages))

    return ScriptedModel([turn] * 20)


def agent_at(depth, kind, tools, **options):
    if depth == 0:
        model = relay(lambda prompt: tool_call("pay", amount=int(prompt.split()[0])))
        return Agent(model, name="teller", tools=tools, callback_handler=None, **options)

    @tool(cascade=kind != "careless")
    def delegate(request: str) -> str:
        """Hand the request down."""
        mood = f" {os.urandom(4).hex()}" if kind == "moody" and depth == 1 else ""
        return str(agent_at(depth - 1, kind, tools)(request + mood))

    model = relay(lambda prompt: tool_call("delegate", request=prompt))
    return Agent(model, name=f"level{depth}", tools=[delegate], callback_handler=None, **options)


def storage_at(store):
    if not isinstance(store, str):
        return store
    if "://" not in store:
        return LocalFileStorage(store)
    return SQLStorage(store, lease_seconds=float(os.environ.get("BANK_LEASE", "30")))


def bank(session_id, store=None, hooks=(), tools=(pay,), policies=None, strict=True):
    depth, kind, *_ = session_id.split("-")
    gates = [RequireApproval("pay", strict=strict, **settings) for settings in policies or POLICIES[kind]]
    session = SnapshotSessionManager(session_id, storage=storage_at(store or os.environ["STRANDS_APPROVALS_STORE"]))
    return agent_at(int(depth), kind, list(tools), hooks=[*gates, *hooks], session_manager=session)


def without_pay(session_id):
    return bank(session_id, tools=())


class Branch:
    """One store. Every step builds its agent anew from what is stored, as a new process would."""

    def __init__(self, store, depth):
        self.store = store
        self.depth = depth
        self.session_id = None
        self.options = {}

    def open(self, session_id=None):
        return bank(session_id or self.session_id, self.store, **self.options)

    def ask(self, kind, amount=5, requested_by="rex"):
        self.session_id = f"{self.depth}-{kind}"
        state = {} if requested_by is None else {"requested_by": requested_by}
        return self.open()(str(amount), invocation_state=state)

    def waiting(self):
        return list_waiting(self.store, session_id=self.session_id).items

    @property
    def question(self):
        [item] = [item for item in self.waiting() if item.status == "open"]
        return item.interrupt

    def send(self, answer):
        return self.open()([answer])

    def approve(self, by, **options):
        [item] = self.waiting()
        return send_answer(item, self.open, item.interrupt.approve(**options), by=by)

    def log(self):
        return read_log(self.store, session_id=self.session_id).items

    def story(self):
        return [(entry["decision"], entry["by"]) for entry in self.log()]

    paid = property(lambda self: effects())
