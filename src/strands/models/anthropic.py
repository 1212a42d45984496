"""Claude, through Anthropic's Messages API."""

import logging
import threading
from collections.abc import AsyncGenerator, Mapping
from contextlib import AsyncExitStack, aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from typing_extensions import Required, Unpack

from .._base.extras import needs_extra
from .._base.warn import warn_caller
from ..types.content import Messages, SystemContentBlock
from ..types.streaming import StreamEvent
from ..types.tools import ToolChoice, ToolSpec
from ._anthropic.compaction import compact
from ._anthropic.content import PROVIDER, READABLE_MIME_TYPES
from ._anthropic.events import stream_event
from ._anthropic.headers import COMPACTION_BETA as COMPACTION_BETA
from ._anthropic.headers import TURN_SCOPED_SYSTEM_BETA as TURN_SCOPED_SYSTEM_BETA
from ._anthropic.request import build_request
from ._cache_points import check_cache_config
from ._chat.content import Json
from ._ignored import review_settings
from ._mending import Rules, mend
from ._mending.rules import CLAUDE_IDS
from ._model_info import (
    ModelCapabilities,
    ModelInfo,
    configured_model_info,
    listed_info,
    with_known_limits,
)
from ._outgoing import adapt_messages, outgoing_message
from ._sdk_import import collector_paused
from ._structured import ask_for_output
from ._summarize import SummarizeResult, add_usage
from .model import BaseModelConfig, CacheConfig, CacheToolsConfig, Model, T

with needs_extra("anthropic"), collector_paused():
    import anthropic as anthropic  # Users' tests patch the SDK through this module.

    from ._anthropic.client import leaving_no_connection, open_client, provider_name
    from ._anthropic.reader import read_message
    from ._anthropic.recovery import Recovery, mapped_errors

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..agent.agent_metadata import AgentMetadata

logger = logging.getLogger(__name__)

_FALLBACK_MAX_TOKENS = 64_000
_RULES = Rules(
    call_ids=CLAUDE_IDS,
    claude=True,
    result_status=True,
    user_first=False,
    named_documents=False,
    user_only=frozenset({"image"}),
)
_COUNTED = ("model", "messages", "system", "tools", "extra_headers")


