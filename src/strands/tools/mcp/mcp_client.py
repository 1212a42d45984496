"""The client for one MCP server."""

from __future__ import annotations

import logging
import math
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, cast

from mcp import types

from ..._base import product
from ..._base.bridge import run_in_thread
from ..._base.overrides import ChecksOverrides
from ..._base.warn import warn_caller
from ...types.collections import PaginatedList
from ..tool_provider import ToolProvider
from . import _results
from ._compat import field
from ._config import load_clients
from ._connection import Settings
from ._delivery import Delivery, current_delivery
from ._errors import CallCancelled, is_refusal
from ._filters import check_filters, passes
from ._http import choose_transport
from ._link import Link
from ._questions import NEEDS_NEW_PROTOCOL, current_round, refuse_question
from ._results import MIME_TO_FORMAT as MIME_TO_FORMAT
from ._session import ProgressFnT, Session, ToolCall
from ._supply import ToolSupply
from ._task_methods import TaskMethods
from ._tasks import Tasks
from ._trace_context import instrument_local_servers, with_trace_context
from .mcp_agent_tool import MCPAgentTool as MCPAgentTool
from .mcp_agent_tool import with_distinct_names
from .mcp_tasks import TasksConfig
from .mcp_types import MCPClientCredentials, MCPToolResult, MCPTransport, ToolsChanged
from .mcp_types import MCPServerConfig as MCPServerConfig
from .mcp_types import ToolFilters as ToolFilters

if TYPE_CHECKING:
    import httpx
    from mcp.client.session import ElicitationFnT
    from pydantic import AnyUrl
    from typing_extensions import Self

    from ...types.tools import AgentTool, ToolResultContent

logger = logging.getLogger(__name__)


