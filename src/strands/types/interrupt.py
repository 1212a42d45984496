"""The blocks that answer a paused agent. `Interrupt.respond`, `approve` and `reject` build them."""

from typing import Any

from typing_extensions import TypedDict


class InterruptResponse(TypedDict):
    """An answer, which may be anything but None."""

    interruptId: str
    response: Any


class InterruptResponseContent(TypedDict):
    """An item of the list that resumes an agent."""

    interruptResponse: InterruptResponse
