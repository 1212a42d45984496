"""Claude ties a thinking block to the history before it, and refuses it once that history has been edited.

The remedy is a request that lets the service drop such blocks.
"""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

THINKING_BINDING_BETA = "thinking-binding-controls-2026-08-01"

_WireMessages = Sequence[Mapping[str, Any]]


class StaleThinking:
    """The latest blocks that were in a refused request, so that later requests ask for the remedy at once."""

    def __init__(self) -> None:
        self._known: deque[tuple[str, str | bytes]] = deque(maxlen=4096)

    def remember(self, model_id: str, messages: _WireMessages) -> None:
        self._known.extend({(model_id, seal) for seal in _seals(messages)}.difference(self._known))

    def found_in(self, model_id: str, messages: _WireMessages) -> bool:
        return bool(self._known) and not set(self._known).isdisjoint((model_id, seal) for seal in _seals(messages))


def is_thinking_binding_error(error: BaseException) -> bool:
    return "bound to a different conversation" in str(error)


def replays_thinking(messages: _WireMessages) -> bool:
    return any(_seals(messages))


def thinking_with_drop_block(thinking: Any, tool_forced: bool = False) -> dict[str, Any] | None:
    """Add the remedy to a request's `thinking` field. None if it cannot be added, or the user has chosen."""
    if thinking is None:
        # The setting needs thinking to be on, and a forced tool call needs it off.
        return None if tool_forced else thinking_with_drop_block({"type": "adaptive"})
    if isinstance(thinking, dict) and "block_binding" not in thinking:
        return thinking | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    return None


def _seals(messages: _WireMessages) -> Iterator[str | bytes]:
    """Yield what identifies each thinking block, in Bedrock's form or in Anthropic's."""
    for message in messages:
        for block in message["content"]:
            match block:
                case (
                    {"reasoningContent": {"reasoningText": {"signature": seal}} | {"redactedContent": seal}}
                    | {"type": "thinking", "signature": seal}
                    | {"type": "redacted_thinking", "data": seal}
                ) if seal:
                    yield seal
