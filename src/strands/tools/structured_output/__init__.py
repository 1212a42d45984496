"""Structured output: a pydantic model offered to the model as a tool."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .structured_output_utils import convert_pydantic_to_tool_spec

__all__ = ["DEFAULT_STRUCTURED_OUTPUT_PROMPT", "convert_pydantic_to_tool_spec"]

DEFAULT_STRUCTURED_OUTPUT_PROMPT = "Now give that answer as structured output, by calling the tool provided for it."

__getattr__ = lazy_exports(__name__, {".structured_output_utils": ["convert_pydantic_to_tool_spec"]})
