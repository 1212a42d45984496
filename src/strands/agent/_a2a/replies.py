"""Reading a task, as a server reports it."""

from a2a.types import Message, Role, Task, TaskState

from .content import texts_in
from .wire import REPLY_NAME, WireQuestion, questions_in

_WAITING = (TaskState.input_required, TaskState.auth_required)
_ENDED = (TaskState.completed, TaskState.failed, TaskState.canceled, TaskState.rejected)


def is_waiting(task: Task) -> bool:
    return task.status.state in _WAITING


def is_settled(task: Task) -> bool:
    return is_waiting(task) or task.status.state in _ENDED


def has_received(task: Task, message_id: str) -> bool:
    return any(message.message_id == message_id for message in task.history or ())


def pause_mark(task: Task) -> str | None:
    """Give what tells one pause of a task from its next."""
    message = _asking_message(task)
    return task.status.timestamp if message is None else message.message_id


def questions_of(task: Task) -> list[WireQuestion]:
    """Give a waiting task's questions. An agent that asks in plain text has one."""
    message = _asking_message(task)
    parts = [] if message is None else message.parts
    return questions_in(parts) or [WireQuestion(name=task.status.state.name, reason="\n".join(texts_in(parts)))]


def reply_texts(task: Task) -> list[str]:
    status = texts_in(task.status.message.parts) if task.status.message else []
    artifacts = task.artifacts or []
    # A Strands server streams one reply in many parts, and starts another after each pause.
    replies = ["".join(texts_in(each.parts)) for each in artifacts if each.name == REPLY_NAME]
    made = [*replies[-1:], *(text for each in artifacts if each.name != REPLY_NAME for text in texts_in(each.parts))]
    return (made or status) if task.status.state == TaskState.completed else (status or made)


def _asking_message(task: Task) -> Message | None:
    # The SDK's server moves it to the history as soon as any message arrives, even one that is then refused.
    earlier = (message for message in reversed(task.history or ()) if message.role == Role.agent)
    return task.status.message or next(earlier, None)
