"""Sends a request, and sends it again in another form when Bedrock refuses it for a known reason.

A refusal comes before anything is generated. Each remedy is tried once, and remembered once it has worked.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from .._native_output import forces_tool
from .._thinking_binding import THINKING_BINDING_BETA, StaleThinking, replays_thinking, thinking_with_drop_block
from .caching import without_points
from .dialect import Dialect
from .errors import says

logger = logging.getLogger("strands.models.bedrock")

Request = dict[str, Any]


@dataclass(frozen=True)
class Attempt:
    request: Request
    streaming: bool


class Remedy(NamedTuple):
    """The error that calls for a change, and the change. One that cannot help leaves the attempt as it is."""

    name: str
    code: str
    fragment: str
    change: Callable[[Attempt], Attempt]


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


def _stale_thinking_dropped(attempt: Attempt) -> Attempt:
    request = attempt.request
    fields = request.get("additionalModelRequestFields") or {}
    forced = forces_tool(request.get("toolConfig", {}).get("toolChoice"))
    thinking = thinking_with_drop_block(fields.get("thinking"), forced)
    if thinking is None or not replays_thinking(request["messages"]):
        return attempt
    betas = list(dict.fromkeys([*(fields.get("anthropic_beta") or ()), THINKING_BINDING_BETA]))
    fields = fields | {"thinking": thinking, "anthropic_beta": betas}
    return replace(attempt, request={**request, "additionalModelRequestFields": fields})


def _uncached(attempt: Attempt) -> Attempt:
    return replace(attempt, request=without_points(attempt.request))


_INVALID = "ValidationException"
_UNSTREAM = Remedy("without streaming", _INVALID, "support tool use in streaming mode", _unstreamed)
_SEPARATE = Remedy("with tool results apart", _INVALID, "cannot be provided in the same turn", _results_apart)
_UNBIND = Remedy("without stale thinking", _INVALID, "bound to a different conversation", _stale_thinking_dropped)
_UNCACHE = Remedy("without cache points", "AccessDeniedException", "not allow prompt caching", _uncached)


class Recovery:
    """The remedies that one `BedrockModel` has found its model ids to need."""

    def __init__(self) -> None:
        self._needed: set[tuple[str, Remedy]] = set()
        self._stale_thinking = StaleThinking()

    def refuses_cache_points(self, model_id: str) -> bool:
        return (model_id, _UNCACHE) in self._needed

    def send(self, call: Callable[[Attempt], Any], attempt: Attempt, dialect: Dialect) -> tuple[Any, bool]:
        """Give the response, and whether it is a stream."""
        # For any other model a refused cache point is the user's mistake, which must not be hidden.
        remedies = [_UNSTREAM, _SEPARATE, _UNBIND, *([_UNCACHE] if dialect.gpt else [])]
        for remedy in remedies:
            if self._is_needed(remedy, dialect.model_id, attempt):
                attempt = remedy.change(attempt)
        tried: list[Remedy] = []
        while True:
            try:
                response = call(attempt)
                break
            except ClientError as error:
                called_for = next((each for each in remedies if says(error, each.code, each.fragment)), None)
                if called_for is None or (changed := called_for.change(attempt)) == attempt:
                    raise
                logger.warning("%s refused the request, so it is sent again %s", dialect.model_id, called_for.name)
                attempt = changed
                tried.append(called_for)
        for remedy in tried:
            self._remember(remedy, dialect.model_id, attempt)
        return response, attempt.streaming

    def _is_needed(self, remedy: Remedy, model_id: str, attempt: Attempt) -> bool:
        if remedy is _UNBIND:  # This one is needed by a conversation, not by a model.
            return self._stale_thinking.found_in(model_id, attempt.request["messages"])
        return (model_id, remedy) in self._needed

    def _remember(self, remedy: Remedy, model_id: str, attempt: Attempt) -> None:
        if remedy is _UNBIND:
            self._stale_thinking.remember(model_id, attempt.request["messages"])
        else:
            self._needed.add((model_id, remedy))
