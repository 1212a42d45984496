"""Turns the chunks of a Chat Completions reply into steps."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from .errors import CUT_IN_A_CALL, NO_REPLY, ReplyError
from .steps import (
    REASONING,
    TEXT,
    TOOL,
    Blocks,
    Step,
    arguments_of,
    field,
    list_field,
    new_call_id,
    step,
    stop_step,
    text_field,
)

# The finish reasons by which servers report a failure: "abort" is vLLM's, the third DeepSeek's and the last Gemini's.
_FAILURE = re.compile(r"error|abort|insufficient_system_resource|malformed_function_call", re.IGNORECASE)


@dataclass(frozen=True)
class Habits:
    """How one provider's replies are read differently from the others'."""

    streams_first_call: bool = False
    opens_with_text: bool = False
    usage_before_stop: bool = False
    # A body with no chunks, such as a web page at a wrong address, is an error.
    requires_reply: bool = False


class _Call:
    """The pieces of one tool call. Its id and name may come in any of them."""

    def __init__(self) -> None:
        self.pieces: list[Any] = []
        self.id: Any = None
        self.name: Any = None

    @property
    def arguments(self) -> str:
        return "".join(map(arguments_of, self.pieces))

    def add(self, piece: Any) -> None:
        self.pieces.append(piece)
        self.id = self.id or _id_of(piece)
        self.name = self.name or field(piece, "function", "name")

    def is_followed_by(self, piece: Any) -> bool:
        """Tell whether a piece starts another call: some servers give every call the same index, or none."""
        name = text_field(piece, "function", "name")
        if not (name and self.name):
            return False
        if name != self.name or (self.id and _id_of(piece) not in (None, self.id)):
            return True
        return arguments_of(piece).lstrip().startswith("{") and self._is_complete()

    def head(self) -> Any:
        first = self.pieces[0]
        if _id_of(first) and field(first, "function", "name"):
            return first
        return SimpleNamespace(
            id=self.id or new_call_id(),
            extra_content=field(first, "extra_content"),
            function=SimpleNamespace(name=self.name or "", arguments=arguments_of(first)),
        )

    def _is_complete(self) -> bool:
        try:
            json.loads(self.arguments)
        except ValueError:
            return False
        return True


class Translator:
    """Feed it each chunk, then call `finish`.

    Pieces of parallel calls may interleave on the wire, but blocks may not. So at most one call streams as it
    arrives, and whatever comes while its block is open waits for the end of the reply.
    """

    def __init__(self, habits: Habits) -> None:
        self._habits = habits
        self._blocks = Blocks()
        self._calls: list[_Call] = []
        self._call_at: dict[Any, _Call] = {}
        self._live: _Call | None = None
        self._held: list[tuple[str, str]] = []
        self._has_text = False
        self._finish_reason: str | None = None
        self._usage: Any = None
        if habits.opens_with_text:
            self._blocks.open(TEXT)

    def start(self) -> list[Step]:
        return self._blocks.take()

    def feed(self, chunk: Any) -> list[Step]:
        if text := _only_text(chunk):
            self._add_text(TEXT, text)
            return self._blocks.take()
        if isinstance(error := field(chunk, "error"), (dict, str)) and error:
            raise ReplyError(text_field(error, "message") or str(error), field(error, "code"))
        # With `n` above 1, the chunks of the other candidates carry their own index.
        choice = next((item for item in list_field(chunk, "choices") if not _is_alternative(item)), None)
        self._note_usage(field(chunk, "usage") or field(choice, "usage"))

        delta = field(choice, "delta")
        for kind, text in texts_of(delta):
            self._add_text(kind, text)
        for thought in list_field(delta, "thinking_blocks"):  # LiteLLM's field for Claude's signatures.
            if (signature := text_field(thought, "signature")) and not self._live:
                self._blocks.add(REASONING, {"signature": signature}, "reasoningContent")
        calls = field(delta, "tool_calls")
        for piece in [calls] if isinstance(calls, dict) else list_field(delta, "tool_calls"):
            self._add_piece(piece)
        self._finish_reason = self._finish_reason or text_field(choice, "finish_reason")
        return self._blocks.take()

    def finish(self) -> list[Step]:
        if _FAILURE.search(self._finish_reason or ""):
            raise ReplyError(
                f"The server ended its reply with the finish reason {self._finish_reason!r}, so the reply is incomplete"
            )
        if self._habits.requires_reply and not (self._finish_reason or self._has_text or self._calls):
            raise ReplyError(NO_REPLY)
        if not self._finish_reason and not all(call.arguments for call in self._calls):
            raise ReplyError(CUT_IN_A_CALL)
        for kind, text in self._held:
            self._blocks.add(kind, text)
        for call in self._calls:
            if call is not self._live:
                self._blocks.open(TOOL, call.head())
                for piece in call.pieces:
                    self._blocks.add(TOOL, piece)
        self._blocks.close()

        ending = [stop_step(self._finish_reason, bool(self._calls))]
        if self._usage:
            ending.insert(0 if self._habits.usage_before_stop else 1, step("metadata", data=self._usage))
        return self._blocks.take() + ending

    def _note_usage(self, usage: Any) -> None:
        # Counts come with the last chunk, with every chunk, or with one that others without counts still follow.
        if usage or not isinstance(field(self._usage, "prompt_tokens"), int):
            self._usage = usage

    def _add_text(self, kind: str, text: str) -> None:
        self._has_text = True
        if self._live:
            self._held.append((kind, text))
        else:
            self._blocks.add(kind, text)

    def _add_piece(self, piece: Any) -> None:
        index = field(piece, "index")
        call = self._call_at.get(index)
        if call is None or call.is_followed_by(piece):
            call = self._call_at[index] = _Call()
            self._calls.append(call)
        call.add(piece)

        is_first_piece = len(self._calls) == 1 and len(call.pieces) == 1
        if is_first_piece and self._habits.streams_first_call and call.id and call.name:
            self._live = call
            self._blocks.open(TOOL, piece)
        if call is self._live:
            self._blocks.add(TOOL, piece)


def as_chunk(response: Any) -> dict[str, Any]:
    """Present a reply that was not streamed as a stream's only chunk."""
    choices = [
        {"delta": field(choice, "message"), "finish_reason": field(choice, "finish_reason")}
        for choice in list_field(response, "choices")[:1]
    ]
    return {"choices": choices, "usage": field(response, "usage"), "error": field(response, "error")}


