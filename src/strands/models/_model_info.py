"""What a model can do and how much it takes. A field that is None is unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypeVar, cast

PromptCaching: TypeAlias = Literal["unsupported", "auto", "cache_points"]
ChatCompletionsTools: TypeAlias = Literal["reasoningOff", "unsupported"]
SystemPromptPlacement: TypeAlias = Literal["message"]

DEFAULT_CONTEXT_WINDOW_LIMIT = 200_000

_Config = TypeVar("_Config", bound=Mapping[str, Any])


@dataclass(frozen=True, kw_only=True)
class ModelCapabilities:
    """Features of a model, as reached through one provider.

    Attributes:
        stateful: The provider keeps the conversation.
        prompt_caching: Whether prefixes are cached unasked ("auto") or where the request marks them.
        forced_tool_choice: A request can demand a tool call.
        native_structured_output: A request can demand JSON of a given schema.
        server_side_summary: The provider writes and reads `summary` blocks itself.
        temporary_messages: The provider takes `injected` blocks as they are.
        reasoning_provider: Reasoning tagged with this provider can be sent back whole.
        accepted_mime_types: The media that the model reads; "image/*" stands for a whole kind.
    """

    stateful: bool | None = None
    prompt_caching: PromptCaching | None = None
    forced_tool_choice: bool | None = None
    native_structured_output: bool | None = None
    server_side_summary: bool | None = None
    temporary_messages: bool | None = None
    reasoning_provider: str | None = None
    accepted_mime_types: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class ModelLimits:
    """Sizes, in tokens."""

    context_window: int | None = None
    max_output_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """A model's capabilities and limits."""

    capabilities: ModelCapabilities = ModelCapabilities()
    limits: ModelLimits = ModelLimits()

    @classmethod
    def merge(cls, *parts: "ModelInfo | None") -> "ModelInfo":
        """Lay the parts over each other: for each field, the last part that knows it wins."""
        capabilities: dict[str, Any] = {}
        limits: dict[str, Any] = {}
        for part in parts:
            if isinstance(part, ModelInfo):
                capabilities.update(_known(part.capabilities))
                limits.update(_known(part.limits))
            elif part is not None:
                raise TypeError(f"model_info must be a ModelInfo, not {type(part).__name__}")
        return cls(capabilities=ModelCapabilities(**capabilities), limits=ModelLimits(**limits))

    def accepts(self, mime_type: str) -> bool:
        """Tell whether the model reads a kind of media. When that is unknown, it is worth trying."""
        patterns = self.capabilities.accepted_mime_types
        if patterns is None:
            return True
        wanted = mime_type.partition(";")[0].strip().lower()
        return any(pattern.lower() in (wanted, wanted.partition("/")[0] + "/*") for pattern in patterns)


SERVER_SIDE_SUMMARY_OFF = ModelInfo(capabilities=ModelCapabilities(server_side_summary=False))


def lookup_model_info(model_id: object) -> ModelInfo:
    """Look a model up in the catalog, whatever region, vendor prefix or version its id carries."""
    return _catalog_info(model_id if isinstance(model_id, str) else "")


def lookup_chat_completions_tools(model_id: str) -> ChatCompletionsTools | None:
    """Tell what limits a model's tool use over OpenAI's Chat Completions API, if anything does."""
    return _facts(model_id).get("chat_completions_tools")


def lookup_system_prompt_placement(model_id: str) -> SystemPromptPlacement | None:
    """Give "message" for a model that wants its system prompt among the messages."""
    return _facts(model_id).get("system_prompt_placement")


def configured_model_info(config: Any) -> ModelInfo:
    """Combine the catalog with a model's settings, which may be a dict or any object."""
    read: Any = config.get if isinstance(config, dict) else lambda name: getattr(config, name, None)
    model_id, window, override = read("model_id"), read("context_window_limit"), read("model_info")
    info = _base_info(model_id if isinstance(model_id, str) else "", window)
    return info if override is None else ModelInfo.merge(info, override)


def resolve_config_metadata(config: _Config, model_id: str) -> _Config:
    """Return the settings with the model's `context_window_limit`, if they lack one and it is known."""
    window = None if "context_window_limit" in config else _limits(config, model_id).context_window
    return config if window is None else cast(_Config, {**config, "context_window_limit": window})


def resolve_max_tokens(config: Mapping[str, Any], model_id: str) -> int | None:
    """Give the configured `max_tokens`, even None, or else the most that the model can write."""
    limit: int | None = config["max_tokens"] if "max_tokens" in config else _limits(config, model_id).max_output_tokens
    return limit


def _limits(config: Mapping[str, Any], model_id: str) -> ModelLimits:
    info, override = lookup_model_info(model_id), config.get("model_info")
    return (info if override is None else ModelInfo.merge(info, override)).limits


def _known(section: ModelCapabilities | ModelLimits) -> dict[str, Any]:
    return {name: value for name, value in vars(section).items() if value is not None}


def _facts(model_id: str) -> Mapping[str, Any]:
    if not model_id:
        return {}
    from ._catalog import facts_about

    return facts_about(model_id)


@lru_cache(maxsize=256)
def _catalog_info(model_id: str) -> ModelInfo:
    facts = _facts(model_id)
    return ModelInfo(
        capabilities=ModelCapabilities(**{name: facts.get(name) for name in ModelCapabilities.__dataclass_fields__}),
        limits=ModelLimits(**{name: facts.get(name) for name in ModelLimits.__dataclass_fields__}),
    )


@lru_cache(maxsize=256)
def _base_info(model_id: str, window: int | None) -> ModelInfo:
    # Temporary messages need a provider that can send them, and that provider turns them back on.
    own = ModelInfo(capabilities=ModelCapabilities(temporary_messages=False), limits=ModelLimits(context_window=window))
    return ModelInfo.merge(_catalog_info(model_id), own)
