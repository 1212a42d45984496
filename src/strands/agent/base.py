"""The least that something has to offer to stand in for an agent, as a Graph node for example."""

from collections.abc import AsyncIterator
from typing import Any, Protocol, runtime_checkable

from ..types._agent_result import AgentResult
from ..types.agent import AgentInput


@runtime_checkable
class AgentBase(Protocol):
    """Three ways to make one call. The stream ends with `{"result": <the result>}`."""

    def __call__(self, prompt: AgentInput = None, **kwargs: Any) -> AgentResult:
        """Work on a prompt, and block until there is a result.

        Args:
            prompt: Text, content blocks, messages, or the answers to a pause.
            **kwargs: Options of the call, such as `invocation_state`. Accept those that you do not use.
        """

    def stream_async(self, prompt: AgentInput = None, **kwargs: Any) -> AsyncIterator[Any]:
        """Work on a prompt, and yield its events. The last has the key "result".

        Args:
            prompt: Text, content blocks, messages, or the answers to a pause.
            **kwargs: Options of the call, such as `invocation_state`. Accept those that you do not use.
        """

    async def invoke_async(self, prompt: AgentInput = None, **kwargs: Any) -> AgentResult:
        """Work on a prompt, and give the result.

        Args:
            prompt: Text, content blocks, messages, or the answers to a pause.
            **kwargs: Options of the call, such as `invocation_state`. Accept those that you do not use.
        """
