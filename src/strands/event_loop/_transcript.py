"""An agent's history, and the form in which a model gets it."""

from __future__ import annotations

from operator import itemgetter
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ..hooks.events import MessageAddedEvent
from ..models._outgoing import adapt_messages, needs_adapting, outgoing_message
from ..types.content import Message, Messages, _ensure_tracking_id

if TYPE_CHECKING:
    from ..interrupt._run import Run
    from ..models.model import Model
    from ..types._invocation_context import InvocationContext
    from ..types.tools import ToolUse

_MESSAGES, _USES, _UNANNOUNCED = "messages", "_history_uses", "unannounced"
_content = itemgetter("content")


class History:
    """The attribute `agent.messages`. It counts its uses, since whoever gets the list may edit a message in place."""

    def __get__(self, agent: Any, owner: type | None = None) -> Messages:
        if agent is None:
            return self  # type: ignore[return-value]
        fields = agent.__dict__
        fields[_USES] = fields.get(_USES, 0) + 1
        if _MESSAGES not in fields:
            raise AttributeError(_MESSAGES)
        return fields[_MESSAGES]  # type: ignore[no-any-return]

    def __set__(self, agent: Any, messages: Messages) -> None:
        agent.__dict__[_MESSAGES] = messages

    def __delete__(self, agent: Any) -> None:
        del agent.__dict__[_MESSAGES]


class Transcript:
    """The loop's own way to an agent's messages."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._fields: dict[str, Any] = agent.__dict__

    @property
    def messages(self) -> Messages:
        found = self._fields.get(_MESSAGES)
        return self._agent.messages if found is None else found  # type: ignore[no-any-return]

    @property
    def handed_out(self) -> int:
        return self._fields.get(_USES, 0)  # type: ignore[no-any-return]

    @property
    def last(self) -> Message | None:
        return messages[-1] if (messages := self.messages) else None

    async def add(self, message: Message, run: Run, context: InvocationContext | None) -> None:
        _ensure_tracking_id(message)
        self.messages.append(message)
        if run.listens(MessageAddedEvent):
            await self.announce(message, run, context)

    async def announce(self, message: Message, run: Run, context: InvocationContext | None) -> None:
        if run.state.resume_answers is not None:
            run.state.process_local[_UNANNOUNCED] = message
        await run.fire(MessageAddedEvent(run.host, message, invocation_context=context))
        run.state.process_local.pop(_UNANNOUNCED, None)

    async def announce_again(self, run: Run, context: InvocationContext | None) -> None:
        """If a hook failed on the last message during a resume, a session may not have it yet."""
        message = run.state.process_local.get(_UNANNOUNCED)
        if message is not None and any(message is last for last in self.messages[-1:]):
            await self.announce(message, run, context)

    def redact_user_message(self, text: str) -> Message | None:
        """Put the text in the place of the user's last message, keeping its results paired with their calls."""
        message = next((each for each in reversed(self._agent.messages) if each["role"] == "user"), None)
        if message is not None:
            results = [block["toolResult"] for block in message["content"] if "toolResult" in block]
            redacted: list[Any] = [{"toolResult": {**result, "content": [{"text": text}]}} for result in results]
            message["content"] = redacted or [{"text": text}]
        return message


class Copies:
    """Copies of the messages that nobody else can edit. Only those that are new or changed are copied again."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._handed_out = -1
        self._sources: Messages = []
        self._copies: Messages = []

    def current(self) -> Messages:
        handed_out = self._transcript.handed_out
        history = self._transcript.messages.copy()
        if handed_out != self._handed_out or history[: len(self._sources)] != self._sources:
            known = dict(zip(map(id, self._sources), self._copies, strict=True))
            pairs = ((known.get(id(message)), message) for message in history)
            self._copies = [copy if copy == message else copy_tree(message) for copy, message in pairs]
        else:
            self._copies = [*self._copies, *map(copy_tree, history[len(self._sources) :])]
        self._sources = history
        self._handed_out = handed_out
        return self._copies


class Outgoing:
    """The history as models get it, for one invocation. A cycle converts only the messages that are new."""

    def __init__(self, transcript: Transcript) -> None:
        for message in transcript.messages:  # Those that were added by hand have none yet.
            _ensure_tracking_id(message)
        self._transcript = transcript
        self._handed_out = -1
        self._sources: Messages = []
        self._converted: Messages = []
        self._contents: list[Any] = []
        self._depends_on_model = self._suspect = False

    def suspect_edits(self) -> None:
        """Note that other code has run, which could reach the history through the invocation state."""
        self._suspect = True

    def for_model(self, model: Model) -> tuple[Messages, int]:
        """Give a list of the caller's own, and how many blocks at its end change from call to call."""
        history = self._transcript.messages
        fresh = history[len(self._sources) :]
        self._sources += fresh
        self._contents += map(_content, fresh)
        # Lists compare their items by identity first, so these are scans of pointers.
        edited = self._sources != history or (self._suspect and self._contents != [*map(_content, history)])
        self._suspect = False
        if edited or self._handed_out != self._transcript.handed_out:
            self._handed_out, self._depends_on_model = self._transcript.handed_out, False
            self._sources, self._contents, self._converted, fresh = (
                history.copy(),
                [*map(_content, history)],
                [],
                history,
            )
        for message in fresh:
            self._converted.append(outgoing_message(message))
            self._depends_on_model = self._depends_on_model or needs_adapting(message)
        return adapt_messages(self._converted.copy(), model) if self._depends_on_model else (self._converted.copy(), 0)


def calls_in(message: Message | None) -> list[ToolUse]:
    """Give the tool calls that a message asks for. Only the model may ask, so a user's message has none."""
    if message is None or message["role"] != "assistant":
        return []
    return [block["toolUse"] for block in message["content"] if "toolUse" in block]
