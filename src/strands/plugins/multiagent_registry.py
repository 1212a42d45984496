"""The plugins of one Graph or Swarm."""

from ._installer import Installer
from .multiagent_plugin import MultiAgentPlugin


class _MultiAgentPluginRegistry(Installer):
    def add_and_init(self, plugin: MultiAgentPlugin) -> None:
        """Run the plugin's `init_multi_agent`, then give the orchestrator its hooks."""
        if isinstance(plugin, type) or not hasattr(plugin, "init_multi_agent"):
            raise TypeError(f"an orchestrator's plugins must be instances of MultiAgentPlugin, not {plugin!r}")
        self._install(plugin, plugin.init_multi_agent)
