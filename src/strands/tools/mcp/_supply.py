"""A client's tools as agents share them: loaded once, and released with the last agent."""

import logging
import threading
from typing import TYPE_CHECKING, Any

from ...types.exceptions import ToolProviderException
from ._compat import MCPError
from ._errors import is_refusal
from ._link import Link
from .mcp_agent_tool import MCPAgentTool, with_distinct_names

if TYPE_CHECKING:
    from .mcp_client import MCPClient

logger = logging.getLogger(__name__)


class ToolSupply:
    """Goes through the client's public methods, so that a subclass's overrides count."""

    def __init__(self, client: "MCPClient", link: Link, optional: bool) -> None:
        self.optional = optional
        self._client = client
        self._link = link
        self._consumers: set[Any] = set()
        self._loading = threading.Lock()
        self.reset()

    def reset(self) -> None:
        self.unreachable = False
        self._tools: list[MCPAgentTool] | None = None
        self._started_here = False

    def add_consumer(self, consumer_id: Any) -> None:
        self._consumers.add(consumer_id)

    def remove_consumer(self, consumer_id: Any) -> None:
        # No lock: an agent's finalizer may call this on any thread, at any moment.
        self._consumers.discard(consumer_id)
        if not self._consumers and (self._started_here or self.unreachable):
            self._client.stop(None, None, None)

    def load(self) -> list[MCPAgentTool]:
        with self._loading:
            if self.unreachable or not (self._link.running or self._connect()):
                return []
            if self._tools is None:
                self._tools = self._all_pages()
            return list(self._tools)

    def refresh(self) -> None:
        """List the tools anew and tell `on_tools_changed`."""
        if (callback := self._client.on_tools_changed) is not None:
            with self._loading:
                before = [tool.tool_name for tool in self._tools or ()]
                self._tools = tools = self._all_pages()
            callback(before, list(tools))

    def _connect(self) -> bool:
        ours = self._started_here or self._link.connection is None  # Otherwise a `with` block will stop it.
        try:
            self._client.start()
        except Exception as error:
            if not self.optional:
                raise ToolProviderException(f"Failed to start MCP client: {error}") from error
            logger.warning("going on without the tools of an MCP server: %s", error)
            self.unreachable = True
            return False
        self._started_here = ours
        self._tools = None
        return True

    def _all_pages(self) -> list[MCPAgentTool]:
        return with_distinct_names(self._read_pages())

    def _read_pages(self) -> list[MCPAgentTool]:
        tools: list[MCPAgentTool] = []
        cursors: list[str | None] = [None]
        while True:
            try:
                page = self._client.list_tools_sync(cursors[-1])
            except MCPError as error:
                if cursors[-1] != "" or not is_refusal(error):
                    raise
                return tools  # The server meant its empty cursor as the end, and does not take it back.
            tools += page
            if page.pagination_token is None:
                return tools
            if page.pagination_token in cursors:
                if page.pagination_token:  # Some servers end their list with an empty cursor, and then start over.
                    logger.warning("an MCP server repeats a page cursor, so its list of tools may be incomplete")
                return tools
            cursors.append(page.pagination_token)
