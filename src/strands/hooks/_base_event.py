"""What all hook events share: they are read-only, but for the fields through which a hook steers the run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic

from typing_extensions import TypeVar

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types._invocation_context import InvocationContext

AgentT = TypeVar("AgentT", default="Agent")


@dataclass
class BaseHookEvent:
    """The base of events. A subclass opens fields to hooks by overriding `_can_write`.

    Attributes:
        invocation_context: The usage and limits of the request. Pass it to a call that the hook makes, to have that
            counted too. None on events that belong to no call.
    """

    invocation_context: InvocationContext | None = field(default=None, repr=False, compare=False, kw_only=True)

    _writable: ClassVar[tuple[str, ...]] = ()
    _unwinds: ClassVar[bool] = False

    @property
    def should_reverse_callbacks(self) -> bool:
        """Whether callbacks of equal order run last to first, as cleanup does."""
        return self._unwinds

    def _can_write(self, name: str) -> bool:
        return name in self._writable

    def __post_init__(self) -> None:
        self.__dict__["_sealed"] = True

    def __setattr__(self, name: str, value: Any) -> None:
        if "_sealed" in self.__dict__ and not self._can_write(name):
            raise AttributeError(f"Property {name} is not writable")
        object.__setattr__(self, name, value)


@dataclass
class HookEvent(BaseHookEvent, Generic[AgentT]):
    """An event of one agent.

    Attributes:
        agent: The agent in which it happens. For an inherited hook, that is the sub-agent.
    """

    agent: AgentT
