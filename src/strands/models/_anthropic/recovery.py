"""What to do when a request is refused: send it in another form, or raise what the agent can act on."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import anthropic

from ...types.exceptions import ContextWindowOverflowException, ModelThrottledException
from .._chat.content import Json
from .._chat.steps import field
from .._claude import EDITED_HISTORY_BETA, EDITED_HISTORY_REFUSAL, allowing_edited_history
from .._older_sdks import fitted
from .._output_demands import OutputDemands
from .._remedies import Remedy, RemedyRecord, Trial
from ..model import Model
from .headers import with_beta

logger = logging.getLogger("strands.models.anthropic")

_NEWER_FIELDS = ("output_config", "thinking")
_OVERLOADED = 529
_BUSY = ("overloaded_error", "rate_limit_error", "throttlingException", "serviceUnavailableException")


@contextmanager
def mapped_errors(overflow_phrases: Iterable[str]) -> Iterator[None]:
    try:
        yield
    except (anthropic.APIStatusError, ValueError) as error:  # Older SDKs give Bedrock's errors as the second.
        message, status = str(error), field(error, "status_code")
        is_busy = field(error, "body", "error", "type") in _BUSY or message.startswith(_BUSY)
        if is_busy or status == _OVERLOADED or isinstance(error, anthropic.RateLimitError):
            raise ModelThrottledException(message) from error
        if any(phrase in message.lower() for phrase in overflow_phrases):
            raise ContextWindowOverflowException(message) from error
        raise


class Reply(NamedTuple):
    """An open stream, and the request in the form in which it was taken."""

    stream: Any
    request: Json


Send = Callable[[Json], Awaitable[Reply]]


class Recovery:
    """The forms of request that one `AnthropicModel` has found its models and conversations to need."""

    def __init__(self) -> None:
        self._demands = OutputDemands()
        self._record = RemedyRecord()

    async def send(self, client: Any, stack: AsyncExitStack, request: Json) -> Reply:
        """Open a stream that closes with `stack`."""
        change = partial(_without_stale_thinking, client)
        remedy = Remedy[Json]("without stale thinking", EDITED_HISTORY_REFUSAL, change, _signatures)
        trial = Trial(self._record, [remedy], request["model"], request, logger)
        open_stream = client.messages.stream
        while True:
            try:
                arguments = fitted(open_stream, trial.request, _NEWER_FIELDS)
                stream = await stack.enter_async_context(open_stream(**arguments))
            except anthropic.BadRequestError as error:
                if not trial.amend_after(str(error)):
                    raise
            else:
                trial.accepted()
                return Reply(stream, trial.request)

    async def send_for_output(
        self, model: Model, send: Send, write: Callable[[Any], Json], tool_choice: Any, shape: Any
    ) -> Reply:
        """`write` gives the request for a tool choice. The last resort leaves the choice to the model."""
        for demand in self._demands.each(model.get_config()["model_id"], model.model_info, shape, tool_choice):
            request = write(tool_choice) if demand.schema is None else _constrained(write(None), demand.schema)
            try:
                return await send(request)
            except anthropic.BadRequestError as error:
                if not demand.note_refusal(str(error)):
                    raise
        return await send(write({"auto": {}}))


def _constrained(request: Json, schema: Json) -> Json:
    """The tools stay in the request, unusable, since dropping them would miss the cache."""
    output_config = {**(request.get("output_config") or {}), "format": {"type": "json_schema", "schema": schema}}
    return {**request, "output_config": output_config, "tool_choice": {"type": "none"}}


def _signatures(request: Json) -> list[str]:
    """A conversation is known by the signatures of its thinking blocks."""
    blocks = [block for message in request["messages"] for block in message["content"] if isinstance(block, dict)]
    thoughts = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
    return [seal for thought in thoughts if (seal := thought.get("signature") or thought.get("data"))]


def _without_stale_thinking(client: Any, request: Json) -> Json:
    changed = allowing_edited_history(request, forces_tool=field(request, "tool_choice", "type") in ("any", "tool"))
    if changed is request or not _signatures(request):
        return request
    return with_beta(changed, EDITED_HISTORY_BETA, client)
