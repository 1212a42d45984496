"""OpenAI's Responses API."""

import importlib.metadata
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, Protocol

from typing_extensions import Unpack

from .._base.extras import needs_extra
from ..types.content import Messages
from ..types.tools import ToolSpec
from ._chat.base import Chunks, CountingModel, Reader, chunks_of
from ._chat.caching import CACHE_FIELDS, LIFETIMES, openai_cache_fields
from ._chat.connection import BedrockMantleConfig, Connection
from ._chat.content import Json
from ._chat.errors import mapped_errors
from ._chat.output import T
from ._chat.request import function_spec, tool_choice_field
from ._chat.responses_input import REASONING_PROVIDER, Breakpoints, input_items, input_text, with_short_call_ids
from ._chat.responses_reader import FINAL_EVENTS, ResponsesReader
from ._chat.steps import field
from ._model_info import ModelCapabilities, ModelInfo, listed_facts
from ._older_sdks import fitted
from .model import BaseModelConfig, CacheConfig

with needs_extra("openai"):
    import anyio
    import openai

    from ._chat import direct

if importlib.metadata.version("openai").startswith(("0.", "1.")):
    raise ImportError("OpenAIResponsesModel requires openai>=2.0.0. Upgrade with: pip install -U openai")

logger = logging.getLogger(__name__)

_ENCRYPTED = "reasoning.encrypted_content"
_COUNTED_FIELDS = ("model", "input", "instructions", "tools")
_SECONDS_TO_END = 0.1


class Client(Protocol):
    """What is needed of a client that the user passes in."""

    @property
    def responses(self) -> Any: ...


