"""What a request tells a guardrail to check, and what follows when it blocks."""

import logging
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .content import Block, WireMessage

logger = logging.getLogger("strands.models.bedrock")


def guardrail_field(config: Mapping[str, Any]) -> dict[str, Any] | None:
    if not (config.get("guardrail_id") and config.get("guardrail_version")):
        return None
    field = {
        "guardrailIdentifier": config["guardrail_id"],
        "guardrailVersion": config["guardrail_version"],
        "trace": config.get("guardrail_trace") or "enabled",
    }
    # Only ConverseStream has this field.
    if config.get("guardrail_stream_processing_mode") and config.get("streaming", True):
        field["streamProcessingMode"] = config["guardrail_stream_processing_mode"]
    return field


def guard_latest_message(messages: list[WireMessage], image_formats: Callable[[], Collection[str]]) -> None:
    """Mark the user's latest text and images, in place, as all that the guardrail is to check."""
    for message in reversed(messages):
        if message["role"] == "user" and any("text" in block or "image" in block for block in message["content"]):
            message["content"] = [_marked(block, image_formats) for block in message["content"]]
            return


def _marked(block: Block, image_formats: Callable[[], Collection[str]]) -> Block:
    if block.get("text", "").strip():
        return {"guardContent": {"text": block}}
    if "image" in block:
        if block["image"].get("format") in image_formats() and "bytes" in block["image"]["source"]:
            return {"guardContent": block}
        logger.warning("an image goes unchecked: guardrails read only %s, given as bytes", list(image_formats()))
    return block


def was_blocked(trace: Mapping[str, Any] | None, stop_reason: str | None) -> bool:
    """Masking stops a response for the same reason as blocking does, and only the trace tells them apart."""
    if not trace:
        return stop_reason == "guardrail_intervened"
    return _holds_block([trace.get("inputAssessment"), trace.get("outputAssessments")])


def _holds_block(finding: Any) -> bool:
    if isinstance(finding, dict):
        # An older botocore drops `detected` from the reply.
        is_block = finding.get("action") == "BLOCKED" and finding.get("detected", True)
        return is_block or _holds_block([*finding.values()])
    return isinstance(finding, list) and any(map(_holds_block, finding))


def redactions(config: Mapping[str, Any]) -> list[Any]:
    """Give the chunks that take blocked content out of the history."""
    chunks = []
    for side, by_default, key, standard in (
        ("input", True, "redactUserContentMessage", "[User input redacted.]"),
        ("output", False, "redactAssistantContentMessage", "[Assistant output redacted.]"),
    ):
        if config.get(f"guardrail_redact_{side}", by_default):
            text = config.get(f"guardrail_redact_{side}_message")
            chunks.append({"redactContent": {key: standard if text is None else text}})
    return chunks
