"""What a model call costs, and why a call or an invocation ends."""

from typing import Literal, get_args

from typing_extensions import Required, TypedDict


class Usage(TypedDict, total=False):
    """Token counts. The cache counts are present only when the provider reports them.

    Attributes:
        inputTokens: What the model read. Whether cached tokens are among them depends on the provider.
        outputTokens: What the model wrote.
        totalTokens: The sum for the call, as the provider reports it.
        cacheReadInputTokens: Input that was served from the prompt cache.
        cacheWriteInputTokens: Input that was put into the prompt cache.
    """

    inputTokens: Required[int]
    outputTokens: Required[int]
    totalTokens: Required[int]
    cacheReadInputTokens: int
    cacheWriteInputTokens: int


class Metrics(TypedDict, total=False):
    """Timings of one model call.

    Attributes:
        latencyMs: Milliseconds from the request to the end of the reply.
        timeToFirstByteMs: Milliseconds until the reply began to arrive.
    """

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
