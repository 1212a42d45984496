"""What the environment asks of our spans."""

import os
from dataclasses import dataclass
from typing import Literal

REDACTED_VALUE = "[REDACTED]"

_ALLOW_LIST = "gen_ai_unredacted_attributes="


@dataclass(frozen=True)
class Options:
    """The flags of `OTEL_SEMCONV_STABILITY_OPT_IN`, read once."""

    latest: bool
    tool_definitions: bool
    content_as_attributes: bool
    agent_usage: Literal["lifetime", "invocation", "none"]
    allowed: tuple[str, ...] | None
    """The content attributes that may be exported, each a name or a prefix and a star. None allows all."""

    @classmethod
    def from_environment(cls) -> "Options":
        """Read the flags as they are now."""
        flags = [flag.strip() for flag in os.environ.get("OTEL_SEMCONV_STABILITY_OPT_IN", "").split(",")]
        lists = [flag.removeprefix(_ALLOW_LIST) for flag in flags if flag.startswith(_ALLOW_LIST)]
        agent_usage: Literal["lifetime", "invocation", "none"] = "lifetime"
        if "gen_ai_usage_on_model_spans_only" in flags:
            agent_usage = "none"
        elif "gen_ai_use_latest_invocation_tokens" in flags:
            agent_usage = "invocation"
        return cls(
            latest="gen_ai_latest_experimental" in flags,
            tool_definitions="gen_ai_tool_definitions" in flags,
            content_as_attributes="gen_ai_span_attributes_only" in flags or exports_to_langfuse(),
            agent_usage=agent_usage,
            allowed=tuple(map(str.strip, ";".join(lists).split(";"))) if lists else None,
        )

    def mask(self, attribute: str, text: str) -> str:
        """Return the text if content of that kind may be exported, and a marker if not."""
        if self.allowed is None:
            return text
        for rule in self.allowed:
            if rule == attribute or (rule[-1:] == "*" and attribute.startswith(rule[:-1])):
                return text
        return REDACTED_VALUE


def exports_to_langfuse() -> bool:
    """Tell whether the traces go to Langfuse, which reads attributes rather than events."""
    places = ["LANGFUSE_BASE_URL", *(f"OTEL_EXPORTER_OTLP_{signal}ENDPOINT" for signal in ("", "TRACES_"))]
    return "langfuse" in " ".join(os.environ.get(name, "") for name in places)
