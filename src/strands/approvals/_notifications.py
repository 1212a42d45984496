"""Which notifications follow from what a store holds. Nothing is queued, so a crash cannot lose one."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, Literal

from .._base.waiting import now
from ._plain_text import plain
from ._waiting import Waiting

VERDICTS = {
    "approve": "approved",
    "reject": "rejected",
    "answer": "answered",
    "expire": "expired",
    "abandon": "abandoned",
}
"""The decisions in the record that settle a question, and how to say them."""

_LONGEST_QUOTE = 300  # Chat services refuse or cut a long message. Discord's limit is 2,000 characters.


@dataclass(frozen=True)
class Notification:
    """The news that a question has opened or has been settled.

    Attributes:
        id: The same each time this news is delivered, by any watcher. Use it to drop a repeat.
        type: "question.opened" or "question.settled".
        time: When it happened, in seconds since the epoch.
        data: `Waiting.to_dict()` for a question that has opened, and its entry from `read_log` for a settled one.
    """

    id: str
    type: Literal["question.opened", "question.settled"]
    time: float
    data: dict[str, Any]

    @property
    def text(self) -> str:
        """One line for a person. Names and input stand between backticks, and a long one is cut with a note."""
        data = self.data
        if self.type == "question.opened":
            headline = "Approval needed" if data["is_approval"] else "Answer needed"
        else:
            headline = VERDICTS[data["decision"]].capitalize() + (f" by {_quote(data['by'])}" if data["by"] else "")
        facts = [f"{headline}: {_subject(data)}", f"Asked by {_quote(' > '.join(data['path']))}"]
        if data.get("requested_by") is not None:
            facts[-1] += f" for {_quote(data['requested_by'])}"
        if data.get("expires_at") is not None:
            facts.append(f"Expires at {datetime.fromtimestamp(data['expires_at'], timezone.utc):%Y-%m-%d %H:%M} UTC")
        facts.append(f"Question {data['id']} in session {_quote(data['session_id'])}.")
        return ". ".join(facts)


def notifications_for(waiting: Sequence[Waiting], log: Sequence[dict[str, Any]]) -> list[Notification]:
    """Give one notification for each open question and for each settled one, oldest first."""
    # An answer that was turned away has settled nothing, and its question has opened once more.
    reopenings = Counter(entry["id"] for entry in log if entry["outcome"] == "reopened")
    found = [_opened(item, reopenings[item.id]) for item in waiting if item.status == "open"]
    found += [_settled(entry) for entry in log if _settles_a_question(entry)]
    return sorted(found, key=lambda notification: notification.time)


def _opened(item: Waiting, reopenings: int) -> Notification:
    data = item.to_dict()
    suffix = f"_{reopenings}" if reopenings else ""
    return Notification(f"{item.id}_opened{suffix}", "question.opened", data["asked_at"] or now(), data)


def _settles_a_question(entry: dict[str, Any]) -> bool:
    """Nobody was asked about a call that a remembered approval has covered."""
    return entry["decision"] in VERDICTS and entry["outcome"] != "reopened" and not entry.get("remembered")


def _settled(entry: dict[str, Any]) -> Notification:
    # The time tells an answer from one that replaced it. An expiry gets a new time when the agent learns of it.
    suffix = "" if entry["decision"] == "expire" else f"_{round(entry['answered_at'] * 1000)}"
    name = f"{entry['id']}_{VERDICTS[entry['decision']]}{suffix}"
    return Notification(name, "question.settled", entry["answered_at"], entry)


def _subject(data: dict[str, Any]) -> str:
    call = data["tool_use"]
    reason = data["reason"]
    if call is None or data["name"] != "approval":
        question = f"{_quote(data['name'])} {_quote_json(reason)}"
        return question if call is None else f"{question} about {_quote(call['name'])}"
    subject = f"{_quote(call['name'])} with {_quote_json(call.get('input'))}"
    response = data["response"]
    if isinstance(response, dict) and response.get("input") is not None:
        subject += f", edited to {_quote_json(response['input'])}"
    return subject


def _quote_json(value: Any) -> str:
    return _quote(json.dumps(value, ensure_ascii=False))


def _quote(text: str) -> str:
    """Chat services read no links, mentions or formatting between backticks, so the text must not close them."""
    shown = plain(text).replace("`", "\\u0060")
    left_out = len(shown) - _LONGEST_QUOTE
    return f"`{shown[:_LONGEST_QUOTE]}`" + (f" (and {left_out:,} more characters)" if left_out > 0 else "")
