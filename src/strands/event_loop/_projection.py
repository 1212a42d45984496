"""Estimating the size of the next request, at a cost that does not grow with the history."""

import logging

from ..telemetry.metrics import prompt_tokens
from ._steps import Loop

logger = logging.getLogger(__name__)


async def project_tokens(loop: Loop) -> int | None:
    """Add an estimate of the newest messages to the last figure that the model reported, or that was estimated."""
    messages, model = loop.transcript.messages, loop.agent.model
    known, tokens = loop.counted if loop.counted[0] <= len(messages) else (0, 0)
    if loop.counted_at != loop.transcript.handed_out:
        known = tokens = 0
    for position in range(len(messages) - 1, known - 1, -1):
        usage = messages[position].get("metadata", {}).get("usage")
        if usage and usage.get("inputTokens") and messages[position]["role"] == "assistant":
            known, tokens = position + 1, prompt_tokens(usage) + usage.get("outputTokens", 0)
            break
    try:
        if not known:
            agent = loop.agent
            tokens = await model.count_tokens(
                messages,
                tool_specs=loop.specs,
                system_prompt=agent.system_prompt,
                system_prompt_content=agent.system_prompt_content,
            )
        elif known < len(messages):
            tokens += await model.count_tokens(messages[known:])
    except Exception as error:
        logger.debug("Could not estimate the request's tokens: %s", error)
        return None
    loop.counted, loop.counted_at = (len(messages), tokens), loop.transcript.handed_out
    return tokens
