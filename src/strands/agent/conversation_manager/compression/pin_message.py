"""Pins, which keep a message in the history when it is reduced."""

from ...._history.pins import apply_pin_first, is_pinned, partition_pinned, pin_message, unpin_message

__all__ = ["apply_pin_first", "is_pinned", "partition_pinned", "pin_message", "unpin_message"]
