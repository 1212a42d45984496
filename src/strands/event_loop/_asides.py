"""What was said while a run was paused. It cannot join the history until the paused calls have their results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree

if TYPE_CHECKING:
    from ..interrupt._state import InterruptState
    from ..types.content import ContentBlock, Message

_ASIDES = "asides"


def keep_aside(state: InterruptState, said: list[ContentBlock], reply: str | None = None) -> None:
    """Keep what the user has said and, if the model has answered it during the pause, that answer."""
    blocks: list[Any] = copy_tree(said)
    if reply is not None:
        lead_in = {"text": "While the run was waiting for a person, the user said:"}
        blocks = [lead_in, *blocks, {"text": f"You replied then: {reply}"}]
    state.notes[_ASIDES] = [*asides_of(state), *blocks]


def asides_of(state: InterruptState) -> list[ContentBlock]:
    return state.notes.get(_ASIDES, [])  # type: ignore[no-any-return]


def with_asides(state: InterruptState, results: Message) -> Message:
    """Put them after the results."""
    asides = asides_of(state)
    return {**results, "content": [*results["content"], *copy_tree(asides)]} if asides else results


def forget_asides(state: InterruptState) -> None:
    state.notes.pop(_ASIDES, None)
