"""Where LiteLLM sends a model id, and what that means for caching."""

from functools import lru_cache
from typing import NamedTuple

import litellm

from .._catalog import facts_about
from .._model_info import PromptCaching, listed_info

_PASS_MARKS_ON = ("anthropic", "vertex_ai", "bedrock")
_GATEWAYS = ("litellm_proxy", "openrouter")
_LOG_IN_ON_LOOKUP = ("chatgpt", "github_copilot")  # Asking LiteLLM about these starts a device login.


class Route(NamedTuple):
    """The provider is empty if LiteLLM does not know the id."""

    provider: str
    model: str

    @property
    def is_claude(self) -> bool:
        return "claude" in self.model.lower()

    @property
    def caching(self) -> PromptCaching | None:
        known = listed_info(self.model).capabilities.prompt_caching
        if self.provider in _PASS_MARKS_ON:
            return known or ("cache_points" if self.is_claude else None)
        return "auto" if self.provider and known == "cache_points" else known

    @property
    def may_be_claude(self) -> bool:
        """Behind a gateway, any name that is no other vendor's can be an alias of Claude."""
        if "gemini" in self.model.lower():
            return False
        if self.is_claude or self.provider in ("", "anthropic"):
            return True
        vendor, named, _ = self.model.partition("/")
        return self.provider in _GATEWAYS and (vendor == "anthropic" if named else not facts_about(self.model))

    @property
    def marks_documents(self) -> bool:
        """Bedrock refuses a point behind most documents, and any unknown route may end there."""
        return self.provider in ("anthropic", "vertex_ai")


@lru_cache(maxsize=128)
def route_of(model_id: str, provider: str | None = None) -> Route:
    prefix, _, rest = model_id.partition("/")
    if (provider or prefix) in _LOG_IN_ON_LOOKUP:
        return Route(provider or prefix, rest or model_id)
    try:
        model, found = litellm.get_llm_provider(model_id, custom_llm_provider=provider)[:2]
    except litellm.BadRequestError:
        return Route("", model_id)
    if found == "litellm_proxy" and model.partition("/")[0] in litellm.provider_list and route_of(model).provider:
        return route_of(model)
    return Route(found, model)
