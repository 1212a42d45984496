"""OpenAI's Chat Completions API, and the many servers that speak it."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, Protocol

from typing_extensions import Unpack

from .._base.extras import needs_extra
from .._base.warn import warn_caller
from ..types.content import Messages, SystemContentBlock
from ..types.tools import ToolChoice, ToolSpec, ToolUse
from ._chat.base import ChatModel, Chunks, chunks_of
from ._chat.caching import CACHE_FIELDS, openai_cache_fields
from ._chat.connection import BedrockMantleConfig, Connection
from ._chat.content import Json
from ._chat.errors import mapped_errors
from ._chat.format import OpenAIFormatModel
from ._chat.output import T, sole_message
from ._chat.refusals import chat_remedies
from ._chat.request import function_tools, tool_choice_field
from ._chat.steps import text_field
from ._chat.translator import Habits
from ._model_info import listed_facts
from ._older_sdks import fitted
from .model import BaseModelConfig, CacheConfig

with needs_extra("openai"):
    import openai

    from ._chat import direct

# A proxy may reach the same models through another API, where their limits on tools do not hold.
_DIRECT_HOST = re.compile(r"api\.openai\.com|bedrock-mantle\.[\w-]+\.api\.aws", re.IGNORECASE)


class Client(Protocol):
    """What is needed of a client that the user passes in."""

    @property
    def chat(self) -> Any: ...


class OpenAIModel(OpenAIFormatModel):
    """A model behind a Chat Completions endpoint.

    Example:
        model = OpenAIModel(model_id="gpt-4o", params={"temperature": 0.2})  # It reads OPENAI_API_KEY.
        agent = Agent(model=model)
    """

    class OpenAIConfig(BaseModelConfig, total=False):
        """Settings of a Chat Completions model.

        Attributes:
            model_id: The name of the model on the server.
            params: Further fields of every request. One that is None removes an optional field.
            stream: False asks for each reply in one piece.
            cache_config: Its key and its `ttl` are sent. The server chooses what to cache.
        """

        model_id: str
        params: dict[str, Any] | None
        stream: bool
        cache_config: CacheConfig | None

    _config_class: type = OpenAIConfig
    _habits = Habits(streams_first_call=True, requires_reply=True)
    _remedies_for = staticmethod(chat_remedies)

    def __init__(
        self,
        client: Client | None = None,
        client_args: dict[str, Any] | None = None,
        bedrock_mantle_config: BedrockMantleConfig | None = None,
        **model_config: Unpack[OpenAIConfig],
    ) -> None:
        """Set up the model. Nothing is sent until its first call.

        Args:
            client: A ready `openai.AsyncOpenAI` or a client like it. You close it, and keep it to one event loop.
            client_args: Keywords for `openai.AsyncOpenAI`, such as `api_key` and `base_url`.
            bedrock_mantle_config: Sends the requests to Amazon Bedrock, with a token made from AWS credentials.
            **model_config: The settings in `OpenAIConfig`.

        Raises:
            ValueError: Two of the arguments say how to connect.
        """
        super().__init__(model_config)
        self._connection = Connection(client, client_args, bedrock_mantle_config)
        self.client_args = client_args or {}

    @classmethod
    def format_request_message_tool_call(cls, tool_use: ToolUse, **kwargs: Any) -> Json:
        """Write a tool call. Gemini refuses one that comes back without the signature that it gave.

        Args:
            tool_use: The id, the name and the input of a call in the history.
            **kwargs: Accepted for subclasses, and not used.
        """
        call = super().format_request_message_tool_call(tool_use, **kwargs)
        if signature := tool_use.get("reasoningSignature"):
            call["extra_content"] = {"google": {"thought_signature": signature}}
        return call

    def format_request(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        tool_choice: ToolChoice | None = None,
        *,
        system_prompt_content: list[SystemContentBlock] | None = None,
        agent_metadata: Any = None,
        **kwargs: Any,
    ) -> Json:
        """Give the keywords for `chat.completions.create`.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            tool_choice: Whether the model has to call a tool, and which.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
            agent_metadata: Names the calling agent's session, from which a cache key is made.
            **kwargs: Accepted for subclasses, and not used.
        """
        params = self.config.get("params") or {}
        essentials = {
            "model": self._model_id,
            "messages": self.format_request_messages(
                messages, system_prompt, system_prompt_content=system_prompt_content
            ),
            "tools": function_tools(tool_specs),
            **tool_choice_field(tool_choice),
        }
        defaults = {"stream_options": {"include_usage": True}, **self._cache_fields(agent_metadata)}
        request = essentials | _given(defaults | params)
        request["stream"] = bool(self.config.get("stream", request.get("stream", True)))
        if not request["stream"]:
            request.pop("stream_options", None)
        return request

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        """Ask for an answer in the form of `output_model`. The last event holds it under "output".

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: The system prompt as text.
            **kwargs: Accepted for subclasses, and not used.

        Raises:
            ValueError: The model refused, or gave no such object.
        """
        request = self.format_request(prompt, system_prompt=system_prompt)
        request = {name: value for name, value in request.items() if name not in ("stream", "stream_options")}

        async def send(mended: Json) -> Any:
            async with self._get_client() as client:
                parse = client.beta.chat.completions.parse
                return await parse(**fitted(parse, mended, CACHE_FIELDS) | {"response_format": output_model})

        with mapped_errors(openai.APIError):
            message = sole_message(await self._send_mended(send, request, prompt))
        if not isinstance(message.parsed, output_model):
            raise ValueError(f"The model gave no {output_model.__name__}. {text_field(message, 'refusal')}".strip())
        yield {"output": message.parsed}

    @property
    def _provider_name(self) -> str | None:
        return self._connection.provider_name(self.client_args)

    def _get_client(self) -> AbstractAsyncContextManager[Any]:
        return self._connection.open(openai, self.client_args, self._model_id)

    def _cache_fields(self, agent_metadata: Any) -> Json:
        return openai_cache_fields(self.config.get("cache_config"), agent_metadata)

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        return self.format_request(
            messages,
            tool_specs,
            system_prompt,
            options["tool_choice"],
            # Many chat templates allow one system message only, so the joined text comes before its blocks.
            system_prompt_content=None if system_prompt else options.get("system_prompt_content"),
            agent_metadata=options.get("agent_metadata"),
        )

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self._get_client() as client:
            with mapped_errors(openai.APIError):
                create = client.chat.completions.create
                is_unwatched = direct.is_unwatched(client, create)
                is_streamed = request.get("stream", False)
                with _within_tool_limits(request, text_field(client, "base_url", "host")):
                    arguments = fitted(create, request, CACHE_FIELDS)
                    if is_unwatched:
                        arguments = direct.with_large_fields_as_they_are(arguments)
                    reply = await create(**arguments)
                # A subclass's `format_chunk` is handed the SDK's objects.
                if is_unwatched and is_streamed and type(self).format_chunk is ChatModel.format_chunk:
                    reply = direct.as_plain_json(reply, client)
                async with chunks_of(reply, is_streamed) as chunks:
                    yield chunks


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


@contextmanager
def _within_tool_limits(request: Json, host: str) -> Iterator[None]:
    """On this API some models take tools only with reasoning off, and some not at all."""
    model_id = request["model"]
    is_limited = request.get("tools") and _DIRECT_HOST.fullmatch(host)
    limit = listed_facts(model_id).get("chat_completions_tools") if is_limited else None
    if limit == "reasoningOff" and request.get("reasoning_effort") is None:
        request["reasoning_effort"] = "none"
        warn_caller(
            f"model_id=<{model_id}> | tools and reasoning exclude each other here, so sending reasoning_effort='none'. "
            "OpenAIResponsesModel allows both."
        )
    try:
        yield
    except openai.BadRequestError as error:
        if limit != "unsupported" or error.param != "reasoning_effort":
            raise
        advice = f"{error.message} To give {model_id} tools, switch to OpenAIResponsesModel."
        raise openai.BadRequestError(advice, response=error.response, body=error.body) from error
