"""The least that something has to offer to stand in for an agent, as a Graph node for example."""

from collections.abc import AsyncIterator
from typing import Any, Protocol, runtime_checkable

from ..types._agent_result import AgentResult
from ..types.agent import AgentInput


@runtime_checkable
class AgentBase(Protocol):
    """Three ways to make one call. The stream ends with `{"result": <the result>}`."""

    def __call__(self, prompt: AgentInput = None, **kwargs: Any) -> AgentResult: ...

    def stream_async(self, prompt: AgentInput = None, **kwargs: Any) -> AsyncIterator[Any]: ...

    async def invoke_async(self, prompt: AgentInput = None, **kwargs: Any) -> AgentResult: ...
