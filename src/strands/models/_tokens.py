"""Token estimates that need no tokenizer: four characters of prose to a token, two of JSON. Media count as none."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..types.content import Messages, SystemContentBlock
from ..types.tools import ToolSpec
from ._outgoing import latest_user_index


def text_tokens(text: str | None) -> int:
    return (len(text) + 3) // 4 if text else 0


def json_tokens(value: Any) -> int:
    try:
        return (len(json.dumps(value)) + 1) // 2
    except (TypeError, ValueError):
        return 0


def block_tokens(block: Mapping[str, Any]) -> int:
    """Estimate a block of a message, or an item of a tool result."""
    return sum(_COUNTERS[kind](body) for kind, body in block.items() if kind in _COUNTERS)


def estimate_tokens(
    messages: Messages,
    tool_specs: list[ToolSpec] | None = None,
    system_prompt: str | None = None,
    system_prompt_content: list[SystemContentBlock] | None = None,
) -> int:
    # Injected text reaches the model only while its message is the user's latest.
    latest = latest_user_index(messages)
    sent = (
        block
        for position, message in enumerate(messages)
        for block in message["content"]
        if position == latest or "injected" not in block
    )
    system = _total(system_prompt_content) if system_prompt_content else text_tokens(system_prompt)
    return system + _total(sent) + sum(map(json_tokens, tool_specs or ()))


def _total(blocks: Iterable[Mapping[str, Any]]) -> int:
    return sum(map(block_tokens, blocks))


def _inner_text(body: Mapping[str, Any]) -> int:
    return text_tokens(body.get("text"))


def _inner_blocks(body: Mapping[str, Any]) -> int:
    return _total(body.get("content") or ())


_COUNTERS: dict[str, Callable[[Any], int]] = {
    "text": text_tokens,
    "json": json_tokens,
    "summary": _inner_text,
    "injected": _inner_text,
    "toolResult": _inner_blocks,
    "citationsContent": _inner_blocks,
    "toolUse": lambda call: text_tokens(call.get("name")) + json_tokens(call.get("input", {})),
    "searchResult": lambda hit: text_tokens(hit["source"]) + text_tokens(hit["title"]) + _inner_blocks(hit),
    "reasoningContent": lambda reasoning: _inner_text(reasoning.get("reasoningText", {})),
    "guardContent": lambda guarded: _inner_text(guarded.get("text", {})),
}
