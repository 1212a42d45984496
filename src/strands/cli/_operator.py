"""Acting on one waiting question, and telling what came of it."""

from __future__ import annotations

import enum
import json
from dataclasses import dataclass
from typing import Any

from ..approvals import Waiting, list_waiting, read_log
from ..approvals._answering import MissingToolError, send_answer
from ..approvals._places import TEAM
from ..approvals._waiting import TURN_ID
from ..interrupt._question import REPLAY_DIVERGED
from ..types.exceptions import ReplayError, ResumeConflictError
from . import _views as views
from ._factory import load_factory
from ._terminal import relayed_output, say, warn


class Exit(enum.IntEnum):
    """2 is left to argparse, for a wrong command line."""

    DONE = 0
    ERROR = 1
    PAUSED = 3
    CONFLICT = 4
    STOPPED = 130


def report_failure(error: Exception) -> Exit:
    known = isinstance(error, ResumeConflictError) or type(error) in (
        ValueError,
        LookupError,
        PermissionError,
        MissingToolError,
    )
    warn(f"strands-approvals: {'' if known else f'{type(error).__name__}: '}{error}")
    return Exit.CONFLICT if isinstance(error, ResumeConflictError) else Exit.ERROR


def parse_input(text: str) -> dict[str, Any]:
    try:
        edit = json.loads(text, parse_constant=_not_json)
    except ValueError as error:
        raise ValueError(f"The edited input is not JSON: {error}") from None
    if not isinstance(edit, dict):  # To `approve`, null would mean the input as it is.
        raise ValueError("The edited input has to be a JSON object with the tool's whole input.")
    return edit


def parse_answer(text: str) -> Any:
    """Read JSON, or else plain text. What only starts like JSON is more likely a slip than an answer."""
    try:
        return json.loads(text, parse_constant=_not_json)
    except ValueError as error:
        if text.lstrip().startswith(("{", "[", '"')):
            raise ValueError(
                f"The answer is not JSON: {error}. To send it as text, write it as a JSON string."
            ) from None
        return text


def _not_json(constant: str) -> Any:
    raise ValueError(f"JSON has no {constant}")


