"""A server's tool as an agent sees it."""

import logging
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from mcp.types import Tool as MCPTool

from ...interrupt import InterruptException
from ...types._events import ToolInterruptEvent, ToolResultEvent
from ...types.exceptions import OutcomeUnknownError
from ...types.tools import AgentTool, ToolContext, ToolGenerator, ToolSpec, ToolUse
from ._compat import field
from ._names import hashed_name, provider_name
from ._questions import PausingCall

if TYPE_CHECKING:
    from .mcp_client import MCPClient

logger = logging.getLogger(__name__)


class MCPAgentTool(AgentTool):
    """Calls one tool through its client.

    Args:
        mcp_tool: The tool as the server listed it.
        mcp_client: The client that makes the calls.
        name_override: The name that the model sees. The server is always called with its own. In a name that model
            providers would refuse, the offending characters become underscores, and a hash is appended.
        timeout: Replaces the client's `tool_timeout` for this tool.

    Attributes:
        tool_aliases: The other names by which a policy knows the tool: the server's own, with and without the prefix.
    """

    _keeps_untyped_properties = True  # Tells the registry that a parameter with no type takes any value.

    def __init__(
        self,
        mcp_tool: MCPTool,
        mcp_client: "MCPClient",
        name_override: str | None = None,
        timeout: timedelta | None = None,
    ) -> None:
        super().__init__()
        self._given_name = name_override or mcp_tool.name
        self.mcp_client = mcp_client
        self.mcp_tool = mcp_tool
        self.timeout = timeout
        self._set_name(provider_name(self._given_name))

    def _set_name(self, name: str) -> None:
        self._name = name
        aliases = dict.fromkeys([self._given_name, self.mcp_tool.name])
        self.tool_aliases: tuple[str, ...] = tuple(alias for alias in aliases if alias != name)

    @property
    def tool_name(self) -> str:
        return self._name

    @property
    def tool_type(self) -> str:
        return "python"

    @property
    def tool_spec(self) -> ToolSpec:
        listed = self.mcp_tool
        spec: ToolSpec = {
            "inputSchema": {"json": field(listed, "input_schema")},
            "name": self.tool_name,
            "description": listed.description or f"Tool which performs {listed.name}",
        }
        if output := field(listed, "output_schema"):
            spec["outputSchema"] = {"json": output}
        if hints := listed.annotations and listed.annotations.model_dump(by_alias=True, exclude_none=True):
            spec["annotations"] = hints
        return spec

    async def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        """Call the tool. Cancelling the agent gives up the call.

        Args:
            tool_use: The call's id, the tool's name, and the input that the model wrote.
            invocation_state: The dict that the agent's caller passed, with the agent under "agent".
            **kwargs: Accepted, and not used.
        """
        agent = invocation_state.get("agent")
        send = partial(
            self.mcp_client.call_tool_async,
            name=self.mcp_tool.name,
            arguments=tool_use["input"],
            tool_use_id=tool_use["toolUseId"],
            cancel_signal=getattr(agent, "cancel_signal", None),
            read_timeout_seconds=self.timeout,
        )
        if agent is not None and getattr(self.mcp_client, "elicitation", None) == "interrupt":
            context = ToolContext(tool_use, agent, invocation_state)
            try:
                result = await PausingCall(self.mcp_tool.name, context, send).run()
            except InterruptException as pause:
                yield ToolInterruptEvent(tool_use, [pause.interrupt])
                return
        else:
            result = await send()
        if result.get("outcomeUnknown") is True:
            text = " ".join(block["text"] for block in result["content"] if "text" in block)
            yield ToolResultEvent(result, exception=OutcomeUnknownError(text))
        else:
            yield ToolResultEvent(result)


def with_distinct_names(tools: Iterable[MCPAgentTool]) -> list[MCPAgentTool]:
    """Return tools that one agent can hold together. Of two with the same name, the first is kept.

    Args:
        tools: The tools of one server. One whose name differs from another's only in `-` and `_` is renamed.
    """
    by_name: dict[str, MCPAgentTool] = {}
    for tool in tools:
        first = by_name.setdefault(tool._given_name, tool)  # noqa: SLF001
        if first.mcp_tool != tool.mcp_tool:
            logger.warning("an MCP server lists two tools named %r: leaving out the second", tool.mcp_tool.name)
    # An agent takes '-' and '_' for the same character.
    spellings = Counter(tool.tool_name.replace("-", "_") for tool in by_name.values())
    for name, tool in by_name.items():
        if "-" in tool.tool_name and spellings[tool.tool_name.replace("-", "_")] > 1:
            tool._set_name(hashed_name(name))  # noqa: SLF001
    return list(by_name.values())
