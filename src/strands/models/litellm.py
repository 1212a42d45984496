"""Any model that LiteLLM can reach."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from typing_extensions import Unpack

from .._base.extras import needs_extra

with needs_extra("litellm"):
    import litellm
    from litellm.exceptions import ContextWindowExceededError, RateLimitError
    from litellm.utils import supports_response_schema

from .._base.warn import warn_caller
from ..tools.structured_output import convert_pydantic_to_tool_spec
from ..types.content import ContentBlock, Messages, SystemContentBlock
from ..types.exceptions import ContextWindowOverflowException, ModelThrottledException
from ..types.streaming import StreamEvent
from ..types.tools import ToolChoice, ToolChoiceAnyDict, ToolResult, ToolSpec, ToolUse
from ._cache_points import KEEP, mark_messages, mark_system, plan_cache, tidy_points
from ._chat.base import Chunks, chunks_of
from ._chat.caching import key_field
from ._chat.content import Json, file_part, image_part, text_part, thinking_part, video_part
from ._chat.errors import mapped_errors
from ._chat.litellm_marks import fold_points, with_mark_of, with_mark_on_last_part, within_mark_limit
from ._chat.litellm_pool import hang_up_when_the_loop_ends
from ._chat.litellm_route import Route, route_of
from ._chat.output import T, from_text, from_tool_call
from ._chat.refusals import with_thinking_blocks
from ._chat.steps import Step, field, text_field
from ._chat.translator import Habits
from ._model_info import ModelCapabilities, ModelInfo
from .model import BaseModelConfig, CacheConfig
from .openai import OpenAIModel

_PROXY = "litellm_proxy/"
_SIGNED = "__thought__"  # LiteLLM carries Gemini's thought signature in the id of a call, behind this.
_KEY = "prompt_cache_key"
_ANY_TOOL: ToolChoiceAnyDict = {"any": {}}
_REQUEST_OPTIONS = ("system_prompt_content", "agent_metadata", "dynamic_trailing_blocks")


class LiteLLMModel(OpenAIModel):
    """A model named as LiteLLM names it, such as "anthropic/claude-sonnet-4-5".

    Example:
        model = LiteLLMModel(model_id="anthropic/claude-sonnet-4-5", params={"max_tokens": 2048})
        agent = Agent(model=model)
    """

    class LiteLLMConfig(BaseModelConfig, total=False):
        """Settings of a model that LiteLLM reaches.

        Attributes:
            model_id: LiteLLM's name for the model, usually with its provider in front.
            params: Further fields of every request.
            stream: False asks for each reply in one piece.
            cache_config: Places cache points for Claude. Other backends get its key, if they take one.
        """

        model_id: str
        params: dict[str, Any] | None
        stream: bool
        cache_config: CacheConfig | None

    _config_class = LiteLLMConfig
    _provider_name = "litellm"
    _label = "LiteLLM"
    _habits = Habits()
    _converters = {"image": image_part, "document": file_part, "video": video_part, "reasoningContent": thinking_part}

    def __init__(self, client_args: dict[str, Any] | None = None, **model_config: Unpack[LiteLLMConfig]) -> None:
        """Set up the model.

        Args:
            client_args: Further keywords for `litellm.acompletion`, such as `api_key` or `use_litellm_proxy`.
            **model_config: The settings in `LiteLLMConfig`.
        """
        super().__init__(client_args=client_args)
        self.update_config(**model_config)

    def update_config(self, **model_config: Any) -> None:
        super().update_config(**model_config)
        if self.client_args.get("use_litellm_proxy") and "model_id" in self.config:
            self.config["model_id"] = _PROXY + self._model_id.removeprefix(_PROXY)

    @classmethod
    def format_request_message_content(cls, content: ContentBlock, **kwargs: Any) -> Json:
        return with_mark_of(content, super().format_request_message_content(content, **kwargs))

    @classmethod
    def format_request_tool_message(cls, tool_result: ToolResult, **kwargs: Any) -> Json:
        return with_mark_of(tool_result, super().format_request_tool_message(tool_result, **kwargs))

    @classmethod
    def format_request_messages(
        cls,
        messages: Messages,
        system_prompt: str | None = None,
        *,
        system_prompt_content: list[SystemContentBlock] | None = None,
        **kwargs: Any,
    ) -> list[Json]:
        written = super().format_request_messages(
            fold_points(messages), system_prompt, system_prompt_content=system_prompt_content, **kwargs
        )
        return [with_mark_on_last_part(message) for message in written]

    @classmethod
    def format_request_message_tool_call(cls, tool_use: ToolUse, **kwargs: Any) -> Json:
        call = super().format_request_message_tool_call(tool_use, **kwargs)
        call.pop("extra_content", None)
        if (signature := tool_use.get("reasoningSignature")) and _SIGNED not in call["id"]:
            call["id"] += _SIGNED + signature
        return call

    def format_chunk(self, event: Step, **kwargs: Any) -> StreamEvent:
        chunk = super().format_chunk(event, **kwargs)
        if call := field(chunk, "contentBlockStart", "start", "toolUse"):
            signature = text_field(event, "data", "provider_specific_fields", "thought_signature")
            if signature := signature or text_field(call, "toolUseId").partition(_SIGNED)[2]:
                call["reasoningSignature"] = signature
        return chunk

    def format_request(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        tool_choice: ToolChoice | None = None,
        *,
        system_prompt_content: list[SystemContentBlock] | None = None,
        agent_metadata: Any = None,
        dynamic_trailing_blocks: int = 0,
        **kwargs: Any,
    ) -> Json:
        """Give the keywords for `litellm.acompletion`, apart from `client_args`.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            tool_choice: Whether the model has to call a tool, and which.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
            agent_metadata: Names the calling agent's session, from which a cache key is made.
            dynamic_trailing_blocks: How many blocks at the end of the last user message change with each call. The
                cache point goes ahead of them.
            **kwargs: Accepted for subclasses, and not used.
        """
        system = system_prompt_content or ([{"text": system_prompt}] if system_prompt else [])
        config = self.config.get("cache_config")
        takes_points = self._takes_points()
        plan = plan_cache(config) if config and takes_points else None
        avoid_documents = not self._route.marks_documents
        if takes_points:
            messages = tidy_points(messages, plan.messages.ttl if plan else KEEP, avoid_documents)
        else:
            messages = [{**m, "content": [b for b in m["content"] if "cachePoint" not in b]} for m in messages]
        if plan:
            system = mark_system(system, plan.system)
            messages = mark_messages(messages, plan.messages, dynamic_trailing_blocks, avoid_documents)

        request = super().format_request(
            messages,
            tool_specs,
            system_prompt,
            tool_choice,
            system_prompt_content=system,
            agent_metadata=agent_metadata,
        )
        return within_mark_limit(request, plan) if takes_points else request

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        """Use the backend's own schema support, or else make it call a tool.

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: The system prompt as text.
            **kwargs: Accepted for subclasses, and not used.
        """
        if supports_response_schema(self._model_id):
            written = self.format_request(prompt, system_prompt=system_prompt)
            request = {"model": written["model"], "messages": written["messages"], "response_format": output_model}
            read = from_text
        else:
            spec = convert_pydantic_to_tool_spec(output_model)
            request = self.format_request(prompt, [spec], system_prompt, _ANY_TOOL) | {"stream": False}
            request.pop("stream_options", None)
            read = from_tool_call
        with _mapped_errors():
            reply = await self._send_mended(self._complete, request, prompt)
        yield {"output": read(output_model, reply)}

    @classmethod
    def _system_messages(cls, blocks: list[SystemContentBlock]) -> list[Json]:
        folded = fold_points([{"content": blocks}])[0]["content"]
        parts = [with_mark_of(block, text_part(block["text"])) for block in folded if "text" in block]
        return [{"role": "system", "content": parts}] if parts else []

    @property
    def _route(self) -> Route:
        return route_of(self.config.get("model_id", ""), self.client_args.get("custom_llm_provider"))

    def _provider_info(self) -> ModelInfo:
        return ModelInfo(capabilities=ModelCapabilities(prompt_caching=self._route.caching, server_side_summary=False))

    def _takes_points(self) -> bool:
        caching = self.model_info.capabilities.prompt_caching
        if field(self.config, "cache_config", "strategy") != "anthropic" or caching in ("cache_points", "unsupported"):
            return caching == "cache_points"
        return self._route.may_be_claude and (caching is None or self._route.is_claude)

    def _cache_fields(self, agent_metadata: Any) -> Json:
        config = self.config.get("cache_config")
        takes_points = self._takes_points()
        fields = key_field(config, agent_metadata) if takes_points else super()._cache_fields(agent_metadata)
        allowed = _KEY in (self.client_args.get("allowed_openai_params") or ())
        if _KEY in fields and not allowed and (takes_points or self._refuses_key()):
            del fields[_KEY]
            if field(config, "cache_key"):
                warn_caller(f"cache_config.cache_key has no effect on {self._model_id}: LiteLLM cannot send it there.")
        return fields

    def _refuses_key(self) -> bool:
        """LiteLLM fails a call over a parameter that it knows and the backend does not take."""
        with_defaults = field(litellm, "constants", "DEFAULT_CHAT_COMPLETION_PARAM_VALUES") or ()
        if _KEY not in (*litellm.OPENAI_CHAT_COMPLETION_PARAMS, *with_defaults):
            return False
        provider = self.client_args.get("custom_llm_provider")
        taken = litellm.get_supported_openai_params(model=self._model_id, custom_llm_provider=provider)
        return taken is not None and _KEY not in taken

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        passed = {name: options[name] for name in _REQUEST_OPTIONS if name in options}
        request = self.format_request(messages, tool_specs, system_prompt, options["tool_choice"], **passed)
        return with_thinking_blocks(request, messages) if self._route.is_claude else request

    async def _complete(self, request: Json) -> Any:
        await hang_up_when_the_loop_ends()
        return await litellm.acompletion(**self.client_args | request)

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        with _mapped_errors():
            reply = await self._complete(request)
            async with chunks_of(reply, request["stream"]) as chunks:
                yield chunks


@contextmanager
def _mapped_errors() -> Iterator[None]:
    """LiteLLM sorts the errors of every backend into types of its own."""
    try:
        with mapped_errors():
            yield
    except RateLimitError as error:
        raise ModelThrottledException(str(error)) from error
    except ContextWindowExceededError as error:
        raise ContextWindowOverflowException(str(error)) from error
