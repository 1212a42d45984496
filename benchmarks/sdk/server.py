"""Stands in for all three vendors: `python -m benchmarks.sdk.server`. It prints its port, and ends with its input.

It asks for the tool until a request holds as many results as the prompt's script has cycles. So a side that does not
send the whole history never gets its answer.
"""

from __future__ import annotations

import asyncio
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ..environments import ROOT
from . import replies
from .rows import RESULT

_SCRIPT = re.compile(rb"Script (\d+) (\d+) (\d+)")
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_ROUTES = {
    b"/chat/completions": (replies.openai, b"text/event-stream"),
    b"/v1/messages": (replies.anthropic, b"text/event-stream"),
    b"/converse-stream": (replies.bedrock, b"application/vnd.amazon.eventstream"),
}


@contextmanager
def running() -> Iterator[str]:
    """Start the server in a process of its own, and give its address."""
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        yield f"http://127.0.0.1:{int(child.stdout.readline())}"


def settings_for(url: str) -> dict[str, str]:
    """Give the environment variables that point each SDK at the server, with made-up credentials."""
    return {
        "ANTHROPIC_API_KEY": "bench",
        "ANTHROPIC_BASE_URL": url,
        "AWS_ACCESS_KEY_ID": "bench",
        "AWS_DEFAULT_REGION": "us-west-2",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": url,
        "AWS_REGION": "us-west-2",
        "AWS_SECRET_ACCESS_KEY": "bench",
        "OPENAI_API_KEY": "bench",
        "OPENAI_BASE_URL": f"{url}/v1",
    }


async def _answer(head: bytes, body: bytes, writer: asyncio.StreamWriter) -> None:
    path = head.split()[1].partition(b"?")[0]
    write_turn, content_type = next(route for ending, route in _ROUTES.items() if path.endswith(ending))
    cycles, deltas, gap_ms = map(int, _SCRIPT.search(body).groups())
    results = body.count(RESULT.encode())
    events = write_turn(f"call_{results}" if results < cycles else None, deltas)
    chunks = [b"%x\r\n%s\r\n" % (len(event), event) for event in events]
    chunks[-1] += b"0\r\n\r\n"
    start = b"HTTP/1.1 200 OK\r\ncontent-type: %s\r\ntransfer-encoding: chunked\r\n\r\n" % content_type
    if not gap_ms:
        writer.write(start + b"".join(chunks))
        return
    writer.write(start)
    for chunk in chunks:
        await asyncio.sleep(gap_ms / 1000)
        writer.write(chunk)


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(_LENGTH.search(head)[1]))
            await _answer(head, body, writer)


async def _main() -> None:
    server = await asyncio.start_server(_serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_main())
