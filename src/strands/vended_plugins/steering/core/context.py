"""What a steering handler knows, and how that is gathered."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, get_args

from ....hooks.registry import HookEvent
from ....types.json_dict import JSONSerializableDict

EventType = TypeVar("EventType", bound=HookEvent, contravariant=True)


@dataclass
class SteeringContext:
    """The notes of one handler. They live in memory, and only the snapshot of a paused agent holds them too.

    Attributes:
        data: JSON values by key. The built-in ledger is under "ledger".
    """

    data: JSONSerializableDict = field(default_factory=JSONSerializableDict)


class SteeringContextCallback(ABC, Generic[EventType]):
    """Takes notes on one kind of hook event, named as in `class Timer(SteeringContextCallback[AfterToolCallEvent])`."""

    @property
    def event_type(self) -> type[HookEvent]:
        """The event in the brackets."""
        for cls in type(self).__mro__:
            for base in vars(cls).get("__orig_bases__", ()):
                named = [argument for argument in get_args(base) if not isinstance(argument, TypeVar)]
                if named and issubclass(base.__origin__, SteeringContextCallback):
                    return named[0]  # type: ignore[no-any-return]
        raise ValueError(f"{type(self).__name__} names no event; derive it from SteeringContextCallback[SomeEvent]")

    def __call__(self, event: EventType, steering_context: SteeringContext, **kwargs: Any) -> None:
        """Update `steering_context.data`.

        Args:
            event: A hook event of the class in the brackets.
            steering_context: The handler's notes.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return None


class SteeringContextProvider(ABC):
    """Callbacks that belong together."""

    @abstractmethod
    def context_providers(self, **kwargs: Any) -> list[SteeringContextCallback[Any]]:
        """Return the callbacks.

        Args:
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
