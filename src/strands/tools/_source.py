"""The type of what `Agent(tools=[...])` takes. Only type checkers and editors import this."""

import os
from collections.abc import Iterable
from types import ModuleType
from typing import Any, Protocol, TypeAlias

from ..types.tools import AgentTool
from .tool_provider import ToolProvider


class OffersTool(Protocol):
    """An agent, local or remote, that can be called as a tool."""

    def as_tool(self) -> AgentTool: ...


# `Any` is among them because mypy takes a variable such as `tools = [refund, mcp_client]` for a list of their common
# base, and would refuse it. Editors still show the other choices.
ToolSource: TypeAlias = (
    AgentTool
    | ToolProvider
    | OffersTool
    | ModuleType
    | str
    | os.PathLike[str]
    | dict[str, str]
    | Iterable["ToolSource"]
    | Any
)
