"""Google's Gemini models, through the Developer API or Vertex AI."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from typing_extensions import Required, Unpack

from .._base.extras import needs_extra
from ..types.content import Messages, SystemContentBlock
from ..types.streaming import StreamEvent
from ..types.tools import ToolSpec
from ._chat.base import ChatModel, Chunks, chunks_of
from ._chat.content import Json
from ._chat.kept_clients import KeptClient, kept_client
from ._chat.steps import Step, field
from ._gemini.response import PROVIDER, Reader, stream_event
from ._model_info import ModelCapabilities, ModelInfo
from .model import BaseModelConfig, T

with needs_extra("gemini"):
    import google.genai as genai  # `from google import …` raises another error when other Google packages are there.

    from ._gemini.errors import mapped_errors
    from ._gemini.request import contents, generation_config, with_mixed_tools_allowed

logger = logging.getLogger(__name__)

_PROVIDER_INFO = ModelInfo(capabilities=ModelCapabilities(server_side_summary=False, reasoning_provider=PROVIDER))


class GeminiModel(ChatModel):
    """A Gemini model.

    Example:
        model = GeminiModel(model_id="gemini-2.5-flash", client_args={"api_key": key}, params={"temperature": 0.2})
        agent = Agent(model=model)
    """

    _provider_name = PROVIDER

    class GeminiConfig(BaseModelConfig, total=False):
        """Settings of a Gemini model.

        Attributes:
            model_id: The name of the model, such as "gemini-2.5-flash".
            params: Fields of `genai.types.GenerateContentConfig`.
            gemini_tools: Tools that Google runs, such as search and code execution.
            use_native_token_count: Have `count_tokens` ask the service, and not estimate.
        """

        model_id: Required[str]
        params: dict[str, Any]
        gemini_tools: list[genai.types.Tool]
        use_native_token_count: bool

    _config_class = GeminiConfig

    def __init__(
        self,
        *,
        client: genai.Client | None = None,
        client_args: dict[str, Any] | None = None,
        **model_config: Unpack[GeminiConfig],
    ) -> None:
        """Set up the model. Nothing is sent until its first call.

        Args:
            client: A ready `genai.Client`, which you close.
            client_args: Keywords for `genai.Client`, such as `api_key` or `vertexai`.
            **model_config: The settings in `GeminiConfig`.

        Raises:
            ValueError: Both `client` and `client_args` are given, or `gemini_tools` holds a function.
        """
        if client is not None and client_args:
            raise ValueError("Only one of 'client' or 'client_args' can apply. Pass those to your genai.Client.")
        _check_built_in_tools(model_config)
        super().__init__(model_config)
        self._custom_client = client
        self.client_args = client_args or {}

    def update_config(self, **model_config: Any) -> None:
        _check_built_in_tools(model_config)
        super().update_config(**model_config)

    def format_chunk(self, event: Step, **kwargs: Any) -> StreamEvent:
        return stream_event(event)

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        """Ask for an answer in the form of `output_model`. The last event holds it under "output".

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: The system prompt as text.
            **kwargs: Accepted for subclasses, and not used.
        """
        shape: Json = {"response_mime_type": "application/json", "response_schema": output_model.model_json_schema()}
        config = generation_config(self.config, None, system_prompt, **shape)
        async with self._client() as client:
            reply = await client.aio.models.generate_content(**self._conversation(prompt), config=config)
        yield {"output": output_model.model_validate(reply.parsed)}

    async def count_tokens(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
    ) -> int:
        """With `use_native_token_count` the service counts the messages. The rest is always an estimate.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
        """
        counted = await self._count(messages) if self.config.get("use_native_token_count") else None
        uncounted = messages if counted is None else []
        return (counted or 0) + await super().count_tokens(uncounted, tool_specs, system_prompt, system_prompt_content)

    async def _count(self, messages: Messages) -> int | None:
        try:
            async with self._client() as client:
                return int((await client.aio.models.count_tokens(**self._conversation(messages))).total_tokens)
        except Exception as error:
            logger.debug("Gemini did not count the tokens, so they are estimated: %s", error)
            return None

    def _provider_info(self) -> ModelInfo:
        return _PROVIDER_INFO

    def _conversation(self, messages: Messages) -> Json:
        return {"model": self._model_id, "contents": contents(messages, self._model_id)}

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        config = generation_config(self.config, tool_specs, system_prompt, options["tool_choice"])
        return {**self._conversation(messages), "config": config}

    def _reader(self, options: Json) -> Reader:
        return Reader(self._model_id)

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self._client() as client:
            if not client.vertexai:
                request = {**request, "config": with_mixed_tools_allowed(request["config"])}
            async with chunks_of(await client.aio.models.generate_content_stream(**request)) as chunks:
                yield chunks

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        with mapped_errors():
            if self._custom_client is not None:
                yield self._custom_client
                return
            # An `HttpOptions` object may be changed in place, so it is its fields that are compared.
            arguments = [self.client_args, dict(self.client_args.get("http_options") or {})]
            async with kept_client("google", genai.Client, arguments, self._build_client) as client:
                yield client

    async def _build_client(self, kept: KeptClient) -> Any:
        client = genai.Client(**self.client_args)
        kept.closer.callback(client.close)
        kept.closer.push_async_callback(client.aio.aclose)
        return client


def _check_built_in_tools(config: Mapping[str, Any]) -> None:
    if any(field(tool, "function_declarations") for tool in config.get("gemini_tools") or ()):
        raise ValueError("gemini_tools should not contain FunctionDeclarations. Pass functions to Agent(tools=…).")
