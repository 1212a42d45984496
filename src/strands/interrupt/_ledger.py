"""What outlives a pause: the ids that were issued, the record of answers, and the approvals that are remembered."""

import itertools
import os
from collections.abc import Mapping
from typing import Any

from .._base.codec import copy_tree, same_value
from ._decisions import EXPIRE, decision_in, detail_of
from ._question import Interrupt
from ._records import records_lock

# The decisions of log entries that settle no question.
VOTE = "vote"
REFUSED = "refused"
REVOKE = "revoke"
_NOT_ANSWERS = (VOTE, REFUSED, REVOKE)

_PROCESS_SEED = os.urandom(6).hex()
_serial_numbers = itertools.count()


class Ledger:
    """The long memory of one agent, Graph or Swarm.

    Attributes:
        issued: How often each id has been given out.
        issuer: Who gave out the latest one. Two workers that ask at once may give out the same.
        log: One entry for each answer, vote and refused answer, oldest first.
        abandoned: Questions of children with their own sessions that were given up here, as `[*identity, id]`.
        grants: The remembered approvals. Each has its "tool", its "input" (None for any) and who it is "by".
        turns: Counts the turns of a durable session, so that a worker notices one that it has missed.
        signer: Who is answering now, for answers that cannot say so themselves. It is not stored.
        is_in_inbox: The host was opened to answer a listed question. It is not stored either.
    """

    def __init__(self) -> None:
        self.issued: dict[str, int] = {}
        self.issuer: str | None = None
        self.log: list[dict[str, Any]] = []
        self._latest: dict[str, dict[str, Any]] = {}
        self.abandoned: list[list[str]] = []
        self.grants: list[dict[str, Any]] = []
        self.turns = 0
        self.signer: str | None = None
        self.is_in_inbox = False
        self._serial = next(_serial_numbers)

    @property
    def own_name(self) -> str:
        """Differs between objects, processes and machines."""
        return f"{_PROCESS_SEED}-{os.getpid():x}-{self._serial}"

    def issue(self, wanted: str) -> str:
        """Give the wanted id, with a suffix if need be: an answer that is sent again must not fit a new question."""
        with records_lock:
            self.issuer = self.own_name
            count = self.issued[wanted] = self.issued.get(wanted, 0) + 1
            # A child's id may already end in such a suffix, so the longer id is counted too.
            return wanted if count == 1 else self.issue(f"{wanted}:{count}")

    def record(self, question: Interrupt, when: float, outcome: str | None = None, by: str | None = None) -> None:
        """Log the answer that the question has now. With none, it is being abandoned."""
        response = question.response
        decision = decision_in(response, is_approval=question._origin.approval)
        signer = None if decision == EXPIRE else by or detail_of(response, "by") or self.signer
        self.note(question, when, decision or ("abandon" if response is None else "answer"), response, signer, outcome)

    def note(
        self, question: Interrupt, when: float, decision: str, response: Any, by: str | None, outcome: str | None = None
    ) -> None:
        origin = question._origin
        entry = {
            "id": question.id,
            "name": question.name,
            "path": list(origin.path),
            "reason": origin.reason,
            "tool_use": origin.tool_use,
            "decision": decision,
            "response": copy_tree(response),
            "by": by,
            "asked_at": origin.asked_at,
            "answered_at": when,
            "outcome": outcome,
        }
        if origin.requester is not None:
            entry["requested_by"] = origin.requester
        self.append(entry)

    def append(self, entry: dict[str, Any]) -> None:
        self.log.append(entry)
        if entry["decision"] not in _NOT_ANSWERS:
            self._latest[entry["id"]] = entry

    def latest(self, question_id: str) -> dict[str, Any] | None:
        """Give the entry of the answer that settled a question."""
        return self._latest.get(question_id)

    def replace_log(self, log: list[dict[str, Any]]) -> None:
        self.log = log
        self._latest = {entry["id"]: entry for entry in log if entry["decision"] not in _NOT_ANSWERS}

    def grant(self, tool: str, tool_input: Any, by: str | None) -> None:
        grant = {"tool": tool, "input": copy_tree(tool_input), "by": by}
        if grant not in self.grants:
            self.grants = [*self.grants, grant]

    def grantors(self, tool: str, tool_input: Any) -> list[str | None]:
        """Name those whose remembered approvals cover a call."""
        of_tool = (grant for grant in self.grants if grant["tool"] == tool)
        return [grant["by"] for grant in of_tool if grant["input"] is None or same_value(grant["input"], tool_input)]

    def lacks(self, stored: Mapping[str, Any]) -> bool:
        """Tell whether a stored ledger knows of turns, questions or answers that this one does not."""
        issued = stored.get("issued", {}).items()
        if len(stored.get("log", ())) > len(self.log) or stored.get("turns", 0) > self.turns:
            return True
        return any(count > self.issued.get(name, 0) for name, count in issued)

    def absorb(self, stored: Mapping[str, Any]) -> None:
        """Add a stored ledger. Loading an older snapshot forgets nothing that was issued, answered or revoked since."""
        for name, count in stored["issued"].items():
            self.issued[name] = max(count, self.issued.get(name, 0))
        loaded = {(entry["id"], entry["answered_at"]) for entry in stored["log"]}
        later = [own for own in self.log if (own["id"], own["answered_at"]) not in loaded]
        self.replace_log([*map(dict, stored["log"]), *later])
        self.abandoned = list(stored["abandoned"])
        self.issuer = stored["issuer"]
        self.turns = max(self.turns, stored.get("turns", 0))
        if not later:
            self.grants = copy_tree(stored.get("grants", []))
