"""The caller's own part of an invocation state, without what the loop puts there."""

from typing import Any

_LOOP_KEYS = frozenset(
    ["agent", "request_state", "model", "messages", "system_prompt", "tool_config"]
    + [f"event_loop_{name}" for name in ("cycle_id", "parent_cycle_id", "cycle_trace", "cycle_span")]
)


def users_part(invocation_state: dict[str, Any]) -> dict[str, Any]:
    if invocation_state.keys() <= _LOOP_KEYS:
        return {}
    return {key: value for key, value in invocation_state.copy().items() if key not in _LOOP_KEYS}
