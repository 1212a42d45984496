"""Questions and answers in A2A data parts. The form is upstream's, plus one key that its clients can ignore."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from a2a.types import DataPart, Part
from pydantic import BaseModel, Field

from ..._base.codec import copy_tree, dumps, loads
from ...interrupt._decisions import decision_in
from ...interrupt._question import CHILD, Interrupt, Origin
from ...interrupt._rules import make_rule, merged
from .content import text_part

REPLY_NAME = "agent_response"
BUSY = {"strandsCascade": "busy"}
"""The data of the error for a message to a task that is at work."""

_QUESTIONS = "interrupts"
_ANSWER = "interruptResponse"
_REFUSED = "refused"


class WireRule(BaseModel):
    """Who may answer. The server enforces it. A client that knows it can refuse early, and collect a quorum."""

    approvers: list[str] | None = None
    quorum: int = Field(default=1, ge=1)
    self_approval: bool = True
    allow_edit: bool = True


class Vote(BaseModel):
    """One person's share of an answer that needs several. `response` is None for an approval."""

    by: str
    response: Any = None


class Details(BaseModel):
    """What is known of a question beyond upstream's three fields. A server that sends it enforces `reject()`."""

    path: list[str]
    tool_use: dict[str, Any] | None = Field(default=None, alias="toolUse")
    answer_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    approval: bool = False
    asked_at: float | None = Field(default=None, alias="askedAt")
    expires_at: float | None = Field(default=None, alias="expiresAt")
    defaults: dict[str, Any] | None = None
    reruns: list[str] = []
    rules: list[WireRule] = []
    requested_by: str | None = Field(default=None, alias="requestedBy")
    votes: list[Vote] = []


class WireQuestion(BaseModel):
    """A question as the server put it. One without an id wants a plain message for an answer."""

    id: str | None = Field(default=None, alias="interruptId")
    name: str
    reason: Any = None
    details: Details | None = Field(default=None, alias="strandsCascade")

    def as_interrupt(self, local_id: str, asker: str) -> Interrupt:
        known = self.details or Details(path=[asker])
        reason = _decoded(self.reason)
        question = Interrupt(local_id, self.name, copy_tree(reason))
        question._origin = Origin(
            CHILD,
            path=known.path,
            tool_use=_decoded(known.tool_use),
            reason=reason,
            schema=known.answer_schema,
            approval=known.approval,
            asked_at=known.asked_at,
            expires_at=known.expires_at,
            defaults=_decoded(known.defaults),
            reruns=known.reruns,
            rules=merged(make_rule(**rule.model_dump()) for rule in known.rules),
            requester=known.requested_by,
            votes=[{"by": vote.by, "response": _decoded(vote.response), "remember": None} for vote in known.votes],
        )
        return question


def question_parts(questions: Sequence[Interrupt]) -> list[Part]:
    lines = "".join(f"\n- {question.name}: {question.reason}" for question in questions)
    listed = [_on_the_wire(question).model_dump(by_alias=True) for question in questions]
    return [text_part("Agent requires input:" + lines), Part(DataPart(data={_QUESTIONS: listed}))]


def refusal_parts(reason: str) -> list[Part]:
    """Say why the last answers were not taken. These go with the questions, which are still open."""
    return [text_part(reason), Part(DataPart(data={_REFUSED: reason}))]


def refusal_among(parts: Iterable[Part]) -> str | None:
    return next(map(str, _values_of(_REFUSED, parts)), None)


def questions_in(parts: Iterable[Part]) -> list[WireQuestion]:
    lists = (value for value in _values_of(_QUESTIONS, parts) if isinstance(value, list))
    return [WireQuestion.model_validate(fields) for listed in lists for fields in listed]


def answer_part(question: WireQuestion, value: Any, names: Sequence[str] = ()) -> Part:
    """`names` are those who stand behind the answer, with whoever gave it last at the end."""
    plain = json.loads(dumps(value))
    if question.id is not None:
        fields = {"interruptId": question.id, "response": plain}
        if names and question.details is not None:  # Only a server that sends details is known to read these keys.
            fields["by"] = names[-1]
            if len(names) > 1:
                fields["votes"] = list(names[:-1])
        return Part(DataPart(data={_ANSWER: fields}))
    if isinstance(plain, Mapping):
        return Part(DataPart(data=dict(plain)))
    return text_part(plain if isinstance(plain, str) else dumps(plain))


def answers_in(parts: Sequence[Part]) -> list[Any]:
    """Give the `interruptResponse` blocks of a message.

    Raises:
        ValueError: It holds other parts as well.
    """
    answers = [{_ANSWER: _decoded(fields)} for fields in _values_of(_ANSWER, parts)]
    if 0 < len(answers) < len(parts):
        raise ValueError("Send answers in a message of their own, with no other parts.")
    return answers


def earlier_votes_in(answers: Sequence[Any]) -> list[Any]:
    """Give the votes that a client has collected, each as an answer of its own that the agent has to check.

    Raises:
        ValueError: `votes` is not a list of names.
    """
    votes = []
    for fields in (block[_ANSWER] for block in answers):
        names = fields.get("votes", [])
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValueError(f"votes takes a list of names, not {names!r}")
        response = fields["response"]
        for name in names:
            own = {**response, "by": name} if decision_in(response, is_approval=False) else response
            votes.append({_ANSWER: {"interruptId": fields["interruptId"], "response": own, "by": name}})
    return votes


def _values_of(key: str, parts: Iterable[Part]) -> list[Any]:
    return [part.root.data[key] for part in parts if isinstance(part.root, DataPart) and key in part.root.data]


def _on_the_wire(question: Interrupt) -> WireQuestion:
    origin = question._origin
    details = Details(
        path=question.path,
        toolUse=_encoded(origin.tool_use),
        schema=origin.schema,
        approval=origin.approval,
        askedAt=origin.asked_at,
        expiresAt=origin.expires_at,
        defaults=_encoded(origin.defaults),
        reruns=question.reruns,
        rules=[WireRule.model_validate(rule) for rule in origin.rules],
        requestedBy=origin.requester,
        votes=[Vote(by=vote["by"], response=_encoded(vote["response"])) for vote in origin.votes if vote["by"]],
    )
    reason = _encoded(question.reason)
    return WireQuestion(interruptId=question.id, name=question.name, reason=reason, strandsCascade=details)


def _encoded(value: Any) -> Any:
    try:
        return json.loads(dumps(value))
    except (TypeError, ValueError):  # An agent with no session may ask with any object.
        return {str(key): _encoded(item) for key, item in value.items()} if isinstance(value, dict) else str(value)


def _decoded(value: Any) -> Any:
    return loads(json.dumps(value))
