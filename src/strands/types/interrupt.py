"""The blocks that answer a paused agent. `Interrupt.respond`, `approve` and `reject` build them."""

from typing import Any

from typing_extensions import NotRequired, TypedDict


class InterruptResponse(TypedDict):
    """An answer to one question.

    Attributes:
        interruptId: The question's id.
        response: The answer, which may be anything but None.
        by: Who gives it.
    """

    interruptId: str
    response: Any
    by: NotRequired[str]


class InterruptResponseContent(TypedDict):
    """An item of the list that resumes an agent.

    Attributes:
        interruptResponse: The answer, with the id of its question.
    """

    interruptResponse: InterruptResponse
