"""What to do when a request is refused: send it in another form, or raise what the agent can act on."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any, NamedTuple

import anthropic

from ...types.exceptions import ContextWindowOverflowException, ModelThrottledException
from .._chat.content import Json
from .._chat.steps import field
from .._native_output import OutputMechanisms, output_schema, to_native_output_schema
from .._older_sdks import fitted
from .._thinking_binding import (
    THINKING_BINDING_BETA,
    StaleThinking,
    is_thinking_binding_error,
    replays_thinking,
    thinking_with_drop_block,
)
from ..model import Model
from .headers import with_beta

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
        self._mechanisms = OutputMechanisms()
        self._stale_thinking = StaleThinking()

    async def send(self, client: Any, stack: AsyncExitStack, request: Json) -> Reply:
        """Open a stream that closes with `stack`."""

        async def attempt(form: Json) -> Reply:
            stream = client.messages.stream
            return Reply(await stack.enter_async_context(stream(**fitted(stream, form, _NEWER_FIELDS))), form)

        if self._stale_thinking.found_in(request["model"], request["messages"]):
            request = _with_stale_thinking_dropped(request, client) or request
        try:
            return await attempt(request)
        except anthropic.BadRequestError as error:
            mended = _with_stale_thinking_dropped(request, client) if is_thinking_binding_error(error) else None
            if mended is None:
                raise
        reply = await attempt(mended)
        self._stale_thinking.remember(request["model"], request["messages"])
        return reply

    async def send_for_output(
        self, model: Model, send: Send, write: Callable[[Any], Json], tool_choice: Any, shape: Any
    ) -> Reply:
        """`write` gives the request for a tool choice. The last resort leaves the choice to the model."""
        model_id = model.get_config()["model_id"]
        for mechanism in self._mechanisms.candidates(model_id, shape, tool_choice, model.model_info)[:-1]:
            try:
                return await send(
                    write(tool_choice) if mechanism == "forced" else _with_native_output(write(None), shape)
                )
            except anthropic.BadRequestError as error:
                if not self._mechanisms.learn(model_id, mechanism, shape, str(error)):
                    raise
        return await send(write({"auto": {}}))


def _with_native_output(request: Json, output_model: Any) -> Json:
    """The tools stay in the request, unusable, since dropping them would miss the cache."""
    shape = {"type": "json_schema", "schema": to_native_output_schema(output_schema(output_model))}
    output_config = {**(request.get("output_config") or {}), "format": shape}
    return {**request, "output_config": output_config, "tool_choice": {"type": "none"}}


def _with_stale_thinking_dropped(request: Json, client: Any) -> Json | None:
    """Give None if the request cannot be changed so, or has been already."""
    forced = field(request, "tool_choice", "type") in ("any", "tool")
    thinking = thinking_with_drop_block(request.get("thinking"), forced)
    if thinking is None or not replays_thinking(request["messages"]):
        return None
    return with_beta({**request, "thinking": thinking}, THINKING_BINDING_BETA, client)
