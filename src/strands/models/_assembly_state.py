"""The assembler, for callers that keep a half-built message in a plain dict between chunks."""

from typing import Any

from ._assembly import MessageAssembler, Reasoning

_ORIGIN_KEYS = {"thought": "reasoningProviderData", "encrypted": "redactedProviderData"}


class DictBackedAssembler(MessageAssembler):
    """Starts from a state dict, and writes back to it after each chunk."""

    def __init__(self, state: dict[str, Any]) -> None:
        super().__init__()
        self._state = state
        self._content = state.setdefault("content", [])
        self._text = [state.get("text", "")]
        self._citations = state.get("citationsContent", [])
        self._call = {"input": "", **call} if (call := state.get("current_tool_use")) else {}
        self._reasoning = Reasoning(self._content)
        self._reasoning.words = [state.get("reasoningText", "")]
        self._reasoning.signature = state.get("signature")
        self._reasoning.encrypted = state.get("redactedContent") or b""
        self._reasoning.origins = {part: state[key] for part, key in _ORIGIN_KEYS.items() if key in state}

    def feed(self, chunk: Any) -> dict[str, Any] | None:
        meaning = super().feed(chunk)
        reasoning = self._reasoning or Reasoning([])
        for key in ("signature", *_ORIGIN_KEYS.values()):
            self._state.pop(key, None)
        if reasoning.signature is not None:
            self._state["signature"] = reasoning.signature
        self._state.update({_ORIGIN_KEYS[part]: origin for part, origin in reasoning.origins.items()})
        buffers = {
            "text": "".join(self._text),
            "current_tool_use": self._call,
            "citationsContent": self._citations,
            "reasoningText": "".join(reasoning.words),
            "redactedContent": reasoning.encrypted,
        }
        self._state.update({key: value for key, value in buffers.items() if value or key in self._state})
        return meaning