class OpenAIResponsesModel(CountingModel):
    """A model behind a Responses endpoint.

    Example:
        model = OpenAIResponsesModel(model_id="gpt-5", params={"reasoning": {"effort": "low"}})
        agent = Agent(model=model)
    """

    class OpenAIResponsesConfig(BaseModelConfig, total=False):
        """Settings of a Responses model.

        Attributes:
            model_id: The name of the model on the server.
            params: Further fields of every request. Their `tools` are sent beside the agent's.
            stateful: The server stores the conversation, so each request holds only what is new.
            use_native_token_count: Has `count_tokens` ask the server, and not estimate.
            cache_config: Its key and `ttl` are sent, and breakpoints are placed for models that take them.
        """

        model_id: str
        params: dict[str, Any] | None
        stateful: bool
        use_native_token_count: bool
        cache_config: CacheConfig | None

    _config_class = OpenAIResponsesConfig

    def __init__(
        self,
        client_args: dict[str, Any] | None = None,
        bedrock_mantle_config: BedrockMantleConfig | None = None,
        *,
        client: Client | None = None,
        **model_config: Unpack[OpenAIResponsesConfig],
    ) -> None:
        """Set up the model. Nothing is sent until its first call.

        Args:
            client_args: Keywords for `openai.AsyncOpenAI`, such as `api_key` and `base_url`.
            bedrock_mantle_config: Sends the requests to Amazon Bedrock, with a token made from AWS credentials.
            client: A ready `openai.AsyncOpenAI` or a client like it. You close it, and keep it to one event loop.
            **model_config: The settings in `OpenAIResponsesConfig`.

        Raises:
            ValueError: Two of the arguments say how to connect.
        """
        super().__init__(model_config)
        self._connection = Connection(client, client_args, bedrock_mantle_config)
        self._refuse_reasoning: set[str] = set()
        self.client_args = client_args or {}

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
            ValueError: The model refused, or its reply was cut short.
        """
        request = self._request(prompt, None, system_prompt, {}) | {"text_format": output_model}
        with mapped_errors(openai.APIError):
            async with self._get_client() as client:
                reply = await self._send(client.responses.parse, request)
        if reply.output_parsed is None:
            raise ValueError(f"The model gave no {output_model.__name__}: it refused, or its reply was cut short.")
        yield {"output": reply.output_parsed}

    @property
    def _provider_name(self) -> str | None:
        return self._connection.provider_name(self.client_args)

    def _get_client(self) -> AbstractAsyncContextManager[Any]:
        return self._connection.open(openai, self.client_args, self._model_id)

    def _provider_info(self) -> ModelInfo:
        stateful = bool(self.config.get("stateful"))
        own = ModelCapabilities(stateful=stateful, reasoning_provider=REASONING_PROVIDER, server_side_summary=False)
        return ModelInfo(capabilities=own)

    def _reader(self, options: Json) -> Reader:
        return ResponsesReader(None if self.stateful else self._model_id, options.get("model_state"))

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        params = {name: value for name, value in (self.config.get("params") or {}).items() if name != "stream"}
        cache_config = self.config.get("cache_config")
        able = self.model_info.capabilities
        takes_breakpoints = able.prompt_caching == "cache_points"
        stateful = self.stateful
        breakpoints = _breakpoints(cache_config, options) if takes_breakpoints and "input" not in params else None
        cache_fields = openai_cache_fields(cache_config, options.get("agent_metadata"), breakpoints=takes_breakpoints)

        items = input_items(messages, None if stateful else self._model_id, breakpoints)
        if not stateful:  # A server that keeps the calls knows them by the ids that it gave.
            items = with_short_call_ids(items)
        request = {"model": self._model_id, "input": items, **cache_fields, **params, "store": stateful}
        _add_system_prompt(request, system_prompt, may_join_input=not stateful and "input" not in params)
        _add_tools(request, tool_specs, options.get("tool_choice"))
        _add_cache_options(request, cache_fields, explicit=breakpoints is not None and bool(items))
        if not stateful:
            _ask_for_reasoning(request)
        elif previous := (options.get("model_state") or {}).get("response_id"):
            request["previous_response_id"] = previous
        return _without_reasoning(request) if self._model_id in self._refuse_reasoning else request

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self._get_client() as client:
            with mapped_errors(openai.APIError):
                create = client.responses.create
                is_unwatched = direct.is_unwatched(client, create)
                reply = await self._send(create, request | {"stream": True}, is_unwatched)
                if is_unwatched:
                    reply = direct.as_plain_json(reply, client)
                async with chunks_of(reply) as events:
                    yield _up_to_the_final(events, keeps_connection=is_unwatched)

    async def _count(self, request: Json) -> int:
        counted = {name: value for name, value in request.items() if name in _COUNTED_FIELDS}
        async with self._get_client() as client:
            return int((await client.responses.input_tokens.count(**counted)).input_tokens)

    async def _send(self, method: Any, request: Json, is_unwatched: bool = False) -> Any:
        """Some servers refuse encrypted reasoning. That costs one failed request for each model id."""
        request = fitted(method, request, CACHE_FIELDS)
        arguments_for = direct.with_large_fields_as_they_are if is_unwatched else dict
        try:
            return await method(**arguments_for(request))
        except openai.BadRequestError as error:
            plain = _without_reasoning(request)
            reason = str(error).lower()
            blames_input = "reasoning" in reason and plain["input"] != request["input"]
            if plain == request or not ("encrypted" in reason or blames_input):
                raise
            logger.warning("The server refused earlier reasoning, so it is no longer sent: %s", error)
        self._refuse_reasoning.add(self._model_id)
        return await method(**arguments_for(plain))


async def _up_to_the_final(events: Chunks, keeps_connection: bool) -> AsyncIterator[Any]:
    events = aiter(events)
    async for event in events:
        yield event
        if field(event, "type") in FINAL_EVENTS:
            break
    if keeps_connection:
        # A connection is used again only if its body was read to the end. The reply is whole whatever happens here.
        with anyio.move_on_after(_SECONDS_TO_END), suppress(Exception):
            async for _ in events:
                pass


def _breakpoints(config: CacheConfig | None, options: Json) -> Breakpoints | None:
    if config is None or config.messages_ttl is False:
        return None
    ttl = {"ttl": config.messages_ttl} if config.messages_ttl in LIFETIMES else {}
    return Breakpoints({"mode": "explicit", **ttl}, options.get("dynamic_trailing_blocks", 0))


def _add_system_prompt(request: Json, text: str | None, may_join_input: bool) -> None:
    if text and may_join_input and listed_facts(request["model"]).get("system_prompt_placement") == "message":
        request["input"].insert(0, {"role": "developer", "content": [input_text(text)]})
    elif text:
        request["instructions"] = text


def _add_tools(request: Json, tool_specs: list[ToolSpec] | None, tool_choice: Any) -> None:
    if not tool_specs:
        return
    functions = [{"type": "function", **function_spec(spec)} for spec in tool_specs]
    request.update(tool_choice_field(tool_choice), tools=[*(request.get("tools") or ()), *functions])
    if tool_choice and "tool" in tool_choice:
        request["tool_choice"] = {"type": "function", "name": tool_choice["tool"]["name"]}


def _add_cache_options(request: Json, defaults: Json, explicit: bool) -> None:
    """Send them in `extra_body`, since older SDKs know no such keyword. The user's values win."""
    name = "prompt_cache_options"
    extra = request.get("extra_body") or {}
    layers = ({"mode": "explicit"} if explicit else None, defaults.get(name), request.pop(name, None), extra.get(name))
    if merged := {key: value for layer in layers for key, value in (layer or {}).items()}:
        request["extra_body"] = {**extra, name: merged}


def _ask_for_reasoning(request: Json) -> None:
    """With nothing stored, reasoning outlasts a tool call only in encrypted form. `include=None` opts out."""
    if (include := request.pop("include", ())) is not None:
        request["include"] = list(dict.fromkeys([*include, _ENCRYPTED]))


def _without_reasoning(request: Json) -> Json:
    plain = dict(request)
    if include := [name for name in plain.pop("include", None) or () if name != _ENCRYPTED]:
        plain["include"] = include
    if isinstance(plain["input"], list):
        plain["input"] = [item for item in plain["input"] if field(item, "type") != "reasoning"]
    return plain