def _only_text(chunk: Any) -> str | None:
    """Give the text of a chunk of plain JSON that holds nothing else. Nearly all do, and this is the quick way."""
    if type(chunk) is not dict or chunk.get("usage") or "error" in chunk:
        return None
    try:
        (choice,) = chunk["choices"]
        delta = choice["delta"]
        text = delta["content"]
    except (LookupError, TypeError, ValueError):
        return None
    says_more = len(delta) > 1 or choice.get("index") or choice.get("finish_reason") or choice.get("usage")
    return text if type(text) is str and not says_more else None


def _id_of(piece: Any) -> Any:
    call_id = field(piece, "id")
    return call_id if call_id and call_id != "null" else None  # Mistral's SDK fills a missing id with "null".


def _is_alternative(choice: Any) -> bool:
    index = field(choice, "index")
    return isinstance(index, int) and index > 0


def texts_of(delta: Any) -> Iterator[tuple[str, str]]:
    if thought := text_field(delta, "reasoning_content") or text_field(delta, "reasoning"):
        yield REASONING, thought
    if text := text_field(delta, "content") or text_field(delta, "refusal"):
        yield TEXT, text
    for part in list_field(delta, "content"):  # Mistral sends a list of parts when it reasons.
        if thought := "".join(text_field(piece, "text") for piece in list_field(part, "thinking")):
            yield REASONING, thought
        if text := text_field(part, "text"):
            yield TEXT, text
