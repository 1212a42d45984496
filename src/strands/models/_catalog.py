"""Facts about known models, by vendor. The keys are the fields of `ModelCapabilities` and `ModelLimits`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..types._mime import MIME_TYPES

_MODELS: dict[str, dict[str, Any]] = {}
_VERSION = re.compile(r"-(?:v\d+|v?\d+:\d+)$")
_DATE = re.compile(r"[-@]\d{4}(?:\d{4}|-\d\d-\d\d)$")


def facts_about(model_id: str) -> Mapping[str, Any]:
    return next((_MODELS[name] for name in _spellings(model_id) if name in _MODELS), {})


def _spellings(model_id: str) -> Iterator[str]:
    """Go from the id as given to its bare name, past path segments (ARNs, routers) and dotted prefixes."""
    segments = model_id.split("/")
    labels = segments[-1].split(".")
    tails = ["/".join(segments[start:]) for start in range(len(segments) - 1)]
    tails += [".".join(labels[start:]) for start in range(len(labels))]
    for tail in tails:
        release = _VERSION.sub("", tail)
        yield from (tail, release, _DATE.sub("", release))


def _add(names: str, window: int, output: int | None = None, **facts: Any) -> None:
    _MODELS.update(dict.fromkeys(names.split(), {"context_window": window, "max_output_tokens": output, **facts}))


def _amend(names: str, **facts: Any) -> None:
    _MODELS.update({name: _MODELS[name] | facts for name in names.split()})


def _types(kind: str, formats: str) -> tuple[str, ...]:
    return tuple(MIME_TYPES[kind][name] for name in formats.split())


def _reads(*groups: tuple[str, ...]) -> dict[str, Any]:
    return {"accepted_mime_types": sum(groups, ())}


_IMAGES = _types("image", "png jpeg gif webp")
_DOCUMENTS = _types("document", "pdf csv doc docx xls xlsx html txt md")
_VIDEOS = _types("video", "flv mkv mov mpeg mp4 three_gp webm wmv")
_ANY_IMAGE, _ANY_VIDEO, _ANY_AUDIO = ("image/*",), ("video/*",), ("audio/*",)
_ANY_DOCUMENT = ("application/*", "text/*")
_TEXT, _VISION, _ANY_VISION = _reads(_ANY_DOCUMENT), _reads(_IMAGES, _ANY_DOCUMENT), _reads(_ANY_IMAGE, _ANY_DOCUMENT)
_CACHES: dict[str, Any] = {"prompt_caching": "cache_points"}
_FORCED_ONLY: dict[str, Any] = {"forced_tool_choice": True, "native_structured_output": False}
_FORCED_OR_NATIVE: dict[str, Any] = {"forced_tool_choice": True, "native_structured_output": True}

# Anthropic
_CLAUDE = _CACHES | _reads(_IMAGES, _DOCUMENTS)
_add("claude-3-opus-20240229 claude-3-sonnet-20240229 claude-3-haiku-20240307", 200_000, 4096, **_CACHES)
_add("claude-3-5-sonnet-20240620 claude-3-5-sonnet-20241022 claude-3-5-haiku-20241022", 200_000, 8192, **_CACHES)
_add("claude-3-7-sonnet-20240620", 200_000, **_CACHES)
_add("claude-3-7-sonnet-20250219", 200_000, 64_000, **_CACHES)
_add("claude-opus-4-20250514 claude-opus-4-1", 200_000, 32_000, **_CACHES)
_add("claude-sonnet-4-20250514", 1_000_000, 64_000, **_CACHES)
_amend("claude-3-haiku-20240307 claude-opus-4-1 claude-sonnet-4-20250514", **_VISION)
_add("claude-haiku-4-5 claude-opus-4-5 claude-sonnet-4-5", 200_000, 64_000, **_CLAUDE)
_add("claude-sonnet-4-6 claude-sonnet-5 claude-fable-5", 1_000_000, 128_000, **_CLAUDE)
_add("claude-opus-4-6 claude-opus-4-7 claude-opus-4-8 claude-opus-5", 1_000_000, 128_000, **_CLAUDE)
_add("claude-mythos-preview", 1_000_000, **_CACHES, **_reads(_IMAGES, _DOCUMENTS, _ANY_VIDEO, _ANY_AUDIO))
_amend("claude-sonnet-4-5 claude-opus-5", **_FORCED_OR_NATIVE)
_amend("claude-opus-4-8 claude-sonnet-5", **_FORCED_ONLY)
_amend("claude-opus-4-8 claude-opus-5 claude-fable-5", temporary_messages=True)
_add(
    "claude-haiku-5-5 claude-sonnet-5-5 claude-opus-5-5 claude-fable-5-1 claude-fable-5-2 claude-mythos-5-2",
    1_000_000,
    128_000,
    forced_tool_choice=False,
    native_structured_output=True,
    server_side_summary=True,
    temporary_messages=True,
    **_CLAUDE,
)
_amend("claude-haiku-5-5 claude-fable-5-1", temporary_messages=False)
_amend("claude-fable-5-1", native_structured_output=None)

# Amazon
_NOVA = _FORCED_ONLY | _reads(_IMAGES, _DOCUMENTS, _VIDEOS)
_add("amazon.nova-micro-v1:0", 128_000, **_FORCED_ONLY, **_reads())
_add("amazon.nova-lite-v1:0 amazon.nova-pro-v1:0", 300_000, **_NOVA)
_add("amazon.nova-premier-v1:0", 1_000_000, **_NOVA)
_add("amazon.nova-2-lite-v1:0", 1_000_000, **_FORCED_ONLY, **_reads(_IMAGES, _DOCUMENTS, _VIDEOS, _ANY_AUDIO))
_add("amazon.nova-2-pro-preview-20251202-v1:0", 1_000_000, **_FORCED_ONLY)
_add("amazon.ergo-1.0", 1_048_568, 131_072, prompt_caching="auto", **_FORCED_OR_NATIVE, **_reads())

# OpenAI. The names with a vendor prefix are the models as Bedrock hosts them.
_NO_CHAT_TOOLS: dict[str, Any] = {"chat_completions_tools": "unsupported"}
_TOOLS_OR_REASONING: dict[str, Any] = {"chat_completions_tools": "reasoningOff"}
_add("o1 o3 o3-pro o4-mini", 200_000, **_VISION)
_add("o3-mini", 200_000, **_TEXT)
_add("gpt-4-turbo gpt-4o gpt-4o-mini gpt-5-pro", 128_000, **_VISION)
_add("gpt-4.1 gpt-4.1-mini gpt-4.1-nano", 1_047_576, **_VISION)
_add(
    "gpt-5 gpt-5-mini gpt-5-nano gpt-5.1 gpt-5.2 gpt-5.2-pro gpt-5.4-mini gpt-5.4-nano chat-latest", 272_000, **_VISION
)
_add("gpt-5.4 gpt-5.4-pro gpt-5.5 gpt-5.5-pro gpt-6-cyber", 1_050_000, **_VISION)
_add("gpt-5.6 gpt-5.6-luna gpt-5.6-sol gpt-5.6-terra", 1_050_000, **_VISION, **_CACHES, **_TOOLS_OR_REASONING)
_add("gpt-6-luna gpt-6-sol gpt-6.1-terra", 1_050_000, **_VISION, **_CACHES, **_TOOLS_OR_REASONING)
_add("gpt-6-astra gpt-6.1-sol", 1_050_000, **_VISION, **_CACHES, **_NO_CHAT_TOOLS)
_add("gpt-6.2-astra gpt-6.2-sol gpt-6.3-astra", 1_050_000, 128_000, **_VISION, **_CACHES, **_NO_CHAT_TOOLS)
_amend("gpt-6.2-astra gpt-6.2-sol gpt-6.3-astra", system_prompt_placement="message")
_add("gpt-oss-20b gpt-oss-120b", 131_072, **_TEXT)
_add(
    "openai.gpt-oss-20b openai.gpt-oss-120b openai.gpt-oss-safeguard-20b openai.gpt-oss-safeguard-120b",
    128_000,
    **_TEXT,
)
_add("openai.gpt-5.6-cyber openai.gpt-daybreak-blue-5.6-sol", 1_050_000, **_ANY_VISION)
_add("openai.gpt-daybreak-blue-6-luna openai.gpt-daybreak-blue-6-sol", 1_050_000, **_ANY_VISION)
_add("openai.gpt-6.1-sol", 1_000_000, **_ANY_VISION, **_CACHES, **_NO_CHAT_TOOLS)
_add("openai.gpt-6.1-terra", 1_050_000, **_ANY_VISION, **_TOOLS_OR_REASONING)

# Google
_GEMINI_IMAGES = _types("image", "png jpeg webp")
_GEMINI_CLIPS = _types("video", "flv mov mpeg mp4 three_gp webm wmv") + _ANY_AUDIO
_GEMINI_DOCUMENTS = _types("document", "pdf doc docx xls xlsx html txt md")
_GEMINI = _reads(_GEMINI_IMAGES, _GEMINI_DOCUMENTS, _GEMINI_CLIPS, ("text/csv", "application/json", "application/xml"))
_add("gemini-2.0-flash gemini-2.0-flash-lite", 1_048_576, **_reads(_GEMINI_IMAGES, _ANY_DOCUMENT, _GEMINI_CLIPS))
_add("gemini-2.5-flash gemini-2.5-flash-lite gemini-2.5-pro", 1_048_576, **_GEMINI)
_add("gemini-3-flash-preview gemini-3-pro-preview", 1_048_576, **_GEMINI)
_add("gemini-3.1-flash-lite gemini-3.1-flash-lite-preview gemini-3.1-pro-preview", 1_048_576, **_GEMINI)
_add("gemini-3.5-flash gemini-3.5-flash-lite gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash", 1_048_576, **_GEMINI)
_add("gemini-4-argon gemini-4-carbon gemini-4-hydrogen gemini-4-neon", 1_048_576, **_GEMINI)
_add("google.gemma-4-e2b", 128_000)
_add("google.gemma-4-26b-a4b google.gemma-4-31b", 256_000, **_reads(_ANY_IMAGE, _ANY_DOCUMENT, _ANY_VIDEO))

# Mistral
_MISTRAL = _reads(_types("image", "png jpeg webp gif"), _ANY_DOCUMENT, _ANY_VIDEO)
_add("ministral-3b-2512 ministral-3b-latest mistral-small-3-2-2506 mistral-medium-2505", 131_072, **_MISTRAL)
_add("ministral-8b-2512 ministral-8b-latest ministral-14b-2512 ministral-14b-latest", 262_144, **_MISTRAL)
_add("mistral-small-2603 mistral-small-latest mistral-large-2512 mistral-large-3", 262_144, **_MISTRAL)
_add("mistral-medium-3 mistral-medium-3-5 mistral-medium-latest", 262_144, **_MISTRAL)
_add("mistral-large-4 mistral-large-4-0 mistral-large-latest", 1_048_576, **_MISTRAL)
_add("codestral-2508 codestral-latest", 256_000, **_reads(_ANY_DOCUMENT, _ANY_VIDEO))
_add("mistral.mistral-small-2402 mistral.mistral-large-2402", 32_000, **_TEXT)
_add("mistral.magistral-small-2509 mistral.pixtral-large-2502 mistral.ministral-3-3b-instruct", 128_000, **_ANY_VISION)
_add("mistral.ministral-3-8b-instruct mistral.ministral-3-14b-instruct", 128_000, **_ANY_VISION)
_add("mistral.mistral-large-3-675b-instruct", 256_000, **_ANY_VISION)

# Others on Bedrock
_add("deepseek.v3", 128_000, **_TEXT)
_add("meta.llama3-1-8b-instruct meta.llama3-1-70b-instruct meta.llama3-3-70b-instruct", 128_000, **_TEXT)
_add("meta.llama4-maverick-17b-instruct", 1_000_000, **_ANY_VISION)
_add("meta.llama4-scout-17b-instruct", 10_000_000, **_ANY_VISION)
_add("qwen.qwen3-coder-480b-a35b", 256_000, **_TEXT)
_add("xai.grok-4.3", 1_000_000, **_ANY_VISION)
_add("xai.grok-4.6", 500_000, **_ANY_VISION)
_add("xai.grok-4.7", 524_288, **_ANY_VISION)
_add("zai.glm-4.7 zai.glm-4.7-flash", 203_000, **_TEXT)
_add("zai.glm-5", 200_000, **_TEXT)
_add("zai.glm-5.3", 1_000_000, **_TEXT)
_add("zai.glm-5.4", 1_000_000, 128_000, native_structured_output=True, **_TEXT)
