"""A real S3 server on loopback: SeaweedFS, whose `weed` has to be on the PATH."""

import contextlib
import socket
import subprocess
import time

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@contextlib.contextmanager
def seaweed_bucket(folder, monkeypatch):
    """Give a bucket's name, and point every S3 client of this test at its server."""
    folder.mkdir()
    ports = dict(zip(_PORTS, _free_ports(len(_PORTS)), strict=True))
    url = f"http://127.0.0.1:{ports['s3.port']}"
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", url)
    command = [
        "weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        f"-dir={folder}",
    ]
    command += ["-master.volumeSizeLimitMB=64", *(f"-{name}={port}" for name, port in ports.items())]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield _first_bucket(boto3.Session().client("s3", config=Config(retries={"total_max_attempts": 1})))
        finally:
            server.kill()


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _first_bucket(client, name="sessions"):
    deadline = time.monotonic() + 120
    while True:  # It takes requests well before it can store anything.
        try:
            with contextlib.suppress(ClientError):
                client.create_bucket(Bucket=name)
            client.put_object(Bucket=name, Key="probe", Body=b"probe")
            return name
        except (BotoCoreError, ClientError):
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
