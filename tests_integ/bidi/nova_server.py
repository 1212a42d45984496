"""Bedrock's bidirectional stream on loopback: event-stream frames over HTTP/2."""

import asyncio
import base64
import contextlib
import json

import h2.config
import h2.connection
import h2.events
from botocore.eventstream import EventStreamBuffer

from tests_integ.servers import bedrock


class NovaServer:
    """A test drives the newest stream.

    Attributes:
        refusal: An error type with which to refuse the next request, or "hang up".
    """

    def __init__(self):
        self.streams = []
        self.refusal = None
        self._events = asyncio.Queue()

    async def serve(self, reader, writer):
        stream = _Stream(writer, self._events, self.refusal)
        self.streams.append(stream)
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                stream.receive(data)

    async def heard(self, last):
        """Wait for an event of one kind, and return it with those before it, as pairs of kind and body."""
        events = [await self._events.get()]
        while events[-1][0] != last:
            events.append(await self._events.get())
        return events

    async def content(self, **wanted):
        """Wait for a piece of content whose start has these fields, and return that start and the data."""
        while True:
            start = (await self.heard("contentStart"))[-1][1]
            if wanted.items() <= start.items():
                return start, "".join(body.get("content", "") for _, body in await self.heard("contentEnd"))

    async def opened(self):
        await self.content(role="SYSTEM")

    def say(self, kind, **body):
        payload = json.dumps({"event": {kind: body}}).encode()
        self.streams[-1].send({"chunk": {"bytes": payload}})

    def fail(self, kind, message):
        self.streams[-1].send(bedrock.Failure(kind, message))
        self.streams[-1].end()

    def text(self, role, text, stage="FINAL", stop="PARTIAL_TURN"):
        fields = json.dumps({"generationStage": stage})
        self.say("contentStart", type="TEXT", role=role, contentId="t", additionalModelFields=fields)
        self.say("textOutput", role=role, content=text)
        self.say("contentEnd", type="TEXT", stopReason=stop)

    def speak(self, text, stop="END_TURN"):
        self.text("ASSISTANT", text, "SPECULATIVE")
        self.say("contentStart", type="AUDIO", role="ASSISTANT", contentId="a")
        self.say("audioOutput", content="AQI=")
        self.say("contentEnd", type="AUDIO", stopReason=stop)

    def call(self, name, arguments):
        self.say("contentStart", type="TOOL", role="TOOL", contentId="c")
        self.say("toolUse", toolUseId="call-1", toolName=name, content=arguments)
        self.say("contentEnd", type="TOOL", stopReason="TOOL_USE")


class _Stream:
    def __init__(self, writer, events, refusal):
        self.headers = {}
        self._writer = writer
        self._events = events
        self._refusal = refusal
        self._ended = False
        self._frames = EventStreamBuffer()
        self._http = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False, header_encoding="utf-8"))
        self._http.initiate_connection()

    def receive(self, data):
        for event in self._http.receive_data(data):
            if isinstance(event, h2.events.RequestReceived):
                self._begin(event)
            elif isinstance(event, h2.events.DataReceived):
                self._http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                self._decode(event.data)
            elif isinstance(event, h2.events.StreamEnded):
                self.end()
        self._flush()

    def send(self, event):
        self._http.send_data(self._id, b"".join(bedrock.stream([event]).chunks))
        self._flush()

    def end(self):
        if not self._ended:
            self._ended = True
            self._http.end_stream(self._id)
            self._flush()

    def drop(self):
        self._writer.transport.abort()

    def _begin(self, request):
        self._id = request.stream_id
        self.headers = dict(request.headers)
        if self._refusal == "hang up":
            self.drop()
        elif self._refusal:
            self._http.send_headers(self._id, [(":status", "403"), ("x-amzn-errortype", self._refusal)])
            self._http.send_data(self._id, b'{"message": "not for you"}')
            self.end()
        else:
            self._http.send_headers(self._id, [(":status", "200")])

    def _decode(self, data):
        """Each frame is a signature around another frame, and that one holds the event in base64."""
        self._frames.add_data(data)
        for signed in self._frames:
            assert ":chunk-signature" in signed.headers
            inner = EventStreamBuffer()
            inner.add_data(signed.payload)
            for frame in inner:
                [event] = json.loads(base64.b64decode(json.loads(frame.payload)["bytes"]))["event"].items()
                self._events.put_nowait(event)

    def _flush(self):
        if not self._writer.is_closing():
            self._writer.write(self._http.data_to_send())
