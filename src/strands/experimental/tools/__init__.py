"""Deprecated import paths of tools."""

from .._moved import moved_names

__all__: list[str] = []

__getattr__ = moved_names(
    __name__,
    {
        "ToolProvider": "strands.tools.ToolProvider",
        "make_stop": "strands.vended_tools.make_stop",
        "stop": "strands.vended_tools.stop",
    },
)
