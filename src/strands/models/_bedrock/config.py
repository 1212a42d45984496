"""The settings of `BedrockModel`."""

from collections.abc import Mapping
from typing import Any, Literal

from .._cache_points import check_cache_config
from ..model import BaseModelConfig, CacheConfig, CacheToolsConfig


class BedrockConfig(BaseModelConfig, total=False):
    """What goes into each request. docs/bedrock.md has the defaults.

    Attributes:
        model_id: A model id, an inference profile id or an ARN.
        streaming: False calls Converse in place of ConverseStream, and yields its response as chunks.
        temperature: How much chance goes into each token.
        top_p: Only the likeliest tokens, up to this total probability, are drawn from.
        stop_sequences: Texts that end the answer.
        max_tokens: Left out, it is the most that the model is known to write. None sends no limit.
        additional_request_fields: Fields for the model itself, such as `thinking`.
        additional_args: Fields of the Converse request. They replace those built from the other settings.
        additional_response_field_paths: Fields of the model's own response to return in `messageStop`.
        service_tier: Such as "priority" or "flex".
        request_metadata: Labels for Bedrock's invocation logs.
        include_tool_result_status: "auto" sends a result's status to the models known to take one.
        strict_tools: Have Bedrock hold tool arguments to their schemas.
        use_native_token_count: Have `count_tokens` ask Bedrock instead of estimating.
        cache_config: Where to put cache points, and how long their entries last.
        cache_prompt: Deprecated; use `cache_config`.
        cache_tools: Deprecated; use `cache_config`.
        guardrail_id: The guardrail to apply. It needs `guardrail_version`.
        guardrail_version: The version of that guardrail, or "DRAFT".
        guardrail_trace: How much the guardrail reports. Without a trace, masked content counts as blocked.
        guardrail_stream_processing_mode: "async" streams text before the guardrail has checked it.
        guardrail_latest_message: Have the guardrail check only the user's latest text and images.
        guardrail_redact_input: After a block, replace the user's message in the history.
        guardrail_redact_output: After a block, replace the answer in the history.
        guardrail_redact_input_message: The text that replaces the user's message.
        guardrail_redact_output_message: The text that replaces the answer.
    """

    model_id: str
    streaming: bool | None
    max_tokens: int | None
    temperature: float | None
    top_p: float | None
    stop_sequences: list[str] | None

    additional_request_fields: dict[str, Any] | None
    additional_args: dict[str, Any] | None
    additional_response_field_paths: list[str] | None
    service_tier: str | None
    request_metadata: dict[str, str] | None

    include_tool_result_status: bool | Literal["auto"] | None
    strict_tools: bool | None
    use_native_token_count: bool

    cache_config: CacheConfig | None
    cache_tools: str | CacheToolsConfig | None
    cache_prompt: str | None

    guardrail_id: str | None
    guardrail_version: str | None
    guardrail_latest_message: bool | None
    guardrail_stream_processing_mode: Literal["sync", "async"] | None
    guardrail_trace: Literal["enabled", "disabled", "enabled_full"] | None
    guardrail_redact_input: bool | None
    guardrail_redact_output: bool | None
    guardrail_redact_input_message: str | None
    guardrail_redact_output_message: str | None


def check_config(config: Mapping[str, Any]) -> None:
    """Refuse settings that contradict each other."""
    if bool(config.get("guardrail_id")) != bool(config.get("guardrail_version")):
        raise ValueError("guardrail_id and guardrail_version must be set together. One alone would guard nothing.")
    if not isinstance(config["model_id"], str) or not config["model_id"]:
        raise ValueError(
            f"model_id must name a Bedrock model, not be {config['model_id']!r}. Leave it out for the default."
        )
    check_cache_config(config)
