"""Plugins for a Graph or a Swarm."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING

from ._bundle import HookBundle

if TYPE_CHECKING:
    from ..multiagent.base import MultiAgentBase


class MultiAgentPlugin(HookBundle):
    """Extends an orchestrator with `@hook` methods. A class may be a `Plugin` as well, and serve both."""

    def init_multi_agent(self, orchestrator: "MultiAgentBase") -> None | Awaitable[None]:
        """Override this, sync or async, for setup that runs before the hooks are registered.

        Args:
            orchestrator: The Graph or Swarm that is being built with this plugin.
        """
        return None
