"""A model's turn as each vendor streams it. A turn is a call of the tool, if it has an id, or else an answer."""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterator

from .rows import WORD

ARGUMENTS = ('{"key": ', '"a"}')


def openai(call_id: str | None, deltas: int) -> Iterator[bytes]:
    def chunk(choices: list[object], **fields: object) -> bytes:
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "gpt-4.1"}
        return f"data: {json.dumps({**head, 'choices': choices, **fields})}\n\n".encode()

    def delta(fields: dict[str, object], finish_reason: str | None = None) -> bytes:
        return chunk([{"index": 0, "delta": fields, "logprobs": None, "finish_reason": finish_reason}])

    if call_id:
        call = {"index": 0, "id": call_id, "type": "function", "function": {"name": "lookup", "arguments": ""}}
        yield delta({"role": "assistant", "tool_calls": [call]})
        for piece in ARGUMENTS:
            yield delta({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]})
    else:
        yield delta({"role": "assistant", "content": ""})
        yield from [delta({"content": WORD})] * deltas
    yield delta({}, "tool_calls" if call_id else "stop")
    yield chunk([], usage={"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15})
    yield b"data: [DONE]\n\n"


def anthropic(call_id: str | None, deltas: int) -> Iterator[bytes]:
    def event(kind: str, **fields: object) -> bytes:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()

    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-6", "content": []}
    yield event("message_start", message={**message, "usage": {"input_tokens": 10, "output_tokens": 1}})
    if call_id:
        call = {"type": "tool_use", "id": call_id, "name": "lookup", "input": {}}
        yield event("content_block_start", index=0, content_block=call)
        for piece in ARGUMENTS:
            yield event("content_block_delta", index=0, delta={"type": "input_json_delta", "partial_json": piece})
    else:
        yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        yield from [event("content_block_delta", index=0, delta={"type": "text_delta", "text": WORD})] * deltas
    yield event("content_block_stop", index=0)
    stop = {"stop_reason": "tool_use" if call_id else "end_turn", "stop_sequence": None}
    yield event("message_delta", delta=stop, usage={"output_tokens": 5})
    yield event("message_stop")


def bedrock(call_id: str | None, deltas: int) -> Iterator[bytes]:
    yield _frame("messageStart", role="assistant")
    if call_id:
        yield _frame(
            "contentBlockStart", contentBlockIndex=0, start={"toolUse": {"toolUseId": call_id, "name": "lookup"}}
        )
        for piece in ARGUMENTS:
            yield _frame("contentBlockDelta", contentBlockIndex=0, delta={"toolUse": {"input": piece}})
    else:
        yield from [_frame("contentBlockDelta", contentBlockIndex=0, delta={"text": WORD})] * deltas
    yield _frame("contentBlockStop", contentBlockIndex=0)
    yield _frame("messageStop", stopReason="tool_use" if call_id else "end_turn")
    yield _frame("metadata", usage={"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}, metrics={"latencyMs": 1})


def _frame(kind: str, **fields: object) -> bytes:
    """Write one message of AWS's event stream."""
    named = {b":event-type": kind.encode(), b":content-type": b"application/json", b":message-type": b"event"}
    headers = b"".join(
        struct.pack(f"!B{len(name)}sBH{len(value)}s", len(name), name, 7, len(value), value)
        for name, value in named.items()
    )
    payload = json.dumps(fields).encode()
    prelude = struct.pack("!II", 16 + len(headers) + len(payload), len(headers))
    return _with_checksum(_with_checksum(prelude) + headers + payload)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack("!I", zlib.crc32(data))
