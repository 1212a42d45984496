"""What holds for Claude both on Bedrock and on Anthropic's own API."""

from typing import Any

# Claude refuses a thinking block once the history before it has been edited, as by a conversation manager.
# Under this beta, a request may have the service drop such blocks instead.
EDITED_HISTORY_REFUSAL = "bound to a different conversation"
EDITED_HISTORY_BETA = "thinking-binding-controls-2026-08-01"


def allowing_edited_history(fields: dict[str, Any], forces_tool: bool) -> dict[str, Any]:
    """Set the `thinking` of a request's fields to drop such blocks. Give the same fields if that cannot be done."""
    thinking = fields.get("thinking")
    # The setting needs thinking to be on, and a forced tool call needs it to be off.
    if thinking is None and not forces_tool:
        thinking = {"type": "adaptive"}
    if not isinstance(thinking, dict) or "block_binding" in thinking:
        return fields
    return {**fields, "thinking": {**thinking, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}}
