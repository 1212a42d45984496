"""How the models behind the Converse API differ, as far as their ids tell."""

from collections.abc import Mapping
from typing import Any

from .._mending.rules import CLAUDE_ON_CONVERSE_IDS, CONVERSE_IDS, Rules
from .._model_info import ModelCapabilities, ModelInfo, PromptCaching

_NOVA_WITH_CACHE = ("nova-micro-v1", "nova-lite-v1", "nova-pro-v1", "nova-2-lite-v1")

# By vendor, the starts of the names of the models that refuse to be sent any reasoning text.
_NO_REASONING_TEXT = {
    "amazon": "nova-lite nova-pro",
    "google": "gemma",
    "meta": "llama",
    "mistral": "devstral ministral mistral-large",
    "nvidia": "nemotron-nano-9b nemotron-super",
    "openai": "gpt-5 gpt-6 gpt-daybreak",
    "qwen": "qwen3-235b qwen3-coder",
    "writer": "palmyra",
    "xai": "grok",
}


class Dialect:
    """The habits of one model id.

    Attributes:
        anonymous: The id names no vendor, as with an application inference profile.
        misreads_json: The model makes things up when a tool result has a `json` item.
    """

    def __init__(self, model_id: str) -> None:
        name = model_id.lower()
        self.model_id = model_id
        self.anonymous = "." not in name.rpartition("/")[2]
        self.claude = "claude" in name or "anthropic" in name
        self.gpt = "openai." in name and "gpt-oss" not in name
        self.caching_nova = any(f"amazon.{nova}" in name for nova in _NOVA_WITH_CACHE)
        self.misreads_json = "amazon.nova" in name
        self.takes_result_status = self.misreads_json or "anthropic.claude" in name
        self._name = name

    def takes_reasoning(self, reasoning: Mapping[str, Any]) -> bool:
        """Tell whether a reasoning block can be sent back. Only one that is sure to be refused cannot."""
        if "deepseek" in self._name:
            return False
        if "reasoningText" not in reasoning:
            return True
        signed = bool(reasoning["reasoningText"].get("signature"))
        if self.claude:
            return signed
        if self.anonymous or self._name.startswith("arn:"):
            return True
        families = (f"{vendor}.{start}" for vendor, starts in _NO_REASONING_TEXT.items() for start in starts.split())
        return not signed and not any(family in self._name for family in families)

    def sends_status(self, include_status: object) -> bool:
        """Resolve the setting `include_tool_result_status`."""
        return include_status if isinstance(include_status, bool) else self.takes_result_status

    def rules(self, include_status: object) -> Rules:
        # Other vendors' models may need their own ids back, such as "functions.find:0".
        may_be_claude = self.claude or self.anonymous
        return Rules(
            call_ids=CLAUDE_ON_CONVERSE_IDS if may_be_claude else CONVERSE_IDS,
            claude=may_be_claude,
            result_status=self.sends_status(include_status),
            user_first=True,
            named_documents=True,
            user_only=frozenset({"image", "document", "video"}),
        )

    def corrections(self, listed: ModelInfo, points_refused: bool) -> ModelInfo:
        """Give what holds over Converse, whatever is `listed` for the vendor's own API."""
        caching: PromptCaching | None = None
        if self.caching_nova:
            caching = "cache_points"
        elif self.gpt or "xai." in self._name:
            marked = self.gpt and listed.capabilities.prompt_caching == "cache_points" and not points_refused
            caching = "cache_points" if marked else "auto"
        reasoning_provider = "anthropic" if self.claude or self.anonymous else None
        return ModelInfo(
            capabilities=ModelCapabilities(
                prompt_caching=caching, reasoning_provider=reasoning_provider, server_side_summary=False
            )
        )
