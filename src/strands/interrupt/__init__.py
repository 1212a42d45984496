"""Pausing a run to ask a person. docs/architecture.md explains the mechanism."""

from ._keys import step
from ._question import CascadedInterruptException, Interrupt, InterruptException
from ._state import InterruptState, PendingToolExecution

_InterruptState = InterruptState  # The name under which applications import it.

__all__ = ["CascadedInterruptException", "Interrupt", "InterruptException", "PendingToolExecution", "step"]
