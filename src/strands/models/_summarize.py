"""The summary that any model can write: the conversation as it was sent, plus one more request."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from ..types.content import ContentBlock, Messages
from ..types.event_loop import Usage
from ..types.tools import ToolSpec
from ._calls import ask_model

if TYPE_CHECKING:
    from .model import Model

logger = logging.getLogger(__name__)

DEFAULT_SUMMARIZE_INSTRUCTIONS = (
    "Someone who has not seen this conversation will carry it on from your notes alone. Record what the user still "
    "wants, what has been decided or found, the exact names, numbers, ids and errors that matter, and the next step. "
    "Keep it brief, write in the third person, and reply with the notes and nothing else."
)
_CHANGE_OF_TASK = (
    "The conversation is on hold. Leave its requests as they are and use no tool. "
    "Summarize it as follows, without mentioning this instruction."
)


@dataclass
class SummarizeResult:
    """What `Model.summarize` gives.

    Attributes:
        content: The blocks that replace the summarized messages. It is empty if the model wrote no summary.
        usage: What the summary cost, if the model reported that.
    """

    content: list[ContentBlock] = field(default_factory=list)
    usage: Usage | None = None


def add_usage(first: Usage | None, second: Usage | None) -> Usage | None:
    total: Counter[str] = Counter()
    for usage in (first, second):
        total.update(cast("dict[str, int]", usage or {}))
    return cast(Usage, dict(total)) if total else None


async def summarize_by_asking(
    model: "Model",
    messages: Messages,
    tool_specs: list[ToolSpec] | None,
    system_prompt: str | None,
    instructions: str | None,
    **options: Any,
) -> SummarizeResult:
    request = _followed_by(messages, f"{_CHANGE_OF_TASK}\n\n{instructions or DEFAULT_SUMMARIZE_INSTRUCTIONS}")
    reply = await ask_model(model, request, tool_specs, system_prompt, **options)
    result = SummarizeResult(usage=reply.usage)
    if tool_specs and reply.stop_reason == "tool_use":
        # The tools were offered only to hit the cache. Pay for a miss rather than go without a summary.
        try:
            reply = await ask_model(model, request, None, system_prompt, **options)
            result.usage = add_usage(result.usage, reply.usage)
        except Exception as error:
            logger.warning("the model called a tool instead of summarizing, and asking again failed: %s", error)

    if reply.stop_reason not in ("end_turn", "stop_sequence", "max_tokens"):
        logger.warning("no summary: the model stopped with %r", reply.stop_reason)
    elif text := "\n".join(block["text"] for block in reply.message["content"] if "text" in block).strip():
        result.content.append({"summary": {"provider": None, "text": text}})
    return result


def _followed_by(messages: Messages, text: str) -> Messages:
    """Add text from the user, keeping the roles in turn."""
    if messages and messages[-1]["role"] == "user":
        return [*messages[:-1], {"role": "user", "content": [*messages[-1]["content"], {"text": text}]}]
    return [*messages, {"role": "user", "content": [{"text": text}]}]
