"""The one way in which all these providers keep their settings and stream a reply."""

import abc
import inspect
import logging
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cached_property
from typing import Any, Protocol

from ...types.content import Messages, SystemContentBlock
from ...types.streaming import StreamEvent
from ...types.tools import ToolChoice, ToolSpec
from .._ignored import review_settings, warn_of_ignored
from .._model_info import ModelCapabilities, ModelInfo, with_known_limits
from .._remedies import Remedy, RemedyRecord, Trial
from ..model import Model
from .content import Json
from .steps import Step, to_event
from .translator import Habits, Translator, as_chunk

logger = logging.getLogger(__name__)

Chunks = AsyncIterable[Any]


class Reader(Protocol):
    """Turns one reply into steps."""

    def start(self) -> list[Step]: ...

    def feed(self, chunk: Any) -> list[Step]: ...

    def finish(self) -> list[Step]: ...


class ChatModel(Model):
    """A provider says how to write a request (`_request`) and how to send it (`_exchange`).

    Args:
        config: The provider's settings, which are copied. An unknown name gives a warning.
    """

    config: dict[str, Any]
    _config_class: type
    _habits = Habits()
    # Gives the changes that a refusal may call for. They are for Chat Completions requests only.
    _remedies_for: Callable[[Messages], list[Remedy[Json]]] = staticmethod(lambda history: [])

    def __init__(self, config: Mapping[str, Any]) -> None:
        review_settings(config, self._config_class)
        self.config = dict(config)

    def update_config(self, **model_config: Any) -> None:
        """Change the settings that are named, and keep the others.

        Args:
            **model_config: The new values, under the names of the provider's config class. An unknown name gives a
                warning.
        """
        review_settings(model_config, self._config_class)
        self.config.update(model_config)

    def get_config(self) -> Any:
        """Give the settings, with what is known of the model filled in."""
        return with_known_limits(self.config, "context_window_limit")

    @property
    def model_info(self) -> ModelInfo:
        return ModelInfo.merge(super().model_info, self._provider_info(), self.get_config().get("model_info"))

    def format_chunk(self, event: Step, **kwargs: Any) -> StreamEvent:
        """Make a stream event of one step of a reply.

        Args:
            event: A dict with a `chunk_type`, such as "content_delta", and any `data_type` and `data`.
            **kwargs: Accepted for subclasses, and not used.
        """
        return to_event(event)

    async def stream(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        *,
        tool_choice: ToolChoice | None = None,
        **kwargs: Any,
    ) -> AsyncGenerator[StreamEvent, None]:
        request = self._request(messages, tool_specs, system_prompt, {**kwargs, "tool_choice": tool_choice})
        reader = self._reader(kwargs)
        async with AsyncExitStack() as stack:

            def send(mended: Json) -> Awaitable[Chunks]:
                return stack.enter_async_context(self._exchange(mended))

            chunks = await self._send_mended(send, request, messages)
            for item in reader.start():
                yield self.format_chunk(item)
            async for chunk in chunks:
                for item in reader.feed(chunk):
                    yield self.format_chunk(item)
            ending = reader.finish()
        for item in ending:
            yield self.format_chunk(item)

    async def _send_mended(self, send: Callable[[Json], Awaitable[Any]], request: Json, history: Messages) -> Any:
        """Send a request, and again if the server's refusal names something that can be mended."""
        model_id = str(self.config.get("model_id"))
        trial = Trial(self._remedy_record, self._remedies_for(history), model_id, request, logger)
        while True:
            try:
                reply = await send(trial.request)
            except Exception as error:
                if not trial.amend_after(str(error)):
                    raise
            else:
                trial.accepted()
                return reply

    @cached_property
    def _remedy_record(self) -> RemedyRecord:
        return RemedyRecord()

    @property
    def _model_id(self) -> str:
        if "model_id" not in self.config:
            raise KeyError(f"{type(self).__name__} has no model_id. Pass one to it, or to update_config().")
        return str(self.config["model_id"])

    def _provider_info(self) -> ModelInfo:
        """Give what the provider changes in the catalog's account of the model."""
        return ModelInfo(capabilities=ModelCapabilities(server_side_summary=False))

    def _reader(self, options: Json) -> Reader:
        return Translator(self._habits)

    @abc.abstractmethod
    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        """Write a request. `options` are the keywords that `stream` got."""

    @abc.abstractmethod
    def _exchange(self, request: Json) -> AbstractAsyncContextManager[Chunks]:
        """Send a request and give the reply's chunks. Leaving the block maps errors and frees the connection."""


class ChoicelessModel(ChatModel):
    """A provider whose API has no tool choice, and whose request needs none of the keywords of `stream`."""

    @abc.abstractmethod
    def format_request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None = None, system_prompt: str | None = None
    ) -> Json:
        """Give the keywords for the provider's SDK.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
        """

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        warn_of_ignored(type(self).__name__, tool_choice=options["tool_choice"])
        return self.format_request(messages, tool_specs, system_prompt)


class CountingModel(ChatModel):
    """A provider whose server can count the tokens of a request."""

    async def count_tokens(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
    ) -> int:
        """Ask the server if `use_native_token_count` is set. Otherwise, or if that fails, estimate.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
        """
        if self.config.get("use_native_token_count"):
            try:
                return await self._count(self._request(messages, tool_specs, system_prompt, {}))
            except Exception as error:
                logger.debug("The server did not count the tokens, so they are estimated: %s", error)
        return await super().count_tokens(messages, tool_specs, system_prompt, system_prompt_content)

    @abc.abstractmethod
    async def _count(self, request: Json) -> int: ...


@asynccontextmanager
async def chunks_of(reply: Any, streamed: bool = True) -> AsyncIterator[Chunks]:
    """Read what an SDK returned as chunks, and close it afterwards: a user's own client outlives the call."""
    if not streamed:
        yield only(as_chunk(reply))
        return
    try:
        yield reply
    finally:
        # SDKs name it either way, and LiteLLM's `close` is for sync streams only.
        methods = (getattr(reply, name, None) for name in ("close", "aclose"))
        if isinstance(reply, AsyncGenerator):
            await reply.aclose()
        elif close := next(filter(inspect.iscoroutinefunction, methods), None):
            await close()


async def only(chunk: Any) -> AsyncIterator[Any]:
    yield chunk
