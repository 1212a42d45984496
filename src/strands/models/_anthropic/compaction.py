"""Summaries that the server writes and signs."""

import logging
from typing import Any

from .._chat.content import Json
from .._summarize import SummarizeResult
from .content import PROVIDER
from .events import add_counts, usage_of
from .headers import COMPACTION_BETA, with_beta

logger = logging.getLogger("strands.models.anthropic")

# A stop sequence would cut the summary short, and context edits do not combine with a compaction on demand.
_NOT_FOR_COMPACTION = ("stop_sequences", "context_management")


async def compact(client: Any, request: Json, instructions: str | None) -> SummarizeResult:
    """Give no content on failure. `request` is the conversation as it is always sent, so it is read from the cache."""
    demand = {"type": "summarize", **({"instructions": instructions} if instructions else {})}
    arguments = {name: value for name, value in request.items() if name not in _NOT_FOR_COMPACTION}
    arguments["extra_body"] = {**(request.get("extra_body") or {}), "compaction": demand}
    try:
        async with client.beta.messages.stream(**with_beta(arguments, COMPACTION_BETA, client)) as stream:
            reply = (await stream.get_final_message()).to_dict(warnings=False)
    except Exception as error:
        logger.warning("the server did not compact the conversation: %s", error)
        return SummarizeResult()

    result = SummarizeResult()
    if counts := reply.get("usage"):
        result.usage = usage_of(add_counts(counts.get("iterations") or [counts]))
    for block in reply.get("content") or ():
        if block["type"] == "compaction" and block.get("content"):
            signature = block.get("signature")
            result.content = [{"summary": {"provider": PROVIDER, "signature": signature, "text": block["content"]}}]
    return result
