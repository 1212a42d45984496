"""What the tests of a plain agent share."""

from strands import tool
from strands.testing import ScriptedModel


@tool
def add(a: int, b: int) -> int:
    return a + b


class Ending(ScriptedModel):
    """Ends each turn for the given reason."""

    def __init__(self, turns, reason):
        super().__init__(turns)
        self.reason = reason

    async def stream(self, *arguments, **options):
        async for chunk in super().stream(*arguments, **options):
            yield {"messageStop": {"stopReason": self.reason}} if "messageStop" in chunk else chunk


def said(role, text):
    return {"role": role, "content": [{"text": text}]}


def kinds(events):
    """Name each event but the raw chunks."""
    names = (
        "init_event_loop",
        "delta",
        "tool_stream_event",
        "structured_output",
        "start",
        "start_event_loop",
        "message",
        "result",
    )
    return [next(name for name in names if name in event) for event in events if "event" not in event]
