"""Events from a remote agent that speaks the A2A protocol."""

from typing import Any, TypeAlias

from .._base.extras import needs_extra
from .events import TypedEvent

with needs_extra("a2a"):
    from a2a.types import Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent

A2AResponse: TypeAlias = tuple[Task, TaskStatusUpdateEvent | TaskArtifactUpdateEvent | None] | Message | Any


class A2AStreamEvent(TypedEvent):
    """A response of the A2A client, passed on as it came.

    Args:
        a2a_event: A message, or a task together with its latest update. It goes under the key "event".
    """

    def __init__(self, a2a_event: A2AResponse) -> None:
        self.update(type="a2a_stream", event=a2a_event)
