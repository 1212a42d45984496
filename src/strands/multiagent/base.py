"""The base of Graph and Swarm, and of nodes that are plain code."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_sync
from .._base.overrides import ChecksOverrides
from ..hooks.registry import HookCallback, HookOrder
from ..types._agent_result import AgentResult as AgentResult
from ..types.multiagent import MultiAgentInput
from ._results import MultiAgentResult as MultiAgentResult
from ._results import NodeResult as NodeResult
from ._results import Status as Status

if TYPE_CHECKING:
    from ..types._invocation_context import InvocationContext
    from ..types.agent import Limits


class MultiAgentBase(ChecksOverrides, ABC):
    """Anything that takes a task and gives a `MultiAgentResult`. With `invoke_async` alone, it can be a Graph node."""

    id: str

    @abstractmethod
    async def invoke_async(
        self,
        task: MultiAgentInput,
        invocation_state: dict[str, Any] | None = None,
        *,
        invocation_context: InvocationContext | None = None,
        limits: Limits | None = None,
        **kwargs: Any,
    ) -> MultiAgentResult:
        """Work on a task, or on the answers to a pause.

        Args:
            task: Text or content blocks to work on, or the answers to a pause.
            invocation_state: Shared with hooks, edge conditions and every node's tools. No model sees it.
            invocation_context: Count towards the usage and limits of another call.
            limits: Caps for all the nodes together.
            **kwargs: Further options, which a subclass may define.
        """

    async def stream_async(
        self,
        task: MultiAgentInput,
        invocation_state: dict[str, Any] | None = None,
        *,
        invocation_context: InvocationContext | None = None,
        limits: Limits | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[dict[str, Any]]:
        """Yield the events of a call. Unless a subclass has more to tell, that is only `{"result": ...}`.

        Args:
            task: Text or content blocks to work on, or the answers to a pause.
            invocation_state: Shared with hooks, edge conditions and every node's tools. No model sees it.
            invocation_context: Count towards the usage and limits of another call.
            limits: Caps for all the nodes together.
            **kwargs: Further options, which a subclass may define.
        """
        options = _given(invocation_context=invocation_context, limits=limits)
        yield {"result": await self.invoke_async(task, invocation_state, **options, **kwargs)}

    def __call__(
        self,
        task: MultiAgentInput,
        invocation_state: dict[str, Any] | None = None,
        *,
        invocation_context: InvocationContext | None = None,
        limits: Limits | None = None,
        **kwargs: Any,
    ) -> MultiAgentResult:
        """The sync form of `invoke_async`.

        Args:
            task: Text or content blocks to work on, or the answers to a pause.
            invocation_state: Shared with hooks, edge conditions and every node's tools. No model sees it.
            invocation_context: Count towards the usage and limits of another call.
            limits: Caps for all the nodes together.
            **kwargs: Deprecated. They are put into the invocation state.
        """
        shared = {} if invocation_state is None else invocation_state
        if kwargs:
            warnings.warn("`**kwargs` parameter is deprecating: pass invocation_state={...} instead", stacklevel=2)
            shared.update(kwargs)
        options = _given(invocation_context=invocation_context, limits=limits)
        return run_sync(lambda: self.invoke_async(task, shared, **options))

    def serialize_state(self) -> dict[str, Any]:
        """Give what a session has to keep, as plain data."""
        raise NotImplementedError(f"{type(self).__name__} has no serialize_state(), so it cannot be stored")

    def deserialize_state(self, payload: dict[str, Any]) -> None:
        """Take on what `serialize_state` gave.

        Args:
            payload: The stored dict, perhaps from another process.

        Raises:
            NotImplementedError: The subclass does not define this.
        """
        raise NotImplementedError(f"{type(self).__name__} has no deserialize_state(), so it cannot be restored")

    def add_hook(
        self,
        callback: HookCallback[Any],
        event_type: type | list[type] | None = None,
        *,
        order: float = HookOrder.DEFAULT,
    ) -> None:
        """Register a callback. Plugins need this.

        Args:
            callback: A sync or async function of one event.
            event_type: The event class, or a list of them. By default it is read from the callback's annotation.
            order: Callbacks with a lower number run first.

        Raises:
            NotImplementedError: The subclass does not define this.
        """
        raise NotImplementedError(f"{type(self).__name__} has no add_hook(), so it takes no hooks or plugins")


def _given(**options: Any) -> dict[str, Any]:
    """A subclass need not take the options that it is never called with."""
    return {name: value for name, value in options.items() if value is not None}
