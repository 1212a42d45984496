"""The interface that every model provider implements."""

import abc
import threading
import warnings
from collections.abc import AsyncGenerator, AsyncIterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from typing_extensions import TypedDict

from .._base.overrides import ChecksOverrides
from ..types.content import Messages, SystemContentBlock
from ..types.tools import ToolChoice, ToolSpec
from ._model_info import DEFAULT_CONTEXT_WINDOW_LIMIT, ModelInfo, configured_model_info
from ._tokens import estimate_tokens

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..agent.agent_metadata import AgentMetadata
    from ..types.streaming import StreamEvent
    from ._summarize import SummarizeResult

T = TypeVar("T", bound="BaseModel")


class BaseModelConfig(TypedDict, total=False):
    """Settings that every provider takes. Both override what is known about the model id.

    Attributes:
        context_window_limit: How many tokens the model can take in.
        model_info: Its limits and capabilities. A context window given here wins over `context_window_limit`.
    """

    context_window_limit: int | None
    model_info: ModelInfo | None


@dataclass
class CacheConfig:
    """Where a provider puts cache points, and how long they live.

    A request is cached in the order tools, system prompt, messages. Each section's setting is False for no point,
    True or None for a point that lives for `ttl`, or a duration of its own. No section may outlive an earlier one.

    Attributes:
        strategy: "auto" places points if the model is known to take them; "anthropic" always does.
        ttl: The default duration, such as "5m" or "1h". None leaves it to the provider.
        system_prompt_ttl: The setting for the system prompt.
        cache_key: For providers that route by key. None derives one from the session, and False sends none.
        tools_ttl: The setting for the tools.
        messages_ttl: The setting for the messages.
    """

    strategy: Literal["auto", "anthropic"] = "auto"
    ttl: str | None = None
    system_prompt_ttl: bool | str = True
    cache_key: str | Literal[False] | None = None
    tools_ttl: bool | str | None = None
    messages_ttl: bool | str | None = None

    def __post_init__(self) -> None:
        from ._cache_points import plan_cache

        plan_cache(self)


@dataclass
class CacheToolsConfig:
    """A value of the deprecated `cache_tools` setting. `CacheConfig.tools_ttl` replaces it.

    Attributes:
        type: The provider's name for the kind of cache point.
        ttl: How long it lives, such as "5m". None leaves it to the provider.
    """

    type: str = "default"
    ttl: str | None = None


class Model(ChecksOverrides, abc.ABC):
    """A language model. Implement the four abstract methods to add a provider."""

    # True for a provider whose `stream` can itself hold the answer to a `structured_output_model`.
    _supports_structured_output: bool = False

    @abc.abstractmethod
    def get_config(self) -> Any:
        """Return the settings, usually as a dict with a `model_id`."""

    @abc.abstractmethod
    def update_config(self, **model_config: Any) -> None:
        """Change some settings and keep the rest.

        Args:
            **model_config: The new values, under the names that the provider's constructor takes.
        """

    @abc.abstractmethod
    def stream(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        *,
        tool_choice: ToolChoice | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
        invocation_state: dict[str, Any] | None = None,
        model_state: dict[str, Any] | None = None,
        dynamic_trailing_blocks: int = 0,
        cancel_signal: threading.Event | None = None,
        agent_metadata: "AgentMetadata | None" = None,
        structured_output_model: "type[BaseModel] | None" = None,
        **kwargs: Any,
    ) -> "AsyncIterable[StreamEvent]":
        """Yield one response as chunks.

        The messages and tool specs are the agent's own: do not change them. The caller may close or cancel the
        stream at any await, so release connections in `finally`.

        Args:
            messages: The conversation so far.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            tool_choice: Whether the model has to call a tool, and which.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
            invocation_state: What the caller shares with hooks and tools. It is not meant for the model.
            model_state: A dict for the provider's own use, which is saved with the session.
            dynamic_trailing_blocks: How many blocks at the end of the latest user message differ from call to
                call, and so must stay behind any cache point.
            cancel_signal: Set when the caller no longer wants the answer.
            agent_metadata: Names the calling agent's session, for providers that cache by key.
            structured_output_model: A schema for the reply. Only providers that can enforce one are given it.
            **kwargs: Accept and pass over arguments that later releases may add.

        Raises:
            ModelThrottledException: The call should be tried again later.
            ContextWindowOverflowException: The request is too long.
        """

    @abc.abstractmethod
    def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        """Yield any progress events, and last `{"output": <an instance of output_model>}`.

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: Instructions for this call.
            **kwargs: Options for the provider.
        """

    @property
    def model_info(self) -> ModelInfo:
        """What is known about the configured model id, overlaid with the settings."""
        return configured_model_info(self.get_config())

    @property
    def stateful(self) -> bool:
        """Whether the provider keeps the conversation, so that the agent must not send it again."""
        return bool(self.model_info.capabilities.stateful)

    @property
    def context_window_limit(self) -> int | None:
        """The size of the context window in tokens, if it is known."""
        return self.model_info.limits.context_window

    def estimate_utilization(self, input_tokens: int) -> float:
        """Give the share of the context window that so many tokens fill. It can pass 1.

        Args:
            input_tokens: The size of a request, as `count_tokens` gives it.
        """
        if window := self.context_window_limit:
            return input_tokens / window
        warnings.warn(
            f"context_window_limit is not set on the model, so {DEFAULT_CONTEXT_WINDOW_LIMIT} tokens are assumed. "
            "Pass it to the model to get a true figure.",
            stacklevel=1,  # One fixed place, so that it shows once and not once for each caller.
        )
        return input_tokens / DEFAULT_CONTEXT_WINDOW_LIMIT

    async def count_tokens(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
    ) -> int:
        """Estimate a request's input tokens from its length. Providers with a real counter override this.

        Args:
            messages: The conversation.
            tool_specs: The tools on offer.
            system_prompt: The system prompt as text.
            system_prompt_content: The system prompt as blocks, which wins over the text.
        """
        return estimate_tokens(messages, tool_specs, system_prompt, system_prompt_content)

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
    ) -> "SummarizeResult":
        """Condense the messages into a `summary` block. The content is empty if the model wrote none.

        Pass the conversation's own tools and system prompt, so that the request can be served from its cache.

        Args:
            messages: What to condense.
            tool_specs: The conversation's tools.
            system_prompt: Its system prompt as text.
            system_prompt_content: Its system prompt as blocks.
            instructions: What the summary should keep, in place of the built-in request.
            cancel_signal: Set when the caller no longer wants the summary.
            agent_metadata: Names the calling agent's session.
            **kwargs: For providers that override this method.
        """
        from ._summarize import summarize_by_asking

        return await summarize_by_asking(
            self,
            messages,
            tool_specs,
            system_prompt,
            instructions,
            system_prompt_content=system_prompt_content,
            cancel_signal=cancel_signal,
            agent_metadata=agent_metadata,
        )
