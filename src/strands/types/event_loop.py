"""What a model call costs, and why a call or an invocation ends."""

from typing import Literal, get_args

from typing_extensions import Required, TypedDict


class Usage(TypedDict, total=False):
    """Token counts. The cache counts are present only when the provider reports them."""

    inputTokens: Required[int]
    outputTokens: Required[int]
    totalTokens: Required[int]
    cacheReadInputTokens: int
    cacheWriteInputTokens: int


class Metrics(TypedDict, total=False):
    """Timings of one model call."""

    latencyMs: Required[int]
    timeToFirstByteMs: int


StopReason = Literal[
    # Given by a model.
    "end_turn",
    "tool_use",
    "stop_sequence",
    "max_tokens",
    "model_context_window_exceeded",
    "content_filtered",
    "guardrail_intervened",
    "refusal",
    # Given by the loop.
    "cancelled",
    "checkpoint",
    "interrupt",
    "limit_turns",
    "limit_total_tokens",
    "limit_output_tokens",
    "limit_structured_output_attempts",
]

_LIMIT_STOP_REASONS: frozenset[StopReason] = frozenset(
    reason for reason in get_args(StopReason) if reason.startswith("limit_")
)
