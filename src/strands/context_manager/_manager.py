"""The plugin behind `Agent(context_manager=...)`."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .._base.warn import warn_caller
from ..plugins.plugin import Plugin
from ..storage.in_memory_storage import InMemoryStorage
from ._archive import Archive
from ._offload import as_strategy, standard_strategies
from ._pipeline import Pipeline
from ._recorder import Recorder
from ._retrieval import retrieval_tool
from ._warn import warn_renamed

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types.tools import AgentTool
    from ._types import ArchiveConfig, ContextStrategy


class ContextManager(Plugin):
    """Runs strategies over the history, in order, before each model call and after an overflow.

    Args:
        strategies: Strategies and preset names. By default, tool results over 1,500 tokens are truncated, and old
            messages are summarized once the window is 85% full.
        archive: Where to keep originals for the `retrieve_context` tool, or `False` to keep none.
        stash: The old name of `archive`.

    Raises:
        ValueError: A strategy is neither the name of a preset nor an object with `apply`.
        TypeError: `strategies` is a string, or `archive` is neither a bool nor a dict.
    """

    name = "strands:context-manager"

    def __init__(
        self,
        *,
        strategies: list[ContextStrategy | str] | None = None,
        archive: ArchiveConfig | bool | None = None,
        stash: ArchiveConfig | bool | None = None,
    ) -> None:
        if archive is None and stash is not None:
            warn_renamed('The "stash" key or argument', '"archive"')
            archive = stash
        if not isinstance(archive, (dict, bool, type(None))):
            raise TypeError(f'archive takes True, False or a dict like {{"storage": ...}}, not {archive!r}')
        if isinstance(strategies, str):
            raise TypeError(f"strategies takes a list: write [{strategies!r}]")
        chosen = standard_strategies(1500, 0.85) if strategies is None else strategies
        self._strategies = [as_strategy(entry) for entry in chosen]
        self._archiving = archive is not False
        self._archive_config: ArchiveConfig = archive if isinstance(archive, dict) else {}
        self._archives: WeakKeyDictionary[Agent, Archive] = WeakKeyDictionary()
        self._latest_archive: Archive | None = None
        super().__init__()

    @property
    def archive(self) -> Archive | None:
        """The archive of the agent that was built last with this manager."""
        if len(self._archives) > 1:
            warn_caller("Several agents share this ContextManager, so `archive` is ambiguous: use archive_for(agent)")
        return self._latest_archive

    @property
    def archive_is_durable(self) -> bool:
        """Whether that archive outlives the process."""
        return (archive := self.archive) is not None and archive.is_durable

    def archive_for(self, agent: Agent) -> Archive | None:
        """Give one agent's archive, if archiving is on.

        Args:
            agent: An agent that was built with this manager. For any other, the result is None.
        """
        return self._archives.get(agent)

    def __getattr__(self, name: str) -> Any:
        # Not properties: plugin discovery reads all of those, and would set off the warning.
        if name not in ("stash", "stash_is_durable"):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        warn_renamed(f"ContextManager.{name}", new_name := name.replace("stash", "archive"))
        return getattr(self, new_name)

    def init_agent(self, agent: Agent) -> None:
        """Open the agent's archive, and connect the strategies. The agent calls this.

        Args:
            agent: The agent that is being built with this manager.

        Raises:
            ValueError: It was passed in `plugins`, and not as `context_manager`.
        """
        if agent.context_manager is not self:
            raise ValueError("A ContextManager was passed via plugins. Pass it as Agent(context_manager=...) instead")
        archive = self._open_archive(agent) if self._archiving else None
        for strategy in self._strategies:
            if callable(init := getattr(strategy, "init", None)):
                init(agent, **_archive_argument(init, archive))
        Pipeline(self._strategies, archive).attach(agent)

    def _tools_for(self, agent: Agent) -> list[AgentTool]:
        archive = self.archive_for(agent)
        fetching = archive is not None and self._archive_config.get("retrieval_tool", True)
        return [*self.tools, *([retrieval_tool(archive)] if archive and fetching else [])]

    def _open_archive(self, agent: Agent) -> Archive:
        chosen = self._archive_config.get("storage")
        storage = next(each for each in (chosen, agent.storage, InMemoryStorage()) if each is not None)
        archive = Archive(storage, agent.session_id, agent.agent_id, custom_archive_namespace=chosen is not None)
        self._archives[agent] = self._latest_archive = archive
        Recorder(archive).attach(agent)
        return archive


def _archive_argument(init: Any, archive: Archive | None) -> dict[str, Archive | None]:
    """Offer the archive under whichever name a strategy's `init` has room for."""
    for parameter in inspect.signature(init).parameters.values():
        if parameter.name in ("archive", "stash"):
            return {parameter.name: archive}
        if parameter.kind is parameter.VAR_KEYWORD:
            return {"archive": archive}
    return {}
