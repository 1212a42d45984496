"""The plugins of one agent."""

from ._installer import Installer
from .plugin import Plugin


class _PluginRegistry(Installer):
    def add_and_init(self, plugin: Plugin) -> None:
        """Run the plugin's `init_agent`, then give the agent its hooks and tools."""
        if isinstance(plugin, type) or not hasattr(plugin, "init_agent"):
            raise TypeError(f"plugins must be instances of Plugin, not {plugin!r}")
        agent = self._install(plugin, plugin.init_agent)
        tools = plugin._tools_for(agent) if isinstance(plugin, Plugin) else [*plugin.tools]  # noqa: SLF001
        if tools:
            agent.tool_registry.process_tools(tools)
