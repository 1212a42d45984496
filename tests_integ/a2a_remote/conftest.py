import socket
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, str(Path(__file__).with_name("bank.py")), str(listener.fileno())]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    yield address
    server.kill()
    server.wait()


@pytest.fixture
def book(tmp_path):
    return tmp_path / "book"


@pytest.fixture(params=[True, False], ids=["streaming", "blocking"])
def streaming(request):
    return request.param
