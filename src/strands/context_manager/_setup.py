"""Reading the `context_manager` argument of an agent."""

from __future__ import annotations

from typing import Literal

from .._base.warn import warn_caller
from .._history.manager import ConversationManager, NullConversationManager
from ._manager import ContextManager
from ._types import ContextManagerConfig, ContextManagerStrategy

ContextManagerSetting = ContextManagerStrategy | ContextManagerConfig | ContextManager | Literal[False]


def resolve(
    value: ContextManagerSetting, conversation_manager: ConversationManager | None, session_manager: object = None
) -> tuple[ContextManager | None, ConversationManager]:
    """Give the plugin to install, if any, and the conversation manager that goes with it."""
    if value is False:
        return None, NullConversationManager() if conversation_manager is None else conversation_manager
    plugin = _build(value)
    if hasattr(session_manager, "session_repository"):
        raise ValueError(
            "context_manager cannot be used with a RepositorySessionManager, whose log would miss the edits that "
            "strategies make. Use a SnapshotSessionManager"
        )
    if conversation_manager is not None:
        warn_caller("context_manager is set, ignoring co-provided conversation_manager")
    return plugin, NullConversationManager()


def _build(value: object) -> ContextManager:
    if isinstance(value, ContextManager):
        return value
    if isinstance(value, dict):
        return ContextManager(**value)
    if value == "auto":
        return ContextManager()
    if value == "agentic":
        from ._agentic import AgenticContextManager

        return AgenticContextManager()
    raise ValueError(f'Unknown context_manager {value!r}: use "auto", "agentic", a dict, a ContextManager or False')
