"""Bedrock's runtime on loopback, for real boto3: replies for `http.Server` in the service's own framing.

Point a client at the server with `endpoint_url`, or with AWS_ENDPOINT_URL_BEDROCK_RUNTIME.
"""

import base64
import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tests_integ.servers.http import Reply, Request, json_reply

USAGE = {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}
_STRING_HEADER = 7


@dataclass(frozen=True)
class Failure:
    """An error within a stream. Its `kind` starts in lower case, such as "throttlingException"."""

    kind: str
    message: str


def answer(request: Request, *blocks: Any, stop_reason: str | None = None, trace: Any = None) -> Reply:
    """Say content blocks (a str is text), streamed or whole, as the request asks."""
    content = [{"text": block} if isinstance(block, str) else block for block in blocks]
    stop = {"stopReason": stop_reason or ("tool_use" if any("toolUse" in block for block in content) else "end_turn")}
    metadata = {"usage": USAGE, "metrics": {"latencyMs": 5}, **({"trace": trace} if trace else {})}
    if request.path.endswith("/converse"):
        return Reply([_encode({"output": {"message": {"role": "assistant", "content": content}}, **stop, **metadata})])
    return stream([*opening(*content), {"messageStop": stop}, {"metadata": metadata}])


def opening(*content: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the events of a response up to the end of these blocks."""
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(content):
        place = {"contentBlockIndex": index}
        if call := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
            yield {"contentBlockStart": {**place, "start": start}}
        yield from ({"contentBlockDelta": {**place, "delta": delta}} for delta in _deltas(block))
        yield {"contentBlockStop": place}


def stream(events: Iterable[dict[str, Any] | Failure]) -> Reply:
    return Reply(map(_frame, events), "application/vnd.amazon.eventstream")


def refusal(code: str, message: str) -> Reply:
    status = {"ThrottlingException": 429, "AccessDeniedException": 403}.get(code, 400)
    return json_reply({"message": message}, status, {"x-amzn-errortype": code})


def _deltas(block: dict[str, Any]) -> list[dict[str, Any]]:
    match block:
        case {"toolUse": call}:
            return [{"toolUse": {"input": half}} for half in _halves(json.dumps(call["input"]))]
        case {"reasoningContent": reasoning}:
            return [{"reasoningContent": {k: v}} for k, v in reasoning.get("reasoningText", reasoning).items()]
        case {"citationsContent": passage}:
            return [*passage["content"], *({"citation": citation} for citation in passage["citations"])]
    return [{"text": half} for half in _halves(block["text"])]


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


def _encode(value: Any) -> bytes:
    return json.dumps(value, default=lambda blob: base64.b64encode(blob).decode()).encode()


def _frame(event: dict[str, Any] | Failure) -> bytes:
    """Lay out one message: both lengths and their checksum, the headers, the payload, and a checksum of it all."""
    if isinstance(event, Failure):
        headers, body = {":message-type": "exception", ":exception-type": event.kind}, {"message": event.message}
    else:
        [(kind, body)] = event.items()
        headers = {":message-type": "event", ":event-type": kind}
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING_HEADER, len(value)) + value.encode()
        for name, value in {**headers, ":content-type": "application/json"}.items()
    )
    payload = _encode(body)
    return _checksummed(_checksummed(struct.pack(">II", 16 + len(head) + len(payload), len(head))) + head + payload)


def _checksummed(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
