"""A deprecated import path of `StructuredOutputTool`, which is internal."""

import warnings
from typing import Any


def __getattr__(name: str) -> Any:
    if name != "StructuredOutputTool":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    from ._structured_output_tool import StructuredOutputTool

    warnings.warn(f"{name} is internal: give the agent a structured_output_model", DeprecationWarning, stacklevel=2)
    return StructuredOutputTool