class MCPClient(ChecksOverrides, TaskMethods, ToolProvider):
    """Use it in a `with` block, or pass it in `Agent(tools=[...])`, which starts it and stops it with its last agent.

    Args:
        transport_callable: Opens a transport of the mcp package. Called for each connection.
        url: A streamable HTTP server, in place of a transport.
        headers: Sent with each request to `url`.
        auth: OAuth client credentials for `url`.
        auth_provider: Any other authentication for `url`.
        startup_timeout: Seconds within which the server has to finish connecting.
        tool_filters: Which of the server's tools are offered.
        prefix: The model sees each tool as `<prefix>_<name>`.
        application_name: The name by which the client introduces itself.
        application_version: The version that goes with `application_name`.
        continue_on_error: If the server cannot be reached, an agent goes without its tools.
        elicitation_callback: An `async (context, params)` that answers the server's questions while the call waits.
        progress_callback: An `async (progress, total, message)` for calls that bring none of their own.
        tasks_config: Lets the server turn a call into a task, which the client follows. `{}` takes the defaults.
        on_tools_changed: Called on a worker thread when the server's tools have changed and been listed anew.
        meta: The `_meta` of each tool call that brings none of its own.
        auto_reconnect: Replace a connection that has dropped. A call that may have reached the server is sent again
            only if the server marks its tool as read-only or idempotent.
        silence_timeout: Seconds after which requests fail if the server sends nothing and answers no ping.
        tool_timeout: Seconds after which a tool call with no timeout of its own fails.
        elicitation: With "interrupt", a server's question pauses the agent, and can be answered after a restart. That
            needs protocol 2026-07-28. Questions that cannot pause an agent go to `elicitation_callback`.

    Attributes:
        server_instructions: What the server says about its use, once the client has started.

    Raises:
        ValueError: The server is named in no way or in two, or a filter, a timeout or `elicitation` is not valid.

    Example:
        docs = MCPClient(url="http://localhost:8000/mcp", prefix="docs")
        agent = Agent(tools=[docs])
    """

    def __init__(
        self,
        transport_callable: Callable[[], MCPTransport] | None = None,
        *,
        url: str | None = None,
        headers: dict[str, str] | None = None,
        auth: MCPClientCredentials | None = None,
        auth_provider: httpx.Auth | None = None,
        startup_timeout: float | None = 30,
        tool_filters: ToolFilters | None = None,
        prefix: str | None = None,
        application_name: str | None = None,
        application_version: str | None = None,
        continue_on_error: bool = False,
        elicitation_callback: ElicitationFnT | None = None,
        progress_callback: ProgressFnT | None = None,
        tasks_config: TasksConfig | None = None,
        on_tools_changed: ToolsChanged | None = None,
        meta: dict[str, Any] | None = None,
        auto_reconnect: bool = False,
        silence_timeout: float | None = 120,
        tool_timeout: float | None = 900,
        elicitation: Literal["callback", "interrupt"] = "callback",
    ) -> None:
        if elicitation not in ("callback", "interrupt"):
            raise ValueError(f"elicitation must be 'callback' or 'interrupt', not {elicitation!r}")
        if elicitation == "interrupt" and tasks_config is not None:
            raise ValueError("a task's questions cannot pause an agent: with tasks_config, use elicitation_callback")
        check_filters(tool_filters)
        _check_seconds(startup_timeout=startup_timeout, silence_timeout=silence_timeout, tool_timeout=tool_timeout)
        self.server_instructions: str | None = None

        # temporalio-strands-agents opens sessions of its own from these four.
        self._transport_callable = choose_transport(transport_callable, url, headers, auth, auth_provider)
        self._elicitation_callback = elicitation_callback
        self._tool_filters = tool_filters
        self._prefix = prefix

        self._link = Link(self._connection_settings, startup_timeout, auto_reconnect)
        self._application = application_name, application_version
        self._silence_timeout = silence_timeout
        self._tool_timeout = None if tool_timeout is None else timedelta(seconds=tool_timeout)
        self._tasks_config = tasks_config
        self._elicitation = elicitation
        self._meta = meta
        self._progress_callback = progress_callback
        self._on_tools_changed = on_tools_changed
        self._listed: dict[str, types.Tool] = {}
        self._server_names: dict[str, str] = {}  # By the name that a tool was given in place of the server's.
        self._supply = ToolSupply(self, self._link, continue_on_error)
        instrument_local_servers()

    @classmethod
    def load_servers(
        cls,
        config: str | os.PathLike[str] | dict[str, Any],
        *,
        continue_on_error: bool = False,
        prefix_with_server_name: bool = False,
    ) -> list[MCPClient]:
        """Build a client, not yet started, for each enabled server of an `mcpServers` mapping or JSON file.

        Args:
            config: The mapping, or the path of the file. Keys that have no effect are logged as warnings.
            continue_on_error: Skip an entry that is not valid, and make this the default of each client.
            prefix_with_server_name: Use each server's key as its `prefix`, unless its entry has one.

        Raises:
            ValueError: The file is not JSON, or an entry is not valid.
            FileNotFoundError: There is no such file.
        """
        return load_clients(
            cls, config, continue_on_error=continue_on_error, prefix_with_server_name=prefix_with_server_name
        )

    @property
    def client_name(self) -> str | None:
        """The `application_name` by which the server knows this client."""
        return self._application[0]

    @property
    def elicitation(self) -> Literal["callback", "interrupt"]:
        """Whether a server's question goes to `elicitation_callback` or pauses the agent."""
        return self._elicitation

    @property
    def continue_on_error(self) -> bool:
        """Whether an agent goes without these tools if the server cannot be reached."""
        return self._supply.optional

    @property
    def connection_failed(self) -> bool:
        """Whether `continue_on_error` has left agents without these tools. No new try is made until `stop`."""
        return self._supply.unreachable

    @property
    def on_tools_changed(self) -> ToolsChanged | None:
        """The function that hears of changes to the server's tools. It can be set at any time."""
        return self._on_tools_changed

    @on_tools_changed.setter
    def on_tools_changed(self, callback: ToolsChanged | None) -> None:
        self._on_tools_changed = callback
        if callback is not None and self._link.running:
            self._link.ask(lambda session: self._link.started().watch_tools(session))

    # Connecting

    def start(self) -> Self:
        """Connect, or raise `MCPClientInitializationError`."""
        session = self._link.start().session
        self.server_instructions = session.instructions
        if self._elicitation == "interrupt" and not session.stateless and self._elicitation_callback is None:
            warn_caller(f"MCPClient: {NEEDS_NEW_PROTOCOL}. This server's questions need an elicitation_callback.")
        return self

    def stop(
        self,
        exc_type: type[BaseException] | None = None,
        exc_val: BaseException | None = None,
        exc_tb: TracebackType | None = None,
    ) -> None:
        """Disconnect, and end a stdio server. Calls in flight get an error result. The client can start again.

        Args:
            exc_type: Not used. The three arguments are those of `__exit__`, so that it can be called in the same way.
            exc_val: Not used.
            exc_tb: Not used.
        """
        self._supply.reset()
        self._link.stop()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *failure: Any) -> None:
        self.stop(*failure)

    # As a tool provider

    async def load_tools(self, **kwargs: Any) -> Sequence[AgentTool]:
        """Connect if need be, and return the tools of all pages.

        Args:
            **kwargs: Accepted, and not used.
        """
        return await run_in_thread(self._supply.load)

    def add_consumer(self, consumer_id: Any, **kwargs: Any) -> None:
        """Note an agent that uses these tools.

        Args:
            consumer_id: A hashable value that stands for the agent.
            **kwargs: Accepted, and not used.
        """
        self._supply.add_consumer(consumer_id)

    def remove_consumer(self, consumer_id: Any, **kwargs: Any) -> None:
        """Forget an agent. With the last one, a client that an agent started is stopped.

        Args:
            consumer_id: A hashable value that stands for the agent.
            **kwargs: Accepted, and not used.
        """
        self._supply.remove_consumer(consumer_id)

    # Listing and reading

    def list_tools_sync(
        self, pagination_token: str | None = None, prefix: str | None = None, tool_filters: ToolFilters | None = None
    ) -> PaginatedList[MCPAgentTool]:
        """Return one page of tools.

        Args:
            pagination_token: The cursor that the previous page gave, or None for the first page.
            prefix: Replaces the client's `prefix`. An empty string means none.
            tool_filters: Replaces the client's `tool_filters`. An empty dict lets every tool through.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        check_filters(tool_filters)
        prefix = self._prefix if prefix is None else prefix
        filters = self._tool_filters if tool_filters is None else tool_filters
        page = self._page("tools", pagination_token)
        self._listed.update((tool.name, tool) for tool in page.tools)
        tools = [MCPAgentTool(tool, self, f"{prefix}_{tool.name}" if prefix else None) for tool in page.tools]
        offered = with_distinct_names(tool for tool in tools if self._should_include_tool_with_filters(tool, filters))
        if not prefix:
            self._server_names.update((tool.tool_name, tool.mcp_tool.name) for tool in offered)
        return PaginatedList(offered, field(page, "next_cursor"))

    def list_prompts_sync(self, pagination_token: str | None = None) -> types.ListPromptsResult:
        """Return one page of prompts.

        Args:
            pagination_token: The cursor that the previous page gave, or None for the first page.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        return cast(types.ListPromptsResult, self._page("prompts", pagination_token))

    def list_resources_sync(self, pagination_token: str | None = None) -> types.ListResourcesResult:
        """Return one page of resources.

        Args:
            pagination_token: The cursor that the previous page gave, or None for the first page.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        return cast(types.ListResourcesResult, self._page("resources", pagination_token))

    def list_resource_templates_sync(self, pagination_token: str | None = None) -> types.ListResourceTemplatesResult:
        """Return one page of resource templates.

        Args:
            pagination_token: The cursor that the previous page gave, or None for the first page.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        return cast(types.ListResourceTemplatesResult, self._page("resource_templates", pagination_token))

    def get_prompt_sync(self, prompt_id: str, args: dict[str, Any]) -> types.GetPromptResult:
        """Have the server fill in one of its prompts.

        Args:
            prompt_id: The prompt's name, as `list_prompts_sync` gives it.
            args: A value for each of the prompt's arguments.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        return self._link.ask(lambda session: session.get_prompt(prompt_id, args))

    def read_resource_sync(self, uri: AnyUrl | str) -> types.ReadResourceResult:
        """Return the contents of a resource.

        Args:
            uri: As `list_resources_sync` gives it, or a template that you have filled in.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        return self._link.ask(lambda session: session.read_resource(uri))

    # Calling tools

    async def call_tool_async(
        self,
        tool_use_id: str,
        name: str,
        arguments: dict[str, Any] | None = None,
        read_timeout_seconds: timedelta | None = None,
        meta: dict[str, Any] | None = None,
        progress_callback: ProgressFnT | None = None,
        *,
        cancel_signal: threading.Event | None = None,
    ) -> MCPToolResult:
        """Call a tool by the server's name for it. Every failure is an error result, unless the client is not started.

        Args:
            tool_use_id: Becomes the result's `toolUseId`.
            name: The tool's name, without the client's prefix.
            arguments: The tool's input.
            read_timeout_seconds: Replaces the client's `tool_timeout`.
            meta: Replaces the client's `meta`.
            progress_callback: Replaces the client's `progress_callback`.
            cancel_signal: Setting it gives up the call, asks the server to stop it, and leaves the session usable.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        call = self._tool_call(name, arguments, read_timeout_seconds, meta, progress_callback)
        return await self._call(tool_use_id, call, cancel_signal)

    def call_tool_sync(
        self,
        tool_use_id: str,
        name: str,
        arguments: dict[str, Any] | None = None,
        read_timeout_seconds: timedelta | None = None,
        meta: dict[str, Any] | None = None,
        progress_callback: ProgressFnT | None = None,
        *,
        cancel_signal: threading.Event | None = None,
    ) -> MCPToolResult:
        """Like `call_tool_async`, for sync code.

        Args:
            tool_use_id: Becomes the result's `toolUseId`.
            name: The tool's name, without the client's prefix.
            arguments: The tool's input.
            read_timeout_seconds: Replaces the client's `tool_timeout`.
            meta: Replaces the client's `meta`.
            progress_callback: Replaces the client's `progress_callback`.
            cancel_signal: Setting it gives up the call, asks the server to stop it, and leaves the session usable.

        Raises:
            MCPClientInitializationError: The client is not started.
        """
        call = self._tool_call(name, arguments, read_timeout_seconds, meta, progress_callback)
        return self._link.wait_for(lambda: self._call(tool_use_id, call, cancel_signal))

    def map_mcp_content_to_tool_result_content(self, content: Any) -> ToolResultContent | None:
        """Translate one block of a result; None leaves it out. Override this to change what the model reads.

        Args:
            content: A block of the mcp package, such as a `TextContent` or an `EmbeddedResource`.
        """
        return _results.content_block(content)

    # temporalio-strands-agents calls these three on a client that it never starts.

    def _should_include_tool_with_filters(self, tool: MCPAgentTool, filters: ToolFilters | None) -> bool:
        return passes(tool, filters)

    def _handle_tool_result(self, tool_use_id: str, call_tool_result: types.CallToolResult) -> MCPToolResult:
        return _results.tool_result(tool_use_id, call_tool_result, self.map_mcp_content_to_tool_result_content)

    def _handle_tool_execution_error(self, tool_use_id: str, exception: Exception) -> MCPToolResult:
        return _results.error_result(tool_use_id, exception)

    def _tool_call(self, name: str, arguments: Any, timeout: timedelta | None, meta: Any, on_progress: Any) -> ToolCall:
        if isinstance(timeout, int | float):  # What the parameter's name suggests.
            timeout = timedelta(seconds=timeout)
        meta = with_trace_context(self._meta if meta is None else meta)
        if name not in self._listed:  # Programs pass a listed tool's `tool_name`, which may not be the server's.
            name = self._server_names.get(name, name)
        pausing = current_round.get() if self._elicitation == "interrupt" else None
        if pausing is not None and pausing.tool_name != name:  # A subclass makes a call of its own on the way.
            pausing = None
        return ToolCall(name, arguments, timeout, meta, on_progress or self._progress_callback, pausing)

    async def _call(self, tool_use_id: str, call: ToolCall, cancel_signal: threading.Event | None) -> MCPToolResult:
        self._link.started()
        listed = self._listed.get(call.name)
        delivery = Delivery()

        async def work(session: Session) -> Any:
            current_delivery.set(delivery)
            if self._tasks_config is not None and (tasks := Tasks(session, self._tasks_config)).applies_to(listed):
                return await tasks.run(call)
            return await session.call_tool_in_time(replace(call, timeout=call.timeout or self._tool_timeout))

        repeatable = any(field(field(listed, "annotations"), hint) for hint in ("read_only_hint", "idempotent_hint"))
        try:
            reply = await self._link.request(work, cancel_signal, repeatable=repeatable)
            return self._handle_tool_result(tool_use_id, reply)
        except Exception as error:
            logger.debug("the MCP tool %r gave no result", call.name, exc_info=True)
            result = self._handle_tool_execution_error(tool_use_id, error)
            if call.round is not None:
                call.round.note_error(error)
            if delivery.requests and not is_refusal(error) and not isinstance(error, CallCancelled):
                _results.mark_outcome_unknown(result)
            return result

    def _page(self, kind: str, cursor: str | None) -> Any:
        return self._link.ask(lambda session: session.list_page(kind, cursor))

    def _connection_settings(self) -> Settings:
        options: dict[str, Any] = {"elicitation_callback": self._elicitation_callback}
        if self._elicitation == "interrupt":  # A session offers to take questions only if it has a callback.
            options["elicitation_callback"] = self._elicitation_callback or refuse_question
        name, version = self._application
        if name:
            options["client_info"] = types.Implementation(name=name, version=version or product.version())
        if self._tasks_config is not None:
            options.update(Tasks.session_options(self._tasks_config))
        watch = self._on_tools_changed is not None
        return Settings(self._transport_callable, options, self._silence_timeout, self._supply.refresh, watch)


def _check_seconds(**timeouts: Any) -> None:
    for name, seconds in timeouts.items():
        if seconds is not None and not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
            raise ValueError(f"{name} must be a positive number of seconds, or None for no limit, not {seconds!r}")
