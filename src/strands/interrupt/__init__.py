"""Pausing a run to ask a person. docs/architecture.md explains the mechanism."""

from ._question import CascadedInterruptException, Interrupt, InterruptException
from ._state import PendingToolExecution

__all__ = ["CascadedInterruptException", "Interrupt", "InterruptException", "PendingToolExecution"]
