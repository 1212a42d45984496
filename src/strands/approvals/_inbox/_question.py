"""A waiting question as one person sees it."""

from __future__ import annotations

import math
import time
from functools import cached_property
from typing import Any, NamedTuple

from ...interrupt._decisions import approval, rejection
from ...interrupt._question import REPLAY_DIVERGED, UNKNOWN_OUTCOME
from ...interrupt._rules import allows_remembering, names_people, objection_to, setting
from .._waiting import TURN_ID, Waiting
from ._forms import Form

_SOON_SECONDS = 3600
_STATUS_ORDER = ("open", "unfinished", "expired")


class Requirement(NamedTuple):
    """Who has to approve under one policy. `approvers` is None if anyone may."""

    quorum: int
    approvers: list[str] | None
    excludes_requester: bool


class Question:
    """What the templates show of a question. It only chooses which controls to offer: the agent enforces the rules."""

    def __init__(self, item: Waiting, user: str) -> None:
        self.item = item
        self.fields = item.to_dict()
        self._user = user
        self._origin = item.interrupt._origin

    @property
    def kind(self) -> str:
        """Name the form that answers it. An unfinished turn has none, and goes by its own name."""
        if self.item.interrupt.id == TURN_ID:
            return self.item.interrupt.name
        if self._origin.approval:
            return "approval"
        name = self.item.interrupt.name
        reason = self.fields["reason"]
        keys = reason.keys() if isinstance(reason, dict) else ()
        # A program may give one of these names to a question of its own, which has another reason.
        if name == UNKNOWN_OUTCOME and "idempotency_key" in keys:
            return UNKNOWN_OUTCOME
        if name == REPLAY_DIVERGED and "prompt_now" in keys:
            return REPLAY_DIVERGED
        return "free" if self._origin.schema is None else "typed"

    @property
    def urgency(self) -> tuple[int, float, float]:
        """Sorts what is open first: by its deadline, and then by how long it has waited."""
        deadline = self._origin.expires_at or math.inf
        return _STATUS_ORDER.index(self.item.status), deadline, self._origin.asked_at or 0

    @property
    def is_due_soon(self) -> bool:
        return (self._origin.expires_at or math.inf) - time.time() < _SOON_SECONDS

    @property
    def requirements(self) -> list[Requirement]:
        return [
            Requirement(setting(rule, "quorum"), setting(rule, "approvers"), not setting(rule, "self_approval"))
            for rule in self._origin.rules
            if names_people([rule])
        ]

    @property
    def quorum(self) -> int:
        """The fewest people who can settle it, as far as a count tells. Several policies may need more."""
        most = max((each.quorum for each in self.requirements), default=1)
        return max(most, len(self.votes) + 1)

    @property
    def votes(self) -> list[dict[str, Any]]:
        return list(self._origin.votes)

    @property
    def has_voted(self) -> bool:
        return self._user in self.item.interrupt.approved_by

    @property
    def may_answer(self) -> bool:
        return objection_to(self.item.interrupt, approval(), self._user) is None

    @property
    def may_reject(self) -> bool:
        return objection_to(self.item.interrupt, rejection(), self._user) is None

    @property
    def may_edit(self) -> bool:
        is_allowed = all(setting(rule, "allow_edit") for rule in self._origin.rules)
        return self.kind == "approval" and is_allowed and self.may_answer and bool(self.form.fields)

    @property
    def may_remember(self) -> bool:
        return allows_remembering(self._origin.rules)

    @property
    def needs_user(self) -> bool:
        return self.item.status == "open" and self.may_answer and not self.has_voted

    @cached_property
    def form(self) -> Form:
        """The form that edits the call, or that answers a typed question."""
        schema = self.fields["schema"] or {}
        return Form(schema, self.fields["tool_use"]["input"]) if self.kind == "approval" else Form(schema)
