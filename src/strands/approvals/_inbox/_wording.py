"""The record's decisions and outcomes, in an approver's words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ...interrupt._decisions import detail_of
from ...interrupt._question import UNKNOWN_OUTCOME
from ...interrupt._unknown import SKIP
from ._text import label

Entry = dict[str, Any]


class Phrase(NamedTuple):
    """`tone` is the CSS class that colours it."""

    text: str
    tone: str


DECISIONS = {
    "approve": Phrase("Approved", "good"),
    "reject": Phrase("Rejected", "bad"),
    "answer": Phrase("Answered", "info"),
    "vote": Phrase("Vote", "info"),
    "expire": Phrase("Expired", "warn"),
    "refused": Phrase("Not allowed", "bad"),
    "abandon": Phrase("Abandoned", "plain"),
    "revoke": Phrase("Revoked", "plain"),
}
_OUTCOMES = {
    None: "The agent has not acted on it yet.",
    "started": "The call has started, and has no result yet.",
    "succeeded": "The call ran and succeeded.",
    "failed": "The call ran and failed.",
    "cancelled": "The call did not run.",
    "continued": "The agent went on.",
    "superseded": "A new question took its place.",
    "reopened": "The agent turned the answer away, and asked again.",
    "unknown": "It is not known whether the call took effect.",
    "unused": "The agent no longer needed the answer.",
    "abandoned": "The request was given up.",
}


def decision(entry: Entry) -> Phrase:
    if entry["decision"] == "approve" and edit_in(entry) is not None:
        return Phrase("Approved with changes", "good")
    if _is_skip(entry):
        return Phrase("Skipped", "warn")
    return DECISIONS.get(entry["decision"], Phrase(label(entry["decision"]), "plain"))


def outcome(entry: Entry) -> str:
    if entry["decision"] == "vote":
        return "More approvals were needed."
    if _is_skip(entry):
        return "The call did not run again. It is not known whether it took effect."
    if entry["decision"] == "revoke":
        return "Later calls need approval again."
    if entry["decision"] == "expire" and entry["outcome"] is None:
        return "The call did not run."
    # The outcome of a refused answer is the reason for the refusal.
    return _OUTCOMES.get(entry["outcome"], str(entry["outcome"]))


def _is_skip(entry: Entry) -> bool:
    """A no to `outcome_unknown` must not read as if the call had never run."""
    is_no = entry["decision"] == "reject" or entry["response"] == SKIP
    return bool(entry["name"] == UNKNOWN_OUTCOME and is_no)


def people(entry: Entry) -> list[str]:
    """Name everyone who stands behind an entry. The one that met a quorum has all its voters."""
    names = detail_of(entry["response"], "approved_by") or [entry["by"]]
    return [name for name in names if name]


def note(entry: Entry) -> str | None:
    message: str | None = detail_of(entry["response"], "message")
    return message if entry["decision"] == "reject" else None


def edit_in(entry: Entry) -> Any:
    return detail_of(entry["response"], "input")


def subject(fields: Entry) -> str:
    """Give the name of the tool that an entry or a question is about, or else the name of the question."""
    return str(fields["name"] if fields["tool_use"] is None else fields["tool_use"]["name"])


def facts(fields: Entry) -> dict[str, Any]:
    """Give what a row of a list says about an entry or a question."""
    if fields["tool_use"] is None:
        shown = fields["reason"]
    else:
        shown = fields.get("ran_with") or edit_in(fields) or fields["tool_use"].get("input")
    if isinstance(shown, dict):
        return shown
    return {} if shown is None else {"details": shown}


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (decision, edit_in, facts, note, outcome, people, subject)
}
