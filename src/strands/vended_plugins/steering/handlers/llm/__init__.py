"""Steering by a model."""

from typing import TYPE_CHECKING

from ....._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .....types.tools import ToolUse
    from .llm_handler import LLMSteeringHandler
    from .mappers import DefaultPromptMapper, LLMPromptMapper

__all__ = ["DefaultPromptMapper", "LLMPromptMapper", "LLMSteeringHandler", "ToolUse"]

__getattr__ = lazy_exports(
    __name__,
    {
        ".....types.tools": ["ToolUse"],
        ".llm_handler": ["LLMSteeringHandler"],
        ".mappers": ["DefaultPromptMapper", "LLMPromptMapper"],
    },
)
