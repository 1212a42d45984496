"""Whose turn it is. The server refuses a request for a response while it gives another."""

from .._content import Json


class Floor:
    """Holds a wish for a response until the server can grant it."""

    def __init__(self) -> None:
        self.wanted = False
        self._user_speaks = False
        self._responding = False
        self._requests = 0

    def request(self) -> Json | None:
        """Give the `response.create` that is due now, if one is."""
        if self._user_speaks:  # The server responds by itself when they stop, to all that was said until then.
            self.wanted = False
        if self._responding or not self.wanted:
            return None
        self.wanted = False
        self._responding = True
        self._requests += 1
        return {"type": "response.create", "event_id": self._request_id}

    def follow(self, reply: Json) -> None:
        kind = reply.get("type")
        if kind in ("input_audio_buffer.speech_started", "input_audio_buffer.speech_stopped"):
            self._user_speaks = kind.endswith("started")
        elif kind in ("response.created", "response.done"):
            self._responding = kind.endswith("created")
        elif kind == "error" and reply["error"].get("event_id") == self._request_id:
            if reply["error"].get("code") == "conversation_already_has_active_response":
                self.wanted = True
            else:
                self._responding = False

    @property
    def _request_id(self) -> str:
        return f"respond_{self._requests}"
