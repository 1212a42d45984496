"""The point between a call's hooks and its middleware, at which a task waits to start."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from ..middleware._registry import MiddlewareRegistry
from ..tools._call_site import error_result
from ..types._events import ToolResultEvent

if TYPE_CHECKING:
    from ..types.tools import AgentTool
    from ._policy import Policy


class HeldMiddleware(MiddlewareRegistry):
    """The agent's tool middleware, with a wait before it."""

    def __init__(
        self, agents_own: MiddlewareRegistry, hold: Callable[[AgentTool | None], Awaitable[None]], policy: Policy
    ) -> None:
        super().__init__()
        self._agents_own = agents_own
        self._hold = hold
        self._policy = policy

    def wraps(self, stage: Any) -> bool:
        return True

    async def invoke(self, stage: Any, context: Any, terminal: Any) -> AsyncGenerator[Any, None]:
        def checked_terminal(given: Any) -> Any:
            return terminal(given) if self._policy.allows(given.tool) else _refusal(given.tool_use)

        await self._hold(context.tool)
        async with aclosing(self._agents_own.invoke(stage, context, checked_terminal)) as events:
            async for event in events:
                yield event


async def _refusal(request: Any) -> AsyncGenerator[Any, None]:
    text = "Not run: the call was changed to a tool that is unknown, or that cannot run in the background."
    yield ToolResultEvent(error_result(request["toolUseId"], text), RuntimeError(text))
