"""Finding the stored record of a message that is still in an agent's history."""

from ..types.content import Message
from ..types.session import SessionMessage


class LiveRecords:
    """Records by their message's tracking id or, failing that, its identity."""

    def __init__(self) -> None:
        self._records: dict[str | int, list[SessionMessage]] = {}

    def add(self, record: SessionMessage) -> None:
        message = record.to_message()
        self._records.setdefault(message.get("tracking_id") or id(message), []).append(record)

    def find(self, message: Message) -> list[SessionMessage]:
        """Give every record of the message. One that was appended twice has two."""
        return [*self._records.get(message.get("tracking_id", ""), ()), *self._records.get(id(message), ())]

    def keep_up_with(self, history: list[Message]) -> None:
        """Let go of trimmed messages, seldom enough that the cost per message is constant."""
        if len(self._records) > 2 * len(history) + 8:
            alive = {key for message in history for key in (message.get("tracking_id"), id(message))}
            self._records = {key: found for key, found in self._records.items() if key in alive}