class AnthropicModel(Model):
    """A Claude model. Pass `client_args` for `anthropic.AsyncAnthropic`, or a `client` such as one for Vertex AI.

    A `client`, or an `http_client` in `client_args`, is yours to close. Otherwise sync calls keep their
    connections until the model is collected, and those of any other event loop close with that loop.

    Attributes:
        client: The SDK's async client.

    Example:
        model = AnthropicModel(model_id="claude-sonnet-4-6", max_tokens=2048)  # It reads ANTHROPIC_API_KEY.
        agent = Agent(model=model)
    """

    # Parts of the errors that mean a request is too long. Add to them for a gateway with other words.
    OVERFLOW_MESSAGES = {
        "prompt is too long",
        "input is too long",
        "exceeds context window",
        "context limit",
        "too much media",
        "too many images and documents",
        "exceeds the available context",  # llama.cpp's.
    }

    _supports_structured_output = True

    class AnthropicConfig(BaseModelConfig, total=False):
        """Settings of a Claude model.

        Attributes:
            model_id: The model's name, such as "claude-sonnet-4-6".
            cache_config: Where to put cache points, and how long their entries last.
            max_tokens: Defaults to the most that the model can write.
            params: Further arguments of `messages.stream`, such as `thinking`.
            anthropic_tools: Tools that Anthropic runs, such as web search.
            cache_tools: Deprecated in favour of `CacheConfig.tools_ttl`.
            use_native_token_count: Have `count_tokens` ask the service, and not estimate.
        """

        cache_config: CacheConfig | None
        cache_tools: str | CacheToolsConfig | None
        max_tokens: int
        model_id: Required[str]
        params: dict[str, Any] | None
        anthropic_tools: list[dict[str, Any]]
        use_native_token_count: bool

    def __init__(
        self, *, client: Any = None, client_args: dict[str, Any] | None = None, **model_config: Unpack[AnthropicConfig]
    ) -> None:
        """Make the client. Nothing is sent yet.

        Args:
            client: A ready async client of the `anthropic` package, in place of `client_args`.
            client_args: Keywords for `anthropic.AsyncAnthropic`, such as `api_key`.
            **model_config: The settings that `AnthropicConfig` lists.

        Raises:
            ValueError: Two arguments or settings contradict each other.
        """
        if client is not None and client_args:
            raise ValueError("Only one of 'client' or 'client_args' can apply. Pass those to your Anthropic client.")
        self.config: dict[str, Any] = {}
        self._configure(model_config)
        arguments = client_args or {}
        self.client: Any = open_client(arguments) if client is None else client
        self._owns_pool = client is None and not arguments.get("http_client")
        self._recovery = Recovery()

    def update_config(self, **model_config: Any) -> None:
        """Change some of the settings that `AnthropicConfig` lists. If the outcome is refused, none changes.

        Args:
            **model_config: The new values. An unknown name gives a warning.

        Raises:
            ValueError: The settings would contradict each other.
        """
        self._configure(model_config)

    def get_config(self) -> Any:
        """Return the settings, with the limits that are known for the model where they set none."""
        resolved = with_known_limits(self.config, "context_window_limit")
        limit = _max_tokens(self.config)
        return {**resolved, "max_tokens": _FALLBACK_MAX_TOKENS if limit is None else limit}

    @property
    def model_info(self) -> ModelInfo:
        known = listed_info(self.config.get("model_id")).capabilities
        here = ModelCapabilities(
            reasoning_provider=PROVIDER,
            accepted_mime_types=READABLE_MIME_TYPES,
            temporary_messages=known.temporary_messages,
        )
        return ModelInfo.merge(super().model_info, ModelInfo(capabilities=here), self.config.get("model_info"))

    def format_request(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        tool_choice: ToolChoice | None = None,
        dynamic_trailing_blocks: int = 0,
        *,
        system_prompt_content: list[SystemContentBlock] | None = None,
    ) -> dict[str, Any]:
        """Give the arguments of `messages.stream`. A subclass may override this.

        Args:
            messages: The conversation. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            tool_choice: Whether the model must call a tool, and which.
            dynamic_trailing_blocks: How many blocks at the end of the last user message change with each call. The
                cache point goes ahead of them.
            system_prompt_content: The system prompt as blocks of text and cache points. It replaces `system_prompt`.

        Raises:
            TypeError: The last user message has a block that Anthropic has no form for.
        """
        config = self.get_config()
        able = self.model_info.capabilities
        system = system_prompt_content or system_prompt
        request = build_request(
            config, able, self.client, messages, tool_specs, system, tool_choice, dynamic_trailing_blocks
        )
        return request if self._owns_pool else leaving_no_connection(request)

    def format_chunk(self, event: dict[str, Any]) -> StreamEvent:
        """Make a stream event of one of the API's events, given as a dict.

        Args:
            event: An event of the Messages API, whose "type" is one such as "content_block_delta".
        """
        return stream_event(event, self.config["model_id"])

    async def stream(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        *,
        tool_choice: ToolChoice | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
        structured_output_model: "type[BaseModel] | None" = None,
        **kwargs: Any,
    ) -> AsyncGenerator[StreamEvent, None]:
        history = mend(messages, _RULES)

        def write(choice: ToolChoice | None) -> Json:
            trailing = kwargs.get("dynamic_trailing_blocks", 0)
            return self.format_request(
                history, tool_specs, system_prompt, choice, trailing, system_prompt_content=system_prompt_content
            )

        with mapped_errors(self.OVERFLOW_MESSAGES):
            async with AsyncExitStack() as stack:
                send = partial(self._recovery.send, self.client, stack)
                if structured_output_model is None:
                    reply = await send(write(tool_choice))
                else:
                    reply = await self._recovery.send_for_output(
                        self, send, write, tool_choice, structured_output_model
                    )
                async for event in await stack.enter_async_context(aclosing(read_message(reply, send))):
                    yield self.format_chunk(event)

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        async with aclosing(ask_for_output(self, output_model, prompt, system_prompt, **kwargs)) as events:
            async for event in events:
                yield event

    async def count_tokens(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
    ) -> int:
        """Ask Anthropic if `use_native_token_count` is set. Otherwise, or if that fails, estimate.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
        """
        if self.config.get("use_native_token_count"):
            try:
                sent = self.format_request(
                    mend(messages, _RULES), tool_specs, system_prompt, system_prompt_content=system_prompt_content
                )
                count = await self.client.messages.count_tokens(
                    **{name: sent[name] for name in _COUNTED if name in sent}
                )
                return int(count.input_tokens)
            except Exception as error:
                logger.debug("Anthropic did not count the tokens, so they are estimated: %s", error)
        return await super().count_tokens(messages, tool_specs, system_prompt, system_prompt_content)

    async def summarize(
        self,
        messages: Messages,
        *,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
        instructions: str | None = None,
        cancel_signal: threading.Event | None = None,
        agent_metadata: "AgentMetadata | None" = None,
        **kwargs: Any,
    ) -> SummarizeResult:
        """Have the server compact the messages if the model can. Otherwise, or if that fails, ask for a summary.

        Args:
            messages: What to condense.
            tool_specs: The conversation's tools.
            system_prompt: Its system prompt as text.
            system_prompt_content: Its system prompt as blocks.
            instructions: What the summary should keep, in place of the built-in request.
            cancel_signal: Set when the caller no longer wants the summary.
            agent_metadata: Names the calling agent's session.
            **kwargs: Accepted, and not used.
        """
        setting: Json = {
            "tool_specs": tool_specs,
            "system_prompt": system_prompt,
            "system_prompt_content": system_prompt_content,
        }
        compacted = SummarizeResult()
        if self.model_info.capabilities.server_side_summary and not (cancel_signal and cancel_signal.is_set()):
            sent, trailing = adapt_messages([outgoing_message(message) for message in messages], self)
            request = self.format_request(mend(sent, _RULES), dynamic_trailing_blocks=trailing, **setting)
            compacted = await compact(self.client, request, instructions)
        if compacted.content:
            return compacted
        asked = await super().summarize(
            messages, instructions=instructions, cancel_signal=cancel_signal, agent_metadata=agent_metadata, **setting
        )
        return SummarizeResult(asked.content, add_usage(compacted.usage, asked.usage))

    @property
    def _provider_name(self) -> str | None:
        return provider_name(self.client)

    def _configure(self, changes: Mapping[str, Any]) -> None:
        """If the outcome is refused, no setting changes."""
        review_settings(changes, self.AnthropicConfig)
        config = {**self.config, **changes}
        check_cache_config(config)
        if any("input_schema" in tool for tool in config.get("anthropic_tools") or ()):
            raise ValueError("anthropic_tools should not contain function tool definitions. Give them to the Agent.")
        if _max_tokens(config) is None and not {"model_id", "max_tokens"}.isdisjoint(changes):
            warn_caller(
                f"This model's output limit is unknown, so max_tokens is {_FALLBACK_MAX_TOKENS}. Set it to be sure."
            )
        self.config.update(changes)


def _max_tokens(config: Mapping[str, Any]) -> int | None:
    """Give the limit that is sent. The API demands one, so None counts as not set."""
    chosen = (config.get("params") or {}).get("max_tokens"), config.get("max_tokens")
    return next(
        (limit for limit in chosen if limit is not None), configured_model_info(config).limits.max_output_tokens
    )
