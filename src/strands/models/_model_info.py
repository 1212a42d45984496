"""What a model can do and how much it takes. A field that is None is unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypeVar, cast

PromptCaching: TypeAlias = Literal["unsupported", "auto", "cache_points"]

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
    """Sizes, in tokens.

    Attributes:
        context_window: The most that a request and its answer may hold together.
        max_output_tokens: The most that the model writes in one answer.
    """

    context_window: int | None = None
    max_output_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What is known of a model. Pass one as a provider's `model_info` to correct or add to it.

    Attributes:
        capabilities: What the model can do.
        limits: How much it reads and writes.
    """

    capabilities: ModelCapabilities = ModelCapabilities()
    limits: ModelLimits = ModelLimits()

    @classmethod
    def merge(cls, *parts: "ModelInfo | None") -> "ModelInfo":
        """Lay the parts over each other: for each field, the last part that knows it wins.

        Args:
            *parts: From the weakest to the strongest. A None is passed over.

        Raises:
            TypeError: A part is neither a `ModelInfo` nor None.
        """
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
        """Tell whether the model reads a kind of media. When that is unknown, it is worth trying.

        Args:
            mime_type: Such as "image/png". Its case and its parameters do not matter.
        """
        patterns = self.capabilities.accepted_mime_types
        if patterns is None:
            return True
        wanted = mime_type.partition(";")[0].strip().lower()
        return any(pattern.lower() in (wanted, wanted.partition("/")[0] + "/*") for pattern in patterns)


def listed_info(model_id: object) -> ModelInfo:
    """Look a model up in the catalog, whatever region, vendor prefix or version its id carries."""
    return _catalog_info(model_id if isinstance(model_id, str) else "")


def listed_facts(model_id: str) -> Mapping[str, Any]:
    """Give a model's whole entry in the catalog, with the facts that concern only one API."""
    if not model_id:
        return {}
    from ._catalog import facts_about

    return facts_about(model_id)


def with_known_limits(config: _Config, *settings: str) -> _Config:
    """Fill in "context_window_limit" or "max_tokens" where the user has left it out and the model's limit is known."""
    missing = [name for name in settings if name not in config]
    if not missing:
        return config
    limits = listed_info(config.get("model_id")).limits
    if config.get("model_info") is not None:
        limits = ModelInfo.merge(ModelInfo(limits=limits), config["model_info"]).limits
    known = {"context_window_limit": limits.context_window, "max_tokens": limits.max_output_tokens}
    found = {name: known[name] for name in missing if known[name] is not None}
    return cast(_Config, {**config, **found}) if found else config


def configured_model_info(config: Any) -> ModelInfo:
    """Combine the catalog with a model's settings, which may be a dict or any object."""
    read: Any = config.get if isinstance(config, dict) else lambda name: getattr(config, name, None)
    model_id, window, override = read("model_id"), read("context_window_limit"), read("model_info")
    info = _base_info(model_id if isinstance(model_id, str) else "", window)
    return info if override is None else ModelInfo.merge(info, override)


def _known(section: ModelCapabilities | ModelLimits) -> dict[str, Any]:
    return {name: value for name, value in vars(section).items() if value is not None}


@lru_cache(maxsize=256)
def _catalog_info(model_id: str) -> ModelInfo:
    facts = listed_facts(model_id)
    return ModelInfo(
        capabilities=ModelCapabilities(**{name: facts.get(name) for name in ModelCapabilities.__dataclass_fields__}),
        limits=ModelLimits(**{name: facts.get(name) for name in ModelLimits.__dataclass_fields__}),
    )


@lru_cache(maxsize=256)
def _base_info(model_id: str, window: int | None) -> ModelInfo:
    # Temporary messages need a provider that can send them, and that provider turns them back on.
    own = ModelInfo(capabilities=ModelCapabilities(temporary_messages=False), limits=ModelLimits(context_window=window))
    return ModelInfo.merge(_catalog_info(model_id), own)
