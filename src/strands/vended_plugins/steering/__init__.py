"""Steering: guidance that reaches the model at the moment it applies, instead of in one long prompt."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .context_providers.ledger_provider import LedgerAfterToolCall, LedgerBeforeToolCall, LedgerProvider
    from .core.action import Guide, Interrupt, ModelSteeringAction, Proceed, ToolSteeringAction
    from .core.context import SteeringContext as SteeringContext
    from .core.context import SteeringContextCallback, SteeringContextProvider
    from .core.handler import SteeringHandler
    from .handlers.llm.llm_handler import LLMSteeringHandler
    from .handlers.llm.mappers import LLMPromptMapper

__all__ = [
    "Guide",
    "Interrupt",
    "LLMPromptMapper",
    "LLMSteeringHandler",
    "LedgerAfterToolCall",
    "LedgerBeforeToolCall",
    "LedgerProvider",
    "ModelSteeringAction",
    "Proceed",
    "SteeringContextCallback",
    "SteeringContextProvider",
    "SteeringHandler",
    "ToolSteeringAction",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".context_providers.ledger_provider": ["LedgerAfterToolCall", "LedgerBeforeToolCall", "LedgerProvider"],
        ".core.action": ["Guide", "Interrupt", "ModelSteeringAction", "Proceed", "ToolSteeringAction"],
        ".core.context": ["SteeringContext", "SteeringContextCallback", "SteeringContextProvider"],
        ".core.handler": ["SteeringHandler"],
        ".handlers.llm.llm_handler": ["LLMSteeringHandler"],
        ".handlers.llm.mappers": ["LLMPromptMapper"],
    },
)
