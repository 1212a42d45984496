"""A tool that runs the model's Python, which can call the other tools. It needs the extra of the same name."""

from .programmatic_tool_caller import make_programmatic_tool_caller, programmatic_tool_caller

__all__ = ["make_programmatic_tool_caller", "programmatic_tool_caller"]
