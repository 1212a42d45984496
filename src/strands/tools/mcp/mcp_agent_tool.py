"""A server's tool as an agent sees it."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from mcp.types import Tool as MCPTool

from ...types.events import ToolResultEvent
from ...types.tools import AgentTool, ToolGenerator, ToolSpec, ToolUse
from ._compat import field

if TYPE_CHECKING:
    from .mcp_client import MCPClient


class MCPAgentTool(AgentTool):
    """Calls one tool through its client.

    Args:
        name_override: The name that the model sees. The server is always called with its own.
        timeout: Replaces the client's `tool_timeout` for this tool.
    """

    def __init__(
        self,
        mcp_tool: MCPTool,
        mcp_client: "MCPClient",
        name_override: str | None = None,
        timeout: timedelta | None = None,
    ) -> None:
        super().__init__()
        self._name = name_override or mcp_tool.name
        self.mcp_client = mcp_client
        self.mcp_tool = mcp_tool
        self.timeout = timeout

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
        """Call the tool. Cancelling the agent gives up the call."""
        result = await self.mcp_client.call_tool_async(
            name=self.mcp_tool.name,
            arguments=tool_use["input"],
            tool_use_id=tool_use["toolUseId"],
            cancel_signal=getattr(invocation_state.get("agent"), "cancel_signal", None),
            read_timeout_seconds=self.timeout,
        )
        yield ToolResultEvent(result)
