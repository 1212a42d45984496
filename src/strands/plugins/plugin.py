"""Plugins for agents."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

from .._base.overrides import ChecksOverrides
from ..tools.decorator import DecoratedFunctionTool
from ._bundle import HookBundle

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types.tools import AgentTool


class Plugin(ChecksOverrides, HookBundle):
    """Extends an agent: give a subclass a `name`, and any `@hook` and `@tool` methods.

    `Agent(plugins=[...])` calls `init_agent`, and then registers the hooks and the tools.
    """

    _tools: list[DecoratedFunctionTool[..., Any]]

    def __init__(self) -> None:
        super().__init__()
        self._collected("_tools", _is_tool)

    @property
    def tools(self) -> list[DecoratedFunctionTool[..., Any]]:
        """The `@tool` methods, bound to this plugin. Edit the list to leave some out."""
        return self._collected("_tools", _is_tool)

    def init_agent(self, agent: "Agent") -> None | Awaitable[None]:
        """Override this, sync or async, for setup that the decorators cannot express.

        Args:
            agent: The agent that is being built with this plugin. Its session has not been restored yet.
        """
        return None

    def _tools_for(self, agent: "Agent") -> list["AgentTool"]:
        """Overridden by built-in plugins whose tools depend on the agent."""
        return [*self.tools]


def _is_tool(member: object) -> bool:
    return isinstance(member, DecoratedFunctionTool)
