"""What a tool gets with `@tool(context=True)`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NoReturn

from typing_extensions import TypeVar

from ..interrupt._askable import Askable, bind, bound_attempt
from ..interrupt._attempt import Attempt, current_attempt
from ..interrupt._question import TOOL, Interrupt

if TYPE_CHECKING:
    from ._invocation_context import InvocationContext
    from .interrupt import InterruptResponseContent
    from .tools import ToolUse

AgentT = TypeVar("AgentT", default=Any)
T = TypeVar("T")


@dataclass
class ToolContext(Askable, Generic[AgentT]):
    """The call that a tool is serving, and its ways to pause.

    A paused tool runs again from its first line when it is resumed. Agents that it called are replayed or resumed,
    and `once` does the same for plain code.

    Attributes:
        tool_use: The call's id, the tool's name, and the input that the model wrote.
        agent: The agent whose model made the call.
        invocation_state: The dict that the agent's caller passed, with the agent under "agent".
        cancel_signal: Set when the call is to stop early. A long tool should check it now and then.
        invocation_context: The usage and limits of the request that the call belongs to.

    Example:
        @tool(context=True)
        def ship(order: str, tool_context: ToolContext) -> str:
            '''Reserve an order, and ship it if a person agrees.'''
            reservation = tool_context.once("reserve", lambda: warehouse.reserve(order))
            if tool_context.interrupt("confirm", reason=reservation) != "yes":
                return "Not shipped."
            return warehouse.ship(order, key=tool_context.idempotency_key)
    """

    tool_use: ToolUse
    agent: AgentT
    invocation_state: dict[str, Any]
    cancel_signal: threading.Event = field(default_factory=threading.Event, repr=False, compare=False)
    invocation_context: InvocationContext | None = field(default=None, repr=False, compare=False)

    _asks_as = TOOL

    def __post_init__(self) -> None:
        current = current_attempt.get()
        if current is not None and current.run.host is self.agent:
            bind(self, current)
            self.cancel_signal = current.signal
            self.invocation_context = self.invocation_context or current.context

    @property
    def idempotency_key(self) -> str:
        """A key for this call alone, and the same on every try of it. Hand it to services that take one."""
        return self._call().idempotency_key

    def cascade_interrupts(self, interrupts: Sequence[Interrupt] | None) -> NoReturn:
        """Pause this agent on the questions of agents that the tool has called.

        Args:
            interrupts: The `interrupts` of those agents' results.

        Raises:
            CascadedInterruptException: Always. Let it pass.
            ValueError: There are no questions, or they are not those of a child of this call.
        """
        self._declare().journal.cascade(list(interrupts or ()))

    def get_cascaded_interrupt_responses(self) -> list[InterruptResponseContent] | None:
        """Give the answers for children that this pass has not resumed yet, or None if the call is no resume."""
        current = bound_attempt(self)
        if current is None:
            return None
        self._declare()
        return current.journal.unclaimed_answers() if current.record.cascaded else None

    def once(self, key: str, fn: Callable[[], T]) -> T:
        """Call `fn` unless this tool call already has, and return its value in JSON form. Await it if `fn` is async.

        Args:
            key: Names the job within this tool call. Use another for each job.
            fn: A function with no arguments. What it returns is stored with the pause.

        Raises:
            TypeError: The value has no JSON form.
            RuntimeError: The key is in use by a job that has not ended, or the tool call is over.
        """
        from ..interrupt._once import Once

        return Once(self._declare(), key, fn).run()  # type: ignore[no-any-return]

    def _declare(self) -> Attempt:
        """Give the attempt, and note that its body is written to run again."""
        attempt = self._call()
        attempt.record.declared = True
        return attempt

    def _call(self) -> Attempt:
        current = bound_attempt(self)
        if current is None:
            raise RuntimeError("This ToolContext belongs to no running tool call. Use the one that the agent passes.")
        return current
