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
        """Call `fn` unless this tool call already has, and return its value in JSON form. Await it if `fn` is async."""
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