@dataclass
class Operator:
    store: str
    factory: str
    by: str
    wait: float
    shows_next: bool = True  # Not where each of them is about to be asked anyway.

    def approve(self, item: Waiting, edit: dict[str, Any] | None = None, remember: Any = None) -> Exit:
        _require_open(item)
        if not item.interrupt._origin.approval:
            raise ValueError(
                f"{item.id} was not asked by RequireApproval. Use `answer {item.id} VALUE` with what its asker expects."
            )
        return self._resume(item, item.interrupt.approve(edit, self.by, remember=remember))

    def reject(self, item: Waiting, message: str | None = None) -> Exit:
        if item.status == "expired":
            return self.take_up(item)
        _require_open(item)
        return self._resume(item, item.interrupt.reject(message, self.by), may_expire=True)

    def answer(self, item: Waiting, value: Any) -> Exit:
        _require_open(item)
        if item.interrupt._origin.approval:
            raise ValueError(f"{item.id} asks for approval. Use `approve {item.id}` or `reject {item.id}`.")
        return self._resume(item, item.interrupt.respond(value))

    def take_up(self, item: Waiting) -> Exit:
        if item.status == "open":
            raise ValueError(f"{item.id} has no answer yet, so there is nothing to continue.")
        return self._resume(item, None, may_expire=True)

    def abandon(self, item: Waiting, message: str | None = None) -> Exit:
        with relayed_output():
            item.open(load_factory(self.factory), by=self.by).abandon_interrupts(message)
        self._tell_answer(item)
        if item.interrupt.id == TURN_ID:
            say(f"The turn of session {item.session_id} is given up.")
        else:
            say(f"The pause of session {item.session_id} is given up, with all its questions.")
        return Exit.DONE

    def _resume(self, item: Waiting, answer: Any, *, may_expire: bool = False) -> Exit:
        try:
            with relayed_output():
                result = send_answer(item, load_factory(self.factory), answer, by=self.by, wait=self.wait)
        except ResumeConflictError as conflict:
            report_failure(conflict)
            warn(f"`show {item.id}` tells where it stands. If it is still open, send your answer again.")
            return Exit.CONFLICT
        except Exception as error:
            if may_expire and self._has_refused_node(item):  # A Graph raises then, which is what was asked for.
                self._tell_answer(item)
                say("", f"Session {item.session_id} has ended (failed).")
                return Exit.DONE
            report_failure(error)
            self._advise(item, error)
            return Exit.ERROR
        if answer is not None and (self._record_of(item) or {}).get("outcome") == "reopened":
            reason = str(result).strip() if not result.interrupts else "The asker's validators refused it."
            warn(f"The agent turned the answer away, and {item.id} is open again. {reason}")
            return Exit.ERROR
        if self._is_still_open(item):
            return self._tell_vote(item)
        too_late = self._tell_answer(item) == "expire" and not may_expire
        code = self._tell_state(item, result)
        return Exit.ERROR if too_late else code

    def _advise(self, item: Waiting, error: Exception) -> None:
        """Name the next step after a resume that has raised."""
        left = self._left(item)
        diverged = [each for each in left if each.status == "open" and each.interrupt.name == REPLAY_DIVERGED]
        cut_short = [each for each in left if each.status == "unfinished" and each.interrupt.id != TURN_ID]
        if isinstance(error, MissingToolError):
            warn(f"Give --agent the factory that started this session. If the tool is gone, use `abandon {item.id}`.")
        elif isinstance(error, ReplayError) and diverged:
            for each in diverged:
                say(*views.summary(each.to_dict()))
        elif self._is_still_open(item):
            warn(f"{item.id} is still open.")
        elif cut_short:
            warn(f"The answer is stored, but the run did not end. `continue {cut_short[0].id}` takes it up.")

    def _is_still_open(self, item: Waiting) -> bool:
        return any(each.id == item.id and each.status == "open" for each in self._left(item))

    def _tell_vote(self, item: Waiting) -> Exit:
        if self._record_of(item) is None:
            raise self._no_record()
        say(f"The vote of {self.by} is counted, and {item.id} needs more.")
        for each in self._left(item) if self.shows_next else ():
            say(*views.summary(each.to_dict()))
        return Exit.PAUSED

    def _no_record(self) -> ValueError:
        return ValueError("The agent took the answer, but --store has no record of it. Is that store a copy?")

    def _tell_answer(self, item: Waiting) -> str | None:
        """Show the answer as the store has it, which is not the one sent if the question expired meanwhile."""
        if (entry := self._record_of(item)) is not None:
            say(*views.log_entry(entry))
            return str(entry["decision"])
        if item.status == "open":
            raise self._no_record()
        return None

    def _tell_state(self, item: Waiting, result: Any) -> Exit:
        if left := self._left(item):
            say("", f"Session {item.session_id} is paused again, with {len(left)} waiting.")
            for each in left if self.shows_next else ():
                say(*views.summary(each.to_dict()))
            return Exit.PAUSED
        ending = result.stop_reason if hasattr(result, "stop_reason") else result.status.value
        say("", f"Session {item.session_id} has ended ({ending}).")
        if hasattr(result, "stop_reason"):
            say(*(f"| {line}" for line in str(result).strip().splitlines()))
        return Exit.ERROR if ending == "failed" and not self._has_refused_node(item) else Exit.DONE

    def _has_refused_node(self, item: Waiting) -> bool:
        entry = self._record_of(item) if item.owner_kind == TEAM and item.interrupt.tool_use is None else None
        return entry is not None and entry["outcome"] == "cancelled" and not self._left(item)

    def _record_of(self, item: Waiting) -> dict[str, Any] | None:
        entries = read_log(self.store, session_id=item.session_id).items
        return next((entry for entry in reversed(entries) if entry["id"] == item.id), None)

    def _left(self, item: Waiting) -> list[Waiting]:
        found = list_waiting(self.store, session_id=item.session_id).items
        return [each for each in found if each.location == item.location]


def _require_open(item: Waiting) -> None:
    if item.status == "expired":
        raise ValueError(f"{item.id} has expired, and counts as rejected. `continue {item.id}` tells the agent.")
    if item.interrupt.id == TURN_ID:
        raise ValueError(f"{item.id} is an unfinished turn, and takes no answer. Use `continue` or `abandon`.")
    if item.status == "unfinished":
        raise ResumeConflictError(
            f"{item.id} has its answer already. If that resume was cut short, `continue {item.id}` takes it up."
        )
