"""Replies that can be sent more than once."""

import dataclasses

from tests_integ.servers.http import Reply, json_reply, ndjson_reply, sse_reply

HANG_UP = object()  # In place of a reply, or of a chunk.


def sse(events, named=False):
    return _kept(sse_reply(events, named=named))


def lines(events):
    return _kept(ndjson_reply(events))


def reply(body, status=200):
    return Reply([body.encode()], "text/plain", status) if isinstance(body, str) else json_reply(body, status)


def broken(whole, after):
    """The server hangs up after so many chunks."""
    return dataclasses.replace(whole, chunks=[*whole.chunks[:after], HANG_UP])


def in_turn(replies):
    waiting = iter(replies)

    def respond(request):
        due = _unless_hanging_up(next(waiting))
        return dataclasses.replace(due, chunks=map(_unless_hanging_up, due.chunks))

    return respond


def _unless_hanging_up(item):
    if item is HANG_UP:
        raise ConnectionAbortedError
    return item


def _kept(streamed):
    return dataclasses.replace(streamed, chunks=list(streamed.chunks))
