"""A loopback S3 server: moto, with conditional writes made atomic, a request log, and faults on demand.

In a test, take the `s3` fixture (import it and `s3_server` into a conftest.py). In a script:

    with S3Server() as server:
        bucket = server.new_bucket()
        server.inject(Fault("PUT", "agent.json", status=503))
        subprocess.run(worker, env={**os.environ, **server.environment})

`python -m tests_integ.servers.s3 [BUCKET ...]` prints the environment of a server and runs it until it is interrupted.
"""

import contextlib
import io
import re
import socket
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import boto3
import pytest
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response


@dataclass
class Call:
    method: str
    key: str  # Within the bucket. Empty for a listing.
    query: str
    headers: dict[str, str]  # Names in lower case.


@dataclass
class Fault:
    """What befalls requests whose method and key match these patterns. boto3 retries a 5xx and a dropped connection."""

    method: str = ""
    key: str = ""
    status: int | None = None
    code: str = "InternalError"
    drop: bool = False  # Close the connection with no reply.
    delay: float = 0  # Seconds to hold the request, or until `release` is set.
    applied: bool = False  # The request takes effect first, and only its reply suffers.
    skip: int = 0  # Matching requests to let by first.
    times: float = 1  # math.inf for all the rest.
    reached: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)
    seen: int = 0

    def strikes(self, call: Call) -> bool:
        if not (re.search(self.method, call.method) and re.search(self.key, call.key)):
            return False
        self.seen += 1
        return self.skip < self.seen <= self.skip + self.times


class _Quiet(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, *args: Any) -> None:
        pass


class S3Server:
    """Use it in a `with` block. Servers of one process share their buckets, so each bucket gets a new name."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._faults: list[Fault] = []
        self._moto = create_backend_app("s3")
        self._lock = threading.Lock()
        self._http = make_server("127.0.0.1", 0, self._serve, threaded=True, request_handler=_Quiet)
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.environment = {
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client = boto3.Session("test", "test", region_name="us-east-1").client("s3", endpoint_url=self.url)

    def __enter__(self) -> "S3Server":
        self._thread.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.reset()
        self.client.close()
        self._http.shutdown()
        self._thread.join()

    def new_bucket(self, name: str | None = None) -> str:
        name = name or f"bucket-{uuid.uuid4().hex}"
        self.client.create_bucket(Bucket=name)
        return name

    def contents(self, bucket: str) -> dict[str, bytes]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket)
        keys = [item["Key"] for page in pages for item in page.get("Contents", ())]
        return {key: self.client.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}

    def inject(self, fault: Fault) -> Fault:
        with self._lock:
            self._faults.append(fault)
        return fault

    def reset(self) -> None:
        """Forget the faults and the log, and let held requests go."""
        with self._lock:
            for fault in self._faults:
                fault.release.set()
            self._faults.clear()
            self.calls.clear()

    def _serve(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        request = Request(environ)
        # Read before taking the lock, so that a client that is stopped in mid-upload holds up nobody.
        environ["wsgi.input"] = io.BytesIO(request.get_data())
        headers = {name.lower(): value for name, value in request.headers}
        call = Call(request.method, request.path[1:].partition("/")[2], request.query_string.decode(), headers)
        with self._lock:
            self.calls.append(call)
            striking = [fault for fault in self._faults if fault.strikes(call)]
        reply = self._suffer(striking[0], environ) if striking else self._apply(environ)
        return reply(environ, start_response)

    def _apply(self, environ: dict[str, Any]) -> Response:
        with self._lock:  # moto checks a condition and writes in two steps.
            return Response.from_app(self._moto, environ, buffered=True)

    def _suffer(self, fault: Fault, environ: dict[str, Any]) -> Response:
        reply = self._apply(environ) if fault.applied else None
        fault.reached.set()
        fault.release.wait(fault.delay)
        if fault.drop:
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionAbortedError
        if fault.status is not None:
            error = f"<Error><Code>{fault.code}</Code><Message>Injected</Message></Error>"
            return Response(error, fault.status, content_type="application/xml")
        return reply or self._apply(environ)


@pytest.fixture(scope="session")
def s3_server() -> Iterator[S3Server]:
    with S3Server() as server:
        yield server


@pytest.fixture
def s3(s3_server: S3Server, monkeypatch: pytest.MonkeyPatch) -> Iterator[S3Server]:
    """The shared server, which every S3 client of this test and of its child processes now talks to."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    yield s3_server
    s3_server.reset()


if __name__ == "__main__":
    with S3Server() as running, contextlib.suppress(KeyboardInterrupt):
        for bucket_name in sys.argv[1:]:
            running.new_bucket(bucket_name)
        print("export", *(f"{name}={value}" for name, value in running.environment.items()), flush=True)
        threading.Event().wait()
