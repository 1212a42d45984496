"""A tool with which the model asks the user a question."""

from .handoff_to_user import handoff_to_user, make_handoff_to_user
from .types import HANDOFF_INTERRUPT_NAME

__all__ = ["HANDOFF_INTERRUPT_NAME", "handoff_to_user", "make_handoff_to_user"]
