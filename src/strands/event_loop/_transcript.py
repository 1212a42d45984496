"""An agent's history, and the form in which a model gets it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..hooks.events import MessageAddedEvent
from ..models._outgoing import adapt_messages, needs_adapting, outgoing_message
from ..types.content import Message, Messages, _ensure_tracking_id

if TYPE_CHECKING:
    from ..interrupt._run import Run
    from ..models.model import Model
    from ..types._invocation_context import InvocationContext
    from ..types.tools import ToolUse


class Transcript:
    """Holds the messages.

    Attributes:
        handed_out: Counts the times that other code got the list, and so may have edited a message in place.
        unannounced: The last message, if a hook failed on it during a resume. A session may not have it yet.
    """

    def __init__(self, messages: Messages) -> None:
        self.messages = messages
        self.handed_out = 0
        self.unannounced: Message | None = None

    @property
    def last(self) -> Message | None:
        return self.messages[-1] if self.messages else None

    async def add(self, message: Message, run: Run, context: InvocationContext | None) -> None:
        _ensure_tracking_id(message)
        self.messages.append(message)
        if run.listens(MessageAddedEvent):
            await self.announce(message, run, context)

    async def announce(self, message: Message, run: Run, context: InvocationContext | None) -> None:
        self.unannounced = message if run.state.resuming is not None else None
        await run.fire(MessageAddedEvent(run.host, message, invocation_context=context))
        self.unannounced = None

    def redact_user_message(self, text: str) -> Message | None:
        """Put the text in the place of the user's last message, keeping its results paired with their calls."""
        message = next((each for each in reversed(self.messages) if each["role"] == "user"), None)
        if message is not None:
            results = [block["toolResult"] for block in message["content"] if "toolResult" in block]
            redacted: list[Any] = [{"toolResult": {**result, "content": [{"text": text}]}} for result in results]
            message["content"] = redacted or [{"text": text}]
            self.handed_out += 1
        return message


class Outgoing:
    """The history as models get it, for one invocation. A cycle converts only the messages that are new."""

    def __init__(self, transcript: Transcript) -> None:
        for message in transcript.messages:  # Those that were added by hand have none yet.
            _ensure_tracking_id(message)
        self._transcript = transcript
        self._handed_out = -1
        self._sources: Messages = []
        self._converted: Messages = []
        self._depends_on_model = False

    def for_model(self, model: Model) -> tuple[Messages, int]:
        """Give a list of the caller's own, and how many blocks at its end change from call to call."""
        history = self._transcript.messages
        fresh = history[len(self._sources) :]
        self._sources += fresh
        # Lists compare their items by identity first, so this is a scan of pointers.
        if self._handed_out != self._transcript.handed_out or self._sources != history:
            self._handed_out, self._depends_on_model = self._transcript.handed_out, False
            self._sources, self._converted, fresh = history.copy(), [], history
        for message in fresh:
            self._converted.append(outgoing_message(message))
            self._depends_on_model = self._depends_on_model or needs_adapting(message)
        return adapt_messages(self._converted.copy(), model) if self._depends_on_model else (self._converted.copy(), 0)


def calls_in(message: Message | None) -> list[ToolUse]:
    return [] if message is None else [block["toolUse"] for block in message["content"] if "toolUse" in block]
