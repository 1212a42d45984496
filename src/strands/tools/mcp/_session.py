"""One face for the sessions of mcp 1.x and 2.x, and for the protocol revisions that they speak."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

import mcp.types

from ._compat import MCP_V2, MCPError, error_code, field, read_timeout
from ._requests import Requests
from ._streams import last_request_id

if TYPE_CHECKING:
    from ._questions import Round

types: Any = mcp.types  # Which names it has depends on the version.

ProgressFnT = Callable[[float, float | None, str | None], Awaitable[None]]

COURTESY_SECONDS = 1.0
"""How long to spend on telling a server that we gave up."""

PROBE_SECONDS = 10.0
"""How long to wait for the answer to a probe."""

_INPUT_ROUNDS = 10
_V1_TIMED_OUT = 408


@dataclass(frozen=True)
class ToolCall:
    """One request to run a tool."""

    name: str
    arguments: dict[str, Any] | None
    timeout: timedelta | None
    meta: dict[str, Any] | None
    on_progress: Any
    round: "Round | None" = None  # Given if the server's questions go back to the caller, and not to a callback.


class Session:
    """Lives on the connection's event loop. `raw` is the mcp package's own session."""

    def __init__(self, raw: Any, requests: Requests) -> None:
        self.raw = raw
        self.requests = requests
        self.instructions: str | None = None
        self.capabilities: Any = None
        self.stateless = False  # From revision 2026-07-28 on: no handshake, no pings, and no requests to the client.

    async def negotiate(self) -> None:
        """Agree on the newest revision that both sides speak."""
        if MCP_V2:
            from mcp.client._probe import negotiate_auto

            await negotiate_auto(self.raw)
            self.instructions = self.raw.instructions
            self.capabilities = self.raw.server_capabilities
            self.stateless = self.raw.discover_result is not None
        else:
            greeting = await self.raw.initialize()
            self.instructions = greeting.instructions
            self.capabilities = greeting.capabilities

    async def probe(self) -> None:
        """Send the cheapest request there is, and wait a while for its answer."""
        request = self.raw.send_discover(self.raw.protocol_version) if self.stateless else self.raw.send_ping()
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(request, PROBE_SECONDS)

    async def list_page(self, kind: str, cursor: str | None) -> Any:
        """Fetch one page of "tools", "prompts", "resources" or "resource_templates"."""
        params = None if cursor is None else types.PaginatedRequestParams(cursor=cursor)
        return await getattr(self.raw, f"list_{kind}")(params=params)

    async def get_prompt(self, name: str, arguments: dict[str, Any]) -> mcp.types.GetPromptResult:
        prompt: mcp.types.GetPromptResult = await self._with_inputs(partial(self.raw.get_prompt, name, arguments))
        return prompt

    async def read_resource(self, uri: object) -> mcp.types.ReadResourceResult:
        resource: mcp.types.ReadResourceResult = await self._with_inputs(partial(self.raw.read_resource, str(uri)))
        return resource

    async def call_tool(self, call: ToolCall) -> Any:
        """Return the tool's result, or a task handle if the session has offered to take one."""
        timeout = read_timeout(call.timeout)
        send = partial(self.raw.call_tool, call.name, call.arguments, timeout, call.on_progress, meta=call.meta)
        if self.stateless and call.round is not None:
            return await self._send_round(send, call.round)
        if MCP_V2:
            return await self._with_inputs(partial(send, allow_claimed=True))
        try:
            return await send()
        except (asyncio.CancelledError, MCPError) as error:
            if error_code(error) in (None, _V1_TIMED_OUT):
                await self._withdraw_request()
            raise

    async def call_tool_in_time(self, call: ToolCall) -> Any:
        """Like `call_tool`, but the call's timeout covers all of its rounds, and no time in which a person answers."""
        work = self.call_tool(replace(call, timeout=None))
        if call.timeout is None:
            return await work
        return await self.requests.within(call.timeout.total_seconds(), work)

    async def answer(self, requests: Mapping[str, Any]) -> dict[str, Any]:
        """Put a server's questions to the callbacks, one at a time since a person may be answering."""
        from mcp.client.session import ClientRequestContext

        responses = {}
        for key, request in requests.items():
            context = ClientRequestContext(session=self.raw, request_id=key, meta=getattr(request.params, "meta", None))
            responses[key] = await self.raw.dispatch_input_request(context, request)
            if isinstance(responses[key], types.ErrorData):
                raise MCPError.from_error_data(responses[key])
        return responses

    async def subscribe_to_tools(self, stack: contextlib.AsyncExitStack, on_change: Callable[[], None]) -> None:
        """Ask for news of the tool list until `stack` closes. Earlier revisions send it unasked."""
        if not self.stateless or not field(self.capabilities.tools, "list_changed"):
            return
        from mcp.client.subscriptions import listen

        async def relay() -> None:
            with contextlib.suppress(Exception):  # The stream ends with the connection, which reports that.
                async for _ in changes:
                    on_change()

        try:
            changes = await stack.enter_async_context(listen(self.raw, tools_list_changed=True))
        except MCPError as error:
            if error_code(error) != types.METHOD_NOT_FOUND:
                raise
        else:
            stack.callback(asyncio.ensure_future(relay()).cancel)

    async def _with_inputs(self, send: Callable[..., Awaitable[Any]]) -> Any:
        """Send a request again with answers for as long as the server replies with questions."""
        if not MCP_V2:
            return await send()
        reply = await send(allow_input_required=True)
        for _ in range(_INPUT_ROUNDS):
            if not isinstance(reply, types.InputRequiredResult):
                break
            answers = await self.answer(reply.input_requests or {})
            await self._pause_unless_asked(reply)
            reply = await send(
                allow_input_required=True, input_responses=answers or None, request_state=reply.request_state
            )
        if isinstance(reply, types.InputRequiredResult):
            raise RuntimeError(f"the MCP server still asks for input after {_INPUT_ROUNDS} rounds")
        return reply

    async def _send_round(self, send: Callable[..., Awaitable[Any]], request: "Round") -> Any:
        """Send a call once. If the server replies with questions, leave them in `request`."""
        answers = {key: types.ElicitResult(**answer) for key, answer in (request.answers or {}).items()}
        reply = await send(allow_input_required=True, input_responses=answers or None, request_state=request.state)
        if not isinstance(reply, types.InputRequiredResult):
            return reply
        request.asked = reply.model_dump(mode="json", by_alias=True, exclude_none=True)
        await self._pause_unless_asked(reply)
        return types.CallToolResult(content=[types.TextContent(text="The server needs input.")], is_error=True)

    async def _pause_unless_asked(self, reply: Any) -> None:
        if not reply.input_requests:  # The server only asks us to come back.
            await asyncio.sleep(0.1)

    async def _withdraw_request(self) -> None:
        # 2.x does this by itself.
        if (request_id := last_request_id.get()) is not None:
            params = types.CancelledNotificationParams(requestId=request_id, reason="the client gave up")
            notice = types.ClientNotification(types.CancelledNotification(params=params))
            await as_courtesy(self.raw.send_notification(notice))


async def as_courtesy(message: Awaitable[Any]) -> None:
    """Try briefly to tell the server something that changes nothing for the caller."""
    with contextlib.suppress(Exception):
        await asyncio.wait_for(message, COURTESY_SECONDS)
