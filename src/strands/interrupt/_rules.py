"""Who may answer a question, and how many have to. A rule is plain data, stored with its question.

A rule holds only what differs from these defaults:

    approvers       None    The names that may answer. None means anyone.
    quorum          1       How many different names have to approve.
    self_approval   True    Whether the requester's own approval counts.
    allow_edit      True
    allow_remember  False
    strict          False
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .._base.codec import same_value
from ._decisions import APPROVE, REJECT, decision_in, detail_of
from ._question import Interrupt, Origin

Rule = dict[str, Any]

_DEFAULTS: Rule = {
    "approvers": None,
    "quorum": 1,
    "self_approval": True,
    "allow_edit": True,
    "allow_remember": False,
    "strict": False,
}
_ABOUT_PEOPLE = ("approvers", "quorum", "self_approval")


def make_rule(**settings: Any) -> Rule:
    return {name: value for name, value in settings.items() if value != _DEFAULTS[name]}


def setting(rule: Rule, name: str) -> Any:
    return rule.get(name, _DEFAULTS[name])


def with_defaults(rule: Rule) -> Rule:
    return {**_DEFAULTS, **rule}


def merged(rules: Iterable[Rule]) -> list[Rule]:
    """Drop repeats. Rules that are all defaults need not be stored."""
    distinct: list[Rule] = []
    for rule in rules:
        if rule not in distinct:
            distinct.append(rule)
    return distinct if any(distinct) else []


def is_strict(rules: Iterable[Rule]) -> bool:
    return any(setting(rule, "strict") for rule in rules)


def allows_remembering(rules: Sequence[Rule]) -> bool:
    return bool(rules) and all(setting(rule, "allow_remember") for rule in rules)


def names_people(rules: Iterable[Rule]) -> bool:
    return any(name in rule for rule in rules for name in _ABOUT_PEOPLE)


def are_met(rules: Iterable[Rule], voters: Collection[str | None], requester: str | None) -> bool:
    """Tell whether these people together satisfy every rule. None stands for a vote with no name."""
    return bool(voters) and all(
        len({name for name in voters if _counts(rule, name, requester)}) >= setting(rule, "quorum") for rule in rules
    )


def objection_to(question: Interrupt, response: Any, by: str | None) -> str | None:
    """Say why this person may not give this answer, if they may not."""
    origin = question._origin
    rules = [rule for rule in origin.rules if names_people([rule])]
    if not rules:
        return None
    if decision_in(response, is_approval=origin.approval) == REJECT:
        # Anyone may stop a call that is in doubt. An approval is refused by one of those who could give it.
        is_allowed = not origin.approval or any(_is_listed(rule, by) for rule in rules)
    else:
        is_allowed = any(_counts(rule, by, origin.requester) for rule in rules)
    if is_allowed:
        return None
    if by is None:
        return "It needs the name of whoever answers. Pass by=."
    if any(_is_listed(rule, by) for rule in rules):
        return f"{by!r} made the request, and may not approve it."
    return (
        f"{by!r} is not among its approvers, who are {sorted({name for rule in rules for name in rule['approvers']})}."
    )


def voters_in(response: Any) -> list[str | None]:
    """Name who stands behind an approval that has been accepted."""
    return detail_of(response, "approved_by") or [detail_of(response, "by")]


def is_edit(origin: Origin, response: Any) -> bool:
    edit = detail_of(response, "input") if decision_in(response, is_approval=origin.approval) == APPROVE else None
    return edit is not None and not (origin.tool_use and same_value(edit, origin.tool_use["input"]))


def _is_listed(rule: Rule, name: str | None) -> bool:
    approvers = setting(rule, "approvers")
    return approvers is None or name in approvers


def _counts(rule: Rule, name: str | None, requester: str | None) -> bool:
    if not names_people([rule]):
        return True
    return name is not None and _is_listed(rule, name) and (setting(rule, "self_approval") or name != requester)
