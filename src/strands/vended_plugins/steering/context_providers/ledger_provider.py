"""A record of tool calls and their outcomes, under the key "ledger"."""

import json
from datetime import datetime
from typing import Any

from ....hooks.events import AfterToolCallEvent, BeforeToolCallEvent
from ..core.context import SteeringContext, SteeringContextCallback, SteeringContextProvider


class LedgerBeforeToolCall(SteeringContextCallback[BeforeToolCallEvent]):
    """Enters a call as "pending", and only once if it pauses and resumes."""

    def __init__(self) -> None:
        self.session_start = _now()

    def __call__(self, event: BeforeToolCallEvent, steering_context: SteeringContext, **kwargs: Any) -> None:
        ledger = steering_context.data.get("ledger") or {
            "session_start": self.session_start,
            "tool_calls": [],
            "conversation_history": [],
            "session_metadata": {},
        }
        use = event.tool_use
        if (entry := _pending(ledger, use.get("toolUseId"))) is None:
            ledger["tool_calls"].append(entry := {"timestamp": _now(), "tool_use_id": use.get("toolUseId")})
        entry.update(tool_name=use.get("name"), tool_args=_as_json(use.get("input", {})), status="pending")
        steering_context.data.set("ledger", ledger)


class LedgerAfterToolCall(SteeringContextCallback[AfterToolCallEvent]):
    """Adds the outcome to a call's entry."""

    def __call__(self, event: AfterToolCallEvent, steering_context: SteeringContext, **kwargs: Any) -> None:
        ledger = steering_context.data.get("ledger") or {}
        if entry := _pending(ledger, event.tool_use.get("toolUseId")):
            entry.update(
                status=event.result["status"],
                completion_timestamp=_now(),
                result=_as_json(event.result["content"]),
                error=None if event.exception is None else str(event.exception),
            )
            steering_context.data.set("ledger", ledger)


class LedgerProvider(SteeringContextProvider):
    """Keeps the ledger."""

    def context_providers(self, **kwargs: Any) -> list[SteeringContextCallback[Any]]:
        return [LedgerBeforeToolCall(), LedgerAfterToolCall()]


def _pending(ledger: dict[str, Any], tool_use_id: str | None) -> dict[str, Any] | None:
    entries = reversed(ledger.get("tool_calls", []))
    return next((e for e in entries if (e.get("tool_use_id"), e.get("status")) == (tool_use_id, "pending")), None)


def _as_json(value: Any) -> Any:
    """A result may hold an image, whose bytes the notes can neither store nor use."""
    return json.loads(json.dumps(value, default=lambda other: f"<{type(other).__name__}>"))


def _now() -> str:
    return datetime.now().isoformat()
