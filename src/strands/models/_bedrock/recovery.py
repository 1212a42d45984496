"""Sends a request, and sends it again in another form when Bedrock refuses it for a known reason."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from botocore.exceptions import ClientError

from .._claude import EDITED_HISTORY_BETA, EDITED_HISTORY_REFUSAL, allowing_edited_history
from .._output_demands import forces_tool
from .._remedies import Remedy, RemedyRecord, Trial
from .caching import without_points
from .dialect import Dialect
from .errors import error_text, has_code

logger = logging.getLogger("strands.models.bedrock")

Request = dict[str, Any]

_MOST_DOCUMENTS = 5


@dataclass(frozen=True)
class Attempt:
    request: Request
    streaming: bool


def _unstreamed(attempt: Attempt) -> Attempt:
    request = dict(attempt.request)
    if guardrail := request.get("guardrailConfig"):
        request["guardrailConfig"] = {key: value for key, value in guardrail.items() if key != "streamProcessingMode"}
    return Attempt(request, streaming=False) if "toolConfig" in request else attempt


def _results_apart(attempt: Attempt) -> Attempt:
    """Bedrock joins neighbouring user messages, and some models take no text in a turn of tool results."""
    messages: list[Any] = []
    after_results = False
    for message in attempt.request["messages"]:
        is_user, results = message["role"] == "user", ["toolResult" in block for block in message["content"]]
        if after_results and is_user and not any(results):
            messages.append({"role": "assistant", "content": [{"text": "I have the results."}]})
        messages.append(message)
        after_results = is_user and all(results)
    return replace(attempt, request={**attempt.request, "messages": messages})


def _roles_in_turn(attempt: Attempt) -> Attempt:
    """For some models Bedrock does not join neighbouring messages of one role."""
    messages = []
    for role, turn in groupby(attempt.request["messages"], itemgetter("role")):
        messages.append({"role": role, "content": [block for message in turn for block in message["content"]]})
    return replace(attempt, request={**attempt.request, "messages": messages})


def _latest_documents_only(attempt: Attempt) -> Attempt:
    """Put notes in place of the earliest documents. Those of the last message stay, since it asks about them."""
    *earlier, last = attempt.request["messages"]
    surplus = sum(_count_documents(message["content"]) for message in (*earlier, last)) - _MOST_DOCUMENTS

    def thinned(blocks: list[Any]) -> list[Any]:
        nonlocal surplus
        kept = []
        for block in blocks:
            if "toolResult" in block:
                block = {"toolResult": {**block["toolResult"], "content": thinned(block["toolResult"]["content"])}}
            elif "document" in block and surplus > 0:
                surplus -= 1
                name = block["document"]["name"]
                logger.warning("left out the document %r: this model takes %d in a request", name, _MOST_DOCUMENTS)
                block = {"text": f'[document "{name}" omitted: only the latest {_MOST_DOCUMENTS} can be shown]'}
            kept.append(block)
        return kept

    messages = [{**message, "content": thinned(message["content"])} for message in earlier]
    return replace(attempt, request={**attempt.request, "messages": [*messages, last]})


def _count_documents(blocks: list[Any]) -> int:
    within_results = sum(_count_documents(block["toolResult"]["content"]) for block in blocks if "toolResult" in block)
    return within_results + sum("document" in block for block in blocks)


def _signatures(attempt: Attempt) -> list[str | bytes]:
    """A conversation is known by what seals its reasoning blocks."""
    blocks = (block for message in attempt.request["messages"] for block in message["content"])
    thoughts = (block["reasoningContent"] for block in blocks if "reasoningContent" in block)
    seals = (each.get("redactedContent") or each.get("reasoningText", {}).get("signature") for each in thoughts)
    return list(filter(None, seals))


def _without_stale_thinking(attempt: Attempt) -> Attempt:
    request = attempt.request
    fields = request.get("additionalModelRequestFields") or {}
    changed = allowing_edited_history(fields, forces_tool(request.get("toolConfig", {}).get("toolChoice")))
    if changed is fields or not _signatures(attempt):
        return attempt
    changed["anthropic_beta"] = list(dict.fromkeys([*(fields.get("anthropic_beta") or ()), EDITED_HISTORY_BETA]))
    return replace(attempt, request={**request, "additionalModelRequestFields": changed})


def _uncached(attempt: Attempt) -> Attempt:
    return replace(attempt, request=without_points(attempt.request))


_FOR_ANY_MODEL = (
    Remedy("without streaming", "support tool use in streaming mode", _unstreamed),
    Remedy("with tool results apart", "cannot be provided in the same turn", _results_apart),
    Remedy("with the roles in turn", "must alternate between user and assistant", _roles_in_turn),
    Remedy("with fewer documents", f"more than {_MOST_DOCUMENTS} documents", _latest_documents_only),
    Remedy("without stale thinking", EDITED_HISTORY_REFUSAL, _without_stale_thinking, _signatures),
)
# This one is for GPT alone. For any other model a refused cache point is the user's mistake, which must not be hidden.
_UNCACHE = Remedy("without cache points", "not allow prompt caching", _uncached)


class Recovery:
    """The remedies that one `BedrockModel` has found its model ids to need."""

    def __init__(self) -> None:
        self._record = RemedyRecord()

    def refuses_cache_points(self, model_id: str) -> bool:
        return self._record.has_used(model_id, _UNCACHE)

    def send(self, call: Callable[[Attempt], Any], attempt: Attempt, dialect: Dialect) -> tuple[Any, bool]:
        """Give the response, and whether it is a stream."""
        remedies = (*_FOR_ANY_MODEL, _UNCACHE) if dialect.gpt else _FOR_ANY_MODEL
        trial = Trial(self._record, remedies, dialect.model_id, attempt, logger)
        while True:
            try:
                response = call(trial.request)
            except ClientError as error:
                is_refusal = has_code(error, "ValidationException") or has_code(error, "AccessDeniedException")
                if not (is_refusal and trial.amend_after(error_text(error))):
                    raise
            else:
                trial.accepted()
                return response, trial.request.streaming
