"""What outlives a pause: the ids that were issued, and the record of answers."""

import itertools
import os
from collections.abc import Mapping
from typing import Any

from .._base.codec import copy_tree
from ._decisions import EXPIRE, decision_in, detail_of
from ._question import Interrupt
from ._records import records_lock

_PROCESS_SEED = os.urandom(6).hex()
_serial_numbers = itertools.count()


class Ledger:
    """The long memory of one agent, Graph or Swarm.

    Attributes:
        issued: How often each id has been given out.
        issuer: Who gave out the latest one. Two workers that ask at once may give out the same.
        log: One record for each answer, oldest first.
        abandoned: Questions of children with their own sessions that were given up here, as `[*identity, id]`.
        signer: Who is answering now, for answers that cannot say so themselves. It is not stored.
    """

    def __init__(self) -> None:
        self.issued: dict[str, int] = {}
        self.issuer: str | None = None
        self.log: list[dict[str, Any]] = []
        self._latest: dict[str, dict[str, Any]] = {}
        self.abandoned: list[list[str]] = []
        self.signer: str | None = None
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

    def record(self, question: Interrupt, when: float, outcome: str | None = None) -> None:
        """Note the answer that the question has now."""
        origin, response = question._origin, question.response
        decision = decision_in(response, is_approval=origin.approval)
        self._latest[question.id] = record = {
            "id": question.id,
            "name": question.name,
            "path": list(origin.path),
            "reason": origin.reason,
            "tool_use": origin.tool_use,
            "decision": decision or ("abandon" if response is None else "answer"),
            "response": copy_tree(response),
            "by": detail_of(response, "by") or (None if decision == EXPIRE else self.signer),
            "asked_at": origin.asked_at,
            "answered_at": when,
            "outcome": outcome,
        }
        self.log.append(record)

    def latest(self, question_id: str) -> dict[str, Any] | None:
        return self._latest.get(question_id)

    def replace_log(self, log: list[dict[str, Any]]) -> None:
        self.log, self._latest = log, {record["id"]: record for record in log}

    def lacks(self, stored: Mapping[str, Any]) -> bool:
        """Tell whether a stored ledger knows of questions or answers that this one does not."""
        issued = stored.get("issued", {}).items()
        return len(stored.get("log", ())) > len(self.log) or any(n > self.issued.get(name, 0) for name, n in issued)

    def absorb(self, issued: dict[str, int], log: list[dict[str, Any]], abandoned: list[list[str]]) -> None:
        """Add a stored ledger. Loading an older snapshot forgets nothing that was issued or answered since."""
        for name, count in issued.items():
            self.issued[name] = max(count, self.issued.get(name, 0))
        loaded = {(record["id"], record["answered_at"]) for record in log}
        later = (own for own in self.log if (own["id"], own["answered_at"]) not in loaded)
        self.replace_log([*map(dict, log), *later])
        self.abandoned = list(abandoned)
